"""The runtime loses nothing: not to a signal, a fork, a crowd of processes or a full disk."""
import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.runtime import (ACTOR, ARCHIVE, BYTES, FRONT_END, IR, MCDC, RELEASES, TEMPORAL, actor,
                             calls, compiled, environment, linked, names, play, plugin, program,
                             read, runs)
from support.tools import BUILD, clang, llvm, need, run

SCRIPT = f"-Wl,-T,{BUILD / 'pgokit_rt.ld'}"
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


def with_later_archive(*flags, link=()):
    later = compiled("void later(void) {}", *flags)
    run("ar", "rc", "liblater.a", later)
    caller = compiled("void later(void); void caller(void) { later(); }", *flags)
    clang(compiled(ACTOR, *flags), caller, "-u__llvm_profile_runtime", ARCHIVE, "liblater.a", *link,
          "-o", "a")
    return "./a"


def with_lto(kind, link=()):
    return linked(compiled(ACTOR, *MCDC, kind), kind, "-fuse-ld=lld", "-Wl,--lto-O0", *link)


def is_continuous(built):
    """Whether %c works. If not, there must be one error with the remedy, and a write at exit."""
    result = subprocess.run([built, "continuous", "work", "choose=11"], text=True, check=True,
                            env=environment("%cp.profraw"), capture_output=True)
    assert calls("p.profraw")[0] == 1000 and read("p.profraw")["choose"].bitmap != [0]
    if result.stdout == "0\n":
        assert re.fullmatch("LLVM Profile Error: .*pgokit_rt.ld\n", result.stderr)
        return False
    play(built, "work", "work", "choose=11", "signal=9", to="%cp.profraw", status=-9)
    assert calls("p.profraw")[0] == 2000 and read("p.profraw")["choose"].bitmap != [0]
    return True


@pytest.mark.parametrize("linker", ["-fuse-ld=bfd", "-fuse-ld=lld"])
def test_a_later_archive_needs_the_script_or_a_bias(linker):
    assert not is_continuous(with_later_archive(*MCDC, link=[linker]))
    assert is_continuous(with_later_archive(*MCDC, link=[linker, SCRIPT]))
    assert is_continuous(with_later_archive(*MCDC, "-fprofile-continuous", link=[linker]))


@pytest.mark.parametrize("kind", ["-flto=thin", "-flto"])
def test_lto_works_with_the_script_and_is_safe_without(kind):
    is_continuous(with_lto(kind))
    assert is_continuous(with_lto(kind, link=(SCRIPT,)))


def test_code_built_for_continuous_mode_gives_readable_values():
    for built in (actor(*IR, "-fprofile-continuous"),
                  with_later_archive(*IR, "-fprofile-continuous")):
        play(built, "work", "fork", to="out/%c%p.profraw")
    assert len(names("out")) == 8 and calls("out") == runs(2)


def test_reset_spares_counters_that_others_share():
    play(actor(), "work", "reset", "work", to="%cp.profraw")
    assert calls("p.profraw") == runs(1)
    for words in ["work"], ["reset"]:
        play(actor(), *words, to="pool/%m%c.profraw")
    assert calls("pool") == runs(1)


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


def test_counting_once_is_exact_beside_other_threads():
    play(actor(*ATOMIC), "threads", to="%m.profraw", PGOKIT_FORK="once")
    assert calls(".")[0] == 20000


def test_a_pool_keeps_call_targets_under_address_randomisation():
    for _ in range(50):
        play(actor(), "work", "foreign", to="%m.profraw")
    assert calls(".") == (50000, {"target": 50000, "** External Symbol **": 50})
    size = os.path.getsize(names()[0])
    play(actor(), "work", "foreign", to="%m.profraw", LLVM_PROFILE_NO_MMAP="1")
    assert calls(".")[0] == 51000 and os.path.getsize(names()[0]) == size


@pytest.mark.parametrize("to", ["%m.profraw", "%2m.profraw", "%m%c.profraw"])
def test_fifty_at_once(to):
    crowd = [subprocess.Popen([actor(*ATOMIC), "work"], env=environment(to)) for _ in range(50)]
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


@pytest.mark.parametrize("refused", ["linkat:error=EPERM", "linkat:error=ENOENT:when=1",
                                     "renameat2:error=EBUSY",
                                     "renameat2:error=EINVAL:when=1", "fcntl:error=ENOLCK"])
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
        play(many_sites(200, 20), to="%m.profraw")
    assert read(".")["main"].sites == [{f"t{i}": 2 for i in range(20)}] * 200


def test_a_site_holds_as_many_values_as_the_format_can():
    for _ in range(2):
        play(many_sites(1, 300), to="%m.profraw", LLVM_VP_MAX_NUM_VALS_PER_SITE="1000")
    assert len(read(".")["main"].sites[0]) == 255


@pytest.mark.parametrize("to", ["p.profraw", "%m.profraw"])
@pytest.mark.parametrize("ending", ["_exit", "reset"])
def test_dump_includes_libraries_and_counts_them_once(to, ending):
    library = f"plugin={plugin('first')}"
    play(actor(), library, "work", "dump", ending, library, to=to)
    functions, times = read("."), 1 if ending == "_exit" else 2
    assert calls(".") == runs(1) and functions["first"].counters == [7 * times]
    assert functions["entry"].sites == [{"first": 7 * times}]


@pytest.mark.parametrize("to, variables", [
    ("p.profraw", {}), ("%m.profraw", {}), ("p.profraw", {"__LLVM_PROFILE_RT_INIT_ONCE": "1"}),
    ("p.profraw", {"PGOKIT_PROFILE_FORMAT": "compact"})])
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
