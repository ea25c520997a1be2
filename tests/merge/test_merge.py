"""What a merge of instrumented profiles computes."""
import itertools
import random
from collections import Counter
from pathlib import Path

import pytest
from support import edges
from support.instr import (BYTES, CS, ENTRY_FIRST, EXTERNAL, IR, MAX_COUNT, TEMPORAL, Function,
                           counts, merged, raw, text, version_word, write)
from support.tools import compat, llvm, pgokit

CALLER = [Function("main", [1, 5], calls=[[("f", 7), ("g", 2)]], sizes=[[(8, 3)]], bitmap=b"\1\0"),
          Function("f", [7]), Function("g", [2])]


def test_runs_at_different_load_addresses_add_up():
    write("a", raw(CALLER, load=0x10000))
    write("b", raw([Function("main", [2, 0], calls=[[("g", 9)]], sizes=[[]], bitmap=b"\4\2"),
                    Function("f", [0]), Function("g", [9])], load=0x10010))
    assert merged("a", "b") == [
        Function("f", [7]), Function("g", [11]),
        Function("main", [3, 5], calls=[[("g", 11), ("f", 7)]], sizes=[[(8, 3)]], bitmap=b"\5\2")]


def test_a_build_id_does_not_stand_for_a_layout():
    write("a", raw([Function("f", [1, 2]), Function("g", [3])], build_id=b"same"))
    write("b", raw([Function("g", [30]), Function("f", [10, 20])], build_id=b"same"))
    write("c", raw([Function("f", [100, 200], hash=2), Function("g", [300])], build_id=b"same"))
    assert merged("a", "b", "c") == [Function("f", [11, 22]), Function("f", [100, 200], hash=2),
                                     Function("g", [333])]


def test_every_module_of_a_file_counts():
    write("a", raw(CALLER) + bytes(16) + raw([]) + raw([Function("f", [1])], compress=False))
    assert counts("a") == {"main": [1, 5], "f": [8], "g": [2]}


def test_weights_scale_counts_and_values_but_not_bitmaps():
    write("a", raw(CALLER))
    write("b", text([Function("main", [1, 1], calls=[[]], sizes=[[(4, 1)]], bitmap=b"\2\0")], "ir"))
    assert merged("--weighted-input=3,a", "--weighted-input=10,b")[2] == Function(
        "main", [13, 25], calls=[[("f", 21), ("g", 6)]], sizes=[[(4, 10), (8, 9)]], bitmap=b"\3\0")


def test_sums_saturate_below_the_pseudo_counts():
    write("a", text([Function("f", [2**63, 1, 2**64 - 1], sizes=[[(1, 2**63)]])]))
    assert counts("a") == {"f": [2**63, 1, 2**64 - 1]}
    for inputs in (["a", "a"], ["--weighted-input=2,a"]):
        assert merged(*inputs) == [Function("f", [MAX_COUNT, 2, MAX_COUNT],
                                            sizes=[[(1, 2**64 - 1)]])]
        assert "a: f: counter overflow" in pgokit("merge", *inputs, "-o", "out").stderr


def test_pseudo_counts_stay_pseudo_and_yield_to_real_ones():
    for name, first in (("hot", 2**64 - 1), ("warm", 2**64 - 2), ("real", 5)):
        write(name, text([Function("f", [first, 0])]))
    assert counts("warm", "--weighted-input=7,warm") == {"f": [2**64 - 2, 0]}
    assert counts("warm", "hot") == counts("hot", "warm") == {"f": [2**64 - 1, 0]}
    assert counts("hot", "real") == counts("real", "hot") == {"f": [5, 0]}


def test_the_record_with_more_counters_wins_in_any_order():
    write("few", raw([Function("f", [9])]))
    write("many", raw([Function("f", [1, 2])]))
    for inputs in set(itertools.permutations(["few", "many", "many"])):
        result = pgokit("merge", "--text", *inputs)
        assert "few: f: function basic block count change" in result.stderr
        assert "of many" in result.stderr
        assert counts(*inputs) == {"f": [2, 4]}


def test_counters_add_up_where_only_bitmaps_or_sites_differ():
    write("a", text([Function("f", [1], bitmap=b"\1", sizes=[[(1, 1)], []], calls=[[("f", 1)]])]))
    write("b", text([Function("f", [2], bitmap=b"\2\3", sizes=[[(2, 2)]], calls=[[("f", 2)]])]))
    assert merged("a", "b") == merged("b", "a") == [
        Function("f", [3], bitmap=b"\2\3", sizes=[[(1, 1)], []], calls=[[("f", 3)]])]


def test_a_text_record_has_only_its_own_bitmap():
    functions = [Function("a", [1], bitmap=b"\7"), Function("b", [1])]
    assert merged(write("a", text(functions))) == functions


@pytest.mark.parametrize("name", ["$s4main1fyyF", "$e4main1fyyF", "$_0"])
def test_a_name_that_starts_with_a_dollar_is_no_bitmap(name):
    write("a", text([Function("f", [1]), Function(name, [2])]))
    assert counts("a") == {"f": [1], name: [2]}


def test_targets_outside_the_profile_stay_apart():
    write("a", raw([Function("f", [1], calls=[[("sin", 1), ("cos", 5), ("f", 4)]])]))
    assert merged("a", "a")[0].calls == [[(EXTERNAL, 10), ("f", 8), (EXTERNAL, 2)]]


def test_a_site_keeps_its_255_largest_values():
    write("a", text([Function("f", [1], sizes=[[(n, 1000 - n) for n in range(255)]])]))
    write("b", text([Function("f", [1], sizes=[[(n, n) for n in range(900, 1000)]])]))
    everything = [(n, 1000 - n) for n in range(255)] + [(n, n) for n in range(900, 1000)]
    assert merged("a", "b")[0].sizes == [sorted(everything, key=lambda v: (-v[1], v[0]))[:255]]


def test_a_repeated_memop_size_is_called_invalid():
    write("a", raw([Function("f", [1], sizes=[[(0, 2), (0, 1)]])]))
    assert "invalid profile created" in compat("merge", "a", "-o", "out").stderr


def test_sparse_keeps_a_function_if_any_of_its_records_ran():
    write("a", text([Function("cold", [0]), Function("f", [0]), Function("f", [1], hash=2),
                     Function("tested", [0], bitmap=b"\1")]))
    assert [f.name for f in merged("--sparse", "a")] == ["f", "f", "tested"]


def test_filters_and_remapping():
    write("a", raw([Function("keep_1", [1]), Function("keep_2", [2]), Function("x", [4])]))
    write("map", "\ufeff# swap\r\nx keep_1\r\n\r\nkeep_2  x ")
    assert counts("a", "--function=^keep", "--no-function=2$") == {"keep_1": [1]}
    assert counts("a", "-r", "map") == {"keep_1": [5], "x": [2]}
    write("map", "x\n")
    assert "map:1: unexpected line" in pgokit("merge", "a", "-r", "map", status=1).stderr


@pytest.mark.parametrize("flags", [0, IR, IR | CS, IR | ENTRY_FIRST, BYTES])
def test_the_kind_is_kept(flags):
    write("a", raw([Function("f", [1])], flags=flags))
    write("no-records", raw([], flags=flags ^ IR))
    pgokit("merge", "no-records", "a", "-o", "out")
    assert version_word("out") >> 32 << 32 == flags


@pytest.mark.parametrize("tool", [pgokit, compat])
@pytest.mark.parametrize("flags, words", [
    (0, "Merge IR generated profile with Clang generated profile."),
    (IR | BYTES, "One-byte coverage cannot be merged with counters."),
])
def test_kinds_that_do_not_add_up_are_refused(tool, flags, words):
    write("first.raw", raw([Function("f", [1])]))
    write("second.raw", raw([Function("g", [1])], flags=flags))
    error = tool("merge", "first.raw", "second.raw", "--failure-mode=warn", "-o", "out",
                 status=1).stderr
    assert words in error and "first.raw" in error and "second.raw" in error
    assert not Path("out").exists()


def test_other_counter_placements_are_refused_but_for_llvm_scripts():
    write("a", raw([Function("f", [1])]))
    write("b", raw([Function("f", [1])], flags=IR | ENTRY_FIRST))
    assert "placed differently" in pgokit("merge", "a", "b", "-o", "out", status=1).stderr
    assert "warning: b: Counters that are placed" in compat("merge", "a", "b", "-o", "out").stderr


@pytest.mark.parametrize("flags", [IR | TEMPORAL, IR | TEMPORAL | BYTES])
def test_timestamps_become_a_trace(flags):
    write("a", raw([Function("late", [1], time=9), Function("never", [0]),
                    Function("early", [1, 0], time=2)], flags=flags))
    result = pgokit("merge", "--text", "--weighted-input=3,a").stdout
    assert "# Weight:\n3\nearly,late,\n" in result
    assert result == llvm("merge", "--text", "--weighted-input=3,a").stdout


def test_the_sample_of_traces_is_bounded_and_does_not_depend_on_order():
    rng = random.Random(3)
    names = [str(write(f"{i}", raw([Function(f"f{n}", [1], time=t + 1) for n, t in enumerate(
        rng.sample(range(4), 4))], flags=IR | TEMPORAL))) for i in range(40)]
    options = ["--temporal-profile-trace-reservoir-size=7", "--temporal-profile-max-trace-length=3"]
    pgokit("merge", *options, *names, "-o", "one")
    pgokit("merge", *options, *reversed(names), "-j3", "-o", "two")
    assert Path("one").read_bytes() == Path("two").read_bytes()
    shown = llvm("show", "--temporal-profile-traces", "one").stdout
    assert "(samples=7 seen=40)" in shown and shown.count("count=3)") == 7


@pytest.mark.parametrize("seed", range(3))
def test_bytes_do_not_depend_on_order_threads_or_instructions(seed):
    rng = random.Random(seed)
    inputs = [f"--weighted-input={rng.randint(1, 3)},{name}"
              for name in edges.instr_inputs(seed, 600).paths * 3]
    results = set()
    for threads, isa in zip((1, 2, 5, 16), ("portable", "avx2", "avx512", "neon")):
        rng.shuffle(inputs)
        results.add(pgokit("merge", f"-j{threads}", *inputs, env={"PGOKIT_ISA": isa},
                           binary=True).stdout)
    assert len(results) == 1


def test_more_programs_than_the_layout_cache_holds():
    names = [str(write(f"p/{i}", raw([Function("shared", [1]), Function(f"own{i}", [i])])))
             for i in range(300)]
    assert counts(*names, *names) == {"shared": [600], **{f"own{i}": [2 * i] for i in range(300)}}


def test_a_name_with_many_hashes_keeps_one_record_for_each():
    names = [write(f"in{n}", raw([Function("main", [h], hash=h) for h in range(n, 300, 2)]))
             for n in range(2)]
    for threads in 1, 8:
        assert [(f.hash, f.counts) for f in merged(f"-j{threads}", *names * 4)] == [
            (h, [4 * h]) for h in range(300)]


def test_a_site_sums_values_that_come_in_any_order():
    rng = random.Random(1)
    runs = [[(size, rng.randint(1, 10**9)) for size in rng.sample(range(600), 40)]
            for _ in range(50)]
    sums = sum(map(Counter, map(dict, runs)), Counter())
    names = [write(f"in{n}", raw([Function("f", [1], sizes=[run])])) for n, run in enumerate(runs)]
    assert merged(*names)[0].sizes == [sums.most_common(255)]
