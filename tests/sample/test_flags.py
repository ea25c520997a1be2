"""What a sample profile says beyond its counts survives merges and conversions."""
import hashlib
import json
import re
from pathlib import Path

import pytest
from support.sample_profiles import KINDS, PLAIN, WITH_CONTEXTS, random_profile, write
from support.tools import clang, compat, llvm, pgokit

SOURCE = """volatile int n;
__attribute__((noinline)) static void step(void) { n++; }
void run(void) { step(); }
"""


def flags_of(path):
    sections = llvm("show", "--sample", "--show-sec-info-only", path).stdout
    return set(",".join(re.findall(r"{(.+)}", sections)).split(","))


def step_name(path):
    return f"_ZL4stepv.__uniq.{int(hashlib.md5(path.encode()).hexdigest(), 16)}"


def entry_count(profile, path="a.c", release=22):
    """What Clang takes the static function's to be."""
    code = clang("-O1", "-g", "-funique-internal-linkage-names", "-S", "-emit-llvm", "-o", "-",
                 f"-fprofile-sample-use={profile}", write(path, SOURCE), release=release).stdout
    return max(map(int, re.findall(r'"function_entry_count", i64 (-?\d+)', code)))


@pytest.mark.parametrize("kind", KINDS)
def test_version_104_is_read_and_103_is_written(kind):
    llvm("merge", "--sample", write("in.txt", random_profile(5, kind)), "-o", "103")
    old = Path("103").read_bytes()
    write("104", old[:9] + bytes([104]) + old[10:])
    pgokit("merge", "104", "-o", "out", "--report=report")
    pgokit("merge", "103", "-o", "expected")
    assert Path("out").read_bytes() == Path("expected").read_bytes()
    assert Path("out").read_bytes()[9] == 103
    assert json.loads(Path("report").read_text())["inputs"][0]["version"] == 104


def test_static_functions_keep_their_profile_under_md5_names():
    write("in.txt", f"{step_name('a.c')}:500:77\n 0: 77\n")
    write("other.txt", "other:1:1\n 1: 1\n")
    expected = entry_count("in.txt")
    assert expected >= 77
    pgokit("merge", "--use-md5", "in.txt", "-o", "md5")
    pgokit("merge", "--use-md5", "other.txt", "-o", "other")
    pgokit("merge", "md5", "other", "-o", "again")
    pgokit("merge", "other", "in.txt", "-o", "mixed")
    assert [entry_count(path) for path in ("md5", "again", "mixed")] == [expected] * 3
    assert "uniq" not in flags_of("other")


def test_under_llvms_name_flags_are_dropped_as_llvm_does_with_a_warning():
    write("unique.txt", f"{step_name('a.c')}:500:77\n 0: 77\n")
    pgokit("merge", "--gen-partial-profile", write("in.txt", PLAIN), "-o", "partial")
    for words, warning in (["--use-md5", "unique.txt"], "unique names"), (["partial"], "partial"):
        assert warning in compat("merge", "--sample", *words, "-o", "ours").stderr
        llvm("merge", "--sample", *words, "-o", "theirs")
        assert Path("ours").read_bytes() == Path("theirs").read_bytes()


def test_a_sum_is_partial_if_any_input_is():
    pgokit("merge", "--gen-partial-profile", write("in.txt", PLAIN), "-o", "partial")
    for words, is_partial in [(["partial"], True), (["in.txt", "partial"], True),
                              (["partial", "--convert-sample-profile-layout=flat"], True),
                              (["partial", "--gen-partial-profile=false"], False),
                              (["in.txt"], False)]:
        assert pgokit("merge", *words, "-o", "out").stderr == ""
        assert ("partial" in flags_of("out")) == is_partial


def test_callees_that_were_copied_to_their_base_are_still_counted_once():
    pgokit("merge", "--convert-sample-profile-layout=nest", "--generate-merged-base-profiles",
           write("in.txt", WITH_CONTEXTS), "--text", "-o", "nested.txt")
    pgokit("merge", "nested.txt", "-o", "nested")
    text = llvm("merge", "--sample", "--text", "nested").stdout
    assert text == Path("nested.txt").read_text() and "!Attributes: 4" in text
    assert json.loads(pgokit("check", "--json", "nested").stdout)["total"] == 10 + 989 + 8497 + 4


@pytest.mark.parametrize("options, text, warning, formats", [
    (["--use-md5"], PLAIN, "MD5", ["--text", "--binary", "--gcc"]),
    (["--gen-partial-profile"], PLAIN, "is partial", ["--text", "--binary", "--gcc"]),
    (["--profile-isfs"], PLAIN, "are flow-sensitive", ["--text", "--binary", "--gcc"]),
    ([], "f:9:1\n 1: g:9\n  1: 9\n  !Attributes: 2\n", "calls to inline", ["--binary", "--gcc"]),
])
def test_a_format_without_room_for_a_flag_says_so(options, text, warning, formats):
    pgokit("merge", *options, write("in.txt", text), "-o", "flagged")
    for form in "--extbinary", "--text", "--binary", "--gcc":
        is_refused = (warning, form) == ("MD5", "--gcc")
        result = pgokit("merge", form, "flagged", "-o", "out", status=int(is_refused))
        assert (warning in result.stderr) == (form in formats)
    pgokit("merge", "flagged", "-o", "out")
    assert flags_of("out") == flags_of("flagged")


def test_the_symbol_list_moves_with_the_functions():
    pgokit("merge", write("in.txt", "run:1:1\n 1: 1\n"), "-o", "listed",
           "--prof-sym-list", write("symbols", f"{step_name('a.c')}\nrun\n"))
    pgokit("merge", "listed", "--remap-path=a.c=b.c", "-o", "moved")
    listing = llvm("show", "--sample", "--show-prof-sym-list", "moved").stdout
    assert listing.split()[-2:] == [step_name("b.c"), "run"]


def test_md5_names_move_if_the_symbol_list_spells_them_out():
    write("in.txt", f"{step_name('a.c')}:500:77\n 0: 77\n")
    pgokit("merge", "--use-md5", "--compress-all-sections", "in.txt", "-o", "listed",
           "--prof-sym-list", write("symbols", step_name("a.c")))
    assert entry_count("listed", "b.c") < 77
    assert pgokit("merge", "listed", "--remap-path=a.c=b.c", "-o", "moved").stderr == ""
    assert entry_count("moved", "b.c") == entry_count("in.txt") >= 77
    pgokit("merge", "--use-md5", "in.txt", "-o", "bare")
    assert "cannot move the functions" in pgokit("merge", "bare", "in.txt", "--remap-path=a.c=b.c",
                                                 "-o", "moved").stderr
