"""What the consumers' benchmarks share: options, kept files, recordings and counts."""
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Iterable

from programs import Program, Word, count_instructions, exact_counts, programs, run

LINES = ("-gline-tables-only", "-fdebug-info-for-profiling")
RECORDED_SECONDS = 17  # of the program alone, so below 20 with the recording's cost
COUNTED_UNITS = 0.25


def kept(path: Path, make: Callable[[Path], object]) -> Path:
    """`make` writes the file unless an earlier run has."""
    done = Path(f"{path}.done")
    if not done.exists():
        make(path)
        done.touch()
    return path


def kept_count(binary: Path, words: list[Word]) -> tuple[str, int]:
    """What `words`, a run of `binary`, print, and how many instructions they execute."""
    path = kept(Path(f"{binary}.json"),
                lambda path: path.write_text(json.dumps(count_instructions(words))))
    output, instructions = json.loads(path.read_text())
    return output, instructions


def report_goal(title: str, value: float, least: float = -1, most: float = 100) -> None:
    goal = f"at least {least:.0%}" if least >= 0 else f"at most {most:.0%}"
    print(f"{title:16}{value:6.1%}  {'meets' if least <= value <= most else 'MISSES'} {goal}")


@dataclass
class Options:
    pgokit: Path
    folder: Path  # of all that is kept
    source: str
    recordings: int
    rounds: int
    names: list[str]  # of the programs to measure; none for all
    offered: set[str] = field(default_factory=set)

    def chosen(self, names: Iterable[str]) -> list[str]:
        """Those of a consumer's programs that the command line asks for."""
        names = list(names)
        self.offered.update(names)
        return [name for name in names if name in self.names or not self.names]

    def programs(self) -> list[Program]:
        """The chosen programs in C and C++."""
        known = {program.name: program for program in programs(self.folder / "sources")}
        found = []
        for name in self.chosen(known):
            if isinstance(training := known[name].training, Path) and not training.exists():
                print(f"{name} is left out, as its scripts are in ../shared, which is absent")
            else:
                found.append(known[name])
        return found

    def recorder(self, output: Path, words: list[Word]) -> list[Word]:
        return [self.pgokit, "record", f"--source={self.source}", "-o", output, "--", *words]

    def recording(self, folder: Path, number: int, words: Callable[[float], list[Word]]) -> Path:
        """A kept recording of about 17 s. `words` gives the command for so many units of work."""
        def record(path: Path) -> None:
            before = os.times().children_user
            run(*words(1))
            run(*self.recorder(path, words(RECORDED_SECONDS / (os.times().children_user - before))))
        return kept(folder / f"{self.source}-{number}.data", record)


class Study:
    """A program's plain build by Clang, with its recordings and exact counts."""

    def __init__(self, program: Program, options: Options) -> None:
        self.program, self.options, self.pgokit = program, options, options.pgokit
        self.folder = options.folder / program.name
        self.folder.mkdir(parents=True, exist_ok=True)
        self.plain = self.build("plain", *LINES)
        self.title = program.name + " (held out)" * program.is_held_out

    def build(self, name: str, *flags: Word) -> Path:
        return kept(self.folder / name, lambda path: self.program.build(path, *flags))

    def training(self, units: float) -> list[Word]:
        return self.program.words(self.plain, units, True)

    def exact(self) -> Path:
        return kept(self.folder / "exact.counts",
                    lambda path: path.write_text(exact_counts(self.training(COUNTED_UNITS))))

    def recordings(self) -> list[Path]:
        return [self.options.recording(self.folder, number, self.training)
                for number in range(self.options.recordings)]

    def count(self, binary: Path) -> tuple[str, int]:
        return kept_count(binary, self.program.words(binary, COUNTED_UNITS, False))

    def saving(self, binary: Path) -> float:
        (wanted, before), (output, after) = self.count(self.plain), self.count(binary)
        if output != wanted:
            raise SystemExit(f"{binary} prints another result than {self.plain}")
        return 1 - after / before
