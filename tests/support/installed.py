"""Installing the build under test outside the checkout, and building against it."""
import os
import shutil
from pathlib import Path

from .tools import BUILD, ROOT, need, run

# What an outer make, or a developer's shell, would otherwise hand to the builds in these tests.
FRESH = {"MAKEFLAGS": "", "MAKELEVEL": "0", "CFLAGS": "", "LDFLAGS": "", "DESTDIR": "",
         "RUSTFLAGS": ""}


def install(prefix):
    run("cmake", "--install", BUILD, "--prefix", prefix, env=FRESH)
    return prefix


def path_with(*directories):
    return os.pathsep.join([*map(str, directories), os.environ["PATH"]])


def copy_examples():
    return Path(shutil.copytree(ROOT / "examples", "examples")).resolve()


def configure(source, prefix, *words, compiler="clang-22", **options):
    return run("cmake", "-S", source, "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}",
               f"-DCMAKE_C_COMPILER={need(compiler)}", *words, env=FRESH, **options)


def build(*words, **options):
    return run("cmake", "--build", "build", *words, env=FRESH, **options).stdout


def rust_environment():
    """With the compiler in RUSTC. Debian's has no profile runtime, and is given ours."""
    env = {**FRESH, "PATH": path_with(BUILD), "RUSTC": need("rustc")}
    libraries = Path(run("rustc", "--print=target-libdir").stdout.strip())
    if not list(libraries.glob("libprofiler_builtins*")):
        env["RUSTC"] = str(ROOT / "examples" / "cargo" / "rustc-with-runtime")
    return env
