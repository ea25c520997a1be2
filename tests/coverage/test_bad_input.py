"""What is wrong gets a message with the file, the cause and the remedy, and text stays text."""
import os
import re
from pathlib import Path

import pytest
from support import instr
from support.cov import cov, train
from support.coverage import build, our_cov, profile_of
from support.covmapping import (CONDITION, DECISION, EVERY_KIND, PLAIN, SOURCE, Mapped, counter,
                                covmapping, expansion, total)
from support.instr import Function, write
from support.tools import clang, compat, llvm_tool, pgokit, run

WHOLE = (1, 1, 2, 1)


def inputs_of(functions, paths=("/a.c", "/b.h"), counts=(Function("g", [2, 0]),), **options):
    program = write("program", covmapping(functions, paths, **options))
    compat("merge", write("counts", instr.text(counts, "fe")), "-o", "profile")
    return [program, "-instr-profile=profile"]


def chain(length):
    return [(0, [(expansion(n + 1), *WHOLE)]) for n in range(length)] + [(0, [(0, *WHOLE)])]


@pytest.mark.parametrize("function, cause", [
    (Mapped("g", [(5, [])]), "refers to file 6 of 3"),
    (Mapped("g", [(0, [(total(3), *WHOLE)])]), "is expression 3 of 0"),
    (Mapped("g", [(0, [(total(0), *WHOLE)])], [(total(0), 0)]), "depends on itself"),
    (Mapped("g", [(0, [(expansion(0), *WHOLE)])]), "expands to itself"),
    (Mapped("g", [(0, [(expansion(1), *WHOLE)] * 2), (0, [])]), "expanded already"),
    (Mapped("g", [(0, [(0, 1, 9, 1, 2)])]), "ends before it starts"),
    (Mapped("g", [(0, [(7 << 3, *WHOLE)])]), "unknown kind 7"),
    (Mapped("g", [(0, [(0, 1, 1, 2**26, 1)])]), "must be below"),
    (Mapped("g", [(0, [(0, 1, 1, 2**26 - 1, 1)])]), "span 67108863 lines, the longest in /a.c"),
    (Mapped("g", [(0, [(0, 1, 1, 2**20, 1)])] * 3), "span 3145728 lines"),
    (Mapped("g", [(0, [(counter(2**24), *WHOLE)])]), "past the limit of 16777216")])
def test_a_damaged_mapping(function, cause):
    message = our_cov("report", *inputs_of([function]), status=1).stderr
    assert "failed to load coverage: 'program': malformed coverage data" in message
    assert cause in message and "build it again" in message


def test_a_short_function_far_down_a_file():
    inputs = inputs_of([Mapped("g", [(0, [(counter(0), 2**26 - 2, 1, 2**26 - 1, 2)])])])
    lcov = our_cov("export", "-format=lcov", *inputs).stdout
    assert re.findall("(?m)^DA:.*", lcov) == ["DA:67108862,2", "DA:67108863,2"]


def test_macros_nest_up_to_the_limit():
    source = write("a.c", SOURCE).resolve()
    inputs = inputs_of([Mapped("g", chain(1024))], [source])
    for words in ("show", "-show-expansions"), ("export",), ("export", "-format=lcov"):
        assert our_cov(*words, *inputs).stdout
    too_deep = inputs_of([Mapped("g", chain(1025))])
    assert "limit of 1024" in our_cov("report", *too_deep, status=1).stderr


def test_too_many_test_vectors():
    """Both sides of each condition lead to the next, so there are 2^20 vectors, and all ran."""
    conditions = [(CONDITION, counter(0), counter(0), n, *[(n + 1) % 21] * 2, *WHOLE)
                  for n in range(1, 21)]
    function = Mapped("g", [(0, [(counter(0), *WHOLE), (DECISION, 2**20, 20, *WHOLE),
                                 *conditions])])
    inputs = inputs_of([function], counts=[Function("g", [1], bitmap=b"\xff" * 2**17)])
    assert "pass the limit of 1048576" in our_cov("report", *inputs, status=1).stderr


def test_a_file_that_is_cut_short():
    inputs = inputs_of([EVERY_KIND], counts=[Function("a.c:f", [1, 1, 1])])
    whole = inputs[0].read_bytes()
    for size in range(8, len(whole) - 8, 3):
        write("program", whole[:size])
        result = our_cov("export", *inputs, status=None)
        assert ("'program'" in result.stderr if result.returncode else
                "matches no function" in result.stderr), size


def test_a_version_of_the_future():
    message = our_cov("report", *inputs_of([PLAIN], version=8), status=1).stderr
    assert "unsupported coverage format version" in message and "update pgokit" in message


MAIN = "int main(int count, char **words) { if (count > 5) return 1; return 0; }\n"


def test_programs_and_profiles_that_do_not_belong_together():
    program = build("app", write("a.c", MAIN))
    profile = f"-instr-profile={profile_of(program)}"
    run(llvm_tool("llvm-strip"), program, "-o", "stripped")
    clang("a.c", "-o", "plain")
    for words, expected in [
            (["stripped", profile], "'stripped': no coverage data found: .*give the unstripped"),
            (["plain", profile], "'plain': no coverage data found: .*-fcoverage-mapping"),
            (["a.c", profile], "'a.c': .*recognized"),
            (["app", "-instr-profile=app.profraw"], "'app.profraw': .*not an indexed one; give"),
            (["app", "-instr-profile=absent"], "absent: could not read profile data!"),
            (["app", profile, "-Xdemangler=./absent", "-show-functions", "a.c"],
             "absent: could not find the demangler!")]:
        result = our_cov("report", *words, status=1)
        assert re.search(expected, result.stderr) and not result.stdout, result.stderr
    compat("merge", write("counts", instr.text([Function("g", [1])], "fe")), "-o", "other")
    assert re.fullmatch("warning: other: the profile matches no function of app; merge .*\n",
                        our_cov("report", "app", "-instr-profile=other").stderr)
    build("changed", write("a.c", MAIN.replace("if", "while")))
    assert "1 functions have mismatched data" in our_cov("report", "changed", profile).stderr


def test_a_program_that_lost_a_section():
    program = build("app", write("a.c", MAIN))
    profile = profile_of(program)
    run(llvm_tool("llvm-strip"), program, "-o", "stripped")
    run(llvm_tool("llvm-objcopy"), "-R", "__llvm_covfun", program, "emptied")
    beside = our_cov("report", "app", "-object=stripped", f"-instr-profile={profile}")
    assert re.search("warning: stripped: .*was stripped.*give the unstripped", beside.stderr)
    assert beside.stdout == our_cov("report", "app", f"-instr-profile={profile}").stdout
    for result in (our_cov("report", "emptied", f"-instr-profile={profile}"),
                   pgokit("cov", "emptied", profile, status=1)):
        assert re.search("emptied: its mapping has no function.*give the unstr", result.stderr)


@pytest.mark.parametrize("demangler", ["false", "true"])
def test_a_demangler_that_fails_leaves_the_names(demangler):
    inputs = inputs_of([PLAIN], [write("a.c", SOURCE).resolve()])
    result = our_cov("show", *inputs, "-name=g", f"-Xdemangler={demangler}")
    assert result.stdout.startswith("g:\n") and "names stay mangled" in result.stderr


def test_a_source_that_is_missing_or_would_never_end():
    os.mkfifo("pipe.c")
    for name, cause in ("gone.c", "No such file"), ("pipe.c", "not a regular file"):
        result = our_cov("show", *inputs_of([PLAIN], [Path(name).resolve()]))
        assert re.search(f"{name}: .*{cause}.*-path-equivalence", result.stderr)
        assert not result.stdout


def test_a_source_that_ends_in_a_bare_carriage_return():
    build("app", write("a.c", "int main(void) {\r  return 0;\r}\r"))
    train("app")
    assert "1|}\n" in cov("app", "raw", "--format=text").stdout


def test_an_allowlist_as_people_save_it():
    inputs = inputs_of([PLAIN], [write("a.c", SOURCE).resolve()])
    for text in "allowlist_fun:g", "\ufeff# x\r\n\r\n allowlist_fun:g \r\n", \
            "#!special-case-list-v1\nallowlist_fun:(f|g)*\n":
        assert our_cov("show", *inputs, "-name-allowlist", write("list", text)).stdout[:2] == "g:"
    result = our_cov("show", *inputs, "-name-allowlist", write("list", "\ng\n"), status=1)
    assert "list: line 2: malformed line; write allowlist_fun:" in result.stderr


def test_no_page_is_written_outside_its_folder():
    source = write("a.c", SOURCE)
    Path("x/y/z").mkdir(parents=True)
    program, _ = inputs_of([PLAIN], [f"../../../{source}"], directory="")
    our_cov("show", program.resolve(), "-empty-profile", "-o", "out", cwd="x/y/z")
    assert {str(page) for page in Path().rglob("*.txt")} == {
        "x/y/z/out/index.txt", "x/y/z/out/coverage/__/__/__/a.c.txt"}


def test_pages_in_a_browser(chromium):
    """Names stay text, and the keys step through what did not run."""
    attack = "'\"><img src=x onerror=alert(1)>"
    paths = [write(f"{attack}/{name}.c", f"{attack}\n{SOURCE}").resolve() for name in "ab"]
    functions = [Mapped(f"{n}{attack}", EVERY_KIND.fragments, EVERY_KIND.expressions)
                 for n in range(2)]
    inputs = inputs_of(functions, paths, [Function(functions[0].name, [0, 0, 0])])
    our_cov("show", *inputs, "-format=html", "-show-directory-coverage", "-show-branches=count",
            f"-project-title={attack}", "-o", "out")
    for page in sorted(Path("out/coverage").rglob("*.html"), reverse=True):
        chromium.open(page)
        assert not chromium.each("img", "1") and chromium.texts("h1") == [attack]
        assert not chromium.heard("Runtime.exceptionThrown") + chromium.heard("Log.entryAdded")
    branches = chromium.each("span.red.branch", "false")
    assert len(branches) > 1
    for position, key in [(0, "b"), (1, "b")]:
        chromium.press(key)
        assert chromium.each("span.red.branch", "e.matches('.selected')").index(True) == position
    chromium.click(".control a", "next uncovered region")
    chromium.value("new Promise(done => setTimeout(done, 50))")
    assert chromium.each(".selected", "e.matches('.region')") == [True]
