"""A profile says where it came from, and only pgokit listens."""
import json
import struct
from pathlib import Path

import pytest
from support.branches import LINES, compile_program
from support.perfdata import Sample, perf_data, text_mappings
from support.tools import (BUILD, RELEASES, clang, compat, find_llvm_tool, llvm, need, pgokit, run)

SECTION = struct.pack("<Q", 0x6b6f6770)


def convert(name="app", samples=1500, build_id="0xa1b2", *flags):
    """One sample a millisecond."""
    program = compile_program(name, [*LINES, f"-Wl,--build-id={build_id}", *flags])
    walk = [at for at in program.walk(1, 2 * samples + 99) if at in program.code][:samples]
    Path("data").write_bytes(perf_data([*text_mappings(program.path, 0), *(
        Sample(7, at, time=(i + 1) * 10 ** 6) for i, at in enumerate(walk))]))
    pgokit("gen", "--binary", name, "data", "-o", f"{name}.prof")
    return f"{name}.prof"


def origins(path):
    return [line for line in pgokit("show", path).stdout.splitlines()
            if line.startswith(("Source: ", "Binary: "))]


def test_the_bytes_are_as_specified():
    assert Path(convert(samples=101)).read_bytes().endswith(bytes.fromhex(
        "01 02" "00 6379636c657300 00 65 01 80c2d72f" "01 61707000 02a1b2 65 00 00"))


def test_it_is_shown_and_summed_by_merges():
    a, b = convert("a", 1001), convert("b", 2001, "0xc3")
    assert origins(a) == ["Source: cycles, 1001 samples in 1 recording, 1.00 s",
                          "Binary: a, build id a1b2, 1001 samples used"]
    pgokit("merge", a, b, f"--weighted-input=7,{a}", "-o", "all")
    assert origins("all") == ["Source: cycles, 4003 samples in 3 recordings, 4.00 s",
                              "Binary: a, build id a1b2, 2002 samples used",
                              "Binary: b, build id c3, 2001 samples used"]
    pgokit("merge", b, f"--weighted-input=7,{a}", "-o", "part", "--compress-all-sections")
    pgokit("merge", "part", a, "-o", "steps", "-j1")
    assert Path("steps").read_bytes() == Path("all").read_bytes()
    Path("foreign").write_text("main:9:1\n 1: 9\n")
    pgokit("merge", a, "foreign", "-o", "mixed")
    assert "Source: unknown" in origins("mixed")
    pgokit("merge", "foreign", "-o", "plain")
    assert origins("plain") == []


def test_llvms_names_write_and_print_none():
    profile = convert()
    compat("merge", "--sample", profile, "-o", "merged")
    run(BUILD / "compat" / "llvm-profgen", "--binary=app", "--perfdata=data", "--output=made")
    assert SECTION in Path(profile).read_bytes()
    assert SECTION not in Path("merged").read_bytes() + Path("made").read_bytes()
    assert "Source" not in compat("show", "--sample", profile).stdout


@pytest.mark.parametrize("release", RELEASES)
def test_every_release_of_llvm_passes_over_it(release):
    convert()
    for name, words in ("packed", ["--compress-all-sections"]), ("split", ["--split-layout"]):
        pgokit("merge", "app.prof", *words, "-o", name)
    compat("merge", "--sample", "app.prof", "-o", "bare")

    def seen(profile):
        built = clang("--target=x86_64-linux-gnu", "-O2", "-gline-tables-only", "-S", "-emit-llvm",
                      f"-fprofile-sample-use={profile}", "app.c", "-o", "-", release=release)
        assert "function_entry_count" in built.stdout and not built.stderr
        if not find_llvm_tool("llvm-profdata", release):
            return built.stdout
        llvm("show", "--sample", "--show-sec-info-only", profile, release=release)
        merged = llvm("merge", "--sample", "--text", profile, "-o", "-", release=release)
        return built.stdout, merged.stdout

    if release == 13:  # which reads no extended binary of a later release, whoever wrote it
        llvm("merge", "--sample", "--extbinary", "app.prof", "-o", "theirs")
        assert "Malformed" in llvm("show", "--sample", "theirs", release=13, status=1).stderr
        pgokit("merge", "--text", "app.prof", "-o", "text")
        assert "function_entry_count" in clang(
            "--target=x86_64-linux-gnu", "-O2", "-gline-tables-only", "-S", "-emit-llvm",
            "-fprofile-sample-use=text", "app.c", "-o", "-", release=13).stdout
        return
    assert seen("app.prof") == seen("packed") == seen("bare")
    seen("split")


def test_a_later_version_is_passed_over_and_damage_is_refused():
    data = Path(convert(samples=101)).read_bytes()
    start = data.rindex(b"\x01\x02\x00cycles")
    Path("later").write_bytes(data[:start] + b"\x02" + data[start + 1:])
    assert origins("later") == []
    Path("bad").write_bytes(data[:start + 2] + b"\x09" + data[start + 3:])
    assert "an origin is of no known kind" in pgokit("show", "bad", status=1).stderr


def test_check_counts_samples_and_not_counts():
    def problems(*profiles):
        answer = json.loads(pgokit("check", "--json", *profiles).stdout)
        return [it["code"] for it in answer["findings"] if it["severity"] == "problem"]

    a, b = convert("a", 600), convert("b", 600)
    assert problems(a) == ["too-few-samples"] and problems(a, b) == []
    assert "made from 600" in pgokit("check", "--require-sound", a, status=None).stdout
    compat("merge", "--sample", b, "-o", "foreign")
    assert problems(a, "foreign") == []


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_report_refuses_another_build_and_check_takes_it(build_id):
    profile = convert("app", 1500, build_id)
    run(need("llvm-objcopy-22"), "--remove-section=.comment", "app", "copy")
    pgokit("report", profile, "--binary=copy", "-o", "out.json")
    compile_program("app", [*LINES, f"-Wl,--build-id={build_id}", "-O1"])
    assert "app: is not the build that ran" in pgokit(
        "report", profile, "--binary=app", "-o", "out.json", status=1).stderr
    assert "of its counts match" in pgokit("check", profile, "--binary=app").stdout
