"""The share of each job that more cores do not shorten."""
import os
from dataclasses import replace
from statistics import median

import rows_gen
import rows_instr
import rows_memprof
import rows_sample
import rows_versions
from frame import CORES, Command, Context, Job, run_once

ROUNDS = 9


def seconds_on_one_and_all(job: Job, context: Context) -> tuple[float, float]:
    def seconds(command: Command) -> float:
        job.restore(job.ours)
        return run_once(command, context.scratch / "ours.out", job.outputs)

    alone: Command = ["taskset", "-c", str(min(os.sched_getaffinity(0))), *job.ours]
    pairs = [(seconds(alone), seconds(job.ours)) for _ in range(ROUNDS)]
    return median(one for one, _ in pairs), median(every for _, every in pairs)


def report_serial_shares(context: Context) -> None:
    """By Amdahl's law, so waiting for shared memory or a lock counts as serial too."""
    if CORES == 1:
        print("Serial shares need more than one core")
        return
    print(f"{'serial share':<22}{'1 core, ms':>12}{f'{CORES} cores, ms':>14}{'share':>8}")
    for module in rows_instr, rows_versions, rows_memprof, rows_sample, rows_gen:
        for row in module.ROWS:
            if row.goal is None or row.name == "start-up":
                continue
            own = replace(context, scratch=context.scratch / row.name)
            own.scratch.mkdir()
            one, every = seconds_on_one_and_all(row.prepare(own), own)
            print(f"{row.name:<22}{one * 1000:12.1f}{every * 1000:14.1f}"
                  f"{(CORES * every / one - 1) / (CORES - 1):8.0%}", flush=True)


REPORTS = [("serial", report_serial_shares)]
