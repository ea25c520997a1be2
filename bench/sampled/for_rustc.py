"""How much of the gain of rustc's instrumented PGO a sample profile recovers.

The gain is in instructions executed on an input that was not trained on. The builds follow the
manual's recipe for Cargo, with the crates that Debian packages.
"""
import hashlib
import os
import shutil
from pathlib import Path
from statistics import mean

from programs import HERE, Program, Word, code_size, run
from study import Options, Study, kept, report_goal

MEAN_SHARE = 0.85
PROFILING = ("-Zdebug-info-for-profiling",)
CRATES = ("--offline", "--config", 'source.crates-io.replace-with="debian"',
          "--config", 'source.debian.directory="/usr/share/cargo/registry"')
PROGRAMS = {"markdown": Program("markdown", [], "1", "2", 3000),
            "config": Program("config", [], "1", "2", 2000, is_held_out=True)}


def compiler(pgokit: Path) -> list[Word]:
    """Variables for Cargo. Debian's rustc has no profile runtime, and is given ours."""
    if list(Path(run("rustc", "--print=target-libdir").strip()).glob("libprofiler_builtins*")):
        return []
    return [f"RUSTC={HERE.parents[1]}/examples/cargo/rustc-with-runtime",
            f"PATH={pgokit.parent}{os.pathsep}{os.environ['PATH']}"]


class CargoStudy(Study):
    def build(self, name: str, *flags: Word) -> Path:
        return kept(self.folder / name,
                    lambda path: self.cargo(path, PROFILING if name == "plain" else flags))

    def cargo(self, binary: Path, flags: tuple[Word, ...]) -> None:
        """With --target, build scripts are compiled without the flags."""
        sources = shutil.copytree(HERE / "rust", self.folder / "sources", dirs_exist_ok=True)
        package = sources / self.program.name
        host = run("rustc", "-vV").split("host: ")[1].split()[0]
        run("env", *compiler(self.pgokit), "RUSTC_BOOTSTRAP=1", "CARGO_PROFILE_RELEASE_DEBUG=1",
            "CARGO_ENCODED_RUSTFLAGS=" + "\x1f".join(map(str, flags)),
            "cargo", "build", "--release", "--target", host, *CRATES,
            "--manifest-path", package / "Cargo.toml", "--target-dir", package / "target")
        shutil.copy(package / "target" / host / "release" / self.program.name, binary)

    def instrumented(self) -> Path:
        def train(profile: Path) -> None:
            trainer = self.build("trainer", f"-Cprofile-generate={self.folder}/raw")
            run(*self.program.words(trainer, 1, True))
            run(self.pgokit, "merge", "-o", profile, self.folder / "raw")
        return self.build("instrumented",
                          f"-Cprofile-use={kept(self.folder / 'ir.profdata', train)}")

    def sampled(self, recording: Path) -> Path:
        """Cargo builds again only if the profile's name is new."""
        profile = recording.with_suffix(".prof")
        run(self.pgokit, "gen", "--binary", self.plain, recording, "-o", profile)
        name = f"sampled-{hashlib.sha256(profile.read_bytes()).hexdigest()[:8]}"
        named = shutil.copy(profile, self.folder / f"{name}.prof")
        return self.build(name, *PROFILING, f"-Zprofile-sample-use={named}")


def measure(options: Options) -> None:
    shares = []
    for name in options.chosen(PROGRAMS):
        study = CargoStudy(PROGRAMS[name], options)
        builds = [study.sampled(recording) for recording in study.recordings()]
        best, savings = study.saving(study.instrumented()), list(map(study.saving, builds))
        shares.append(mean(savings) / best)
        size = max(map(code_size, builds)) / code_size(study.instrumented())
        print(f"{study.title}: instrumentation saves {best:.1%}, sampling "
              f"{', '.join(f'{saving:.1%}' for saving in savings)}; "
              f"share {shares[-1]:.0%}, size {size:.2f}", flush=True)
    if shares:
        report_goal("mean share", mean(shares), least=MEAN_SHARE)
