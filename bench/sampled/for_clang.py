"""How much of instrumented PGO's gain Clang recovers from sampled profiles.

The gain is in instructions executed on an input that was not trained on.
"""
import bisect
import hashlib
import random
import re
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

from programs import Program, Word, code_size, run, seconds_of
from study import LINES, Options, Study, kept, report_goal

TIMED_UNITS = 0.25
TRAINING_UNITS = 1.5  # long enough that the recorder's start and end hardly count
MEAN_SHARE, LEAST_SHARE, MOST_SLOWDOWN, MOST_SIZE = 0.90, 0.75, 0.10, 1.10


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


class ClangStudy(Study):
    def __init__(self, program: Program, options: Options) -> None:
        super().__init__(program, options)
        self.trainer = self.build("trainer", f"-fprofile-generate={self.folder}/raw")
        self.instrumented = self.build(
            "instrumented", f"-fprofile-use={kept(self.folder / 'ir.profdata', self.train)}")

    def train(self, profile: Path) -> None:
        run(*self.program.words(self.trainer, 1, True))
        run(self.pgokit, "merge", "-o", profile, self.folder / "raw")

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
            self.exact().read_text(),
            run(self.pgokit, "gen", "--binary", self.plain, recording, "--skip-symbolization",
                "--use-offset=0", "-o", "-")))
        exact_sum, our_sum = sum(exact.values()), sum(ours.values())
        return sum(min(exact[at] / exact_sum, ours[at] / our_sum) for at in addresses)


@dataclass
class Result:
    share: float
    size: float
    slowdown: Change | None


def measure_one(study: ClangStudy, rounds: int) -> Result:
    recordings = study.recordings()
    builds = [study.sampled(recording) for recording in recordings]
    best = study.saving(study.instrumented)
    shares = [study.saving(build) / best for build in builds]
    size = max(map(code_size, builds)) / max(map(code_size, (study.plain, study.instrumented)))
    print(f"\n{study.title}: instrumentation saves {best:.1%}\n"
          f"  share {mean(shares):.0%} ({', '.join(f'{share:.0%}' for share in shares)}), "
          f"size {size:.3f}, overlap {mean(map(study.overlap, recordings)):.0%}", flush=True)
    if rounds == 0:
        return Result(mean(shares), size, None)

    def timed(binary: Path) -> list[Word]:
        return study.program.words(binary, TIMED_UNITS, False)
    instrumented, sampled = time_changes(
        timed(study.plain), [[timed(study.instrumented)], list(map(timed, builds))], rounds)
    print(f"  wall time: instrumented {instrumented}, sampled {sampled}", flush=True)
    training = study.training(TRAINING_UNITS)
    recorder = study.options.recorder(study.folder / "timed.data", training)
    slowdown, = time_changes(training, [[recorder]], max(1, rounds // 4))
    print(f"  while recording: {slowdown}", flush=True)
    return Result(mean(shares), size, slowdown)


def report_goals(results: list[Result]) -> None:
    print()
    report_goal("mean share", mean(result.share for result in results), least=MEAN_SHARE)
    report_goal("least share", min(result.share for result in results), least=LEAST_SHARE)
    report_goal("largest size", max(result.size for result in results), most=MOST_SIZE)
    slowdowns = [result.slowdown.middle for result in results if result.slowdown]
    if slowdowns:
        report_goal("most slowdown", max(slowdowns), most=MOST_SLOWDOWN)


def measure(options: Options) -> None:
    results = [measure_one(ClangStudy(program, options), options.rounds)
               for program in options.programs()]
    if results:
        report_goals(results)
