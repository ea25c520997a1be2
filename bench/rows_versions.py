"""The test suite again, as an older compiler and a correlated build profile it."""
from frame import Context, Job, Row
from instr_workloads import make_suite
from rows_instr import merge_job

CORRELATED = ("-g", "-fprofile-instr-generate", "-mllvm", "-profile-correlate=debug-info")


def raw_8(context: Context) -> Job:
    folder = context.own_workload("suite-raw-8", lambda into: make_suite(into, "clang++-14"))
    return merge_job(context, sorted(folder.glob("*.profraw")), peer="llvm-profdata-14")


def correlated(context: Context) -> Job:
    folder = context.own_workload("suite-correlated",
                                  lambda into: make_suite(into, flags=CORRELATED))
    return merge_job(context, sorted(folder.glob("*.profraw")),
                     [f"--debug-info={folder / 'program'}"])


ROWS = [Row("merge-raw-8", 25, raw_8), Row("merge-correlated", 60, correlated)]
