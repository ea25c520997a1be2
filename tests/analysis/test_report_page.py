"""The page of `report`, as headless Chromium shows it."""
import os
from pathlib import Path

import pytest
from support.answers import ask, names
from support.reports import AWKWARD, CONTEXTS, COUNTERS, INLINED, OLD_COUNTERS, counters
from support.sample_profiles import write
from support.tools import clang, pgokit, run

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
                                         ["helper a.c", "20.0%", "200", "200", "200"]]
    page.click("#rows tr", "main")
    assert page.rows("#detail tr") == [
        ["Counter", "", "Count"], ["0", "", "1"], ["1", "", "99"],
        ["At", "Function", "Calls"], ["site 0", "ns::hot", "90"], ["site 0", "helper", "9"]]
    page.click("#detail button", "helper")
    assert page.texts("#detail h2, #detail h3") == [
        "helper", "Counters: 1 of 2 reached", "Indirect callers"]
    assert page.rows("#detail tr")[-1] == ["site 0", "main", "9"]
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
        ["At", "Function", "Call samples", "In inlined"],
        ["offset 3", "ns::parse", "100", "500"], ["offset 2", "main", "90", ""]]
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
    ("std::ostream& std::operator<<<a::B>(std::ostream&, a::B)", ["std", "operator<<"]),
    ("bool a::operator<<int>(a::B<int>)", ["a", "operator<"]),
    ("a::B<int>::operator c::D<(anonymous namespace)::E>() &&", ["a", "B", "operator c::D"]),
    ("decltype(fp < fp0) a::less<int>(int, int) requires C<T> && D<T>", ["a", "less"]),
    ("f()::Local const& a::get<f()::Local>()", ["a", "get"]),
    ("(anonymous namespace)::f(int) const::'lambda'(int)::operator()[abi:cxx11](int) const",
     ["(anonymous namespace)", "f", "'lambda'", "operator()"]),
    ("<a::B as c::D>::fmt", ["<a::B as c::D>", "fmt"]),
    ("core::ptr::drop_in_place::<u8>", ["core", "ptr", "drop_in_place"]),
    ("main::{{closure}}", ["main", "{{closure}}"]),
]


def test_scopes_of_names(show):
    page = show(COUNTERS)
    for label, scopes in SCOPES:
        assert page.value(f"parseName({label!r}).scopes") == scopes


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
        ("retired", "gone −70.00"), ("ns::hot", "+50.00"), ("helper a.c", "new +20.00")]
    assert page.texts("#summary dd")[-1].startswith("30.0%")
    red, _, blue = colour(page, "[aria-label^='ns::hot']")
    assert red > blue + 50
    page.click("#choices button", "Baseline")
    red, _, blue = colour(page, "[aria-label^=retired]")
    assert blue > red + 50
    page.click("#rows tr", "ns::hot")
    assert page.rows("#detail tr")[1:3] == [["0", "", "5", "100"], ["1", "", "15", "600"]]
    page.click("#rows tr", "main")
    assert [text.split(", ")[-1] for text in page.texts("#detail h3")] == [
        "only in this profile: 2 of 2 reached", "only in the baseline: 3 of 3 reached",
        "Indirect calls"]


def test_a_comparison_narrows_to_what_diff_lists(show):
    old = write("old", counters({"up": [10], "down": [50], "same": [20], "gone": [20], "new": [0],
                                 "idle": [0]}))
    page = show(counters({"up": [60], "down": [10], "same": [20], "gone": [0], "new": [10],
                          "added": [0]}), "--baseline", old)
    assert {row[0]: row[2] for row in page.rows("#rows tr")} == {
        "up": "+50.00", "down": "−40.00", "gone": "gone −20.00", "new": "new +10.00",
        "same": "0.00", "idle": "0.00", "added": "0.00"}
    answer = ask("diff", old, "profile")
    assert [names(answer[key]) for key in ("new", "vanished", "changed")] == [
        ["new"], ["gone"], ["up", "down"]]
    for button, name in ("New", "new"), ("Gone", "gone"), ("Hotter", "up"), ("Colder", "down"):
        page.click("#trends button", button)
        assert listed(page) == [name] == [text.split(",")[0] for text in page.each(
            ".box:not(.dim)", "e.ariaLabel")[1:]]
        assert page.texts("#detail h2") == [name]


def test_a_narrowed_group_has_the_colour_of_its_matches(show):
    old = write("old", counters({"a_up": [10], "a_gone": [10], "other": [80]}))
    page = show(counters({"a_up": [90], "a_gone": [0], "other": [10]}), "--baseline", old)
    page.click("#choices button", "Baseline")
    assert page.texts(".group.more") == ["a_"]
    page.click("#trends button", "Gone")
    assert page.texts(".group.more") == [] and "a_" in page.texts(".group.less")


def strongest_colour(page):
    return max(page.each(".box", "Number(e.style.getPropertyValue('--level'))"))


def test_colour_is_for_change_and_not_for_cuts_or_chance(show):
    cut = "main:100:1\n 1: 100\n 2: 0 work:0\nwork:900:0\n 1: 900\n"
    nested = "main:1000:1\n 1: 100\n 2: work:900\n  1: 900\n"
    assert strongest_colour(show(nested, "--baseline", write("old", cut))) == 0
    assert 0 < strongest_colour(show(nested + "stray:1:0\n 1: 1\n", "--baseline", "old")) < 0.35
    assert strongest_colour(show(nested.replace("900", "20"), "--baseline", "old")) == 1


def test_samples_beside_counters(show):
    page = show(INLINED, "--baseline", write("old", counters(
        {"a.c;lex": [20], "_ZN2ns5parseEi": [40, 20], "missed": [20]})))
    assert [row[:4] for row in page.rows("#rows tr")] == [
        ["lex a.c", "60.0%", "+40.00", "20.0%"], ["ns::parse", "30.0%", "−30.00", "60.0%"],
        ["missed", "0%", "gone −20.00", "20.0%"], ["main", "10.0%", "new +10.00", "0%"]]
    assert page.rows("#detail tr")[:3] == [
        ["Line offset", "", "Samples"], ["1", "", "190"], ["2", "", "410"]]
    assert "Only whole functions" in page.texts("#cautions")[0]


def test_entries_are_called_what_they_are(show):
    assert show(COUNTERS).texts("#columns th")[-1] == "Entries"
    page = show(INLINED)
    assert page.texts("#columns th")[-1] == "Entry samples"
    assert [row[-1] for row in page.rows("#rows tr")] == ["90", "inlined", "1"]


def test_what_lies_below_a_recursive_call_counts_once(show):
    page = show(CONTEXTS + "[main:1 @ walk:4 @ walk:4 @ walk]:7:1\n 1: 7\n")
    assert page.rows("#detail tr")[-3:] == [
        ["offset 4", "walk", "5", "32"], ["offset 2", "main", "3", "20"],
        ["offset 1", "main", "2", "77"]]


def state(page):
    return (page.texts("#detail h2"), page.texts("#trail button"), listed(page),
            page.each("#search", "e.value"), page.each("[aria-sort]", "e.textContent + e.ariaSort"),
            page.texts("[aria-selected=true] .name"), page.texts(".choices [aria-pressed=true]"),
            page.each(".box.dim", "e.ariaLabel"))


def test_the_address_holds_the_view(show):
    page = show(INLINED, "--baseline", write("old", CONTEXTS))
    states = [state(page)]
    for step in (lambda: page.click(".box", "ns::parse"),
                 lambda: page.click("th button", "Function"),
                 lambda: page.click("#trends button", "New"),
                 lambda: page.press("/", *"lex"),
                 lambda: page.press("Enter")):
        step()
        assert state(page) != states[-1]
        states.append(state(page))
    link = page.value("location.hash")
    page.load("Page.reload")
    assert state(page) == states[-1]
    for earlier in states[-2::-1]:
        page.go(-1)
        assert state(page) == earlier
    page.open("report.html", link, width=700)
    assert state(page) == states[-1]
    page.open("report.html", "#fn=unknown&zoom=-9.x&sort=no&only=no&size=%")
    assert state(page) == states[0]


def test_typing_reaches_the_address_without_another_step(show):
    page = show(INLINED)
    page.press("/", *"lex")
    page.value("new Promise(done => setInterval(() => location.hash === '#q=lex' && done(), 20))")


def test_a_match_outside_the_zoom_comes_into_view(show):
    page = show(CONTEXTS + "[other]:100:1\n 1: 100\n")
    page.click(".box", "leaf")
    page.press("/", "o")
    assert page.texts("#trail button") == ["All samples"]
    assert page.texts(".box:not(.dim)") == ["All samples", "other"]
    page.press("Backspace")
    assert page.texts("#trail button")[-1] == "leaf"
    page.click("#rows tr", "walk")
    assert page.texts("#trail button")[-1] == page.texts(".box.selected")[0] == "walk"


@pytest.mark.parametrize("make", [
    counters, lambda all: "".join(f"{name}:1:0\n 1: {own}\n" for name, (own,) in all.items())])
def test_the_smallest_function_is_brought_into_view(show, make):
    page = show(make({f"f{i}x": [10**9 // i**3] for i in range(1, 900)}))
    page.press("/", *"f899x", "Enter")
    assert page.each(".box.selected", "e.ariaLabel") == ["f899x, <0.01%"]
    page.open("report.html", "#fn=f700x")
    pane, row = page.each("#scroller, [aria-selected=true]", "e.getBoundingClientRect().toJSON()")
    assert pane["top"] < row["top"] < row["bottom"] <= pane["bottom"] + 1
    assert len(listed(page)) < 300


def test_a_double_click_is_a_click(show):
    for selector, text in (".box", "ns::parse"), ("th button", "Function"), ("#rows tr", "main"):
        page = show(INLINED)
        page.click(selector, text)
        once = state(page), page.focus()
        page.open("report.html", "#")
        page.click(selector, text, times=2)
        assert (state(page), page.focus()) == once


def test_the_focus_is_never_lost(show):
    page = show(CONTEXTS)
    page.click(".box", "leaf")
    page.press("Escape")
    assert page.focus() == "graph" and page.texts(".box.cursor") == ["leaf"]
    page.click("#trail button", "main")
    assert page.focus() == "graph"
    page.click("#detail td button", "walk")
    assert page.focus() == "detail-pane"
    page.click("#detail nav button")
    page.go(-1)
    assert page.focus() == "detail-pane"
    page.press("/", *"nothing", "Enter")
    assert page.focus() == "search"


NAMESAKES = {
    "_ZN2ns3BoxIiE3getEv": "‹int›",
    "_ZN2ns3BoxISt6vectorIiSaIiEEE3getEv": "‹vector, int›",
    "_ZN2ns3BoxISt6vectorIcSaIcEEE3getEv": "‹vector, char›",
    "_Z1fi": "‹int›", "_Z1fic": "‹int, char›", "_Z1fv": "",
    "_ZN1a1X1gEv": "‹a›", "_ZN1b1X1gEv": "‹b›",
    "_ZN1YC1Ev": "‹#1›", "_ZN1YC2Ev": "‹#2›",
    "src/a.c;init": "‹a.c›", "src/b.c;init": "‹b.c›",
}


def test_namesakes_are_told_apart(show):
    page = show(counters({name: [99 - i] for i, name in enumerate(NAMESAKES)}))
    assert page.texts("#rows .hint") == list(NAMESAKES.values())
    assert "Box::get ‹vector, char›, 8.65%" in page.each(".box", "e.ariaLabel")


def test_a_long_name_unfolds(show):
    name = "_ZN2ns3BoxISt3mapISsSt6vectorIiSaIiEESt4lessISsESaISt4pairIKSsS4_EEEE3getEv"
    page = show(counters({name: [1]}))
    whole = "#detail .whole", "e.checkVisibility() && e.textContent"
    assert page.texts("#detail h2") == ["ns::Box::get"] and page.each(*whole) == [False, False]
    page.click("#detail button", "Whole name")
    assert page.each(*whole) == [*listed(page), name]


def test_light_and_dark(show):
    assert min(colour(show(COUNTERS), "body")) > 200
    page = show(COUNTERS, scheme="dark")
    assert max(colour(page, "body")) < 50
    page.click("#theme")
    assert min(colour(page, "body")) > 200


def test_a_phone_needs_no_sideways_scrolling(show):
    page = show(INLINED, "--baseline", "profile", width=380)
    assert page.value("document.documentElement.scrollWidth") <= 380
    assert page.each("#scroller", "e.scrollWidth - e.clientWidth") == [0]
    assert min(page.each("#rows .wide", "e.offsetWidth")) > 170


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
    page.press(*["PageDown"] * 3, "End")
    assert page.texts("#detail h2") == ["f100"]
    page = show(INLINED, "--top=1")
    assert "1 thin frame of the graph" in page.texts("#folded")[0]
    assert shares(page)[:2] == [("main", 90), ("folded away", 10)]


def test_zooming_reaches_the_smallest(show):
    page = show("".join(f"f{i}:1:0\n 1: {10**6 if i == 0 else 5000}\n" for i in range(300)))
    page.click(".box", "280 more")
    assert len(shares(page)) == 280
    page.open("report.html", page.value("location.hash"), width=2600)
    assert page.texts("#trail button") == ["All samples", "280 more"]


def build(*flags, source=SOURCE):
    Path("code").mkdir()
    write("code/loop.c", source)
    clang("-O1", "-g", *flags, "code/loop.c", "-o", "loop")


def counted_lines(page):
    return [row for row in page.rows(".source tbody tr") if row[0]]


def test_source_of_lines(show):
    build()
    page = show(SAMPLES, "--binary", "loop")
    assert page.texts("#detail .origin") == ["code/loop.c:3"]
    assert counted_lines(page) == [["58", "5", "sink = i; // </script>"]]
    page.click("#rows tr", "main")
    assert counted_lines(page) == [["21", "", "10", "for (int i = 0; i < count; i++)"],
                                   ["1", "", "12", "return 0;"]]
    assert page.rows(".hottest") == [["", "58", "11", "step(i);"]]
    red, _, blue = colour(page, ".hottest td")
    assert red > blue + 100
    page.click(".source button", "step")
    assert page.texts("#detail h2") == ["step"] and page.focus() == "detail-pane"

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
    page = show(f"main:9:1\n 4: 1\n {-60008 & 0xffff}: 8 step:8\nstep:1:8\n 2: 1\n", "--binary",
                "loop")
    assert counted_lines(page) == [["8", "0", "(code to which the compiler gave no line)"],
                                   ["1", "60012", "return 0;"]]
    page.click(".source button", "step")
    assert ["no line", "main", "8"] in page.rows("#detail tr")


def test_an_offset_before_the_function_is_negative(show):
    page = show("main:9:1\n 65533.2: 9 f:9\n")
    assert [row[0] for row in page.rows("#detail tr")[1::2]] == ["−3.2", "offset −3.2"]


def test_a_function_without_callers_says_why(show):
    assert "no sample saw one" in show("f:9:1\n 1: 9\n").texts("#detail .note")[-1]
    assert "no probe" in show("f:9:1\n 1: 9\n !CFGChecksum: 1\n").texts("#detail .note")[-1]


def test_source_of_probes(show):
    build("-fpseudo-probe-for-profiling", "-fno-unique-internal-linkage-names")
    descriptors = Path("loop").read_bytes()  # each has a hash, and then the name after its size
    step, main = (int.from_bytes(descriptors[:descriptors.index(name)][-8:], "little")
                  for name in (b"\4step", b"\4main"))
    text = "main:58:1\n 6: step:58\n  1: 58\n  !CFGChecksum: {}\n !CFGChecksum: {}\n"
    page = show(text.format(step, main + 1), "--binary", "loop")
    page.click("#rows tr", "main")
    assert page.texts(".source") == [] and "this version" in page.texts("#detail .note")[0]
    page = show(text.format(step, main), "--binary", "loop")
    assert counted_lines(page) == [["58", "5", "sink = i; // </script>"]]
    page.click("#rows tr", "main")
    assert page.rows(".hottest") == [["", "58", "11", "step(i);"]]


def run_with_mapping(name, *words, source=SOURCE):
    write("loop.c", source)
    clang(f"-fprofile-instr-generate={name}.profraw", "-fcoverage-mapping", "loop.c", "-o", "loop")
    run("./loop", *words)
    return pgokit("merge", "--text", f"{name}.profraw", "-o", "-").stdout


def test_source_of_counters(show):
    write("old", run_with_mapping("old"))
    profile = run_with_mapping("new", "two", "three")
    page = show(profile, "--binary", "loop", "--baseline", "old")
    page.click("#rows tr", "main")
    assert page.rows(".source tbody tr")[:5] == [
        ["", "", "8", "int main(int count, char **words)"], ["1", "1", "9", "{"],
        ["2", "4", "10", "for (int i = 0; i < count; i++)"], ["1", "3", "11", "step(i);"],
        ["1", "1", "12", "return 0;"]]

    run_with_mapping("edited", source=SOURCE.replace("return 0;", "return count ? 0 : 1;"))
    page = show(profile, "--binary", "loop")
    assert page.texts("#detail .note") == ["The binary has no function of this name and hash."]
    assert "no function that ran" in pgokit("report", write("p", COUNTERS), "--binary", "loop",
                                            "-o", "out", status=1).stderr


def test_a_binary_that_cannot_help_is_refused():
    build()
    for profile, complaint in [("other:1:0\n 1: 1\n", "no function that ran"),
                               ("main:9:0\n 1: 9\nother:1:0\n 1: 1\n", "another program"),
                               (counters({"main": [9], "a.c;other": [1]}), "another program"),
                               ("main:1:0\n 1: 1\n !CFGChecksum: 1\n", "no pseudo probes")]:
        assert complaint in pgokit("report", write("p", profile), "--binary", "loop", "-o", "out",
                                   status=1).stderr


def test_a_binary_with_a_part_of_the_profile_is_pointed_out(show):
    build()
    page = show(SAMPLES + "other:300:0\n 1: 300\n", "--binary", "loop")
    assert "have only 25.0% of the samples" in page.texts("#cautions")[0]
    assert "only 25.0%" in pgokit("report", "profile", "--binary", "loop", "-o", "out").stderr
