"""Raw profiles as Windows lays them out: each section's dump starts just after a marker."""
import re
import struct
from pathlib import Path

import pytest

from support import instr
from support.tools import RELEASES, clang, need, pgokit, run

PROGRAM = """int flag = 1;
int pick(int x) { return x > 3 && x < 9 ? x : flag; }
int start(void) { return pick(flag); }
"""


def markers(record_words, merges, filler):
    """The runtime's part, after `filler` bytes of other data."""
    lines = ["int __llvm_profile_runtime;"]
    lines += [f'__attribute__((section(".lprfc$0"), used)) char filler[{filler}];'] * (filler > 0)
    lines += [f'#pragma comment(linker, "/MERGE:.lprf{part}=.data")' for part in merges]
    for part, declaration in {"c": "char %s", "b": "char %s", "n": "const char %s = 0",
                              "d": f"long long %s[{record_words}]"}.items():
        for end in "AZ":
            lines.append(f'__attribute__((section(".lprf{part}${end}"), used, aligned('
                         f'{8 if part == "d" else 1}))) {declaration % (part + end)};')
    return "\n".join(lines)


def loaded(path):
    """The image as the loader lays it out, by distance from its base."""
    data, image = Path(path).read_bytes(), bytearray(1 << 16)
    header, = struct.unpack_from("<I", data, 60)
    count, optional_size = struct.unpack_from("<H12xH", data, header + 6)
    for i in range(count):
        at, size, offset = struct.unpack_from("<3I", data, header + 36 + optional_size + 40 * i)
        image[at:at + size] = data[offset:offset + size]
    return image


def dump(release, filler, flags):
    """Links the program, and writes what its runtime would if counter i held i + 1, and bitmap
    byte i held i + 1. Returns how far the counters lie from the start of their dump."""
    version = 8 if release < 18 else 9 if release == 18 else 10 if release < 23 else 11
    record = {8: 48, 11: 72}.get(version, 64)
    common = ["--target=x86_64-pc-windows-msvc", "-fms-extensions", "-c"]
    ends = markers(record // 8, "cd" if release < 18 else "bd", filler)
    clang(*common, instr.write("ends.c", ends), "-o", "ends.obj")
    clang(*common, "-fprofile-instr-generate", *flags, instr.write("app.c", PROGRAM), "-o",
          "app.obj", release=release)
    run(need("lld-link-22"), "/entry:start", "/subsystem:console", "/nodefaultlib", "/map:map",
        "/debug:dwarf", "/out:app.exe", "app.obj", "ends.obj")
    at = {name: int(address, 16) % 2**16
          for name, address in re.findall(r" (\w[AZ]) +(\w{16})", Path("map").read_text())}
    image = loaded("app.exe")
    counters, bitmaps, names = at["cA"] + 1, at["bA"] + 1, at["nA"] + 1
    records, skew = at["dA"] + record, -counters % 8
    for i, place in enumerate(range(counters + skew, at["cZ"], 8)):
        image[place] = i + 1
    image[bitmaps:at["bZ"]] = range(1, at["bZ"] - bitmaps + 1)
    parts = [image[records:at["dZ"]], image[counters:counters + (at["cZ"] - counters + 7) // 8 * 8],
             image[bitmaps:at["bZ"]], image[names:at["nZ"]]]
    words = [0xFF6C70726F667281, version, 0, len(parts[0]) // record, 0, len(parts[1]) // 8, 0]
    words += [len(parts[2]), -len(parts[2]) % 8] * (version >= 9) + [0, 0, 0] * (version >= 11)
    words += [len(parts[3]), (counters - records) % 2**32]
    words += [(bitmaps - records) % 2**32] * (version >= 9) + [names]
    words += [0, 0, 2] if version >= 10 else [1]
    instr.write("raw", struct.pack(f"<{len(words)}Q", *words)
                + b"".join(instr.padded(bytes(part)) for part in parts))
    return skew


def check(*words, bitmap=b""):
    texts = [pgokit("merge", "--text", "-o", "-", "raw", *words).stdout]
    if not words:
        texts.append(pgokit("show", "--text", "--all-functions", "raw").stdout)
    for text in texts:
        assert [(f.name, f.counts, f.bitmap) for f in instr.parse(text)] == [
            ("pick", [1, 2, 3, 4], bitmap), ("start", [5], b"")]


def test_counters_merged_into_data_start_at_any_byte():
    skews = set()
    for filler in range(1, 9):
        skews.add(dump(14, filler, []))
        check()
    assert skews == set(range(8))


def test_another_build_is_refused():
    dump(22, 0, ["-mllvm", "-profile-correlate=binary"])
    data = bytearray(Path("raw").read_bytes())
    data[40] += 3  # the number of counters
    instr.write("raw", bytes(data) + bytes(24))
    result = pgokit("merge", "raw", "--binary-file=app.exe", "-o", "out", status=1)
    assert "app.exe did not write it" in result.stderr


@pytest.mark.parametrize("release", [r for r in RELEASES if r >= 18])
@pytest.mark.parametrize("mode, words", [(None, []), ("binary", ["--binary-file=app.exe"]),
                                         ("debug-info", ["--debug-info=app.exe"])])
def test_bitmaps_merged_into_data(release, mode, words):
    switches = ["-gdwarf", "-mllvm", f"-profile-correlate={mode}"] if mode else []
    dump(release, 0, ["-fcoverage-mapping", "-fcoverage-mcdc", *switches])
    if mode == "debug-info" and release < 23:
        assert "would be lost" in pgokit("merge", "raw", *words, "-o", "out", status=1).stderr
    else:
        check(*words, bitmap=b"\1")
