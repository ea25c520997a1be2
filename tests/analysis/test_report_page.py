"""The page of `report`, as headless Chromium shows it."""
import os
from pathlib import Path

import pytest
from support.browser import Browser
from support.reports import AWKWARD, CONTEXTS, COUNTERS, INLINED, OLD_COUNTERS, counters
from support.sample_profiles import write
from support.tools import clang, pgokit

SOURCE = """\
volatile int sink;

static inline void step(int i)
{
    sink = i; // </script>
}

int main(int count, char **words)
{
    for (int i = 0; i < count; i++)
        step(i);
    return 0;
}
"""
SAMPLES = "main:100:1\n 2: 20\n 2.1: 21\n 4: 1\n 3: step:58\n  2: 58\n"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture
def show(chromium):
    def open_report(profile, *words, **how):
        pgokit("report", write("profile", profile), *words, "-o", "report.html")
        chromium.open("report.html", **how)
        return chromium
    yield open_report
    assert chromium.complaints() == []


def listed(page):
    return page.each("#rows .wide", "e.title")


def shares(page, measure="e.offsetWidth + 1"):
    """The size of each box, in percent of the first."""
    boxes = page.each(".box", f"[e.ariaLabel.replace(/, [^,]*$/, ''), {measure}]")
    return [(name, round(100 * size / boxes[0][1])) for name, size in boxes[1:]]


def colour(page, selector):
    """The red, green and blue of the first such element's background."""
    return page.each(selector, """(c => {
        c.fillStyle = getComputedStyle(e).backgroundColor;
        c.fillRect(0, 0, 1, 1);
        return [...c.getImageData(0, 0, 1, 1).data].slice(0, 3);
    })(document.createElement('canvas').getContext('2d'))""")[0]


def test_summary_table_and_detail(show):
    page = show(COUNTERS)
    assert page.rows("#summary dd") == [[""], ["of 4"], ["largest count ≥ 99"], ["half are in 1"]]
    assert page.each("#summary dd", "e.firstChild.data") == ["1,000", "3", "3", "2"]
    assert page.rows("#rows tr")[:2] == [["ns::hot", "70.0%", "700", "600", "100"],
                                         ["helper\u2002a.c", "20.0%", "200", "200", "200"]]
    page.click("#rows tr", "main")
    assert page.rows("#detail tr") == [
        ["Counter", "", "Count"], ["0", "", "1"], ["1", "", "99"],
        ["Site", "Function", "Count"], ["0", "ns::hot()", "90"], ["0", "helper", "9"]]
    page.click("#detail button", "helper")
    assert page.texts("#detail h2, #detail h3") == ["helper", "Counters: 1 of 2 reached"]
    assert page.texts("#folded") == ["Nothing was folded away."]


def test_sorting_and_searching(show):
    page = show(COUNTERS)
    page.click("th button", "Entries")
    assert listed(page) == ["helper", "ns::hot()", "main", "idle"]
    page.click("th button", "Function")
    assert listed(page) == ["helper", "idle", "main", "ns::hot()"]
    page.click("th button", "Function")
    assert listed(page) == ["ns::hot()", "main", "idle", "helper"]
    page.press("/", *"A.C el")
    assert listed(page) == ["helper"]
    assert page.texts("#matches") == ["1 found, with 20.0% of the counts"]
    assert page.each(".box.dim", "e.ariaLabel") == ["ns::hot, 70.0%", "main, 10.0%"]


def test_flame_graph_zooms(show):
    page = show(INLINED)
    assert shares(page) == [("main", 90), ("lex", 10), ("ns::parse", 80), ("lex", 50)]
    assert page.texts(".box.inlined") == ["ns::parse", "lex"]
    page.click(".box", "ns::parse")
    assert page.texts("#trail button") == ["All samples", "main", "ns::parse"]
    assert shares(page) in ([("lex", 62)], [("lex", 63)])
    page.click(".box", "lex")
    assert page.rows("#detail tr") == [
        ["Line offset", "", "Samples"], ["1", "", "190"], ["2", "", "410"],
        ["Share", "Function", "Samples"], ["50.0%", "ns::parse(int)", "500"]]
    page.click("#trail button", "All")
    assert len(shares(page)) == 4


def test_deep_stacks_open_where_they_part(show):
    stem = "".join(f"f{depth}:1 @ " for depth in range(40))
    tails = "".join(f"[{stem}{name}{':1 @ z' * 20}]:5:1\n 1: 5\n" for name in "ab")
    page = show(tails)
    assert page.texts("#status") == ["100% · 10 samples · f39"]
    assert page.each("#graph", "e.scrollTop") == page.each("[aria-label^=f38]", "e.offsetTop")


def test_tree_map_groups_by_scope_or_file(show):
    page = show(counters({"_ZN2ns1aEv": [40], "_ZN2ns3BoxIiE1bEv": [20], "x/y.c;io_read": [25],
                          "x/z.c;io_write": [15]}))
    area = "(e.offsetWidth + 1) * (e.offsetHeight + 1)"
    assert shares(page, area)[:2] == [("ns", 60), ("io_", 40)]
    page.click(".box.group", "ns")
    assert shares(page, area) == [("ns::a", 67), ("Box::b", 33)]
    page.click("#choices button", "By file")
    assert shares(page, area)[:2] == [("file not known", 60), ("x/", 40)]


SCOPES = [
    ("std::vector<int, std::allocator<int> >::size() const", ["std", "vector", "size"]),
    ("std::ostream& std::operator<< <char>(std::ostream&, char)", ["std", "operator<<"]),
    ("a::B::operator->() const", ["a", "B", "operator->"]),
    ("a::B::operator bool() const", ["a", "B", "operator bool"]),
    ("(anonymous namespace)::f(int) const::{lambda(int)#1}::operator()(int) const",
     ["(anonymous namespace)", "f", "{lambda(int)#1}", "operator()"]),
    ("<a::B as c::D>::fmt", ["<a::B as c::D>", "fmt"]),
    ("core::ptr::drop_in_place::<u8>", ["core", "ptr", "drop_in_place"]),
    ("main::{{closure}}", ["main", "{{closure}}"]),
]


def test_scopes_of_names(show):
    page = show(COUNTERS)
    for label, scopes in SCOPES:
        assert page.value(f"splitScopes({label!r})") == scopes


def test_the_keyboard_alone_will_do(show):
    page = show(CONTEXTS)
    page.press("Tab", "Tab", "Tab", "Tab")
    assert page.value("document.activeElement.id") == "graph"
    page.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight")
    assert page.texts("#status") == ["15.0% · 15 samples · leaf"]
    page.press("Enter")
    assert page.texts("#trail button")[-1] == page.texts("#detail h2")[0] == "leaf"
    page.press("Escape")
    assert page.texts("#trail button") == ["All samples", "main", "walk"]
    page.press("/", "a", "Enter", "ArrowDown", "ArrowDown")
    assert page.texts("#detail h2") == ["main"]


def test_baseline_in_colour(show):
    page = show(COUNTERS, "--baseline", write("old", OLD_COUNTERS))
    assert [(row[0], row[2]) for row in page.rows("#rows tr")][:3] == [
        ("retired", "gone −70.00"), ("ns::hot", "+50.00"), ("helper\u2002a.c", "new +20.00")]
    assert page.texts("#summary dd")[-1].startswith("30.0%")
    red, _, blue = colour(page, "[aria-label^='ns::hot']")
    assert red > blue + 50
    page.click("#choices button", "Baseline")
    red, _, blue = colour(page, "[aria-label^=retired]")
    assert blue > red + 50
    page.click("#rows tr", "ns::hot")
    assert page.rows("#detail tr")[1:] == [["0", "", "5", "100"], ["1", "", "15", "600"]]
    page.click("#rows tr", "main")
    assert [text.split(", ")[-1] for text in page.texts("#detail h3")] == [
        "only in this profile: 2 of 2 reached", "Call targets",
        "only in the baseline: 3 of 3 reached"]


def test_light_and_dark(show):
    assert min(colour(show(COUNTERS), "body")) > 200
    page = show(COUNTERS, scheme="dark")
    assert max(colour(page, "body")) < 50
    page.click("#theme")
    assert min(colour(page, "body")) > 200


def test_a_phone_needs_no_sideways_scrolling(show):
    page = show(INLINED, "--baseline", "profile", width=380)
    assert page.value("document.documentElement.scrollWidth") <= 380


def test_names_stay_text(show):
    page = show(counters({name: [9 - i] for i, name in enumerate(AWKWARD)}),
                "--baseline", write("<i id=injected>", COUNTERS))
    assert set(listed(page)) >= set(AWKWARD) - {"a;b;c"}
    assert page.texts("#subtitle")[0].endswith("<i id=injected>")
    for _ in listed(page):
        page.value("document.getElementById('table').focus()")
        page.press("ArrowDown")
        assert page.texts("#injected") == []


def test_huge_counts_are_exact(show):
    assert show(counters({"f": [2**63 + 1]})).rows("#rows tr")[0][2] == f"{2**63 + 1:,}"


def test_a_profile_without_counts(show):
    assert show(counters({"f": [0]})).texts("#graph") == ["There are no counts."]
    assert show("f:0:0\n 1: 0\n").texts("#graph") == ["There are no samples."]


def test_it_says_what_it_folded_away(show):
    page = show(counters({f"f{i}": [i] for i in range(1, 400)}), "--top=300")
    assert page.texts("#folded")[0].startswith(
        "Folded away: the 99 coldest functions, with 6.20% of the counts.")
    assert page.each(".box.folded", "e.ariaLabel") == ["folded away, 6.20%"]
    page.value("document.getElementById('table').focus()")
    page.press(*["PageDown"] * 31)
    assert page.texts("#detail h2") == ["f100"]
    page = show(INLINED, "--top=1")
    assert "1 thin frame of the graph" in page.texts("#folded")[0]
    assert shares(page)[:2] == [("main", 90), ("folded away", 10)]


def test_zooming_reaches_the_smallest(show):
    page = show("".join(f"f{i}:{10**6 if i == 0 else 5000}:0\n 1: 1\n" for i in range(300)))
    page.click(".box", "280 more")
    assert len(shares(page)) == 280


def build(*flags, source=SOURCE):
    Path("code").mkdir()
    write("code/loop.c", source)
    clang("-O1", "-g", *flags, "code/loop.c", "-o", "loop")


def counted_lines(page):
    return [row for row in page.rows(".source tr") if row[0]]


def test_source_of_lines(show):
    build()
    page = show(SAMPLES, "--binary", "loop")
    assert page.texts("#detail .origin") == ["code/loop.c:3"]
    assert counted_lines(page) == [["58", "5", "sink = i; // </script>"]]
    page.click("#rows tr", "main")
    assert counted_lines(page) == [["21", "10", "for (int i = 0; i < count; i++)"],
                                   ["1", "12", "return 0;"]]

    Path("code").rename("moved")
    assert "such as code/loop.c; say where" in pgokit(
        "report", "profile", "--binary", "loop", "-o", "report.html").stderr
    assert "--source-dir" in show(SAMPLES, "--binary", "loop").texts("#detail .note")[0]
    write("moved/loop.c", "\ufeff" + SOURCE.replace("\n", " \r\n"))
    os.utime("loop", (0, 0))
    page = show(SAMPLES, "--binary", "loop", "--source-dir", "moved")
    assert counted_lines(page) == [["58", "5", "sink = i; // </script>"]]
    assert "newer than the binary" in page.texts("#detail .note")[0]


def test_code_without_a_line_is_on_none_of_a_long_file(show):
    build(source="\n" * 60000 + SOURCE + "int x;\n" * 6000)
    page = show(f"main:9:1\n 4: 1\n {-60008 & 0xffff}: 8\n", "--binary", "loop")
    assert counted_lines(page) == [["1", "60012", "return 0;"]]


def test_source_of_probes(show):
    build("-fpseudo-probe-for-profiling", "-fno-unique-internal-linkage-names")
    page = show("main:58:1\n 6: step:58\n  1: 58\n  !CFGChecksum: 1\n !CFGChecksum: 1\n",
                "--binary", "loop")
    assert counted_lines(page) == [["58", "5", "sink = i; // </script>"]]


def test_a_binary_that_cannot_help_is_refused():
    build()
    for profile, complaint in [("other:1:0\n 1: 1\n", "no function that ran"),
                               ("main:1:0\n 1: 1\n !CFGChecksum: 1\n", "no pseudo probes")]:
        assert complaint in pgokit("report", write("p", profile), "--binary", "loop", "-o", "out",
                                   status=1).stderr
