"""A change under `pgokit cov`: diffs, thresholds, baselines and runs; the library; the guide."""
import json
import os
import random
import re
from pathlib import Path

import pytest
from support.cov import answer, cov, lines, program, train
from support.instr import write
from support.git import git
from support.tools import BUILD, ROOT, llvm_tool, need, pgokit, run

OLD = "int main(int c, char **v) {\n  c--;\n  return c;\n}\n"
NEW = "int main(int c, char **v) {\n  c--;\n  if (c)\n    c = 0;\n  return c;\n}\n"


def commit(files):
    git("init", "-q", "-b", "main")
    for path, text in files.items():
        write(path, text)
    git("add", "--", *files)
    git("commit", "-qm", "state")


def test_every_form_of_a_diff_gives_the_lines_that_were_added():
    """Each statement is new or old by its name, which needs no diff to tell."""
    rng = random.Random(1)
    moves = {"a.c": "a.c", "b/a.c": "b/a.c", 'o"ld.c': "sub/né w.c", "crlf.c": "crlf.c",
             None: "fresh.c"}
    before, after = {"gone.c": "int gone;\n", "data": b"\0\1"}, {}
    for n, (old, new) in enumerate(moves.items()):
        body = [rng.choice([f"g(); // kept {n} {i}"] * 12 + ["", "++ x; // new", "-- x; // old"])
                for i in range(90)]
        head = f"static void g(void) {{}}\nint {f'f{n}' if n else 'main'}(int x, char **v) {{"
        for files, path, other in (before, old, "// old"), (after, new, "// new"):
            kept = [line for line in body if line.endswith(other) or "x;" not in line]
            if path:
                files[path] = "\n".join([head, *kept, "}"]).replace("\n", "\r\n"
                                                                    if "crlf" in path else "\n")
    commit(before)
    git("rm", "-q", "gone.c", 'o"ld.c')
    commit({**after, "data": b"\0\2"})
    program("a", after)
    train("a")
    expected = {path: {n: count for n, count in counts.items()
                       if path == "fresh.c" or "// new" in after[path].splitlines()[n - 1]}
                for path, counts in lines("a", "raw").items()}
    assert all(expected.values())
    usual = git("diff", "HEAD^")
    assert b"rename to" in usual
    forms = [usual, usual.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + usual.rstrip(),
             re.sub(b" +\n", b"\n", usual),
             git("diff", "HEAD^", "--no-prefix", "-U0"), git("diff", "HEAD^", "--binary", "--stat"),
             git("-c", "diff.mnemonicPrefix=true", "-c", "core.quotePath=false", "diff", "HEAD^"),
             git("format-patch", "-1", "--stdout")]
    for form in forms:
        assert lines("a", "raw", "--diff", write("change", form)) == expected
    assert cov("a", "raw", "--diff=-", stdin=usual, binary=True).stderr == b""

    cov("a", "raw", "-o", "all.xml")
    git("branch", "base", "HEAD^")
    run(need("diff-cover"), "all.xml", "--compare-branch=base", "--json-report=theirs.json")
    theirs = json.loads(Path("theirs.json").read_text())["src_stats"]
    for path in "a.c", "b/a.c", "fresh.c":
        assert theirs[path]["violation_lines"] == [n for n, count in expected[path].items()
                                                   if not count]
        assert theirs[path]["percent_covered"] == (100 if path == "a.c" else 0)


@pytest.fixture
def change():
    write("old/a.c", OLD)
    program("a", {"a.c": NEW})
    train("a", name="bare")
    return run("diff", "-u", "--label=a/a.c", "--label=b/a.c", "old/a.c", "a.c", status=1).stdout


def test_thresholds(change):
    def gate(diff, *words, status):
        return cov("a", "raw", "--diff=-", *words, stdin=diff, status=status).stderr

    def adding(path, text):
        write(path, text)
        return run("diff", "-u", "/dev/null", path, status=1).stdout

    assert "The gate passes" in gate(change, "--min-lines=50", "--min-functions=100%", status=0)
    said = gate(change, "--min-lines=50.1", "--min-branches=51", status=3)
    assert "a.c: not covered: 4\n" in said and "a.c: branches not taken, at 3\n" in said
    assert "-fcoverage-mcdc" in gate(change, "--min-mcdc=0", status=3)
    assert answer("a", "raw", "--min-lines=84", status=3)["gate"] == "failed"
    for diff in "", adding("notes.md", "f() {\n}\n"):
        assert "no lines that could be covered" in gate(diff, "--min-lines=100", "--min-mcdc=1",
                                                        status=0)
    for path, text, status in [
            ("b.c", "int f(void) {\n  return 1;\n}\n", 3), ("b.rs", "pub fn f() {\n}\n", 3),
            ("b.h", "template <class T> struct s {\n  T f() const { return 1; }\n};\n", 3),
            ("b.h", "int f(void); // g() {\nstruct __attribute__((packed)) s {\n"
                    "  int (*f)(int);\n};\n", 0),
            ("b.rs", 'const S: &str = r#"" fn f() {\n}"#;\nstatic T: W<fn(u8)> = W {\n};\n', 0),
            ("b.rs", "#[derive(Debug)]\npub(crate) struct S {\n    a: u8,\n}\n", 0)]:
        assert f"{path}: the diff changes it, but no program maps it" in gate(
            change + adding(path, text), "--min-lines=1", status=status)
    assert "b.c" not in gate(adding("b.c", OLD), "--min-lines=1", "--exclude=b.c", status=0)
    assert "not mapped" in gate(change.replace("/a.c", "/elsewhere/a.c"), "--min-lines=1", status=3)
    Path("elsewhere").mkdir()
    away = ["../a", "../raw", "--diff=-", "--min-lines=1"]
    assert "give that as --root" in cov(*away, stdin=change, cwd="elsewhere", status=3).stderr
    cov(*away, "--root=..", stdin=change, cwd="elsewhere")
    assert "No code is in the lines" in cov("a", "raw", "--lines=a.c:99", "--min-lines=1",
                                            status=3).stderr
    for diff, message in [
            ("fatal: bad revision\n", "no unified diff"), (change[:-8], "ends in the middle"),
            (change + "+more\n", "line 10: the hunk has other lines"),
            (change + change, "more than once"),
            ("\033[1mdiff --git a b\n", "--no-color"), ("diff --cc a.c\n", "combined diff"),
            (change.replace("+1,6", "+1073741824,6"), "up to 2^30"),
            (change.replace("b/a.c", "a" * 4097), "4096 bytes")]:
        assert message in gate(diff, "--min-lines=0", status=1)


def unjudged(*words, status=3):
    return [tuple(entry.values())
            for entry in answer("a", "raw", "--min-lines=0", *words, status=status)["unjudged"]]


def test_a_gate_fails_unless_diff_source_and_program_are_of_one_state():
    commit({"a.c": OLD, "gone.c": OLD})
    git("rm", "-q", "gone.c")
    program("a", {"a.c": NEW})
    train("a")
    usual = write("usual", git("diff", "HEAD"))
    cov("a", "raw", "-o", "base.lcov")
    assert unjudged("--diff", usual, status=0) == []
    for diff, line in (git("diff", "-R"), 3), (git("diff").replace(b"c = 0", b"c = 1"), 4):
        assert unjudged("--diff", write("change", diff)) == [("a.c", line, "other_text")]
    assert f"a.c:{line}: the source is not what" in cov("a", "raw", "--diff=change").stderr
    cov("a", "raw", "--diff=change", "--baseline=base.lcov", "--max-lost=9", status=3)

    write(".gitattributes", "*.c -diff\n")
    for diff in (git("diff", "HEAD"), git("diff", "HEAD", "--binary", "--no-prefix"),
                 "Binary files old/a.c and new/a.c differ\n"):
        assert unjudged("--diff", write("change", diff)) == [("a.c", 0, "binary_diff")]
    assert unjudged("--diff", write("change", git("diff", "--text")), status=0) == []

    write("a.c", NEW.replace("  c--;", "  c = never();\n  c--;"))
    assert unjudged("--diff", write("change", git("diff", "--text"))) == [("a.c", 0, "old_program")]
    for form in "markdown", "github":
        assert cov("a", "raw", "--diff=change", "--min-lines=0", f"--format={form}",
                   status=3).stdout.count("not the text that was compiled") == 2


DECLARATIONS = """\
template <class T> struct box { T *p; };
int one() { return 1; }
int (*table[])() = {
  one,
};
box<int()> boxed{
  nullptr};
template <bool B, class T> struct pick {};
struct picked : pick<bool(1), int> {};
#define MARK(x)
MARK(1)
struct derived : box<decltype(one())> {
  int n;
  derived()
      : n{1}
  {}
};
const char *text = R"x(" f() {
)" })x";
inline int unused() { return 2; }
// LCOV_EXCL_START
template <class T> T excused() { return 3; }
// LCOV_EXCL_STOP
int main() { return derived().n - 1; }
"""


@pytest.mark.parametrize("addition", [
    "", "template <class T> T never(T t) { return t; }\n",
    "#ifdef OTHER\nauto never(int n = 0) -> box<int> {\n  return {};\n}\n#endif\n"])
def test_a_gate_fails_for_a_function_that_is_not_compiled(addition):
    program("a", {"a.cc": DECLARATIONS + addition})
    train("a")
    write("change", run("diff", "-u", "/dev/null", "a.cc", status=1).stdout)
    line = DECLARATIONS.count("\n") + 1 + addition.startswith("#")
    assert unjudged("--diff=change", status=3 if addition else 0) == (
        [("a.cc", line, "not_compiled")] if addition else [])


def test_code_that_leaves_the_programs_with_its_test_has_lost_coverage():
    header = "template <class T> T twice(T t) {\n  return t + t;\n}\ninline void other() {}\n"
    library = "int lib() {\n  return 0;\n}\n" + "".join(f"// {n}\n" for n in range(9))
    main = '#include "h.h"\nint lib(), gone();\nint main() {{\n  return {};\n}}\n'
    before = {"h.h": header, "lib.cc": library, "gone.cc": "int gone() { return 0; }\n",
              "t.cc": main.format("twice(lib()) + gone()")}
    commit(before)
    program("a", before)
    train("a", name="only")
    cov("a", "raw", "-o", "base.lcov")
    git("rm", "-q", "gone.cc", "lib.cc")
    commit({"moved.cc": "// new\n" + library, "t.cc": main.format(0)})
    program("a", {"t.cc": main.format(0)})
    train("a", name="only")
    words = ["a", "raw", "--diff", write("change", git("diff", "HEAD^")), "--baseline=base.lcov"]
    assert answer(*words)["lost"] == [{"path": "h.h", "lines": [[1, 3]]},
                                      {"path": "moved.cc", "lines": [[2, 4]]}]
    assert "moved.cc: no longer covered: 2-4" in cov(*words, "--max-lost=5", status=3).stderr
    cov(*words, "--max-lost=3", "--exclude=moved.cc")


def test_a_baseline_shows_lost_lines_that_the_change_did_not_touch():
    helper = "int helper(void) {\n  return 0;\n}\n" + "".join(f"// {n}\n" for n in range(20))
    commit({"old.c": helper + "int main(void) {\n  return helper();\n}\n"})
    program("a", {"old.c": Path("old.c").read_text()})
    train("a", name="only")
    cov("a", "raw", "-o", "base.lcov")
    assert "0 lines lost" in cov("a", "raw", "--baseline=base.lcov", "--max-lost=0").stdout
    git("rm", "-q", "old.c")
    source = {"new.c": "// one\n// two\n" + helper + "int main(void) {\n  return 0;\n}\n"}
    commit(source)
    program("a", source)
    train("a", name="only")
    words = ["a", "raw", "--diff", write("change", git("diff", "HEAD^")), "--baseline=base.lcov"]
    assert answer(*words)["lost"] == [{"path": "new.c", "lines": [[3, 5]]}]
    cov(*words, "--max-lost=3", "--min-lines=100")
    assert "new.c: no longer covered: 3-5" in cov(*words, "--max-lost=2", status=3).stderr
    assert "none of the programs' source files" in cov("a", "raw", "--baseline=base.lcov",
                                                       status=1).stderr
    write("moved.lcov", Path("base.lcov").read_text().replace("old.c", "new.c"))
    assert "give the change as --diff" in cov("a", "raw", "--baseline=moved.lcov", status=1).stderr
    assert "no lcov report" in cov("a", "raw", "--baseline=change", status=1).stderr


def test_a_baseline_of_another_commit_is_refused():
    body = "int unused(void) {\n  int n = 0;\n  return n;\n}\n" + OLD
    for text in "// On the main branch only.\n" + body, body:
        program("a", {"a.c": text})
        train("a", name="only")
        cov("a", "raw", "-o", "fitting.lcov" if text == body else "later.lcov")
    words = ["a", "raw", "--diff", write("change", ""), "--max-lost=0"]
    cov(*words, "--baseline=fitting.lcov")
    assert "functions of a.c are at other lines" in cov(*words, "--baseline=later.lcov",
                                                        status=1).stderr


def test_runs(change):
    train("a", 1, name="one")
    train("a", 1, 2, name="two")

    def names(output):
        return [Path(path).stem for path in output.stdout.split()]

    assert names(cov("a", "raw", "--format=runs", "--lines=a.c:4")) == ["one", "two"]
    assert names(cov("a", "raw", "--format=runs", "--diff=-", stdin=change)) == ["bare", "one",
                                                                                 "two"]
    removal = "--- a.c\n+++ a.c\n@@ -5 +4,0 @@\n-  c++;\n"
    assert names(cov("a", "raw", "--format=runs", "--diff=-", stdin=removal)) == ["bare", "one",
                                                                                  "two"]
    assert cov("a", "raw/one.profraw", "raw/bare.profraw", "--format=unique").stdout == (
        "raw/bare.profraw alone covers 0 lines and 1 branch\n  a.c: branches at 3\n"
        "raw/one.profraw alone covers 1 line and 1 branch\n  a.c: lines 4\n  a.c: branches at 3\n")
    assert names(pgokit("minimize", "a", "raw", "--by=lines")) == ["one"]
    assert names(pgokit("minimize", "a", "raw", "--by=branches")) == ["bare", "one"]
    assert "needs --by" in pgokit("minimize", "raw", "--exclude=x", status=1).stderr


def test_the_library_walks_the_same_lines(change):
    train("a", 1, name="one")
    printed = run(BUILD / "tests" / "covering", "raw", "a").stdout.splitlines()
    both = "2 raw/bare.profraw raw/one.profraw"
    assert printed == ["a.c:1: function main", f"a.c:1: {both}", f"a.c:2: {both}", f"a.c:3: {both}",
                       "a.c:4: 1 raw/one.profraw", f"a.c:5: {both}", f"a.c:6: {both}",
                       "6 of 6 lines"]
    assert "no input is a profile" in run(BUILD / "tests" / "covering", "a", status=1).stderr


GRADE = {"CMake": "int grade(int v) {\n  if (v > 9)\n    return 2;\n"
                  "  if (v < 0)\n    return 0;\n  return 1;\n}\n",
         "Cargo": "pub fn grade(v: i32) -> i32 {\n    if v > 9 {\n"
                  "        return 2;\n    }\n    1\n}\n"}
PROJECTS = {
    "CMake": ("src/grade.c", "int spare(void) {\n  return 0;\n}\n", {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nenable_testing()\n"
                          "add_library(grade SHARED src/grade.c)\nadd_executable(t tests/t.c)\n"
                          "target_link_libraries(t grade)\nadd_test(t t)\n",
        "tests/t.c": "int grade(int);\nint main(void) { return grade(1) + grade(10) - 3; }\n"}),
    "Cargo": ("grade/src/lib.rs", "pub fn spare() -> i32 {\n    0\n}\n", {
        "Cargo.toml": '[workspace]\nmembers = ["grade"]\n',
        "grade/Cargo.toml": '[package]\nname = "grade"\nversion = "0.1.0"\n',
        "grade/tests/t.rs": "extern crate grade;\n#[test]\n"
                            "fn t() { assert_eq!(grade::grade(1) + grade::grade(10), 3); }\n"})}


@pytest.mark.parametrize("system", PROJECTS)
def test_the_guide_as_it_is_written(system):
    guide = (ROOT / "docs" / "guides" / "coverage.md").read_text()
    blocks = {section.partition("\n")[0]: re.findall(r"(?s)```sh\n(.*?)```", section)
              for section in guide.split("\n## ")}
    need(system.lower())
    Path("bin").mkdir()
    for name in "clang", "clang++":
        Path("bin", name).symlink_to(llvm_tool(name))
    env = {"PATH": f"{BUILD}:{Path('bin').resolve()}:{os.environ['PATH']}",
           "GITHUB_STEP_SUMMARY": "summary.md", "CARGO_NET_OFFLINE": "true"}

    def follow(script, status=0):
        return run("bash", "-ec", script, env=env, status=status)

    path, addition, files = PROJECTS[system]
    commit({**files, path: GRADE[system]})
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    table = follow(blocks[system][0]).stdout.partition("\nFile ")[2]
    assert re.findall(r"(?m)^(\S+) +\d+/", table) == [path, "Total"]
    assert system != "CMake" or all(f"    {row}\n" in guide for row in table.splitlines()[1:3])
    follow(blocks["Look at it"][0] + blocks["Gate a change"][0])
    assert "The gate passes" in follow(blocks["Gate a change"][1]).stderr
    commit({path: addition + GRADE[system]})
    follow(blocks[system][0])
    assert f"{path}: not covered: 1-3" in follow(blocks["Gate a change"][1], status=3).stderr
    assert f"::warning file={path},line=1,endLine=3::" in follow(blocks["In CI"][0],
                                                                 status=3).stdout
    assert "0.0% (0/3)" in Path("summary.md").read_text()
    follow(blocks["In CI"][1])
    assert "alone covers" in follow(blocks["Which tests reach this?"][0]).stdout
