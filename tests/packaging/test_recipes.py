"""The recipes of docs/guides/build-systems.md, run with the real build systems and compilers."""
import re
from pathlib import Path

import pytest
from support import installed
from support.installed import FRESH, rust_environment
from support.sampling import need_sampling, needs_x86
from support.tools import need, run


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return installed.install(tmp_path_factory.mktemp("prefix"))


def test_make_with_llvm_profdata(prefix):
    folder = installed.copy_examples() / "make"
    compat = run(prefix / "bin" / "pgokit", "compat-dir").stdout.strip()
    run("make", f"CC={need('clang-22')}", "CFLAGS=-O2 -Werror -save-temps", cwd=folder,
        env={**FRESH, "LLVM_PROFDATA": f"{compat}/llvm-profdata"})
    assert run(folder / "primes", 100).stdout == "25\n"
    assert '.section\t.text.hot.' in (folder / "divide.s").read_text()


def test_cargo():
    need("cargo")
    crate = installed.copy_examples() / "cargo"
    # Emitting IR implies one unit of code, and the names of local functions depend on the units.
    result = run("./run", cwd=crate, env={
        **rust_environment(), "CARGO_NET_OFFLINE": "true",
        "CARGO_TARGET_DIR": str(crate / "target"), "RUSTFLAGS": "--emit=llvm-ir",
        "CARGO_PROFILE_RELEASE_CODEGEN_UNITS": "1"})
    assert "no profile data" not in result.stderr and "mismatch" not in result.stderr
    assert run(crate / "target/release/primes", 100).stdout == "25\n"
    code, = crate.glob("target/release/deps/*.ll")
    assert '"function_entry_count", i64 1000}' in code.read_text()


@needs_x86
def test_cargo_from_a_recording():
    need("cargo")
    need_sampling()
    crate = installed.copy_examples() / "cargo"
    run("./run-sampled", cwd=crate, env={
        **rust_environment(), "CARGO_NET_OFFLINE": "true",
        "CARGO_TARGET_DIR": str(crate / "target"), "RUSTFLAGS": "--emit=llvm-ir"})
    assert run(crate / "target/release/primes", 100).stdout == "25\n"
    code = max(crate.glob("target/release/deps/*.ll"), key=lambda path: path.stat().st_mtime)
    assert "SampleProfile" in code.read_text()
    # Of the numbers that reach the loop, few are prime, and those divide many times.
    weights = re.findall(r'"branch_weights", i32 (\d+), i32 (\d+)', code.read_text())
    assert any(int(a) + int(b) > 10000 and min(int(a), int(b)) * 20 < max(int(a), int(b))
               for a, b in weights)


def test_coverage_of_c_and_rust_from_different_releases():
    release = int(re.search(r"LLVM version: (\d+)", run(need("rustc"), "-vV").stdout)[1])
    if release > 22:
        pytest.skip("rustc is newer than llvm-cov")
    script = installed.copy_examples() / "mixed-coverage" / "run"
    result = run(script, env={**rust_environment(), "LLVM_COV": need("llvm-cov-22"),
                              "CC": need("clang-14" if release >= 18 else "clang-22")})
    assert "mismatched data" not in result.stderr
    assert len({path.read_bytes()[8] for path in Path("raw").iterdir()}) == 2
    assert re.search(r"divide\.c .* 100\.00%", result.stdout)
    assert re.search(r"main\.rs .* 100\.00%", result.stdout)
    lines = run("llvm-cov-22", "show", "-instr-profile=primes.profdata", "primes", "-object",
                "libdivide.so").stdout
    assert re.search(r"\| +25\| +count \+= 1;", lines)
    assert re.search(r"\| +73\| +return 0;", lines)
