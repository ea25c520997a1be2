"""The bytes that the ranks of pgokit-mpi exchange. They do not depend on where the ranks run."""
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Callable, Sequence

import rows_instr
import rows_sample
from frame import Context, output_of

LAUNCHER = ["mpiexec.mpich", "-launcher", "fork", "-localhost", "127.0.0.1", "-hosts", "127.0.0.1"]
HOSTS = 100
LEVELS = (HOSTS - 1).bit_length()

WORKLOADS: dict[str, Callable[[Context], Sequence[Path]]] = {
    "suite": rows_instr.suite,
    "browser": rows_instr.browser,
    "mixed": rows_instr.mixed,
    "contexts": lambda context: rows_sample.inputs_of(context, "cs"),
    "flat": lambda context: rows_sample.inputs_of(context, "flat"),
}


def exchange(context: Context, ranks: int, inputs: Sequence[Path], expected: Path) -> list[int]:
    """The bytes of all messages, of those to rank 0, and of the largest."""
    output = context.scratch / "ranks.out"
    said = subprocess.run(
        [*LAUNCHER, "-n", str(ranks), context.build / "pgokit-mpi", "merge", "--show-traffic",
         "-o", output, *inputs], env={**os.environ, "UCX_TLS": "self,sm"}, check=True,
        capture_output=True, text=True).stderr
    if output.read_bytes() != expected.read_bytes():
        raise SystemExit(f"RESULTS DIFFER with {ranks} ranks")
    return [int(n) for n in re.findall(r"(?:exchanged|received|had) (\d+)", said.splitlines()[-1])]


def report_traffic(context: Context) -> None:
    if not (context.build / "pgokit-mpi").exists() or not shutil.which(LAUNCHER[0]):
        print("pgokit-mpi was not built, or MPICH is absent, so its traffic was not measured")
        return
    titles = ["inputs", "output", "2 ranks", "4 ranks", "largest", "all*", "rank 0*"]
    print(f"{'MB exchanged':<14}" + "".join(f"{title:>9}" for title in titles))
    expected = context.scratch / "one.out"
    for name, workload in WORKLOADS.items():
        inputs = workload(context)
        output_of(context.pgokit, "merge", "-o", expected, *inputs)
        two, four = (exchange(context, ranks, inputs, expected) for ranks in (2, 4))
        # With every input twice, rank 1 has them all and sends the whole result.
        twice = context.scratch / "twice.out"
        output_of(context.pgokit, "merge", "-o", twice, *inputs, *inputs)
        whole = exchange(context, 2, [*inputs, *inputs], twice)[2]
        sizes = [sum(path.stat().st_size for path in inputs), expected.stat().st_size, two[0],
                 four[0], whole, whole * (HOSTS - 1), whole * LEVELS]
        print(f"{name:<14}" + "".join(f"{size / 1e6:9.1f}" for size in sizes), flush=True)
    print(f"* an estimate for {HOSTS} hosts that each send the largest message, the whole result")


REPORTS = [("mpi-traffic", report_traffic)]
