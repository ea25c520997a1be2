"""Small projects for `pgokit cov`, and readers of what it writes."""
import json
from collections import defaultdict
from pathlib import Path

from support.coverage import build
from support.instr import write
from support.tools import pgokit, run


def program(output, sources, *flags, release=22):
    """Writes the sources, a dict by path, and builds those that are no headers."""
    for path, text in sources.items():
        write(path, text)
    units = [path for path in sources if not path.endswith((".h", ".inc"))]
    build(output, "-fno-exceptions", "-Wl,--build-id", *flags, *units, release=release)


def train(path, *words, name=None):
    """Runs a program, whose profile goes to raw/. Returns what it prints."""
    name = name or f"{Path(path).name}-{len(list(Path().glob('raw/*')))}"
    return run(f"./{path}", *words, env={"LLVM_PROFILE_FILE": f"raw/{name}.profraw"}).stdout


def cov(*words, **options):
    return pgokit("cov", *words, **options)


def answer(*words, **options):
    return json.loads(cov("--json", *words, **options).stdout)


def lcov_records(text):
    """For each file, the values of each key."""
    files = {}
    for key, _, value in (line.partition(":") for line in text.splitlines()):
        if key == "SF":
            assert value not in files
            record = files[value] = defaultdict(list)
        elif value:
            record[key].append(value)
    return files


def counts_in(text):
    """For each file of an lcov report, the count of each line."""
    return {path: dict(map(int, value.split(",")) for value in record["DA"])
            for path, record in lcov_records(text).items()}


def lines(*words, **options):
    return counts_in(cov("--format=lcov", *words, **options).stdout)
