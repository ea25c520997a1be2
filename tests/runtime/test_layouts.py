"""Sections whose records do not describe them byte for byte: objects that are correlated, weak
bodies that were not linked, and the runtime's own padding. compiler-rt gives the right counts."""
import struct
from pathlib import Path

import pytest
from support.runtime import ARCHIVE, BYTES, FRONT_END, IR, MCDC, compiled, parse, play
from support.tools import BUILD, RELEASES, clang, need, pgokit

MAIN = """int part(int), last(int);
int through(int x) { return part(x); }
int (*volatile step)(int) = through;
int main(void) { int s = 0; for (int i = 0; i < 7; i++) s += step(i); return last(s) == 0; }"""
PART = "int part(int x) { return x > 2 && x < 6 ? x : 1; } int idle(void) { return 0; }"
LAST = "int last(int x) { return x > 2 || x < -9; }"

DEBUG_INFO = ("-g", "-mllvm", "-profile-correlate=debug-info")
BINARY = ("-mllvm", "-profile-correlate=binary")
OURS = ("-u__llvm_profile_runtime", ARCHIVE)
WAYS = {"p": {}, "%m": {}, "%m%c": {}, "compact%m": {"PGOKIT_PROFILE_FORMAT": "compact"}}


def text_of(*words):
    result = pgokit("merge", "--text", *words)
    assert result.stderr == ""
    return result.stdout


def reference(*words, release=22):
    clang(*IR, *words, "-o", "theirs", release=release)
    play("./theirs", to="reference")
    return text_of("reference")


def assert_writes(expected, link, *options, release=22):
    clang(*link, "-Wl,--build-id", "-o", "a", release=release)
    for n, (to, variables) in enumerate(WAYS.items()):
        play("./a", to=f"{n}/{to}", **variables)
        assert text_of(*options, str(n)) == expected, to


def objects(flags, modes=((), (), ()), release=22):
    return [compiled(source, *flags, *mode, release=release)
            for source, mode in zip((MAIN, PART, LAST), modes)]


@pytest.mark.parametrize("linker", ["bfd", "gold", "mold", "lld"])
@pytest.mark.parametrize("flags, modes", [
    (IR, ((), (), DEBUG_INFO)), (MCDC, ((), (), BINARY)), (BYTES, ((), BINARY, BINARY))])
def test_correlated_objects_after_the_last_record_keep_their_counts(flags, modes, linker):
    need("ld.lld-22" if linker == "lld" else f"ld.{linker}")
    option = "--debug-info=a" if DEBUG_INFO in modes else "--binary-file=a"
    link = *objects(flags, modes), *OURS, f"-fuse-ld={linker}", "-Wl,--gc-sections"
    assert_writes(reference(*objects(flags), "-Wl,--gc-sections", f"-fuse-ld={linker}"), link,
                  option)
    assert "no record describes" in pgokit("merge", "--text", "0", status=1).stderr


def test_a_correlated_first_object_does_not_cost_the_others_their_records():
    main, part, last = objects(IR, ((), DEBUG_INFO, ()))
    assert_writes(reference(*objects(IR)), (part, main, last, *OURS), "--debug-info=a")
    assert parse(text_of("--debug-info=a", "0"))["main"].sites == [{"through": 7}]


@pytest.mark.parametrize("release", [r for r in RELEASES if r >= 18])
def test_all_bitmaps_may_belong_to_correlated_objects(release):
    link = *objects(MCDC, ((), BINARY, BINARY), release), *OURS
    assert_writes(reference(*objects(MCDC, release=release), release=release), link,
                  "--binary-file=a", release=release)


SHORT = "__attribute__((weak)) int hook(int x) { return x + 1; }"
LONG = """__attribute__((weak)) int hook(int x) {
    if (x > 1 && x < 50) return x + 1;
    for (; x > 100; x--) continue;
    return x + 1;
}"""


@pytest.mark.parametrize("flags", [FRONT_END, MCDC, IR])
@pytest.mark.parametrize("kept, other", [(SHORT, LONG), (LONG, SHORT)], ids=["short", "long"])
def test_weak_bodies_of_different_sizes_under_lto(flags, kept, other):
    main = "int hook(int); int main(void) { return hook(1) + hook(2) != 5; }"
    words = [*(compiled(source, *flags, "-flto") for source in (main + kept, other)), "-flto",
             "-O0", "-fuse-ld=lld"]
    expected = reference(*words)
    assert "\nhook\n" in expected
    assert_writes(expected, (*words, *OURS))


@pytest.mark.parametrize("script", [(), (f"-Wl,-T,{BUILD / 'pgokit_rt.ld'}",)])
def test_padding_among_one_byte_counters_is_no_count(script):
    main, part, last = objects(BYTES)
    assert_writes(reference(main, part, last), (main, *OURS, part, last, *script))


@pytest.mark.parametrize("mode, option", [(DEBUG_INFO, "--debug-info"), (BINARY, "--binary-file")])
def test_padding_after_correlated_one_byte_counters_is_no_count(mode, option):
    flags = *BYTES, "-mllvm", "-disable-vp"
    assert_writes(reference(*objects(flags)), (*objects(flags, [mode] * 3), *OURS), f"{option}=a")


def test_padding_that_was_written_as_zeros_is_no_count():
    """So the first release wrote it. A count next to it is still one."""
    main, part, last = objects(BYTES)
    clang(main, *OURS, part, last, "-o", "a")
    play("./a", to="new")
    data = bytearray(Path("new").read_bytes())
    start = data.index(b"\xff" * 4000)
    ids, records = struct.unpack_from("<2Q", data, 16)
    end = 128 + ids + 64 * records + 4096
    data[start:end] = bytes(end - start)
    Path("old").write_bytes(data)
    assert text_of("old") == text_of("new")
    assert pgokit("show", "old").stderr == ""
    data[start + 100] = 0xff
    Path("other").write_bytes(data)
    assert "no record describes" in pgokit("merge", "--text", "other", status=1).stderr


def test_padding_at_the_end_is_not_written():
    clang(*objects(MCDC), *OURS, "-o", "a")
    play("./a")
    reference(*objects(MCDC))
    assert Path("p.profraw").stat().st_size == Path("reference").stat().st_size


@pytest.mark.parametrize("seed", range(1, 7))
def test_shuffled_sections_lose_nothing(seed):
    link = *objects(IR), *OURS, "-fuse-ld=lld", f"-Wl,--shuffle-sections=__llvm_prf_cnts={seed}"
    clang(*link, "-o", "a")
    play("./a")
    assert text_of("p.profraw") == reference(*objects(IR))
