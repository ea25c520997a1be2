"""The figures of `report` and `diff`, against what a program really did.

The program is stepped through, so its calls are known exactly, and every one of its branches is
sampled. Clang's instrumentation of the same source is a second witness.
"""
import json
import platform
import re
from collections import Counter
from pathlib import Path

import pytest
from support import branches
from support.answers import ask
from support.tools import clang, need, pgokit, run

# The first line of `spin` is a loop, and so says nothing of its calls.
SOURCE = branches.SOURCE.replace("APART void never", """\
APART void spin(void) { do sink++; while (sink % 16); }
APART void never""").replace("unrolled(i & 15);", "unrolled(i & 15);\n        spin();")


def record(folder, name, flags):
    """Gives the calls that were made, by caller and callee. A tail call is one too."""
    program = branches.compile_program(folder / name, flags, source=SOURCE)
    addresses = program.execute()
    samples = program.samples(addresses, 1)
    (folder / f"{name}.script").write_text(
        branches.mmap_line(program) + branches.script(samples, stacks=name == "probes"))
    starts = {address: function for function, address in program.symbols.items()}
    steps = [(program.code[a], starts[b]) for a, b in zip(addresses, addresses[1:]) if b in starts]
    return Counter((it.function, callee) for it, callee in steps
                   if it.kind == "call" or it.function != callee)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    if platform.machine() != "x86_64":
        pytest.skip("only x86-64 programs are stepped through")
    folder = tmp_path_factory.mktemp("runs")
    calls = record(folder, "lines", branches.LINES)
    record(folder, "probes", branches.PROBES)
    (folder / "main.c").write_text("void work(void);\nint main(void) { work(); }\n")
    clang("-fprofile-instr-generate=" + str(folder / "counted"), "-fcoverage-mapping",
          "-D_start=unused", folder / "lines.c", folder / "main.c", "-o", folder / "instrumented")
    run(folder / "instrumented")
    return folder, calls


def gen(folder, name, output, *flags):
    pgokit("gen", "--binary", folder / name, folder / f"{name}.script", "-o", output, *flags)
    return output


def by_name(profile, field):
    rows = ask("report", profile)["functions"]
    return {row["demangled"].split("(")[0]: row[field] for row in rows}


def page_functions(*words):
    pgokit("report", *words, "-o", "page.html")
    data = re.search(r'type="application/json">(.*?)</script>', Path("page.html").read_text(), re.S)
    return json.loads(data[1])["functions"]


def test_entries_are_calls_and_entry_samples_are_in_proportion(runs):
    folder, calls = runs
    counted = by_name(folder / "counted", "entry")
    sampled = by_name(gen(folder, "lines", "flat"), "entry")
    for function in "spin", "leaf", "hop", "fib", "unrolled":
        true = sum(count for (_, callee), count in calls.items() if callee == function)
        assert counted[function] == true
        assert sampled[function] / branches.RECORDS == pytest.approx(true, rel=0.03)


@pytest.mark.parametrize("name", ["lines", "probes"])
def test_every_caller_is_known(runs, name):
    folder, calls = runs
    functions = page_functions(gen(folder, name, "profile"))
    labels = [function["label"].split("(")[0] for function in functions]
    known = {(caller, labels[place[5]]) for caller, function in zip(labels, functions)
             for body in function["bodies"] for place in body["places"] if len(place) > 5}
    inlined = {("work", "round_of"), ("round_of", "mix"), ("leaf", "mix"), ("mix", "clamp")}
    # What `round_of` calls, the machine calls from `work`.
    made = {("round_of" if caller == "work" and callee in ("hop", "even", "fork_in_road")
             else caller, callee) for caller, callee in calls}
    assert known >= (made | inlined) - {("_start", "work")}


@pytest.mark.parametrize("flags", ["", "--gen-cs-nested-profile=0",
                                   "--sample-profile-hot-inline-threshold=1"])
def test_the_pre_inliner_changes_no_function(runs, flags):
    folder, _ = runs
    whole = gen(folder, "probes", "whole", "--csspgo-preinliner=0", "--gen-cs-nested-profile=0",
                "--csprof-merge-cold-context=0")
    cut = gen(folder, "probes", "cut", *flags.split())
    assert by_name(cut, "total") != by_name(whole, "total")
    # The sampled calls of a function and the samples at its entry differ by a few percent.
    for field in "self", "entry":
        assert by_name(cut, field) == pytest.approx(by_name(whole, field), rel=0.04, abs=1)
    answer = ask("diff", cut, whole)
    assert answer["overlap"] > 0.99 and answer["untrained_share"] == 0


def test_samples_of_every_branch_miss_no_function_that_was_counted(runs):
    folder, _ = runs
    answer = ask("diff", gen(folder, "probes", "sampled"), folder / "counted")
    assert [row["name"] for row in answer["new"]] == ["main"]
    assert {row["name"] for row in answer["vanished"]} <= {"_start"}
    assert answer["overlap"] > 0.7


def test_lines_have_the_counts_of_llvm_cov(runs):
    folder, _ = runs
    pgokit("merge", folder / "counted", "-o", "profdata")
    lcov = run(need("llvm-cov-22"), "export", "-format=lcov", "-instr-profile=profdata",
               folder / "instrumented", folder / "lines.c").stdout
    theirs = {int(line): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)", lcov, re.M)}
    functions = page_functions("profdata", "--binary", folder / "instrumented")
    ours = {line: count for function in functions
            for line, count, _ in function["mapped"] if function["label"] != "main"}
    assert len(ours) > 50 and ours == theirs
