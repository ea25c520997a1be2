"""Past a limit of docs/limits.md the refusal takes little time and memory."""
import os
import struct
import subprocess

import pytest
from support import instr, perfdata, sample_profiles
from support.instr import write
from support.specimens import FUNCTIONS, GEN, SPECIMENS, section_of
from support.tools import PGOKIT

HUGE = 2**40


def refusal(*words):
    """The message. The bounds are far from both a prompt refusal and an attempt at the work."""
    with subprocess.Popen([PGOKIT, *words], stderr=subprocess.PIPE, text=True) as child:
        message = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 1, message
    assert usage.ru_maxrss < 400_000 and usage.ru_utime < 10
    assert "memory" not in message
    return message


@pytest.mark.parametrize("word", [2, 3, 5, 7, 9, 13, 14])
def test_a_size_in_a_raw_header(word):
    data = bytearray(instr.raw(FUNCTIONS))
    struct.pack_into("<Q", data, 8 * word, HUGE)
    assert "in: " in refusal("merge", write("in", bytes(data)), "-o", "out")


def test_an_inflated_size():
    content = sample_profiles.uleb(HUGE, 8) + bytes(8)
    data = bytearray(sample_profiles.extended((sample_profiles.NAME_TABLE, 0, content)))
    data[26] = 1  # the section's flag for compression
    assert "do not inflate" in refusal("show", write("in", bytes(data)))


def test_yaml_that_nests_without_end():
    assert "line 2" in refusal("merge", write("in", "---\nHeapProfileRecords: " + "[" * 10**6),
                               "-o", "out")


def test_recordings():
    SPECIMENS["perf_script"]()
    write("in", " 0x1/0x2/P/-/-/0 " * 2**20)
    assert "limit of 16 MiB" in refusal(*GEN.split(), "in")
    data = bytearray(perfdata.perf_data([]))
    struct.pack_into("<Q", data, 32, HUGE)
    assert "limit of 64 MiB" in refusal(*GEN.split(), write("in", bytes(data)))


def test_attributes_of_a_dwarf_entry():
    commands = SPECIMENS["perf_script"]().commands
    write("in", "")
    section_of("app", ".debug_abbrev", commands).place(b"\1\x11\0" + b"\3\x0b" * 257 + bytes(3))
    assert "over 256 attributes" in refusal(*GEN.split(), "in")
