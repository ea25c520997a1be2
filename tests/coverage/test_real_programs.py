"""Programs that people wrote, from each compiler and in each container, beside llvm-cov 22."""
import json
import shutil
from pathlib import Path

import pytest
from support import containers
from support.coverage import (COVERAGE, assert_agrees, assert_pages_agree, build, generated,
                              llvm_cov, our_cov, profile_of)
from support.instr import write
from support.tools import (ALL_COMPILERS, RELEASES, clang_command, compat, find_llvm_tool, llvm,
                           llvm_tool, need, pgokit, run)

ALL = ("-show-line-counts-or-regions", "-show-expansions", "-show-mcdc", "-show-branches=count")
AS_22 = {"PGOKIT_FOR": "22"}

every_compiler = pytest.mark.skipif(not ALL_COMPILERS, reason="slow; see make test-compilers")


def assert_all_agree(*inputs):
    assert "TOTAL" in assert_agrees("report", *inputs, "-show-mcdc-summary")
    assert_agrees("export", *inputs, env=AS_22)
    assert_agrees("show", *inputs, *ALL)
    return assert_agrees("export", "-format=lcov", *inputs)


@every_compiler
def test_c():
    source = Path("/usr/share/duktape")
    main = write("main.c", '#include "duktape.h"\nint main(void) { duk_eval_string('
                 'duk_create_heap_default(), "JSON.stringify([3, 1, 2].sort())"); return 0; }')
    program = build("duk", "-fcoverage-mcdc", f"-I{source}", source / "duktape.c", main, "-lm")
    inputs = [program, f"-instr-profile={profile_of(program)}"]
    assert_agrees("export", "-format=lcov", *inputs)
    assert_agrees("export", "-skip-expansions", *inputs)
    assert_agrees("show", *inputs, *ALL)


@every_compiler
def test_cpp():
    source = Path("/usr/src/googletest/googletest")
    run(*clang_command(driver="clang++"), *COVERAGE, "-fcoverage-mcdc", f"-I{source}",
        f"-I{source}/include", source / "src/gtest-all.cc", source / "src/gtest_main.cc",
        source / "samples/sample6_unittest.cc", "-o", "samples")
    inputs = ["samples", f"-instr-profile={profile_of(Path('samples').resolve())}"]
    assert_all_agree(*inputs)
    assert_pages_agree("show", *inputs, *ALL, "-format=html", "-Xdemangler=c++filt")


RUST = """\
macro_rules! twice { ($e:expr) => { $e + $e }; }
fn largest<T: PartialOrd + Copy>(items: &[T]) -> Option<T> {
    let mut best = *items.first()?;
    for &item in items { if item > best { best = item; } }
    Some(best)
}
#[derive(Debug, PartialEq)]
enum Shape { Dot, Line(u32) }
#[allow(dead_code)]
fn unused() -> u32 { twice!(2) }
fn main() {
    let size = |s: &Shape| match s { Shape::Dot => 0, Shape::Line(n) if *n > 9 => 9, _ => 1 };
    assert_eq!(largest(&[1, 5, 2]), Some(twice!(2) + size(&Shape::Line(3))));
    assert!(largest::<f64>(&[]).is_none() && Shape::Dot != Shape::Line(1));
}
"""


def test_rust():
    built = run(need("rustc"), "-Cinstrument-coverage", write("main.rs", RUST), status=None)
    if "profiler_builtins" in built.stderr:
        pytest.skip("this rustc has no profile runtime")
    program = Path("main").resolve()
    assert "largest" in assert_all_agree(program, f"-instr-profile={profile_of(program)}")


def shape_of(value, path=""):
    """The keys, the lengths of the records, and the version."""
    if isinstance(value, dict):
        return {part for key, item in value.items() for part in shape_of(item, f"{path}/{key}")}
    if isinstance(value, list) and value and type(value[0]) is int:
        return {(path, len(value))}
    if isinstance(value, list):
        return {path}.union(*(shape_of(item, path) for item in value))
    return {(path, value) if path == "/version" else path}


@pytest.mark.parametrize("release", sorted({*RELEASES} - {22}))
def test_each_release(release):
    """The numbers are LLVM 22's, and the JSON has the layout of the release's own llvm-cov."""
    inputs = generated(release, *["-fcoverage-mcdc"] * (18 <= release <= 22), release=release)
    if release > 22:
        assert json.loads(our_cov("export", *inputs).stdout)["version"] == "3.1.0"
        compat("merge", inputs[-1].split("=")[1], "--for=22", "-o", "older")
        inputs[-1] = "-instr-profile=older"
    assert_all_agree(*inputs)
    if find_llvm_tool("llvm-cov", release):
        words = ["export", *inputs, "-skip-expansions"]
        assert (shape_of(json.loads(our_cov(*words).stdout)) ==
                shape_of(json.loads(llvm_cov(*words, release=release).stdout)))


DECIDES = """\
static int same(int x) { return x; }
int decide(int a, int b, int c) { return a && %s; }
int main(void) { decide(0, 0, 0); decide(1, 0, 0); decide(1, 1, 0); return 0; }
"""


def decisions_of(*inputs):
    export = json.loads(our_cov("export", *inputs, env=AS_22).stdout)["data"][0]
    return [(record[9], [(vector["conditions"], vector["result"]) for vector in record[10]])
            for file in export["files"] for record in file["mcdc_records"]]


@every_compiler
def test_a_decision_within_a_decision():
    """Clang 23 is the first to instrument those, and it comes without an llvm-cov."""
    program = build("app", "-fcoverage-mcdc", write("a.c", DECIDES % "same(b || c)"), release=23)
    assert decisions_of(program, f"-instr-profile={profile_of(program)}") == [
        ([True, True], [([False, None], False), ([True, False], False), ([True, True], True)]),
        ([True, False], [([False, False], False), ([True, None], True)])]


@every_compiler
def test_the_decisions_of_clang_18_beside_a_newer_one():
    """The two number their test vectors differently, and the profile has only one version."""
    programs = [build(f"app{release}", "-fcoverage-mcdc", f"-Ddecide=decide{release}",
                      write(f"{release}.c", DECIDES % "(b || c)"), release=release)
                for release in (18, 19)]
    old, new = decisions_of(programs[0], "-object", programs[1],
                            f"-instr-profile={profile_of(*programs)}")
    assert old == new and old[0] == [True, True, False]


def test_the_version_of_the_json_can_be_chosen():
    program = build("app", write("a.c", DECIDES % "b"), release=19)
    words = ["export", program, f"-instr-profile={profile_of(program)}"]
    Path("llvm-cov-22").symlink_to(our_cov("--version").args[0])
    results = [our_cov(*words), our_cov(*words, env={"PGOKIT_FOR": "clang-21"}),
               run("./llvm-cov-22", *words)]
    assert [json.loads(r.stdout)["version"] for r in results] == ["2.0.1", "3.0.1", "3.1.0"]
    assert "PGOKIT_FOR" in our_cov(*words, env={"PGOKIT_FOR": "gcc"}, status=1).stderr


def test_binary_correlation_and_look_up_by_build_id():
    program = build("app", "-mllvm", "-profile-correlate=binary", "-Wl,--build-id=0x0123abcd",
                    write("a.c", DECIDES % "b"))
    run(program, env={"LLVM_PROFILE_FILE": "raw"})
    pgokit("merge", "raw", "--binary-file=app", "-o", "profile")
    assert "FNDA:3,decide" in assert_all_agree(program, "-instr-profile=profile")
    by_id = ["export", "-format=lcov", "-instr-profile=profile", "-debug-file-directory=ids"]
    assert "Missing binary ID: 0123abcd" in our_cov(*by_id, "-check-binary-ids", status=1).stderr
    write("ids/.build-id/01/23abcd.debug", program.read_bytes())
    assert "FNDA:3,decide" in assert_agrees(*by_id, "-check-binary-ids")


def test_containers():
    source = write("a.c", DECIDES % "b")
    native = build("native", source)
    profile = f"-instr-profile={profile_of(native)}"
    targets = [containers.WINDOWS, containers.MACOS_X86, containers.MACOS_ARM, containers.WASM]
    # The runtime for Windows puts a byte before the names.
    marker = write("marker.c", "#ifdef _WIN32\n"
                   'const char a __attribute__((section(".lprfn$A"))) = 0;\n#endif\n')
    linked = [containers.link(target, f"{target}.exe", [source, marker], *COVERAGE)
              for target in targets]
    objects = [containers.compile_for(target, source, *COVERAGE, output=f"{target}.o")
               for target in [containers.LINUX, "powerpc-linux-gnu", *targets[:3]]]
    our_cov("convert-for-testing", native, "-o", "native.covmapping")
    others = [containers.archive("lib.a", objects[0]), "native.covmapping",
              containers.archive("thin.a", "--thin", objects[0])]
    for words in [*([path] for path in linked + objects + others),
                  [containers.lipo("both", *linked[1:3]), "-arch=arm64"]]:
        assert "FNDA:3,decide" in assert_agrees("export", "-format=lcov", profile, *words)


def test_relative_paths_and_the_directory_of_the_compilation():
    write("src/a.c", DECIDES % "b")
    shutil.copy("src/a.c", "a.c")
    for source in "src/a.c", "a.c":
        program = build("app", "-fcoverage-compilation-dir=.", source)
        inputs = [program, f"-instr-profile={profile_of(program)}"]
        assert f"SF:{source}" in assert_all_agree(*inputs)
        assert_pages_agree("show", *inputs, f"-compilation-dir={Path.cwd()}/src/..")


def test_a_small_program_in_a_large_profile():
    """Its functions are then looked up one by one."""
    program = build("app", write("a.c", DECIDES % "b"))
    others = write("others", ":fe\n" + "".join(f"f{n}\n1\n1\n1\n\n" for n in range(2000)))
    llvm("merge", profile_of(program), others, "-o", "large")
    assert "FNDA:3,decide" in assert_all_agree(program, "-instr-profile=large")


def test_gcov_is_handed_to_the_next_llvm_cov():
    ours = Path(our_cov("--version").args[0])
    theirs = Path(llvm_tool("llvm-cov")).resolve().parent
    wrapper = write("wrapper/llvm-cov", f'#!/bin/sh\nexec {ours} "$@"\n').resolve()
    wrapper.chmod(0o755)
    run(*clang_command(), "--coverage", write("a.c", DECIDES % "b"), "-o", "a")
    run("./a")
    path = f"{ours.parent}:{wrapper.parent}"
    result = our_cov("gcov", next(Path().glob("*.gcda")), env={"PATH": f"{path}:{theirs}"})
    assert "Lines executed:100.00%" in result.stdout
    assert "no other llvm-cov" in our_cov("gcov", "a.c", env={"PATH": path}, status=1).stderr
