"""`diff`, and the JSON of `overlap` and `order`."""
import hashlib
import random
import re

import pytest
from support import instr, sample_profiles
from support.answers import ask, ir_profile, names
from support.instr import Function
from support.tools import llvm, pgokit
from support.traces import names_in, write_profile


@pytest.fixture
def pair():
    return (ir_profile("old", Function("_Z5parsev", [500, 0]), Function("pick", [180, 20]),
                       Function("call", [100], calls=[[("pick", 90), ("late", 10)]]),
                       Function("early", [100]), Function("late", [0]),
                       Function("edited", [100], hash=1)),
            ir_profile("new", Function("_Z5parsev", [400, 100]), Function("pick", [40, 360]),
                       Function("call", [200], calls=[[("pick", 40), ("late", 160)]]),
                       Function("late", [600]), Function("edited", [300], hash=2)))


def test_the_answer_for_a_person(pair):
    assert pgokit("diff", *pair, "--top=2").stdout == """\
old and new overlap by 34.0%.
50.0% of the work in new falls on counters that old never reached:
in 1 function that it never ran, and in parts of 2 others.

Share of all counts changed (2 functions):
   50.0% ->  25.0%  parse()
   10.0% ->  15.0%  edited: its control flow differs

New (1 function):
   30.0%  late

Vanished (1 function):
   10.0%  early

Bias flipped, against the function's largest count (1 function):
    100% ->  11.1%  pick, counter 0 and 1 more

Main call target changed (1 site):
  call, site 0
      was  90.0%  pick
      now  80.0%  late

To train (3 functions):
   30.0%  late: never ran
   15.0%  edited: its control flow differs
  and 1 more
"""


def test_json_and_the_gate(pair):
    answer = ask("diff", *pair, "--max-untrained=50")
    assert answer["changed"][0] == {"name": "_Z5parsev", "demangled": "parse()", "old_share": 0.5,
                                    "new_share": 0.25}
    assert [(row["name"], row["untrained_share"]) for row in answer["untrained"]] == [
        ("late", 0.3), ("edited", 0.15), ("_Z5parsev", 0.05)]
    assert [(r["site"], r["old_target"], r["new_target"]) for r in answer["retargeted"]] == [
        (0, "pick", "late")]
    assert ask("diff", *pair, "--max-untrained=49.9", status=3)["untrained_share"] == 0.5


def test_a_longer_run_of_the_same_work_is_no_change(pair):
    pgokit("merge", "--weighted-input=7,old", "-o", "longer")
    assert len(pgokit("diff", "old", "longer", "--max-untrained=0").stdout.splitlines()) == 2


@pytest.mark.parametrize("seed", range(4))
def test_random_profiles_against_llvms_overlap_and_a_model(seed):
    rng = random.Random(seed)
    program = instr.random_program(rng, 40)
    old, new = (instr.random_run(rng, program) for _ in range(2))
    pair = ir_profile("old", *old), ir_profile("new", *new)
    answer = ask("diff", *pair)
    unseen = sum(b for f, g in zip(old, new) for a, b in zip(f.counts, g.counts) if not a)
    assert answer["untrained_share"] == pytest.approx(unseen / sum(sum(g.counts) for g in new))
    assert set(names(answer["vanished"])) == {
        f.name for f, g in zip(old, new) if any(f.counts) and not any(g.counts)}
    theirs = llvm("overlap", *pair).stdout
    ours = ask("overlap", *pair, "--function=_ZNa")
    for title, share in (("Edge", answer["overlap"]), ("Edge", ours["overlap"]),
                         ("IndirectCall", ours["call_targets"]["overlap"])):
        assert f"{title} profile overlap: {share * 100:.3f}%" in theirs
    assert set(names(ours["details"])) == {
        g.name for g in new if "_ZNa" in g.name and any(g.counts)}


def test_samples_compare_whatever_was_inlined_and_however_names_are_stored():
    instr.write("inlined", "main:900:1\n 1: 100 a:90 b:10\n 2: leaf:800\n  1: 700\n  2.1: 100\n")
    instr.write("apart", "main:100:1\n 1: 100 a:20 b:80\n"
                         "leaf:800:700\n 1: 100\n 2.1: 610\n 3: 90\n")
    pgokit("merge", "--use-md5", "inlined", "-o", "md5")
    for old in ("inlined", "md5"):
        answer = ask("diff", old, "apart")
        assert answer["changed"] == answer["new"] == answer["vanished"] == []
        assert (names(answer["untrained"]), answer["untrained_share"]) == (["leaf"], 0.1)
        assert [(r["name"], r["line"], r["discriminator"]) for r in answer["flipped"]] == [
            ("leaf", 2, 1)]
        assert [row["new_target"] for row in answer["retargeted"]] == ["b"]
    ours = ask("overlap", "inlined", "apart", "--function=main")
    theirs = llvm("overlap", "--sample", "inlined", "apart").stdout
    assert f"profile similarity: {ours['overlap'] * 100:.3f}%" in theirs
    assert f"sample overlap: {ours['sample_overlap'] * 100:.3f}%" in theirs
    assert names(ours["details"]) == ["main"]


def test_a_moved_file_is_pointed_out():
    assert "--remap-path" in pgokit("diff", ir_profile("old", Function("a.c;f", [5])),
                                    ir_profile("new", Function("src/a.c;f", [5]))).stdout


@pytest.mark.parametrize("content, message", [
    (instr.text([Function("f", [1])]), r"cannot compare old \(ir\) with other \(front-end\)"),
    (instr.text([Function("f", [1])], "ir", "entry_first"), "entries"),
    (instr.text([Function("f", [0])], "ir"), "other: it has no counts"),
    (instr.raw([Function("f", [1])])[:150], "other: .*truncated"),
], ids=range(4))
def test_what_cannot_be_compared(pair, content, message):
    assert re.search(message, pgokit("diff", "old", instr.write("other", content), status=1).stderr)


def test_order_as_json(tmp_path):
    profile = write_profile(tmp_path / "p", [["main", "a.c;init", "f"], ["main", "f"]])
    text = pgokit("order", profile, "--num-test-traces=1").stdout
    answer = ask("order", profile, "--num-test-traces=1")
    assert names(answer["functions"]) == names_in(text)
    assert {"name": "init", "file": "a.c"} in answer["functions"]
    assert f"curve: {answer['fault_area']:e}" in text


def spelled(path, sign, counts=(60, 20)):
    return ir_profile(path, Function(f"a.c{sign}_ZL1fv", list(counts)),
                      Function(f"b.c{sign}_ZL1fv", [10]),
                      Function("main", [10], calls=[[(f"a.c{sign}_ZL1fv", 30)]]))


def test_a_newer_spelling_of_static_functions_is_no_change():
    answer = ask("diff", spelled("old", ":"), spelled("new", ";"), "--max-untrained=0")
    assert answer["overlap"] == 1
    assert [key for key, value in answer.items() if isinstance(value, list) and value] == []
    rows = ask("report", "new", "--baseline", "old")["functions"]
    assert [(row["self"], row["baseline_self"]) for row in rows] == [(80, 80), (10, 10), (10, 10)]


def test_a_profile_with_both_spellings_equals_itself():
    pgokit("merge", spelled("old", ":"), spelled("new", ";", (5, 500)), "-o", "both")
    assert ask("diff", "both", "both")["overlap"] == 1


def test_a_static_function_that_ran_only_in_part():
    sides = spelled("old", ";", (80, 0)), spelled("new", ";")
    assert "never reached:\nin parts of 1 function.\n" in pgokit("diff", *sides).stdout
    assert [(row["name"], row["demangled"], row["untrained_share"])
            for row in ask("diff", *sides)["untrained"]] == [("a.c;_ZL1fv", "f()", 0.2)]


def test_many_hashes_of_one_name_are_paired_by_hash():
    old, new = (ir_profile(name, *(Function("main", [n, 100 - n], n) for n in hashes))
                for name, hashes in [("old", range(1, 41)), ("new", range(60, 20, -1))])
    assert pgokit("overlap", old, new).stdout == llvm("overlap", old, new).stdout
    assert "overlap by 50.0%" in pgokit("diff", old, new).stdout


def test_md5_names_are_no_change_even_as_text():
    instr.write("plain", "main:90:1\n 1: 60 f:40 g:20\n 2: 30\nf:40:40\n 1: 40\n")
    pgokit("merge", "--use-md5", "plain", "-o", "md5")
    pgokit("merge", "--text", "md5", "-o", "md5.txt")
    for other in "md5", "md5.txt":
        answer = ask("diff", "plain", other)
        assert answer["overlap"] == pytest.approx(1)
        assert answer["new"] == answer["vanished"] == answer["retargeted"] == []


def shares_in_diff(old, new):
    answer = ask("diff", old, new)
    return {row["name"]: (row["old_share"], row["new_share"])
            for key in ("changed", "new", "vanished", "untrained") for row in answer[key]}


def random_counters(seed):
    """Some names have several hashes."""
    rng = random.Random(seed)
    return instr.text([Function(f"f{n % 9}", [rng.choice([0, 0, rng.randrange(999)])], n)
                       for n in rng.sample(range(1, 30), 20)], "ir")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kinds", ["lines lines", "contexts lines", "ir ir", "ir contexts"])
def test_report_gives_the_same_shares(seed, kinds):
    for number, (path, kind) in enumerate(zip(("old", "new"), kinds.split()), 2 * seed):
        instr.write(path, random_counters(number) if kind == "ir"
                    else sample_profiles.random_profile(number, kind))
    reported = {row["name"]: (row["baseline_share"], row["share"])
                for row in ask("report", "new", "--baseline", "old")["functions"]}
    shares = shares_in_diff("old", "new")
    assert shares and shares.items() <= reported.items()


def test_samples_and_counters_compare_by_function():
    ir_profile("counted", Function("a.c;step", [30]), Function("b.c;step", [10]),
               Function("a.c;_ZL4walki", [20, 20]), Function("main", [10]), Function("rare", [10]))
    instr.write("sampled", "main:0:1\n 1: 30\n 2: _ZL4stepi.__uniq.12:0\n  1: 40\n"
                           "_ZL4walki.__uniq.12:0:1\n 1: 30\n")
    assert pgokit("diff", "sampled", "counted").stdout == """\
sampled and counted overlap by 80.0%, function by function.
10.0% of the work in counted falls on functions that sampled never reached.
Samples and counters weigh code differently, so even one run gives two sets of shares.
IR instrumentation inlines small functions first, and counts them in their callers.

Share of all counts changed (2 functions):
   30.0% ->  10.0%  main
   30.0% ->  40.0%  walk(int) [a.c]

New (1 function):
   10.0%  rare
"""
    answer = ask("diff", "sampled", "counted", "--max-untrained=9", status=3)
    assert (answer["old_kind"], answer["kind"], names(answer["untrained"])) == (
        "sample", "ir", ["rare"])


def test_md5_samples_meet_counters():
    mark = int(hashlib.md5(b"a.c").hexdigest(), 16)
    instr.write("text", f"main:0:1\n 1: 3\nstep:0:1\n 1: 2\n_ZL1fv.__uniq.{mark}:0:1\n 1: 5\n")
    pgokit("merge", "--use-md5", "text", "-o", "md5")
    counted = ir_profile("counted", Function("main", [3]), Function("a.c;step", [2]),
                         Function("a.c;_ZL1fv", [5]))
    assert ask("diff", counted, "md5")["overlap"] == 1
