"""`check` on a profile alone."""
import pytest
from support import instr, sample_profiles
from support.answers import ask, ir_profile
from support.instr import EXTERNAL, MAX_COUNT, Function
from support.tools import pgokit

HEALTHY = [Function(f"f{i}", [1000 + i, 500]) for i in range(6)]


def findings(*inputs):
    return [(f["code"], f["severity"], f.get("culprit")) for f in ask("check", *inputs)["findings"]]


def test_sound_profiles():
    ir_profile("p", *HEALTHY, Function("idle", [0]))
    assert pgokit("check", "p", "--require-sound").stdout == (
        "p is sound (ir: 9,015 counts in 6 of 7 functions).\n")
    answer = ask("check", sample_profiles.write("s", sample_profiles.PLAIN))
    assert (answer["sound"], answer["findings"], answer["total"]) == (True, [], 12002)
    assert "matched_share" not in answer


@pytest.mark.parametrize("functions, expected", [
    ([Function("f", [0, 0])], ("empty", "problem", None)),
    ([*HEALTHY, Function("full", [1, MAX_COUNT])], ("saturated", "problem", "full")),
    ([*HEALTHY, Function("odd", [2**60])], ("wild", "problem", "odd")),
    ([*HEALTHY, Function("spin", [10**6])], ("dominant-function", "warning", "spin")),
    ([Function("main", [1, 7])], ("too-few-counts", "warning", None)),
    ([*HEALTHY, Function("caller", [9], calls=[[("f0", 5), (EXTERNAL, 4)]])],
     ("nameless-targets", "warning", "caller")),
])
def test_each_finding(functions, expected):
    ir_profile("p", *functions)
    assert findings("p") == [expected]
    assert f"  {expected[1]}: " in pgokit("check", "p").stdout
    pgokit("check", "p", "--require-sound", status=3 if expected[1] == "problem" else 0)


def test_sample_findings():
    assert findings(instr.write("few", "main:30:1\n 1: 30\n")) == [
        ("too-few-samples", "problem", None)]
    assert findings(instr.write("full", f"main:{2**64 - 1}:1\n 1: {2**64 - 1}\n")) == [
        ("saturated", "problem", "main")]
    pgokit("merge", "--use-md5", sample_profiles.write("s", sample_profiles.PLAIN), "-o", "md5")
    assert [code for code, *_ in findings("md5")] == ["nameless-targets"]


def test_runs():
    for run in range(4):
        instr.write(f"runs/{run}", instr.raw(HEALTHY))
    instr.write("runs/README", "Kept for the nightly build.\n")
    assert findings("runs") == []
    instr.write("runs/long", instr.raw([Function(f.name, [10**6, 10**6]) for f in HEALTHY]))
    instr.write("runs/cut", instr.raw(HEALTHY)[:200])
    instr.write("runs/killed", b"")
    instr.write("runs/overwritten", instr.raw([Function("f0", [1, 2**60])]))
    assert findings("runs") == [
        ("damaged-input", "problem", "runs/cut"), ("wild", "problem", "runs/overwritten"),
        ("empty-input", "warning", "runs/killed"), ("dominant-run", "warning", "runs/long")]


def test_a_file_of_no_bytes_is_empty():
    assert findings(instr.write("p", b""))[0] == ("empty", "problem", None)


def test_names_are_readable_short_and_only_text():
    long = "_ZNSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EElsEi"
    for name, shown in ((long, "std::vector<>::operator<<(int) has"),
                        ("dir/a.cc;_ZL4spinv", "spin() [dir/a.cc] has"), ("a\x1b[2J", "a?[2J has")):
        instr.write("p", instr.raw([*HEALTHY, Function(name, [10**7])]))
        assert f"warning: {shown}" in pgokit("check", "p").stdout


@pytest.mark.parametrize("words, message", [
    (["missing"], "missing: No such file"),
    (["junk"], "junk: "),
    (["p", "--min-match=90"], "it needs --binary"),
    (["p", "--binary=p", "--min-match=101"], "from 0 to 100"),
    (["p", "--binary=junk"], "junk: "),
    (["p", "--cs"], "-fcs-profile-generate"),
    ([], "expected a profile"),
])
def test_errors_have_status_1(words, message):
    ir_profile("p", *HEALTHY)
    instr.write("junk", bytes(range(200)))
    assert message in pgokit("check", *words, status=1).stderr
