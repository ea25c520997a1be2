"""Records of one module that point at the same counters. The programs know their own counts."""
import itertools
import json
import random
import struct
from pathlib import Path

import pytest

from support import instr
from support.runtime import ARCHIVE
from support.tools import RELEASES, clang, compat, find_llvm_tool, llvm, pgokit, run

FRONT_END = ["-fprofile-instr-generate"]
IR = ["-fprofile-generate", "-mllvm", "-pgo-instrument-entry"]
MCDC = [*FRONT_END, "-fcoverage-mapping", "-fcoverage-mcdc"]

SHORT = "__attribute__((weak)) int hook(int x) { return x + 1; }\n"
LONG = """__attribute__((weak)) int hook(int x) {
    if (x > 1 && x < 50) return x + 1;
    for (; x > 100; x--) continue;
    return x + 1;
}
"""
CALLING = """int one(int), two(int);
static int (*volatile const steps[])(int) = {one, two};
__attribute__((weak)) int hook(int x) { return steps[x > 1](x); }
"""
MAIN = """int hook(int), other(void);
int one(int x) { return x + 1; }
int two(int x) { return x + 2; }
int main(void) { for (int i = 0; i < 3; i++) hook(i); return !other(); }
"""
OTHER = "int hook(int); int other(void) { return hook(1) + hook(2); }\n"


def profile(sources, *flags, release=22, link=(), name="raw"):
    """Builds and runs the program, which calls `hook` 5 times."""
    files = [instr.write(f"{i}.c", text) for i, text in enumerate(sources)]
    clang(*flags, *files, *link, "-o", f"{name}.exe", release=release)
    run(f"./{name}.exe", env={"LLVM_PROFILE_FILE": name})
    return name


def text_of(*words, tool=pgokit):
    return tool("merge", "--text", "-o", "-", *words).stdout


def hooks(text):
    return [f for f in instr.parse(text) if f.name == "hook"]


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("flags", [FRONT_END, IR])
def test_weak_function_has_its_real_count(flags, release):
    raw = profile([LONG + MAIN, OTHER + LONG, LONG], *flags, release=release)
    assert [f.counts[0] for f in hooks(text_of(raw))] == [5]
    assert text_of(raw) == text_of(profile([LONG + MAIN, OTHER], *flags, release=release,
                                           name="single"))
    if find_llvm_tool("llvm-profdata", release):
        theirs = llvm("merge", "--text", "-o", "-", raw, release=release).stdout
        assert text_of(raw, tool=compat) == theirs


def test_inline_function_under_older_lto():
    inline = 'extern "C" { inline int hook(int x) { return x + 1; }\n'
    raw = profile([f"{inline}{MAIN}}}", f"{inline}{OTHER}}}"], "-xc++", *FRONT_END, "-flto",
                  "-fuse-ld=gold", release=14)
    assert [f.counts for f in hooks(text_of(raw))] == [[5]]
    assert [f.counts for f in hooks(text_of(raw, tool=compat))] == [[10]]


def test_every_command_counts_once():
    raw = profile([SHORT + MAIN, SHORT + OTHER], *FRONT_END)
    single = profile([SHORT + MAIN, OTHER], *FRONT_END, name="single")
    for words in (["show", "--all-functions", "--counts", "--detailed-summary"],
                  ["show", "--json", "--all-functions"]):
        assert pgokit(*words, raw).stdout == pgokit(*words, single).stdout.replace(single, raw)
    assert "overlap: 100.000%" in pgokit("overlap", raw, single).stdout
    assert "overlap: 100.000%" in pgokit("overlap", single, raw).stdout
    assert pgokit("diff", "--json", raw, single).stdout.replace(raw, single) == pgokit(
        "diff", "--json", single, single).stdout
    pgokit("merge", raw, "-o", "out", "--report=report")
    assert json.loads(Path("report").read_text())["inputs"][0]["total"] == 5 + 1 + 3 + 1


def test_runs_are_consumed():
    for total in (5, 10):
        raw = profile([LONG + MAIN, LONG + OTHER, SHORT], *FRONT_END)
        pgokit("merge", "--consume", raw, "-o", "out")
        assert not Path(raw).exists()
        assert sorted(f.counts[0] for f in hooks(text_of("out"))) == [0, total]


def test_llvm_names_keep_llvm_numbers():
    raw = profile([SHORT + MAIN, SHORT + OTHER, LONG], *FRONT_END)
    assert 10 in [f.counts[0] for f in hooks(text_of(raw, tool=compat))]
    single = profile([SHORT + MAIN, OTHER], *FRONT_END, name="single")
    for words in (["show", "--all-functions", "--counts", raw], ["overlap", raw, single],
                  ["overlap", single, raw], ["merge", "--text", "-o", "-", raw]):
        assert compat(*words).stdout == llvm(*words).stdout


def test_values_are_added_once():
    raw = profile([CALLING + MAIN, CALLING + OTHER], *IR)
    for text in (text_of(raw), pgokit("show", "--text", "--all-functions", raw).stdout):
        assert [dict(f.calls[0]) for f in hooks(text)] == [{"one": 3, "two": 2}]


def test_a_trace_lists_the_function_once():
    raw = profile([SHORT + MAIN, SHORT + OTHER], *IR, "-mllvm", "-pgo-temporal-instrumentation")
    assert "\nmain,hook,other,\n" in text_of(raw)
    assert pgokit("show", "--temporal-profile-traces", raw).stdout.split()[-4:] == [
        "count=3):", "main", "hook", "other"]


def check_bodies(text, expected):
    """The body that ran has the counts of a program with no other, and the others have none."""
    ran = [f for f in hooks(text) if any(f.counts) or any(f.bitmap) or any(f.calls)]
    assert ran == hooks(expected) and ran[0].counts[0] == 5
    assert len(hooks(text)) == len({f.hash for f in hooks(text)}) > 1


@pytest.mark.parametrize("flags", [MCDC, IR, [*MCDC, "-flto", "-fuse-ld=lld"],
                                   [*IR, "-flto=thin", "-fuse-ld=lld"]])
@pytest.mark.parametrize("kept, other", [(SHORT, LONG), (LONG, SHORT), (CALLING, LONG)])
def test_only_the_body_that_was_linked_has_counts(flags, kept, other):
    expected = text_of(profile([MAIN + OTHER + kept], *flags, name="single"))
    raw = profile([MAIN + OTHER + kept, other, other], *flags)
    check_bodies(text_of(raw), expected)
    check_bodies(pgokit("show", "--text", "--all-functions", raw).stdout, expected)


@pytest.mark.parametrize("kept, other", itertools.permutations([SHORT, LONG]))
def test_the_body_that_was_linked_may_have_the_later_record(kept, other):
    """The linker puts what LTO compiles after the other objects."""
    expected = text_of(profile([kept + MAIN, OTHER], *FRONT_END, name="single"))
    clang(*FRONT_END, "-flto", "-c", instr.write("first.c", kept + MAIN))
    check_bodies(text_of(profile([OTHER + other], *FRONT_END, "first.o", "-fuse-ld=lld")), expected)


@pytest.mark.parametrize("mode, flag", [("debug-info", "--debug-info"),
                                        ("binary", "--binary-file")])
@pytest.mark.parametrize("kept, other", [(SHORT, SHORT), (SHORT, LONG), (LONG, SHORT)])
def test_correlated_programs_give_the_same(mode, flag, kept, other):
    sources = [kept + MAIN, other + OTHER]
    raw = profile(sources, *FRONT_END, "-g", "-mllvm", f"-profile-correlate={mode}")
    text = text_of(f"{flag}=raw.exe", raw)
    assert text == text_of(profile(sources, *FRONT_END, name="whole"))
    assert sum(f.counts[0] for f in hooks(text)) == 5
    assert text_of(f"{flag}=raw.exe", raw, tool=compat) == text_of(f"{flag}=raw.exe", raw,
                                                                   tool=llvm)


@pytest.mark.parametrize("flags, kept, other", [(IR, CALLING, CALLING), (MCDC, LONG, LONG),
                                                (MCDC, SHORT, LONG)])
def test_compact_runs_give_the_same(flags, kept, other):
    raw = profile([kept + MAIN, other + OTHER], *flags, link=["-u__llvm_profile_runtime", ARCHIVE])
    run("./raw.exe", env={"LLVM_PROFILE_FILE": "runs/a", "PGOKIT_PROFILE_FORMAT": "compact"})
    assert Path("runs/a").read_bytes().startswith(b"\xffpgorun")
    assert text_of("runs/a") == text_of(raw)
    assert sum(f.counts[0] for f in hooks(text_of("runs/a"))) == 5
    shown = [pgokit("show", "--text", "--all-functions", file).stdout for file in ("runs/a", raw)]
    assert shown[0] == shown[1]


def linked_module(definitions, version, bits):
    """What a linker makes of weak definitions: each record points at the first of its name."""
    first = {}
    for i, f in enumerate(definitions):
        if first.setdefault(f.name, i) != i:
            f.counts = [0] * len(f.counts)
    data = bytearray(instr.raw(definitions, version, bits=bits))
    start = data.index(struct.pack("<Q", instr.md5(definitions[0].name)))
    size = data.index(struct.pack("<Q", instr.md5(definitions[1].name)), start + 8) - start
    form = "<Q" if bits == 64 else "<I"
    for i, f in enumerate(definitions):
        target, = struct.unpack_from(form, data, start + first[f.name] * size + 16)
        shift = (i - first[f.name]) * size if version >= 8 else 0
        struct.pack_into(form, data, start + i * size + 16, (target - shift) % 2**bits)
    return bytes(data), [definitions[i] for i in first.values()]


@pytest.mark.parametrize("seed", range(24))
def test_random_links_keep_the_first_definition(seed):
    chance = random.Random(seed)
    definitions = []
    for _ in range(chance.randrange(2, 400)):
        size = chance.randrange(1, 5)
        definitions.append(instr.Function(f"f{chance.randrange(40)}",
                                          [chance.randrange(1, 99) for _ in range(size)], size))
    data, kept = linked_module(definitions, 4 + seed % 8, chance.choice([32, 64]))
    instr.write("raw", data)
    expected = {(f.name, f.hash): [0] * f.hash for f in definitions}
    expected |= {(f.name, f.hash): f.counts for f in kept}
    shown = instr.parse(pgokit("show", "--text", "--all-functions", "raw").stdout)
    assert sorted((f.name, f.hash, f.counts) for f in shown) == sorted(
        (*key, counts) for key, counts in expected.items())
    merged = pgokit("merge", "--text", "-o", "-", "raw", "raw", "raw")
    assert {(f.name, f.hash): [count // 3 for count in f.counts]
            for f in instr.parse(merged.stdout)} == expected
