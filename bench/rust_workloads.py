"""A Cargo workspace of real crates, and the raw profiles that cargo-nextest would leave of it."""
import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from frame import output_of

DEBIAN_CRATES = Path("/usr/share/cargo/registry")


class Crate(NamedTuple):
    name: str
    features: tuple[str, ...] = ()
    edition: int = 2018


UNICODE = ("age", "bool", "case", "gencat", "perl", "script", "segment")
CRATES = [
    Crate("regex-syntax", ("unicode", *(f"unicode-{table}" for table in UNICODE))),
    Crate("httparse", ("std",)),
    Crate("semver", ("std",)),
    Crate("rustc-demangle", edition=2015),
]


def has_profile_runtime() -> bool:
    """rustup's compilers have one, and Debian 12's does not."""
    if not shutil.which("rustc"):
        return False
    libraries = Path(output_of("rustc", "--print=target-libdir").decode().strip())
    return any(libraries.glob("libprofiler_builtins*"))


def copy_workspace(folder: Path) -> None:
    """The crates' own manifests would bring in the dependencies of their benchmarks."""
    for crate in CRATES:
        source = max(DEBIAN_CRATES.glob(f"{crate.name}-[0-9]*"))
        shutil.copytree(source, folder / crate.name, dirs_exist_ok=True)
        (folder / crate.name / "Cargo.toml").write_text(
            f'[package]\nname = "{crate.name}"\nversion = "0.0.0"\nedition = "{crate.edition}"\n'
            f"[features]\ndefault = {json.dumps(crate.features)}\n"
            + "".join(f"{feature} = []\n" for feature in crate.features))
    members = json.dumps([crate.name for crate in CRATES])
    (folder / "Cargo.toml").write_text(f"[workspace]\nmembers = {members}\n")


def build_tests(workspace: Path, discarded: Path) -> list[Path]:
    variables = {"RUSTFLAGS": "-Cinstrument-coverage --cap-lints=allow",
                 "LLVM_PROFILE_FILE": str(discarded)}
    messages = subprocess.run(
        ["cargo", "test", "--offline", "--tests", "--no-run", "--message-format=json"],
        cwd=workspace, env={**os.environ, **variables}, check=True, stdout=subprocess.PIPE).stdout
    return [Path(message["executable"]) for message in map(json.loads, messages.splitlines())
            if message.get("executable")]


def make_workspace(folder: Path) -> None:
    """The test executables in `programs`, and in `runs` a raw profile of each test."""
    discarded = folder / "discarded.profraw"
    copy_workspace(folder / "workspace")
    (folder / "programs").mkdir(exist_ok=True)
    for built in build_tests(folder / "workspace", discarded):
        program = shutil.copy(built, folder / "programs")
        listing = subprocess.run([program, "--list", "--format=terse"], check=True, text=True,
                                 capture_output=True, env={"LLVM_PROFILE_FILE": str(discarded)})
        for number, line in enumerate(listing.stdout.splitlines()):
            raw = folder / "runs" / f"{built.name}-{number}.profraw"
            subprocess.run([program, "--exact", line.removesuffix(": test")], capture_output=True,
                           env={"LLVM_PROFILE_FILE": str(raw)})
