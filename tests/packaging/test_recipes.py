"""The recipes of docs/guides/build-systems.md, run with the real build systems and compilers."""
import json
import re
import time
from pathlib import Path

import pytest
from support import installed
from support.installed import FRESH, build, configure, rust_environment
from support.tools import need, run


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return installed.install(tmp_path_factory.mktemp("prefix"))


def edit(path, old, new):
    time.sleep(0.02)  # a later time stamp than the last build's
    path.write_text(path.read_text().replace(old, new))


def entry_count(source, target):
    """What Clang takes from the profile when it compiles `source` as the build does."""
    entry, = (e for e in json.loads(Path("build/compile_commands.json").read_text())
              if e["file"].endswith(source) and f"/{target}.dir/" in e["command"])
    code = run("sh", "-c", entry["command"].replace(" -c ", " -Werror -S -emit-llvm ") + " -o-",
               cwd=entry["directory"]).stdout
    return int(re.search(r'"function_entry_count", i64 (\d+)', code)[1])


def steps(log):
    """What a build did, in its order."""
    return [next(filter(None, found)) for found in
            re.findall(r"object \S*/(\w+)\.dir/|(Training)", log)]


@pytest.mark.parametrize("generator", ["Unix Makefiles", "Ninja"])
def test_the_cmake_module_redoes_just_what_a_change_needs(prefix, generator):
    need("ninja")
    source = installed.copy_examples() / "cmake"
    edit(source / "CMakeLists.txt", "TRAIN 1000", "TRAIN 1000 DEPENDS input")
    (source / "input").write_text("old")
    configure(source, prefix, "-G", generator, "-DCMAKE_BUILD_TYPE=Release",
              "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    first = steps(build("-j4"))
    assert set(first[:2]) == {"divide_instrumented", "primes_instrumented"}
    assert first[2] == "Training" and set(first[3:]) == {"divide", "primes"}
    assert run("build/primes", 100).stdout == "25\n"
    assert b"__llvm_prf" not in Path("build/primes").read_bytes()
    assert (entry_count("main.c", "primes"), entry_count("divide.c", "divide")) == (2, 1100)
    assert steps(build()) == []

    edit(source / "input", "old", "new")
    assert sorted(steps(build())) == ["Training", "divide", "primes"]
    edit(source / "main.c", "number = 0", "number = 50")
    assert sorted(steps(build())) == ["Training", "divide", "primes", "primes_instrumented"]
    assert entry_count("divide.c", "divide") == 1000
    assert steps(build()) == []


@pytest.mark.parametrize("kind", ["SHARED", "OBJECT"])
def test_the_cmake_module_copies_what_a_target_is_given(prefix, kind):
    source = installed.copy_examples() / "cmake"
    (source / "divide" / "CMakeLists.txt").write_text(f"""
        add_library(divide {kind} divide.c)
        add_library(my::divide ALIAS divide)
        set_source_files_properties(divide.c PROPERTIES COMPILE_DEFINITIONS LEAST=2)
        target_compile_definitions(divide INTERFACE BASE=10)""")
    edit(source / "divide" / "divide.c", ">= 2", ">= LEAST")
    edit(source / "main.c", "NULL, 10) : 0, count = 0", "NULL, BASE) : 0, count = LATE")
    (source / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.10)
        project(primes C)
        find_package(pgokit REQUIRED)
        add_subdirectory(divide)
        add_executable(primes main.c)
        pgokit_optimize(primes LIBRARIES my::divide WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}
                        COMMAND sh train $<TARGET_FILE:primes_instrumented> TRAIN)
        target_link_libraries(primes PRIVATE $<$<BOOL:1>:my::divide>)
        target_compile_definitions(primes PRIVATE LATE=0)""")
    (source / "train").write_text('"$1" 30 && "$1" 40')
    configure(source, prefix, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    build()
    assert (entry_count("main.c", "primes"), entry_count("divide.c", "divide")) == (3, 70)


def test_the_cmake_module_explains_mistakes(prefix):
    source = installed.copy_examples() / "cmake"
    assert "needs Clang" in configure(source, prefix, compiler="gcc", status=1).stderr
    edit(source / "CMakeLists.txt", " TRAIN 100 TRAIN 1000", "")
    assert "say how to train" in configure(source, prefix, "--fresh", status=1).stderr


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
