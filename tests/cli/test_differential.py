"""merge, show and overlap beside LLVM 22, on seeded profiles of both kinds.

PGOKIT_SEEDS=FIRST:END runs those seeds instead of the few that CI does.
"""
import os
import re
from pathlib import Path

import pytest
from support import edges
from support.tools import compat, llvm


def seeds(count):
    return pytest.mark.parametrize(
        "seed", range(*map(int, os.environ.get("PGOKIT_SEEDS", f"0:{count}").split(":"))))


def ours(*words, **options):
    return compat(*words, binary=True, env={"PGOKIT_FOR": "llvm-22"}, **options)


def theirs(*words, **options):
    return llvm(*words, binary=True, **options)


def agree(*words, view=list):
    """Both tools succeed and print the same lines, or the same `view` of them. Returns LLVM's."""
    expected = theirs(*words).stdout
    assert view(ours(*words).stdout.split(b"\n")) == view(expected.split(b"\n")), words
    return expected


def merge_with_both(*words):
    """Leaves the files `ours` and `theirs`, and returns their bytes."""
    ours("merge", *words, "-o", "ours")
    theirs("merge", "-j=1", *words, "-o", "theirs")
    return Path("ours").read_bytes(), Path("theirs").read_bytes()


INSTR_VIEWS = [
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
    "--hot-func-list --profile-summary-cutoff-hot=450000",
    "--hot-func-list --profile-summary-hot-count=1",
]
INSTR_OVERLAPS = ["", "--cs", "--function=prefix", "--value-cutoff=1000"]
SUMMARY = slice(72, 520)  # of an indexed profile


def unsigned(lines):
    """LLVM prints a value's count from 2^63 on as negative."""
    return [re.sub(rb" +(-\d+) \]", lambda m: b" %d ]" % (int(m[1]) % 2**64), line)
            for line in lines]


@seeds(len(edges.SIZES))
def test_instrumented(seed):
    inputs = edges.instr_inputs(seed)
    for flags in (["--sparse"], ["--function=[a-f]", "--no-function=1$"], []):
        text = agree("merge", "--text", "-j=1", *flags, *inputs.words())
        our_file, their_file = merge_with_both(*flags, *inputs.words())
        if inputs.has_fixed_bytes:
            assert our_file == their_file, flags
        else:
            assert our_file[SUMMARY] == their_file[SUMMARY], flags
            assert theirs("merge", "--text", "ours").stdout == text, flags
    assert ours("merge", "--text", "theirs").stdout == text
    if inputs.fits_text:
        assert ours("merge", "--text", "-", stdin=text).stdout == text

    paths = inputs.paths[:3] + ["ours"]
    for turn, view in enumerate(INSTR_VIEWS, seed):
        agree("show", *view.split(), paths[turn % len(paths)], view=unsigned)
    for turn, view in enumerate(INSTR_OVERLAPS, seed):
        agree("overlap", *view.split(), paths[turn % len(paths)], paths[turn * 3 % len(paths) - 1])


SAMPLE_MERGES = [
    "--function=foo|main --no-function=bar",
    "--profile-isfs --fs-discriminator-pass=Base",
    "--profile-isfs --fs-discriminator-pass=Pass1",
    "--convert-sample-profile-layout=flat",
    "--split-layout",
]
CONTEXT_MERGES = [
    "--convert-sample-profile-layout=nest",
    "--convert-sample-profile-layout=nest --generate-merged-base-profiles",
    "--sample-trim-cold-context --profile-summary-cutoff-cold=500000",
    "--sample-trim-cold-context --profile-summary-cutoff-cold=500000 "
    "--profile-summary-contextless=0",
    "--sample-merge-cold-context --profile-summary-cold-count=600000",
    "--sample-merge-cold-context --sample-trim-cold-context --profile-summary-cold-count=600000 "
    "--sample-frame-depth-for-cold-context=2",
]
SAMPLE_ENCODINGS = {"lines": ["--binary", "--split-layout"], "probes": ["--split-layout"]}
SAMPLE_VIEWS = ["", "--json"]
SAMPLE_TABLES = ["--hot-func-list", "--topn=2 --detailed-summary"]
SAMPLE_OVERLAPS = ["", "--value-cutoff=500", "--similarity-cutoff=700000",
                   "--function=a --profile-summary-hot-count=100"]


def table(lines):
    """LLVM loses count of its columns after a name that is not UTF-8."""
    is_utf8 = "\ufffd" not in b"".join(lines).decode(errors="replace")
    return lines if is_utf8 else [b" ".join(line.split()) for line in lines]


def rows_by_weight(lines):
    """LLVM has no order for rows of equal weight."""
    return sorted(table(lines)), [line.split()[:1] for line in lines]


@seeds(8)
def test_sampled(seed):
    kind, inputs = edges.sample_inputs(seed)
    as_text = ["merge", "--sample", "--text"]
    text = agree(*as_text, *inputs.words())
    assert ours(*as_text, "-", stdin=text).stdout == text
    for flags in SAMPLE_MERGES + CONTEXT_MERGES * ("contexts" in kind):
        if not (inputs.saturates and flags.endswith("=flat")):  # where LLVM's sums wrap
            agree(*as_text, *flags.split(), *inputs.words())
    agree(*as_text, f"--output-size-limit={os.path.getsize('in0') * 9 // 10}", "in0")

    for encoding in [*SAMPLE_ENCODINGS.get(kind, []), "--use-md5", "--compress-all-sections",
                     "--extbinary"]:
        our_file, their_file = merge_with_both("--sample", encoding, *inputs.words())
        if kind == "lines" and encoding != "--compress-all-sections":
            assert our_file == their_file, encoding
        expected = agree(*as_text, "theirs") if encoding == "--use-md5" else text
        assert theirs(*as_text, "ours").stdout == ours(*as_text, "theirs").stdout == expected
    summary = ["show", "--sample", "--function=absent", "--detailed-summary"]
    assert agree(*summary, "ours") == theirs(*summary, "theirs").stdout

    paths = inputs.paths[:2] + ["ours"]
    for turn, view in enumerate(SAMPLE_VIEWS, seed):
        agree("show", "--sample", *view.split(), paths[turn % 3])
    if inputs.saturates:  # the totals that follow would wrap in LLVM
        paths = inputs.paths[:3]
    by_name = ["--function=main --topn=1"] * ("contexts" not in kind)  # LLVM finds no context
    for turn, view in enumerate(SAMPLE_TABLES + by_name, seed):
        agree("show", "--sample", *view.split(), paths[turn % 3], view=table)
    for turn, view in enumerate(SAMPLE_OVERLAPS, seed):
        agree("overlap", "--sample", *view.split(), paths[turn % 3], paths[turn % 3 - 1],
              view=rows_by_weight)
