"""Reading every version, and choosing the one to write."""
import itertools
import struct
from pathlib import Path

import pytest
from support.instr import IR, TEMPORAL, Function, counts, merged, raw, text, version_word, write
from support.tools import PGOKIT, llvm, pgokit, run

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
    indexed = pgokit("merge", write("a", raw(PROGRAM)), binary=True).stdout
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
    assert written("a", env={"PGOKIT_FOR": "llvm-15"})[0] == 8
    assert written("a", "--for=llvm-11", env={"PGOKIT_FOR": "llvm-15"})[0] == 6
    assert written("a", "--write-prev-version")[0] == 11
    Path("llvm-profdata-14").symlink_to(PGOKIT)
    run("./llvm-profdata-14", "merge", "a", "-o", "out")
    assert version_word("out") == 7 | IR
    assert "llvm-N" in pgokit("merge", "a", "--for=gcc-12", "-o", "out", status=1).stderr


@pytest.mark.parametrize("version, front_end, ir", [
    (4, 5, 5), (5, 7, 5), (6, 7, 7), (7, 7, 7), (8, 7, 7), (9, 11, 11), (10, 13, 12), (11, 14, 14)])
def test_raw_inputs_give_what_their_compiler_can_use(version, front_end, ir):
    assert written(write("a", raw(PROGRAM, version, flags=0))) == (front_end, "")
    assert written(write("a", raw(PROGRAM, version))) == (ir, "")


def test_text_gives_13_alone_and_follows_other_inputs():
    write("text", text(PROGRAM))
    assert written("text") == (13, "")
    assert written("text", write("a", raw(PROGRAM, 8, flags=0))) == (7, "")


def test_an_indexed_input_tells_which_compiler_made_the_raw_ones():
    write("a", raw(PROGRAM, flags=0))
    assert written("a", "--for=clang-19") == (12, "")
    assert written("a", "out") == (12, "")


def test_a_change_of_hash_is_never_silent():
    write("old", raw(PROGRAM, 8, flags=0))
    write("new", raw(PROGRAM, 11, flags=0))
    version, said = written("old", "--for=clang-22")
    assert version == 12 and "would misread" in said
    for words in (["old", "new"], ["new", "--for=clang-19"], ["old", "--for=clang-10"],
                  ["old", write("either", raw(PROGRAM, 10, flags=0))]):
        assert "front-end function hashes" in written(*words)[1]


def test_a_mix_gives_the_oldest_version_that_holds_all_the_data():
    write("old", raw(PROGRAM, 8))
    assert written("old", write("new", raw(PROGRAM)))[0] == 7
    assert written("old", write("new", raw(PROGRAM, build_id=b"id")))[0] == 9
    assert written("old", write("new", raw([Function("t", [1], time=1)], flags=IR | TEMPORAL))
                   )[0] == 10
    assert written("old", write("new", raw([Function("b", [1], bitmap=b"\1")])))[0] == 12


def test_what_has_no_room_is_told():
    write("a", raw([Function("f", [1], bitmap=b"\1", time=1)], flags=IR | TEMPORAL, build_id=b"id"))
    said = written("a", "--for=llvm-14")[1]
    for loss in ("MC/DC bitmaps", "temporal traces", "binary ids"):
        assert f"version 7 has no room for {loss}" in said
    assert "Total functions: 1" in llvm("show", "out", release=14).stdout


def test_mixes_that_change_meaning_are_told():
    decision = [Function("f", [1], bitmap=b"\1")]
    write("18", raw(decision, 9, flags=0))
    assert "mean different things" in written("18", write("19", raw(decision, flags=0)))[1]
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
