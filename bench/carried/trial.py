"""The builds of one pair, and their runs. All that does not depend on `carry` is kept."""
import hashlib
import os
import subprocess
from pathlib import Path
from typing import Sequence

from pairs import Pair, Release
from programs import Word, run
from study import kept, kept_count


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:8]


class Version:
    """One release of a pair. Pairs that have it in common share its builds."""

    def __init__(self, pair: Pair, release: Release, pgokit: Path, folder: Path) -> None:
        self.pair, self.release, self.pgokit = pair, release, pgokit
        self.folder = folder / f"{pair.name.partition('-')[0]}-{release.name}"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.source = kept(self.folder / "source", release.fetch)
        self.training, self.test = pair.inputs(self.folder)
        self.flag = "-C" if release.is_rust else "-f"
        self.title = (f"{pair.name} {pair.old.name} to {pair.new.name}" +
                      " (held out)" * pair.is_held_out)

    def build(self, name: str, *flags: Word, launcher: Sequence[Word] = ()) -> Path:
        """What the compilers printed is kept beside it."""
        def make(binary: Path) -> None:
            messages = ""
            unstable = {"RUSTC_BOOTSTRAP": "1" for flag in flags if str(flag).startswith("-Z")}
            for command in self.release.commands(self.source, binary, flags):
                result = subprocess.run([*launcher, *command], cwd=self.source, text=True,
                                        env=os.environ | unstable, capture_output=True)
                if result.returncode != 0:
                    raise SystemExit(f"cannot build {binary}:\n{result.stderr}")
                messages += result.stderr
            Path(f"{binary}.log").write_text(messages)
        return kept(self.folder / name, make)

    def trainer(self) -> Path:
        return self.build("trainer", f"{self.flag}profile-generate={self.folder}/raw",
                          launcher=[self.pgokit, "map", "-o", self.folder / "app.map", "--"])

    def map(self) -> Path:
        self.trainer()
        return self.folder / "app.map"

    def profile(self) -> Path:
        def train(path: Path) -> None:
            run(self.trainer(), self.training, self.pair.rounds)
            run(self.pgokit, "merge", "-o", path, self.folder / "raw")
        return kept(self.folder / "ir.profdata", train)

    def optimised(self, profile: Path) -> Path:
        return self.build(f"pgo-{digest(profile)}", f"{self.flag}profile-use={profile}")

    def saving(self, binary: Path) -> float:
        """In instructions, on an input that was not trained on."""
        (wanted, before), (output, after) = (
            kept_count(path, [path, self.test, self.pair.rounds])
            for path in (self.build("plain"), binary))
        if output != wanted:
            raise SystemExit(f"{binary} prints another result than the plain build")
        return 1 - after / before
