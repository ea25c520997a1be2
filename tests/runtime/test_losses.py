"""The runtime loses nothing: not to a signal, a fork, a crowd of processes or a full disk."""
import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.runtime import (BYTES, FRONT_END, IR, MCDC, TEMPORAL, actor, calls, environment, names,
                             play, plugin, program, read, runs)
from support.tools import BUILD, RELEASES, llvm, need, run

ATOMIC = (*IR, "-fprofile-update=atomic")
ENDINGS = [("signal=15", -15), ("signal=9", -9), ("signal=11", -11), ("abort", -6), ("_exit", 0),
           ("exec", 0)]


@pytest.mark.parametrize("ending, status", ENDINGS)
def test_sudden_endings(ending, status):
    play(actor(), "work", ending, status=status)
    assert names() == []
    play(actor(), "work", ending, to="%cp.profraw", status=status)
    assert calls("p.profraw") == (1000, {})


@pytest.mark.parametrize("flags", [IR, FRONT_END])
@pytest.mark.parametrize("release", RELEASES)
def test_continuous_mode_with_each_release(release, flags):
    built = actor(*flags, release=release)
    play(built, "work", "signal=9", to="a/%m%c.profraw", status=-9)
    for _ in range(2):
        play(built, "work", "chdir=/", to="a/%m%c.profraw")
    assert len(names("a")) == 1
    assert calls("a", release=release) == (3000, {"target": 2000} if flags == IR else {})


def test_continuous_mode_adds_values_in_place_at_exit():
    assert play(actor(), "continuous", "work", "write", "work", to="%cp.profraw").stdout == "1\n0\n"
    assert calls("p.profraw") == runs(2)
    assert llvm("show", "--all-functions", "p.profraw").stdout.count(" work:") == 1


def test_continuous_mode_with_libraries():
    words = [f"plugin={plugin('first')}", f"plugin={plugin('second')}", "work"]
    play(actor(), *words, "signal=9", to="%ckilled", status=-9)
    play(actor(), *words, to="%cwhole")
    for name in "killed", "whole":
        assert read(name)["first"].counters == read(name)["second"].counters == [7]
    assert calls("whole") == runs(1) and read("whole")["entry"].sites == [{"first": 7, "second": 7}]


def test_continuous_mode_keeps_bitmaps_and_one_byte_counters():
    for inputs in "11", "00":
        play(actor(*MCDC), f"choose={inputs}", "signal=9", to="live/%m%c.profraw", status=-9)
        play(actor(*MCDC), f"choose={inputs}", to="pool/%m.profraw")
    assert read("live")["choose"] == read("pool")["choose"]
    assert bin(read("live")["choose"].bitmap[0]).count("1") == 2
    for verb in "work", "late":
        play(actor(*BYTES), verb, "signal=9", to="bytes/%m%c.profraw", status=-9)
    covered = read("bytes")
    assert [covered[f].counters for f in ("work", "late_target", "in_child")] == [[1], [1], [0]]


@pytest.mark.parametrize("flags, times", [(IR, 1000), (BYTES, 1)])
def test_a_reset_takes_away_this_processs_counts_and_no_others(flags, times):
    play(actor(*flags), "late", "reset", "work", to="%cp.profraw")
    play(actor(*flags), "work", to="pool/%m%c.profraw")
    play(actor(*flags), "late", "work", "reset", to="pool/%m%c.profraw")
    for name in "p.profraw", "pool":
        assert read(name)["work"].counters == [times] and read(name)["late_target"].counters == [0]


RACERS = """
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
__attribute__((noinline)) void work(void) { __asm__ volatile(""); }
int main(int argc, char **argv) {
    for (int round = 0; round < atoi(argv[1]); round++) {
        for (int i = 0; i < 4; i++)
            if (!fork()) {
                for (int n = 0; n < atoi(argv[2]); n++) work();
                _exit(0);
            }
        while (wait(0) > 0) continue;
    }
}"""


@pytest.mark.parametrize("to", ["%cp.profraw", "%m%c.profraw"])
def test_processes_that_count_at_once_lose_no_increment(to):
    command = [program(RACERS, *IR), "1", "20000000"]
    racers = [subprocess.Popen(command, env=environment(to)) for _ in range(1 + ("%m" in to))]
    assert [process.wait() for process in racers] == [0] * len(racers)
    assert len(names()) == 1 and read(".")["work"].counters == [80000000 * len(racers)]


@pytest.mark.parametrize("to", ["%cp.profraw", "%m%c.profraw"])
def test_a_file_grows_with_the_processes_at_once_and_not_with_all(to):
    play(program(RACERS, *IR), "0", "0", to=f"alone/{to}")
    play(program(RACERS, *IR), "50", "3", to=f"all/{to}")
    [alone], [grown] = Path("alone").iterdir(), Path("all").iterdir()
    assert read(grown)["work"].counters == [600]
    assert grown.stat().st_size <= 5 * (alone.stat().st_size + os.sysconf("SC_PAGESIZE"))


def test_a_correlated_file_with_several_slots():
    built = actor(*MCDC, "-mllvm", "-profile-correlate=binary")
    play(built, "work", "fork", to="%cp.profraw")
    functions = read(f"--binary-file={built}", "p.profraw")
    assert functions["work"].counters == [1000] and functions["in_child"].counters == [3]


def test_continuous_mode_moves_to_a_file_object():
    for _ in range(2):
        play(actor(), "work", "pool=pool", "work", "work", to="%cp.profraw")
    assert calls("p.profraw") == runs(1) and calls("pool") == runs(4)


@pytest.mark.parametrize("to, fork, files, times", [
    ("%p.profraw", "inherit", 4, 4), ("%m.profraw", "", 1, 4), ("%p.profraw", "once", 4, 1),
    ("%m.profraw", "once", 1, 1), ("p.profraw", "once", 1, 1), ("%cp.profraw", "", 1, 1),
    ("%c%p.profraw", "", 4, 1), ("%c%m.profraw", "once", 1, 1)])
def test_forks(to, fork, files, times):
    play(actor(*ATOMIC), "work", "fork", to=to, PGOKIT_FORK=fork)
    assert len(names()) == files and calls(".") == runs(times)
    assert read(".")["in_child"].counters == [3]


@pytest.mark.parametrize("to", ["%p.profraw", "%m.profraw", "%cp.profraw"])
def test_a_daemon_keeps_its_parents_work(to):
    play(actor(), "work", "daemon", "work", to=to, PGOKIT_FORK="once")
    assert calls(".") == runs(2)


def test_counting_once_is_exact_with_other_threads():
    play(actor(*ATOMIC), "threads", to="%m.profraw", PGOKIT_FORK="once")
    assert calls(".")[0] == 20000


@pytest.mark.parametrize("to", ["%m.profraw", "%m%c.profraw"])
def test_values_that_a_thread_records_during_a_write_are_kept(to):
    built = program("""
        #include <pthread.h>
        #include <sys/wait.h>
        #include <unistd.h>
        void target(void) {}
        void (*volatile pointer)(void) = target;
        __attribute__((noinline)) void call(void) { pointer(); __asm__ volatile(""); }
        void *slowly(void *unused) { for (int i = 0; i < 40; i++) usleep(10000), call(); return 0; }
        int main(void) {
            pthread_t thread;
            call();
            pthread_create(&thread, 0, slowly, 0);
            if (!fork()) _exit(0);
            wait(0);
            return pthread_join(thread, 0);
        }""", *ATOMIC)
    play([need("strace"), "-o/dev/null", "-einject=pwritev:delay_enter=60000", built], to=to,
         PGOKIT_FORK="once")
    assert read(".")["call"].sites == [{"target": 41}]


def test_a_pool_keeps_call_targets_under_address_randomisation():
    for _ in range(50):
        play(actor(), "work", "foreign", to="%m.profraw")
    assert calls(".") == (50000, {"target": 50000, "** External Symbol **": 50})
    size = os.path.getsize(names()[0])
    play(actor(), "work", "foreign", to="%m.profraw", LLVM_PROFILE_NO_MMAP="1")
    assert calls(".")[0] == 51000 and os.path.getsize(names()[0]) == size


@pytest.mark.parametrize("to", ["%m.profraw", "%2m.profraw", "%m%c.profraw"])
def test_fifty_at_once(to):
    crowd = [subprocess.Popen([actor(), "work"], env=environment(to)) for _ in range(50)]
    assert [process.wait() for process in crowd] == [0] * 50
    assert len(names()) <= (2 if "2" in to else 1) and calls(".") == runs(50)


def test_a_consuming_merge_never_moves_the_file_of_a_live_process():
    play(actor(), "work", to="a/%m%c.profraw")
    [pool] = Path("a").iterdir()
    # The merge stops after it has read the pool and before it claims it; then the pool is opened.
    merge = subprocess.Popen([need("strace"), "-f", "-otrace", "-etrace=fsync,fdatasync,/rename",
                              "-einject=fsync,fdatasync:delay_enter=500000:when=1",
                              BUILD / "pgokit", "merge", "--consume", "-o", "merged", "a"])
    while not Path("trace").exists() or "sync(" not in Path("trace").read_text():
        assert merge.poll() is None
        time.sleep(0.005)
    with pool.open("r+b"):
        merge.wait()
    assert pool.exists() and pool.name not in Path("trace").read_text()


def test_random_kills_leave_whole_runs():
    built, chance, finished, killed = actor(), random.Random(1), 0, 0
    for _ in range(4):
        crowd = []
        for _ in range(50):
            crowd.append(subprocess.Popen([built, "work"], env=environment("%m.profraw")))
            if chance.random() < 0.5:
                time.sleep(chance.random() / 2000)
                chance.choice(crowd[-3:]).send_signal(signal.SIGKILL)
        statuses = [process.wait() for process in crowd]
        finished, killed = finished + statuses.count(0), killed + statuses.count(-9)
    play(built, "work", to="%m.profraw")
    [pool] = names()
    times = calls(pool)[0] // 1000
    assert calls(pool) == runs(times) and finished < times <= finished + killed + 1


@pytest.mark.parametrize("to, variables", [
    ("%m.profraw", {}), ("%m%c.profraw", {}), ("p.profraw", {"__LLVM_PROFILE_RT_INIT_ONCE": "1"})])
def test_a_kill_at_each_system_call_leaves_a_whole_profile(to, variables):
    built, strace, kills = actor(), need("strace"), 0
    play(built, "work", to=to, **variables)
    [name] = names()
    before = calls(name)
    for call in "pwritev", "ftruncate", "linkat", "renameat2", "unlinkat":
        for nth in range(1, 20):
            tracer = [strace, "-o/dev/null", f"-einject={call}:signal=KILL:when={nth}"]
            status = subprocess.run([*tracer, built, "work", "late"],
                                    env=environment(to, **variables)).returncode
            counters, values = now = calls(name)
            added = counters - before[0], values["target"] - before[1]["target"]
            assert added in [(1000, 1000), (1000, 0) if "%c" in to else (0, 0)]
            before = now
            if status == 0:
                assert added == (1000, 1000) and names() == [name]
                break
            kills += 1
    assert kills >= 4


@pytest.mark.parametrize("way", ["link", "object", "no rename"])
def test_a_kill_while_a_pool_is_rewritten_in_place_leaves_a_whole_profile(way):
    words = ["work", "pool=real"] if way == "object" else ["work"]
    refusal = ["-einject=renameat2:error=EBUSY"] if way == "no rename" else []
    play(actor(), *words, to="%m.profraw")
    [pool] = names()
    if way == "link":
        os.rename(pool, "real")
        os.symlink("real", pool)
    size, times, outcomes = os.path.getsize(pool), 1, set()
    for call in "pwritev", "ftruncate":
        for nth in range(1, 20):
            tracer = [need("strace"), "-o/dev/null", *refusal,
                      f"-einject={call}:signal=KILL:when={nth}"]
            status = subprocess.run([*tracer, actor(), *words],
                                    env=environment("%m.profraw")).returncode
            now = calls(pool)
            assert now in (runs(times), runs(times + 1))
            outcomes.add((status, now[0] // 1000 - times))
            times = now[0] // 1000
            if status == 0:
                break
    assert outcomes == {(-9, 0), (-9, 1), (0, 1)} and os.path.getsize(pool) == size


@pytest.mark.parametrize("refused", ["linkat:error=EPERM", "linkat:error=ENOENT:when=1",
                                     "renameat2:error=EBUSY",
                                     "renameat2:error=EINVAL:when=1", "fcntl:error=ENOLCK",
                                     "prctl,fchown,fchmod:error=EPERM"])
def test_file_systems_that_lack_something(refused):
    for _ in range(3):
        play([need("strace"), "-o/dev/null", f"-einject={refused}", actor()], "work",
             to="%m.profraw")
    assert len(names()) == 1 and calls(".") == runs(3)


def test_a_leftover_copy_that_cannot_be_removed_does_not_block_the_pool():
    for _ in range(3):
        play([need("strace"), "-o/dev/null", "-einject=unlinkat:error=EPERM", actor()], "work",
             to="%m.profraw")
    leftover, pool = names()
    assert leftover.startswith(".pgokit-tmp-") and calls(pool) == runs(3)


@pytest.mark.parametrize("to", ["%m.profraw", "%m%c.profraw"])
@pytest.mark.parametrize("damage", [
    lambda b: b[:len(b) // 2], lambda b: b[:-8], lambda b: b[:5], lambda b: b"x" + b[1:],
    lambda b: b[:176] + b"\xab" * 8 + b[184:], lambda b: b[:32] + b"\xff" * 8 + b[40:]])
def test_a_damaged_pool_is_set_aside(to, damage):
    play(actor(), "work", to=to)
    pool = Path(names()[0])
    damaged = damage(pool.read_bytes())
    pool.write_bytes(damaged)
    assert "is damaged" in play(actor(), "work", "work", to=to, complaint=True).stderr
    [aside] = Path().glob("*.damaged")
    assert aside.read_bytes() == damaged and calls(pool) == runs(2)


def test_no_damage_to_a_pool_harms_the_program():
    built, chance = actor(), random.Random(2)
    play(built, "work", "sizes", to="%m.profraw")
    pool = Path(names()[0])
    sound = pool.read_bytes()
    for _ in range(300):
        damaged = bytearray(sound)
        at = chance.choice([chance.randrange(128), chance.randrange(len(sound)),
                            -chance.randrange(1, 900)])
        damaged[at] = chance.choice([0, 1, 128, 255])
        pool.write_bytes(damaged)
        run(built, "work", "sizes", env={"LLVM_PROFILE_FILE": "%m.profraw"})


def test_plugins_of_equal_shape_are_both_kept():
    libraries = [program(f'void entry(void) {{}} void {name}(void) {{}}', *IR,
                         link=("-shared", "-Wl,--build-id=none")) for name in ("aaa", "bbb")]
    play(actor(), *[f"plugin={library}" for library in libraries], to="%m.profraw")
    functions = read(".")
    assert len(names()) == 3 and functions["entry"].counters == [2]
    assert "aaa" in functions and "bbb" in functions


@pytest.mark.parametrize("to", ["p.profraw", "%m.profraw", "%cp.profraw", "%m%c.profraw"])
def test_a_library_writes_when_it_is_closed(to):
    library = f"visit={plugin('first')}"
    play(actor(), library, library, "fork", "dump", "_exit", to=to)
    assert read(".")["first"].counters == [14] and read(".")["entry"].sites == [{"first": 14}]


def test_temporal_runs_stay_apart():
    play(actor(*TEMPORAL), "work", to="%m.profraw")
    assert "Note" in play(actor(*TEMPORAL), "work", to="%m.profraw", complaint=True).stderr
    llvm("merge", *names(), "-o", "merged")
    assert "samples=2" in llvm("show", "--temporal-profile-traces", "merged").stdout


def test_a_note_for_a_closed_standard_error_does_not_land_in_the_profile():
    for _ in range(2):
        play(actor(*TEMPORAL), "work", "close=2", to="%m.profraw")
    assert [calls(name)[1] for name in names()] == [{"target": 1000}] * 2


@pytest.mark.skipif(os.geteuid() != 0, reason="only the superuser can give a file away")
def test_a_pool_keeps_its_owner_and_mode():
    play(actor(), "work", to="%m.profraw")
    pool = Path(names()[0])
    os.chown(pool, 70000, 70001)
    pool.chmod(0o640)
    play(actor(), "work", to="%m.profraw")
    status = pool.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (70000, 70001, 0o640)
    assert calls(pool) == runs(2)


@pytest.mark.skipif(os.geteuid() != 0, reason="only the superuser can give a file away")
def test_a_pool_of_another_user_keeps_its_group():
    play(actor(), "work", to="%m.profraw")
    pool = Path(names()[0])
    os.chown(pool, 70000, 70001)
    play([need("setpriv"), "--bounding-set=-chown", "--groups=70001", actor()], "work",
         to="%m.profraw")
    assert (pool.stat().st_uid, pool.stat().st_gid) == (0, 70001)


def many_sites(sites, targets):
    functions = "".join(f"void t{i}(void) {{}}" for i in range(targets))
    table = ",".join(f"t{i}" for i in range(targets))
    return program(f"""{functions} void (*volatile table[])(void) = {{{table}}};
        int main(void) {{ for (int i = 0; i < {targets}; i++) {{ {"table[i]();" * sites} }} }}""",
                   *IR, "-O0")


def test_the_store_of_values_grows():
    for _ in range(2):
        play(many_sites(500, 40), to="%m.profraw")
    assert read(".")["main"].sites == [{f"t{i}": 2 for i in range(40)}] * 500


def test_a_site_holds_as_many_values_as_the_format_can():
    play(many_sites(1, 255), to="exact")
    assert read("exact")["main"].sites == [{f"t{i}": 1 for i in range(255)}]
    for _ in range(2):
        play(many_sites(1, 300), to="pool/%m.profraw", LLVM_VP_MAX_NUM_VALS_PER_SITE="1000")
    assert len(read("pool")["main"].sites[0]) == 255


@pytest.mark.parametrize("to", ["p.profraw", "%m.profraw"])
@pytest.mark.parametrize("ending", ["_exit", "reset"])
def test_dump_includes_libraries_and_counts_them_once(to, ending):
    library = f"plugin={plugin('first')}"
    play(actor(), library, "work", "dump", ending, library, to=to)
    functions, times = read("."), 1 if ending == "_exit" else 2
    assert calls(".") == runs(1) and functions["first"].counters == [7 * times]
    assert functions["entry"].sites == [{"first": 7 * times}]


@pytest.mark.parametrize("to, variables", [
    ("%m.profraw", {}), ("p.profraw", {"__LLVM_PROFILE_RT_INIT_ONCE": "1"}),
    ("%m.profraw", {"PGOKIT_PROFILE_FORMAT": "compact"})])
def test_a_full_disk_gives_one_line_and_harms_nothing(to, variables):
    words = [f"plugin={plugin('first')}", "work"]
    play(actor(), *words, to=to, **variables)
    before = {name: Path(name).read_bytes() for name in names()}
    full = [need("strace"), "-o/dev/null", "-einject=pwritev:error=ENOSPC", actor()]
    for command, first, cause in (full, "work", "No space left on device"), \
                                 (actor(), "limit=20", "File too large"):
        result = play(command, first, *words, "write", to=to, complaint=True, **variables)
        assert result.stdout == "-1\n"
        assert re.fullmatch(f'LLVM Profile Error: Failed to write file ".*": {cause}\n',
                            result.stderr)
        assert {name: Path(name).read_bytes() for name in names()} == before


@pytest.mark.parametrize("to, cause", [
    ("file/p.profraw", "Not a directory"), ("%cfile/p.profraw", "Not a directory"),
    ("folder", "Is a directory"), ("folder/", "Is a directory"),
    ("x" * 5000, "File name too long")], ids=range(5))
def test_an_unwritable_path_gives_one_true_line(to, cause):
    Path("file").touch()
    Path("folder").mkdir()
    result = play(actor(), "work", to=to, complaint=True)
    assert re.fullmatch(f'LLVM Profile Error: Failed to write file ".*": {cause}\n', result.stderr)


def test_a_directory_that_cannot_be_made_gives_the_reason():
    denied = [need("strace"), "-o/dev/null", "-einject=mkdirat:error=EACCES", actor()]
    assert play(denied, to="a/b/p.profraw", complaint=True).stderr == \
        'LLVM Profile Error: Failed to write file "a/b/p.profraw": Permission denied\n'
