"""The command lines of well-known projects' scripts, as they type them. Each runs once with LLVM's
tools first on the PATH and once with ours, and must give the same profile."""
import os
import random
import shutil
from pathlib import Path

import pytest
from support import instr, sample_profiles
from support.branches import LINES, PROBES, compile_program
from support.instr import Function, write
from support.perfdata import Sample, perf_data, perf_script, text_mappings
from support.tools import BUILD, compat, llvm, need, run

INSTRUMENTED = {
    "cargo-llvm-cov": "ls d/* > list; "
                      "llvm-profdata merge -sparse -f list -o out -failure-mode=all -num-threads=2",
    "cargo-pgo": "llvm-profdata merge -o d/merged.profdata d/*.profraw; mv d/merged.profdata out",
    "grcov": "ls d/* old | llvm-profdata merge -f - -sparse -o out --num-threads 2",
    "rustc": "llvm-profdata merge -o out d",
    "cpython": "for i in 0 1 2; do cp d/$i.profraw $i.profclangr; done; "
               "llvm-profdata merge -output=code.profclangd *.profclangr; mv code.profclangd out",
    "chromium-coverage": "for f in d/*; do llvm-profdata merge -o $f.profdata --sparse $f; done; "
                         "ls d/*.profdata > list; llvm-profdata merge -o out -sparse=true -f list",
    "chromium-pgo": "cp old d/indexed.profraw; "
                    "llvm-profdata merge -o out --temporal-profile-max-trace-length 30000 d/*; "
                    "llvm-profdata show -topn 1000 out | grep 'Maximum internal block count: '",
    "firefox": "llvm-profdata merge -o merged.profdata d/*; mv merged.profdata out",
    "bazel": "llvm-profdata merge -output out d/*.profraw",
    "oss-fuzz": "llvm-profdata merge -j=1 -sparse d/* -o out",
    "fuzzbench": "llvm-profdata merge -sparse d/* old -o old; mv old out",
}


@pytest.fixture
def runs():
    rng = random.Random(1)
    program = instr.random_program(rng, 40)
    for name in ("d/0.profraw", "d/1.profraw", "d/2.profraw", "earlier"):
        write(f"ours/{name}", instr.raw(instr.random_run(rng, program)))
    llvm("merge", "ours/earlier", "-o", "ours/old")


def play(folder, line):
    """Runs `line` in ours/ with our tools, or in theirs/ with LLVM's."""
    theirs = Path(need("llvm-profdata-22")).resolve().parent
    tools = BUILD / "compat" if folder == "ours" else theirs
    return run("sh", "-ec", line, cwd=folder,
               env={"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}).stdout


def content(path, *kind):
    text = llvm("merge", "--text", *kind, path).stdout
    assert text.count("\n") > 10
    return text if kind else [
        (f.name, f.hash, f.counts, f.bitmap, [sorted(site) for site in f.calls + f.sizes])
        for f in instr.parse(text)]


@pytest.mark.parametrize("line", INSTRUMENTED.values(), ids=INSTRUMENTED)
def test_instrumented_pipelines(runs, line):
    shutil.copytree("ours", "theirs")
    assert play("ours", line) == play("theirs", line)
    assert content("ours/out") == content("theirs/out")


def test_cargo_pgo_gets_equal_bytes_from_equal_inputs(runs):
    play("ours", "llvm-profdata merge -o a d/*; llvm-profdata merge -o b $(ls -r d/*); cmp a b")


def test_oss_fuzz_mixes_the_versions_of_c_rust_and_swift():
    for version in (8, 9, 10):
        write(f"ours/d/{version}", instr.raw([Function(f"v{version}", [version])], version, 0))
    play("ours", INSTRUMENTED["oss-fuzz"])
    merged = instr.parse(llvm("merge", "--text", "ours/out").stdout)
    assert {f.name: f.counts for f in merged} == {"v8": [8], "v9": [9], "v10": [10]}


def test_chromium_finds_the_words_that_it_looks_for():
    write("huge", instr.text([Function("f", [2**63 + 5])]))
    assert "counter overflow" in compat("merge", "-o", "out", "huge", "huge").stderr
    write("wrong", instr.raw([Function("f", [1], sizes=[[(4, 1), (4, 2)]])]))
    for tool in (llvm, compat):
        assert "invalid profile created" in tool("merge", "-o", "out", "wrong", status=None).stderr


@pytest.mark.parametrize("ours, theirs", [("--sample", "--sample"), ("", "--sample")],
                         ids=["llvm", "linux"])
def test_sample_pipelines(ours, theirs):
    for folder, kind in (("ours", ours), ("theirs", theirs)):
        for seed in (1, 2):
            write(f"{folder}/{seed}.profraw", sample_profiles.random_profile(seed))
        play(folder, f"llvm-profdata merge -o out {kind} 1.profraw 2.profraw")
    assert content("ours/out", "--sample") == content("theirs/out", "--sample")


KERNEL = (*LINES, "-mcmodel=kernel", "-fno-pic", "-Wl,--image-base=0xffffffff81000000")


@pytest.mark.parametrize("flags, line", [
    (KERNEL, "llvm-profgen --kernel --binary=vmlinux --perfdata=perf.data -o out"),
    (PROBES, "llvm-profgen --binary=vmlinux --perfdata=perf.data --output=out")],
    ids=["linux", "llvm"])
def test_converting_pipelines(flags, line):
    os.mkdir("ours")
    program = compile_program(Path("ours/vmlinux").resolve(), flags)
    events = text_mappings(program.path, 0)
    if flags is KERNEL:
        events = [e._replace(pid=-1, offset=e.start, path="[kernel.kallsyms]_text") for e in events]
    events += [Sample(7, stack[0], branches, () if flags is KERNEL else stack)
               for stack, branches in program.samples(program.walk(1, 3000), period=5)]
    write("ours/perf.data", perf_data(events))
    write("ours/perf.script", perf_script(events))
    shutil.copytree("ours", "theirs")
    play("ours", line)
    # LLVM would need perf to read perf.data, so it gets what perf would print.
    play("theirs", line.replace("--perfdata=perf.data", "--perfscript=perf.script"))
    assert content("ours/out", "--sample") == content("theirs/out", "--sample")
