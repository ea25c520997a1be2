"""Reading every version, and choosing the one to write."""
import itertools
import struct
from dataclasses import replace
from pathlib import Path

import pytest
from support.instr import IR, TEMPORAL, Function, counts, merged, raw, text, version_word, write
from support.tools import PGOKIT, compat, llvm, pgokit, run

PROGRAM = [Function("f", [3, 0, 2**40]),
           Function("main", [1], calls=[[("f", 3)], []], sizes=[[(8, 2), (1, 1)]])]
RELEASES = {9: 5, 10: 5, 11: 6, 12: 7, 13: 7, 14: 7, 15: 8, 16: 9, 17: 10, 18: 11, 19: 12, 21: 12,
            22: 13, 23: 14}
FORMS = list(itertools.product(range(4, 12), (32, 64), "<>"))


def written(*words, **options):
    """The version of the result, and what was said."""
    said = pgokit("merge", "-o", "out", *words, **options).stderr
    return version_word("out") % 2**32, said


def test_every_raw_form_reads_alike_alone_and_mixed():
    names = []
    for version, bits, order in FORMS:
        module = raw(PROGRAM, version, bits=bits, order=order, build_id=b"odd size!")
        names.append(write(f"{version}-{bits}{order}", module + module))
        assert "Total count: 2199023255560" in pgokit("show", names[-1]).stdout
    n = 2 * len(FORMS)
    assert merged(*names) == [Function("f", [3 * n, 0, 2**40 * n]), Function(
        "main", [n], calls=[[("f", 3 * n)], []], sizes=[[(8, 2 * n), (1, n)]])]


@pytest.mark.parametrize("release, version", [(14, 8), (22, 10)])
def test_llvm_reads_the_builders_files_as_we_do(release, version):
    write("a", raw(PROGRAM, version))
    assert llvm("merge", "--text", "a", release=release).stdout == pgokit(
        "merge", "--text", "a").stdout


def test_counters_that_lie_off_their_alignment_as_on_windows():
    content = bytearray(raw([Function("f", [5])]))
    struct.pack_into("<Q", content, 40, 2)
    struct.pack_into("<Q", content, 128 + 16, 7)
    content[192:200] = bytes(7) + content[192:200] + bytes(1)
    write("a", content)
    assert counts("a") == {"f": [5]}
    assert pgokit("show", "a").stdout == llvm("show", "a").stdout


def test_unknown_versions_are_refused_by_number():
    write("new.raw", raw(PROGRAM)[:8] + b"\x0c" + raw(PROGRAM)[9:])
    assert "version = 12; expected version = 11" in pgokit("show", "new.raw", status=1).stderr
    write("old.raw", raw(PROGRAM)[:8] + b"\x03" + raw(PROGRAM)[9:])
    said = pgokit("show", "old.raw", status=1).stderr
    assert "version = 3" in said and "too old" in said and "update" not in said
    indexed = pgokit("merge", write("a", raw(PROGRAM)), binary=True).stdout
    said = pgokit("show", write("none", indexed[:8] + b"\0" + indexed[9:]), status=1).stderr
    assert "damaged" in said and "update" not in said
    write("new", indexed[:8] + b"\x0f" + indexed[9:])
    assert "version 15, and the newest that pgokit knows is 14" in pgokit(
        "show", "new", status=1).stderr


@pytest.mark.parametrize("release", RELEASES)
def test_every_indexed_version_is_written_read_and_kept(release):
    write("a", raw(PROGRAM))
    assert written("a", f"--for=llvm-{release}") == (RELEASES[release], "")
    assert merged("out") == PROGRAM
    if release <= 22:
        assert llvm("merge", "--text", "out").stdout == pgokit("merge", "--text", "a").stdout
    assert written("out") == (RELEASES[release], "")


def test_ways_to_name_the_compiler():
    write("a", raw(PROGRAM))
    assert written("a", "--for=clang-16.0.6")[0] == 9
    assert written("a", "--for=rustc-1.77")[0] == 10
    assert written("a", "--for=rustc-1.78.0")[0] == 11
    assert written("a", "--for=rustc-1.98.1")[0] == 13
    assert written("a", "--for=rustc-1.99")[0] == written("a", "--for=rustc-1.100.0")[0] == 14
    assert written("a", env={"PGOKIT_FOR": "llvm-15"})[0] == 8
    assert written("a", "--for=llvm-11", env={"PGOKIT_FOR": "llvm-15"})[0] == 6
    assert written("a", "--write-prev-version")[0] == 11
    Path("llvm-profdata-14").symlink_to(PGOKIT)
    run("./llvm-profdata-14", "merge", "a", "-o", "out")
    assert version_word("out") == 7 | IR
    assert "llvm-N" in pgokit("merge", "a", "--for=gcc-12", "-o", "out", status=1).stderr


@pytest.mark.parametrize("version, indexed", [(4, 5), (6, 7), (7, 7), (8, 7), (9, 11), (10, 12),
                                              (11, 14)])
@pytest.mark.parametrize("flags", [0, IR])
def test_raw_inputs_give_the_oldest_version_of_their_compilers(version, flags, indexed):
    write("a", raw(PROGRAM, version, flags=flags, build_id=b"id"))
    assert written("a") == written("a", "out") == written("out") == (indexed, "")
    assert counts("out")["main"] == [2]


def test_raw_5_is_of_three_kinds_of_hashes():
    assert written(write("a", raw(PROGRAM, 5))) == (5, "")
    write("a", raw(PROGRAM, 5, flags=0))
    for flags, expected in ([], 7), (["--sparse"], 5):
        version, said = written("a", *flags)
        assert version == expected and "--for clang-N" in said
    assert written("a", "--for=clang-11") == written("a", "out") == (6, "")


def digests(narrow=0, wide=0, first=0, name="f"):
    """Functions too long for their statements to fit their hash, and a short one that is not."""
    hashes = [0x0FC0_0000_0000_0000 + first + i for i in range(narrow)]
    hashes += [0x7FD0_0000_0000_0000 + first + i for i in range(wide)]
    return [Function("short", [1], 0x060F_3CE7_1F7C_E6E0),
            *(Function(f"{name}{hash % 2**60:x}", [1, 2], hash) for hash in hashes)]


def front_end(path, functions, version=10, **options):
    return write(path, raw(functions, version, flags=0, **options))


@pytest.mark.parametrize("flags", [[], ["--sparse"]])
@pytest.mark.parametrize("narrow, wide, expected", [
    (0, 0, 12), (0, 1, 12), (3, 1, 12), (60, 900, 12), (2, 0, 13), (500, 0, 13)])
def test_hashes_tell_clang_22_from_19(narrow, wide, expected, flags):
    front_end("a", digests(narrow, wide))
    assert written("a", *flags) == written("out", "a", *flags) == written("out") == (expected, "")
    write("text", text(digests(narrow, wide)))
    assert written("text", *flags) == (13 if expected == 13 else 7, "")
    assert written("text", "a", *flags) == (expected, "")
    assert compat("merge", "a", *flags, "-o", "out").stderr == ""
    assert version_word("out") == expected


def test_one_digest_leaves_the_compiler_open_and_the_merge_says_so():
    front_end("a", digests(1))
    # Neither a second run nor another function of the same shape is a second draw.
    front_end("b", digests(1) + digests(1, name="g")[1:])
    for flags, expected in ([], 13), (["--sparse"], 12):
        version, said = written("a", "b", *flags)
        assert version == expected and said.startswith("a does not tell") and "--for" in said
        assert written("out", "a", *flags) == (expected, "")
    assert written("a", front_end("c", digests(1, first=1))) == (13, "")
    assert written("a", "--for=clang-19") == (12, "")
    assert written("a", "--for=clang-22") == (13, "")
    assert written("a", front_end("mcdc", [Function("d", [1], bitmap=b"\1")])) == (12, "")
    assert pgokit("merge", "--text", "a").stderr == pgokit("show", "--covered", "a").stderr == ""


def test_an_input_that_is_left_out_is_no_evidence():
    write("cut", raw(digests(wide=3), flags=0) + raw(digests(), flags=0)[:-24])
    assert written(front_end("a", digests(2)), "cut", "--failure-mode=all")[0] == 13


@pytest.mark.parametrize("name", ["_RNvCs1a_4prog4main", "_ZN4prog4main17h0123456789abcdefE"])
def test_rust_is_for_coverage_under_any_version(name):
    for version, expected in (10, 12), (11, 14):
        for rust in digests(wide=1), digests(2):
            rust[-1].name = name
            assert written(front_end("rust", rust, version)) == (expected, "")
    front_end("rust", rust)
    assert written("rust", front_end("c", digests(50, first=9))) == (12, "")
    assert written("rust", "--for=rustc-1.95") == (13, "")


def test_an_earlier_output_yields_only_to_better_evidence():
    front_end("short", digests())
    front_end("two", digests(2))
    front_end("many", digests(20))
    assert written("short") == (12, "")
    assert written("out", "two") == (13, "")
    assert written("short") == (12, "")
    assert written("out", front_end("23", digests(1), 11)) == (13, "")
    assert written("two", "--for=clang-19") == written("out", "two") == (12, "")
    assert written("out", "many") == (13, "")


def test_wide_hashes_that_were_stored_under_version_13_get_their_own():
    front_end("a", digests(1, 5))
    llvm("merge", "a", "-o", "old")
    assert version_word("old") == 13
    assert written("old") == written("old", "a") == (12, "")
    assert counts("out")["short"] == [2]


def test_text_gives_the_oldest_version_that_reads_it_alike():
    write("text", text(PROGRAM, "ir"))
    assert written("text") == (7, "")
    assert written("text", write("a", raw(PROGRAM, 4))) == (5, "")
    assert written("text", write("a", raw(PROGRAM))) == (12, "")
    assert written(write("static", text([Function("a.c;f", [1])], "ir"))) == (11, "")
    assert counts("out") == {"a.c;f": [1]}
    assert written(write("bits", text([Function("f", [1], bitmap=b"\1")]))) == (12, "")
    assert written(write("loops", text(PROGRAM, "ir", "instrument_loop_entries"))) == (12, "")


def test_a_named_compiler_gets_the_version_under_which_it_finds_the_hashes():
    for version in 8, 10:
        found, said = written(front_end("old", digests(wide=1), version), "--for=clang-22")
        assert found == 12 and "would misread" in said
        assert written(front_end("short", digests(), version), "--for=clang-22") == (13, "")


def test_a_change_of_hash_is_never_silent():
    front_end("14", digests(wide=1), 8)
    front_end("19", digests(wide=2))
    front_end("22", digests(20))
    front_end("23", digests(1), 11)
    front_end("rebuilt", [replace(f, hash=f.hash % 2**60) for f in digests(wide=2)])
    for words in (["14", "23"], ["14", "22"], ["19", "22"], ["19", "rebuilt"],
                  ["22", "--for=clang-19"], ["23", "--for=clang-19"], ["14", "--for=clang-10"],
                  ["19", "22", "--text"]):
        said = pgokit("merge", "-o", "out", *words).stderr
        assert "warning" in said and "front-end function hashes" in said, words


@pytest.mark.parametrize("first, version, later", [("19", 12, "22"), ("22", 13, "19"),
                                                   ("19", 12, "9")])
def test_new_runs_never_change_what_an_earlier_output_means(first, version, later):
    front_end("9", digests(wide=2), 4)
    front_end("19", digests(wide=2))
    front_end("22", digests(20))
    assert written(first) == (version, "")
    for _ in range(2):
        found, said = written("out", later)
        assert found == version and "front-end function hashes" in said


def test_a_mix_gives_the_oldest_version_that_holds_all_the_counts():
    write("old", raw(PROGRAM, 8, build_id=b"old"))
    assert written("old", write("new", raw(PROGRAM))) == (7, "")
    assert written("old", write("13", raw(PROGRAM, 7, build_id=b"13"))) == (7, "")
    assert written("old", write("new", raw([Function("t", [1], time=1)], flags=IR | TEMPORAL))
                   ) == (10, "")
    version, said = written("old", write("new", raw([Function("b", [1], bitmap=b"\1")])))
    assert version == 12 and "the LLVM that wrote old cannot read" in said


def test_binary_ids_give_way_to_an_older_reader_unless_an_earlier_output_has_them():
    write("old", raw(PROGRAM, 8, build_id=b"old"))
    write("new", raw(PROGRAM, build_id=b"new"))
    assert written("old", "--for=clang-14") == (7, "")
    version, said = written("old", "new")
    assert version == 7 and "leaving out the binary ids" in said
    assert written("new") == (12, "")
    assert written("out", "old") == (9, "")
    assert b"new".hex() in llvm("show", "--binary-ids", "out").stdout


def test_what_has_no_room_is_told():
    write("a", raw([Function("f", [1], bitmap=b"\1", time=1)], flags=IR | TEMPORAL, build_id=b"id"))
    said = written("a", "--for=llvm-14")[1]
    for loss in ("MC/DC bitmaps", "temporal traces", "binary ids"):
        assert f"version 7 has no room for {loss}" in said
    assert "Total functions: 1" in llvm("show", "out", release=14).stdout


def test_consuming_again_and_again_stays_right_and_quiet():
    for version, functions, expected in ((8, digests(wide=2), 7), (10, digests(1, 9), 12),
                                         (10, digests(9), 13), (11, digests(1), 14)):
        for runs in 1, 2, 3:
            front_end("raw/a.profraw", functions, version, build_id=b"id")
            assert written("--consume", "raw") == (expected, "")
            assert counts("out")["short"] == [runs]
        Path("out").unlink()


def test_consuming_stops_where_the_named_release_has_no_room():
    write("a", raw([Function("f", [1], bitmap=b"\1")], flags=0))
    for release in 14, 18:
        words = ["merge", "--consume", "a", f"--for=llvm-{release}", "-o", "out"]
        assert "MC/DC bitmaps" in pgokit(*words, status=1).stderr
        assert Path("a").exists() and not Path("out").exists()


def test_mixes_that_change_meaning_are_told():
    decision = [Function("f", [1], bitmap=b"\1")]
    write("18", raw(decision, 9, flags=0))
    words = ["merge", "18", write("19", raw(decision, flags=0)), "-o", "both"]
    assert "mean different things" in pgokit(*words, status=1).stderr
    assert not Path("both").exists()
    assert "mean different things" in compat(*words).stderr
    assert written("18", "--for=llvm-19")[0] == 11
    assert "misread its MC/DC" in written("19", "--for=llvm-18")[1]
    assert "memop sizes" in written(write("9", raw(PROGRAM, 4)), write("22", raw(PROGRAM)))[1]


def test_both_spellings_of_a_static_function_become_one():
    def program(name):
        return [Function(name, [1]), Function("main", [1], calls=[[(name, 1)]])]

    write("17", raw(program("a.c:f"), 8))
    write("18", raw(program("a.c;f"), 9))
    assert merged("17", "18") == [Function("a.c:f", [2]),
                                  Function("main", [2], calls=[[("a.c:f", 2)]])]
    assert "'file:function'" in written("17", "18")[1]
    assert merged("18", "--for=clang-17") == program("a.c:f")
    assert merged("18") == program("a.c;f")
    write("17.txt", text(program("a.c:f"), "ir"))
    write("18.txt", text(program("a.c;f"), "ir"))
    for pair in ("17.txt", "18"), ("17", "18.txt"), ("17.txt", "18.txt"):
        assert merged(*pair) == merged("17", "18")
    assert "a.c;f" in counts("18", write("objc", text([Function("-[A b:]", [1])], "ir")))
