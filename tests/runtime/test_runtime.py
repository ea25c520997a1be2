"""The runtime as a replacement for compiler-rt's: the same interface and the same counts."""
import os
import re
import struct
from pathlib import Path

import pytest
from support.runtime import (ARCHIVE, BYTES, FRONT_END, IR, MCDC, TEMPORAL, VIRTUAL,
                             VTABLES, actor, as_text, calls, compiled, linked, names, play, plugin,
                             program, read, runs)
from support.tools import ALL_COMPILERS, BUILD, RELEASES, clang, llvm, run

# Uses no more of the interface than every compiler-rt has.
PLAIN = """
#include <string.h>
#define EIGHT(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7)
#define ALL(f) EIGHT(f, a) EIGHT(f, b) EIGHT(f, c) EIGHT(f, d)
#define DEFINE(name) void name(void) { __asm__ volatile("// " #name); }
#define LIST(name) name,
ALL(DEFINE)
void (*table[])(void) = {ALL(LIST)};
char bytes[2000];
void entry(void);
int main(int argc, char **argv) {
    for (unsigned i = 0; i < 5000; i++) {
        if (i % 3 && argc < 5) table[i * i * 2654435761u >> 27]();
        memcpy(bytes, bytes + 1000, i % 700 * argc);
    }
    entry();
}
"""


def both_runtimes(flags, release=22, link=()):
    """Under compiler-rt's limit for a site, so that the rule for a full one is compared too."""
    for name, archive in ("ours", ARCHIVE), ("theirs", None):
        library = plugin("in_library", *flags, release=release, archive=archive)
        built = program(PLAIN, *flags, link=(library, *link), release=release, archive=archive)
        play(built, to=name, LLVM_VP_MAX_NUM_VALS_PER_SITE="24")
    return as_text("ours", release=release), as_text("theirs", release=release)


@pytest.mark.parametrize("flags", [IR, FRONT_END])
@pytest.mark.parametrize("release", RELEASES)
def test_counts_equal_those_of_compiler_rt(release, flags):
    ours, theirs = both_runtimes(flags, release)
    assert ours == theirs and "in_library" in ours


@pytest.mark.parametrize("flags", [MCDC, BYTES, TEMPORAL,
                                   (*IR, "-mllvm", "-vp-static-alloc=false")])
def test_other_kinds_equal_those_of_compiler_rt(flags):
    ours, theirs = both_runtimes(flags)
    assert ours == theirs


def test_vtables_equal_those_of_compiler_rt_and_survive_a_pool():
    built = program(VIRTUAL, *VTABLES)
    for _ in range(3):
        play(built, to="ours/%m.profraw")
        play(program(VIRTUAL, *VTABLES, archive=None), to="theirs/%p.profraw")
    ours = as_text("--keep-vtable-symbols", "ours")
    assert ours == as_text("--keep-vtable-symbols", "theirs") and "_ZTV6Square:60" in ours


@pytest.mark.parametrize("flags, option", [
    ((*MCDC, "-mllvm", "-profile-correlate=binary"), "--binary-file"),
    ((*IR, "-g", "-mllvm", "-profile-correlate=debug-info", "-mllvm", "-disable-vp"),
     "--debug-info")])
@pytest.mark.parametrize("to", ["out/%m.profraw", "out/%m%c.profraw"])
def test_correlated_profiles(flags, option, to):
    built = actor(*flags)
    for _ in range(2):
        play(built, "work", to=to)
    assert read(f"{option}={built}", "out")["work"].counters == [2000]


def test_nothing_of_compiler_rt_is_linked_when_the_archive_is_merely_added():
    clang(*IR, compiled(PLAIN + "void entry(void) {}", *IR), ARCHIVE, "-Wl,-Map=map", "-o", "a")
    members = re.findall(r"^\S*/(lib\w[\w.-]*)\.a\(", Path("map").read_text(), re.M)
    assert "libpgokit_rt" in members and not [m for m in members if "clang_rt" in m]


def test_gcov_from_compiler_rt_links_beside_it():
    Path("a.c").write_text("void __llvm_profile_set_dir_mode(unsigned);"
                           "int main(void) { __llvm_profile_set_dir_mode(0700); }")
    clang(*IR, "--coverage", "a.c", ARCHIVE, "-o", "a")
    play("./a")
    assert "main" in read("p.profraw") and list(Path().glob("*.gcda"))


def test_weak_references_find_the_interface():
    functions = ["dump", "write_file", "reset_counters", "set_filename", "set_dumped",
                 "get_size_for_buffer", "write_buffer", "set_file_object", "merge_from_buffer",
                 "check_compatibility", "get_filename", "get_path_prefix", "begin_counters",
                 "get_version", "set_dir_mode"]
    declared = "".join(f"__attribute__((weak)) void __llvm_profile_{f}(void);" for f in functions)
    tested = " && ".join(f"__llvm_profile_{f}" for f in functions)
    play(program(f"{declared} int main(void) {{ return !({tested}); }}", *IR))


def test_name_precedence():
    built = actor("-fprofile-instr-generate=compiled.profraw")
    cases = [
        (built, None, [], "compiled.profraw"),
        (actor(*FRONT_END), None, [], "default.profraw"),
        (built, None, ["override=a", "override=b"], "b"),
        (built, None, ["override=a", "override"], "compiled.profraw"),
        (built, "env", ["override=a"], "env"),
        (built, "env", ["name=a", "name=b", "override=c"], "b"),
        (built, "env", ["name=a", "name"], "default.profraw"),
    ]
    for command, variable, words, expected in cases:
        assert play(command, "work", *words, "where", to=variable).stdout == expected + "|\n"
        assert names() == [expected] and calls(expected)[0] == 1000
        os.remove(expected)


def test_patterns():
    built = actor(link=("-Wl,--build-id=0x0123abcd",))
    pid, where = play(built, "pid", "where", to="%tx/%h-%b-%p-%3m%z%", TMPDIR="t").stdout.split()
    [name] = names("t/x")
    assert re.fullmatch(rf"{re.escape(os.uname().nodename)}-0123abcd-{pid}-\d+_{int(pid) % 3}",
                        name)
    assert where == f"t/x/{name}|t/x/"
    assert "0123abcd" in llvm("show", "--binary-ids", f"t/x/{name}").stdout


@pytest.mark.parametrize("to", ["%m%2m", "%c%c", "%t", "%b"])
def test_an_unusable_pattern_falls_back_to_the_default(to, monkeypatch):
    monkeypatch.delenv("TMPDIR", raising=False)
    result = play(actor(link=("-Wl,--build-id=none",)), "work", to=to, complaint=True)
    assert re.fullmatch(f"LLVM Profile Warning: .* {to}. Using the default \\w+.\n", result.stderr)
    assert calls("default.profraw") == runs(1)


def test_an_unknown_choice_is_reported():
    result = play(actor(), PGOKIT_FORK="twice", complaint=True)
    assert result.stderr == "LLVM Profile Warning: ignoring PGOKIT_FORK=twice\n"


@pytest.mark.parametrize("release, flags, version", [
    (14, FRONT_END, 8), (22, FRONT_END, 10), (22, IR, 1 << 56 | 10)])
def test_magic_version_and_bounds(release, flags, version):
    fields = play(actor(*flags, release=release), "describe").stdout.split()
    header = struct.unpack("<10Q", Path("p.profraw").read_bytes()[:80])
    assert (int(fields[0], 16), int(fields[1], 16)) == header[:2] == (0xff6c70726f667281, version)
    data, names_size, counters = map(int, fields[2:])
    assert data == header[3] * (48 if release == 14 else 64)
    assert names_size == header[7 if release == 14 else 9]
    assert 0 <= counters - 8 * header[5] < 4096


RAW_VERSIONS = {13: 7, 14: 8, 15: 8, 16: 8, 17: 8, 18: 9, 19: 10, 20: 10, 21: 10, 22: 10, 23: 11}


def version_of(path):
    return struct.unpack_from("<I", Path(path).read_bytes(), 8)[0]


@pytest.mark.parametrize("release", RELEASES)
def test_one_archive_writes_each_releases_own_version(release):
    kinds = [IR, FRONT_END]
    if release >= 18:
        kinds += [MCDC, (*FRONT_END, "-mllvm", "-profile-correlate=binary")]
    for flags in kinds:
        play(actor(*flags, release=release))
        assert version_of("p.profraw") == RAW_VERSIONS[release], flags
    library = plugin("first", *FRONT_END, release=release)
    play(actor(), f"visit={library}", "_exit")
    assert version_of("p.profraw") == RAW_VERSIONS[release]


@pytest.mark.parametrize("release", [r for r in RELEASES if r >= 17] if ALL_COMPILERS else [19])
def test_every_kind_and_buffer_of_the_newer_releases(release):
    for flags in [BYTES, TEMPORAL] + [MCDC] * (release >= 18):
        ours, theirs = both_runtimes(flags, release)
        assert ours == theirs
    play(actor(release=release), "work", to="first")
    assert play(actor(release=release), "merge=first", "work").stdout == "0 0\n"
    assert calls("p.profraw", release=release) == runs(2)


def signed(*compilers):
    """Without bitmaps the records of Clang 19 are those of Clang 18: only the signature differs."""
    idents = "".join(f'__asm__(".ident \\"{name}\\"");' for name in compilers)
    return compiled(idents + "int main(void) { return 0; }", *FRONT_END, "-fno-ident", release=19)


@pytest.mark.parametrize("compilers, archive, version", [
    (["Debian clang version 18.1.8 (1)"], "", 9), (["rustc version 1.78.0", "GCC: 18"], "", 9),
    (["clang version 14.0.6", "rustc version 1.81.0"], "", 9), (["rustc version 1.82.0"], "", 10),
    (["clang version 18.1.8", "clang version 19.1.7"], "", 10), ([], "", 10), ([], "_llvm18", 9)])
def test_the_compilers_signature_tells_version_9_from_10(compilers, archive, version):
    play(linked(signed(*compilers), archive=BUILD / f"libpgokit_rt{archive}.a"))
    assert version_of("p.profraw") == version
    ours = Path("p.profraw").read_bytes()
    if version == 9:  # 10 adds two words to the header, and a kind of value
        header = ours[:8] + struct.pack("<Q", 10) + ours[16:104] + struct.pack("<3Q", 0, 0, 2)
        Path("p.profraw").write_bytes(header + ours[112:])
    assert read("p.profraw")["main"].counters == [1]


def test_bitmaps_reveal_the_version_to_either_archive():
    play(actor(*MCDC, archive=BUILD / "libpgokit_rt_llvm18.a"), "choose=11")
    assert read("p.profraw")["choose"].bitmap != [0]


@pytest.mark.parametrize("to", ["p.profraw", "%m%c.profraw"])
@pytest.mark.parametrize("flags", [IR, FRONT_END])
def test_objects_of_two_releases_are_reported_and_not_written(flags, to):
    older = compiled("void entry(void) {}", *flags, release=14)
    result = play(linked(compiled(PLAIN, *flags), older), to=to, complaint=True)
    assert re.fullmatch("LLVM Profile Error: Runtime and instrumentation version mismatch.*\n",
                        result.stderr)
    assert names() == []


@pytest.mark.parametrize("release", [14, 22])
def test_a_library_without_instrumented_code_does_not_spoil_the_file(release):
    empty = program("void entry(void) {}", link=("-shared",), release=release)
    built = actor(release=release)
    play(built, f"plugin={empty}", "work", to="a/p.profraw")
    play(built, f"plugin={empty}", "work", to="a/%m.profraw")
    assert calls("a", release=release) == runs(2)


def test_a_run_replaces_the_one_before_and_its_descendants_add_to_it():
    for _ in range(2):
        play(actor(), "work", f"system={actor()} work", "fork")
        assert calls("p.profraw") == runs(5)
    for _ in range(20):  # one page, which is rewritten in place
        play(program("int main(void) { return 0; }", *IR), to="small")
    assert read("small")["main"].counters == [1]


def test_write_reset_and_dump():
    result = play(actor(), "work", "reset", "work", "write", "reset", "work", "dump", "work",
                  complaint=True)
    assert result.stdout == "0\n" and "already written" in result.stderr
    assert calls("p.profraw") == runs(2)
    play(actor(), "work", "dumped", to="never", complaint=True)
    assert names() == ["p.profraw"]


def test_the_directory_is_there_from_the_start():
    for to in "a/b/p.profraw", "c/d/%m.profraw":
        play(actor(), f"chdir={os.path.dirname(to)}", "_exit", to=to)


def test_file_objects():
    play(actor(), "object=plain", "work")
    for _ in range(3):
        play(actor(), "work", "pool=pool")
    assert names() == ["plain", "pool"]
    assert calls("plain") == runs(1) and calls("pool") == runs(3)
    assert os.path.getsize("plain") == os.path.getsize("pool")


def test_a_damaged_file_object_is_left_alone():
    Path("pool").write_text("precious")
    assert "Invalid profile data to merge" in play(actor(), "pool=pool", complaint=True).stderr
    assert Path("pool").read_text() == "precious"


def test_buffers_have_values_and_keep_to_their_size():
    play(actor(), "work", "sizes", "buffer=buffer")
    assert calls("buffer") == runs(1)
    assert calls("p.profraw")[1] == {"target": 1000, "late_target": 1}
    sizes = [site for function in read("buffer").values() for site in function.sites
             if "513" in site]
    assert [(site["8"], site["9"], site["512"], site["513"]) for site in sizes] == [(1, 7, 1, 187)]


def test_a_page_size_aligns_the_counters_in_a_buffer():
    play(actor(), "work", "pages", "buffer=buffer")
    header = struct.unpack("<7Q", Path("buffer").read_bytes()[:56])
    assert (128 + header[2] + 64 * header[3] + header[4]) % 8192 == 0
    assert (8 * header[5] + header[6]) % 8192 == 0
    assert calls("buffer") == calls("p.profraw")[:1] + runs(1)[1:]


def test_merging_a_buffer_from_another_process():
    play(actor(), "work", to="first")
    play(actor(*FRONT_END), "work", to="other")
    assert play(actor(), "merge=first", "merge=other", "work").stdout == "0 0\n1 1\n"
    assert calls("p.profraw") == runs(2)


def test_devices_pipes_and_links_are_written_through():
    for to in "/dev/null", "%c/dev/null":
        play(actor(), "work", to=to, PGOKIT_PROFILE_FORMAT="compact")
    piped = run(actor(), "work", env={"LLVM_PROFILE_FILE": "/dev/stdout"}, binary=True)
    Path("piped").write_bytes(piped.stdout)
    os.symlink("real", "link")
    for _ in range(2):
        play(actor(), "work", to="link")
    assert os.path.islink("link") and names() == ["link", "piped", "real"]
    assert calls("piped") == calls("real") == runs(1)
