"""Merging and showing instrumented profiles."""
import os
import shutil
from pathlib import Path
from typing import Callable, Sequence, Union

from frame import Command, Context, Job, Row, measure, output_of
from instr_workloads import make_suite, make_synthetic

LLVM = "llvm-profdata-22"


def suite(context: Context) -> list[Path]:
    return sorted(context.workload("suite", make_suite).glob("*.profraw"))


def browser(context: Context) -> list[Path]:
    folder = context.workload("browser", lambda folder: make_synthetic(folder, 400_000, 1, 24))
    return sorted(folder.glob("*.profraw"))


def mixed(context: Context) -> list[Path]:
    folder = context.workload("mixed", lambda folder: make_synthetic(folder, 150_000, 0.6, 24))
    return sorted(folder.glob("*.profraw"))


def indexed(context: Context) -> list[Path]:
    def make(folder: Path) -> None:
        for raw in mixed(context):
            output_of(LLVM, "merge", raw, "-o", folder / f"{raw.stem}.profdata")

    return sorted(context.workload("indexed", make).glob("*.profdata"))


def tiny(context: Context) -> list[Path]:
    folder = context.own_workload("tiny", lambda folder: make_synthetic(folder, 128, 1, 2))
    return sorted(folder.glob("*.profraw"))


def small_files(context: Context) -> Job:
    folder = context.own_workload("small", lambda folder: make_synthetic(folder, 128, 1, 10_000))
    job = merge_job(context, [folder])
    job.inputs = sorted(folder.glob("*.profraw"))
    return job


def cold_suite(context: Context) -> Job:
    job = merge_job(context, suite(context))
    job.cold = job.inputs
    return job


def merge_job(context: Context, inputs: Sequence[Path], options: Sequence[Union[str, Path]] = (),
              peer: str = LLVM) -> Job:
    """The results agree if LLVM 22 gives the same text and summary for both."""
    outputs = [context.scratch / "ours.profdata", context.scratch / "peer.profdata"]

    def agree() -> bool:
        return all(output_of(LLVM, *view, outputs[0]) == output_of(LLVM, *view, outputs[1])
                   for view in (("merge", "--text"), ("show", "--detailed-summary")))

    return Job([context.pgokit, "merge", *options, "-o", outputs[0], *inputs],
               [peer, "merge", *options, "-o", outputs[1], *inputs], inputs, agree, outputs)


def merge_row(name: str, goal: float, inputs: Callable[[Context], list[Path]]) -> Row:
    return Row(name, goal, lambda context: merge_job(context, inputs(context)))


def add_runs(context: Context, consumes: bool) -> Job:
    """Three runs are added to the sum of the others, in place. LLVM has no --consume."""
    runs, old = browser(context)[:3], context.scratch / "old.profdata"
    output_of(context.pgokit, "merge", "-o", old, *browser(context)[3:])
    job = merge_job(context, runs)
    ours, peer = job.outputs
    copies = [context.scratch / run.name for run in runs]
    words: Command = ["--consume", *copies] if consumes else [*runs, ours]

    def restore(command: Command) -> None:
        originals = {ours if ours in command else peer: old}
        originals.update((copy, run) for copy, run in zip(copies, runs) if copy in command)
        for copy, original in originals.items():
            shutil.copyfile(original, copy)
            with copy.open("rb") as file:  # or the run would pay for writing the copy out
                os.fsync(file.fileno())

    return Job([context.pgokit, "merge", *words, "-o", ours],
               [LLVM, "merge", *runs, peer, "-o", peer], [*runs, old], job.agree, restore=restore)


def show_top(context: Context) -> Job:
    merged = context.scratch / "browser.profdata"
    output_of(context.pgokit, "merge", "-o", merged, *browser(context))
    words = ["show", "--topn=1000", str(merged)]
    ours, peer = context.scratch / "ours.out", context.scratch / "peer.out"
    return Job([context.pgokit, *words], [LLVM, *words], [merged],
               lambda: ours.read_bytes() == peer.read_bytes())


def report_growth(context: Context) -> None:
    print(f"{'the same inputs':<22}{'once':>20}{'ten times over':>20}")
    output = context.scratch / "merged.profdata"
    for workload in (suite, browser, mixed, indexed):
        costs = [measure([context.pgokit, "merge", "-o", output, *workload(context) * times],
                         context.scratch / "ours.out", [output]) for times in (1, 10)]
        print(f"{workload.__name__:<22}" + "".join(
            f"{cost.seconds * 1000:7.0f} ms{cost.mebibytes:6.0f} MiB" for cost in costs))


ROWS = [
    merge_row("merge-suite", 75, suite),
    merge_row("merge-browser", 45, browser),
    merge_row("merge-mixed", 20, mixed),
    merge_row("merge-indexed", 12, indexed),
    Row("merge-add", 15, lambda context: add_runs(context, consumes=False)),
    Row("merge-add-consume", 15, lambda context: add_runs(context, consumes=True)),
    Row("merge-cold", None, cold_suite),
    Row("merge-small-files", 10, small_files),
    Row("show-topn", 12, show_top, memory_goal=None),
    merge_row("start-up", 6, tiny),
]
REPORTS = [("merge-growth", report_growth)]
