"""Sweeps over the real profiles of every release, and over other projects' test files."""
import re
from pathlib import Path

import pytest

from support.tools import RELEASE_FIXTURES, clang, compat, llvm, matching, pgokit, run, shared


@pytest.fixture(params=["fixtures", "shared"])
def releases(request):
    """A folder with one folder for each release: the project's selection, or the whole set."""
    return RELEASE_FIXTURES if request.param == "fixtures" else shared("data/versions")


def records(profile_text):
    """The blocks of a text profile, in an order that does not depend on the release."""
    lines = [line for line in profile_text.splitlines() if not line.startswith(("#", ":"))]
    return sorted(sorted(block.split("\n")) for block in "\n".join(lines).strip().split("\n\n"))


def merge_arguments(reference):
    folder, mode = reference.parent, reference.stem
    if mode == "cs+ir":
        return [*matching(folder, "cs-[12].profraw"), folder / "ir.profdata"]
    if mode == "vtable-keep":
        return [*matching(folder, "vtable-[12].profraw"), "--keep-vtable-symbols"]
    option = {"corr-dbg": "--debug-info", "corr-bin": "--binary-file"}.get(mode)
    if folder.name == "llvm-5" or mode == "ir-prev":  # other merges of another folder's runs
        return [reference.with_suffix(".profdata")]
    inputs = matching(folder, f"{mode}-[12].profraw")
    return inputs + ([option, reference.with_suffix(".elf")] if option else [])


def test_every_mode_and_version_merges_as_its_own_release_did(releases):
    references = matching(releases, "*/*.proftext")
    assert {path.parent.name for path in references} >= {f"llvm-{n}" for n in range(9, 24)}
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


def test_the_fixtures_come_from_the_source_beside_them():
    Path("src").symlink_to(RELEASE_FIXTURES / "src")
    clang("-O1", "-fno-exceptions", "-fno-rtti", "-fprofile-instr-generate", "src/main.c",
          "src/lib.c", "src/virt.cpp", "-o", "prog")
    run("./prog", 40, "+*c-x", env={"LLVM_PROFILE_FILE": "1"})
    run("./prog", 300, "++^C!c0-", env={"LLVM_PROFILE_FILE": "2"})
    expected = (RELEASE_FIXTURES / "llvm-22" / "fe.proftext").read_text()
    assert records(llvm("merge", "--text", "1", "2").stdout) == records(expected)


def test_llvm_23s_files_are_reproduced_to_the_byte(releases):
    for reference in matching(releases, "llvm-23/*.proftext"):
        pgokit("merge", *merge_arguments(reference), "-o", "out")
        expected = reference.with_suffix(".profdata").read_bytes()
        if reference.stem == "cs+ir":  # two records of one name may stand in either order
            assert sorted(Path("out").read_bytes()) == sorted(expected)
        elif reference.stem != "temporal":  # traces stand in our own order
            assert Path("out").read_bytes() == expected, reference


def test_public_profiles_are_read_as_llvm_reads_them_and_invalid_ones_refused():
    view = ["show", "--instr", "--all-functions", "--counts", "--ic-targets", "--memop-sizes"]
    agreed = older = 0
    for path in matching(shared("data/public"), "llvm-*/*/*"):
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
