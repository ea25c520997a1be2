"""Merging sample profiles."""
import random
from pathlib import Path
from typing import Iterator

from frame import Context, Job, Row, measure, output_of

LLVM = "llvm-profdata-22"
FUNCTIONS = 8000


def name_of(function: int) -> str:
    return f"_ZN7example8internal{function % 97:02}ContainerIcSt11char_traitsIcEE{function}runEv"


def callees_of(function: int) -> list[int]:
    return [(function * 31 + call * 977) % FUNCTIONS for call in range(1, 2 + function % 3)]


def body(rng: random.Random, function: int, pad: str, calls: bool) -> Iterator[str]:
    for probe, callee in enumerate(callees_of(function), 1):
        count = int(rng.paretovariate(0.7))
        yield f"{pad}{probe}: {count}" + (f" {name_of(callee)}:{count}" if calls else "")


def inline_tree(rng: random.Random, function: int, depth: int) -> Iterator[str]:
    pad, is_leaf = " " * depth, depth == 7 or function % 7 == 0
    yield from body(rng, function, pad, is_leaf)
    for probe, callee in enumerate([] if is_leaf else callees_of(function), 1):
        yield f"{pad}{probe}: {name_of(callee)}:{rng.randrange(1000)}"
        yield from inline_tree(rng, callee, depth + 1)
    yield f"{pad}!CFGChecksum: {(function + 1) << 40}"


def contexts(rng: random.Random, function: int, callers: str, depth: int) -> Iterator[str]:
    chain = callers + name_of(function)
    yield f"[{chain}]:{rng.randrange(1000)}:{rng.randrange(10)}"
    yield from body(rng, function, " ", True)
    yield f" !CFGChecksum: {(function + 1) << 40}"
    for probe, callee in enumerate(callees_of(function), 1):
        if depth < 14 and rng.random() < 0.8:
            yield from contexts(rng, callee, f"{chain}:{probe} @ ", depth + 1)


def make_samples(folder: Path) -> None:
    """Eight runs of one made-up program, which each reach a part of it."""
    text = folder / "text"
    for run in range(8):
        rng = random.Random(run)
        with text.open("w") as out:
            for function in rng.sample(range(1500), 1100):
                print(f"{name_of(function)}:{rng.randrange(10**5)}:{rng.randrange(99)}",
                      *inline_tree(rng, function, 1), sep="\n", file=out)
        output_of(LLVM, "merge", "--sample", text, "-o", folder / f"flat-{run}.prof")
        with text.open("w") as out:
            for function in range(30):
                print(*contexts(rng, function, "", 1), sep="\n", file=out)
        output_of(LLVM, "merge", "--sample", text, "-o", folder / f"cs-{run}.prof")
    text.unlink()


def inputs_of(context: Context, kind: str) -> list[Path]:
    return sorted(context.workload("samples", make_samples).glob(f"{kind}-*.prof"))


def up_to_metadata(path: Path) -> bytes:
    """The summary, names, contexts and counts. LLVM writes the rest in the order of a hash table,
    and takes a context's attributes from whichever input comes first."""
    sections = output_of(LLVM, "show", "--sample", "--show-sec-info-only", path).decode()
    end = sections.split("FuncOffsetTableSection - Offset: ")[1].split(",")[0]
    return path.read_bytes()[:int(end)]


def merge_job(context: Context, kind: str) -> Job:
    inputs = inputs_of(context, kind)
    ours, peer = context.scratch / "ours.prof", context.scratch / "peer.prof"
    return Job([context.pgokit, "merge", "--sample", "--extbinary", "-o", ours, *inputs],
               [LLVM, "merge", "--sample", "--extbinary", "-o", peer, *inputs], inputs,
               lambda: up_to_metadata(ours) == up_to_metadata(peer), [ours, peer])


def report_growth(context: Context) -> None:
    print(f"{'sample profiles':<22}{'8 inputs':>20}{'800 inputs':>20}")
    output = context.scratch / "merged.prof"
    for kind, title in ("cs", "contexts"), ("flat", "flat"):
        costs = [measure([context.pgokit, "merge", "-o", output, *inputs_of(context, kind) * times],
                         context.scratch / "ours.out", [output]) for times in (1, 100)]
        print(f"{title:<22}" + "".join(
            f"{cost.seconds * 1000:7.0f} ms{cost.mebibytes:6.0f} MiB" for cost in costs))


ROWS = [
    Row("merge-contexts", 25, lambda context: merge_job(context, "cs")),
    Row("merge-flat", 22, lambda context: merge_job(context, "flat")),
]
REPORTS = [("sample-growth", report_growth)]
