"""Converting branch recordings to sample profiles."""
from pathlib import Path
from typing import Optional

from frame import Command, Context, Job, Row, measure, output_of
from gen_workloads import make_lbr, write_perf_data


def lbr(context: Context) -> Path:
    return context.workload("lbr", make_lbr)


def as_text(profile: Path) -> bytes:
    return output_of("llvm-profdata-22", "merge", "--sample", "--text", profile)


def convert(context: Context, recording: Path, output: Path, *options: str) -> Command:
    return [context.pgokit, "gen", "--binary", lbr(context) / "program", recording, *options,
            "-o", output]


def gen_row(name: str, goal: Optional[float], script: str, *options: str) -> Row:
    def prepare(context: Context) -> Job:
        program, recording = lbr(context) / "program", lbr(context) / script
        ours, peer = context.scratch / "ours.prof", context.scratch / "peer.prof"
        # Only under LLVM's name is the profile to equal LLVM's.
        tool = Path(context.pgokit).parent / "compat" / "llvm-profgen"
        words: Command = ["--binary", program, "--perfscript", recording, *options, "-o"]
        return Job([tool, *words, ours], ["llvm-profgen-22", *words, peer],
                   [program, recording], lambda: as_text(ours) == as_text(peer), [ours, peer])
    return Row(name, goal, prepare)


def report_recordings(context: Context) -> None:
    """Memory must not follow the length of a recording, and perf.data must beat its text."""
    folder = lbr(context)
    data = context.own_workload(f"{folder.name}-data", lambda own: write_perf_data(
        folder / "lbr-once.script", own / "lbr.data")) / "lbr.data"
    names = ["lbr-once.script", "lbr.script", "hybrid-once.script", "hybrid.script"]
    print(f"{'recording':<22}{'MB':>9}{'ms':>9}{'MiB':>9}")
    for recording in [data, *(folder / name for name in names)]:
        output = context.scratch / f"{recording.name}.prof"
        cost = measure(convert(context, recording, output), context.scratch / "ours.out", [output])
        print(f"{recording.name:<22}{recording.stat().st_size / 1e6:9.0f}"
              f"{cost.seconds * 1000:9.1f}{cost.mebibytes:9.1f}")
    if len({as_text(context.scratch / f"lbr.{kind}.prof") for kind in ("data", "script")}) > 1:
        raise SystemExit("lbr.data and lbr.script give different profiles")


ROWS = [
    gen_row("gen-lbr", 40, "lbr.script"),
    gen_row("gen-hybrid", 35, "hybrid.script"),
    gen_row("gen-lbr-once", 8, "lbr-once.script"),
    gen_row("gen-lbr-lines", None, "lbr.script", "--use-dwarf-correlation"),
    gen_row("gen-hybrid-lines", None, "hybrid.script", "--use-dwarf-correlation"),
]
REPORTS = [("gen-recordings", report_recordings)]
