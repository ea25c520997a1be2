"""`minimize`."""
import random

import pytest
from support import instr
from support.answers import ask
from support.instr import Function
from support.tools import pgokit


def write_runs(runs):
    return [instr.write(f"runs/{name}", instr.raw([Function("f", counts)]))
            for name, counts in runs.items()]


def kept(*words):
    return pgokit("minimize", *words).stdout.splitlines()


def test_the_list_and_the_account():
    write_runs({"wide": [1, 1, 1, 1, 0, 0, 0], "left": [1, 1, 0, 0, 1, 0, 0],
                "right": [0, 0, 1, 1, 0, 1, 0], "small": [10, 0, 0, 0, 0, 0, 0]})
    result = pgokit("minimize", "runs")
    assert result.stdout == "runs/left\nruns/right\n"
    assert result.stderr.startswith("Keep 2 of 4 runs, for 6 of 6 counters and an overlap of 56.7%")
    assert [tuple(run.values()) for run in ask("minimize", "runs")["runs"]] == [
        ("runs/left", 1, 3, 1, 0.15), ("runs/right", 1, 3, 1, 0.15), ("runs/wide", 0, 4, 0, 0.2),
        ("runs/small", 0, 1, 0, 0.5)]


@pytest.mark.parametrize("seed", range(6))
def test_the_subset_reaches_all_has_no_spare_run_and_ignores_order(seed):
    rng = random.Random(seed)
    runs = {str(i): [int(rng.random() < 0.15) * rng.randint(1, 9) for _ in range(60)]
            for i in range(40)}
    paths = write_runs(runs)

    def reached(chosen):
        return {c for path in chosen for c, count in enumerate(runs[str(path)[5:]]) if count}

    subset = kept("runs")
    assert reached(subset) == reached(paths) and len(subset) < 20
    assert all(reached(set(subset) - {path}) != reached(paths) for path in subset)
    rng.shuffle(paths)
    assert kept(*paths, "-j1") == subset
    assert kept(*paths, "-j1", "--overlap=90") == kept("runs", "-j4", "--overlap=90")


@pytest.mark.parametrize("goal, most", [(50, 4), (95, 8), (99, 20), (100, 60)])
def test_a_weighted_subset_stays_close(goal, most):
    rng = random.Random(goal)
    habits = [[int(rng.paretovariate(1.2) * 100) * (c % 5 == habit) for c in range(100)]
              for habit in range(5)]
    write_runs({str(i): [int(count * (1 + i % 7) * rng.uniform(0.97, 1.03))
                         for count in habits[i % 5]] for i in range(60)})
    subset = pgokit("minimize", "runs", f"--overlap={goal}").stdout
    pgokit("merge", "-f", "-", "-o", "subset", stdin=subset)
    pgokit("merge", "runs", "-o", "whole")
    overlap = ask("overlap", "whole", "subset")["overlap"]
    assert overlap >= goal / 100 - 1e-9 and len(subset.splitlines()) <= most
    assert ask("minimize", "runs", f"--overlap={goal}")["overlap"] == pytest.approx(overlap)


def test_formats_mix_and_test_vectors_count():
    instr.write("a.profraw", instr.raw([Function("f", [1], bitmap=b"\1")], flags=0))
    instr.write("b.proftext", instr.text([Function("f", [1], bitmap=b"\2")]))
    pgokit("merge", "a.profraw", "-o", "c.profdata")
    assert kept("a.profraw", "b.proftext", "c.profdata") == ["a.profraw", "b.proftext"]


def test_samples():
    instr.write("runs/a", "main:9:1\n 1: 5\n 2: f:4\n  1: 4\n")
    instr.write("runs/b", "main:5:1\n 1: 5\n 3: 0\n")
    instr.write("runs/c", "f:4:4\n 1: 4\n")
    assert kept("runs") == ["runs/a", "runs/c"]
    instr.write("runs/d", "[main:1 @ f]:4:4\n 1: 4\n")
    assert "each kind by itself" in pgokit("minimize", "runs", status=1).stderr


def test_odd_paths_and_weights_reach_merge_intact():
    for number, name in enumerate(["#a", "2,b", " c"]):
        instr.write(name, instr.raw([Function("f", [int(i == number) for i in range(4)])]))
    instr.write("d", instr.raw([Function("f", [0, 0, 0, 1])]))
    listed = pgokit("minimize", "#a", "2,b", " c", "-f", "-", stdin="5,d\n").stdout
    assert instr.counts("-f", "-", stdin=listed) == {"f": [1, 1, 1, 5]}
    instr.write("e\nf", instr.raw([Function("f", [1])]))
    assert "line break" in pgokit("minimize", "e\nf", status=1).stderr


def test_a_pipe_cannot_be_listed():
    assert "pipe" in pgokit("minimize", "-", stdin="f\n1\n1\n5\n", status=1).stderr
    assert ask("minimize", "-", stdin="f\n1\n1\n5\n")["kept_runs"] == 1


def test_unsound_runs_are_left_out_only_if_asked():
    write_runs({"good": [1, 0], "wild": [1, 2**60], "idle": [0, 0]})
    instr.write("runs/cut", instr.raw([Function("f", [1, 1])])[:150])
    refused = pgokit("minimize", "runs", status=1)
    assert refused.stdout == "" and "2 of 4 inputs are invalid" in refused.stderr
    result = pgokit("minimize", "runs", "--failure-mode=all")
    assert result.stdout == "runs/good\n"
    assert "runs/cut is left out" in result.stderr and "runs/wild is left out" in result.stderr
    assert "no input has any counts" in pgokit("minimize", "runs/idle", status=1).stderr
    instr.write("runs/front-end", instr.raw([Function("f", [1, 1])], flags=0))
    pgokit("minimize", "runs", "--failure-mode=all", status=1)


def test_runs_that_are_nearly_all_start_up_can_still_be_dropped():
    """Like the shards of a test suite: each adds a little of its own, and a few add much."""
    extras = [5000 * (i % 4) if i < 6 else 2000 // (i - 4) for i in range(80)]
    write_runs({str(i): [10000, *(extra * (i == j) for j in range(80))]
                for i, extra in enumerate(extras)})
    answer = ask("minimize", "runs", "--overlap=99.5")
    assert answer["overlap"] >= 0.995 and answer["kept_runs"] <= len(extras) / 2


def test_a_large_subset_is_within_a_few_runs_of_the_smallest():
    """No two runs share a counter, so an overlap of 90% takes 90% of them."""
    for i in range(1000):
        instr.write(f"runs/{i}", instr.raw([Function(f"f{i}", [7])]))
    answer = ask("minimize", "runs", "--overlap=90")
    assert 900 <= answer["kept_runs"] <= 900 + 900 // 64
    assert answer["overlap"] == pytest.approx(answer["kept_runs"] / 1000)
