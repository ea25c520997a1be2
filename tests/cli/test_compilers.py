"""Real compilers make of our profile what they make of their own tool's."""
import os
import shutil
from pathlib import Path

import pytest
from support.installed import rust_environment
from support.tools import clang, llvm, need, pgokit, run, shared

RELEASES = [13, 14, 15, 16, 19, 22] if os.environ.get("PGOKIT_ALL_COMPILERS") else [14, 19, 22]
PROGRAM = r"""
#include <stdlib.h>
#include <string.h>
static int twice(int x) { return x < 0 || x > 500 ? x : 2 * x; }
static int third(int x) { return x / 3; }
static int (*volatile pick[])(int) = {twice, third, abs};
static char buffer[2][600];
int main(int argc, char **argv)
{
    int limit = argc > 1 ? atoi(argv[1]) : 0, sum = 0;
    for (int i = 0; i < limit; i++) {
        if (i % 97 == 0 && (sum & 1))
            continue;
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
    return sorted(Path("raw").iterdir())


def object_file(profile, flag, *sources, release=22):
    clang("-O2", "-c", "-Werror", f"{flag}={profile}", *sources, "-o", "a.o", release=release)
    return Path("a.o").read_bytes()


@pytest.mark.parametrize("generate, use", [("-fprofile-instr-generate", "-fprofile-instr-use"),
                                           ("-fprofile-generate", "-fprofile-use")])
@pytest.mark.parametrize("release", RELEASES)
def test_clang_builds_the_same_object(release, generate, use):
    Path("a.c").write_text(PROGRAM)
    clang("-O2", generate, "a.c", "-o", "trainer", release=release)
    inputs = train([3000], [40000])
    llvm("merge", *inputs, "-o", "theirs", release=release)
    expected = object_file("theirs", use, "a.c", release=release)
    clang("-O2", "-c", "a.c", "-o", "plain.o", release=release)
    assert expected != Path("plain.o").read_bytes()

    pgokit("merge", "raw", "-o", "ours", f"--for=clang-{release}")
    assert object_file("ours", use, "a.c", release=release) == expected
    pgokit("merge", "raw", "-o", "ours")
    if release == 19 and "instr" in use:  # its raw files look like those of 22
        refusal = clang(f"{use}=ours", "-c", "a.c", release=19, status=1).stderr
        assert "unsupported instrumentation profile format version" in refusal
    else:
        assert object_file("ours", use, "a.c", release=release) == expected


def test_a_newer_clang_uses_older_front_end_counts():
    Path("a.c").write_text(PROGRAM)
    clang("-O2", "-fprofile-instr-generate", "a.c", "-o", "trainer", release=14)
    llvm("merge", *train([3000]), "-o", "theirs", release=14)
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


def test_llvm_cov_exports_the_same():
    Path("a.c").write_text(PROGRAM)
    clang("-fprofile-instr-generate", "-fcoverage-mapping", "-fcoverage-mcdc", "a.c",
          "-o", "trainer")
    inputs = train([], [700])
    pgokit("merge", "-sparse", *inputs, "-o", "ours")
    llvm("merge", "-sparse", *inputs, "-o", "theirs")
    exports = [run(need("llvm-cov-22"), "export", "trainer", f"-instr-profile={profile}").stdout
               for profile in ("ours", "theirs")]
    assert exports[0] == exports[1] and "mcdc_records" in exports[0]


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


@pytest.mark.skipif(len(RELEASES) < 6, reason="Duktape takes long: `make test-compilers` runs it")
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
