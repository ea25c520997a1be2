"""Real compilers make of our profile what they make of their own tool's."""
import json
import re
import shutil
from pathlib import Path

import pytest
from support import heap
from support.installed import rust_environment
from support.instr import write
from support.tools import (ALL_COMPILERS, RELEASES, clang, find_llvm_tool, llvm, llvm_tool,
                           matching, pgokit, run, shared)

# Two functions are long enough for their front-end hashes to be digests.
PROGRAM = r"""
#include <stdlib.h>
#include <string.h>
static int twice(int x) { return x < 0 || x > 500 ? x : 2 * x; }
static int third(int x) { return x / 3; }
static int (*volatile pick[])(int) = {twice, third, abs};
static char buffer[2][600];
int never(int x) { return x + 1; }
int long_one(int x)
{
    if (x > 3 && x % 2)
        return x * 3;
    switch (x) {
    case 1: return 4;
    case 2: return 9;
    }
    return x / 2;
}
int (*volatile later)(int) = long_one;
int main(int argc, char **argv)
{
    int limit = argc > 1 ? atoi(argv[1]) : 0, sum = later(argc) + later(5);
    for (int i = 0; i < limit; i++) {
        if (i % 97 == 0 && (sum & 1))
            sum += 3;
        sum += pick[i % 50 ? 0 : i % 100 ? 1 : 2](i);
        memcpy(buffer[0], buffer[1], i % 16 ? 8 : i % 600);
        switch (i & 31) {
        case 0: sum ^= buffer[0][i % 600]; break;
        case 7: sum >>= 1; break;
        }
    }
    return sum == 12345;
}
"""


def train(*runs, program="./trainer"):
    for i, arguments in enumerate(runs):
        run(program, *arguments, env={"LLVM_PROFILE_FILE": f"raw/{i}.profraw"})
    return matching("raw", "*")


def object_file(profile, flag, *sources, release=22):
    clang("-O2", "-c", "-Werror", f"{flag}={profile}", *sources, "-o", "a.o", release=release)
    return Path("a.o").read_bytes()


KINDS = {"ir": ("-fprofile-generate", "-fprofile-use"),
         "front-end": ("-fprofile-instr-generate", "-fprofile-instr-use")}
COVERAGE = ("-fprofile-instr-generate", "-fcoverage-mapping")
CALLS = {"main": 2, "twice": 42140, "third": 430, "long_one": 4}  # in the runs of `trained`


def trained(release, *flags, source=PROGRAM):
    Path("a.c").write_text(source)
    clang(*flags, "-Wl,--build-id", "a.c", "-o", "trainer", release=release)
    return train([3000], [40000])


def quiet_merge(*words, output="ours"):
    assert pgokit("merge", *words, "-o", output).stderr == ""
    return output


def entry_counts(profile, flag, release):
    """What the compiler itself found in the profile; None if it refuses the file."""
    result = clang("-O2", "-fno-inline", "-S", "-emit-llvm", f"{flag}={profile}", "a.c", "-o", "-",
                   release=release, status=None)
    if result.returncode:
        assert "unsupported instrumentation profile format version" in result.stderr
        return None
    found = dict(re.findall(r'^(!\d+) = !{!"function_entry_count", i64 (\d+)', result.stdout, re.M))
    functions = re.findall(r"^define .*?@(\w+)\(.* !prof (!\d+)", result.stdout, re.M)
    return {name: int(found[node]) for name, node in functions if int(found[node])}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("release", RELEASES)
def test_clang_builds_the_same_object_with_no_setting(release, kind):
    generate, use = KINDS[kind]
    inputs = trained(release, "-O2", "-fno-inline", generate)

    def built(profile):
        return object_file(profile, use, "-fno-inline", "-Wno-profile-instr-unprofiled", "a.c",
                           release=release)

    for flags in [], ["--sparse"]:
        assert entry_counts(quiet_merge(*flags, "raw"), use, release) == CALLS
        expected = built("ours")
        if find_llvm_tool("llvm-profdata", release):
            llvm("merge", *flags, *inputs, "-o", "theirs", release=release)
            assert built("theirs") == expected
        # By every other road, the same counts reach the compiler.
        quiet_merge(*flags, inputs[0], output="part")
        quiet_merge(*flags, "part", inputs[1], output="part")
        quiet_merge(*flags, "--text", "raw", output="text")
        quiet_merge(*flags, "text", output="from-text")
        quiet_merge(*flags, "raw", f"--for=clang-{release}", output="named")
        for profile in "part", "from-text", "named":
            assert built(profile) == expected, profile


@pytest.mark.parametrize("release", RELEASES)
def test_llvm_cov_exports_the_same_with_no_setting(release):
    inputs = trained(release, *COVERAGE, *["-fcoverage-mcdc"] * (release >= 18))
    for flags in [], ["--sparse"]:
        quiet_merge(*flags, "raw")
        if not find_llvm_tool("llvm-cov", release):
            assert entry_counts("ours", "-fprofile-instr-use", release) == CALLS
            continue
        llvm("merge", *flags, *inputs, "-o", "theirs", release=release)
        ours, theirs = (run(llvm_tool("llvm-cov", release), "export", "trainer",
                            f"-instr-profile={profile}").stdout for profile in ("ours", "theirs"))
        assert ours == theirs and '"count":42140' in ours
        assert ('"mcdc_records":[[' in ours) == (release >= 18)


@pytest.mark.parametrize("release", RELEASES)
def test_a_program_with_no_long_function_serves_every_compiler(release):
    trained(release, *COVERAGE, source="int main(void) { return 0; }")
    assert entry_counts(quiet_merge("raw"), "-fprofile-instr-use", release) == {"main": 2}


@pytest.mark.parametrize("release", [r for r in RELEASES if r >= 15])
def test_clang_marks_the_same_allocations_with_no_setting(release, tmp_path):
    """MemProf profiles are written from 14 on, merged from 15 on and used from 17 on."""
    raw = heap.build(tmp_path, "prog", "-no-pie", "-Wl,-z,noseparate-code", release=release)("raw")
    words = [raw, "--profiled-binary=prog"]
    quiet_merge(*words)
    quiet_merge("ours", output="again")
    profiles = ["ours", "again"]
    if find_llvm_tool("llvm-profdata", release):
        llvm("merge", *words, "-o", "theirs", release=release)
        profiles.append("theirs")
        llvm("show", "ours", release=release)
        ours, theirs = (pgokit("merge", p, "--for=llvm-22", binary=True).stdout
                        for p in ("ours", "theirs"))
        assert ours == theirs
    if release >= 17:
        codes = {heap.compiled(tmp_path, profile, release) for profile in profiles}
        assert len(codes) == 1 and '"cold"' in codes.pop()


PAIRS = [(old, new) for old in RELEASES for new in RELEASES
         if old < new and (new == old + 1 or new >= 22)]


@pytest.mark.parametrize("old, new", PAIRS)
def test_both_compilers_use_a_mix_of_their_ir_profiles(old, new):
    trained(old, "-O2", "-fno-inline", "-fprofile-generate")
    Path("raw").rename("older")
    trained(new, "-O2", "-fno-inline", "-fprofile-generate")
    assert "warning" not in pgokit("merge", "older", "raw", "-o", "ours").stderr
    for release in old, new:  # twice the calls where the two agree on a function's control flow
        found = entry_counts("ours", "-fprofile-use", release)
        assert found["third"] == 2 * CALLS["third"]
        assert all(found[name] in (calls, 2 * calls) for name, calls in CALLS.items())


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("maker", [r for r in RELEASES if r in (14, 19, 22, 23)])
def test_check_agrees_with_the_compiler(maker, kind):
    generate, use = KINDS[kind]
    trained(maker, "-O2", "-fno-inline", generate)
    profiles = [quiet_merge("raw")]
    for release in 19, 22:  # as those releases' tools would store it, whatever its hashes
        data = pgokit("merge", "raw", "--for=llvm-19", binary=True).stdout
        profiles.append(write(f"{release}", data[:8] + bytes([12 + (release == 22)]) + data[9:]))
    for user in (r for r in RELEASES if r in (14, 17, 19, 21, 22, 23)):
        clang("-O2", "-fno-inline", generate, "a.c", "-o", "today", release=user)
        for profile in profiles:
            answer = json.loads(pgokit("check", profile, "--binary=today", "--json").stdout)
            lost = {f["name"].split(":")[-1].split(";")[-1]: f["cause"]
                    for standing in ("changed", "moved", "gone") for f in answer[standing]}
            used = entry_counts(profile, use, user) or {}
            assert lost.keys() == CALLS.keys() - used.keys(), (user, profile)
            assert kind == "ir" or set(lost.values()) <= {"version"}


def test_a_newer_clang_uses_older_front_end_counts():
    inputs = trained(14, "-O2", "-fprofile-instr-generate")
    llvm("merge", *inputs, "-o", "theirs", release=14)
    pgokit("merge", "raw", "-o", "ours", "--for=clang-22")
    assert object_file("ours", "-fprofile-instr-use", "a.c") == object_file(
        "theirs", "-fprofile-instr-use", "a.c")


def test_context_sensitive_pgo():
    Path("a.c").write_text(PROGRAM)
    clang("-O2", "-fprofile-generate", "a.c", "-o", "trainer")
    pgokit("merge", *train([3000]), "-o", "first")
    clang("-O2", "-fprofile-use=first", "-fcs-profile-generate", "a.c", "-o", "trainer")
    inputs = [*train([3000], [900]), "first"]
    pgokit("merge", *inputs, "-o", "ours")
    llvm("merge", *inputs, "-o", "theirs")
    assert object_file("ours", "-fprofile-use", "a.c") == object_file(
        "theirs", "-fprofile-use", "a.c")


def test_rustc_takes_our_profile():
    Path("a.rs").write_text("""
        fn main() {
            let n = std::env::args().count() as u64 * 1000;
            println!("{}", (1..n).filter(|x| x % 7 == 0).sum::<u64>());
        }""")
    env = rust_environment()
    rustc = [env["RUSTC"], "-O", "a.rs"]
    run(*rustc, "-Cprofile-generate", "-o", "trainer", env=env)
    pgokit("merge", *train([], ["more"]), "-o", "ours")
    used = run(*rustc, f"-Cprofile-use={Path('ours').resolve()}", "--emit=llvm-ir", "-o", "a.ll",
               env=env)
    assert used.stderr == "" and "function_entry_count" in Path("a.ll").read_text()


@pytest.mark.skipif(not ALL_COMPILERS, reason="Duktape takes long: `make test-compilers` runs it")
def test_duktape_builds_the_same_object():
    data = shared("data/duktape")
    for name in ("duktape.c", "duktape.h", "duk_config.h"):
        shutil.copy(Path("/usr/share/duktape") / name, name)
    clang("-O2", "-fprofile-generate", "-I.", "duktape.c", data / "main.c", "-lm", "-o", "trainer")
    inputs = train([data / "train.js"], [data / "test.js"])
    pgokit("merge", *inputs, "-o", "ours")
    llvm("merge", *inputs, "-o", "theirs")
    assert object_file("ours", "-fprofile-use", "-w", "duktape.c") == object_file(
        "theirs", "-fprofile-use", "-w", "duktape.c")
