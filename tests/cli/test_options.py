"""The command line, as scripts type it and as people mistype it."""
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest
from support.instr import Function, counts, raw, write
from support.tools import PGOKIT, compat, pgokit, tracer


@pytest.fixture(autouse=True)
def one_input():
    write("a", raw([Function("hot", [1]), Function("cold", [0])]))


@pytest.mark.parametrize("line", [
    "-sparse -o out a", "--sparse=true --output=out a", "a -sparse=1 -output out -j8",
    "-oout a -j=1 --sparse", "-o=out --num-threads 2 -sparse=TRUE -failure-mode all -- a",
])
def test_spellings(line):
    compat("merge", *line.split())
    assert counts("out") == {"hot": [1]}


def test_a_flag_can_be_turned_off():
    assert "cold" in counts("-sparse=false", "a")


@pytest.mark.parametrize("line, words", [
    ("merge --spares a", "Did you mean '--sparse'?"),
    ("merge -outptu=x a", "Did you mean '--output'?"),
    ("mrege a", "Did you mean 'merge'?"),
    ("merge a -o", "--output requires a value"),
    ("merge a -jmany", "--num-threads takes a whole number"),
    ("merge a --failure-mode=some", "takes any|all|warn"),
    ("merge a --weighted-input=0,a", "input weight must be a positive integer"),
    ("merge missing -o out", "missing: No such file or directory"),
    ("merge a -o no/such/out", "its directory must exist"),
    ("merge -o out", "no input files specified"),
    ("merge @itself", "nested more than"),
    ("", "No subcommand specified"),
])
def test_mistakes_are_explained(line, words):
    write("itself", "@itself")
    assert words in pgokit(*line.split(), status=1).stderr
    assert sorted(os.listdir()) == ["a", "itself"]


def test_each_commands_help_is_short_and_has_an_example():
    commands = re.findall(r"^  ([a-z-]+) ", pgokit("--help").stdout, re.MULTILINE)
    assert {"merge", "show", "overlap", "order"} <= set(commands)
    for command in commands:
        lines = pgokit(command, "--help").stdout.splitlines()
        assert len(lines) <= 70 and max(map(len, lines)) <= 100, command
        assert any(line.startswith(f"Example: pgokit {command}") for line in lines)


def on_terminal(*command):
    reader, terminal = pty.openpty()
    subprocess.run(command, stdout=terminal, stderr=terminal)
    os.write(terminal, b"\n")
    shown = os.read(reader, 1 << 16).decode()
    os.close(reader)
    os.close(terminal)
    return shown


def test_long_work_draws_progress_on_a_terminal_only():
    slowly = [*tracer(), "-o", "/dev/null", "-P", Path("a").resolve(), "-e",
              "inject=openat:delay_enter=60000", PGOKIT, "merge", "-j1", "-o", "out",
              *[Path("a").resolve()] * 5]
    shown = on_terminal(*slowly)
    assert "merging [#" in shown and shown.rstrip().endswith("\033[K")
    assert subprocess.run(slowly, capture_output=True).stderr == b""
    assert on_terminal(PGOKIT, "merge", "-o", "out", "a").strip() == ""


def test_binary_output_is_kept_off_the_terminal():
    assert "to the terminal" in on_terminal(PGOKIT, "merge", "a")
