"""How much BOLT gains from sampled profiles, beside what it gains from its own instrumentation.

The gain is in misses of Cachegrind's instruction cache, on an input that was not trained on.
Chance conflicts between lines move a single layout's cut by ten points, so each profile is laid out
several times, with its counts slightly changed.
"""
import hashlib
import json
import random
import re
from pathlib import Path
from statistics import mean

from programs import Program, run, under_valgrind
from study import LINES, Options, Study, kept, report_goal

BOLT = "llvm-bolt-22"
LAYOUT = ("-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions",
          "-split-all-cold")
CACHES = ("--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64")
SIMULATED_UNITS = 0.1
LAYOUTS, JITTER = 4, 0.1
MEAN_SHARE = 0.90
FITS_CACHE = 1e-4  # misses for each instruction, below which only chance conflicts are left


class BoltStudy(Study):
    """The plain build's profile fits the one with relocations, which has the same code."""

    def __init__(self, program: Program, options: Options) -> None:
        super().__init__(program, options)
        self.linked = self.build("bolt-input", *LINES, "-Wl,--emit-relocs")

    def train(self, profile: Path) -> None:
        trainer = self.folder / "bolt-trainer"
        run(BOLT, self.linked, "-instrument", f"-instrumentation-file={profile}", "-o", trainer)
        run(*self.program.words(trainer, 1, True))

    def optimised(self, profile: Path, seed: int) -> Path:
        choose = random.Random(seed)
        text = re.sub(r"\d+$", lambda count: str(round(
            int(count[0]) * choose.uniform(1 - JITTER, 1 + JITTER))), profile.read_text(), 0, re.M)

        def rewrite(path: Path) -> None:
            changed = path.with_suffix(".fdata")
            changed.write_text(text)
            run(BOLT, self.linked, f"-data={changed}", *LAYOUT, "-stale-threshold=0", "-o", path)
        return kept(self.folder / f"bolt-{hashlib.sha256(text.encode()).hexdigest()[:8]}", rewrite)

    def instrumented(self) -> Path:
        return kept(self.folder / "bolt-exact.fdata", self.train)

    def sampled(self, recording: Path) -> Path:
        profile = recording.with_suffix(".fdata")
        run(self.pgokit, "gen", "--format=bolt", "--binary", self.plain, recording, "-o", profile)
        return profile

    def simulate(self, binary: Path) -> tuple[str, int, int]:
        """What a run prints, its instructions and its misses."""
        def write(path: Path) -> None:
            output, log = under_valgrind(self.program.words(binary, SIMULATED_UNITS, False),
                                         "cachegrind", "--cache-sim=yes", *CACHES)
            counts = re.findall(r"^summary: (\d+) (\d+)", log, re.M)[0]
            path.write_text(json.dumps([output, *map(int, counts)]))
        output, instructions, misses = json.loads(
            kept(Path(f"{binary}.misses"), write).read_text())
        return output, instructions, misses

    def cut(self, binary: Path) -> float:
        (wanted, _, before), (output, _, after) = self.simulate(self.linked), self.simulate(binary)
        if output != wanted:
            raise SystemExit(f"{binary} prints another result than {self.linked}")
        return 1 - after / before

    def cuts(self, profile: Path) -> list[float]:
        return [self.cut(self.optimised(profile, seed)) for seed in range(LAYOUTS)]


def described(cuts: list[float]) -> str:
    return f"{mean(cuts):.1%} ({min(cuts):.1%} to {max(cuts):.1%})"


def measure_one(study: BoltStudy) -> float | None:
    _, instructions, misses = study.simulate(study.linked)
    print(f"\n{study.title}: {1000 * misses / instructions:.3f} misses in 1,000 instructions")
    if misses < FITS_CACHE * instructions:
        print("  its code fits the cache", flush=True)
        return None
    best = study.cuts(study.instrumented())
    ours = [cut for recording in study.recordings() for cut in study.cuts(study.sampled(recording))]
    print(f"  instrumentation cuts {described(best)}, samples {described(ours)}")
    if mean(best) <= 0:
        return None
    print(f"  share {mean(ours) / mean(best):.0%}", flush=True)
    return mean(ours) / mean(best)


def measure(options: Options) -> None:
    results = [measure_one(BoltStudy(program, options)) for program in options.programs()]
    shares = [share for share in results if share is not None]
    if shares:
        print()
        report_goal("mean share", mean(shares), least=MEAN_SHARE)
