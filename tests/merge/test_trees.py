"""A tree of plain merges gives the bytes of one flat merge, but for what the manual excepts."""
import random
from pathlib import Path

import pytest
from support import heap, sample_profiles
from support.instr import (BYTES, IR, TEMPORAL, Function, merged, random_program, random_run, raw,
                           text, write)
from support.tools import pgokit

SEEDS = range(8)


def merge(output, weighted, *options):
    pgokit("merge", "-o", output, *options, *(f"--weighted-input={w},{p}" for w, p in weighted))
    return Path(output).read_bytes()


def grow(rng, leaves, output, options):
    """Merge the leaves through a random tree, and return each with its weight in the whole."""
    groups = [[] for _ in range(rng.randint(1, 3))]
    for leaf in rng.sample(leaves, len(leaves)):
        rng.choice(groups).append(leaf)
    children, flat = [], []
    for number, group in enumerate(filter(None, groups)):
        weight = rng.choice([1, 1, 1, 3])
        if len(group) == 1 and rng.random() < 0.7:
            children.append((weight, group[0]))
            flat.append((weight, group[0]))
        else:
            children.append((weight, f"{output}.{number}"))
            flat += [(weight * w, p) for w, p in grow(rng, group, f"{output}.{number}", options)]
    merge(output, children, *options)
    return flat


def check_trees(rng, leaves, *options):
    flat = grow(rng, leaves, "tree", options)
    assert sorted(path for _, path in flat) == sorted(leaves)
    assert merge("flat", flat, *options) == Path("tree").read_bytes()


def two_steps(first, rest):
    """The text of a tree of two merges, and that of the flat merge."""
    pgokit("merge", "-o", "step", *first)
    return [pgokit("merge", "--text", *inputs, *rest).stdout for inputs in (["step"], first)]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("flags", [0, IR, IR | BYTES])
def test_raw_profiles(seed, flags):
    rng = random.Random(seed)
    program = random_program(rng, 25)
    leaves = []
    for i in range(rng.randint(3, 9)):
        functions = random_run(rng, rng.sample(program, rng.randint(1, 25)))
        functions[0].counts += [5] * rng.randrange(2)
        functions[-1].bitmap += bytes(rng.randrange(2))
        leaves.append(write(f"{i}", raw(functions, flags=flags, build_id=bytes([i % 3]) * 8)))
    check_trees(rng, leaves)


@pytest.mark.parametrize("seed", SEEDS)
def test_overflow_and_pseudo_counts(seed):
    rng = random.Random(seed)
    large = [1, 2**62, 2**63, 2**64 - 3]
    check_trees(rng, [write(f"{i}", text([
        Function("f", rng.choices(large, k=3), sizes=[[(rng.randrange(2), rng.choice(large))]]),
        Function("g", [rng.choice([2**64 - 1, 2**64 - 2] * 3 + [4]), 0])], "ir"))
        for i in range(6)])


@pytest.mark.parametrize("seed", SEEDS[:4])
def test_memprof(seed):
    leaves = [write(f"{i}", heap.random_yaml(seed + i, 6)) for i in range(5)]
    check_trees(random.Random(seed), leaves, "--memprof-version=4", "--memprof-full-schema")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", sample_profiles.KINDS)
def test_sample_profiles(seed, kind):
    rng = random.Random(seed)
    leaves = [write(f"{i}", sample_profiles.random_profile(seed * 10 + i, kind))
              for i in range(rng.randint(3, 9))]
    check_trees(rng, leaves, *rng.choice([[], ["--text"], ["--compress-all-sections"]]))


@pytest.mark.parametrize("kind", sample_profiles.KINDS)
def test_exception_hashed_names_give_the_same_samples_in_another_order(kind):
    leaves = [write(f"{i}", sample_profiles.random_profile(i, kind)) for i in range(7)]
    merge("flat", grow(random.Random(0), leaves, "tree", ["--use-md5"]), "--use-md5")
    assert merge("a", [(1, "flat")]) == merge("b", [(1, "tree")])


def test_exception_each_step_keeps_255_values_at_a_site():
    write("a", text([Function("f", [1], sizes=[[(size, 2) for size in range(255)]])]))
    write("b", text([Function("f", [1], sizes=[[(999, 1)]])]))
    write("c", text([Function("f", [1], sizes=[[(999, 5)]])]))
    pgokit("merge", "-o", "step", "a", "b")
    assert merged("step", "c")[0].sizes[0][0] == (999, 5)
    assert merged("a", "b", "c")[0].sizes[0][0] == (999, 6)


def test_exception_temporal_traces_are_the_same_in_another_order():
    for name in "abc":
        write(name, raw([Function(name, [1], time=1)], flags=IR | TEMPORAL))
    trees, flats = zip(*(two_steps(first, rest) for *first, rest in ("abc", "acb", "bca")))
    assert len(set(flats)) == 1 and trees != flats
    for tree in trees:
        assert sorted(tree.splitlines()) == sorted(flats[0].splitlines())


def test_exception_a_lone_memprof_input_is_sorted_by_the_second_step():
    write("heap", heap.random_yaml(1, 9, extras=False))
    flat = merge("flat", [(1, "heap")])
    assert merge("tree", [(1, "flat")]) != flat
    assert heap.content(pgokit("show", "--memory", "tree").stdout) == heap.content(
        pgokit("show", "--memory", "flat").stdout)


def test_exception_each_step_settles_rival_checksums():
    for name, total, checksum in ("a", 3, 1), ("b", 2, 2), ("c", 2, 2):
        write(name, f"f:{total}:0\n 1: {total}\n !CFGChecksum: {checksum}\n")
    tree, flat = two_steps(["a", "b"], ["c"])
    assert (tree.split()[0], flat.split()[0]) == ("f:3:0", "f:4:0")


def test_exception_a_step_with_a_bare_hash_writes_every_name_as_one():
    write("f", "f:1:0\n 1: 1\n")
    write("g", "g:2:0\n 1: 2\n")
    pgokit("merge", "--use-md5", "-o", "hashed", "g")
    tree, flat = two_steps(["f", "hashed"], ["g"])
    assert "f:1:0" in flat and f"{sample_profiles.md5('f')}:1:0" in tree
    assert "g:4:0" in flat and "g:4:0" in tree
