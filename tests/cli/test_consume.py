"""`merge --consume`: every count arrives exactly once, whatever happens."""
import collections
import fcntl
import json
import mmap
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from support.instr import Function, counts, raw, write
from support.tools import PGOKIT, lengthy, pgokit, tracer

CONSUME = ["merge", "--consume", "-j1", "-o", "d/out"]


@pytest.fixture(autouse=True)
def in_memory(in_scratch_directory, monkeypatch):
    """Hundreds of merges would otherwise spend their time waiting for the disk."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        monkeypatch.chdir(directory)
        yield


def run_of(count):
    return raw([Function("f", [count])])


def total():
    return counts("d/out")["f"][0]


def start_afresh():
    shutil.rmtree("d", ignore_errors=True)
    write("d/a", run_of(1))
    pgokit(*CONSUME, "d")
    write("d/a", run_of(10))
    write("d/sub/b", run_of(100))


def files():
    return sorted(str(path) for path in Path("d").rglob("*") if path.is_file())


def test_the_output_and_each_file_count_once_however_often_they_are_named():
    start_afresh()
    Path("link").symlink_to("d/out")
    pgokit(*CONSUME, "d", "d/out", "./d/out", "d/a", "link")
    assert total() == 111 and files() == ["d/out"]
    pgokit(*CONSUME, "d")
    assert total() == 111


def test_what_was_not_merged_is_not_deleted():
    start_afresh()
    write("d/empty", b"")
    write("d/half", run_of(5)[:150])
    before = files()
    pgokit(*CONSUME, "d", status=1)
    assert total() == 1 and files() == before
    pgokit(*CONSUME, "--failure-mode=all", "d")
    assert total() == 111 and files() == ["d/empty", "d/half", "d/out"]


def test_links_and_filters_cannot_cost_data():
    start_afresh()
    Path("d/link").symlink_to(write("elsewhere", run_of(1000)).resolve())
    assert "d/link (a symbolic link)" in pgokit(*CONSUME, "d").stderr
    assert total() == 111 and Path("elsewhere").exists()
    pgokit(*CONSUME, "--function=other", "d", status=1)
    assert total() == 111


def test_an_output_that_cannot_be_added_to_stops_everything():
    start_afresh()
    write("d/out", Path("d/out").read_bytes()[:-30])
    assert "cannot add to it" in pgokit(*CONSUME, "--failure-mode=warn", "d", status=1).stderr
    assert "regular file" in pgokit("merge", "--consume", "d/a", "-o", "/dev/null", status=1).stderr
    assert files() == ["d/a", "d/out", "d/sub/b"]


@pytest.mark.parametrize("hold", [
    lambda file: fcntl.lockf(file, fcntl.LOCK_EX),
    lambda file: fcntl.flock(file, fcntl.LOCK_SH),
    lambda file: (mmap.mmap(file.fileno(), 0), file.close()),
], ids=["lockf", "flock", "mmap"])
def test_a_file_in_use_is_left_and_reported(hold):
    start_afresh()
    with open("d/a", "r+b") as file:
        held = hold(file)
        assert "d/a (in use)" in pgokit(*CONSUME, "--report=report", "d").stderr
        del held
    statuses = {i["path"]: i["status"] for i in json.loads(Path("report").read_text())["inputs"]}
    assert statuses == {"d/out": "merged", "d/a": "skipped", "d/sub/b": "merged"}
    assert total() == 101 and files() == ["d/a", "d/out"]


def strace(*options):
    return [*tracer(), "-o", "calls", *options, PGOKIT]


def test_a_file_that_changes_meanwhile_is_left():
    start_afresh()
    # The first fsync comes after all inputs are read, and before any is claimed.
    with subprocess.Popen([*strace("-e", "inject=fsync:signal=STOP:when=1"), *CONSUME, "d"],
                          stderr=subprocess.PIPE, text=True, start_new_session=True) as merge:
        while not (Path("calls").exists() and "stopped by SIGSTOP" in Path("calls").read_text()):
            assert merge.poll() is None
            time.sleep(0.01)
        write("d/a", run_of(20))
        os.killpg(merge.pid, signal.SIGCONT)
        assert "d/a (changed during the merge)" in merge.stderr.read()
    assert merge.returncode == 0 and total() == 101
    pgokit(*CONSUME, "d")
    assert total() == 121 and files() == ["d/out"]


def every_system_call(inputs):
    """(name, which one of that name), from the first that touches the directory on. Those that
    only read or take memory leave the files as the next call finds them."""
    start_afresh()
    subprocess.run([*strace(), *CONSUME, *inputs], check=True)
    seen, calls = collections.Counter(), []
    for line in Path("calls").read_text().splitlines():
        if match := re.match(r"(\w+)\(", line):
            seen[match[1]] += 1
            if calls or (match[1] != "execve" and '"d/out"' in line):
                calls.append((match[1], seen[match[1]]))
    calls = [call for call in calls if not re.search("read|stat|map|madv|brk|getdents", call[0])]
    assert len(calls) > 30
    return calls


@pytest.mark.parametrize("inputs", [["d"], ["d/a", "d/sub/b"]], ids=["scanned", "named"])
def test_killed_at_any_system_call_it_neither_loses_nor_doubles(inputs):
    lengthy()
    for name, number in every_system_call(inputs):
        start_afresh()
        killed = subprocess.run([*strace("-e", f"inject={name}:signal=KILL:when={number}"),
                                 *CONSUME, *inputs])
        assert killed.returncode != 0, (name, number)
        assert total() in (1, 111), (name, number)
        # A program runs before the next try, and may take the name of a claimed file.
        if not Path("d/a").exists():
            write("d/a", run_of(1000))
        expected = 1111 if counts("d/a")["f"] == [1000] else 111
        pgokit(*CONSUME, *inputs)
        assert (total(), files()) == (expected, ["d/out"]), (name, number)


def test_a_failing_system_call_neither_loses_nor_doubles():
    for name, number in every_system_call(["d"]):
        if re.match("rename|unlink|fsync|write", name):
            start_afresh()
            failed = subprocess.run([*strace("-e", f"inject={name}:error=EIO:when={number}"),
                                     *CONSUME, "d"], capture_output=True)
            assert failed.returncode in (0, 1)
            pgokit(*CONSUME, "d")
            assert (total(), files()) == (111, ["d/out"]), (name, number)


def test_merges_that_run_at_once_take_turns():
    start_afresh()
    for i in range(40):
        write(f"d/more{i}", run_of(1000))
    merges = [subprocess.Popen([PGOKIT, *CONSUME, "d"]) for _ in range(6)]
    assert [merge.wait() for merge in merges] == [0] * 6
    assert total() == 40111 and files() == ["d/out"]


def test_a_file_that_goes_after_it_was_listed_is_reported_and_costs_no_other():
    write("d/a", run_of(1))
    write("d/b", run_of(2))
    os.mkfifo("pipe")
    with subprocess.Popen([PGOKIT, *CONSUME, "d", "pipe"], stderr=subprocess.PIPE) as merge:
        with open("pipe", "wb") as pipe:
            os.unlink("d/a")
            pipe.write(run_of(4))
        assert b"d/a (gone)" in merge.stderr.read()
    assert (merge.returncode, total()) == (0, 6)
