"""`show` and `overlap` for instrumented profiles, to the byte."""
import random

import pytest
from support.instr import (CS, IR, TEMPORAL, Function, random_program, random_run, raw, text, write)
from support.tools import compat, llvm, pgokit

VIEWS = [
    "",
    "--all-functions --counts --ic-targets --memop-sizes --show-vtables",
    "--function=prefix --counts",
    "--topn=7 --detailed-summary --binary-ids --profile-version",
    "--showcs --all-functions --counts",
    "--text --all-functions",
    "--covered",
    "--value-cutoff=2 --list-below-cutoff",
    "--value-cutoff=2 --all-functions --hot-func-list --temporal-profile-traces",
    "--detailed-summary --detailed-summary-cutoffs=999000,123456",
]


def write_profile(encoding, flags, seed=1):
    rng = random.Random(seed)
    functions = random_run(rng, random_program(random.Random(0), 60)[:60 - seed])
    for time, function in enumerate(functions):
        function.hash |= (time % 3 == 0 and flags & CS != 0) << 60
        if encoding == "text":  # LLVM would hand a bitmap on to records that have none
            function.bitmap = b"\1"
        function.time = time % 4 * (100 - time)
    name = f"{encoding}{seed}"
    write(name, raw(functions, flags=flags, build_id=b"\1\2\3"))
    if encoding != "raw":
        llvm("merge", name, "-o", name, *["--text"] * (encoding == "text"))
    return name


@pytest.mark.parametrize("flags", [0, IR | CS | TEMPORAL])
@pytest.mark.parametrize("encoding", ["raw", "indexed", "text"])
def test_show_prints_what_llvm_prints(encoding, flags):
    name = write_profile(encoding, flags)
    for view in VIEWS:
        expected = llvm("show", *view.split(), name).stdout
        assert compat("show", *view.split(), name).stdout == expected, view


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


def test_pseudo_counts():
    write("a", text([Function("hot", [2**64 - 1]), Function("warm", [2**64 - 2, 0])]))
    assert compat("show", "--all-functions", "a").stdout == llvm(
        "show", "--all-functions", "a").stdout


def test_show_does_not_write_over_its_input():
    write("a", text([Function("f", [1])]))
    assert "cannot be the same" in compat("show", "a", "-o", "./a", status=1).stderr


@pytest.mark.parametrize("view", ["", "--cs", "--function=prefix", "--value-cutoff=1000"])
def test_overlap_prints_what_llvm_prints(view):
    base, test = write_profile("indexed", IR | CS, 9), write_profile("raw", IR | CS, 2)
    write("changed", text([Function("_ZNa0", [5], hash=7), Function("new", [1])], "ir"))
    write("idle", text([Function("f", [0])], "ir"))
    for pair in ((base, test), (test, base), (base, "changed"), (base, "idle")):
        assert compat("overlap", *view.split(), *pair).stdout == llvm(
            "overlap", *view.split(), *pair).stdout
