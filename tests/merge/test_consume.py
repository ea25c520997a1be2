"""`merge --consume`: every count arrives exactly once, whatever happens."""
import collections
import ctypes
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
from support.instr import IR, TEMPORAL, Function, counts, merged, raw, text, write
from support.tools import PGOKIT, ROOT, lengthy, pgokit, tracer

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


def statuses():
    return {i["path"]: i["status"] for i in json.loads(Path("report").read_text())["inputs"]}


def test_a_partial_file_adds_nothing_however_often_it_is_met():
    start_afresh()
    write("d/wild", raw([Function("f", [1000]), Function("g", [2**60])]))
    for _ in range(2):
        pgokit(*CONSUME, "--failure-mode=warn", "--report=report", "d")
        assert (total(), files(), statuses()["d/wild"]) == (111, ["d/out", "d/wild"], "skipped")


@pytest.mark.parametrize("rival", [
    Function("f", [5, 5]), Function("f", [5], bitmap=b"\1"), Function("f", [5], sizes=[[(8, 1)]]),
], ids=["counters", "bitmap", "sites"])
def test_the_shape_in_the_output_stands_and_every_rival_stays_whole(rival):
    start_afresh()
    for name in ("d/r1", "d/r2", "d/r3"):
        write(name, raw([rival, Function("g", [7])]))
    said = pgokit(*CONSUME, "--report=report", "d").stderr
    assert "d/r1: another build: its f differs" in said and "that of d/out" in said
    assert counts("d/out") == {"f": [111]} and files() == ["d/out", "d/r1", "d/r2", "d/r3"]
    assert statuses()["d/r3"] == "skipped"


@pytest.mark.parametrize("order", [["a", "b"], ["b", "a"]])
def test_in_a_new_output_more_counters_win_in_any_order_on_any_threads(order):
    write("a", raw([Function("f", [1])]))
    write("b", raw([Function("f", [2, 3])]))
    pgokit("merge", "--consume", "-j2", "-o", "out", *order)
    assert counts("out") == {"f": [2, 3]} and Path("a").exists() and not Path("b").exists()


def test_a_path_rule_that_makes_a_rival_leaves_the_file():
    write("d/a", raw([Function("src/a.c;f", [1])]))
    pgokit(*CONSUME, "d")
    write("d/a", raw([Function("a.c;f", [2, 3])]))
    pgokit(*CONSUME, "--remap-path=a.c=src/a.c", "d")
    assert counts("d/out") == {"src/a.c;f": [1]} and files() == ["d/a", "d/out"]


def test_a_path_rule_moves_new_call_targets_and_leaves_old_ones():
    for _ in range(2):
        write("d/a", raw([Function("a.c;f", [1]), Function("main", [1], calls=[[("a.c;f", 4)]])]))
        pgokit(*CONSUME, "--remap-path", "=src", "d")
    assert merged("d/out") == [Function("main", [2], calls=[[("src/a.c;f", 8)]]),
                               Function("src/a.c;f", [2])]


def test_a_value_that_would_not_fit_pushes_out_no_other():
    def sizes(*values):
        return raw([Function("f", [1], sizes=[list(values)])])

    write("d/a", sizes(*((size, 1) for size in range(254))))
    pgokit(*CONSUME, "d")
    write("d/known", sizes((0, 10)))
    write("d/large", sizes((1000, 900)))
    write("d/small", sizes((2000, 800), (0, 5)))
    assert "d/small (too many values)" in pgokit(*CONSUME, "d").stderr
    assert dict(merged("d/out")[0].sizes[0]) == {**dict.fromkeys(range(254), 1), 0: 11, 1000: 900}
    assert files() == ["d/out", "d/small"]


@pytest.mark.parametrize("profile", [":ir\nf\n1\n1\n1000\n", "f:1000:0\n 1: 1000\n"])
def test_a_sum_that_overflows_deletes_nothing(profile):
    write("d/a", profile)
    assert "overflow" in pgokit(*CONSUME, f"--weighted-input={2**63},d/a", status=1).stderr
    assert files() == ["d/a"]


def test_the_traces_in_the_output_are_not_cut_again():
    def traced(count):
        return raw([Function(name, [count], time=i + 1) for i, name in enumerate("fgh")],
                   flags=IR | TEMPORAL)

    for count in (1, 2):
        write(f"d/{count}", traced(count))
    pgokit(*CONSUME, "d")
    pgokit(*CONSUME, "--temporal-profile-max-trace-length=1",
           "--temporal-profile-trace-reservoir-size=1", "d")
    assert pgokit("merge", "--text", "d/out").stdout.count("f,g,h,") == 2


def test_a_named_weight_overrides_that_of_a_scan_and_no_other_weight_is_guessed():
    start_afresh()
    assert "weights 1 and 3" in pgokit(*CONSUME, "d/a", "--weighted-input=3,d/a", status=1).stderr
    assert "cannot weight" in pgokit(*CONSUME, "d", "--weighted-input=2,d/out", status=1).stderr
    pgokit(*CONSUME, "d", "--weighted-input=3,d/a")
    assert total() == 131 and files() == ["d/out"]


SAMPLES = "f:10:0\n 1: 10\n"
CONTEXTS = "[main:1 @ f]:10:0\n 1: 10\n"
BITMAP = text([Function("f", [1], bitmap=b"\1")])


@pytest.mark.parametrize("profile, options", [
    (SAMPLES, ["--output-size-limit=600"]), (SAMPLES, ["--gcc"]),
    (SAMPLES + " 1: vtables _ZTV1A:5\n", ["--binary"]),
    (CONTEXTS, ["--sample-trim-cold-context"]), (CONTEXTS, ["--sample-merge-cold-context"]),
    (CONTEXTS, ["--convert-sample-profile-layout=flat"]),
    (BITMAP, ["--for=llvm-17"]), (BITMAP, ["--supplement-instr-with-sample=samples"]),
    (raw([Function("#f", [1])]), ["--text"]),
])
def test_what_would_leave_counts_out_is_refused(profile, options):
    write("d/a", profile)
    write("samples", SAMPLES)
    assert "error" in pgokit(*CONSUME, *options, "d", status=1).stderr
    assert files() == ["d/a"]
    pgokit("merge", "-o", "plain", *options, "d", status=int("--text" in options))


@pytest.mark.parametrize("named", ["d", "d/link", "d/link/", "d/link/old"])
def test_nothing_is_deleted_through_a_linked_directory(named):
    start_afresh()
    write("archive/old", run_of(1000))
    Path("d/link").symlink_to("../archive")
    assert "(a symbolic link)" in pgokit(*CONSUME, named, "d/a", "d/sub").stderr
    assert total() == 111 and Path("archive/old").exists()


def test_a_spool_that_is_a_link_is_an_error_and_not_an_idle_run():
    start_afresh()
    Path("spool").symlink_to("d/sub")
    assert "name the real path" in pgokit(*CONSUME, "spool", status=1).stderr
    assert total() == 1 and Path("d/sub/b").exists()


def test_a_link_on_the_way_to_the_output_or_to_the_working_directory_is_no_obstacle():
    write("real/work/spool/a", run_of(1))
    Path("alias").symlink_to("real")
    pgokit("merge", "--consume", "-o", "alias/out", "alias/work/spool")
    write("real/work/spool/a", run_of(10))
    pgokit("merge", "--consume", "-o", "../out", Path("alias/work/spool").absolute(),
           cwd="real/work")
    assert counts("real/out") == {"f": [11]} and not os.listdir("real/work/spool")


def test_an_indexed_profile_is_consumed_only_if_it_is_named():
    start_afresh()
    pgokit("merge", write("other", run_of(1000)), "-o", "d/other")
    assert "d/other (an indexed profile)" in pgokit(*CONSUME, "d").stderr
    assert total() == 111 and files() == ["d/other", "d/out"]
    pgokit(*CONSUME, "d", "d/other")
    assert total() == 1111 and files() == ["d/out"]


def left_by_a_kill(version, state):
    """A tree that was at /builds/app. Its output held 1, and its inputs were 10, 100 and 1000."""
    shutil.copytree(ROOT / f"tests/fixtures/journal-{version}/{state}", "d")


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("state", ["claiming", "deleting"])
@pytest.mark.parametrize("spool", ["d/spool", "mounted/apart"])
def test_a_journal_of_each_version_recovers_at_another_path(version, state, spool):
    left_by_a_kill(version, state)
    os.renames("d/spool", spool)
    pgokit("merge", "--consume", "-o", "d/out/all.profdata", spool)
    assert counts("d/out/all.profdata") == {"f": [1111]}
    assert [str(path) for path in Path().rglob("*") if path.is_file()] == ["d/out/all.profdata"]


@pytest.mark.parametrize("version", [1, 2])
def test_claimed_files_go_back_even_if_the_next_merge_has_other_inputs(version):
    left_by_a_kill(version, "claiming")
    pgokit("merge", "--consume", "-o", "d/out/all.profdata", write("new", run_of(5)))
    assert (counts("d/out/all.profdata"), counts("d/spool")) == ({"f": [6]}, {"f": [1110]})


def test_claimed_files_are_not_forgotten_while_their_directory_is_away():
    left_by_a_kill(2, "claiming")
    os.rename("d/spool", "away")
    assert "claimed by an unfinished --consume" in pgokit("merge", "--text", "away").stderr
    said = pgokit("merge", "--consume", "-o", "d/out/all.profdata", write("new", run_of(5)),
                  status=1).stderr
    assert "/builds/app/spool/, which cannot be found" in said
    pgokit("merge", "--consume", "-o", "d/out/all.profdata", "new", "away")
    assert counts("d/out/all.profdata") == {"f": [1116]}


def kill_before_the_commit(*inputs):
    """The renames are those of the journal, of each input, and of the output."""
    subprocess.run([*strace("-e", f"inject=rename:signal=KILL:when={len(inputs) + 2}"), *CONSUME,
                    *inputs])
    assert not any(Path(name).exists() for name in inputs)


def specified_digest(content):
    class Digest(ctypes.Structure):
        _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]

    xxh3 = ctypes.CFUNCTYPE(Digest, ctypes.c_char_p, ctypes.c_size_t)(
        ("XXH3_128bits", ctypes.CDLL("libxxhash.so.0")))
    digest = bytes(16)
    for start in range(0, len(content), 256 << 10):
        block = content[start:start + (256 << 10)]
        digest = bytes(xxh3(digest + bytes(xxh3(block, len(block))), 32))
    return digest


@pytest.mark.parametrize("threads", [1, 3])
def test_threads_give_large_files_the_specified_digests(threads):
    content = raw([Function("f", list(range(450_000)))])
    pgokit("merge", "-o", "old", write("run", content))
    pgokit("merge", "-o", "new", "run", "old")
    shutil.copy("old", "out")
    subprocess.run([*strace("-e", "inject=rename:signal=KILL:when=3"), "merge", "--consume",
                    f"-j{threads}", "-o", "out", "run"])
    [journal] = Path().glob(".*journal")
    contents = Path("new").read_bytes(), Path("old").read_bytes(), content
    assert b"".join(map(specified_digest, contents)) in journal.read_bytes()


def test_files_that_a_pattern_missed_while_they_were_hidden_are_reported():
    start_afresh()
    kill_before_the_commit("d/a", "d/sub/b")
    said = pgokit(*CONSUME, "--report=report", "--max-skipped=0", "d/a", status=1).stderr
    assert "d/sub/b (put back after a kill)" in said
    assert statuses() == {"d/out": "merged", "d/a": "merged", os.path.abspath("d/sub/b"): "skipped"}
    pgokit(*CONSUME, "--max-skipped=0", "d/a", "d/sub/b")
    assert (total(), files()) == (111, ["d/out"])


def test_recovery_makes_system_calls_in_proportion_to_the_directories():
    def calls(count):
        shutil.rmtree("d", ignore_errors=True)
        inputs = [str(write(f"d/{i}/run", run_of(1))) for i in range(count)]
        kill_before_the_commit(*inputs)
        subprocess.run([*strace(), *CONSUME, *inputs], check=True)
        assert (total(), files()) == (count, ["d/out"])
        return len(Path("calls").read_text().splitlines())

    assert calls(100) < 11 * calls(10)


def test_a_pipe_that_would_be_left_out_fails_the_merge():
    start_afresh()
    said = pgokit(*CONSUME, "d", "-", stdin=text([Function("f", [5, 5])]), status=1).stderr
    assert "-: another build" in said and "cannot be left" in said
    assert (total(), files()) == (1, ["d/a", "d/out", "d/sub/b"])


def test_a_file_that_is_its_own_rival_gets_a_remedy_that_works():
    start_afresh()
    write("d/both", raw([Function("g", [1])]) + raw([Function("g", [2, 3])]))
    assert "a merge without --consume keeps the larger" in pgokit(*CONSUME, "d").stderr
    assert (counts("d/out"), counts("d/both")) == ({"f": [111]}, {"g": [2, 3]})


def test_a_claimed_file_whose_journal_is_gone_stays_and_has_a_remedy():
    start_afresh()
    kill_before_the_commit("d/a")
    next(Path("d").glob("*.journal")).unlink()
    pgokit(*CONSUME, "--report=report", "d")
    assert total() == 101 and "rename it" in Path("report").read_text()
    next(Path("d").glob("*.claimed")).rename("d/a")
    pgokit(*CONSUME, "d")
    assert (total(), files()) == (111, ["d/out"])
