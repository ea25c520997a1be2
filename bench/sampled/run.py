"""How much of instrumented PGO's gain sampled profiles recover.

    python3 bench/sampled/run.py [--build DIR] [--keep DIR] [PROGRAM...]

The gain is in instructions executed on an input that was not trained on. Baselines and recordings
are kept, so delete the folder to start afresh.
"""
import argparse
import bisect
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from programs import (Program, Word, code_size, count_instructions, exact_counts, programs, run,
                      seconds_of)

LINES = ("-gline-tables-only", "-fdebug-info-for-profiling")
SOURCES = {"addresses": "timer", "software": "software"}
RECORDED_SECONDS = 17  # of the program alone, so below 20 with the recording's cost
COUNTED_UNITS, TIMED_UNITS, TIMINGS = 0.25, 1, 5
TRAINING_UNITS = 3  # long enough that the recorder's 20 ms of start-up do not count


def kept(path: Path, make: Callable[[Path], object]) -> Path:
    """`make` writes the file unless an earlier run has."""
    done = Path(f"{path}.done")
    if not done.exists():
        make(path)
        done.touch()
    return path


def instruction_counts(unsymbolized: str, addresses: list[int]) -> dict[int, int]:
    counts = dict.fromkeys(addresses, 0)
    for first, last, count in re.findall(r"^(\w+)-(\w+):(\d+)", unsymbolized, re.M):
        for address in addresses[bisect.bisect_left(addresses, int(first, 16)):
                                 bisect.bisect_right(addresses, int(last, 16))]:
            counts[address] += int(count)
    return counts


def best_times(commands: dict[str, list[Word]]) -> dict[str, float]:
    """In turns, so that all meet the same noise."""
    rounds = [{name: seconds_of(*words) for name, words in commands.items()}
              for _ in range(TIMINGS)]
    return {name: min(times[name] for times in rounds) for name in commands}


@dataclass
class Study:
    program: Program
    pgokit: Path
    folder: Path

    def __post_init__(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.plain = self.build("plain", *LINES)
        self.trainer = self.build("trainer", f"-fprofile-generate={self.folder}/raw")
        self.exact = kept(self.folder / "exact.counts", lambda path: path.write_text(
            exact_counts(self.program.words(self.plain, COUNTED_UNITS, True))))

    def build(self, name: str, *flags: Word) -> Path:
        return kept(self.folder / name, lambda path: self.program.build(path, *flags))

    def instrumented(self) -> Path:
        def train(profile: Path) -> None:
            run(*self.program.words(self.trainer, 1, True))
            run(self.pgokit, "merge", "-o", profile, self.folder / "raw")
        return self.build(
            "instrumented", f"-fprofile-use={kept(self.folder / 'ir.profdata', train)}")

    def from_exact_counts(self) -> Path:
        """What branch records would give llvm-profgen if none were left out."""
        profile = kept(self.folder / "exact.prof", lambda path: run(
            "llvm-profgen-22", "--binary", self.plain, "--unsymbolized-profile", self.exact,
            "--use-offset=0", "-o", path))
        return self.build("exact", *LINES, f"-fprofile-sample-use={profile}")

    def record(self, mode: str, output: Path, units: float) -> list[Word]:
        return [self.pgokit, "record", f"--source={SOURCES[mode]}", "-o", output, "--",
                *self.program.words(self.plain, units, True)]

    def gen(self, mode: str, *flags: Word) -> str:
        def record(path: Path) -> None:
            before = os.times().children_user
            run(*self.program.words(self.plain, 1, True))
            run(*self.record(mode, path, RECORDED_SECONDS / (os.times().children_user - before)))
        data = kept(self.folder / f"{mode}.data", record)
        return run(self.pgokit, "gen", "--binary", self.plain, "--perfdata", data, *flags)

    def sampled(self, mode: str) -> Path:
        profile = self.folder / f"{mode}.prof"
        self.gen(mode, "-o", profile)
        return self.program.build(self.folder / mode, *LINES, f"-fprofile-sample-use={profile}")

    def overlap(self, mode: str) -> float:
        """The share of executed instructions that the two sets of block counts have in common."""
        listing = run("llvm-objdump-22", "-d", "--no-show-raw-insn", self.plain)
        addresses = sorted(int(at, 16) for at in re.findall(r"^ +(\w+): ", listing, re.M))
        exact, ours = (instruction_counts(text, addresses) for text in (
            self.exact.read_text(),
            self.gen(mode, "--skip-symbolization", "--use-offset=0", "-o", "-")))
        exact_sum, our_sum = sum(exact.values()), sum(ours.values())
        return sum(min(exact[at] / exact_sum, ours[at] / our_sum) for at in addresses)

    def count(self, name: str, binary: Path) -> tuple[str, int]:
        def measure(path: Path) -> None:
            words = self.program.words(binary, COUNTED_UNITS, False)
            path.write_text(json.dumps(count_instructions(words)))
        path = self.folder / f"{name}.json"
        if name in SOURCES:
            measure(path)
        else:
            kept(path, measure)
        output, instructions = json.loads(path.read_text())
        return output, instructions


def report_gains(study: Study) -> dict[str, Path]:
    binaries = {"plain": study.plain, "instrumented": study.instrumented(),
                "exact": study.from_exact_counts(),
                **{mode: study.sampled(mode) for mode in SOURCES}}
    results = {name: study.count(name, binary) for name, binary in binaries.items()}
    if len({output for output, _ in results.values()}) != 1:
        raise SystemExit(f"the builds of {study.program.name} print different results")
    plain, best = results["plain"][1], results["instrumented"][1]
    print(f"\n{study.program.name:14}{'saves':>8}{'share':>8}{'size':>8}{'overlap':>9}")
    for name, binary in binaries.items():
        saved = plain - results[name][1]
        print(f"{name:14}{saved / plain:8.1%}{saved / (plain - best):8.0%}"
              f"{code_size(binary) / code_size(binaries['instrumented']):8.2f}" +
              (f"{study.overlap(name):9.0%}" if name in SOURCES else ""), flush=True)
    return binaries


def report_times(study: Study, binaries: dict[str, Path]) -> None:
    words = study.program.words
    running = best_times({name: words(binary, TIMED_UNITS, False)
                         for name, binary in binaries.items()})
    training = best_times({
        "plain": words(study.plain, TRAINING_UNITS, True),
        "instrumented": words(study.trainer, TRAINING_UNITS, True),
        **{mode: study.record(mode, study.folder / "timed.data", TRAINING_UNITS)
           for mode in SOURCES}})
    for title, times in ("wall time of the result",
                         running), ("wall time while training", training):
        plain = times.pop("plain")
        changes = (f"{name} {time / plain - 1:+.0%}" for name, time in times.items())
        print(f"{title}: {', '.join(changes)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--keep", type=Path, help="default: BUILD/sampled")
    parser.add_argument("--no-times", action="store_true", help="for a busy machine")
    parser.add_argument("names", nargs="*", metavar="PROGRAM")
    options = parser.parse_args()
    known = {program.name: program for program in programs()}
    for name in options.names or known:
        if name not in known:
            parser.error(f"the programs are {', '.join(known)}")
        if isinstance(training := known[name].training, Path) and not training.exists():
            print(f"{name} is left out, as its scripts are in ../shared, which is absent")
            continue
        study = Study(known[name], options.build.resolve() / "pgokit",
                      (options.keep or options.build / "sampled").resolve() / name)
        binaries = report_gains(study)
        if not options.no_times:
            report_times(study, binaries)


if __name__ == "__main__":
    main()
