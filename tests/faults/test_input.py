"""An input that changes, or is no ordinary file, gives a clear error or the right result."""
import os
import re
import resource
import subprocess
from pathlib import Path

import pytest
from support import instr
from support.faults import (assert_refused, change_while_it_runs, disturbed, undisturbed,
                            with_specimens)
from support.instr import write
from support.specimens import FUNCTIONS, GEN
from support.tools import PGOKIT, need, pgokit, run

PROFILES = ["raw", "indexed", "memprof_yaml", "sample_extended", "instr_questions",
            "sample_questions"]
RECORDINGS = ["perf_data", "perf_script", "unsymbolized"]
STEERING = ["list_file", "response_file", "remapping", "symbol_list"]
FOUND_BY_PATH = ["compact_layout", "elf", "dwarf_package", "correlated_sections"]
ONE_OF_EACH = PROFILES + RECORDINGS + STEERING + FOUND_BY_PATH


def naming_it_once(command):
    return re.sub(r"( in\b)+", " in", command)


def shrink(command, path, size, **options):
    content = Path(path).read_bytes()
    return change_while_it_runs(command, path, content, content[:size], **options)


@with_specimens(*PROFILES, *RECORDINGS, *FOUND_BY_PATH)
def test_an_input_shrinks(specimen):
    assert "".join(shrink(command, specimen.file, 40) for command in specimen.commands)


@with_specimens(*PROFILES, *RECORDINGS, "compact", "elf")
def test_an_input_is_still_being_written(specimen):
    content, command = specimen.inputs[0], naming_it_once(specimen.commands[0])
    change_while_it_runs(command, specimen.file, content[:len(content) // 2], content)


@with_specimens("memprof_raw")
def test_a_profiled_program_loses_its_end(specimen):
    assert shrink(specimen.commands[0], "prog", -99, tries=25)


@with_specimens("elf")
def test_a_mapped_executable_that_shrinks_is_named(specimen):
    assert "/app: the file shrank" in shrink(specimen.commands[0], "app", 0, tries=25)


@with_specimens("perf_script")
def test_a_long_script_that_shrinks_is_not_taken_for_a_shorter_one(specimen):
    write("in", specimen.inputs[2] * 3000)
    assert "shrank" in shrink(specimen.commands[0], "in", 0, tries=25)


@with_specimens(*ONE_OF_EACH)
def test_an_input_cannot_be_read(specimen):
    Path(specimen.file).chmod(0)
    # Root reads anything, unless it gives up the right to.
    humble = [need("setpriv"), "--bounding-set=-dac_override,-dac_read_search"] * (not os.geteuid())
    for command in specimen.commands:
        words = command.replace(" in good", " in in").split()  # `minimize` would go on without it
        assert_refused(run(*humble, PGOKIT, *words, status=None), specimen.file,
                       "Permission denied")


@with_specimens(*ONE_OF_EACH)
def test_an_input_is_a_loop_of_links(specimen):
    os.unlink(specimen.file)
    os.symlink(specimen.file, specimen.file)
    for command in specimen.commands:
        assert_refused(pgokit(*command.split(), status=None), specimen.file,
                       "Too many levels of symbolic links")


@with_specimens(*PROFILES, *RECORDINGS, *STEERING, "text", "memprof_raw", "sample_text")
def test_an_input_is_a_fifo(specimen):
    for command in specimen.commands:
        command = naming_it_once(command)
        expected = undisturbed(command)[0]
        os.rename("in", "content")
        os.mkfifo("in")
        with subprocess.Popen(["cp", "content", "in"]) as writer:
            result, outputs = disturbed(command, -1)
            writer.kill()
        os.rename("content", "in")
        assert outputs == expected, result


@with_specimens("elf", "dwarf_package", "correlated_sections", "dsym", "archive")
def test_an_executable_that_is_a_fifo_is_refused_without_waiting(specimen):
    os.unlink(specimen.file)
    os.mkfifo(specimen.file)
    assert_refused(pgokit(*specimen.commands[0].split(), status=None), f"{specimen.file}: ")


def test_a_scan_ends_despite_loops_and_fifos():
    write("d/e/a", instr.raw(FUNCTIONS))
    Path("d/e/up").symlink_to("..")
    Path("d/self").symlink_to("self")
    os.mkfifo("d/fifo")
    assert instr.counts("d") == instr.counts("d/e/a")
    assert pgokit("minimize", "d").stdout == "d/e/a\n"
    pgokit("check", "d")


def with_few_descriptors(*words):
    return pgokit(*words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))


@pytest.mark.parametrize("content, line", [(instr.raw([instr.Function("f", [1])]), "\n{}\n"),
                                           ("f:1:1\n 1: 1\n", " 1: {}\n")], ids=["raw", "sample"])
@pytest.mark.parametrize("count, threads", [(100_000, 4), (2000, 100)])
def test_many_inputs_with_few_descriptors(content, line, count, threads):
    for n in range(1000):
        write(f"d/{n}", content)
    write("list", "".join(f"d/{n % 1000}\n" for n in range(count)))
    assert line.format(count) in with_few_descriptors("merge", "--text", "-f", "list", "-j",
                                                      threads).stdout


@pytest.mark.parametrize("specimen, command", [
    *((name, command) for name in ("raw", "sample_extended")
      for command in ("check", "minimize", "report -o out", "merge --consume -o sum")),
    ("compact", "merge -o out"), ("memprof_raw", "merge --profiled-binary=prog -o out"),
    ("perf_data", GEN), ("perf_script", GEN)], indirect=["specimen"])
def test_no_command_keeps_its_inputs_open(specimen, command):
    with_few_descriptors(*command.split(), *(write(f"{n}", specimen.inputs[0]) for n in range(300)))
