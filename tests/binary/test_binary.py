"""Reading executables: real compilers' output in every shape, held against LLVM's tools."""
import os
import random
import re
import uuid

import pytest

from support import binaries
from support.binaries import dump
from support.tools import clang, matching, need, run

HEADER = """
extern volatile int sink;
void report(int);
struct Box {
    int value;
    int scaled(int by) const;
};
inline int Box::scaled(int by) const { return value * by + sink; }
template <class T> static inline T clamp(T x, T top) { if (x > top) report(x); return x % top; }
static inline int mix(Box box, int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += clamp(box.scaled(i), 90) + clamp(sink + i, 7);
    return sum;
}
int work(int);
"""
MAIN = """
#include "box.h"
volatile int sink;
__attribute__((noinline)) void report(int x) { sink = x; }
int unused(int n) { return mix(Box{n}, n) * 3; }
extern "C" void __main() {} // which MinGW calls
int main(int n, char **) {
    int (*volatile indirect)(int) = work;
    return mix(Box{sink}, n) + work(n) + indirect(2);
}
"""
WORK = """
#include "box.h"
__attribute__((cold, noinline)) static void rare(int n) { sink = n * sink; }
int work(int n) {
    auto twice = [&](int x) { return mix(Box{x}, n) + x; };
    if (__builtin_expect(n == 77, 0)) { rare(n); sink = twice(sink); __builtin_trap(); }
    switch (sink) {
    case 0: report(3); case 1: sink = 9; case 2: report(n); break;
    case 3: return twice(n); case 4: sink = n; break; case 5: report(8);
    }
    return __atomic_add_fetch(&sink, twice(4), __ATOMIC_SEQ_CST);
}
"""
AARCH64 = "--target=aarch64-linux-gnu -march=armv8.3-a -mbranch-protection=standard"
WINDOWS = "--target=x86_64-pc-windows-gnu"
PROBES = "-fpseudo-probe-for-profiling"


def build(folder, flags="", compiler="clang-22", link=""):
    """A small program of two units that needs no library, so any target can link it."""
    for name, text in {"box.h": HEADER, "main.cpp": MAIN, "work.cpp": WORK}.items():
        (folder / name).write_text(text)
    tuning = ["-fdebug-info-for-profiling"] if compiler != "g++" else []
    run(need(compiler), "-O2", "-g", "-fno-exceptions", *tuning, *flags.split(), "-c", "main.cpp",
        "work.cpp", cwd=folder)
    linker = ["-fuse-ld=lld"] if compiler != "g++" else []
    entry = [] if "-r" in link.split() else ["-Wl,-e,main"]
    run(need(compiler), "-O2", "-g", *flags.split(), *linker, "-nostdlib", *entry, *link.split(),
        "main.o", "work.o", "-o", "program.exe", cwd=folder)
    return folder / "program.exe"


def assert_lines_match(program, *dwp):
    ours = binaries.our_stacks(program, *dwp)
    theirs = binaries.llvm_stacks(program, ours, *(f"--dwp={path}" for path in dwp))
    assert ours == theirs
    assert max(len(frames) for _, frames in ours.values()) >= 3
    for name in ("main", "_Z6reporti"):
        assert ours[binaries.symbols(program)[name][0]][1][0].startswith(name + " ")
    return ours


@pytest.mark.parametrize("flags, link", [
    ("-gdwarf-5", ""),
    ("-gdwarf-4 -ffunction-sections", "-Wl,--gc-sections"),
    ("-gdwarf-2", ""),
    ("-gdwarf-5 -gdwarf64 -ffunction-sections -fdebug-types-section", "-Wl,--gc-sections"),
    ("-gline-tables-only -fbasic-block-sections=all", ""),
    ("-mllvm -minimize-addr-in-v5=Form", ""),
    ("-flto", "-Wl,--export-dynamic"),
    ("", "-Wl,--compress-debug-sections=zlib"),
    ("", "-Wl,--compress-debug-sections=zstd"),
    (AARCH64, ""),
    ("--target=i386-linux-gnu", "-Wl,--compress-debug-sections=zlib"),
    ("--target=powerpc-linux-gnu -fno-pic -static", ""),
    ("--target=aarch64_be-linux-gnu -march=armv8.1-a -gsplit-dwarf", ""),
    (WINDOWS, ""),
])
def test_clang_lines(tmp_path, flags, link):
    assert_lines_match(build(tmp_path, flags, link=link))


@pytest.mark.parametrize("flags, link", [
    ("-gdwarf-5 -ffunction-sections", "-Wl,--gc-sections"),
    ("-gdwarf-4", ""),
    ("-gdwarf-5 -gsplit-dwarf -fdebug-types-section", ""),
    ("-gdwarf-4 -gsplit-dwarf", ""),
    ("-flto", "-Wl,--export-dynamic"),
])
def test_gcc_lines(tmp_path, flags, link):
    assert_lines_match(build(tmp_path, flags, "g++", link))


def test_gnu_style_compression(tmp_path):
    program = build(tmp_path)
    run(need("objcopy"), "--compress-debug-sections=zlib-gnu", program, tmp_path / "packed")
    assert b".zdebug_info" in (tmp_path / "packed").read_bytes()
    assert binaries.our_stacks(tmp_path / "packed") == binaries.our_stacks(program) != {}


def test_separate_debug_file(tmp_path):
    program = build(tmp_path, link="-Wl,--build-id")
    run(need("llvm-objcopy-22"), "--only-keep-debug", program, tmp_path / "debug")
    assert binaries.our_stacks(tmp_path / "debug") == binaries.our_stacks(program) != {}
    assert dump("layout", tmp_path / "debug").stdout[:20] == dump("layout", program).stdout[:20]


@pytest.mark.parametrize("version", [4, 5])
def test_split_units_are_found_or_reported(tmp_path, version):
    program = build(tmp_path, f"-gdwarf-{version} -gsplit-dwarf -ffunction-sections")
    expected = assert_lines_match(program)
    package = tmp_path / "elsewhere.dwp"
    run(need("llvm-dwp-22"), "main.dwo", "work.dwo", "-o", package, cwd=tmp_path)

    moved = tmp_path / "moved"
    moved.mkdir()
    for name in ("program.exe", "main.dwo", "work.dwo"):
        (tmp_path / name).rename(moved / name)
    program = moved / "program.exe"
    assert binaries.our_stacks(program) == expected

    (moved / "work.dwo").unlink()
    warning = dump("lines", program).stderr
    assert "was not loaded for 1 modules" in warning and f"{tmp_path}/work.dwo" in warning
    assert binaries.our_stacks(program, package) == expected
    package.rename(moved / "program.exe.dwp")
    assert binaries.our_stacks(program) == expected


def test_a_package_with_wide_string_offsets(tmp_path):
    """llvm-dwp widens the tables of 32-bit units when the strings pass 4 GiB."""
    program = build(tmp_path, "-gsplit-dwarf")
    expected = assert_lines_match(program)
    run(need("llvm-dwp-22"), "--dwarf64-str-offsets-promotion=always", "main.dwo", "work.dwo",
        "-o", "program.exe.dwp", cwd=tmp_path)
    assert binaries.our_stacks(program) == expected


def test_addresses_as_expressions_are_refused(tmp_path):
    program = build(tmp_path, "-mllvm -minimize-addr-in-v5=Expressions")
    assert "compile without -minimize-addr" in dump("lines", program, status=1).stderr


def test_split_unit_of_another_build_is_not_used(tmp_path):
    old = build(tmp_path, "-gsplit-dwarf").rename(tmp_path / "old")
    build(tmp_path, "-gsplit-dwarf -O0")
    result = dump("lines", old)
    assert "was not loaded for 2 modules" in result.stderr and result.stdout == ""


def test_the_outline_in_a_skeleton_is_used_only_where_it_is_right(tmp_path):
    for flags, is_usable in (("", True), ("-fno-debug-info-for-profiling", False)):
        program = build(tmp_path, f"-gsplit-dwarf -fsplit-dwarf-inlining {flags}")
        whole = binaries.our_stacks(program)
        for path in matching(tmp_path, "*.dwo"):
            path.unlink()
        assert "was not loaded for 2 modules" in dump("lines", program).stderr
        outline = binaries.our_stacks(program)
        assert bool(outline) == is_usable
        assert all(whole[address] == stack for address, stack in outline.items())


def test_split_units_in_the_objects(tmp_path):
    assert_lines_match(build(tmp_path, "-gsplit-dwarf=single"))


def kind_of(text):
    word = text.split()[0]
    for kind, pattern in {"call": r"call.?|bl|blr.*", "jump": r"jmp.?|b|br|bra.*",
                          "return": r"ret.*", "trap": r"ud2|int3|brk|udf",
                          "conditional": r"j.*|b\..*|[ct]bn?z"}.items():
        if re.fullmatch(pattern, word):
            return kind
    return "plain"


@pytest.mark.parametrize("flags, link", [("", ""), ("--target=i386-linux-gnu", ""), (AARCH64, ""),
                                         (WINDOWS, "")])
def test_instructions(tmp_path, flags, link):
    program = build(tmp_path, flags, link=link)
    ours, theirs = binaries.our_instructions(program), binaries.llvm_instructions(program)
    assert ours.keys() == theirs.keys()
    for address, (kind, is_indirect, target, text) in ours.items():
        assert kind == kind_of(theirs[address]), theirs[address]
        if kind in ("call", "jump", "conditional"):
            stated = re.search(r"0x[0-9a-f]+$", theirs[address])
            assert (is_indirect, target) == (not stated, int(stated[0], 16) if stated else 0)
            assert text == theirs[address]
    assert len({(kind, is_indirect) for kind, is_indirect, _, _ in ours.values()}) >= 7


def test_sizes_and_kinds_of_apx(tmp_path):
    forms = ["add {r}, {m}", "imul {r}, {m}", "popcnt {r}, {m}", "mov {m}, 7", "add {r}, {r}, {m}",
             "add {r}, {m}, 7", "sub {r}, {m}, 777", "{{nf}} imul {r}, {m}, 7", "not {r}, {m}",
             "{{nf}} imul {r}, {m}, 777", "shl {r}, {m}, 7", "shld {r}, {m}, {r}, 7",
             "shrd {r}, {m}, {r}, 7", "ctestz {{dfv=of}} {m}, 777", "ccmpz {{dfv=}} {m}, 7",
             "cfcmovz {r}, {m}", "{{nf}} div {m}"]
    places = ["[r17]", "[rsp + 8]", "[r20 + r31 * 4 + 999]", "[rip + 5]", "fs:[r18d]"]
    lines = [form.format(r=register, m=f"{width} ptr {place}") for form in forms for place in places
             for register, width in (("r16", "qword"), ("r25d", "dword"), ("r31w", "word"))]
    lines += ["push2 r16, r17", "pushp rbx", "movabs r16, 0x1122334455667788", "setzuz r16b",
              "ctestz {dfv=} r16b, 7", "add r16b, r17b, 7", "rol r16b, r17b, 7", "kmovq k1, r16",
              "rorx r16, r17, 7", "shlx r16, r17, r18", "vaddps zmm0, zmm1, [r16 + r17]",
              "vpshufd zmm0, [r16], 7", "vcmpps k1, zmm0, [r16], 7", "pshufd xmm0, [r16], 7",
              "urdmsr r16, 7", "call r16", "notrack jmp qword ptr [r16 + r17 * 8]", "ret"]
    clang("-nostdlib", "-fuse-ld=lld", "-xassembler", "-", "-o", "apx",
          stdin=".intel_syntax noprefix\nstart: " + "\n".join(lines))
    ours, theirs = binaries.our_instructions("apx"), binaries.llvm_instructions("apx")
    assert ours.keys() == theirs.keys() and len(ours) == len(lines)
    assert [found[:2] for found in ours.values()] == [("plain", False)] * (len(lines) - 3) + [
        ("call", True), ("jump", True), ("return", False)]


def test_branches_of_armv9(tmp_path):
    lines = [f"{stem}{condition} {operands}, start"
             for stem, operands, conditions in (
                 ("cb", "x1, x2", "gt ge hi hs eq ne"), ("cb", "w3, #63", "gt lt hi lo eq ne"),
                 ("cbb", "w4, w5", "hs"), ("cbh", "w6, w7", "ne"))
             for condition in conditions.split()]
    lines += ["retaasppc start", "retabsppc start", "retaasppcr x3", "retabsppcr x4"]
    clang("--target=aarch64-linux-gnu", "-march=armv9.6-a+cmpbr+pauth-lr", "-nostdlib",
          "-fuse-ld=lld", "-xassembler", "-", "-o", "v9", stdin="start: " + "\n".join(lines))
    ours, theirs = binaries.our_instructions("v9"), binaries.llvm_instructions("v9")
    assert {address: found[3] for address, found in ours.items()} == theirs
    assert [found[0] for found in ours.values()] == ["conditional"] * 14 + ["return"] * 4


@pytest.mark.parametrize("target", [WINDOWS, "--target=i686-pc-windows-gnu"])
def test_the_build_id_of_a_pe_image(tmp_path, target):
    (tmp_path / "a.c").write_text("int start(void) { return 0; }")
    clang(target, "-g", "-fuse-ld=lld", "-nostdlib", "-Wl,-e,start", "a.c", "-o", "a.exe")
    listing = run(need("llvm-readobj-22"), "--coff-debug-directory", "a.exe").stdout
    guid = uuid.UUID(re.search(r"PDBGUID: (.*)", listing)[1])
    assert dump("layout", "a.exe").stdout.startswith(f"id {guid.bytes_le.hex()}\n")


def test_header_fields_of_elf(tmp_path):
    program = build(tmp_path)
    sound, segments = program.read_bytes(), re.findall("segment.*", dump("layout", program).stdout)
    program.write_bytes(sound[:40] + bytes(8) + sound[48:])  # an offset of 0: no section headers
    assert dump("layout", program).stdout.splitlines()[1:] == segments
    for at in (4, 5):
        program.write_bytes(sound[:at] + b"\3" + sound[at + 1:])
        assert "unknown ELF class" in dump("layout", program, status=1).stderr


def test_layout(tmp_path):
    program = build(tmp_path, link="-Wl,--build-id=0x0123456789abcdef01")
    lines = dump("layout", program).stdout.splitlines()
    assert lines[0] == "id 0123456789abcdef01"
    headers = re.findall(r"LOAD +(\S+) (\S+) \S+ \S+ (\S+) (...)",
                         run(need("llvm-readelf-22"), "-l", program).stdout)
    assert [line for line in lines if line.startswith("segment")] == [
        f"segment {int(address, 16):x} {int(offset, 16):x} {int(size, 16):x} {int('E' in flags)}"
        for offset, address, size, flags in headers]
    assert f"symbol {binaries.symbols(program)['_Z4worki'][0]:x} _Z4worki" in lines


def test_cold_part_belongs_to_its_function(tmp_path):
    program = build(tmp_path, compiler="g++")
    run(need("llvm-objcopy-22"), "--redefine-sym=_Z4worki.cold=other", program)
    symbols, functions = binaries.symbols(program), binaries.our_functions(program)
    for symbol, role in (("_Z4worki", "entry"), ("other", "piece")):
        start, size = symbols[symbol]
        assert functions[start] == (start + size, role, "_Z4worki")


def test_symbols_stand_in_for_missing_debug_information(tmp_path):
    program = build(tmp_path, "-g0", "g++")
    assert "no binary functions have been retrieved" in dump("functions", program).stderr
    symbols, functions = binaries.symbols(program), binaries.our_functions(program)
    for symbol, role in (("_Z4worki", "entry"), ("_Z4worki.cold", "piece")):
        start, size = symbols[symbol]
        assert functions[start] == (start + size, role, "_Z4worki")


@pytest.mark.parametrize("flags", ["", "-mllvm -enable-fs-discriminator"])
def test_probes(tmp_path, flags):
    program = build(tmp_path, f"{PROBES} {flags}")
    expected = binaries.llvm_probes(program)
    assert dump("probes", program).stdout.splitlines() == expected
    assert max(line.count(":") for line in expected) >= 3


@pytest.mark.parametrize("flags", [PROBES, "-gdwarf-4 -gz", AARCH64, "--target=i386-linux-gnu"])
def test_module_reads_as_if_linked(tmp_path, flags):
    """Linked where we lay a module out, the same objects must give the same answers."""
    module = build(tmp_path, f"{flags} -fno-pic -ffunction-sections", link="-r")
    (tmp_path / "script").write_text("SECTIONS { .text 0x100000 : { *(.text*) } }")
    linked = tmp_path / "linked"
    run(need("ld.lld-22"), "-T", tmp_path / "script", "-e", "main", module, "-o", linked)
    assert binaries.our_stacks(module) == assert_lines_match(linked)
    assert binaries.our_functions(module) == binaries.our_functions(linked)
    assert dump("probes", module).stdout == dump("probes", linked).stdout
    theirs = binaries.our_instructions(linked)
    for address, instruction in binaries.our_instructions(module).items():
        assert instruction[:3] == theirs[address][:3]


def test_other_files_are_refused_by_name(tmp_path):
    (tmp_path / "text").write_text("not a program\n" * 9)
    for name, cause in (("text", "not recognized"), (".", "not recognized"), ("no", "No such")):
        error = dump("layout", tmp_path / name, status=1).stderr
        assert str(tmp_path / name) in error and cause in error
    clang("--target=riscv64", "-c", "-xc", "-", "-o", tmp_path / "riscv", stdin="void f(){}")
    assert "only x86 and AArch64" in dump("code", tmp_path / "riscv", status=1).stderr


@pytest.mark.parametrize("flags, link", [(PROBES, ""), (f"{PROBES} -gdwarf-4", "-r"),
                                         (WINDOWS, "")])
def test_damage_is_an_error_or_harmless(tmp_path, flags, link):
    sound, damaged = build(tmp_path, flags, link=link).read_bytes(), tmp_path / "damaged"
    chance, refusals = random.Random(1), 0
    for round_ in range(int(os.environ.get("PGOKIT_FUZZ_ROUNDS", 60))):
        data = bytearray(sound if round_ % 8 else sound[:chance.randrange(1, len(sound))])
        for _ in range(chance.choice([2, 10, 40])):
            data[chance.randrange(len(data))] = chance.choice([0, 1, 0x80, 0xff, round_ % 256])
        damaged.write_bytes(data)
        for view in ("code", "lines", "functions", "probes"):
            result = dump(view, damaged, status=None)
            assert result.returncode == 0 or f"error: {damaged}: " in result.stderr, result.stderr
            refusals += result.returncode
    assert refusals
