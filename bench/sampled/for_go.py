"""What `go build -pgo` gains from pgokit's recordings, beside what it gains from Go's own profiler.

Both watch equally long runs. The gain is in instructions executed on files that were not trained
on, the garbage collector's included.
"""
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from unittest import mock

from programs import HERE, Word, code_size, debian_source, run
from study import RECORDED_SECONDS, Options, kept, kept_count, report_goal

COMPILERS = Path(os.environ.get("COMPILERS") or Path.home() / ".cache" / "pgokit-compilers")
GO = COMPILERS / "go" / "bin" / "go"
DRIVERS = HERE / "go"
HELD_OUT = "xml"  # no constant of pgokit's was chosen by its results
# One thread, and a collector that does not go by the clock, so that counts repeat.
STEADY = {"GOMAXPROCS": "1", "GODEBUG": "gcstoptheworld=1,asyncpreemptoff=1"}


@dataclass
class GoProgram:
    """It takes -cpuprofile=FILE, and then files to work on."""
    module: Path
    package: list[Word]
    training: list[Path]  # up to a second of work
    test: list[Path]

    def build(self, binary: Path, profile: Word) -> None:
        run("env", "CGO_ENABLED=0", "GOTOOLCHAIN=local", GO, "build", "-C", self.module,
            f"-pgo={profile}", "-o", binary, *self.package)


def go_program(name: str, sources: Path) -> GoProgram:
    library = Path(run(GO, "env", "GOROOT").strip()) / "src"
    if name == "gofmt":
        return GoProgram(library, ["cmd/gofmt"], sorted(library.glob("go/types/*.go")),
                         sorted(library.glob("text/template/*.go")) +
                         sorted(library.glob("archive/tar/*.go")))
    if name == "xml":
        pages = library.parent / "doc"
        return GoProgram(DRIVERS, [DRIVERS / "main.go", DRIVERS / "xml.go"],
                         [pages / "go_spec.html"] * 20, [pages / "asm.html"] * 40)
    module = debian_source("golang-github-yuin-goldmark", sources)
    return GoProgram(module, [DRIVERS / "main.go", DRIVERS / "markdown.go"],
                     [module / "README.md", module / "_benchmark" / "go" / "_data.md"] * 10,
                     sorted(library.glob("cmd/compile/**/*.md")) * 8)


class GoStudy:
    def __init__(self, name: str, options: Options) -> None:
        self.program, self.options = go_program(name, options.folder / "sources"), options
        self.folder = options.folder / name
        self.folder.mkdir(parents=True, exist_ok=True)
        self.plain = kept(self.folder / "plain", lambda path: self.program.build(path, "off"))

    def training(self, units: float, *flags: str) -> list[Word]:
        return [self.plain, *flags, *self.program.training * round(units)]

    def own_profile(self, number: int) -> Path:
        def train(path: Path) -> None:
            before = os.times().children_user
            run(*self.training(1))
            units = RECORDED_SECONDS / (os.times().children_user - before)
            run(*self.training(units, f"-cpuprofile={path}"))
        return kept(self.folder / f"own-{number}.pgo", train)

    def our_profile(self, number: int) -> Path:
        recording = self.options.recording(self.folder, number, self.training)
        profile = recording.with_suffix(".pgo")
        run(self.options.pgokit, "gen", "--format=go", "--binary", self.plain, recording,
            "-o", profile)
        return profile

    def build(self, profile: Path) -> Path:
        name = f"{profile.stem}-{hashlib.sha256(profile.read_bytes()).hexdigest()[:8]}"
        return kept(self.folder / name, lambda path: self.program.build(path, profile))

    def count(self, binary: Path) -> tuple[str, int]:
        with mock.patch.dict(os.environ, STEADY):
            return kept_count(binary, [binary, *self.program.test])

    def report(self, title: str, profiles: list[Path]) -> float:
        """Gives the mean saving."""
        builds, savings = list(map(self.build, profiles)), []
        for build in builds:
            (wanted, before), (output, after) = self.count(self.plain), self.count(build)
            if output != wanted:
                raise SystemExit(f"{build} prints another result than {self.plain}")
            savings.append(1 - after / before)
        each = ", ".join(f"{saving:.1%}" for saving in savings)
        size = max(map(code_size, builds)) / code_size(self.plain)
        print(f"  {title} saves {mean(savings):.1%} ({each}), size {size:.3f}", flush=True)
        return mean(savings)


def measure(options: Options) -> None:
    shares, numbers = [], range(options.recordings)
    for name in options.chosen(["gofmt", "goldmark", HELD_OUT]):
        run(HERE.parents[1] / "scripts" / "compilers", "go")
        study = GoStudy(name, options)
        print(f"\n{name}{' (held out)' * (name == HELD_OUT)}:", flush=True)
        own = study.report("Go's own profile", list(map(study.own_profile, numbers)))
        shares.append(study.report("pgokit's", list(map(study.our_profile, numbers))) / own)
    if shares:
        print()
        report_goal("least share", min(shares), least=1)
