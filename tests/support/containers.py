"""Building for other systems, with no library of theirs, and what LLVM sees in the result."""
import functools
import re
import struct
from pathlib import Path

from .binaries import dump
from .instr import write
from .tools import clang, llvm_tool, run

LINUX = "x86_64-linux-gnu"
WINDOWS = "x86_64-pc-windows-gnu"
MACOS_X86 = "x86_64-apple-macos11"
MACOS_ARM = "arm64-apple-macos14"  # new enough for chained fixups
WASM = "wasm32-unknown-unknown"

# What instrumented code refers to, in place of the runtime.
STAND_INS = """int __llvm_profile_runtime;
void __main(void) {}
void __llvm_profile_instrument_target(void) {}
"""


def compile_for(target, source, *flags, output=None):
    output = Path(output or f"{Path(source).stem}.o")
    clang(f"--target={target}", *flags, "-c", source, "-o", output)
    return output


@functools.cache
def stand_ins_for(target):
    return clang(f"--target={target}", "-c", "-xc", "-", "-o", "-", stdin=STAND_INS.encode(),
                 binary=True).stdout


def link(target, output, sources, *flags, linker_flags=()):
    objects = [compile_for(target, source, *flags) for source in sources]
    objects.append(write("stand-ins.o", stand_ins_for(target)))
    if "wasm" in target:
        run(llvm_tool("wasm-ld"), f"-m{target[:6]}", "--no-entry", "--no-gc-sections",
            *linker_flags, *objects, "-o", output)
    else:
        entry = [] if "apple" in target else ["-Wl,-e,main"]
        clang(f"--target={target}", "-fuse-ld=lld", "-nostdlib", *entry, *linker_flags, *objects,
              "-o", output)
    return Path(output)


def dsym(program):
    run(llvm_tool("dsymutil"), program)
    return Path(f"{program}.dSYM")


def lipo(output, *words):
    run(llvm_tool("llvm-lipo"), "-create", *words, "-output", output)
    return Path(output)


def archive(output, *words):
    run(llvm_tool("llvm-ar"), "qc", output, *words)
    return Path(output)


def as_big_object(data):
    """A COFF object as /bigobj has it. Clang writes that form only past 65,279 sections."""
    machine, sections, _, symbols_at, symbols = struct.unpack_from("<HHIII", data)
    body = bytearray(data[20:symbols_at])
    for field in (at + field for at in range(0, 40 * sections, 40) for field in (20, 24)):
        offset, = struct.unpack_from("<I", body, field)
        struct.pack_into("<I", body, field, offset and offset + 36)
    auxiliary = 0
    for at in range(symbols_at, symbols_at + 18 * symbols, 18):
        entry = data[at:at + 18]
        if auxiliary:
            body += entry + bytes(2)
            auxiliary -= 1
        else:
            body += struct.pack("<12si4s", *struct.unpack("<12sh4s", entry))
            auxiliary = entry[17]
    class_id = bytes.fromhex("c7a1bad1eebaa94baf20faf66aa4dcb8")
    return (struct.pack("<4H4x16s16x3I", 0, 0xffff, 2, machine, class_id, sections,
                        symbols_at + 36, symbols) + body + data[symbols_at + 18 * symbols:])


def our_objects(path, *architecture):
    """For each: its label, architecture, bits, byte order and build id, and its profile sections
    as a sorted list of (name, address, bytes)."""
    objects = []
    for kind, *fields in (line.split("\t") for line in
                          dump("objects", path, *architecture).stdout.splitlines()):
        if kind == "object":
            objects.append((fields, []))
        else:
            objects[-1][1].append((fields[0], int(fields[1], 16), bytes.fromhex(fields[2])))
    return [(fields, sorted(sections)) for fields, sections in objects]


PROFILE_SECTION = re.compile(r"__llvm_(prf_(cnts|bits|data|names)|cov(map|fun|data|names))"
                             r"|\.lprf[cbdn]|\.lcov(map|fun|d|n)")


def llvm_sections(path):
    """The same list for one binary, from llvm-objdump. Not for wasm's data segments."""
    found = []
    listing = run(llvm_tool("llvm-objdump"), "-s", path).stdout
    for name, rows in re.findall(r"(?m)^Contents of section (?:\w+,)?([^$:]*).*\n((?: .*\n)+)",
                                 listing):
        if PROFILE_SECTION.fullmatch(name):
            cells = re.findall(r"(?m)^ (\w+) (.{35})", rows)
            found.append((name, int(cells[0][0], 16),
                          bytes.fromhex("".join(digits for _, digits in cells))))
    return sorted(found)
