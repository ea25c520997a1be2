"""A Rust workspace's tests, with a raw profile for each, through `merge` and through `cov`."""
from pathlib import Path

from frame import Context, Job, Row
from rows_coverage import raw_to_lcov
from rows_instr import merge_job
from rust_workloads import has_profile_runtime, make_workspace


def files_in(context: Context, part: str) -> list[Path]:
    return sorted((context.own_workload("rust", make_workspace) / part).iterdir())


def merge(context: Context) -> Job:
    """With the option that cargo-llvm-cov gives."""
    return merge_job(context, files_in(context, "runs"), ["-sparse"])


def cover(context: Context) -> Job:
    return raw_to_lcov(context, files_in(context, "programs"), files_in(context, "runs"))


def report_absence(context: Context) -> None:
    print("The Rust rows are left out: they need a rustc with a profile runtime, such as rustup's")


if has_profile_runtime():
    ROWS = [Row("merge-rust", None, merge), Row("cov-rust", None, cover)]
else:
    REPORTS = [("merge-rust", report_absence), ("cov-rust", report_absence)]
