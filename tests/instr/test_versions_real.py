"""Sweeps over the real profiles of every release, and over other projects' test files."""
import re
from pathlib import Path

from support.tools import compat, llvm, pgokit, shared


def records(profile_text):
    """The blocks of a text profile, in an order that does not depend on the release."""
    lines = [line for line in profile_text.splitlines() if not line.startswith(("#", ":"))]
    return sorted(sorted(block.split("\n")) for block in "\n".join(lines).strip().split("\n\n"))


def merge_arguments(reference):
    folder, mode = reference.parent, reference.stem
    if mode == "cs+ir":
        return [*folder.glob("cs-[12].profraw"), folder / "ir.profdata"]
    if mode == "vtable-keep":
        return [*folder.glob("vtable-[12].profraw"), "--keep-vtable-symbols"]
    option = {"corr-dbg": "--debug-info", "corr-bin": "--binary-file"}.get(mode)
    inputs = sorted(folder.glob(f"{mode}-[12].profraw")) or [reference.with_suffix(".profdata")]
    return inputs + ([option, reference.with_suffix(".elf")] if option else [])


def test_every_mode_and_version_merges_as_its_own_release_did():
    references = sorted(shared("data/versions").glob("*/*.proftext"))
    assert len(references) > 100
    for reference in references:
        expected = records(reference.read_text())
        indexed = reference.with_suffix(".profdata")
        keep = ["--keep-vtable-symbols"] * (reference.stem == "vtable-keep")
        assert records(pgokit("merge", "--text", *keep, indexed).stdout) == expected, reference
        if reference.match("llvm-14/ir-s390x.*"):
            # LLVM 14 lost the call targets of the other byte order.
            expected = records((reference.parent / "ir.proftext").read_text())
        pgokit("merge", *merge_arguments(reference), "-o", "out")
        assert records(pgokit("merge", "--text", *keep, "out").stdout) == expected, reference


def test_llvm_23s_files_are_reproduced_to_the_byte():
    for reference in shared("data/versions/llvm-23").glob("*.proftext"):
        pgokit("merge", *merge_arguments(reference), "-o", "out")
        expected = reference.with_suffix(".profdata").read_bytes()
        if reference.stem == "cs+ir":  # two records of one name may stand in either order
            assert sorted(Path("out").read_bytes()) == sorted(expected)
        elif reference.stem != "temporal":  # traces stand in our own order
            assert Path("out").read_bytes() == expected, reference


def test_public_profiles_are_read_as_llvm_reads_them_and_invalid_ones_refused():
    view = ["show", "--instr", "--all-functions", "--counts", "--ic-targets", "--memop-sizes"]
    agreed = older = 0
    for path in sorted(shared("data/public").glob("llvm-*/*/*")):
        if re.search("sample-use|profgen|memprof|yaml", str(path)):
            continue
        theirs, ours = llvm(*view, path, status=None), compat(*view, path, status=None)
        if "raw profile version mismatch" in theirs.stderr:
            assert ours.returncode == 0 and "Total functions: 0" not in ours.stdout, path
            pgokit("merge", path, "-o", "out")
            older += 1
        elif theirs.returncode:
            assert ours.returncode == 1, path
        else:
            assert (ours.returncode, ours.stdout) == (0, theirs.stdout), path
            agreed += 1
    assert agreed > 130 and older >= 19
