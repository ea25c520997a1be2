"""The command line, as scripts type it and as people mistype it."""
import os
import re
import subprocess
from pathlib import Path

import pytest
from support.instr import Function, counts, raw, write
from support.terminal import on_terminal
from support.tools import PGOKIT, compat, llvm, pgokit, tracer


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


def options_that_read_files():
    """Each (command, option) whose help shows a file for its value, other than the outputs."""
    for command in re.findall(r"^  ([a-z-]+) ", pgokit("--help").stdout, re.MULTILINE):
        listing = pgokit(command, "--help-hidden").stdout
        for option in re.findall(r"(--[a-z-]+)=(?:FILE|EXE|PROGRAM|LIST|OLD)\s", listing):
            if option not in ("--output", "--report"):
                yield command, option


def test_no_command_drops_an_input_that_is_named_twice():
    write("b", Path("a").read_bytes())
    single, repeatable = set(), set()
    for command, option in options_that_read_files():
        words = [command, f"{option}=a", option, "b"]
        if f"{option} takes one file, but was given 'a' and 'b'" in pgokit(*words, status=1).stderr:
            single.add((command, option))
            continue
        # Both are held as inputs, so that an output may replace neither.
        repeatable.add((command, option))
        output = "--report" if command in ("merge", "gen") else "--output"
        for name in "ab":
            assert f"{name}: {output} would replace this input" in pgokit(
                *words, output, name, status=1).stderr, words
    assert {("merge", "--input-files"), ("merge", "--remapping-file"), ("merge", "--prof-sym-list"),
            ("minimize", "--input-files"), ("report", "--baseline"),
            ("gen", "--debug-binary")} <= single
    assert {("check", "--binary"), ("gen", "--perfdata"),
            ("show", "--profiled-binary")} <= repeatable


def test_a_second_input_under_llvms_name_replaces_the_first_with_a_warning():
    write("first", "5,a\n")
    write("second", "3,a\n")
    words = ["merge", "--text", "-f", "first", "--input-files=second"]
    result = compat(*words)
    assert result.stdout == llvm(*words).stdout and "\n3\n" in result.stdout
    assert "'first' is not read" in result.stderr
    assert "'first' and 'second'" in pgokit(*words, status=1).stderr


def test_the_same_input_twice_or_an_empty_one_first_drops_nothing():
    write("list", "3,a\n")
    assert counts("-f", "list", "-f", "list") == counts("-f", "", "-f", "list") == {
        "hot": [3], "cold": [0]}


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
