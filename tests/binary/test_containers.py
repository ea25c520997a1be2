"""A path as a list of binaries, and their profile sections, held against LLVM's tools."""
import os
import re
import struct
from pathlib import Path

import pytest

from support.binaries import dump
from support.containers import (LINUX, MACOS_ARM, MACOS_X86, WASM, WINDOWS, archive, as_big_object,
                                compile_for, link, lipo, llvm_sections, our_objects)
from support.instr import write
from support.tools import llvm_tool, need, run

SOURCE = """
inline int twice(int n) { return n > 1 && n < 9 ? 2 * n : 0; }
inline int thrice(int n) { return 3 * n; }
int main() { return twice(4) + thrice(5); }
"""
COVERAGE = ["-fprofile-instr-generate", "-fcoverage-mapping", "-fcoverage-mcdc"]


def object_for(target, output="app.o", *flags):
    return compile_for(target, write("app.cpp", SOURCE), *COVERAGE, *flags, output=output)


def program_for(target, output="app.exe", *flags, **options):
    return link(target, output, [write("app.cpp", SOURCE)], *COVERAGE, *flags, **options)


def refusal(*words):
    return dump("objects", *words, status=1).stderr


def labels(*words):
    return [fields[0] for fields, _ in our_objects(*words)]


def bits_of(path):
    """The size of a pointer, as llvm-readobj has it."""
    return re.search(r"AddressSize: (\d+)", run(llvm_tool("llvm-readobj"), "-h", path).stdout)[1]


@pytest.mark.parametrize("target, architecture, order", [
    (LINUX, "x86_64", "little"),
    ("powerpc-linux-gnu", "powerpc", "big"),
    ("riscv64-linux-gnu", "riscv64", "little"),
    (WINDOWS, "x86_64", "little"),
    ("i686-pc-windows-msvc", "i386", "little"),
    ("aarch64-pc-windows-msvc", "aarch64", "little"),
    (MACOS_ARM, "aarch64", "little"),
    ("i386-apple-macos10.13", "i386", "little"),
    ("armv7-apple-ios9", "arm", "little"),
    ("arm64_32-apple-watchos", "aarch64_32", "little"),
])
def test_object_files(target, architecture, order):
    path = object_for(target)
    (fields, sections), = our_objects(path, target)
    assert fields == ["app.o", architecture, bits_of(path), order, ""]
    assert sections == llvm_sections(path)
    assert len({name for name, _, _ in sections}) == 6


@pytest.mark.parametrize("target", [LINUX, WINDOWS, MACOS_X86])
def test_linked_programs(target):
    path = program_for(target, "app.exe", "-mllvm", "-profile-correlate=binary")
    (_, sections), = our_objects(path)
    assert sections == llvm_sections(path) and len(sections) == 6


def test_names_come_without_the_markers_of_windows():
    markers = write("markers.c", "".join(
        f'const char {end} __attribute__((section(".lprfn${end}"))) = 0;' for end in "AZ"))
    path = link(WINDOWS, "app.exe", [write("app.cpp", SOURCE), markers], *COVERAGE)
    (address, stored), = [rest for name, *rest in llvm_sections(path) if name == ".lprfn"]
    assert stored[0] == 0 and (".lprfn", address + 1, stored[1:]) in our_objects(path)[0][1]


def test_a_big_coff_object():
    plain = object_for(WINDOWS)
    big = write("big.o", as_big_object(plain.read_bytes()))
    assert our_objects(big)[0][1] == llvm_sections(big) == llvm_sections(plain)
    assert dump("layout", big).stdout == dump("layout", plain).stdout != "id \n"


def test_coff_with_more_sections_than_16_bits_count():
    """Their names are so many that the offsets of the last are in base 64."""
    filler = "".join(f'.section s{n:0>160},"dr"\n' for n in range(66000))
    ends = "".join(f'.section .lcovfun${end * 300},"dr"\n.byte {ord(end)}\n' for end in "AZ")
    path = compile_for(WINDOWS, write("big.s", filler + ends))
    assert path.read_bytes().startswith(b"\0\0\xff\xff") and b"//AA" in path.read_bytes()
    assert our_objects(path)[0][1] == [(".lcovfun", 0, b"A"), (".lcovfun", 0, b"Z")]


@pytest.mark.parametrize("bits, cpu, architecture", [(32, 18, "powerpc"),
                                                     (64, 0x1000012, "powerpc64")])
def test_big_endian_mach_o(bits, cpu, architecture):
    """No compiler here writes it any more, so this is made by hand, and LLVM vouches for it."""
    word, wide = ("Q", 1) if bits == 64 else ("I", 0)
    size, start = (152, 184) if wide else (124, 152)
    path = write("app.o", b"".join([
        struct.pack(f">7I{4 * wide}x", 0xfeedface + wide, cpu, 0, 1, 1, size, 0),
        struct.pack(f">2I16x4{word}4I", 0x19 if wide else 1, size, 64, 4, start, 4, 7, 7, 1, 0),
        struct.pack(f">16s16s2{word}I{24 + 4 * wide}x", b"__llvm_prf_names", b"__DATA", 64, 4,
                    start), b"main"]))
    assert our_objects(path) == [(["app.o", architecture, str(bits), "big", ""],
                                  llvm_sections(path))]
    assert llvm_sections(path) == [("__llvm_prf_names", 64, b"main")]


def test_chained_pointers_of_mach_o_become_addresses():
    many = "".join(f"int f{n}(int n) {{ return n; }}\n" for n in range(300))  # over several pages
    path = link(MACOS_ARM, "app", [write("app.cpp", SOURCE + many)], *COVERAGE, "-mllvm",
                "-profile-correlate=binary")
    (start, stored), = [rest for name, *rest in llvm_sections(path) if name == "__llvm_covdata"]
    fixups = re.findall(r"__llvm_covdata +(\w+) +\w+ +rebase +(\w+)",
                        run(llvm_tool("llvm-objdump"), "--macho", "--dyld-info", path).stdout)
    expected = bytearray(stored)
    for address, target in fixups:
        struct.pack_into("<Q", expected, int(address, 16) - start, int(target, 16))
    assert ("__llvm_covdata", start, expected) in our_objects(path)[0][1] and expected != stored


def test_the_uuid_of_mach_o_is_its_build_id():
    path = program_for(MACOS_X86)
    uuid = run(llvm_tool("llvm-dwarfdump"), "--uuid", path).stdout.split()[1]
    assert our_objects(path)[0][0][4] == uuid.replace("-", "").lower()


def wasm_segments(path):
    """Those with profile data, as (name, address, bytes), from obj2yaml."""
    listing = run(llvm_tool("obj2yaml"), path).stdout
    segments = re.findall(r"Value: +(\d+)\n +Content: +'?(\w*)", listing)
    table = re.search(r"(?s)(DataSegmentNames|SegmentInfo):\n(.*?)\n {0,4}\S", listing)[2]
    names = re.findall(r"Name: +(\S+)", table)
    assert len(names) == len(segments)
    return [(name, int(address), bytes.fromhex(content))
            for name, (address, content) in zip(names, segments)
            if name.startswith("__llvm_prf") and content]


@pytest.mark.parametrize("target", [WASM, "wasm64-unknown-unknown"])
@pytest.mark.parametrize("is_linked", [False, True])
def test_wasm(target, is_linked):
    path = (program_for(target, linker_flags=["--build-id=0x1234"]) if is_linked
            else object_for(target))
    (fields, sections), = our_objects(path)
    assert fields[1:] == [target[:6], target[4:6], "little", "1234" if is_linked else ""]
    custom = [(name, 0, content) for name, _, content in llvm_sections(path)]
    assert sections == sorted(wasm_segments(path) + custom)
    assert len({name for name, _, _ in sections}) == 6


def test_wasm_with_shared_memory_has_segments_without_addresses():
    threads = ["-matomics", "-mbulk-memory"]
    plain = our_objects(program_for(WASM, "plain", *threads))[0][1]
    shared = our_objects(program_for(WASM, "shared", *threads,
                                     linker_flags=["--shared-memory", "--no-check-features"]))[0][1]
    names, = [content for name, _, content in plain if name == "__llvm_prf_names"]
    assert ("__llvm_prf_names", 0, names) in shared


def test_a_wasm_component_is_refused():
    assert "give the core module" in refusal(write("app.wasm", b"\0asm\x0d\0\1\0"))


@pytest.mark.parametrize("target, flag", [
    (LINUX, "--format=gnu"), (LINUX, "--thin"), (MACOS_X86, "--format=bsd"),
    (MACOS_X86, "--format=darwin"), (WINDOWS, "--format=coff"), (WASM, "--format=gnu"),
])
def test_archives(target, flag):
    members = [object_for(target, "a.o"), write("odd size.txt", "odd"),
               object_for(target, "a member with a long name.o", "-Dthrice=other")]
    found = our_objects(archive("lib.a", flag, *members))
    assert [fields[0] for fields, _ in found] == [f"lib.a({path})" for path in members[::2]]
    assert [sections for _, sections in found] == [our_objects(m)[0][1] for m in members[::2]]


def test_an_archive_with_a_64_bit_table_of_symbols(monkeypatch):
    monkeypatch.setenv("SYM64_THRESHOLD", "1")
    path = archive("lib.a", object_for(LINUX))
    assert b"/SYM64/" in path.read_bytes() and labels(path) == ["lib.a(app.o)"]


def test_an_import_library_holds_no_coverage():
    run(llvm_tool("llvm-dlltool"), "-m", "i386:x86-64", "-l", "a.lib", "-d",
        write("a.def", "LIBRARY a.dll\nEXPORTS\nf\n"))
    assert {len(sections) for _, sections in our_objects("a.lib")} == {0}


def test_a_thin_archive_finds_its_members_from_its_own_directory():
    for folder in "lib", "objects":
        Path(folder).mkdir()
    inner = archive("objects/inner.a", object_for(LINUX, "first.o"),
                    object_for(LINUX, "the second, with a long name.o"))
    outside = object_for(LINUX, "objects/app.o")
    # GNU's ar refers to each member of an ordinary archive, where LLVM's names the whole.
    run(need("ar"), "qcT", "lib/thin.a", outside, inner, Path("first.o").resolve())
    assert labels("lib/thin.a") == [f"lib/thin.a({name})" for name in (
        "../objects/app.o", "first.o", "the second, with a long name.o", Path("first.o").resolve())]
    outside.unlink()
    error = refusal("lib/thin.a")
    assert "lib/thin.a: lib/../objects/app.o: No such file" in error and "keep them with" in error
    os.mkfifo(outside)
    assert "app.o: it is no regular file" in refusal("lib/thin.a")


def member(name, content=b"", size=None):
    size = len(content) if size is None else size
    return f"{name:48}{size:<10}`\n".encode() + content + b"\n" * (len(content) % 2)


@pytest.mark.parametrize("content, complaint", [
    (member("a.o/", b"abcd")[:-1], "member at byte 68: expected 4 bytes, found 3"),
    (member("a.o/")[:50], "header of a member at byte 8"),
    (member("a.o/", size="x"), "the member at byte 8 has a bad size"),
    (member("a.o/").replace(b"`", b" "), "lacks the mark"),
    (member("/7"), "points past the table of long names"),
    (member("#1/9", b"ab"), "longer than the member"),
    (member("//", b"x" * 5000) + member("/0"), "longer than any path"),
    (member("a.o/", bytes(99)), "lib.a(a.o): The file was not recognized"),
    (member("a.o/", b"\xcf\xfa\xed\xfe"), "lib.a(a.o): truncated or malformed object"),
], ids=range(9))
def test_a_damaged_archive(content, complaint):
    error = refusal(write("lib.a", b"!<arch>\n" + content))
    assert error.startswith("error: lib.a") and complaint in error


def test_bitcode_is_not_passed_over():
    for target in LINUX, MACOS_ARM:
        error = refusal(archive(f"{target}.a", object_for(target, "app.o", "-flto")))
        assert f"{target}.a(app.o)" in error and "without -flto" in error


def test_limits_of_archives():
    assert "or one holds itself" in refusal(write("self.a", b"!<thin>\n" + member("self.a/") * 9))
    write("inner.a", b"!<arch>\n" + member("x/") * 1100)
    outer = write("outer.a", b"!<thin>\n" + member("inner.a/") * 1100)
    assert "outer.a: it has more than 1048576 members" in refusal(outer)


def test_a_thin_archive_with_more_members_than_a_process_may_map():
    for name in "ab":
        write(name, b"\0asm\1\0\0\0")
    path = write("thin.a", b"!<thin>\n" + (member("a/") + member("b/")) * 35000)
    assert dump("objects", path).stdout.count("wasm32") == 70000


@pytest.mark.parametrize("flags", [[], ["-fat64"]])
def test_universal_files(flags):
    slices = {"x86_64": object_for(MACOS_X86, "x.o"), "arm64": object_for(MACOS_ARM, "a.o"),
              "x86_64h": object_for("x86_64h-apple-macos11", "h.o", "-Dthrice=other")}
    path = lipo("fat", *flags, *slices.values())
    assert labels(path) == ["fat"] * 3
    for name, thin in slices.items():
        assert [sections for _, sections in our_objects(path, name)] == [llvm_sections(thin)]
    for name in "", "aarch64", "i386":
        error = refusal(path, name)
        assert "fat: `-arch` specifier is invalid or missing for universal binary" in error
        assert set(re.search("it holds (.*);", error)[1].split(", ")) == set(slices)
    assert "lipo -thin" in dump("layout", path, status=1).stderr
    path.write_bytes(path.read_bytes()[:-9])
    assert re.search(r"fat: truncated .* slice at byte \d+", refusal(path, "arm64"))


def test_a_universal_file_of_archives():
    path = lipo("fat.a", *(archive(f"{name}.a", object_for(target, f"{name}.o"))
                           for name, target in (("x", MACOS_X86), ("a", MACOS_ARM))))
    assert labels(path, "arm64") == ["fat.a(a.o)"]


def test_a_single_binary_must_have_the_architecture_that_is_asked_for():
    path = object_for("aarch64-linux-gnu")
    assert labels(path, "arm64") == labels(path, "aarch64") == labels(path, "") == ["app.o"]
    assert "No object file for requested architecture: it is for aarch64" in refusal(path, "armv7")


def test_a_java_class_is_no_universal_file():
    assert "not recognized" in refusal(write("A.class", b"\xca\xfe\xba\xbe\0\0\0\x34" + bytes(99)))
