"""MemProf merges and function orders, on GoogleTest's samples and on seeded traces."""
import importlib
import os
import random
import subprocess
import sys
from pathlib import Path
from typing import Sequence

from frame import ROOT, Context, Job, Row, output_of
from instr_workloads import GOOGLETEST

sys.path.append(str(ROOT / "tests/support"))
traces = importlib.import_module("traces")

LLVM = "llvm-profdata-22"
RUNS = 100
UNSEEN = 40


def run_samples(folder: Path, flags: Sequence[str], variable: str, prefix: str) -> None:
    """Build `program`, and run a different choice of its tests and reports each time."""
    test = GOOGLETEST / "googletest"
    sources = [test / "src/gtest-all.cc", test / "src/gtest_main.cc",
               *sorted(test.glob("samples/sample[1-8][._]*cc"))]
    output_of("clang++-22", "-w", *flags, f"-I{test}", f"-I{test / 'include'}", *sources,
              "-o", folder / "program")
    listing = subprocess.run([folder / "program", "--gtest_list_tests"], cwd=folder, check=True,
                             capture_output=True, text=True).stdout
    suites = [line.split()[0] for line in listing.splitlines()[1:] if line[0] != " "]
    options = ["--gtest_shuffle", "--gtest_output=xml:report", "--gtest_output=json:report",
               "--gtest_brief=1", "--gtest_color=yes", "--gtest_repeat=2"]
    rng = random.Random(1)
    for run in range(RUNS):
        chosen = ":".join(f"{suite}*" for suite in rng.sample(suites, rng.randint(1, 4)))
        subprocess.run([folder / "program", f"--gtest_filter={chosen}",
                        f"--gtest_random_seed={run + 1}",
                        *(option for option in options if rng.random() < 0.25)],
                       env={**os.environ, variable: f"{prefix}run-{run:03}"}, cwd=folder,
                       check=True, capture_output=True)


def heap_runs(context: Context) -> list[Path]:
    flags = ["-O1", "-fmemory-profile", "-gmlt", "-fdebug-info-for-profiling", "-Wl,--build-id",
             "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls"]
    folder = context.own_workload(
        "memprof", lambda folder: run_samples(folder, flags, "MEMPROF_OPTIONS", "log_path="))
    return sorted(folder.glob("run-*"))


def merge_heap(context: Context) -> Job:
    """LLVM drops most of its inputs, so ours must hold what it makes of each one alone."""
    inputs = heap_runs(context)
    ours, peer = context.scratch / "ours.profdata", context.scratch / "peer.profdata"
    merge = ["merge", f"--profiled-binary={inputs[0].parent / 'program'}"]

    def statistics(path: Path) -> list[bytes]:
        parts = output_of(LLVM, "show", "--memory", path).split(b"MemInfoBlock:")[1:]
        return [b" ".join(part.split()[:8]) for part in parts]

    def agree() -> bool:
        expected = []
        for raw in inputs:
            output_of(LLVM, *merge, raw, "-o", peer)
            expected += statistics(peer)
        return sorted(statistics(ours)) == sorted(expected)

    return Job([context.pgokit, *merge, *inputs, "-o", ours], [LLVM, *merge, *inputs, "-o", peer],
               inputs, agree, [ours, peer])


def order_many(context: Context) -> Job:
    def make(folder: Path) -> None:
        text = traces.write_profile(folder / "text",
                                    traces.generate(traces.application, 1, 100_000, RUNS))
        output_of(LLVM, "merge", "--temporal-profile-max-trace-length=100000", text,
                  "-o", folder / "profile")

    def agree() -> bool:
        ours, peer = (sorted((context.scratch / name).read_text().splitlines())
                      for name in ("ours.out", "peer.out"))
        return ours == peer

    profile = context.own_workload("order", make) / "profile"
    return Job([context.pgokit, "order", profile], [LLVM, "order", profile], [profile], agree)


def real_traces(context: Context) -> list[list[str]]:
    flags = ["-fprofile-generate", "-mllvm", "-pgo-temporal-instrumentation"]
    folder = context.own_workload(
        "temporal", lambda folder: run_samples(folder, flags, "LLVM_PROFILE_FILE", ""))
    found = []
    for raw in sorted(folder.glob("run-*")):
        lines = output_of(LLVM, "merge", "--text", raw).decode().splitlines()
        names = next(line for line in lines if line.endswith(",")).split(",")[:-1]
        found.append([name.replace(";", ":") for name in names])
    return found


def show_faults(context: Context) -> None:
    def ratios(runs: list[list[str]], count: int) -> list[float]:
        profile = traces.write_profile(context.scratch / "profile", runs[:count])
        ours, peer = (traces.faults(traces.names_in(output_of(tool, "order", profile).decode()),
                                    runs[-UNSEEN:]) for tool in (str(context.pgokit), LLVM))
        return [a / b for a, b in zip(ours, peer)]

    counts = (5, 20, RUNS - UNSEEN)
    print(f"order: fault area / pages touched on {UNSEEN} unseen traces, as shares of LLVM's")
    print(f"{'traces given':<14}" + "".join(f"{count:>14}" for count in counts))
    cases = {family.__name__: [traces.generate(family, seed, 3000, RUNS) for seed in range(4)]
             for family in traces.FAMILIES}
    for name, programs in {**cases, "GoogleTest": [real_traces(context)]}.items():
        cells = [[sum(column) / len(programs)
                  for column in zip(*(ratios(runs, count) for runs in programs))]
                 for count in counts]
        print(f"{name:<14}" + "".join(f"{area:7.2f} / {pages:4.2f}" for area, pages in cells))


ROWS = [Row("memprof", 20, merge_heap, None), Row("order", 6, order_many, None)]
REPORTS = [("order-faults", show_faults)]
