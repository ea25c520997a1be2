"""Instrumented workloads of this project's own: a real test suite, and synthetic programs."""
import hashlib
import os
import random
import struct
import subprocess
import zlib
from pathlib import Path
from typing import NamedTuple, Sequence

GOOGLETEST = Path("/usr/src/googletest")
COVERAGE = ("-fprofile-instr-generate", "-fcoverage-mapping")
SHARDS = 200
UNIT_SIZE = 128
RECORD_SIZE = 64


def compile_suite(program: Path, compiler: str, flags: Sequence[str]) -> None:
    mock, test = GOOGLETEST / "googlemock", GOOGLETEST / "googletest"
    includes = [f"-I{path}" for part in (mock, test) for path in (part, part / "include")]
    sources = [mock / "test/gmock_all_test.cc", mock / "src/gmock-all.cc",
               test / "src/gtest-all.cc"]
    subprocess.run([compiler, "-std=c++17", "-w", *flags, *includes, *sources, "-o", program],
                   check=True)


def make_suite(folder: Path, compiler: str = "clang++-22", flags: Sequence[str] = COVERAGE) -> None:
    """GoogleMock's tests as `program`, and a raw profile of each shard of them."""
    compile_suite(folder / "program", compiler, flags)
    for shard in range(SHARDS):
        variables = {"GTEST_TOTAL_SHARDS": str(SHARDS), "GTEST_SHARD_INDEX": str(shard),
                     "LLVM_PROFILE_FILE": str(folder / f"{shard}.profraw")}
        subprocess.run([folder / "program", "--gtest_filter=-*Death*"], capture_output=True,
                       env={**os.environ, **variables})


class Function(NamedTuple):
    md5: int
    counters: int
    has_call_site: bool


class Unit(NamedTuple):
    """An object file: its functions, and its chunk of the names section."""
    functions: list[Function]
    names: bytes


def leb128(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + leb128(number >> 7)


def make_unit(number: int, rng: random.Random) -> Unit:
    words = ["6detail", "9Allocator", "7Visitor", "12basic_string", "8Callback", "4Node", "3Map"]
    names = [f"_ZN7project6module{number}_{index}"
             f"{''.join(rng.choices(words, k=rng.randint(2, 16)))}Ev".encode()
             for index in range(UNIT_SIZE)]
    plain = b"\1".join(names)
    packed = zlib.compress(plain)
    functions = [Function(struct.unpack_from("<Q", hashlib.md5(name).digest())[0],
                          1 + int(rng.expovariate(0.25)), rng.random() < 0.1) for name in names]
    return Unit(functions, leb128(len(plain)) + leb128(len(packed)) + packed)


def raw_profile(units: Sequence[Unit], rng: random.Random) -> bytes:
    """One run, at a load address of its own, in which an eighth of the functions ran."""
    functions = [function for unit in units for function in unit.functions]
    load_address = rng.getrandbits(34) << 12
    records, counters, values = bytearray(), bytearray(), bytearray()
    for index, function in enumerate(functions):
        ran = function.md5 % 12 == 0 or rng.random() < 0.04
        records += struct.pack("<QQqQQQI3H6x", function.md5, function.md5 >> 8,
                               len(counters) - index * RECORD_SIZE, 0, load_address + 32 * index,
                               0, function.counters, function.has_call_site, 0, 0)
        counters += (b"".join(struct.pack("<Q", int(rng.paretovariate(0.6)) % 10**9)
                              for _ in range(function.counters))
                     if ran else bytes(8 * function.counters))
        if function.has_call_site:
            values += struct.pack("<4IB7x", 24 + 16 * ran, 1, 0, 1, ran)
            if ran:
                callee = load_address + 32 * ((index + rng.randint(1, 3)) % len(functions))
                values += struct.pack("<QQ", callee, rng.randint(1, 5000))
    names = b"".join(unit.names for unit in units)
    header = struct.pack("<16Q", 0xFF6C70726F667281, 10 | 1 << 56, 0, len(functions), 0,
                         len(counters) // 8, 0, 0, 0, len(names), 0, 0, 0, 0, 0, 2)
    return header + records + counters + names + bytes(-len(names) % 8) + values


def make_synthetic(folder: Path, functions: int, share: float, files: int) -> None:
    """Raw profiles of programs that each link `share` of a code base of that many functions."""
    rng = random.Random(functions)
    units = [make_unit(number, rng) for number in range(functions // UNIT_SIZE)]
    for file in range(files):
        linked = units if share == 1 else rng.sample(units, int(share * len(units)))
        (folder / f"{file}.profraw").write_bytes(raw_profile(linked, rng))
