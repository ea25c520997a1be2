"""`order`: its output, and its page faults beside those of LLVM's order."""
import os
import random
import re

import pytest
from support.tools import (PGOKIT, RELEASE_FIXTURES, clang, compat, llvm, matching, need, pgokit,
                           run)
from support.traces import FAMILIES, faults, generate, names_in, write_profile


def comments(output):
    return [line for line in output.splitlines() if line.startswith("#")]


def ratios(profile, unseen):
    """Our fault area and pages touched on the unseen traces, as shares of LLVM's."""
    ours, theirs = (names_in(tool("order", profile).stdout) for tool in (pgokit, llvm))
    assert sorted(ours) == sorted(theirs)
    return [a / b for a, b in zip(faults(ours, unseen), faults(theirs, unseen))]


@pytest.mark.parametrize("family", FAMILIES)
def test_unseen_traces_fault_no_more_than_with_llvms_order(tmp_path, family):
    results = []
    for seed, (size, count) in enumerate([(600, 6), (1200, 20), (2000, 50)]):
        traces = generate(family, seed, size, count + 25)
        results.append(ratios(write_profile(tmp_path / "p", traces[:count]), traces[count:]))
    areas, pages = (sum(column) / len(results) for column in zip(*results))
    assert areas <= 1 and pages <= 1.005, results


def test_the_order_of_the_traces_makes_no_difference(tmp_path):
    traces = generate(FAMILIES[0], 1, 300, 600)  # more than have a column each
    weighted = [(trace, 1 + at % 2) for at, trace in enumerate(traces)]
    outputs = set()
    for seed in range(3):
        random.Random(seed).shuffle(weighted)
        outputs.add(pgokit("order", write_profile(tmp_path / "p", *zip(*weighted))).stdout)
    assert len(outputs) == 1
    assert sorted(names_in(outputs.pop())) == sorted({name for trace in traces for name in trace})


@pytest.mark.parametrize("length", [1, 31, 32, 33, 5000, 33001])
def test_one_trace_is_its_own_order(tmp_path, length):
    trace = [f"f{n}" for n in random.Random(length).sample(range(length), length)]
    assert names_in(pgokit("order", write_profile(tmp_path / "p", [trace])).stdout) == trace


def test_a_large_order_does_not_depend_on_cores_or_instruction_set(tmp_path):
    rng = random.Random(1)
    traces = [[f"f{n}" for n in rng.sample(range(20000), 9000)] for _ in range(4)]
    profile = write_profile(tmp_path / "p", traces)
    expected = pgokit("order", profile).stdout
    assert sorted(names_in(expected)) == sorted({name for trace in traces for name in trace})
    one_core = [need("taskset"), "-c", str(min(os.sched_getaffinity(0)))]
    plain = run(*one_core, PGOKIT, "order", profile, env={"PGOKIT_ISA": "portable"})
    assert plain.stdout == expected


def test_a_function_that_a_trace_repeats_counts_at_its_first_call(tmp_path):
    profile = write_profile(tmp_path / "p", [["a", "b", "c", "a", "a", "b"]])
    assert names_in(pgokit("order", profile).stdout) == ["a", "b", "c"]


@pytest.mark.parametrize("weights", [(9, 1), (1, 9), (2**64 - 1, 0)])
def test_the_heavier_trace_gets_its_way(tmp_path, weights):
    names = [f"f{n}" for n in range(640)]
    traces = [names, random.Random(0).sample(names, len(names))]
    order = names_in(pgokit("order", write_profile(tmp_path / "p", traces, weights)).stdout)
    first, second = (faults(order, [trace])[0] for trace in traces)
    assert (first < second) == (weights[0] > weights[1])


def test_test_traces_are_left_out_and_rated(tmp_path):
    traces = generate(FAMILIES[0], 2, 800, 12)
    profile = write_profile(tmp_path / "all", traces)
    output = compat("order", "--num-test-traces=4", profile).stdout
    order = names_in(output)
    assert order == names_in(pgokit("order", write_profile(tmp_path / "p", traces[:8])).stdout)
    assert comments(output)[:2] == [
        f"# Ordered {len(order)} functions",
        f"# Total area under the page fault curve: {faults(order, traces[8:])[0]:e}"]
    error = compat("order", "--num-test-traces=12", profile, status=1).stderr
    assert "must be smaller than the total number of traces: expected: < 12, actual: 12" in error


@pytest.mark.parametrize("flags", [[], ["--num-test-traces=1"]])
def test_the_output_is_llvms(tmp_path, flags):
    profile = write_profile(tmp_path / "p", [["main", "a.c;step", "b.c:old", "end"]] * 2)
    compat("order", *flags, profile, "-o", tmp_path / "out")
    assert (tmp_path / "out").read_text() == llvm("order", *flags, profile).stdout


def test_a_profile_without_traces_gives_an_empty_order_and_says_why(tmp_path):
    (tmp_path / "p").write_text(":ir\nmain\n1\n1\n1\n")
    result = compat("order", tmp_path / "p")
    assert result.stdout == llvm("order", tmp_path / "p").stdout
    assert "-pgo-temporal-instrumentation" in result.stderr


def test_a_bad_input_is_named_and_leaves_the_old_output(tmp_path):
    (tmp_path / "out").write_text("old")
    (tmp_path / "bad").write_bytes(b"\0\1\2" * 9)
    for name in "bad", "absent":
        result = pgokit("order", tmp_path / name, "-o", tmp_path / "out", status=1)
        assert str(tmp_path / name) in result.stderr
    assert "one profile" in pgokit("order", status=1).stderr
    assert (tmp_path / "out").read_text() == "old"


def test_the_linker_takes_the_order_of_a_real_program(tmp_path):
    need("ld.lld-22")
    (tmp_path / "a.c").write_text("""
        volatile int sink;
        void third(void) { sink = 3; }
        static void second(void) { sink = 2; }
        void first(void) { sink = 1; }
        int main(void) { first(); second(); third(); }""")
    clang("-fprofile-generate", "-mllvm", "-pgo-temporal-instrumentation", "a.c", cwd=tmp_path)
    run("./a.out", cwd=tmp_path, env={"LLVM_PROFILE_FILE": "a.profraw"})
    pgokit("order", "a.profraw", "-o", "a.order", cwd=tmp_path)
    clang("-ffunction-sections", "-fuse-ld=lld-22", "-Wl,--symbol-ordering-file=a.order", "a.c",
          cwd=tmp_path)
    symbols = run(need("llvm-nm-22"), "-n", tmp_path / "a.out").stdout
    assert re.findall(r" (main|first|second|third)\n", symbols) == [
        "main", "first", "second", "third"]


def test_the_profiles_of_every_release_are_ordered():
    for path in matching(RELEASE_FIXTURES, "llvm-*/temporal.profdata"):
        expected = llvm("order", path.with_suffix(".proftext")).stdout
        assert sorted(compat("order", path).stdout.splitlines()) == sorted(expected.splitlines())
