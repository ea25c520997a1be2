"""The inputs, paths and formats of `pgokit cov`."""
import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.cov import answer, cov, lcov_records, lines, program, train
from support.coverage import generated
from support.instr import write
from support.terminal import on_terminal
from support.tools import PGOKIT, clang, need, pgokit, run

PLAIN = "int main(int c, char **v) {\n  if (c > 1)\n    return 0;\n  return 0;\n}\n"


def ratio(flags):
    flags = list(flags)
    return sum(map(bool, flags)), len(flags)


def added(ratios):
    return tuple(map(sum, zip((0, 0), *ratios)))


def lcov_totals(text):
    """Each file's totals, which must be those of its records."""
    for path, r in lcov_records(text).items():
        listed = {"L": ratio(int(v.split(",")[1]) for v in r["DA"]),
                  "FN": ratio(int(v.split(",")[0]) for v in r["FNDA"]),
                  "BR": ratio(v.split(",")[3] not in "-0" for v in r["BRDA"]),
                  "MC": ratio(v.split(",")[3] == "1" for v in r["MCDC"])}
        assert listed == {key: tuple(int((r[key + end] or [0])[0]) for end in "HF")
                          for key in listed}
        assert len({v.partition(",")[2] for v in r["FN"]}) == listed["FN"][1]
        yield path, {"lines": listed["L"], "functions": listed["FN"], "branches": listed["BR"],
                     "mcdc": tuple(n // 2 for n in listed["MC"])}


def json_totals(result):
    for file in result["files"]:
        listed = {"lines": ratio(line["count"] for line in file["lines"]),
                  "functions": ratio(function["count"] for function in file["functions"]),
                  "branches": ratio(b[side] for b in file["branches"] for side in ("true", "false")
                                    if b[side] is not None),
                  "mcdc": ratio(c for d in file["mcdc"] for c in d["conditions"] if c is not None)}
        assert listed == {unit: tuple(r.values()) for unit, r in file["totals"].items()}
        yield file["path"], listed


def cobertura_totals(root):
    for file in root.iter("class"):
        listed = file.findall("lines/line")
        sides = [re.findall(r"\d+", line.get("condition-coverage", "0 0 0"))[1:] for line in listed]
        yield file.get("filename"), {
            "lines": ratio(int(line.get("hits")) for line in listed),
            "functions": ratio(int(line.get("hits")) for line in file.findall("methods//line")),
            "branches": added(map(int, pair) for pair in sides)}


@pytest.mark.parametrize("seed", [1, 2])
def test_every_summary_equals_its_listing_in_every_format(seed):
    generated(seed, "-fcoverage-mcdc")
    folder = f"seed{seed}-22"
    Path(folder, "merged.profdata").unlink()
    header = Path(folder, "include/shared.h")
    header.write_text(header.read_text().replace("n++;\n", "n++; // LCOV_EXCL_LINE\n", 3))
    for selection in [], [f"--lines={header}:5-90", f"--lines={folder}/src/three.cpp"]:
        def shown(name):
            return cov(folder, *selection, f"--format={name}").stdout

        result = json.loads(shown("json"))
        files = dict(json_totals(result))
        totals = {unit: added(file[unit] for file in files.values()) for unit in result["totals"]}
        assert totals == {unit: tuple(r.values()) for unit, r in result["totals"].items()}
        assert all(0 < covered < total for covered, total in totals.values())
        assert dict(lcov_totals(shown("lcov"))) == files
        root = ElementTree.fromstring(shown("cobertura"))
        assert dict(cobertura_totals(root)) == {
            path: {unit: r for unit, r in file.items() if unit != "mcdc"} for path,
            file in files.items()}
        for unit in "lines", "branches":
            assert totals[unit] == (int(root.get(f"{unit}-covered")),
                                    int(root.get(f"{unit}-valid")))
        rows = {**{path: file["lines"] for path, file in files.items()}, "Total": totals["lines"]}
        for name, row in (("table", r"(?m)^(\S+) +(\d+)/(\d+)"),
                          ("text", r"(?m)^(\S+): (\d+) of (\d+)"),
                          ("markdown", r"(?m)^\| (?:<code>|\*\*)([^<*]+)\S+ \| \S+ \((\d+)/(\d+)")):
            assert {path: (int(a), int(b)) for path, a, b in re.findall(row, shown(name))} == rows
        assert ratio(map(int,
                         re.findall(r"(?m)^ *\d+\| *(\d+)\|", shown("text")))) == totals["lines"]
        assert re.findall(r"::warning file=(.*),line=(\d+),endLine=(\d+)::", shown("github")) == [
            (file["path"], str(a), str(b)) for file in result["files"] for a,
            b in file["uncovered"]]

    cov(folder, "-o", "all.lcov")
    said = run(need("genhtml"), "--branch-coverage", "all.lcov", "-o", "pages").stdout
    whole = answer(folder)["totals"]
    for unit in "lines", "functions", "branches":
        assert "({covered} of {total} ".format(**whole[unit]) + unit in said


def test_inputs_are_told_apart_by_content():
    program("build/bin/a", {"a.c": PLAIN, "build/bin/note.h": "main:1:1\n"})
    train("build/bin/a", name="bare")
    train("build/bin/a", 1, name="one")
    clang("-c", "-fprofile-instr-generate", "-fcoverage-mapping", "-Dmain=other", "a.c", "-o",
          "build/a.o")
    write("build/stamp", "")
    expected = {"a.c": {1: 2, 2: 2, 3: 1, 4: 1, 5: 2}}
    pgokit("merge", "raw/one.profraw", "-o", "looks.exe")
    shutil.copy("build/bin/a", "looks.profraw")
    assert lines("raw/bare.profraw", "looks.profraw", "looks.exe") == expected
    assert lines("raw", "raw/one.profraw", "build") == expected
    with open("raw/one.profraw", "rb") as one:
        piped = subprocess.run([PGOKIT, "cov", "build", "-", "raw/bare.profraw"], stdin=one,
                               capture_output=True)
    assert piped.stdout.decode() == cov("build", "raw").stdout and piped.stderr == b""


def test_a_damaged_program_in_a_directory_does_not_leave_the_totals():
    program("a", {"a.c": PLAIN})
    train("a", name="good")
    write("build/cut", Path("a").read_bytes()[:3000])
    assert "warning: build/cut: " in cov("a", "build", "raw", "--min-lines=1").stderr
    Path("build/cut").chmod(0o755)
    assert "error: build/cut: " in cov("a", "build", "raw", "--min-lines=1", status=1).stderr


def test_bad_input_is_named_with_its_remedy():
    program("a", {"a.c": PLAIN})
    train("a", name="good")
    program("other", {"other.c": "int f(void) { return 0; }"}, "-shared")
    clang("a.c", "-o", "plain")
    clang("a.c", "-fprofile-generate", "-o", "pgo")
    run("./pgo", env={"LLVM_PROFILE_FILE": "pgo.profraw"})
    run(need("objcopy"), "-R", "__llvm_covmap", "-R", "__llvm_covfun", "a", "stripped")
    write("covfun", b"\xff" * 64)
    run("objcopy", "--update-section", "__llvm_covfun=covfun", "a", "damaged")
    write("cut.profraw", Path("raw/good.profraw").read_bytes()[:150])
    write("samples", "main:10:1\n 1: 10\n")
    write("empty.profraw", "")
    for words, message in {
            "a": "no input is a profile", "raw": "no input is a program",
            "plain raw": "plain: .*nothing is instrumented; build with",
            "stripped raw": "stripped: .*give the unstripped", "damaged raw": "damaged: .*; ",
            "other raw": "good.profraw: the profile matches no function of other; give",
            "a pgo.profraw": "pgo.profraw: .*one for PGO",
            "a samples": "samples: a profile of samples",
            "a raw cut.profraw": "cut.profraw: .*--failure-mode=all", "a raw a.c": "a.c: ",
            "a empty.profraw": "empty.profraw: it has no counts",
            "a raw -o a.c --format=text": "would replace",
            "a raw -o raw/good.profraw --json": "would replace",
            "a raw --weighted-input=2,raw/good.profraw": "good.profraw: .*two weights",
            "a raw -o out.what": "give --format",
            "a raw --include=src": "left out, such as a.c",
            "a raw --lines=b.c:1": "b.c: no program maps",
            "a raw --lines=a.c:4-2": "--lines takes", "a raw --remap-path=x": "OLD=NEW"}.items():
        assert re.search(f"error: .*{message}", cov(*words.split(), status=1).stderr), words
    assert "cut.profraw is left out" in cov("a", "raw", "cut.profraw", "--failure-mode=all").stderr
    write("a.c", "\n")
    assert "a.c: the source is not the text" in cov("a", "raw").stderr
    Path("a.c").unlink()
    assert re.search("a.c: the source cannot be read.*--remap-path",
                     cov("a", "raw", "-o", "a.txt").stderr)


def test_paths_are_relative_to_the_project_and_foreign_files_are_counted():
    function = "static int {}(void) {{ return 0; }}\n"
    program("a", {"src/a.c": '#include "../.cargo/registry/src/x/x.h"\n#include "../system/s.h"\n'
                             '#include "../tests/t.h"\nint main() { return x() + s() + t(); }\n',
                  ".cargo/registry/src/x/x.h": function.format("x"),
                  "system/s.h": function.format("s"),
                  "tests/t.h": function.format("t")})
    train("a")
    Path(".git").mkdir()
    inputs = [Path("a").resolve(), Path("raw").resolve(),
              f"--remap-path={Path.cwd()}/system=/usr/include"]
    assert list(lines(*inputs, cwd="src")) == ["src/a.c", "tests/t.h"]
    assert "Left out: 2 files" in cov(*inputs).stdout
    assert "Left out: 2 files" in cov(*inputs, "--json").stderr
    assert len(lines(*inputs, "--all-files")) == 4
    for choice in ("--exclude=tests", "--exclude=*.h", "--include=./src/",
                   f"--include={Path.cwd()}/s?c"):
        assert list(lines(*inputs, choice)) == ["src/a.c"]
    assert list(lines(*inputs, "--root=src")) == [str(Path("tests/t.h").resolve()), "a.c"]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_exclusion_markers(ending):
    source = ["// GCOVR_EXCL_START", "int unused(void) { return 1; }", "// GCOVR_EXCL_STOP",
              "int main(int c, char **v) {", "  if (c > 5) // LCOV_EXCL_BR_LINE",
              "    return 1; /* LCOV_EXCL_LINE */", "  if (c > 4) { // LCOV_EXCL_START",
              "    return 2;",
              "  } // LCOV_EXCL_STOP", "  // LCOV_EXCL_BR_START", "  c = c > 3 ? 1 : 2;",
              "  // LCOV_EXCL_BR_STOP", "  return c ? 0 : 1; // LCOV_EXCL_START", "}"]
    program("a", {"a.c": ending.join(source)})
    train("a")
    [file] = answer("a", "raw")["files"]
    assert [line["line"] for line in file["lines"]] == [4, 5, 9, 11, 13, 14]
    assert [branch["line"] for branch in file["branches"]] == [13]
    assert [function["name"] for function in file["functions"]] == ["main"]
    assert "a.c:13: this exclusion starts and never stops" in cov("a", "raw").stderr
    assert {2, 6, 7, 8} < set(lines("a", "raw", "--no-markers")["a.c"])


def test_names_and_source_stay_text():
    name = "<i>&\"%,:|`*_\x1b\udcff.cc"
    program("a",
            {name: "template <int N> int f() { return N; } // <script>\nint g() { return 1; }\n"
                   "int main() { return f<0>(); }\n"})
    train("a")
    shown = name.replace("\udcff", "\ufffd")
    assert answer("a", "raw")["files"][0]["path"] == shown
    root = ElementTree.fromstring(cov("a", "raw", "--format=cobertura").stdout)
    assert root.find(".//class").get("filename") == shown.replace("\x1b", "\ufffd")
    assert root.find(".//method").get("name") == "int f<0>()"
    assert "file=<i>&\"%25%2C%3A|`*_?" in cov("a", "raw", "--format=github").stdout
    assert "&#60;i&#62;&#38;&#34;&#37;&#44;&#58;&#124;&#96;" in cov("a", "raw",
                                                                    "--format=markdown").stdout
    for form in "table", "text", "lcov":
        assert "\x1b" not in cov("a", "raw", f"--format={form}").stdout
    cov("a", "raw", "-o", "page.html")
    page = Path("page.html").read_text()
    assert "<i>&" not in page and "// <script>" not in page


def test_the_table_fits_a_terminal():
    program("a", {f"src/{'long' * 30}/a.c": PLAIN})
    train("a")
    for width in 60, 80, 200:
        rows = on_terminal(PGOKIT, "cov", "a", "raw", columns=width).splitlines()
        assert max(map(len, rows)) <= width
        assert re.search(r"long/a\.c +4/5 +80\.0% +100\.0% +50\.0%", rows[1])
