"""An allocation that fails gives a clear error and keeps the old output, or does no harm."""
import os
import re

from support.faults import (ALL_SPECIMENS, OLD, assert_refused, disturbed, undisturbed,
                            with_specimens)
from support.instr import write


@with_specimens(*ALL_SPECIMENS)
def test_an_allocation_fails(specimen):
    for command in specimen.commands:
        expected, allocations = undisturbed(command)
        files, refusals = set(os.listdir()), 0
        for allocation in allocations:
            result, outputs = disturbed(command, allocation)
            if result.returncode:
                assert_refused(result)
                assert re.search("error: .*(out of|Cannot allocate) memory", result.stderr), result
                refusals += 1
            else:
                assert outputs == expected, (allocation, result)
            assert set(os.listdir()) == files
        assert refusals


def test_a_scan_never_takes_a_profile_that_it_failed_to_read_for_something_else():
    for name in "ab":
        write(f"d/{name}", "f:1:1\n 1: 1\n" + "\n" * 9000)
        write(f"e/{name}", "\n" * 9000 + "f\n1\n1\n1\n")
    for folder in "de":
        command = f"merge -j1 --text {folder} -o out"
        expected, allocations = undisturbed(command)
        for allocation in range(allocations.start):
            assert disturbed(command, allocation + 1)[1] in (expected, ("", OLD))


def test_a_filter_that_runs_out_of_memory_drops_no_function(monkeypatch):
    """Short of memory, glibc 2.36's regular expressions leak, and with a `+` they free twice."""
    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")
    write("instr", "keep_me\n1\n1\n1\n\nother\n1\n1\n1\n")
    write("sample", "keep_me:1:1\n 1: 1\nother:1:1\n 1: 1\n")
    for name in "instr", "sample":
        command = f"merge -j1 --text --function=keep_me {name} -o out"
        expected, allocations = undisturbed(command)
        for allocation in range(allocations.start):
            assert disturbed(command, allocation + 1)[1] in (expected, ("", OLD))
