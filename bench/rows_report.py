"""What `report` costs beside a merge of the same inputs, and how soon its page is on the screen."""
import os
import shutil

from frame import Context, measure, output_of
from rows_answers import print_cost, print_heading
from rows_instr import browser, suite
from rows_sample import inputs_of

OPENING_GOAL = 2  # seconds


def report_costs(context: Context) -> None:
    raws, merged = browser(context), context.scratch / "browser.profdata"
    output_of(context.pgokit, "merge", "-o", merged, *raws)
    page = ["report", "-o", str(context.scratch / "page.html")]
    print_heading()
    print_cost(context, "page-browser", page, raws)
    print_cost(context, "page-browser-indexed", page, [merged])
    print_cost(context, "page-browser-baseline", [*page, "--baseline"], raws[:2])
    print_cost(context, "page-suite", page, suite(context))
    for kind, title in ("cs", "contexts"), ("flat", "flat"):
        print_cost(context, f"page-{title}", page, inputs_of(context, kind))
        print_cost(context, f"page-{title}-one-file", page, inputs_of(context, kind)[:1])
    for kind in "pprof", "folded", "csv", "json":
        print_cost(context, f"{kind}-browser", ["report", "--format", kind, "-o", "-"], raws)


def report_opening(context: Context) -> None:
    """From starting the browser to having a picture of the page, which is more than opening it."""
    chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if not chromium:
        print("Chromium is not installed, so the page is not opened")
        return
    page = context.scratch / "page.html"
    output_of(context.pgokit, "report", "-o", page, *browser(context))
    cost = measure([chromium, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                    "--disable-background-networking", "--disable-component-update",
                    "--disable-sync", *(["--no-sandbox"] if os.geteuid() == 0 else []),
                    f"--user-data-dir={context.scratch / 'chromium'}", "--window-size=1280,960",
                    f"--screenshot={context.scratch / 'page.png'}", page.as_uri()],
                   context.scratch / "ours.out")
    print(f"the page of browser has {page.stat().st_size / 2**20:.1f} MiB; Chromium starts and "
          f"draws it in {cost.seconds:.2f} s  {OPENING_GOAL} "
          f"{'met' if cost.seconds <= OPENING_GOAL else 'MISS'}")


REPORTS = [("report-cost", report_costs), ("report-opening", report_opening)]
