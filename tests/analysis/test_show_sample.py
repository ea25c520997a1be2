"""`show` and `overlap` on sample profiles, and the switches that serve both kinds."""
import json

import pytest

from support.sample_profiles import PLAIN, WITH_CONTEXTS, md5, random_profile, write
from support.tools import compat, llvm, pgokit

# The same functions as PLAIN, with the same largest counts.
INSTRUMENTED = ("main\n1\n3\n10\n4000\n4990\n1\n0\n1\n2\n_Z3fooi:3000\n_Z3barv:1000\n"
                "_Z3fooi\n2\n1\n3000\n_Z3barv\n3\n2\n1\n1\nunused\n4\n1\n0\n")


@pytest.mark.parametrize("flags", [["--compress-all-sections", "--use-md5"],
                                   ["--split-layout", "--gen-partial-profile", "--profile-isfs"]])
@pytest.mark.parametrize("switch", ["--show-sec-info-only", "--show-prof-sym-list",
                                    "--detailed-summary"])
def test_what_extended_binary_adds(flags, switch):
    llvm("merge", "--sample", write("in", random_profile(4, "probes")), *flags, "-o", "ext",
         "--prof-sym-list", write("symbols", "b\na\n"))
    assert compat("show", switch, "ext").stdout == llvm("show", "--sample", switch, "ext").stdout


@pytest.mark.parametrize("text", [PLAIN, random_profile(4, "contexts")], ids=["flat", "contexts"])
def test_topn_is_the_table_cut_short(text):
    theirs = llvm("show", "--sample", "--hot-func-list", write("in", text)).stdout
    dump = pgokit("show", "in").stdout
    table = pgokit("show", "--hot-func-list", "in").stdout
    assert dump + table == theirs and len(table.splitlines()) > 4
    assert pgokit("show", "--topn=1", "in").stdout.splitlines() == table.splitlines()[:4]


@pytest.fixture(params=[PLAIN, INSTRUMENTED], ids=["sample", "instr"])
def show(request):
    return lambda *flags, **options: pgokit("show", write("in", request.param), *flags, **options)


def paragraphs(result):
    return sorted(line[2:-1] for line in result.stdout.splitlines()
                  if line.endswith(":") and len(line) - len(line.lstrip()) == 2)


def test_choosing_functions(show):
    assert paragraphs(show("--all-functions")) == ["_Z3barv", "_Z3fooi", "main", "unused"]
    assert paragraphs(show("--function=_Z3")) == ["_Z3barv", "_Z3fooi"]
    assert sorted(show("--covered").stdout.split()) == ["_Z3barv", "_Z3fooi", "main"]
    above = show("--all-functions", "--value-cutoff=3000")
    assert paragraphs(above) == ["_Z3fooi", "main"]
    assert "Functions shown: 2\n" in above.stdout and "count (< 3000): 2\n" in above.stdout
    assert show("--list-below-cutoff", "--value-cutoff=3000").stdout.startswith(
        "The list of functions with the maximum counter less than 3000:\n"
        "  _Z3barv: (Max = 1 Sum = 2)\n  unused: (Max = 0 Sum = 0)\n")


def test_what_is_told_of_a_function(show):
    assert "4000" not in show("--function=main").stdout
    assert "4000" in show("--function=main", "--counts").stdout
    calls = show("--function=main", "--ic-targets", "--demangle").stdout.splitlines()
    assert any("foo(int)" in line and "3000" in line and "75.00%" in line for line in calls)
    assert paragraphs(show("--function=foo(int)", "--demangle")) == ["foo(int)"]
    assert "foo(int)" in show("--topn=2", "--demangle").stdout


def test_the_distribution(show):
    lines = show("--detailed-summary", "--detailed-summary-cutoffs=500000").stdout.splitlines()
    assert lines[-2:] == ["Detailed summary:", "2 blocks (28.57%) with count >= 4000 account for "
                                               "50% of the total counts."]


def test_text_reads_back(show):
    write("part", show("--text", "--function=_Z3").stdout)
    assert sorted(pgokit("show", "--covered", "part").stdout.split()) == ["_Z3barv", "_Z3fooi"]


@pytest.mark.parametrize("flags, names", [
    ("", ["main", "_Z3fooi", "_Z3barv", "unused"]),
    ("--topn=1", ["main"]),
    ("--hot-func-list --demangle", ["main", "foo(int)"]),
    ("--function=bar", ["_Z3barv"]),
    ("--covered --list-below-cutoff --value-cutoff=4000", ["_Z3fooi", "_Z3barv"]),
])
def test_json_chooses_functions(show, flags, names):
    assert [f["name"] for f in json.loads(show("--json", *flags.split()).stdout)] == names


def test_json_of_each_kind():
    main, = json.loads(pgokit("show", "--json", "--topn=1", "-", stdin=INSTRUMENTED).stdout)
    assert main == {
        "name": "main", "hash": "0x0000000000000001", "total": 9000, "head": 10,
        "body": [{"counter": i, "samples": count} for i, count in enumerate([10, 4000, 4990])],
        "sites": [{"site": 0, "calls": [{"function": "_Z3fooi", "samples": 3000},
                                        {"function": "_Z3barv", "samples": 1000}]}]}
    found = json.loads(pgokit("show", "--json", "--function=other", "-",
                              stdin=WITH_CONTEXTS).stdout)
    assert found == [{"name": "_Z3fooi", "context": "other:7 @ _Z3fooi", "total": 500, "head": 500,
                      "body": [{"line": 1, "samples": 500}]}]


@pytest.mark.parametrize("flags", ["--covered --topn=1", "--text --all-functions --demangle",
                                   "--json --detailed-summary", "--list-below-cutoff"])
def test_switches_that_exclude_each_other(show, flags):
    assert "has no effect" in show(*flags.split(), status=1).stderr


def test_inlined_frames_in_a_listing():
    listing = pgokit("show", "--function=main", "--counts", "--ic-targets", "--demangle",
                     write("in", PLAIN)).stdout
    assert listing.startswith("""\
Counters:
  main:
    Counters: 3
    Function count: 10
    Total count: 9000
    Block counts:
      1: 10
      2.1: 4000
      3: inlined foo(int)
        1: 4990
    Call targets:
      2.1: foo(int), 3000 (75.00%)
      2.1: bar(), 1000 (25.00%)
      3: inlined foo(int)
        1: ns::Box::open(), 77 (100.00%)
Functions shown: 1
""")


def test_an_md5_name_is_found_by_its_name():
    pgokit("merge", "--use-md5", write("in", PLAIN), "-o", "hashed")
    assert paragraphs(pgokit("show", "--function=main", "hashed")) == [str(md5("main"))]
    words = ["show", "--sample", "--function=main", "hashed"]
    assert compat(*words).stdout == llvm(*words).stdout


def test_overlap_across_encodings_and_kinds():
    pgokit("merge", "--use-md5", write("named", PLAIN), "-o", "hashed")
    assert "profile similarity: 100.000%" in pgokit("overlap", "hashed", "named").stdout
    assert pgokit("overlap", "named", write("zero", "f:0:0\n")).stdout == (
        "Sum of sample counts for profile zero is 0.\n")
    assert "huge: Counter overflow" in pgokit(
        "overlap", "named", write("huge", f"f:1:1\n 1: {2**64 - 9}\n"), status=1).stderr
    for other, phrase in (WITH_CONTEXTS, "only other has calling contexts"), (
            INSTRUMENTED, "sample profile named with the instrumented profile other"):
        assert phrase in pgokit("overlap", "named", write("other", other), status=1).stderr
