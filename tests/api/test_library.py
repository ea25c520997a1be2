"""The public library: what it reads, how little a look-up reads, and what it exports."""
import random
import re
from pathlib import Path

import pytest
from support import instr, sample_profiles
from support.instr import Function, write
from support.tools import BUILD, ROOT, llvm, matching, need, pgokit, run, shared

DUMP = BUILD / "tests" / "dump_profile"
HEADERS = matching(ROOT, "include/pgokit/*.h")


def dump(path, *names, source="file"):
    return run(DUMP, source, path, *names).stdout


def assert_look_ups_agree_with_the_walk(path, names, spelling=str):
    functions = [text + "\n\n" for text in dump(path).split("\n\n") if text]
    expected = [f for name in names for f in functions if f.startswith(f"{spelling(name)} [")]
    assert len(expected) == len(functions) > 0
    assert dump(path, *names, "absent") == "".join(expected)
    assert dump(path, *names, source="memory") == "".join(expected)


def test_an_instrumented_profile_reads_the_same_in_each_format():
    functions = [Function("main", [1, 40], 7, calls=[[("leaf", 3), ("twig", 9)]]),
                 Function("leaf", [3], 8), Function("twig", [50], 9)]
    write("raw", instr.raw(functions, flags=0))
    llvm("merge", "raw", "-o", "indexed")
    llvm("merge", "raw", "-o", "text", "--text")
    main = ("main [main] hash 7 total 41 max 40 entry 1\n 0.0 in main 41\n  0.0 1\n  1.0 40\n"
            "  0.0 calls 'twig' 9\n  0.0 calls 'leaf' 3\n\n")
    for path in ("raw", "indexed", "text"):
        assert dump(path, "main") == main
        assert re.findall(r"^\w+", dump(path), re.M) == ["twig", "main", "leaf"]


def test_a_name_has_a_function_for_each_hash():
    write("in", instr.text([Function("f", [90], 1 << 60), Function("f", [2], 5),
                            Function("f", [3], 6)], "csir"))
    pgokit("merge", "in", "-o", "out")
    assert re.findall(r"^f .*", dump("out", "f"), re.M) == [
        "f [f] hash 6 total 3 max 3", "f [f] hash 5 total 2 max 2",
        f"f [f] hash {1 << 60} total 90 max 90 cs"]


def test_a_sample_profile_has_inlined_callees_and_contexts():
    write("plain", sample_profiles.PLAIN)
    assert dump("plain", "main") == (
        "main [main] hash 0 total 9000 max 4990 entry 10\n 0.0 in main 9000\n  1.0 10\n"
        "  2.1 4000\n  2.1 calls '_Z3fooi' 3000\n  2.1 calls '_Z3barv' 1000\n"
        "  3.0 in _Z3fooi 4990\n   1.0 4990\n   1.0 calls '_ZN2ns3Box4openEv' 77\n\n")
    write("contexts", sample_profiles.WITH_CONTEXTS)
    assert re.findall(r"\[(.*)\]", dump("contexts", "_Z3fooi")) == [
        "main:2 @ _Z3fooi", "other:7 @ _Z3fooi"]


@pytest.mark.parametrize("release", [9, 14, 22, 23])
def test_look_ups_in_indexed_profiles(release):
    rng = random.Random(release)
    program = instr.random_program(rng, 300)
    write("raw", instr.raw(instr.random_run(rng, program)))
    pgokit("merge", "raw", f"--for=llvm-{release}", "-o", "indexed")
    names = [f.name for f in program]
    assert_look_ups_agree_with_the_walk("raw", names)
    assert_look_ups_agree_with_the_walk(
        "indexed", [name.replace(";", ":" if release < 18 else ";") for name in names])


@pytest.mark.parametrize("kind", sample_profiles.KINDS)
@pytest.mark.parametrize("layout", ["--text", "--extbinary", "--compress-all-sections",
                                    "--split-layout", "--use-md5"])
def test_look_ups_in_sample_profiles(kind, layout):
    write("in", sample_profiles.random_profile(3, kind, 40))
    is_split_contexts = layout == "--split-layout" and "contexts" in kind
    llvm("merge", "--sample", "--extbinary" if is_split_contexts else layout, "in", "-o", "out",
         *["--extbinary"] * (layout not in ("--text", "--extbinary")))
    assert_look_ups_agree_with_the_walk("out", sample_profiles.NAMES,
                                        sample_profiles.md5 if layout == "--use-md5" else str)


def bytes_read(path, name):
    result = run(need("strace"), "-o", "calls", "-P", Path(path).resolve(), "-e",
                 "trace=read,pread64,mmap", DUMP, "file", path, name,
                 env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert result.stdout.startswith(f"{name} [")
    return sum(map(int, re.findall(r"= (\d+)$", Path("calls").read_text(), re.M)))


def test_a_look_up_does_not_read_the_rest():
    write("counted", instr.text([Function(f"f{i}", [i + 1] * 200) for i in range(2000)], "ir"))
    write("sampled", "".join(f"f{i}:9:1\n" + "".join(f" {n}: {n << 20}\n" for n in range(300))
                             for i in range(1000)))
    for path in ("counted", "sampled"):
        pgokit("merge", path, "-o", "out")
        assert 0 < bytes_read("out", "f777") < Path("out").stat().st_size / 40


@pytest.mark.parametrize("content, words", [
    (b"", "the profile is empty"), (b"\0\1\2\3" * 9, "unrecognized"),
    (instr.raw([Function("f", [1])])[:150], "truncated")])
def test_errors_name_the_input(content, words):
    write("bad", content)
    assert re.match(f"bad: .*{words}", run(DUMP, "file", "bad", status=1).stderr)
    assert re.match(f"bytes: .*{words}", run(DUMP, "memory", "bad", "f", status=1).stderr)


def symbols(*words):
    lines = run("nm", "--defined-only", "--format=posix", *words).stdout.splitlines()
    return {line.split()[0] for line in lines if not line.endswith(":")}


def test_the_exports_are_those_of_the_list_and_of_the_headers():
    listed = set(re.findall(r"(pgo_\w+);", (ROOT / "src" / "api" / "exports.map").read_text()))
    declared = {name for header in HEADERS
                for name in re.findall(r"^PGO_API [^(]*?(\w+)\(", header.read_text(), re.M)}
    exported = {name.split("@")[0] for name in symbols("-D", BUILD / "libpgokit.so")
                if not name.startswith("PGOKIT_")}
    assert exported == listed == declared
    assert "[libpgokit.so.0]" in run("readelf", "-d", BUILD / "libpgokit.so").stdout


def test_the_archive_keeps_to_its_prefix():
    names = symbols("-g", BUILD / "libpgokit.a")
    assert "pgo_version" in names
    assert [name for name in names if not name.startswith(("pgo_", "__"))] == []


@pytest.mark.parametrize("compiler", [("gcc", "-xc", "-std=c99"), ("g++", "-xc++", "-std=c++11")])
def test_each_header_compiles_alone(compiler):
    sources = [write(f"{header.stem}.c", f"#include <pgokit/{header.name}>\n")
               for header in HEADERS]
    run(need(compiler[0]), *compiler[1:], "-Wall", "-Wextra", "-pedantic", "-Werror",
        "-fsyntax-only", "-I", ROOT / "include", *sources)


def test_look_ups_agree_with_the_walk_in_real_profiles():
    checked = 0
    for path in sorted(shared("data").rglob("*")):
        if not path.is_file() or path.stat().st_size > 200_000:
            continue
        with path.open("rb") as file:
            if not file.read(8).startswith((b"\xfflprofi", b"\x84\xe4\xd0\xb1")):
                continue
        walk = run(DUMP, "file", path, status=None)
        names = dict.fromkeys(re.findall(r"^(\S.*?) \[.* hash \d+ total", walk.stdout, re.M))
        if walk.returncode == 0 and names:
            assert_look_ups_agree_with_the_walk(path, list(names))
            checked += 1
    assert checked > 30
