"""The page of `cov`: how large it is, and how soon a browser shows what is asked of it."""
import importlib
import random
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from frame import ROOT, Context, measure, output_of
from instr_workloads import make_suite

sys.path.append(str(ROOT / "tests/support"))

SIZE_GOAL, OPENING_GOAL = 4.5, 1  # for suite, in MB and seconds
FILES, UNITS, RUNS = 10_000, 10, 50

# In the page: the time, from the start of loading, at which it has painted what was asked.
PAINTED = """new Promise(function look(done) {
    if (document.body && document.body.ariaBusy == 'false')
        requestAnimationFrame(() => setTimeout(() => done(performance.now() / 1000)));
    else setTimeout(look, 2, done);
})"""


def source_file(number: int, rng: random.Random) -> str:
    """About 6 kB, in ten functions of which the first is called."""
    def words(count: int) -> list[str]:
        return [f"{rng.choice(['read', 'next', 'size', 'item'])}{rng.randrange(99)}"
                for _ in range(count)]

    text = ""
    for name in [f"f{number}", *(f"{word}_{number}_{i}" for i, word in enumerate(words(9)))]:
        text += "".join(f"/* {' '.join(words(10))} */\n" for _ in range(6))
        text += (f"static inline int {name}(int a)\n{{\n    if (a % {rng.randrange(2, 9)} == 0)\n"
                 f"        return {rng.randrange(999)};\n    return a;\n}}\n\n")
    return text


def make_many_files(folder: Path) -> None:
    rng = random.Random(1)
    for unit in range(UNITS):
        includes, calls = "", ""
        for number in range(unit, FILES, UNITS):
            name = f"part{number // 500}/module{number // 25 % 20}/file{number}.h"
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(source_file(number, rng))
            includes += f'#include "{name}"\n'
            calls += f"    f{number}(count);\n"
        (folder / f"unit{unit}.c").write_text(
            f"{includes}__attribute__((constructor)) static void run(int count)\n{{\n{calls}}}\n"
            + "int main(void) { return 0; }\n" * (unit == 0))
    output_of("clang-22", "-fprofile-instr-generate", "-fcoverage-mapping", *folder.glob("*.c"),
              "-o", folder / "program")
    for run in range(RUNS):
        subprocess.run([folder / "program", *"x" * run], check=True,
                       env={"LLVM_PROFILE_FILE": f"{folder}/run-{run}.profraw"})


def time_page(browser: Any, page: Path) -> list[float]:
    """Until the tree is painted; and then until a first file is, and the result of a search."""
    browser.call("Page.navigate", url="about:blank")
    browser.call("Page.navigate", url=page.as_uri())
    seconds = [browser.value(PAINTED)]
    browser.value("new Promise(done => document.readyState == 'complete' ? done() : onload = done)")
    for keys in "n", "/e":
        start = browser.value("performance.now() / 1000")
        browser.press(*keys)
        seconds.append(browser.value(PAINTED) - start)
    return seconds


def report_pages(context: Context) -> None:
    chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if not chromium:
        print("Chromium is not installed, so the page of cov is not measured")
        return
    folders = {"suite": context.workload("suite", make_suite),
               "many-files": context.own_workload("many-files", make_many_files)}
    browser = importlib.import_module("browser").Browser(chromium, context.scratch / "chromium")
    browser.call("Emulation.setDeviceMetricsOverride", width=1280, height=960, deviceScaleFactor=1,
                 mobile=False)
    print(f"{'page of cov':<14}{'write s':>9}{'MiB used':>9}{'page MB':>9}{'open s':>9}"
          f"{'file s':>9}{'search s':>9}")
    for name, folder in folders.items():
        page = context.scratch / f"{name}.html"
        cost = measure([context.pgokit, "cov", folder / "program", *folder.glob("*.profraw"),
                        f"--root={folder}", "-o", page], context.scratch / "ours.out")
        size = page.stat().st_size / 1e6
        rounds = [time_page(browser, page) for _ in range(3)]
        times = [statistics.median(seconds[i] for seconds in rounds) for i in range(3)]
        verdict = "met" if size <= SIZE_GOAL and times[0] <= OPENING_GOAL else "MISS"
        print(f"{name:<14}" + "".join(f"{x:9.2f}" for x in (cost.seconds, cost.mebibytes, size,
                                                            *times))
              + f"  {SIZE_GOAL} MB and {OPENING_GOAL} s {verdict}" * (name == "suite"), flush=True)
    browser.close()


REPORTS = [("cov-page", report_pages)]
