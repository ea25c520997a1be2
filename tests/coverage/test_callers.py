"""The real programs that call llvm-cov give the same reports with our two tools as with LLVM's."""
import json
import os
import re
from pathlib import Path

import pytest
from support.coverage import build, pages_in
from support.instr import write
from support.tools import ALL_COMPILERS, BUILD, CONDA, clang, llvm_tool, need, run

pytestmark = pytest.mark.skipif(not ALL_COMPILERS, reason="slow; see make test-compilers")


def toolchains():
    return BUILD / "compat", Path(llvm_tool("llvm-cov")).resolve().parent


@pytest.fixture
def path_without_llvm():
    """A folder with every program of the PATH but LLVM's tools."""
    folder = Path("bin").resolve()
    folder.mkdir()
    for place in map(Path, [CONDA / "cargo" / "bin", *os.get_exec_path()]):
        for program in place.glob("*"):
            if not program.name.startswith("llvm-") and not os.path.lexists(folder / program.name):
                (folder / program.name).symlink_to(program.absolute())
    return str(folder)


LIBRARY = """\
pub fn sign<T: PartialOrd + Default>(x: T) -> i32 {
    if x < T::default() { -1 } else if x > T::default() { 1 } else { 0 }
}
pub fn unused() -> bool { sign(1u8) == 0 }
#[test]
fn negative() { assert_eq!(sign(-2), -1); }
"""


@pytest.mark.parametrize("runner", [[], ["nextest"]], ids=["test", "nextest"])
def test_cargo_llvm_cov(path_without_llvm, runner):
    need(CONDA / "cargo" / "bin" / "cargo-llvm-cov")
    write("crate/Cargo.toml", '[package]\nname = "signs"\nversion = "0.1.0"\nedition = "2021"\n')
    write("crate/src/lib.rs", LIBRARY)
    write("crate/tests/floats.rs", "#[test]\nfn positive() { assert_eq!(signs::sign(0.5), 1); }\n")
    results = []
    for tools in toolchains():
        def cargo(*words):
            return run("cargo", "llvm-cov", *words, cwd="crate",
                       env={"PATH": path_without_llvm, "CARGO_NET_OFFLINE": "true",
                            "LLVM_COV": str(tools / "llvm-cov"),
                            "LLVM_PROFDATA": str(tools / "llvm-profdata")}).stdout

        summary = cargo(*runner)
        reports = [cargo("report", *words) for words in [
            ["--lcov"], ["--json"], ["--json", "--summary-only"], ["--text"], ["--codecov"],
            ["--text", "--show-instantiations"], ["--show-missing-lines"]]]
        cargo("report", "--html")
        pages = {name: re.sub("Created: [^<]*", "", text)
                 for name, text in pages_in("crate/target/llvm-cov/html").items()}
        results.append((summary[summary.index("Filename"):], reports, pages))
    assert results[0] == results[1]
    assert "signs::sign::<f64>" in results[0][1][5] and len(results[0][2]) > 3


PROGRAM = """\
static int sign(int x) {
    if (x < 0 || x > 9)
        return -1;
    return x > 0;
}
int main(int count, char **words) { return sign(count - 1); }
"""


def test_grcov(path_without_llvm):
    """Debian's has no --llvm-path yet, and takes the tools from the sysroot that rustc names."""
    program = build(write("project/app", ""), write("project/a.c", PROGRAM))
    run(program, env={"LLVM_PROFILE_FILE": "project/a.profraw"})
    host = re.search("host: (.*)", run(need("rustc"), "-vV").stdout)[1]
    reports = []
    for n, tools in enumerate(toolchains()):
        root = Path(f"sysroot{n}").resolve()
        write(root / "rustc", f'#!/bin/sh\n[ "$1" = --print ] && echo {root} || '
                              f'exec {need("rustc")} "$@"\n').chmod(0o755)
        (root / "lib" / "rustlib" / host).mkdir(parents=True)
        (root / "lib" / "rustlib" / host / "bin").symlink_to(tools)
        reports.append(run(need("grcov"), "project", "--binary-path", program, "-t", "lcov",
                           "--branch", env={"PATH": f"{root}:{path_without_llvm}"}).stdout.split())
    assert sorted(reports[0]) == sorted(reports[1]) and "DA:3,0" in reports[0]


def test_gcovr_with_gcov_files(path_without_llvm):
    ours, theirs = toolchains()
    clang("--coverage", write("a.c", PROGRAM), "-o", "app")
    run("./app")
    reports = [run(need("gcovr"), "--gcov-executable=llvm-cov gcov", "--json", "-e", "bin",
                   env={"PATH": f"{first}:{theirs}:{path_without_llvm}"}).stdout
               for first in (ours, theirs)]
    assert reports[0] == reports[1] and json.loads(reports[0])["files"][0]["lines"]


@pytest.mark.parametrize("release", [13, 16, 19])
def test_the_commands_of_gcovr_for_raw_profiles(release):
    """Only a gcovr newer than the packaged one reads those. It takes only version 2 of the JSON,
    and records of just these lengths."""
    ours, _ = toolchains()
    program = build("app", write("a.c", PROGRAM), release=release)
    run(program, env={"LLVM_PROFILE_FILE": "a.profraw"})
    run(ours / "llvm-profdata", "merge", "--sparse", "--output=a.profdata", "a.profraw")
    export = json.loads(run(ours / "llvm-cov", "export", "--instr-profile=a.profdata",
                            program).stdout)
    (file,), functions = export["data"][0]["files"], export["data"][0]["functions"]
    assert export["version"] == "2.0.1"
    assert [{*map(len, records)} for records in (file["segments"], file["branches"],
                                                 functions[0]["regions"])] == [{6}, {9}, {8}]
