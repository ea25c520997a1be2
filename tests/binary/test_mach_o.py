"""The commands that read an executable, on programs for macOS and on wasm modules.

Those cannot run here. The same source gives the same counters in the same order on Linux, so the
profiles are of a twin that does run."""
import csv
import re
import shutil
from pathlib import Path

import pytest

from support import binaries, containers
from support.answers import ask, names
from support.binaries import dump
from support.containers import MACOS_ARM, MACOS_X86, WASM, dsym, lipo
from support.instr import write
from support.tools import RELEASES, clang, compat, llvm, llvm_tool, pgokit, run

MAIN = """int work(int);
static int odd(int n) { return n % 2 && n > 2 ? n * 3 : n / 2; }
int main(void) {
    int sum = 0;
    for (int i = 0; i < 20 && sum >= 0; i++)
        sum += odd(i) + work(i);
    return sum == 1;
}
"""
WORK = "int work(int n) { return n % 3 == 0 || n == 5 ? n + 1 : 7; }\n"
EDITED = WORK.replace("return", "if (n > 9) return 0; return")
FLAGS = {"debug-info": "--debug-info", "binary": "--binary-file"}
INSTRUMENT = ["-g", "-fprofile-instr-generate"]


def sources(work=WORK):
    return [write("main.c", MAIN), write("work.c", work)]


def build(target, *flags, output="app", work=WORK, **options):
    return containers.link(target, output, sources(work), *flags, **options)


def correlating(mode):
    return [*INSTRUMENT, "-mllvm", f"-profile-correlate={mode}"]


def twin_profile(name, *flags):
    clang(*flags, *sources(), "-Wl,--build-id=none", "-o", "twin")
    run("./twin", env={"LLVM_PROFILE_FILE": name})
    return name


def text_of(*words):
    return pgokit("merge", "--text", "-o", "-", *words).stdout


def refusal(*words):
    return pgokit("merge", "--text", "-o", "-", *words, status=1).stderr


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    """The raw profile for each mode, an ordinary one for None, and the text of them all."""
    folder = tmp_path_factory.mktemp("twins")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        raw = {mode: folder / twin_profile(mode, *correlating(mode)) for mode in FLAGS}
        raw[None] = folder / twin_profile("whole", *INSTRUMENT)
    return raw, llvm("merge", "--text", "-o", "-", raw[None]).stdout


@pytest.mark.parametrize("target", [MACOS_X86, MACOS_ARM, WASM])
def test_binary_correlation(twins, target):
    raw, expected = twins
    program = build(target, *correlating("binary"))
    assert text_of(raw["binary"], "--binary-file", program) == expected


def test_bitmaps_behind_chained_pointers():
    """Each function has a decision, since Mach-O gives a byte even to an empty bitmap."""
    mcdc = ["-fcoverage-mapping", "-fcoverage-mcdc"]
    expected = text_of(twin_profile("whole", *INSTRUMENT, *mcdc))
    raw = twin_profile("small", *correlating("binary"), *mcdc)
    program = build(MACOS_ARM, *correlating("binary"), *mcdc)
    assert text_of(raw, "--binary-file", program) == expected and "Bitmap" in expected


@pytest.mark.parametrize("target, version", [(MACOS_X86, 4), (MACOS_ARM, 5)])
def test_correlation_with_a_dsym(twins, target, version):
    raw, expected = twins[0]["debug-info"], twins[1]
    program = build(target, *correlating("debug-info"), f"-gdwarf-{version}")
    assert "run dsymutil" in refusal(raw, "--debug-info", program)
    bundle = dsym(program)
    write(bundle / "Contents/Resources/DWARF/.DS_Store", "")
    for path in bundle, f"{bundle}/", bundle / "Contents/Resources/DWARF/app", program:
        assert text_of(raw, "--debug-info", path) == expected
    (bundle / "Contents/Resources/DWARF/.DS_Store").unlink()
    for words in (["merge", "--text", "-o", "-", raw], ["show", "--show-format=yaml"],
                  ["show", "--show-prof-sym-list", "--detailed-summary"]):
        assert (compat(*words, f"--debug-info={bundle}").stdout
                == llvm(*words, f"--debug-info={bundle}").stdout)


def test_the_dsym_of_an_application_and_of_another_build(twins):
    raw, expected = twins[0]["debug-info"], twins[1]
    Path("A.app/Contents/MacOS").mkdir(parents=True)
    program = build(MACOS_ARM, *correlating("debug-info"), output="A.app/Contents/MacOS/A")
    bundle = dsym(program).rename("A.app.dSYM")
    assert text_of(raw, "--debug-info", program) == expected

    other = build(MACOS_ARM, *correlating("debug-info"), work=EDITED)
    shutil.copytree(bundle, "app.dSYM")
    assert re.search("app.dSYM: .* from another build; run dsymutil",
                     refusal(raw, "--debug-info", other))
    write(bundle / "Contents/Resources/DWARF/B", "")
    assert "holds 2 files" in refusal(raw, "--debug-info", bundle)


def test_a_profile_finds_its_slice_of_a_universal_file(twins):
    raw, expected = twins[0]["binary"], twins[1]
    arm = build(MACOS_ARM, *correlating("binary"), output="arm")
    for work in WORK, EDITED:
        x86 = build(MACOS_X86, *correlating("binary"), output="x86", work=work)
        assert text_of(raw, "--binary-file", lipo("fat", x86, arm)) == expected
    x86 = build(MACOS_X86, *correlating("binary"), "-Dwork=other", output="x86")
    assert "lipo -thin" in refusal(raw, "--binary-file", lipo("fat", x86, arm))


def test_a_universal_program_finds_its_universal_dsym(twins):
    slices = []
    for target in MACOS_X86, MACOS_ARM:
        slices.append(build(target, *correlating("debug-info"), output=target))
        dsym(slices[-1])
    Path("fat.dSYM/Contents/Resources/DWARF").mkdir(parents=True)
    lipo("fat.dSYM/Contents/Resources/DWARF/fat",
         *(f"{name}.dSYM/Contents/Resources/DWARF/{name}" for name in slices))
    for path in lipo("fat", *slices), "fat.dSYM":
        assert text_of(twins[0]["debug-info"], "--debug-info", path) == twins[1]


def test_what_cannot_be_correlated_is_refused(twins):
    raw = twins[0]["binary"]
    threads = build(WASM, *correlating("binary"), "-matomics", "-mbulk-memory",
                    linker_flags=["--shared-memory", "--no-check-features"])
    assert "shared memory" in refusal(raw, "--binary-file", threads)
    for path in "main.o", containers.archive("lib.a", "main.o"), containers.archive("empty.a"):
        assert "give the linked program" in refusal(raw, "--binary-file", path)
    other = build(MACOS_X86, *correlating("binary"), work=EDITED)
    assert "app did not write it" in refusal(raw, "--binary-file", other)


@pytest.mark.parametrize("target, mode", [(MACOS_X86, None), (MACOS_ARM, None), (WASM, None),
                                          (MACOS_ARM, "binary"), (MACOS_ARM, "debug-info")])
def test_check_of_counters(twins, target, mode):
    program = build(target, *(correlating(mode) if mode else INSTRUMENT), work=EDITED)
    if mode == "debug-info":
        dsym(program)
    answer = ask("check", twins[0][None], "--binary", program)
    assert names(answer["changed"]) == ["work"] and not answer["gone"] and not answer["moved"]


@pytest.mark.parametrize("target", [MACOS_ARM, containers.WINDOWS, WASM])
def test_check_of_object_files(twins, target):
    objects = [containers.compile_for(target, path, *INSTRUMENT) for path in sources(EDITED)]
    answer = ask("check", twins[0][None], *(f"--binary={path}" for path in objects))
    assert names(answer["changed"]) == ["work"] and not answer["gone"]


@pytest.mark.parametrize("target", [MACOS_ARM, containers.WINDOWS])
def test_check_reads_the_kind_of_instrumentation_from_its_symbol(twins, target):
    path = containers.compile_for(target, sources()[0], "-fprofile-generate")
    error = pgokit("check", twins[0][None], "--binary", path, status=1).stderr
    assert "instrumentation, but" in error


SAMPLES = "main:90:1\n 2: 40\n 3: 40 work:40\nwork:40:40\n 0: 40\n"


@pytest.mark.parametrize("target", [MACOS_X86, MACOS_ARM])
def test_check_and_report_of_samples(target):
    profile, program = write("samples", SAMPLES), build(target, "-g")
    assert "no debug information" in pgokit("check", profile, "--binary=app", status=1).stderr
    bundle = dsym(program)
    assert ask("check", profile, "--binary=app")["matched_share"] == 1
    assert "the program itself" in pgokit("check", profile, "--binary", bundle, status=1).stderr
    assert "linked program" in pgokit("check", profile, "--binary=main.o", status=1).stderr
    for path in program, bundle:
        table = pgokit("report", "--format=csv", profile, "--binary", path).stdout.splitlines()
        assert [(row["file"], row["line"]) for row in csv.DictReader(table)] == [
            ("main.c", "3"), ("work.c", "1")]
    write("samples", SAMPLES.replace(" 3: 40 work", " 2: 40 work").replace(" 2: 40\n", ""))
    assert names(ask("check", profile, "--binary=app")["changed"]) == ["main"]


@pytest.mark.parametrize("target", [MACOS_X86, MACOS_ARM])
def test_symbols_lines_and_instructions(target):
    program = build(target, "-g", "-O1", "-fno-unroll-loops")
    bundle = dsym(program)
    listing = run(llvm_tool("llvm-nm"), "-n", program).stdout
    assert re.findall("symbol (.*)", dump("layout", program).stdout) == [
        f"{int(address, 16):x} {name}" for address, name in re.findall(r"(\w+) T _(.*)", listing)
        if name != "_mh_execute_header"]
    assert binaries.our_instructions(program).keys() == binaries.llvm_instructions(program).keys()
    ours = binaries.our_stacks(program)
    lines = run(llvm_tool("llvm-symbolizer"), "--no-debuginfod", f"--obj={program}",
                *map(hex, ours)).stdout
    assert [re.findall(r":(\d+):", answer)[::-1] for answer in lines.split("\n\n")[:-1]] == [
        [frame.split()[2] for frame in frames] for _, frames in ours.values()]
    assert ours == binaries.our_stacks(bundle) and max(len(f) for _, f in ours.values()) == 2


@pytest.mark.skipif(23 not in RELEASES, reason="Clang writes them in Mach-O from 23 on")
def test_probes():
    found = []
    for target in MACOS_X86, containers.LINUX:
        clang(f"--target={target}", "-O1", "-g", "-fpseudo-probe-for-profiling", "-c", *sources(),
              release=23)
        clang(f"--target={target}", "-fuse-ld=lld", "-nostdlib", "main.o", "work.o", "-o", "app")
        probes = [line.split(" ", 1) for line in dump("probes", "app").stdout.splitlines()]
        assert {int(address, 16) for address, _ in probes} <= set(binaries.our_instructions("app"))
        found.append(sorted(rest for _, rest in probes))
    assert found[0] == found[1] != []
