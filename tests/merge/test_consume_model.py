"""`merge --consume` against a plain sum, through random inputs, options, kills and moves.

Every input has a function of its own, so the output tells which inputs it holds, and how often."""
import collections
import json
import os
import random
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import instr
from support.instr import Function
from support.tools import BRIEF, PGOKIT, pgokit, run, tracer

FIRST, LAST = map(int, os.environ.get("PGOKIT_SEEDS", "0:4" if BRIEF else "0:16").split(":"))
WEIGHTS = {"spool": 1, "heavy": 3, "named.prof": 5}


@dataclass
class Input:
    marker: str
    content: bytes
    weight: int
    build: str
    counts: dict  # (function, place in it) -> count
    fits: bool = True


class Instrumented:
    options = [[], [], ["--sparse"], ["--text"], ["--remap-path", "=src"]]
    # Each build has the larger shape of one function.
    sizes = {"debug": {"f": 3, "g": 1}, "fast": {"f": 2, "g": 2}, "other": {"h": 2}}

    def make(self, rng, marker, build):
        functions = [Function(name, [rng.randint(1, 99) for _ in range(size)])
                     for name, size in {**self.sizes[build], marker: 1}.items()]
        counts = self.flatten(functions)
        if rng.random() < 0.1:
            return instr.raw([*functions, Function("wild", [2**60])]), counts, False
        if rng.random() < 0.5:
            return instr.raw(functions), counts, True
        return instr.text(functions, "ir").encode(), counts, True

    def flatten(self, functions):
        return {(f.name, i): count for f in functions for i, count in enumerate(f.counts)}

    def read(self, path):
        return self.flatten(instr.merged(path))


class Sampled:
    options = [[], [], ["--text"], ["--compress-all-sections"]]
    checksums = {"debug": {"f": 1, "g": 3}, "fast": {"f": 2, "g": 4}, "other": {"h": 5}}

    def make(self, rng, marker, build):
        counts, text = {}, ""
        for name, checksum in {**self.checksums[build], marker: 9}.items():
            count = counts[name, 0] = rng.randint(1, 99)
            text += f"{name}:{count}:0\n 1: {count}\n !CFGChecksum: {checksum}\n"
        return text.encode(), counts, True

    def read(self, path):
        listed = json.loads(pgokit("show", "--json", path).stdout)
        return {(f["name"], 0): f["body"][0]["samples"] for f in listed}


class World:
    def __init__(self, rng, kind, root):
        self.rng, self.kind, self.tree = rng, kind, root / "tree"
        self.inputs, self.held, self.moves = [], {}, 0
        for folder in ("spool", "heavy", "out"):
            (self.tree / folder).mkdir(parents=True)
        os.chdir(self.tree)

    def new_input(self, weight, build):
        marker = f"run.c;only{len(self.inputs)}"
        content, counts, fits = self.kind.make(self.rng, marker, build)
        self.inputs.append(Input(marker, content, weight, build, counts, fits))
        return self.inputs[-1]

    def run_a_program(self):
        """It may take the name of a file that a killed merge has claimed."""
        place = self.rng.choice(list(WEIGHTS))
        path = Path(place, self.rng.choice(["a", "b.prof", "sub/c"])) if Path(place).is_dir() \
            else Path(place)
        if not path.exists():
            build = self.rng.choice(["debug", "debug", "fast", "other"])
            instr.write(path, self.new_input(WEIGHTS[place], build).content)

    def add_by_a_plain_merge(self):
        if Path("out/all").exists():
            added = self.new_input(1, "other")
            if added.fits:
                pgokit("merge", "-o", "out/all", "out/all", "-", stdin=added.content, binary=True)
            else:
                self.inputs.pop()

    def move(self):
        self.moves += 1
        old, self.tree = self.tree, self.tree.parent / f"mount{self.moves}" / "deeper"
        self.tree.parent.mkdir()
        self.rng.choice([os.rename, shutil.copytree])(old, self.tree)
        os.chdir(self.tree)

    def consume(self, may_die):
        words = [PGOKIT, "merge", "--consume", "-o", "out/all", "--failure-mode=warn",
                 "--report=out/report", f"-j{self.rng.randint(1, 3)}", "spool",
                 "--weighted-input=3,heavy", "--weighted-input=5,named.prof",
                 *self.rng.choice(self.kind.options)]
        if may_die:
            call = self.rng.choice(["rename", "rename", "unlink", "unlink", "fsync", "renameat2"])
            fault = self.rng.choice(["signal=KILL"] * 3 + ["error=EIO"])
            words = ["sh", "-c", '"$@"', "sh", *tracer(), "-o", "/dev/null", "-e",
                     f"inject={call}:{fault}:when={self.rng.randint(1, 6)}", *words]
        result = run(*words, status=None)
        if not may_die and result.returncode:
            assert "no input files" in result.stderr or "no profile can be" in result.stderr
        return result.returncode == 0

    def check(self, is_settled):
        held = self.kind.read("out/all") if Path("out/all").exists() else {}
        assert all(held.get(key, 0) >= count for key, count in self.held.items())
        self.held = held
        on_disk = {path.read_bytes() for path in Path().rglob("*")
                   if path.is_file() and path.parts[0] != "out"}
        expected, left = collections.Counter(), []
        for one in self.inputs:
            # A rule moves a path once, whatever later merges are given.
            name = next((n for n in (one.marker, "src/" + one.marker) if (n, 0) in held), None)
            if name:
                assert one.fits and not (is_settled and one.content in on_disk), one
                for (function, place), count in one.counts.items():
                    expected[name if function == one.marker else function, place] += \
                        count * one.weight
            else:
                assert one.content in on_disk, one
                left.append(one)
        assert held == dict(expected)
        if is_settled:
            self.check_only_misfits_are_left(left)

    def check_only_misfits_are_left(self, left):
        counted = {one.build for one in self.inputs if one not in left} - {"other"}
        assert len(counted) <= 1
        assert all(not one.fits or (counted and one.build not in {"other", *counted})
                   for one in left)
        report = json.loads(Path("out/report").read_text())["inputs"]
        assert all((entry["status"] == "merged") != Path(entry["path"]).exists()
                   for entry in report if entry["path"] != "out/all")
        assert not [p for p in Path().rglob(".pgokit-*") if p.suffix in (".claimed", ".journal")]


@pytest.mark.parametrize("kind", [Instrumented(), Sampled()], ids=["instrumented", "sampled"])
@pytest.mark.parametrize("seed", range(FIRST, LAST))
def test_each_input_is_in_the_output_once_or_still_on_disk(seed, kind, monkeypatch):
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as root:
        monkeypatch.chdir(root)
        world = World(rng, kind, Path(root))
        for _ in range(10):
            for _ in range(rng.randint(0, 5)):
                world.run_a_program()
            if rng.random() < 0.3:
                world.move()
            if rng.random() < 0.2:
                world.add_by_a_plain_merge()
            world.check(is_settled=world.consume(may_die=rng.random() < 0.7))
        world.check(is_settled=world.consume(may_die=False))
        assert world.held
