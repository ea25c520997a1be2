"""What each optimiser gains from pgokit's recordings, beside what it gains from exact counts.

    python3 bench/sampled/run.py [--build DIR] [--keep DIR] [--for CONSUMER]... [PROGRAM...]

Each consumer is a module for_NAME.py with a function measure(options). Baselines and recordings
are kept, so delete the folder to start afresh. A build is made again when its profile changes.
"""
import argparse
import importlib
from pathlib import Path

from study import Options


def main() -> None:
    consumers = sorted(path.stem.removeprefix("for_")
                       for path in Path(__file__).parent.glob("for_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--keep", type=Path, help="default: BUILD/sampled")
    parser.add_argument("--for", dest="consumers", action="append", choices=consumers,
                        help="default: all")
    parser.add_argument("--source", default="auto", help="of pgokit record")
    parser.add_argument("--recordings", type=int, default=3, help="of each program")
    parser.add_argument("--rounds", type=int, default=60, help="of timing; 0 for a busy machine")
    parser.add_argument("names", nargs="*", metavar="PROGRAM")
    given = parser.parse_args()
    options = Options(given.build.resolve() / "pgokit",
                      (given.keep or given.build / "sampled").resolve(), given.source,
                      given.recordings, given.rounds, given.names)
    for consumer in given.consumers or consumers:
        print(f"\n== {consumer}", flush=True)
        importlib.import_module(f"for_{consumer}").measure(options)
    if not options.offered.issuperset(options.names):
        parser.error(f"the programs are {', '.join(sorted(options.offered))}")


if __name__ == "__main__":
    main()
