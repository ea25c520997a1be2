"""Every option of merge, show and overlap has an effect or a message, for each kind of profile.

The options come from --help-hidden, so a new one is tested as soon as it is in a table."""
import itertools
import re
from pathlib import Path

import pytest

from support.heap import random_yaml
from support.sample_profiles import write
from support.tools import PGOKIT, ROOT, compat, pgokit, run, tracer

INSTRUMENTED = """\
:ir
:temporal_prof_traces
2
2
1
main,_Z3fooi
1
_Z3fooi,main
main
1
3
{count}
40
1
3
0
1
1
_Z3fooi:30
1
1
1
8:5
2
1
1
_ZTV1A:30
_Z3fooi
2
2
30
0
_Z3fooi
1152921504606846978
1
9
_Z4idlev
3
12
0
0
0
0
0
0
0
0
1
1
1
1
never
4
1
0
"""
SAMPLED = """\
[main]:9000:10
 1: 10
 2.300: {count} _Z3fooi:8000
 2.300: vtables _ZTV1A:8000
[main:2 @ _Z3fooi]:4000:300
 1: 4000
 2: 500
[other:2 @ _Z3fooi]:2000:300
 1: 2000
[rare:2 @ _Z3fooi]:1:1
 1: 1
[main:2 @ _Z3fooi:1 @ _Z3barv]:3:3
 1: 3
[_Z3fooi]:5:5
 1: 5
[_Z4idlev]:0:0
 1: 0
"""
SUPPLEMENT = "--supplement-instr-with-sample=production"
TRIM = "--sample-trim-cold-context"
COLD = "--profile-summary-cold-count=2001"

# The option's value, if it takes one, and then the options beside which it is tried.
RECIPES = {
    "output": ["elsewhere"], "input-files": ["list"], "weighted-input": ["2,base"],
    "extbinary": [None, "--text"], "binary": [None, "--text"],
    "instr": [None, "--sample"], "sample": [None, "--instr"], "memory": [None, "--sample"],
    "failure-mode": ["all", "damaged"], "max-skipped": ["0", "empty"], "report": ["report"],
    "function": ["foo"], "no-function": ["foo"], "remapping-file": ["remap"], "for": ["llvm-14"],
    "debug-info": ["absent"], "binary-file": ["absent"], "correlate": ["binary"],
    "debug-file-directory": ["absent"], "max-debug-info-correlation-warnings": ["1"],
    "temporal-profile-trace-reservoir-size": ["1"], "temporal-profile-max-trace-length": ["1"],
    "profiled-binary": ["absent"], "memprof-version": ["2"], "memprof-random-hotness-seed": ["1"],
    "memprof-lifetime-access-density-cold-threshold":
        ["0", "--memprof-ave-lifetime-cold-threshold=1"],
    "memprof-ave-lifetime-cold-threshold": ["1"],
    "memprof-min-ave-lifetime-access-density-hot-threshold":
        ["0", "--memprof-use-hot-hints"],
    "output-size-limit": ["500"], "prof-sym-list": ["list"], "profile-symbol-list-cutoff": ["1"],
    "convert-sample-profile-layout": ["nest"], "fs-discriminator-pass": ["Base"],
    "sample-merge-cold-context": [None, COLD, TRIM],
    "sample-frame-depth-for-cold-context": ["2", "--sample-merge-cold-context", COLD],
    "profile-summary-cutoff-cold": ["500000", TRIM], "profile-summary-cold-count": ["3000", TRIM],
    "profile-summary-contextless": ["0"], "profile-summary-cutoff-hot": ["500000"],
    "profile-summary-hot-count": ["1"], "similarity-cutoff": ["999999"],
    "supplement-instr-with-sample": ["production"], "zero-counter-threshold": ["0.1", SUPPLEMENT],
    "suppl-min-size-threshold": ["20", SUPPLEMENT],
    "instr-prof-cold-threshold": ["10000", SUPPLEMENT, "--suppl-min-size-threshold=1"],
    "remap-path": ["old=new"],
    "topn": ["1"], "value-cutoff": ["35"], "show-format": ["json"],
    "detailed-summary-cutoffs": ["5000", "--detailed-summary"],
    "list-below-cutoff": [None, "--value-cutoff=35"], "all-functions": [None, "--function=foo"],
    "demangle": [None, "--function=_Z3fooi"],
    "extbinary-write-vtable-type-prof": [None, "--extbinary-write-vtable-type-prof=false"],
    **{name: [None, "--all-functions"]
       for name in ("counts", "ic-targets", "memop-sizes", "show-vtables")},
}


def options_of(command):
    listing = pgokit(command, "--help-hidden").stdout
    return re.findall(r"^  (?:-\w, )?--([\w-]+)(=?)", listing, re.MULTILINE)


def make_memprof_inputs(is_indexed):
    write("damaged", "---\nHeapProfileRecords: 1x\n")
    for seed, name in enumerate(["base", "test"]):
        write(name, random_yaml(seed, 12))
        if is_indexed:
            pgokit("merge", name, write("text", INSTRUMENTED.format(count=9000 - seed)),
                   "--keep-vtable-symbols", "--memprof-version=4", "-o", name)


def make_inputs(kind):
    write("list", "test\n")
    write("remap", "main entry\n_Z3fooi f\n")
    write("empty", "")
    write("production", "main:9:9\n 1: 9\n_Z4idlev:9:9\n 1: 9\n_Z3fooi:9:9\n 1: 9\n")
    if kind in ("memprof", "indexed memprof"):
        return make_memprof_inputs(is_indexed=kind != "memprof")
    text = INSTRUMENTED if kind == "instr" else SAMPLED
    write("damaged", text.format(count="1x"))
    flags = ["--prof-sym-list=remap", "--extbinary-write-vtable-type-prof"]
    for name, count in ("base", 9000), ("test", 700):
        pgokit("merge", write("text", text.format(count=count)), "-o", name,
               *(["--keep-vtable-symbols"] if kind == "instr" else flags))


def observe(tool, command, words):
    """All that a run shows and leaves behind. The files are then put back."""
    before = {path: path.read_bytes() for path in Path().iterdir()}
    operands = {"merge": ["base", "-o", "out"], "show": ["base"], "overlap": ["base", "test"]}
    result = tool(command, *operands[command], *words, status=None)
    after = {path: path.read_bytes() for path in Path().iterdir()}
    for path in after.keys() - before.keys():
        path.unlink()
    for path in before.keys() - after.keys():
        path.write_bytes(before[path])
    return result, (result.returncode, result.stdout, after)


@pytest.mark.parametrize("tool", [pgokit, compat])
@pytest.mark.parametrize("command, kind", [
    *itertools.product(["merge", "show", "overlap"], ["instr", "sample"]),
    *itertools.product(["merge", "show"], ["memprof", "indexed memprof"])])
def test_no_option_is_ignored_in_silence(command, kind, tool):
    make_inputs(kind)
    options, silent = options_of(command), []
    assert len(options) > 10
    for name, takes_value in options:
        if name == "num-threads":  # must change no result, so it has a test of its own
            continue
        value, *beside = RECIPES[name] if takes_value else RECIPES.get(name, [None])
        needs_memory = (command, kind) == ("show", "indexed memprof") and name != "memory"
        always = ["--memory"] if needs_memory else []
        beside = always + beside
        plain, plain_outcome = observe(tool, command, beside)
        if re.search("has no effect|Unknown command", plain.stderr):
            beside = always
            plain, plain_outcome = observe(tool, command, beside)
        word = f"--{name}" if value is None else f"--{name}={value}"
        result, outcome = observe(tool, command, [*beside, word])
        assert "Unknown command line argument" not in result.stderr
        if f"--{name} has no effect" in result.stderr and "it needs --all" not in result.stderr:
            assert result.returncode == (1 if tool is pgokit else plain.returncode), word
        elif outcome == plain_outcome and name not in result.stderr:
            silent.append(word)
    assert not silent, " ".join(silent)


@pytest.mark.parametrize("command", ["merge", "show", "overlap", "order"])
def test_the_manual_lists_every_flag(command):
    rows = [row for row in (ROOT / "docs/reference/compatibility.md").read_text().splitlines()
            if row.startswith("| `") and f"`{command}`" in row.split("|")[1]]
    assert set(re.findall(r"`--([\w-]+)`", "".join(rows))) == dict(options_of(command)).keys()


def test_raw_output_cannot_move_paths():
    make_inputs("instr")
    assert "--remap-path has no effect" in pgokit("merge", "--raw", "--remap-path=a=b", "base",
                                                  "-o", "out", status=1).stderr


@pytest.mark.parametrize("words", ["show --showcs in", "show --showcs -", "overlap --cs in in"])
def test_a_front_end_profile_has_nothing_context_sensitive(words):
    text = "f\n1\n1\n5\n"
    write("in", text)
    command, switch, *inputs = words.split()
    assert f"{switch} has no effect" in pgokit(*words.split(), stdin=text, status=1).stderr
    result = compat(*words.split(), stdin=text)
    assert f"warning: {switch} has no effect" in result.stderr
    assert result.stdout == compat(command, *inputs, stdin=text).stdout


@pytest.mark.parametrize("kind", ["instr", "sample"])
def test_the_number_of_threads_is_obeyed(kind):
    def threads(*words):
        trace = run(*tracer(), "-f", "-e", "trace=clone,clone3", PGOKIT, *words).stderr
        return len(re.findall(r"clone3?\(", trace))

    make_inputs(kind)
    one, two = (threads("merge", "-j", count, "base", "test", "-o", "out") for count in (1, 2))
    assert threads("--version") == one < two  # an emulator starts some of its own
