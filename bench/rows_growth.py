"""Ten times the input should take about ten times as long, along every dimension."""
import math
import os
import resource
import shutil
import signal
import subprocess
from functools import partial
from pathlib import Path
from typing import NamedTuple

import growth_profiles
import growth_recordings
from frame import Context
from growth_profiles import Dimension

FACTOR = 10
GOAL = 2.5  # times the factor: sorting and caches add a little, and a square gives 10
MAX_SECONDS = 5


class Cost(NamedTuple):
    seconds: float  # of the processor; infinite if it was stopped
    size: int  # of the largest file that it read or wrote


def cost_of(pgokit: Path, command: str) -> Cost:
    words = command.split() + ["-o", "out"] * (" -o " not in command)
    threads = ["-j1"] * (words[0] not in ("show", "overlap", "order"))
    with open("log", "w") as log:
        child = subprocess.Popen(
            [pgokit, *words, *threads], stdout=log, stderr=log,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS,) * 2))
        _, status, usage = os.wait4(child.pid, 0)
    seconds = math.inf if status == signal.SIGKILL else usage.ru_utime + usage.ru_stime
    if status not in (0, signal.SIGKILL):
        raise SystemExit(f"{command} failed:\n{Path('log').read_text()}")
    files = [Path(word.split("=")[-1]) for word in words]
    return Cost(seconds, max(file.stat().st_size if file.is_file() else 1 for file in files))


def costs_at(context: Context, dimension: Dimension, size: int, tries: int) -> dict[str, Cost]:
    folder, home = context.scratch / "growth", Path.cwd()
    folder.mkdir()
    os.chdir(folder)
    try:
        costs = {}
        for command in dimension.make(size):
            costs[command] = min(cost_of(context.pgokit, command) for _ in range(tries))
            if costs[command].seconds == math.inf and " -o " in command:
                break  # later commands read what it did not write
        return costs
    finally:
        os.chdir(home)
        shutil.rmtree(folder)


def report_growth(context: Context, dimension: Dimension) -> None:
    """Where a format spells a depth out, its files grow faster than that, and so may the time."""
    small = costs_at(context, dimension, dimension.size, 2)
    large = costs_at(context, dimension, FACTOR * dimension.size, 1)
    print(f"{dimension.name}: {dimension.size:,} and {FACTOR * dimension.size:,}")
    for (command, before), after in zip(small.items(), large.values()):
        ratio, goal = after.seconds / before.seconds, GOAL * max(FACTOR, after.size / before.size)
        print(f"  {command[:56]:<56}{before.seconds * 1000:8.1f}{after.seconds * 1000:8.1f} ms"
              f"{ratio:7.1f}x{goal:5.0f} {'met' if ratio <= goal else 'MISS'}", flush=True)


REPORTS = [("growth-" + dimension.name.replace(" ", "-"),
            partial(report_growth, dimension=dimension))
           for dimension in growth_profiles.DIMENSIONS + growth_recordings.DIMENSIONS]
