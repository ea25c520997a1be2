"""`show` and `overlap` for instrumented profiles. test_differential.py holds them to LLVM's."""
import itertools
import random

from support.instr import Function, raw, text, write
from support.tools import compat, llvm, pgokit


def test_ir_profiles_have_no_function_count():
    view = ["show", "--all-functions", "--counts"]
    assert "    Function count: 5\n    Block counts: [6]\n" in pgokit(
        *view, write("fe", text([Function("f", [5, 6])]))).stdout
    assert "    Counters: 2\n    Block counts: [5, 6]\n" in pgokit(
        *view, write("ir", text([Function("f", [5, 6])], "ir"))).stdout


def test_the_top_of_many_functions_breaks_ties_as_llvm_does():
    rng = random.Random(5)
    write("a", text([Function(f"f{i}", [rng.randrange(40)]) for i in range(6000)]))
    assert pgokit("show", "--topn=200", "a").stdout == llvm("show", "--topn=200", "a").stdout


def test_hot_functions_beside_cutoffs_that_end_early():
    write("a", text([Function("f", [900]), Function("g", [99]), Function("cold", [1])]))
    assert "# Hot count threshold: 99\nf\ng\nDetailed" in pgokit(
        "show", "--hot-func-list", "--detailed-summary", "--detailed-summary-cutoffs=5", "a").stdout


def test_a_record_without_counters_is_refused():
    for path in write("text", text([Function("f", [])])), write("raw", raw([Function("f", [])])):
        for tool, command in itertools.product((compat, llvm), (["show"], ["merge", "--text"])):
            assert "number of counters is zero" in tool(*command, path, status=1).stderr


def test_pseudo_counts():
    write("a", text([Function("hot", [2**64 - 1]), Function("warm", [2**64 - 2, 0])]))
    assert compat("show", "--all-functions", "a").stdout == llvm(
        "show", "--all-functions", "a").stdout


def test_show_does_not_write_over_its_input():
    write("a", text([Function("f", [1])]))
    assert "cannot be the same" in compat("show", "a", "-o", "./a", status=1).stderr


def test_overlap_with_a_profile_of_no_counts():
    pair = write("ran", text([Function("f", [1])])), write("idle", text([Function("f", [0])]))
    result = compat("overlap", *pair)
    assert result.stdout == llvm("overlap", *pair).stdout
    assert "Sum of edge counts for profile idle is 0" in result.stderr
