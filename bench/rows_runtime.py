"""The runtime beside compiler-rt 22: size, time for each process, and bytes for each run."""
import os
import statistics
import subprocess
import time
from pathlib import Path
from typing import Sequence, Union

from frame import ROOT, SHARED, Context, measure, output_of
from instr_workloads import COVERAGE, GOOGLETEST, SHARDS

CLANG = "clang-22"
DUKTAPE = Path("/usr/share/duktape")
ROUNDS = 500

# Runs the script named by its argument, or next to nothing.
DUKTAPE_DRIVER = r"""
#include <stdio.h>
#include "duktape.h"
static char script[1 << 20] = "1 + 1";
static duk_ret_t print(duk_context *context) { return 0; }
int main(int argc, char **argv) {
    if (argc > 1) fread(script, 1, sizeof script - 1, fopen(argv[1], "r"));
    duk_context *context = duk_create_heap_default();
    duk_push_c_function(context, print, DUK_VARARGS);
    duk_put_global_string(context, "print");
    duk_eval_string(context, "var SCALE = 1");
    return duk_peval_string(context, script);
}
"""
OWN_SCRIPT = """
for (var words = [], i = 0; i < 20000; i++) words.push((i * 7919 % 10007).toString(36));
print(JSON.parse(JSON.stringify(words.sort())).join(" ").replace(/[aeiou]+/g, "_").length);
"""


def verdict(figure: float, goal: float) -> str:
    return f"{goal:g} {'met' if figure <= goal else 'MISS'}"


def link_both(context: Context, name: str, words: Sequence[Union[str, Path]]) -> list[Path]:
    """The program with our runtime, and with compiler-rt."""
    programs = [context.scratch / f"{name}-ours", context.scratch / f"{name}-peer"]
    runtimes: list[list[Path]] = [[context.build / "libpgokit_rt.a"], []]
    for program, runtime in zip(programs, runtimes):
        output_of(CLANG, "-O2", "-fprofile-generate", *words, *runtime, "-o", program)
    return programs


def empty_programs(context: Context) -> list[Path]:
    """The same two, and one without instrumentation."""
    source, plain = context.scratch / "empty.c", context.scratch / "empty"
    source.write_text("int main(void) { return 0; }\n")
    output_of(CLANG, "-O2", source, "-o", plain)
    return [*link_both(context, "empty", [source]), plain]


def duktape_programs(context: Context) -> list[Path]:
    def make(folder: Path) -> None:
        (folder / "driver.c").write_text(DUKTAPE_DRIVER)
        subprocess.run([CLANG, "-O2", "-w", "-fprofile-generate", f"-I{DUKTAPE}", "-c", "driver.c",
                        DUKTAPE / "duktape.c"], cwd=folder, check=True)

    objects = sorted(context.own_workload("runtime-duktape", make).glob("*.o"))
    return link_both(context, "duktape", [*objects, "-lm"])


def code_and_data(*files: Path) -> int:
    """As `size` counts them, less the counter section: one counter, and padding to a page."""
    text, data = output_of("size", "-t", *files).splitlines()[-1].split()[:2]
    sections = [line.split() for line in output_of("size", "-A", *files).splitlines()]
    return int(text) + int(data) - sum(int(s[1]) for s in sections if s[:1] == [b"__llvm_prf_cnts"])


def report_size(context: Context) -> None:
    *programs, plain = empty_programs(context)
    added = [code_and_data(program) - code_and_data(plain) for program in programs]
    symbols = [len(output_of("nm", "-Du", p).splitlines()) for p in (*programs, plain)]
    print(f"{'added to an empty main':<34}{'pgokit':>10}{'LLVM':>10}{'goal':>14}")
    print(f"{'bytes of code and data':<34}{added[0]:10}{added[1]:10}{verdict(added[0], 30000):>14}")
    print(f"{'libc symbols':<34}{symbols[0] - symbols[2]:10}{symbols[1] - symbols[2]:10}")
    subprocess.run([CLANG, "--target=thumbv7m-none-eabi", "-Os", "-ffreestanding", "-c",
                    *(ROOT / "runtime" / "core").glob("*.c")], cwd=context.scratch, check=True)
    core = code_and_data(*context.scratch.glob("*.o"))
    print(f"{'the core, for a Cortex-M3':<34}{core:10}{'':10}{verdict(core, 4096):>14}")


def microseconds(programs: Sequence[Path], folder: Path, pattern: str) -> list[float]:
    """The median time from spawning each program to its end. They take turns."""
    times: list[list[float]] = [[] for _ in programs]
    for _ in range(ROUNDS):
        for program, taken in zip(programs, times):
            variables = {"LLVM_PROFILE_FILE": f"{folder}/{program.name}/{pattern}"}
            start = time.perf_counter()
            os.waitpid(os.posix_spawn(program, (program,), variables), 0)
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) * 1e6 for taken in times]


def report_time(context: Context) -> None:
    print(f"{'microseconds for each process':<34}{'pgokit':>10}{'LLVM':>10}{'ratio':>7}{'goal':>8}"
          f"{'no profile':>12}")
    for name, programs in ("empty", empty_programs(context)), \
                          ("Duktape start-up", duktape_programs(context)):
        for pattern in "%m.profraw", "%p.profraw", "one.profraw":
            ours, peer, *plain = microseconds(programs, context.scratch / "out", pattern)
            print(f"{name + ', ' + pattern:<34}{ours:10.0f}{peer:10.0f}{ours / peer:7.2f}"
                  f"{verdict(ours / peer, 1):>8}" + "".join(f"{t:12.0f}" for t in plain))


def size_of(folder: Path, pattern: str = "*") -> int:
    return sum(path.stat().st_size for path in folder.glob(pattern))


def run_into(folder: Path, command: Sequence[Union[str, Path]], **variables: str) -> None:
    """The folder's name is the format, which compiler-rt ignores."""
    subprocess.run(command, capture_output=True, env={
        "LLVM_PROFILE_FILE": f"{folder}/%p.profraw", "PGOKIT_PROFILE_FORMAT": folder.name,
        **variables})


def suite_programs(context: Context) -> list[Path]:
    def make(folder: Path) -> None:
        mock, test = GOOGLETEST / "googlemock", GOOGLETEST / "googletest"
        includes = [f"-I{path}" for part in (mock, test) for path in (part, part / "include")]
        subprocess.run(["clang++-22", "-std=c++17", "-w", *COVERAGE, *includes, "-c",
                        mock / "test/gmock_all_test.cc", mock / "src/gmock-all.cc",
                        test / "src/gtest-all.cc"], cwd=folder, check=True)

    objects = sorted(context.own_workload("runtime-suite", make).glob("*.o"))
    return link_both(context, "suite", ["--driver-mode=g++", "-fuse-ld=lld", *objects])


def print_bytes(name: str, ours: int, peer: int, goal: float) -> None:
    print(f"{name:<34}{ours:12}{peer:12}{ours / peer:8.3f}{verdict(ours / peer, goal):>11}")


def report_bytes(context: Context) -> None:
    print(f"{'bytes':<34}{'compact':>12}{'LLVM':>12}{'ratio':>8}{'goal':>11}")
    script = SHARED / "data" / "duktape" / "train.js"
    if not script.exists():
        script = context.scratch / "script.js"
        script.write_text(OWN_SCRIPT)
    folders = [context.scratch / "duktape" / name for name in ("compact", "raw")]
    for folder, program in zip(folders, duktape_programs(context)):
        run_into(folder, [program, script])
    print_bytes("a further run of Duktape", size_of(folders[0], "*.profraw"), size_of(folders[1]),
                0.1)

    folders = [context.scratch / "suite" / name for name in ("compact", "raw")]
    for folder, program in zip(folders, suite_programs(context)):
        for shard in range(SHARDS):
            run_into(folder, [program, "--gtest_filter=-*Death*"], GTEST_TOTAL_SHARDS=str(SHARDS),
                     GTEST_SHARD_INDEX=str(shard))
    print_bytes(f"{SHARDS} runs of the suite", size_of(folders[0]), size_of(folders[1]), 0.05)
    output = context.scratch / "merged.profdata"
    ours, peer = (measure([context.pgokit, "merge", "-o", output, folder],
                          context.scratch / "ours.out", [output]).seconds for folder in folders)
    print(f"{'pgokit merges them in, ms':<34}{ours * 1000:12.1f}{peer * 1000:12.1f}"
          f"{ours / peer:8.3f}{verdict(ours / peer, 1):>11}")


REPORTS = [("runtime-size", report_size), ("runtime-time", report_time),
           ("runtime-bytes", report_bytes)]
