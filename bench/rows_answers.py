"""The commands that answer questions. LLVM has none, so their peer is pgokit's own merge."""
import json
import os
import shutil
import subprocess
import time
from pathlib import Path
from typing import Optional, Union

from frame import SHARED, Command, Context, measure, output_of
from rows_instr import browser, suite
from rows_sample import inputs_of

GOAL = 3  # times the cost of merging the same inputs
DUKTAPE = Path("/usr/share/duktape")


def print_heading() -> None:
    print(f"{'against merge':<26}{'ms':>9}{'merge':>9}{'ratio':>7}{'MiB':>9}{'merge':>9}"
          f"{'ratio':>7}  goal")


def print_cost(context: Context, name: str, words: Command, inputs: list[Path],
               memory_goal: Optional[float] = GOAL) -> None:
    log, output = context.scratch / "ours.out", context.scratch / "merged"
    merge = measure([context.pgokit, "merge", "-o", output, *inputs], log, [output])
    ours = measure([context.pgokit, *words, *inputs], log)
    slower, larger = ours.seconds / merge.seconds, ours.mebibytes / merge.mebibytes
    is_met = slower <= GOAL and (memory_goal is None or larger <= memory_goal)
    print(f"{name:<26}{ours.seconds * 1000:9.1f}{merge.seconds * 1000:9.1f}{slower:7.2f}"
          f"{ours.mebibytes:9.1f}{merge.mebibytes:9.1f}{larger:7.2f}"
          f"  {GOAL} {'met' if is_met else 'MISS'}", flush=True)


def report_costs(context: Context) -> None:
    raws, shards = browser(context), suite(context)
    samples = inputs_of(context, "cs")
    print_heading()
    print_cost(context, "check-browser", ["check"], raws[:1])
    print_cost(context, "check-suite", ["check"], shards)
    print_cost(context, "check-samples", ["check"], samples[:1])
    print_cost(context, "diff-browser", ["diff"], raws[:2])
    print_cost(context, "diff-samples", ["diff"], samples[:2])
    print_cost(context, "minimize-suite", ["minimize"], shards, None)
    print_cost(context, "minimize-suite-overlap-99", ["minimize", "--overlap=99"], shards, None)


def report_duktape(context: Context) -> None:
    """Train under one path, compile under another, and cure the profile as `check` says."""
    folder, driver = context.scratch, SHARED / "data" / "duktape"
    if not driver.exists():
        print("../shared is absent, so Duktape has no driver and is left out")
        return
    for place in (folder, folder / "src"):
        shutil.copytree(DUKTAPE, place, dirs_exist_ok=True)

    def call(*words: Union[str, Path], profile: str = "") -> bytes:
        return subprocess.run(words, cwd=folder, check=True, capture_output=True,
                              env={**os.environ, "LLVM_PROFILE_FILE": profile}).stdout

    for source, program in (("duktape.c", "before"), ("src/duktape.c", "after")):
        start = time.perf_counter()
        call("clang-22", "-O2", "-I.", "-fprofile-generate", source, driver / "main.c", "-lm",
             "-o", program)
        rebuild = time.perf_counter() - start
    for script in ("train", "test"):
        call(folder / "before", driver / f"{script}.js", profile=f"{script}.profraw")
    diff = json.loads(call(context.pgokit, "diff", "--json", "train.profraw", "test.profraw"))
    print(f"Duktape: {diff['untrained_share']:.1%} of test.js is untrained, and "
          f"{len(diff['new'])} of its functions never ran")

    call(context.pgokit, "merge", "train.profraw", "-o", "trained")
    words: Command = [context.pgokit, "check", "--json", folder / "trained",
                      "--binary", folder / "after"]
    check, cost = json.loads(output_of(*words)), measure(words, folder / "ours.out")
    print(f"as src/duktape.c, {check['matched_share']:.1%} matches; check takes "
          f"{cost.seconds * 1000:.1f} ms, and the build {rebuild:.1f} s")
    call(context.pgokit, "merge", "trained", "-o", "cured",
         *(f"--remap-path={rule}" for rule in check["remap_paths"]))
    original, cured, stale = (
        call("clang-22", "-O2", "-c", f"-fprofile-use={profile}", source, "-o", "-")
        for profile, source in (("trained", "duktape.c"), ("cured", "src/duktape.c"),
                                ("trained", "src/duktape.c")))
    if cured != original or stale == original:
        raise SystemExit("the cured profile, and only that, should give the original object file")
    print("the cured profile gives the original object file, byte for byte")


REPORTS = [("answers-cost", report_costs), ("answers-duktape", report_duktape)]
