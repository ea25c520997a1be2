"""How much of instrumented PGO's gain sampled profiles recover.

    python3 bench/sampled/run.py [--build DIR] [--keep DIR] [--source NAME] [PROGRAM...]

The gain is in instructions executed on an input that was not trained on. Baselines and recordings
are kept, so delete the folder to start afresh. A build is made again when its profile changes.
"""
import argparse
import bisect
import hashlib
import json
import os
import random
import re
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from typing import Callable

from programs import (Program, Word, code_size, count_instructions, exact_counts, programs, run,
                      seconds_of)

LINES = ("-gline-tables-only", "-fdebug-info-for-profiling")
RECORDED_SECONDS = 17  # of the program alone, so below 20 with the recording's cost
COUNTED_UNITS = TIMED_UNITS = 0.25
TRAINING_UNITS = 1.5  # long enough that the recorder's start and end hardly count
MEAN_SHARE, LEAST_SHARE, MOST_SLOWDOWN, MOST_SIZE = 0.90, 0.75, 0.10, 1.10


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


@dataclass
class Change:
    """In time: the median of the rounds, and an interval that holds the true one 9 times in 10."""
    middle: float
    low: float
    high: float

    @classmethod
    def of(cls, ratios: list[float]) -> "Change":
        ordered = sorted(ratios)
        outside = max(0, int(len(ordered) / 2 - 0.82 * len(ordered) ** 0.5))
        return cls(median(ordered) - 1, ordered[outside] - 1, ordered[-1 - outside] - 1)

    def __str__(self) -> str:
        return f"{self.middle:+.1%} ({self.low:+.1%} to {self.high:+.1%})"


def time_changes(plain: list[Word], others: list[list[list[Word]]], rounds: int) -> list[Change]:
    """Each round runs `plain` and one command of each group, in random order, so that all meet the
    same noise."""
    ratios: list[list[float]] = [[] for _ in others]
    for turn in range(rounds):
        commands = [plain, *(group[turn % len(group)] for group in others)]
        order = random.sample(range(len(commands)), len(commands))
        seconds = {i: seconds_of(*commands[i]) for i in order}
        for i, found in enumerate(ratios, 1):
            found.append(seconds[i] / seconds[0])
    return [Change.of(found) for found in ratios]


@dataclass
class Study:
    program: Program
    pgokit: Path
    folder: Path
    source: str

    def __post_init__(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.plain = self.build("plain", *LINES)
        self.trainer = self.build("trainer", f"-fprofile-generate={self.folder}/raw")
        self.exact = kept(self.folder / "exact.counts", lambda path: path.write_text(
            exact_counts(self.program.words(self.plain, COUNTED_UNITS, True))))
        self.instrumented = self.build(
            "instrumented", f"-fprofile-use={kept(self.folder / 'ir.profdata', self.train)}")

    def build(self, name: str, *flags: Word) -> Path:
        return kept(self.folder / name, lambda path: self.program.build(path, *flags))

    def train(self, profile: Path) -> None:
        run(*self.program.words(self.trainer, 1, True))
        run(self.pgokit, "merge", "-o", profile, self.folder / "raw")

    def recorder(self, output: Path, units: float) -> list[Word]:
        return [self.pgokit, "record", f"--source={self.source}", "-o", output, "--",
                *self.program.words(self.plain, units, True)]

    def recording(self, number: int) -> Path:
        def record(path: Path) -> None:
            before = os.times().children_user
            run(*self.program.words(self.plain, 1, True))
            run(*self.recorder(path, RECORDED_SECONDS / (os.times().children_user - before)))
        return kept(self.folder / f"{self.source}-{number}.data", record)

    def sampled(self, recording: Path) -> Path:
        profile = recording.with_suffix(".prof")
        run(self.pgokit, "gen", "--binary", self.plain, recording, "-o", profile)
        name = f"sampled-{hashlib.sha256(profile.read_bytes()).hexdigest()[:8]}"
        return self.build(name, *LINES, f"-fprofile-sample-use={profile}")

    def overlap(self, recording: Path) -> float:
        """The share of executed instructions that the two sets of block counts have in common."""
        listing = run("llvm-objdump-22", "-d", "--no-show-raw-insn", self.plain)
        addresses = sorted(int(at, 16) for at in re.findall(r"^ +(\w+): ", listing, re.M))
        exact, ours = (instruction_counts(text, addresses) for text in (
            self.exact.read_text(),
            run(self.pgokit, "gen", "--binary", self.plain, recording, "--skip-symbolization",
                "--use-offset=0", "-o", "-")))
        exact_sum, our_sum = sum(exact.values()), sum(ours.values())
        return sum(min(exact[at] / exact_sum, ours[at] / our_sum) for at in addresses)

    def count(self, binary: Path) -> tuple[str, int]:
        words = self.program.words(binary, COUNTED_UNITS, False)
        path = kept(Path(f"{binary}.json"),
                    lambda path: path.write_text(json.dumps(count_instructions(words))))
        output, instructions = json.loads(path.read_text())
        return output, instructions

    def saving(self, binary: Path) -> float:
        (wanted, before), (output, after) = self.count(self.plain), self.count(binary)
        if output != wanted:
            raise SystemExit(f"{binary} prints another result than {self.plain}")
        return 1 - after / before


@dataclass
class Result:
    share: float
    size: float
    slowdown: Change | None


def measure(study: Study, recording_count: int, rounds: int) -> Result:
    recordings = [study.recording(number) for number in range(recording_count)]
    builds = [study.sampled(recording) for recording in recordings]
    best = study.saving(study.instrumented)
    shares = [study.saving(build) / best for build in builds]
    size = max(map(code_size, builds)) / max(map(code_size, (study.plain, study.instrumented)))
    print(f"\n{study.program.name}{' (held out)' * study.program.is_held_out}: "
          f"instrumentation saves {best:.1%}\n"
          f"  share {mean(shares):.0%} ({', '.join(f'{share:.0%}' for share in shares)}), "
          f"size {size:.3f}, overlap {mean(map(study.overlap, recordings)):.0%}", flush=True)
    if rounds == 0:
        return Result(mean(shares), size, None)

    def timed(binary: Path) -> list[Word]:
        return study.program.words(binary, TIMED_UNITS, False)
    instrumented, sampled = time_changes(
        timed(study.plain), [[timed(study.instrumented)], list(map(timed, builds))], rounds)
    print(f"  wall time: instrumented {instrumented}, sampled {sampled}", flush=True)
    slowdown, = time_changes(study.program.words(study.plain, TRAINING_UNITS, True),
                             [[study.recorder(study.folder / "timed.data", TRAINING_UNITS)]],
                             max(1, rounds // 4))
    print(f"  while recording: {slowdown}", flush=True)
    return Result(mean(shares), size, slowdown)


def report_goals(results: list[Result]) -> None:
    def report(title: str, value: float, least: float = -1, most: float = 100) -> None:
        goal = f"at least {least:.0%}" if least >= 0 else f"at most {most:.0%}"
        print(f"{title:16}{value:6.1%}  {'meets' if least <= value <= most else 'MISSES'} {goal}")
    print()
    report("mean share", mean(result.share for result in results), least=MEAN_SHARE)
    report("least share", min(result.share for result in results), least=LEAST_SHARE)
    report("largest size", max(result.size for result in results), most=MOST_SIZE)
    slowdowns = [result.slowdown.middle for result in results if result.slowdown]
    if slowdowns:
        report("most slowdown", max(slowdowns), most=MOST_SLOWDOWN)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--keep", type=Path, help="default: BUILD/sampled")
    parser.add_argument("--source", default="auto", help="of pgokit record")
    parser.add_argument("--recordings", type=int, default=3, help="of each program")
    parser.add_argument("--rounds", type=int, default=60, help="of timing; 0 for a busy machine")
    parser.add_argument("names", nargs="*", metavar="PROGRAM")
    options = parser.parse_args()
    folder = (options.keep or options.build / "sampled").resolve()
    known = {program.name: program for program in programs(folder / "sources")}
    results = []
    for name in options.names or known:
        if name not in known:
            parser.error(f"the programs are {', '.join(known)}")
        if isinstance(training := known[name].training, Path) and not training.exists():
            print(f"{name} is left out, as its scripts are in ../shared, which is absent")
            continue
        study = Study(known[name], options.build.resolve() / "pgokit", folder / name,
                      options.source)
        results.append(measure(study, options.recordings, options.rounds))
    if results:
        report_goals(results)


if __name__ == "__main__":
    main()
