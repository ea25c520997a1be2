"""The page of `cov`, as headless Chromium shows it."""
import difflib
import json
import os
import shutil
from pathlib import Path

import pytest
from support.coverage import build, generated
from support.tools import pgokit, run

MAIN = """\
int parse(int a, int b);
int wide(int a);

int main(int count, char **words)
{
    if (count > 1)
        parse(count > 2, count > 3);
    if (count > 9) {
        count = 0;
        return wide(count);
    }
    return 0;
}
"""
PARSE = """\
int parse(int a, int b)
{
    int n = 0;
    /* größe */ if (a && b)
        n++;
    return n; // </script><b id=injected>
}

int unused(void)
{
    return 1;
}
"""
# With a BOM, CRLF, bytes that are no UTF-8, control characters and no final line break.
WIDE = b"\xef\xbb\xbfint wide(int a) { return a; } int f(int a) { return a ? 1 : 2; }\r\n" \
    b"__attribute__((constructor)) int g(void) {\r\n" \
    b"/* \xe9\xe9\xff \x0c \xe2\x80\xae */ int b = 1; if (b) return f(0);\r\n}"
AWKWARD = "lib/<i id=injected> & #%+'.c"
RUNS = {"none": 0, "one": 1, "two": 2, "two-again": 2}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    files = {"src/main.c": MAIN.encode(), "src/deep/er/parse.c": PARSE.encode(), AWKWARD: WIDE}
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text)
    program = build(root / "program", "-fcoverage-mcdc", *(root / name for name in files))
    for name, count in RUNS.items():
        run(program, *"x" * count, env={"LLVM_PROFILE_FILE": f"{root}/raw/{name}.profraw"})
    return root


@pytest.fixture
def project(built):
    """The words for a copy that a test may change."""
    shutil.copytree(built, ".", dirs_exist_ok=True)
    return ["program", "raw", "--root=.", f"--remap-path={built}={Path.cwd()}"]


class Page:
    """The browser, waiting after each action until the page has unpacked what it needs."""

    def __init__(self, browser):
        self.browser = browser

    def __getattr__(self, name):
        def act(*words, **options):
            answer = getattr(self.browser, name)(*words, **options)
            self.browser.value("new Promise(function look(done) {document.body.ariaBusy == 'false'"
                               " ? done() : setTimeout(look, 2, done)})")
            return answer
        return act

    def place(self):
        lines = self.each("[aria-current]", "e.offsetHeight && Number(e.dataset.line)")
        return self.each("#tree [aria-selected=true] .wide", "e.title")[0], sum(lines)

    def line(self, number):
        return self.rows(f"[data-line='{number}']")[0]

    def tree(self):
        return self.texts("#tree td.wide")

    def figures(self, selector):
        return dict(self.each(f"{selector} div:has(dt)",
                              "[e.firstChild.textContent, e.querySelector('small').textContent]"))


@pytest.fixture
def show(chromium):
    def open_page(*words, status=0, **how):
        pgokit("cov", *words, "-o", "page.html", status=status)
        page = Page(chromium)
        page.open("page.html", **how)
        return page
    yield open_page
    assert chromium.complaints() == []


def answer_of(*words):
    return json.loads(pgokit("cov", *words, "--json").stdout)


def figures_of(totals):
    titles = {"lines": "Lines", "functions": "Functions", "branches": "Branches", "mcdc": "MC/DC"}
    return {titles[unit]: f"{ratio['covered']:,} of {ratio['total']:,}"
            for unit, ratio in totals.items() if ratio["total"]}


def write_diff(name, old, new):
    lines = difflib.unified_diff(old.splitlines(True), new.splitlines(True), f"a/{name}",
                                 f"b/{name}")
    with open("change.diff", "a") as diff:
        diff.writelines(lines)


def test_tree_and_folder(show, project):
    page = show(*project)
    assert page.rows("#tree tbody tr") == [
        ["All files", "68.1%"], ["lib/", "100.0%"], [AWKWARD[4:], "100.0%"], ["src/", "61.1%"],
        ["deep/er/", "55.5%"], ["parse.c", "55.5%"], ["main.c", "66.6%"]]
    page.click("#tree td", "src/")
    assert page.tree() == ["All files", "lib/", AWKWARD[4:], "src/"]
    assert page.rows("#contents tbody tr") == [
        ["parse.cdeep/er/", "4", "55.5%", "50.0%", "75.0%", "0.0%"],
        ["main.c", "3", "66.6%", "100.0%", "75.0%", "–"]]
    page.load("Page.reload")
    assert page.tree() == ["All files", "lib/", AWKWARD[4:], "src/"]
    page.click("#tree th button", "Name")
    assert page.tree() == ["All files", "src/", "lib/", AWKWARD[4:]]
    page.click("#contents td", "parse.c")
    assert page.tree()[:4] == ["All files", "src/", "main.c", "deep/er/"]
    assert page.texts("#trail > *") == ["All files", "src/", "deep/er/", "parse.c"]
    page.go(-1)
    assert page.texts("#trail h2") == ["src/"]


def test_marks_and_runs_of_a_line(show, project):
    page = show(*project, address="#at=src/deep/er/parse.c")
    assert page.texts("#listing th") == ["Count", "Runs", "Branch", "MC/DC", "Line", ""]
    assert page.line(4) == ["3", "3", "3/4", "0/2", "4", PARSE.splitlines()[3].strip()]
    assert page.texts("#listing mark") == ["a", "b"]
    marks = page.each("#listing td.count", "getComputedStyle(e, '::before').content")
    assert marks[2:6] == ["none", '"!"', '"✗"', "none"]
    page.click("[data-line='4']")
    assert page.texts("#line :is(h2, p, h3)") == [
        "Line 4 ran 3 times", "Called 3 times: parse", "Reached by 3 of 4 runs"]
    assert page.rows("#line tbody tr") == [
        ["a", "2", "1"], ["b", "✗ never", "2"],
        ["a", "✗ not shown", "F", "T"], ["b", "✗ not shown", "-", "F"], ["Result", "", "F", "F"]]
    assert page.texts("#line li") == ["one.profraw", "two-again.profraw", "two.profraw"]

    run("./program", *"xyz", env={"LLVM_PROFILE_FILE": "raw/three.profraw"})
    page = show(*project, address="#at=src/deep/er/parse.c&line=4")
    assert page.texts("#listing mark") == []
    assert [row[1] for row in page.rows("#line tbody tr")[2:4]] == ["by 1 and 3", "by 2 and 3"]
    page.click("[data-line='5']")
    assert page.texts("#line li") == ["three.profraw"]


def test_keys_lead_through_what_is_missing(show, project):
    page = show(*project)
    stops = [("src/deep/er/parse.c", 5), ("src/deep/er/parse.c", 10), ("src/main.c", 9)]
    for stop in stops:
        page.press("n")
        assert page.place() == stop
    page.press("n")
    assert page.texts("#notice") == ["No uncovered line follows."]
    page.press("p", "p")
    assert page.place() == stops[0]
    page.press("b")
    assert page.place() == ("src/main.c", 8)
    page.press("B")
    assert page.place() == ("src/deep/er/parse.c", 4)
    page.press("Escape", "Escape")
    assert page.place() == ("src/deep/er/", 0)


def test_the_tree_is_walked_by_keys(show, project):
    page = show(*project)
    page.click("#tree td", "All")
    page.press("End", "ArrowUp", "ArrowLeft", "ArrowLeft")
    assert (page.place(), page.tree()[-2:]) == (("src/deep/er/", 0), ["deep/er/", "main.c"])
    for key in "ArrowRight", "ArrowDown", "Enter", "ArrowDown", "ArrowDown":
        page.press(key)
    assert (page.place(), page.focus()) == (("src/deep/er/parse.c", 2), "listing")


def test_search_finds_files_and_functions(show, project):
    page = show(*project)
    page.press("/", *"pars")
    assert page.tree() == ["parse.csrc/deep/er/", "parseparse.c:2"]
    page.press(*["Backspace"] * 4, *"deep UNUS")
    assert page.rows("#tree tbody tr") == [["unusedparse.c:10", "✗ never"]]
    page.press("Enter")
    assert page.texts("#line h2") == ["Line 10 never ran"]
    page.load("Page.reload")
    assert page.texts("#tree [aria-selected=true] .wide, #line h2") == [
        "unusedparse.c:10", "Line 10 never ran"]


def test_awkward_text_stays_text(show, project):
    page = show(*project)
    page.click("#tree td", "<i")
    page.load("Page.reload")
    assert page.texts("#listing td.wide") == [
        "int wide(int a) { return a; } int f(int a) { return a ? 1 : 2; }",
        "__attribute__((constructor)) int g(void) {",
        "/* \ufffd\ufffd\ufffd \u240c \ufffd */ int b = 1; if (b) return f(0);", "}"]
    assert page.texts("#listing mark") == ["a", "b"]
    page.click("#tree td", "parse.c")
    assert page.texts("#listing td.wide") == PARSE.splitlines()
    assert page.texts("#injected") == []


def test_sources_that_are_gone_or_shorter(show, project):
    os.remove("src/main.c")
    Path("src/deep/er/parse.c").write_text("one\ntwo\n")
    page = show(*project, address="#at=src/main.c")
    assert page.texts("#cautions p") == ["The source could not be read: src/main.c"]
    assert page.line(5) == ["4", "4", "", "5", "main"]
    assert "--remap-path" in page.texts("#fault")[0]
    page.click("#tree td", "parse.c")
    assert "not the text that was compiled" in page.texts("#fault")[0]
    assert page.line(11) == ["0", "", "", "", "11", ""]
    page.open("page.html", "#at=nowhere.c&line=x&sort=x&turned=x")
    assert page.texts("#notice, #trail h2") == ["All files", "nowhere.c is not among these files."]


def test_stale_functions_named_lines_and_counters_of_one_bit(show):
    text = "int f(int a) {\nreturn %s;\n}\nint main(void) {\nreturn f(0);\n}\n"
    for body in "a ? 1 : 0", "a":
        Path("a.c").write_text(text % body)
        program = build("a", "a.c", "-mllvm", "-enable-single-byte-coverage")
        if "?" in body:
            run(program, env={"LLVM_PROFILE_FILE": "a.profraw"})
    page = show(program, "a.profraw", "--root=.", "--lines=a.c:5", address="#at=a.c&line=2")
    assert page.figures("#summary")["Lines"] == "1 of 1"
    assert page.texts("#cautions p") == ["Some counts are in doubt: a.c"]
    assert "changed after it ran" in page.texts("#line .caution")[0]
    assert page.rows(".changed") == [["yes", "•", "5", "return f(0);"]]


def test_a_page_that_is_cut_short_says_so(show, project):
    page = show(*project)
    text = Path("page.html").read_text()
    Path("page.html").write_text(text[:text.index('id="block-3"') + 60])
    page.open("page.html", "#at=src/main.c")
    assert "cut short" in page.texts("#cautions")[0]


def test_view_of_a_change(show, project):
    pgokit("cov", *project, "-o", "baseline.lcov")
    for name in "one", "two", "two-again":
        os.remove(f"raw/{name}.profraw")
    Path("new.c").write_text("int idle(void)\n{\n    return 0;\n}\n")
    write_diff("new.c", "", Path("new.c").read_text())
    write_diff("src/main.c", MAIN.replace("        count = 0;\n", "old;\n"), MAIN)
    words = [*project, "--diff=change.diff"]
    page = show(*words, "--min-lines=50", status=3, address="#at=src/main.c")
    assert page.tree() == ["Changed files", "src/", "main.c"]
    assert page.figures("#summary")["Lines"] == figures_of(answer_of(*words)["totals"])["Lines"]
    gate, unmapped = page.texts("#cautions p")
    assert gate.startswith("✗ The gate failed.") and unmapped.endswith("nothing tests it: new.c")
    assert page.each("[data-line]", "e.dataset.line") == [str(n) for n in range(6, 13)]
    assert page.rows("[data-line]:not(.context)") == [["0", "", "−1+", "9", "count = 0;"]]
    page.press("n")
    assert page.place() == ("src/main.c", 9)
    page.press("/", *"main", "Enter")
    page.press("ArrowDown")
    assert page.texts("[aria-current] .wide") == ["{"]
    page.click("#scopes button", "All")
    assert page.figures("#summary") == figures_of(answer_of(*project)["totals"])
    assert len(page.texts("[data-line]")) == 13

    page = show(*words, "--baseline=baseline.lcov", address="#at=src/main.c&line=7")
    assert page.texts("#summary dd")[-1] == "6 lines"
    assert page.line(7)[0] == "lost"
    assert page.texts("#line h2") == ["Line 7 never ran, but did in the baseline"]
    assert "parse.c" in page.tree()

    with open("baseline.lcov", "a") as baseline:
        baseline.write("SF:new.c\nDA:3,1\nend_of_record\n")
    Path("change.diff").write_text("Binary files a/src/main.c and b/src/main.c differ\n")
    assert show(*words, "--baseline=baseline.lcov").texts("#cautions p") == [
        "Changed, but not judged: src/main.c (the diff takes the source for a binary file)",
        "Covered in the baseline, but in no program now: new.c"]

    Path("change.diff").write_text("")
    page = show(*words)
    page.press("n")
    assert page.texts("#summary .soft, #notice") == [
        "None of these lines could be covered.", "No uncovered line follows."]


def test_totals_and_lines_are_those_of_the_other_formats(show):
    first, _, second, _ = generated(3, "-fcoverage-mcdc")
    words = [first, second, f"{first}.profraw", f"{second}.profraw", "--root=."]
    answer = answer_of(*words)
    page = show(*words)
    assert page.figures("#summary") == figures_of(answer["totals"])
    table = pgokit("cov", *words).stdout.splitlines()
    total = next(line for line in table if line.lower().startswith("total"))
    assert page.each("#summary dd:first-of-type", "e.firstChild.data") == [
        word for word in total.split() if word.endswith("%")]
    for file in answer["files"]:
        page.click("#tree td", Path(file["path"]).name)
        assert page.figures("#figures") == figures_of(file["totals"])
        rows = page.rows("[data-line]")
        assert [(int(row[-2]), row[0]) for row in rows if row[0]] == [
            (line["line"], f"{line['count']:,}") for line in file["lines"]]
        for column, title in enumerate(page.texts("#listing th")):
            if unit := {"Branch": "branches", "MC/DC": "mcdc"}.get(title):
                ratios = [map(int, row[column].split("/")) for row in rows if row[column]]
                assert [*map(sum, zip(*ratios))] == [*file["totals"][unit].values()]


def test_runs_of_each_line_are_those_that_cover_it_alone(show):
    """Run n takes case k if bit k of a scrambled n is set, so the sets have many ranges."""
    cases = "".join(f"if (bits >> {k} & 1)\n    count++;\n" for k in range(8))
    Path("bits.c").write_text("int main(int count, char **words) {\n"
                              f"int bits = count * count * 37 >> 2;\n{cases}return 0;\n}}\n")
    program = build("bits", "bits.c")
    for n in range(1, 21):
        run(program, *"x" * (n - 1), env={"LLVM_PROFILE_FILE": f"raw/{n:02}.profraw"})
    page = show(program, "raw", "--root=.", address="#at=bits.c")
    for k in range(8):
        runs = [f"{n:02}.profraw" for n in range(1, 21) if n * n * 37 >> 2 >> k & 1]
        page.click(f"[data-line='{4 + 2 * k}']")
        assert page.texts("#line li") == runs
        assert page.line(4 + 2 * k)[1] == str(len(runs) or "")
    for threads in "13":
        pgokit("cov", program, "raw", "--root=.", "--format=html", "-j", threads, "-o", "again")
        assert Path("again").read_bytes() == Path("page.html").read_bytes()


def test_many_files_and_long_files_draw_only_what_is_near(show):
    for n in range(600):
        Path(f"f{n:03}.h").write_text(f"int f{n}(void) {{ return {n}; }}\n")
    includes = "".join(f'#include "f{n:03}.h"\n' for n in range(600))
    Path("long.c").write_text(includes + "\n" * 50000 + "int idle(void) { return 0; } //" +
                              "x" * 9000 + "\n" * 99 + "int main(void) { return 0; }\n")
    run(build("long", "long.c"), env={"LLVM_PROFILE_FILE": "long.profraw"})
    page = show("long", "long.profraw", "--root=.", address="#at=long.c")
    page.press("n")
    assert page.place() == ("long.c", 50601)
    assert len(page.texts("tr")) < 700
    assert page.line(50601)[-1].endswith("x … 4,935 more bytes")
    in_sight = """(r => e.contains(document.elementFromPoint(r.x + 5, r.y + 5)))(
        e.getBoundingClientRect())"""
    assert page.each("#tree [aria-selected=true], [aria-current]", in_sight) == [True, True]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_phone_shows_one_card_at_a_time(show, project, scheme):
    page = show(*project, width=360, height=640, scheme=scheme)
    assert page.value("document.documentElement.dataset.theme") == scheme
    widths = "document.documentElement.scrollWidth", "e.offsetWidth"
    assert (page.value(widths[0]), page.each(".card", widths[1])) == (360, [336, 0])
    page.click("#tree td", "parse.c")
    page.click("#steps button", "Next")
    assert page.place() == ("src/deep/er/parse.c", 5)
    assert (page.value(widths[0]), page.each(".card", widths[1])) == (360, [0, 336])
    page.click("#trail button", "All")
    assert page.each(".card", widths[1]) == [336, 0]
