"""Fuzz each parser, and print the processor time that each got.

A timed run keeps what it learns in BUILD/corpus/NAME for the next. libFuzzer's choices follow
addresses and coverage even from a fixed seed, so --mutants makes the inputs here instead, the same
ones each time. An input that fails goes to BUILD/findings; pass it as --replay to see the failure
again.
"""
import argparse
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.instr import write  # noqa: E402
from support.specimens import SPECIMENS  # noqa: E402
from support.tools import BUILD  # noqa: E402

FUZZER = BUILD / "tests" / "fuzz" / "fuzz"


def processor_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def mutant(rng, originals):
    data = bytearray(rng.choice(originals))
    for _ in range(rng.choice([1, 1, 2, 4])):
        # Headers come first, and every other byte depends on them.
        at = rng.randrange(1 + rng.choice([len(data), min(len(data), 256)]))
        other, size = rng.choice(originals), rng.choice([1, 1, 1, 2, 4, 8, 40])
        piece = rng.choice([rng.randbytes(size), bytes([rng.choice(b"\0\1\n 19:\x7f\xff")]) * size,
                            other[rng.randrange(len(other)):][:size],
                            bytes(byte ^ 1 << rng.randrange(8) for byte in data[at:at + 1])])
        end, piece = rng.choices([(at + len(piece), piece), (at, piece), (at + size, b""),
                                  (len(data), b"")], [12, 2, 2, 1])[0]
        data[at:end] = piece
    return bytes(data)


def fuzz(name, options):
    specimen = SPECIMENS[name]()
    seeds = [write(f"seeds/{n}", content) for n, content in enumerate(specimen.inputs)]
    corpus, findings = BUILD / "corpus" / name, BUILD / "findings"
    extent = f"-max_total_time={options.seconds}"
    if options.mutants:
        corpus, extent = Path("mutants"), "-runs=0"
        rng, originals = random.Random(1), [seed.read_bytes() for seed in seeds]
        for n in range(options.mutants):
            write(corpus / str(n), mutant(rng, originals))
    for folder in corpus, findings:
        folder.mkdir(parents=True, exist_ok=True)
    env = {**os.environ, "FUZZ_FILE": specimen.file, "FUZZ_COMMANDS": "\n".join(specimen.commands),
           **({"FUZZ_SIZE_AT": str(specimen.size_at)} if specimen.size_at else {})}
    if options.replay:
        return subprocess.run([FUZZER, "-close_fd_mask=1", options.replay], env=env).returncode == 0
    before = processor_seconds()
    result = subprocess.run(
        [FUZZER, extent, "-timeout=60",
         f"-max_len={max(seed.stat().st_size for seed in seeds) + 1024}", "-malloc_limit_mb=512",
         "-close_fd_mask=3", "-print_funcs=0", "-print_final_stats=1",
         f"-artifact_prefix={findings}/{name}-", corpus, "seeds"],
        env=env, stderr=subprocess.PIPE, errors="replace")
    if result.returncode:
        print(re.sub(r"(?m)^#\d+\t.*\n", "", result.stderr))
    runs = re.search(r"executed_units: (\d+)", result.stderr)
    edges = re.findall(r" cov: (\d+)", result.stderr) or [0]
    print(f"{name:22} {processor_seconds() - before:7.1f} s {runs[1] if runs else 0:>9} inputs"
          f"{edges[-1]:>7} edges  {'FAILED' if result.returncode else 'ok'}", flush=True)
    return result.returncode == 0


def fuzz_apart(name, options):
    with tempfile.TemporaryDirectory(prefix="pgokit-fuzz-") as folder:
        os.chdir(folder)
        return fuzz(name, options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SPECIMENS))
    parser.add_argument("--seconds", type=int, default=600, help="for each parser")
    parser.add_argument("--mutants", type=int, help="for each parser, in place of a time")
    parser.add_argument("--jobs", type=int, default=1, help="parsers at once")
    parser.add_argument("--replay", type=os.path.abspath, metavar="FILE")
    options = parser.parse_args()
    if unknown := set(options.names) - set(SPECIMENS):
        parser.error(f"no parser is called {min(unknown)}")
    with ProcessPoolExecutor(options.jobs) as pool:
        results = list(pool.map(partial(fuzz_apart, options=options), options.names or SPECIMENS))
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
