"""Run pgokit beside LLVM's tools, check that they agree, and print the ratios."""
import argparse
import importlib
import os
import tempfile
from pathlib import Path
from typing import Callable, Iterator, Optional

from frame import CORES, SHARED, Context, Row, measure, read_seconds

NEAR_FLOOR = 1.5  # a row within this many times its reading has met any goal
HEADING = (f"{'row':<22}{'read':>9}{'pgokit':>9}{'LLVM':>9}{'speed-up':>10}{'goal':>9}"
           f"{'pgokit':>9}{'LLVM':>9}{'memory':>8}{'goal':>10}\n"
           f"{'':<22}{'ms':>9}{'ms':>9}{'ms':>9}{'':>19}{'MiB':>9}{'MiB':>9}")


def verdict(goal: Optional[float], is_met: Callable[[float], bool]) -> str:
    return "" if goal is None else f"{goal:g} {'met' if is_met(goal) else 'MISS'}"


def run_row(row: Row, context: Context) -> bool:
    job = row.prepare(context)
    floor = read_seconds(job, context.scratch)
    ours = measure(job.ours, context.scratch / "ours.out", job.outputs, job.cold, job.restore)
    peer = measure(job.peer, context.scratch / "peer.out", job.outputs, job.cold, job.restore)
    speed, memory = peer.seconds / ours.seconds, ours.mebibytes / peer.mebibytes
    is_at_floor = ours.seconds <= NEAR_FLOOR * floor
    agree = job.agree()
    print(f"{row.name:<22}{floor * 1000:9.1f}{ours.seconds * 1000:9.1f}{peer.seconds * 1000:9.1f}"
          f"{speed:9.1f}x{verdict(row.goal, lambda goal: speed >= goal or is_at_floor):>9}"
          f"{ours.mebibytes:9.1f}{peer.mebibytes:9.1f}{memory:8.2f}"
          f"{verdict(row.memory_goal, lambda goal: memory <= goal):>10}"
          f"{'' if agree else '  RESULTS DIFFER'}", flush=True)
    return agree


def parse_arguments() -> argparse.Namespace:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="names, or NAME* for all that start so")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--workloads", type=Path,
                        default=os.environ.get("PGOKIT_WORKLOADS", cache / "pgokit-workloads"),
                        help="where the inputs are built and kept (also PGOKIT_WORKLOADS)")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    modules = [importlib.import_module(path.stem)
               for path in sorted(Path(__file__).parent.glob("rows_*.py"))]

    def is_wanted(name: str) -> bool:
        return not arguments.rows or any(Path(name).match(wanted) for wanted in arguments.rows)

    def contexts() -> Iterator[Context]:
        while True:
            with tempfile.TemporaryDirectory(prefix="pgokit-bench-") as scratch:
                yield Context(arguments.build.resolve(), arguments.workloads.resolve(),
                              Path(scratch))

    rows = [row for m in modules for row in getattr(m, "ROWS", []) if is_wanted(row.name)]
    reports = [show for m in modules for name, show in getattr(m, "REPORTS", []) if is_wanted(name)]
    if not rows and not reports:
        raise SystemExit(f"no row matches {' '.join(arguments.rows)}")
    if not SHARED.exists():
        print("../shared is absent, so the workloads are this project's own")
    print(f"{CORES} cores; workloads in {arguments.workloads}")
    if rows:
        print(HEADING)
    results = [run_row(row, context) for row, context in zip(rows, contexts())]
    for show, context in zip(reports, contexts()):
        print()
        show(context)
    return 0 if all(results) else 1


if __name__ == "__main__":
    raise SystemExit(main())
