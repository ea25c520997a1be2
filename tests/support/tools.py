"""Running our commands, and LLVM's as the oracle."""
import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PGOKIT_BUILD", ROOT / "build")).resolve()
PGOKIT = BUILD / "pgokit"
RELEASE_FIXTURES = ROOT / "tests" / "fixtures" / "releases"
BRIEF = bool(os.environ.get("PGOKIT_BRIEF"))

# The releases of LLVM that tests build with: a few in `make test`, all in `make test-compilers`.
ALL_COMPILERS = bool(os.environ.get("PGOKIT_ALL_COMPILERS"))
RELEASES = tuple(range(13, 24)) if ALL_COMPILERS else (14, 19, 22)
GCC_RELEASES = tuple(range(12, 17)) if ALL_COMPILERS else (12,)
CONDA = Path(os.environ.get("COMPILERS") or Path.home() / ".cache" / "pgokit-compilers")


def run(*command, status=0, stdin=None, env=None, binary=False, **options):
    """Run a command and check its exit status (None: any but death by a signal)."""
    text = {} if binary else {"encoding": "utf-8", "errors": "surrogateescape"}
    result = subprocess.run([str(word) for word in command], input=stdin, capture_output=True,
                            env={**os.environ, **(env or {})}, timeout=600, **text, **options)
    if status is None:
        assert result.returncode >= 0, result.stderr
    else:
        assert result.returncode == status, result.stderr
    return result


def pgokit(*words, **options):
    return run(PGOKIT, *words, **options)


def compat(*words, **options):
    """Run pgokit under the name llvm-profdata."""
    return run(BUILD / "compat" / "llvm-profdata", *words, **options)


def need(program):
    """The path of a program that `make test` installs where the distribution has it."""
    path = shutil.which(program)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return path


def tracer():
    """The words that start strace on a command of ours. A leak checker cannot work under it."""
    return [need("strace"), "-E", "LSAN_OPTIONS=detect_leaks=0"]


def find_llvm_tool(name, release):
    """The path of a release's tool, from the distribution or from scripts/compilers, or None."""
    return shutil.which(f"{name}-{release}") or shutil.which(CONDA / f"llvm{release}/bin" / name)


def llvm_tool(name, release=22):
    """The same for a tool that the test cannot do without. 23 has only clang and clang++."""
    return find_llvm_tool(name, release) or need(f"{name}-{release}")


def clang_command(release=22, driver="clang"):
    """The words that start a release's compiler, building against this system's libraries."""
    path = llvm_tool(driver, release)
    if not Path(path).is_relative_to(CONDA):
        return [path]
    # conda-forge's Clang would use a C library of its own, older than the one our runtime links.
    return [path, "--no-default-config", f"--target={platform.machine()}-linux-gnu", "--sysroot=/"]


def gcc_command(release, driver="gcc"):
    """The words that start a release of GCC, the system's or that from scripts/compilers."""
    fetched = CONDA / f"gcc{release}/bin/{platform.machine()}-conda-linux-gnu-{driver}"
    return [shutil.which(fetched) or need(f"{driver}-{release}")]


def llvm(*words, release=22, **options):
    """Run the real llvm-profdata."""
    return run(llvm_tool("llvm-profdata", release), *words, **options)


def clang(*words, release=22, **options):
    return run(*clang_command(release), *words, **options)


def matching(folder, pattern):
    """The paths that match, in order. With none, a loop over them would pass, so this fails."""
    paths = sorted(Path(folder).glob(pattern))
    assert paths, f"nothing in {folder} matches {pattern}"
    return paths


def lengthy():
    """Marks the calling test as a sweep, which a brief run skips."""
    if BRIEF:
        pytest.skip("PGOKIT_BRIEF is set, so this sweep did not run")


def shared(relative):
    """A path in the optional data folder beside the checkout. Skips the test without it."""
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        pytest.skip("../shared is absent, so the sweep over its data did not run")
    lengthy()
    return path
