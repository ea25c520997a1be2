"""How much BOLT gains from sampled profiles, beside what it gains from its own instrumentation.

The gain is in misses of Cachegrind's instruction cache, on an input that was not trained on.
"""
import hashlib
import json
import re
from pathlib import Path
from statistics import mean

from programs import Program, run, under_valgrind
from study import COUNTED_UNITS, LINES, Options, Study, kept, report_goal

BOLT = "llvm-bolt-22"
LAYOUT = ("-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions",
          "-split-all-cold")
CACHES = ("--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64")
MEAN_SHARE = 0.90
FITS_CACHE = 1e-5  # misses for each instruction, below which no layout has anything to cut


class BoltStudy(Study):
    """The plain build's profile fits the one with relocations, which has the same code."""

    def __init__(self, program: Program, options: Options) -> None:
        super().__init__(program, options)
        self.linked = self.build("bolt-input", *LINES, "-Wl,--emit-relocs")

    def train(self, profile: Path) -> None:
        trainer = self.folder / "bolt-trainer"
        run(BOLT, self.linked, "-instrument", f"-instrumentation-file={profile}", "-o", trainer)
        run(*self.program.words(trainer, 1, True))

    def optimised(self, profile: Path) -> Path:
        def rewrite(path: Path) -> None:
            log = run(BOLT, self.linked, f"-data={profile}", *LAYOUT, "-stale-threshold=0",
                      "-o", path)
            Path(f"{path}.log").write_text(log)
        return kept(self.folder / f"bolt-{hashlib.sha256(profile.read_bytes()).hexdigest()[:8]}",
                    rewrite)

    def instrumented(self) -> Path:
        return self.optimised(kept(self.folder / "bolt-exact.fdata", self.train))

    def sampled(self, recording: Path) -> Path:
        profile = recording.with_suffix(".fdata")
        run(self.pgokit, "gen", "--format=bolt", "--binary", self.plain, recording, "-o", profile)
        return self.optimised(profile)

    def simulate(self, binary: Path) -> tuple[str, int, int]:
        """What a run prints, its instructions and its misses."""
        def write(path: Path) -> None:
            output, log = under_valgrind(self.program.words(binary, COUNTED_UNITS, False),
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


def measure_one(study: BoltStudy) -> float | None:
    _, instructions, misses = study.simulate(study.linked)
    print(f"\n{study.title}: {1000 * misses / instructions:.3f} misses in 1,000 instructions")
    if misses < FITS_CACHE * instructions:
        print("  its code fits the cache", flush=True)
        return None
    best = study.cut(study.instrumented())
    cuts = [study.cut(study.sampled(recording)) for recording in study.recordings()]
    print(f"  instrumentation cuts {best:.1%}, samples {', '.join(f'{cut:.1%}' for cut in cuts)}")
    if best <= 0:
        return None
    print(f"  share {mean(cuts) / best:.0%}", flush=True)
    return mean(cuts) / best


def measure(options: Options) -> None:
    results = [measure_one(BoltStudy(program, options)) for program in options.programs()]
    shares = [share for share in results if share is not None]
    if shares:
        print()
        report_goal("mean share", mean(shares), least=MEAN_SHARE)
