"""What `map` adds to a compilation, and how long `carry` takes for a large program."""
import os
import struct
import subprocess
import zlib
from pathlib import Path
from statistics import median
from typing import Iterator

from programs import Word, run
from study import kept, report_goal
from trial import Version

MOST_ADDED, FUNCTIONS, ROUNDS = 0.25, 100_000, 3


def usage(words: list[Word], folder: Path) -> tuple[float, float]:
    """Processor seconds, and the peak of memory in MiB."""
    child = subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL)
    _, child.returncode, used = os.wait4(child.pid, 0)
    if child.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, words))} failed")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def added_by_map(version: Version) -> float:
    commands = version.release.commands(version.source, version.folder / "timed",
                                        [f"{version.flag}profile-generate"])
    launcher: list[Word] = [version.pgokit, "map", "-o", version.folder / "timed.map", "--"]

    def seconds(before: list[Word]) -> float:
        return sum(usage([*before, *command], version.source)[0] for command in commands)
    return median(seconds(launcher) / seconds([]) for _ in range(ROUNDS)) - 1


def units_of(data: bytes) -> Iterator[bytes]:
    at, end = 32, struct.unpack_from("<Q", data, 16)[0]
    while at < end:
        key_size, size, plain_size = struct.unpack_from("<3I", data, at + 4)
        at += 16 + key_size + size
        yield zlib.decompress(data[at - size:at]) if plain_size else data[at - size:at]


def with_suffix(unit: bytes, suffix: bytes) -> bytes:
    """For names of under 128 bytes, which C has, and under 16,384 of them."""
    is_long = unit[9] > 127
    at = 10 + is_long
    parts = [unit[:at]]
    for _ in range(unit[9] % 128 + 128 * unit[10] * is_long):
        size = unit[at]
        parts.append(bytes([size + len(suffix)]) + unit[at + 1:at + 1 + size] + suffix)
        at += 1 + size
    return b"".join(parts) + unit[at:]


def copies_of_map(version: Version, count: int, path: Path) -> None:
    body = bytearray()
    for number, unit in enumerate(units_of(version.map().read_bytes())):
        for copy in range(count):
            key, plain = b"%d %d" % (number, copy), with_suffix(unit, b"_%d" % copy)
            packed = zlib.compress(plain, 1)
            entry = struct.pack("<3I", len(key), len(packed), len(plain)) + key + packed
            body += struct.pack("<I", zlib.crc32(entry)) + entry
    path.write_bytes(b"\x89pgomap\n" + struct.pack("<3Q", 1, *[32 + len(body)] * 2) + body)


def time_carry(old: Version, new: Version) -> None:
    """On many copies of the program, each with names of its own."""
    text = run(old.pgokit, "merge", "--text", old.profile()).split(":ir\n")[1]
    records = text.strip().split("\n\n")
    count = -(-FUNCTIONS // len(records))
    profile = kept(old.folder / "large.profdata", lambda path: path.write_text(":ir\n" + "".join(
        record.replace("\n", f"_{copy}\n", 1) + "\n\n"
        for copy in range(count) for record in records)))
    before = kept(old.folder / "large.map", lambda path: copies_of_map(old, count, path))
    after = kept(new.folder / f"large-{count}.map", lambda path: copies_of_map(new, count, path))
    seconds, memory = usage([old.pgokit, "carry", profile, "--from", before, "--to", after, "-o",
                             os.devnull], old.folder)
    print(f"{new.title}, {count * len(records):,} functions: carry takes {seconds:.1f} processor "
          f"seconds and {memory:.0f} MiB, with maps of {before.stat().st_size >> 20} MiB")


def measure_cost(pairs: list[tuple[Version, Version]]) -> None:
    added: dict[Path, float] = {}
    for old, new in pairs:
        if new.pair.name.startswith("lua"):
            time_carry(old, new)
        if new.folder not in added:
            added[new.folder] = added_by_map(new)
            print(f"{new.folder.name}: map adds {added[new.folder]:.0%}", flush=True)
    report_goal("most added", max(added.values()), most=MOST_ADDED)
