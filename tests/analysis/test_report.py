"""`report` in the formats for other programs. test_report_page.py has the page."""
import csv
import io
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from support.pprof import pprof_stacks
from support.reports import AWKWARD, CONTEXTS, COUNTERS, INLINED, OLD_COUNTERS, counters
from support.sample_profiles import random_profile, write
from support.tools import clang, pgokit, run, shared


def folded(*words):
    return sorted(pgokit("report", "--format=folded", *words).stdout.split("\n")[:-1])


def table(*words):
    text = pgokit("report", "--format=csv", *words, binary=True).stdout.decode()
    return list(csv.DictReader(io.StringIO(text, newline="")))


def answer(*words):
    return json.loads(pgokit("report", "--json", *words).stdout)


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_inlined_callees_and_contexts_are_stacks():
    assert folded(write("p", INLINED)) == [
        "lex 100", "main 100", "main;ns::parse(int) 300", "main;ns::parse(int);lex 500"]
    assert folded(write("p", CONTEXTS)) == [
        "main 10", "main;walk 50", "main;walk;leaf 15", "main;walk;walk 25"]


def test_copies_are_summed_and_recursion_counts_once():
    assert columns(table(write("p", INLINED)), "demangled", "self", "total", "share", "max") == [
        ("lex", "600", "600", "0.600000000", "400"),
        ("ns::parse(int)", "300", "800", "0.300000000", "200"),
        ("main", "100", "900", "0.100000000", "90")]
    assert columns(table(write("p", CONTEXTS)), "name", "self", "total", "entry") == [
        ("walk", "75", "90", "9"), ("leaf", "15", "15", "5"), ("main", "10", "100", "1")]


def test_a_callee_that_was_copied_to_its_function_counts_once():
    write("p", "main:30:1\n 2: 10 f:10\n 2: f:20\n  1: 20\n  !Attributes: 4\nf:20:0\n 1: 20\n")
    assert folded("p") == ["f 20", "main 10"]


def test_a_function_has_the_sum_of_its_lines_whatever_its_total():
    assert folded(write("p", "main:9000:1\n 1: 10\n 2: f:7000\n  1: 20\n")) == [
        "main 10", "main;f 20"]


def test_a_byte_of_coverage_is_no_number_of_calls():
    write("p", ":single_byte_coverage\n" + counters({"f": [1]}))
    assert answer("p")["functions"][0]["entry"] is None


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["lines", "contexts"])
def test_the_formats_agree(seed, kind):
    write("p", random_profile(seed, kind))
    functions = answer("p")["functions"]
    own, total = Counter(), Counter()
    for line in folded("p"):
        stack, count = line.rsplit(" ", 1)
        own[stack.split(";")[-1]] += int(count)
        for name in set(stack.split(";")):
            total[name] += int(count)
    assert own and own == Counter({f["demangled"]: f["self"] for f in functions})
    assert total == Counter({f["demangled"]: f["total"] for f in functions})
    assert columns(table("p"), "name", "self") == [(f["name"], str(f["self"])) for f in functions]
    pgokit("report", "p", "-o", "p.pprof")
    assert sorted(pprof_stacks("p.pprof")) == folded("p")


def test_a_large_report_is_whole_on_any_number_of_threads():
    """It has several parts of each sort, and in pprof two members of gzip."""
    counts = {f"f{n}" + "x" * 1000: [n % 7000 + 1] for n in range(9000)}
    write("p", counters(counts))
    ranked = sorted(counts, key=lambda name: (-counts[name][0], name))
    assert [f["name"] for f in answer("p")["functions"]] == ranked
    for kind in ("html", "csv", "json", "folded", "pprof"):
        for threads in "13":
            pgokit("report", "p", "--format", kind, "-j", threads, "-o", threads)
        assert Path("1").read_bytes() == Path("3").read_bytes()
    assert list(pprof_stacks("3")) == [f"{name} {counts[name][0]}" for name in ranked]


def test_public_profiles_add_up_or_are_refused():
    read = 0
    for path in sorted(shared("data/public").rglob("*")):
        result = pgokit("report", "--json", path, status=None) if path.is_file() else None
        if result and result.returncode == 0:
            found = json.loads(result.stdout)
            assert found["total"] == min(sum(f["self"] for f in found["functions"]), 2**64 - 1)
            pgokit("report", path, "--baseline", path, "-o", "page.html")
            read += 1
    assert read > 100


def test_pprof_reads_it():
    if not shutil.which("go"):
        pytest.skip("go is not installed, so its pprof did not read the output")
    for name, profile, expected in [
            ("s", INLINED, {"lex": (600, 600), "ns::parse(int)": (300, 800), "main": (100, 900)}),
            ("i", COUNTERS, {"ns::hot()": (700, 700), "helper": (200, 200), "main": (100, 100)})]:
        pgokit("report", write(name, profile), "-o", "p.pb.gz")
        result = run("go", "tool", "pprof", "-top", "p.pb.gz")
        rows = re.findall(r"^ +(\d+) +\S+% +\S+% +(\d+) +\S+% +(.*)$", result.stdout, re.M)
        assert {name: (int(own), int(total)) for own, total, name in rows} == expected
        assert result.stderr == ""


def test_json_of_counters():
    result = answer(write("p", COUNTERS), "--top=2")
    assert result.pop("functions") == [
        {"demangled": "ns::hot()", "name": "_ZN2ns3hotEv", "file": None, "line": None, "entry": 100,
         "max": 600, "self": 700, "total": 700, "share": 0.7},
        {"demangled": "helper", "name": "src/a.c;helper", "file": "src/a.c", "line": None,
         "entry": 200, "max": 200, "self": 200, "total": 200, "share": 0.2}]
    assert result == {"command": "report", "version": 1, "kind": "front-end", "total": 1000,
                      "function_count": 4}
    assert answer(write("p", ":ir\n" + COUNTERS))["functions"][0]["entry"] is None


def test_baseline():
    words = write("new", COUNTERS), "--baseline", write("old", OLD_COUNTERS)
    assert columns(table(*words), "demangled", "self", "baseline_self", "baseline_share") == [
        ("ns::hot()", "700", "20", "0.200000000"), ("retired", "", "70", "0.700000000"),
        ("helper", "200", "", "0.000000000"), ("main", "100", "10", "0.100000000"),
        ("idle", "0", "", "0.000000000")]
    assert folded(*words) == [
        "main 10 100", "ns::hot() 20 700", "retired 70 0", "src/a.c:helper 0 200"]
    result = answer(*words)
    assert result["baseline_total"] == 100 and result["functions"][1]["self"] is None


def test_md5_names_meet_their_text():
    pgokit("merge", write("text", INLINED), "--use-md5", "-o", "md5")
    for pair in ("text", "md5"), ("md5", "text"):
        assert columns(table(pair[0], "--baseline", pair[1]), "name", "self", "baseline_self") == [
            ("lex", "600", "600"), ("_ZN2ns5parseEi", "300", "300"), ("main", "100", "100")]


def test_names_stay_text():
    write("p", counters({name: [9 - i] for i, name in enumerate(AWKWARD)}))
    assert [f["name"] for f in answer("p")["functions"]] == AWKWARD
    assert [row["name"] for row in table("p")] == [
        "'" + name if name[0] in "=+-@" else name for name in AWKWARD]
    assert not any(cell[:1] in tuple("=+-@") for row in table("p") for cell in row.values())
    assert len(folded("p")) == len(AWKWARD) and ";" not in "".join(folded("p"))


def test_sums_saturate():
    write("p", counters({"a": [2**63, 2**63], "b": [2**63]}))
    assert answer("p")["total"] == 2**64 - 1
    pgokit("report", "p", "-o", "p.pprof")
    assert sorted(pprof_stacks("p.pprof")) == [f"a {2**63 - 1}", f"b {2**63 - 1}"]


def test_threads_make_no_difference():
    write("p", counters({f"_ZN2ns6f{i:05}Ev": [i % 97] for i in range(5000)}))
    for kind in "html", "csv":
        assert len({pgokit("report", "p", "--format", kind, "-o", "-", "-j", threads).stdout
                    for threads in (1, 3)}) == 1


@pytest.mark.parametrize("words, complaint", [
    ("-o out", "expected a profile"),
    ("counters", "-o report.html"),
    ("missing -o out", "missing"),
    ("counters -o out --baseline ir", "cannot compare"),
    ("counters -o out --format folded --baseline samples", "cannot compare the stacks"),
    ("counters -o out --format pprof --baseline counters", "-diff_base"),
    ("counters -o out --format folded --top 3", "every stack"),
    ("counters -o out --format csv --json", "--format"),
    ("counters -o out --cs", "-fcs-profile-generate"),
    ("samples -o out --source-dir .", "needs --binary"),
    ("samples -o out --binary counters", "counters"),
])
def test_refusals_leave_the_output_alone(words, complaint):
    write("counters", COUNTERS), write("samples", INLINED), write("out", "old")
    write("ir", ":ir\n" + COUNTERS)
    assert complaint in pgokit("report", *words.split(), status=1).stderr
    assert Path("out").read_text() == "old"


def test_a_binary_gives_files_to_counters():
    write("a.c", "static int one(void) { return 1; }\n\nint main(void) { return one() - 1; }\n")
    clang("-g", "a.c", "-o", "a")
    write("p", counters({"main": [2], "a.c:one": [1]}))
    assert columns(table("p", "--binary", "a"), "demangled", "file", "line") == [
        ("main", "a.c", "3"), ("one", "a.c", "1")]
    assert "-fcoverage-mapping" in pgokit("report", "p", "--binary", "a", "--source-dir", ".",
                                          "-o", "out", status=1).stderr


@pytest.mark.parametrize("flags, line", [([], ""), (["-fdebug-info-for-profiling"], "2")])
def test_line_tables_alone_cannot_place_samples(flags, line):
    write("a.c", "static inline __attribute__((always_inline)) int twice(int n) { return 2 * n; }\n"
                 "int main(int n, char **words) {\n    return twice(n);\n}\n")
    clang("-gline-tables-only", *flags, "a.c", "-o", "a")
    write("p", "main:5:1\n 1: 5\n")
    assert columns(table("p", "--binary", "a"), "line") == [(line,)]
    warnings = pgokit("report", "p", "--binary", "a", "-o", "page.html").stderr
    assert ("add -fdebug-info-for-profiling" in warnings) == (not line)
