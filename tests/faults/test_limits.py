"""Past a limit of docs/reference/limits.md the refusal takes little time and memory."""
import functools
import os
import re
import resource
import struct
from pathlib import Path

import pytest
from support import instr, perfdata, sample_profiles
from support.faults import with_specimens
from support.instr import write
from support.specimens import FUNCTIONS, GEN, section_of
from support.tools import PGOKIT, pgokit

HUGE = 2**40


@functools.cache
def can_cap_address_space():
    """A sanitizer or an emulator reserves far more of it than it uses."""
    program = PGOKIT.read_bytes()
    return not program.startswith(b"#!") and b"__sanitizer" not in program


def refusal(*words):
    """The message. The caps are far from both a prompt refusal and an attempt at the work."""
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
        if can_cap_address_space():
            resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20))

    options = os.environ.get("ASAN_OPTIONS", "") + ":max_allocation_size_mb=200"
    message = pgokit(*words, status=1, preexec_fn=cap, env={"ASAN_OPTIONS": options}).stderr
    assert not re.search("out of memory|allocate", message)
    return message


def with_word(data, at, value, layout="<Q"):
    data = bytearray(data)
    struct.pack_into(layout, data, at, value)
    return bytes(data)


@pytest.mark.parametrize("word", [2, 3, 5, 7, 9, 13, 14])
def test_a_size_in_a_raw_header(word):
    assert "in: " in refusal("merge", write("in", with_word(instr.raw(FUNCTIONS), 8 * word, HUGE)),
                             "-o", "out")


@pytest.mark.parametrize("word", [3, 5, 7])
@pytest.mark.parametrize("command", ["merge -o out", "show", "check", "report -o out"])
def test_a_raw_module_that_is_as_large_as_it_says(word, command):
    os.truncate(write("in", with_word(instr.raw(FUNCTIONS), 8 * word, 2**31)), HUGE)
    assert "the limit is 2^31" in refusal(*command.split(), "in")


@pytest.mark.parametrize("rest", ["{}\n1\n", "1\n1\n${}\n1\n", "1\n1\n1\n0\n{}\n1\n",
                                  "1\n1\n1\n0\n1\n{}\ng:1\n"])
@pytest.mark.parametrize("count", [2**31 - 1, HUGE])
def test_a_count_in_a_text_profile(rest, count):
    assert "in: " in refusal("merge", write("in", "f\n1\n" + rest.format(count)), "-o", "out")


def test_the_inflated_size_of_raw_names():
    data = instr.raw([instr.Function("f" * 40, [1])], compress=False)
    chunk = sample_profiles.uleb(HUGE, 35).ljust(42, b"\0")
    write("in", data.replace(b"\x28\0" + b"f" * 40, chunk))
    assert "do not inflate" in refusal("merge", "in", "-o", "out")


def test_the_inflated_size_of_a_sample_section():
    content = sample_profiles.uleb(HUGE, 8) + bytes(8)
    data = bytearray(sample_profiles.extended((sample_profiles.NAME_TABLE, 0, content)))
    data[26] = 1  # the section's flag for compression
    assert "do not inflate" in refusal("show", write("in", bytes(data)))


def test_yaml_that_nests_without_end():
    assert "line 2" in refusal("merge", write("in", "---\nHeapProfileRecords: " + "[" * 10**6),
                               "-o", "out")


@pytest.mark.parametrize("form", ["context", "gcov", "extended"])
def test_samples_that_nest_without_end(form):
    assert "limit of 4096" in refusal("show", write("in", sample_profiles.nested(form, 10**6)))


@with_specimens("perf_script")
def test_recordings(specimen):
    write("in", " 0x1/0x2/P/-/-/0 " * 2**20)
    assert "limit of 16 MiB" in refusal(*GEN.split(), "in")
    write("in", with_word(perfdata.perf_data([]), 32, HUGE))
    assert "limit of 64 MiB" in refusal(*GEN.split(), "in")
    empty = perfdata.perf_data([], pipe=True)
    write("in", empty + empty[16:] * 65536)
    assert "event 65536 " in refusal(*GEN.split(), "in")
    frame_with_window_of_256_mib = b"\x28\xb5\x2f\xfd\x00\x90" + b"\x10\0\0ab" + bytes(5)
    write("in", perfdata.perf_data([perfdata.Record(81, frame_with_window_of_256_mib)]))
    assert "compressed record" in refusal(*GEN.split(), "in")


@with_specimens("perf_script")
def test_frames_of_a_context(specimen):
    write("in", "[" + "work:1 @ " * 10**5 + "leaf]\n 0\n 0\n")
    assert "limit of 4096" in refusal(*GEN.split(), "--unsymbolized-profile=in")


@with_specimens("dwarf_info")
def test_attributes_of_a_dwarf_entry(specimen):
    program = Path("app").read_bytes()
    section_of("app", ".debug_abbrev", []).place(b"\1\x11\0" + b"\3\x0b" * 257 + bytes(3))
    assert "over 256 attributes" in refusal(*specimen.commands[0].split())
    write("app", program)


@with_specimens("elf")
@pytest.mark.parametrize("method", [1, 2], ids=["zlib", "zstd"])
def test_the_inflated_size_of_a_debug_section(specimen, method):
    section = section_of("app", ".debug_info", [])
    section.place(struct.pack("<QQ", method, HUGE) + section.inputs[0][16:])
    assert "do not " in refusal(*specimen.commands[0].split())


def test_response_files_and_links():
    for depth in range(41):
        write(f"words{depth}", f"@words{depth + 1}")
        os.symlink(f"link{depth + 1}", f"link{depth}")
    write("words41", "in")
    write("in", instr.raw(FUNCTIONS))
    pgokit("merge", "@words26", "-o", "link1")
    assert "more than 16 deep" in refusal("merge", "@words25", "-o", "out")
    assert "Too many levels" in refusal("merge", "in", "-o", "link0")
