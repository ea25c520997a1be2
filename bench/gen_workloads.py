"""Branch recordings of a large program: a workload of our own, and perf.data made from text."""
import random
import re
import struct
import subprocess
from collections import deque
from pathlib import Path
from typing import Iterator, NamedTuple

from instr_workloads import compile_suite

PROFILED = ("-O2", "-gline-tables-only", "-fdebug-info-for-profiling", "-fuse-ld=lld",
            "-fpseudo-probe-for-profiling", "-fno-omit-frame-pointer")
SAMPLES, PERIOD, RECORDS, REPEATS = 30_000, 23, 32, 16
LIBRARY = 0x7f0000001000
MMAP = r"PERF_RECORD_MMAP2 (\d+)/\d+: \[(\w+)\((\w+)\) @ (\w+) .*\]: \S+ (.*)"


class Exit(NamedTuple):
    """The first branch at or after an instruction."""
    address: int
    mnemonic: str
    target: int  # 0 if it is indirect
    following: int


def read_exits(program: Path) -> tuple[dict[int, Exit], list[int]]:
    """The exit of each instruction that has one in its function, and where the tests start."""
    listing = subprocess.run(["llvm-objdump-22", "-d", "--no-show-raw-insn", "-j", ".text",
                              program], check=True, capture_output=True, text=True).stdout
    exits: dict[int, Exit] = {}
    tests, following, found = [], 0, None
    for line in reversed(listing.splitlines()):
        if line.endswith(">:"):
            tests += [int(line.split()[0], 16)] if line.endswith("8TestBodyEv>:") else []
            found = None
        elif match := re.match(r" +(\w+):\s+(\w+)\s*(?:0x(\w+) <)?", line):
            address, mnemonic = int(match[1], 16), match[2]
            if mnemonic.startswith(("j", "call", "ret")):
                found = Exit(address, mnemonic, int(match[3] or "0", 16), following)
            if found:
                exits[address] = found
            following = address
    return exits, tests


def walk(program: Path) -> Iterator[tuple[list[int], list[tuple[int, int]]]]:
    """Stacks and branch records along seeded walks through the tests. Each conditional branch has a
    habit, as in a real run, and indirect calls go to a library."""
    exits, tests = read_exits(program)
    rng, taken = random.Random(1), 0
    while True:
        at, stack = rng.choice(tests), [LIBRARY]
        recent: deque[tuple[int, int]] = deque(maxlen=RECORDS)
        for _ in range(2000):
            if not stack or (at != LIBRARY and at not in exits):
                break
            source, mnemonic, target, following = exits.get(at, Exit(at, "ret", 0, 0))
            if mnemonic.startswith("ret"):
                target = stack.pop()
            elif mnemonic.startswith("call"):
                stack.append(following)
            elif not mnemonic.startswith("jmp") and (source % 3 == 0) == (rng.random() < 0.05):
                at = following
                continue
            at = target if target in exits else LIBRARY
            recent.appendleft((source, at))
            taken += 1
            if taken % PERIOD == 0 and len(recent) == RECORDS:
                yield [at, *stack[:-127:-1]], list(recent)


def make_lbr(folder: Path) -> None:
    program = folder / "program"
    compile_suite(program, "clang++-22", PROFILED)
    headers = subprocess.run(["llvm-readelf-22", "-lW", program], check=True, capture_output=True,
                             text=True).stdout
    [(offset, address, size)] = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", headers)
    events = "".join(
        f"PERF_RECORD_MMAP2 7/7: [{start & ~0xfff:#x}({length + 0x1000:#x}) @ {place & ~0xfff:#x} "
        f"00:00 0 0]: r-xp {path}\n" for start, length, place, path in
        [(int(address, 16), int(size, 16), int(offset, 16), program), (LIBRARY, 0, 0, "/libc.so")])
    flat, hybrid = [], []
    for _, (stack, branches) in zip(range(SAMPLES), walk(program)):
        records = "".join(f" {source:#x}/{target:#x}/P/-/-/0 " for source, target in branches)
        flat.append(f" {stack[0]:16x}{records}\n")
        hybrid.append("\n" + "".join(f"\t{frame:16x}\n" for frame in stack) + f"{records}\n")
    for kind, samples in (("lbr", "".join(flat)), ("hybrid", "".join(hybrid))):
        (folder / f"{kind}-once.script").write_text(events + samples)
        with (folder / f"{kind}.script").open("w") as out:
            out.writelines([events] + [samples] * REPEATS)


def perf_record(kind: int, body: bytes) -> bytes:
    user_space = 2
    return struct.pack("<IHH", kind, user_space, 8 + len(body)) + body


def write_perf_data(script: Path, output: Path) -> None:
    """A script of one process, without call stacks, repeated as in the large scripts."""
    mmap, sample, ip_tid_branches = 1, 9, 1 | 2 | 1 << 11
    events, samples, pid = bytearray(), bytearray(), 0
    for line in script.read_text().splitlines():
        if match := re.match(MMAP, line):
            pid, path = int(match[1]), match[5].encode()
            numbers = (int(match[group], 0) for group in (2, 3, 4))
            events += perf_record(mmap, struct.pack(f"<IIQQQ{len(path) // 8 * 8 + 8}s", pid, pid,
                                                    *numbers, path))
        elif words := line.split():
            pairs = [word.split("/") for word in words[1:]]
            samples += perf_record(sample, struct.pack(
                f"<QIIQ{3 * len(pairs)}Q", int(words[0], 16), pid, pid, len(pairs),
                *(number for pair in pairs for number in (int(pair[0], 16), int(pair[1], 16), 0))))
    attribute = struct.pack("<IIQQQ96x16x", 0, 128, 0, 1, ip_tid_branches)
    header = struct.pack("<8s8Q32x", b"PERFILE2", 104, len(attribute), 104, len(attribute),
                         104 + len(attribute), len(events) + REPEATS * len(samples), 0, 0)
    with output.open("wb") as out:
        out.writelines([header, attribute, bytes(events)] + [bytes(samples)] * REPEATS)
