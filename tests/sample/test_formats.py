"""Reading and writing each sample format, against LLVM, Clang and GCC."""
import re
import struct
from pathlib import Path

import pytest

from support.sample_profiles import (FUNCTIONS, KINDS, MAGIC, NAME_TABLE, PLAIN, SYMBOLS,
                                     WITH_CONTEXTS, extended, gcov, md5, nested, random_profile,
                                     uleb, write)
from support.tools import clang, compat, llvm, need, pgokit, run, shared

ENCODINGS = ["--extbinary", "--compress-all-sections", "--split-layout", "--binary"]
VTABLES = """\
main:900:0
 4: 500 f:300 g:200
 4: vtables _ZTVb:200 _ZTVa:300
 6: 9
 6: f:100
  1: 100
  1: vtables _ZTVc:3
 6: vtables _ZTVa:109
 7: g:5
  1: 5
 7: vtables _ZTVb:5
"""


def text_of(path, tool=pgokit):
    return tool("merge", "--sample", "--text", path, "-o", "-").stdout


def encodings_for(text):
    if text.startswith("["):
        return ENCODINGS[:2]
    return ENCODINGS[:3] if "!CFGChecksum" in text or "!Attributes" in text else ENCODINGS


@pytest.mark.parametrize("kind", KINDS)
def test_md5_names_stay_md5_names(kind):
    source = write("in.txt", random_profile(3, kind))
    llvm("merge", "--sample", "--use-md5", source, "-o", "theirs")
    pgokit("merge", "--use-md5", source, "-o", "ours")
    pgokit("merge", "ours", "-o", "again")
    assert text_of("theirs") == text_of("again", llvm) == text_of("theirs", llvm)
    assert "fixlenmd5" in pgokit("show", "--show-sec-info-only", "again").stdout
    decimal = write("decimal.txt", text_of("ours"))
    assert sorted(text_of(decimal).split()) == sorted(text_of("ours").split())


def test_vtable_counts():
    source = write("in.txt", VTABLES)
    expected = text_of(source, llvm)
    assert text_of(source) == expected
    assert text_of(write("again.txt", expected)) == expected
    assert compat("show", "--sample", source).stdout == llvm("show", "--sample", source).stdout
    flag = "--extbinary-write-vtable-type-prof"
    pgokit("merge", flag, source, "-o", "ours")
    llvm("merge", "--sample", flag, source, "-o", "theirs")
    assert Path("ours").read_bytes() == Path("theirs").read_bytes()
    assert text_of("ours") == expected
    assert pgokit("merge", source, "-o", "kept").stderr == ""
    assert Path("kept").read_bytes() == Path("theirs").read_bytes()
    llvm("merge", "--sample", source, "-o", "lossy")
    for tool, words in (compat, []), (pgokit, [f"{flag}=false"]):
        assert "vtable counts are left out" in tool("merge", source, *words, "-o", "ours").stderr
        assert Path("ours").read_bytes() == Path("lossy").read_bytes()
    lone = "f:1:0\n 1: 1\n 2: vtables _ZTVa:4 \n"
    assert text_of(write("lone.txt", lone)) == lone


def test_names_that_are_not_mangled():
    text = ("ns::f(int, char):30:1\n"
            " 1: 20 view<std::allocator<char> >::at:12 make<char *>:8\n"
            " 2: operator<< (a::b):10\n"
            "  1: 10\n")
    assert text_of(write("in.txt", text)) == text == text_of("in.txt", llvm)


def test_compact_binary():
    start = uleb(MAGIC | 2, 103, 9, 9, 4, 1, 1, 0, 2, md5("f"), md5("g"))
    functions = uleb(4, 0, 9, 1, 3, 0, 9, 1, 1, 7, 0)
    table = uleb(1, 0, len(start) + 8)
    write("old", start + struct.pack("<Q", len(start) + 8 + len(functions)) + functions + table)
    assert text_of("old") == f"{md5('f')}:9:4\n 3: 9 {md5('g')}:7\n"


@pytest.mark.parametrize("version", [1, 2, 3, 0x3430372a])
def test_gcov_versions_and_aliases(version):
    function = (struct.pack("<Q3I", 5, 1, 1, 1) + struct.pack("<2IQ", 2 << 16 | 1, 1, 30) +
                struct.pack("<IQQ", 7, 2, 25) + struct.pack("<4I", 3 << 16, 2, 1, 0) +
                struct.pack("<2IQ", 1 << 16, 0, 12))
    write("in.gcov", gcov(version, ["", "main", "leaf"], [function, function]))
    assert text_of("in.gcov") == "main:42:10\n 2.1: 30 leaf:25\n 3: leaf:12\n  1: 12\n"


def test_unknown_sections_and_short_md5s():
    write("in", extended((99, 1, b"later"), (NAME_TABLE, 1 << 32, uleb(1, 300)),
                         (FUNCTIONS, 1, uleb(2, 0, 5, 1, 1, 0, 5, 0, 0))))
    assert text_of("in") == "300:5:2\n 1: 5\n"


@pytest.mark.parametrize("save", [
    lambda text: "\ufeff" + text,
    lambda text: "\ufeff# files that were joined\n\ufeff\n\ufeff" + text,
    lambda text: text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", " \t\n"),
    lambda text: "\n# a comment\n" + text.replace("\n", "\n\n  \n"),
    lambda text: text.rstrip(),
])
@pytest.mark.parametrize("text", [PLAIN, WITH_CONTEXTS])
def test_text_as_editors_save_it(save, text):
    assert pgokit("merge", "--text", write("in.txt", save(text)), "-o", "-").stdout == text_of(
        write("clean.txt", text))


@pytest.mark.parametrize("command", ["merge --use-md5 -o out", "merge --gcc -o out",
                                     "show --show-sec-info-only",
                                     "overlap --similarity-cutoff=1 in"])
def test_an_option_is_not_blamed_for_text_of_no_known_kind(command):
    write("in", PLAIN.encode("utf-16"))
    assert "UTF-16" in pgokit(*command.split(), "in", status=1).stderr


@pytest.mark.parametrize("content, message", [
    ("f:1:1\n 1: 1\ng:x:1\n", "line 3: Expected 'mangled_name:NUM:NUM'"),
    ("f:1:1\n[g:1 @ f:1:1\n", "line 2: Expected 'mangled_name:NUM:NUM'"),
    ("f:1:1\n\n 1: -1\n", "line 3: Expected 'NUM[.NUM]"),
    ("f:1:1\n 1:\n", "line 2: Expected 'NUM[.NUM]"),
    ("f:1:1\n 1: 5 g\n", "line 2: Expected 'NUM[.NUM]"),
    ("f:1:1\n 1: 5x g:1\n", "line 2: Expected 'NUM[.NUM]"),
    ("f:1:1\n 70000: 5\n", "line 2: Expected 'NUM[.NUM]"),
    ("f:1:1\n 1: 18446744073709551616\n", "line 2: Expected 'NUM[.NUM]"),
    ("f:1:1\n !Colour: 1\n", "line 2: Expected 'NUM[.NUM]"),
    ("f:1:1\n !Attributes: 1\n 1: 1\n", "line 3: Found non-metadata after metadata"),
    ("f:1:1\n 1: 1\n".encode("utf-16"), "UTF-16"),
    (uleb(MAGIC | 4, 105), "version: byte 0x9 has 105"),
    (uleb(MAGIC | 4, 102), "version: byte 0x9 has 102"),
    (extended((NAME_TABLE, 0b1011 << 32, bytes(3))), "names in Eytzinger order"),
    (extended((SYMBOLS, 1 << 32, b"1234567\0")), "a symbol list of MD5s"),
    (gcov(4, [], []), "version: byte 0x4 has 0x4"),
    (extended((NAME_TABLE, 0, b"\1f\0"), (FUNCTIONS, 0, uleb(0, 1, 0, 0, 0))),
     "byte 0x56 refers to name 1 of 1"),
    (extended((NAME_TABLE, 0, b"\1f\0extra")), "byte 0x35: 5 bytes are left"),
    (extended((NAME_TABLE, 0, b"\1f\0"))[:-1], "Truncated profile data"),
    (extended((NAME_TABLE, 0, b"\1f\0"))[:30], "Truncated profile data: section table"),
    (extended((NAME_TABLE, 0, uleb(1 << 60))), "Truncated profile data"),
], ids=range(21))
def test_bad_input_is_refused_with_its_place(content, message):
    for command in (["show"], ["merge", "-o", "out"]):
        stderr = pgokit(*command, "--sample", write("bad", content), status=1).stderr
        assert "bad: " in stderr and message in stderr
    assert not Path("out").exists()


@pytest.mark.parametrize("form", ["text", "context", "gcov", "extended"])
def test_nesting_has_a_limit(form):
    pgokit("merge", write("deep", nested(form, 4096)), "deep", "-o", "out")
    assert text_of("out").count("f") == 4096
    stderr = pgokit("show", write("deeper", nested(form, 4097)), status=1).stderr
    assert re.search(r"deeper: .*(line \d+|byte 0x\w+): .*limit of 4096", stderr)


@pytest.mark.parametrize("text, flags, message", [
    (WITH_CONTEXTS, ["--binary"], "cannot hold calling contexts"),
    (WITH_CONTEXTS, ["--split-layout"], "no table of contexts"),
    ("f:1:1\n 1: 1\n !CFGChecksum: 5\n", ["--gcc"], "cannot hold pseudo probes"),
    ("f:1:1\n 1.70000: 1\n", ["--gcc"], "16 bits"),
    ("f:1:1\n 70000.1: 1\n", [], "Illegal line offset"),
])
def test_a_format_refuses_what_it_cannot_hold(text, flags, message):
    assert message in pgokit("merge", *flags, write("in", text), "-o", "out", status=1).stderr
    assert not Path("out").exists()


PROGRAM = """\
void rare(int), often(int), other(int);
static int leaf(int x)
{
    if (x & 1)
        rare(x);
    else
        often(x);
    return x;
}
int work(int n)
{
    other(n);
    if (n > 3)
        n = leaf(n);
    other(n + 1);
    return n;
}
"""
PROGRAM_PROFILE = """\
work:50003:9000
 1: 9000
 2: 9000 other:9000
 2.1: 3
 3: 9000
 5: 9000
 4: leaf:14000
  2: 7000
  3: 1234
  5: 5766
work.cold:5:1
 2: 5
"""


def test_gcc_finds_the_counts_of_inlined_frames():
    pgokit("merge", "--gcc", write("in.txt", PROGRAM_PROFILE), "-o", "p.gcov")
    assert text_of("p.gcov") == PROGRAM_PROFILE
    run(need("gcc"), "-O2", "-g", "-c", write("p.c", PROGRAM), "-fauto-profile=p.gcov",
        "-fdump-ipa-afdo-all=afdo.txt")
    blocks = Path("afdo.txt").read_text().split(";;   basic block ")[1:]
    counts = {callee: int(re.search(r"count (\d+)", block)[1])
              for block in blocks for callee in re.findall(r"\b(rare|often|other)\S* \(", block)}
    assert counts == {"other": 9000, "rare": 1234, "often": 5766}


@pytest.mark.parametrize("profile", [
    PROGRAM_PROFILE,
    "[work]:36000:9000\n 2: 9000\n 4: 7000 leaf:7000\n"
    "[work:4 @ leaf]:14000:7000\n 2: 7000\n 3: 6990\n 5: 10\n",
])
def test_clang_makes_the_same_object_from_each_format(profile):
    def object_with(*flags):
        clang("-O2", "-g", "-c", "p.c", "-o", "p.o", *flags)
        return Path("p.o").read_bytes()

    write("p.c", PROGRAM)
    expected = object_with("-fprofile-sample-use=" + write("in.txt", profile))
    assert expected != object_with()
    for encoding in encodings_for(profile) + ["--text", "--use-md5"]:
        pgokit("merge", encoding, "in.txt", "-o", "out")
        assert object_with("-fprofile-sample-use=out") == expected, encoding


def test_public_profiles():
    pattern = re.compile(rb".\xe4\xd0\xb1|adcg|(#.*\n|\s*\n)*[^ \n].*:\d+:\d+\n")
    checked = 0
    for path in sorted(shared("data/public").rglob("*")):
        if not path.is_file() or "compat" in path.name or not pattern.match(path.read_bytes()):
            continue
        oracle = llvm("merge", "--sample", "--text", path, status=None)
        if oracle.returncode:
            stderr = pgokit("show", "--sample", path, status=1).stderr
            assert re.search(r"line \d|byte 0x", stderr), path
            continue
        assert text_of(path) == oracle.stdout, path
        hashed = oracle.stdout[:1].isdigit()
        for encoding in ENCODINGS[:2] if hashed else encodings_for(oracle.stdout):
            pgokit("merge", encoding, path, "-o", "out")
            assert text_of("out") == oracle.stdout, (path, encoding)
        checked += 1
    assert checked > 100
