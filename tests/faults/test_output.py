"""Whatever happens while a command writes, its output is the old one or the whole new one."""
import collections
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.faults import OLD, assert_refused, with_full_disk, with_specimens
from support.instr import write
from support.tools import PGOKIT, need, pgokit, run, tracer

every_command = with_specimens("raw", "memprof_yaml", "sample_text", "instr_questions",
                               "sample_questions", "perf_script")


def writing_to(path, specimen):
    for command in specimen.commands:
        write("out", OLD)
        yield [*command.replace(" -o out", "").split(), "-o", path]


def traced(*words, **options):
    """On one core, since strace numbers the calls of each thread apart."""
    run(*tracer(), "-o", "calls", *words, **options,
        preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]))


def calls_that_write(words):
    """(name, which one of that name), from the creation of the temporary file on."""
    traced(PGOKIT, *words)
    seen, calls = collections.Counter(), []
    for name, rest in re.findall(r"(?m)^(\w+)\((.*)", Path("calls").read_text()):
        seen[name] += 1
        if (calls or ".pgokit-" in rest) and re.match("open|f?ch|write|close|rename", name):
            calls.append((name, seen[name]))
    return calls


@every_command
def test_a_kill_at_any_point(specimen):
    for words in writing_to("out", specimen):
        calls, new, found = calls_that_write(words), Path("out").read_bytes(), []
        for name, number in [*calls, ("exit_group", 1)]:
            write("out", OLD)
            traced("-e", f"inject={name}:signal=KILL:when={number}", PGOKIT, *words,
                   status=-signal.SIGKILL)
            found.append(Path("out").read_bytes())
        assert set(found) == {OLD, new} and found.count(OLD) > 3, words


@every_command
def test_the_disk_is_full(specimen):
    for words in writing_to("out", specimen):
        files = set(os.listdir())
        assert_refused(with_full_disk(*words), "out: cannot write")
        assert set(os.listdir()) == files
    for words in writing_to("-", specimen):
        with open("/dev/full", "w") as full:
            assert_refused(subprocess.run([PGOKIT, *words], stdout=full, stderr=subprocess.PIPE,
                                          text=True), "No space left")


@every_command
def test_the_output_is_a_loop_of_links(specimen):
    os.symlink("loop", "loop")
    for words in writing_to("loop", specimen):
        assert_refused(pgokit(*words, status=None), "loop: Too many levels of symbolic links")


@every_command
@pytest.mark.parametrize("ignores_signal", [False, True])
def test_the_reader_of_the_output_has_gone(specimen, ignores_signal):
    """Like any filter, it ends by SIGPIPE, or with an error where the caller ignores that."""
    for words in writing_to("-", specimen):
        reading, writing = os.pipe()
        os.close(reading)
        with open(writing, "w"):
            result = subprocess.run([PGOKIT, *words], stdout=writing, stderr=subprocess.PIPE,
                                    text=True, restore_signals=not ignores_signal)
        assert result.returncode == (1 if ignores_signal else -signal.SIGPIPE), words
        assert ("Broken pipe" in result.stderr) == ignores_signal


@with_specimens("raw", "sample_text", "perf_script")
def test_a_report_that_cannot_be_written(specimen):
    result = pgokit(*specimen.commands[0].split(), "--report=/dev/full", status=1)
    assert "/dev/full: cannot write" in result.stderr


def test_pipes_that_do_not_block_are_waited_for():
    """Node.js and other event loops hand such pipes to their children."""
    text = "".join(f"f{n}\n1\n1\n1\n\n" for n in range(5000))
    (theirs_in, ours_in), (ours_out, theirs_out) = os.pipe(), os.pipe()
    os.set_blocking(theirs_in, False)
    os.set_blocking(theirs_out, False)
    with subprocess.Popen([PGOKIT, "merge", "--text", "-", "-o", "-"], stdin=theirs_in,
                          stdout=theirs_out) as process:
        os.close(theirs_in)
        os.close(theirs_out)
        with open(ours_in, "w") as stream:
            time.sleep(0.1)
            stream.write(text)
        with open(ours_out) as stream:
            time.sleep(0.1)
            output = stream.read()
    assert process.returncode == 0
    assert output == pgokit("merge", "--text", write("in", text), "-o", "-").stdout


def test_an_output_of_another_user_keeps_its_group():
    if os.geteuid():
        pytest.skip("only root can make a file of another user")
    write("out", OLD)
    os.chown("out", 1001, 2000)
    run(need("setpriv"), "--bounding-set=-chown", "--groups=2000", PGOKIT, "merge", "-o", "out",
        write("in", "f\n1\n1\n1\n"))
    assert (os.stat("out").st_uid, os.stat("out").st_gid) == (0, 2000)
