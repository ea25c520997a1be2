"""No output of any command replaces an input, or another output."""
import os
from pathlib import Path

import pytest
from support.reports import COUNTERS, INLINED
from support.tools import clang, compat, pgokit


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("runs").mkdir()
    for name, text in {"a": COUNTERS, "b": COUNTERS, "runs/c": COUNTERS, "list": "a\n",
                       "samples": INLINED, "exe": "\x7fELF", "names": "main start\n"}.items():
        Path(name).write_text(text)
    os.symlink("a", "link")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("line", [
    "check a -o ./a", "check a -o link", "check runs -o runs/c", "check a --binary exe -o exe",
    "diff a b -o a", "diff a b -o b", "diff runs b -o runs/c", "diff a runs -o runs/c",
    "minimize a b -o b", "minimize -f list -o list", "minimize -f list -o a",
    "minimize runs -o runs/c", "report a -o a", "report a --baseline b -o b",
    "report runs -o runs/c", "report a --baseline runs -o runs/c",
    "report samples --binary exe -o exe", "overlap a b -o b", "overlap a runs -o runs/c",
    "order a -o a", "show a -o link", "show a --profiled-binary exe -o exe",
    "merge -f list -o list", "merge -f list -o out --report list", "merge a -r names -o names",
    "merge a --debug-info exe -o exe", "merge a --binary-file exe -o out --report exe",
    "merge samples --prof-sym-list names -o names",
    "merge a --supplement-instr-with-sample samples -o samples", "record -o exe -- ./exe"])
def test_an_output_that_is_an_input_is_refused(line):
    before = contents()
    assert "would replace this input" in pgokit(*line.split(), status=1).stderr
    assert contents() == before


@pytest.mark.parametrize("report", ["out", "./out", "runs/../out", "dangling"])
def test_the_report_of_a_merge_does_not_replace_its_output(report):
    os.symlink("out", "dangling")
    before = contents()
    assert "both name 'out'" in pgokit("merge", "--consume", "runs", "-o", "out", "--report",
                                       report, status=1).stderr
    assert contents() == before


@pytest.mark.parametrize("line", [
    "check runs", "check runs --json", "diff a runs", "minimize runs", "minimize runs --json",
    "report runs", "report runs --format=csv", "report runs --format=folded",
    "report runs --format=pprof"])
def test_an_earlier_answer_among_the_inputs_is_replaced(line):
    pgokit(*line.split(), "-o", "runs/answer")
    before = contents()
    pgokit(*line.split(), "-o", "runs/answer")
    assert contents() == before


def test_a_page_does_not_replace_the_source_that_it_shows():
    Path("app.c").write_text("int main(void) {\n    return 0;\n}\n")
    clang("-g", "app.c", "-o", "app")
    Path("samples").write_text("main:1:1\n 1: 1\n")
    before = contents()
    assert "would replace this source" in pgokit("report", "samples", "--binary=app", "-o", "app.c",
                                                 status=1).stderr
    assert contents() == before


def test_what_scripts_rely_on_stays():
    pgokit("merge", "a", "b", "--text", "-o", "a")
    assert "1200" in Path("a").read_text()
    compat("merge", "-f", "list", "--text", "-o", "list")
    assert Path("list").read_text() == Path("a").read_text()
