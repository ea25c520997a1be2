"""pgokit record: what it captures, and that the program cannot tell."""
import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.faults import OLD, assert_refused, with_full_disk
from support.recordings import read_trace
from support.sampling import need_sampling, needs_x86
from support.tools import PGOKIT, clang, need, pgokit, run, tracer

SOURCE = r"""
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SPIN(name) __attribute__((noinline, aligned(4096))) void *name(void *unused) { \
    struct timespec used;                                                              \
    do {                                                                               \
        for (volatile int i = 0; i < 100000; i++) continue;                            \
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);                                 \
    } while (used.tv_nsec < 60000000 && used.tv_sec == 0);                             \
    return unused;                                                                     \
}
SPIN(in_main) SPIN(in_thread) SPIN(in_child)

/* Prints how often a wait was cut short, with children ending and much sampling going on. */
static void wait_often(void) {
    int waits = epoll_create1(0), cut = 0;
    struct epoll_event event;
    for (int round = 0; round < 100; round++) {
        if (round % 10 == 0 && fork() == 0) _exit(0);
        for (volatile int i = 0; i < 200000; i++) continue;
        cut += epoll_wait(waits, &event, 1, 1) != 0;
    }
    printf("%d\n", cut);
}

/* Makes large samples on one processor while the recorder is stopped. */
__attribute__((noinline)) static int flood(int depth) {
    volatile int rest = depth ? flood(depth - 1) : 0;
    if (depth) return rest;
    cpu_set_t here = {0};
    CPU_SET(sched_getcpu(), &here);
    sched_setaffinity(0, sizeof here, &here);
    kill(getppid(), SIGSTOP);
    while (clock() < CLOCKS_PER_SEC / 2) in_main(0);
    kill(getppid(), SIGCONT);
    sleep(1);
    for (rest = 0; rest < 10000000; rest++) continue;
    return 0;
}

/* Each call is blocked when a child ends, whose SIGCHLD would wake a traced process. */
static void block_twice(void) {
    static char bytes[1 << 20];
    int ends[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    for (int i = 1; i <= 8; i++)
        if (fork() == 0) usleep(25000 * i), _exit(0);
    if (fork() == 0) {
        usleep(100000);
        recv(ends[1], bytes, sizeof bytes, MSG_WAITALL);
        write(ends[1], "half", 4), usleep(100000), write(ends[1], "rest", 4);
        _exit(0);
    }
    ssize_t written = write(ends[0], bytes, sizeof bytes);
    if (written == sizeof bytes) printf("%zd %zd\n", written, recv(ends[0], bytes, 8, MSG_WAITALL));
}

static void *forever(void *unused) {
    for (puts("ready"), fflush(stdout);;) in_thread(unused);
}

int main(int argc, char **argv) {
    pthread_t thread;
    if (strcmp(argv[1], "waits") == 0) return wait_often(), 0;
    if (strcmp(argv[1], "blocked") == 0) return block_twice(), 0;
    if (strcmp(argv[1], "orphan") == 0) pthread_create(&thread, 0, forever, 0), pthread_exit(0);
    if (strcmp(argv[1], "flood") == 0) return flood(120);
    if (strcmp(argv[1], "undumpable") == 0) return prctl(PR_SET_DUMPABLE, 0), in_main(0), 0;
    if (strcmp(argv[1], "child") == 0) return in_child(0), 0;
    pthread_create(&thread, 0, in_thread, 0);
    if (strcmp(argv[1], "forever") == 0)
        for (puts("ready"), fflush(stdout);;) in_main(0);
    if (fork() == 0) execl(argv[0], argv[0], "child", (char *)0);
    in_main(0);
    pthread_join(thread, 0);
    wait(0);
    return 0;
}
"""
SOURCES = ["timer", pytest.param("software", marks=needs_x86)]


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    need_sampling()
    path = tmp_path_factory.mktemp("record") / "app"
    clang("-xc", "-", "-o", path, "-O1", "-gline-tables-only", "-pthread", "-Wl,--build-id",
          "-fno-omit-frame-pointer", stdin=SOURCE)
    return path


def functions_hit(app, recording, **options):
    pages = {int(at, 16) // 4096: name for at, _, name in
             map(str.split, run(need("llvm-nm-22"), "--defined-only", app).stdout.splitlines())
             if name.startswith("in_")}
    return {pages.get(ip // 4096) for ip in read_trace(app, recording, **options).ips} - {None}


def start(*words):
    """A process that has printed its first line."""
    process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    process.first_line = process.stdout.readline()
    return process


@contextmanager
def running(*words):
    process = start(*words)
    try:
        yield process
    finally:
        process.kill()
        process.communicate()


def attach(process, *words):
    result = pgokit("record", "--pid", process.pid, *words, status=None)
    if "ptrace_scope" in result.stderr:
        pytest.skip("this kernel lets only a parent read a process")
    assert result.returncode == 0, result.stderr


def status_fields(pid):
    return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[1].split()


def state_of(pid):
    return status_fields(pid)[0]


def ticks_of(pid):
    return int(status_fields(pid)[11])


def wait_until(is_so):
    deadline = time.monotonic() + 30
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.parametrize("source", SOURCES)
def test_threads_and_children_are_followed_and_perf_reads_it(app, source):
    said = pgokit("record", f"--source={source}", "-g", "--", app, "family").stderr
    seen = read_trace(app, "perf.data")
    assert "sampling with " in said and f"wrote {seen.read} samples" in said
    assert functions_hit(app, "perf.data") == {"in_main", "in_thread", "in_child"}
    assert max(len(stack) for _, stack, _ in seen.samples) > 1
    report = run(need("perf"), "report", "--stdio", "--force").stdout
    assert "in_thread" in report and "in_child" in report


def test_to_a_pipe(app):
    result = pgokit("record", "-o", "-", "--", "sh", "-c", f"echo out; {app} child", binary=True)
    assert b"out\n" in result.stderr
    assert functions_hit(app, "-", stdin=result.stdout) == {"in_child"}
    text = run(need("perf"), "script", "-i", "-", stdin=result.stdout, binary=True).stdout
    assert b"in_child" in text


@pytest.mark.parametrize("source", SOURCES)
def test_status_and_signals_pass_through(app, source):
    record = ("record", f"--source={source}", "--")
    assert pgokit(*record, "sh", "-c", "cat; exit 42", stdin="text", status=42).stdout == "text"
    pgokit(*record, "sh", "-c", "kill -SEGV $$", status=-signal.SIGSEGV)
    process = start(PGOKIT, *record, "sh", "-c", "trap 'exit 7' TERM; echo; while :; do :; done")
    process.terminate()
    assert process.wait(60) == 7 and read_trace("=sh", "perf.data").files


@pytest.mark.parametrize("source", SOURCES)
def test_waits_are_not_cut_short(app, source):
    assert pgokit("record", f"--source={source}", "--frequency=2000", app, "waits").stdout == "0\n"


@pytest.mark.parametrize("source", SOURCES)
def test_job_control(app, source):
    process = start(PGOKIT, "record", f"--source={source}", "sh", "-c", "echo $$; kill -STOP $$")
    pid = int(process.first_line)
    wait_until(lambda: state_of(pid) == "T")
    time.sleep(0.2)
    assert state_of(pid) == "T"
    os.kill(pid, signal.SIGCONT)
    assert process.wait(60) == 0


@pytest.mark.parametrize("source", SOURCES)
def test_attaching_leaves_the_process_running(app, source):
    with running(app, "forever") as process:
        attach(process, f"--source={source}", "--duration=0.4")
        assert "in_main" in functions_hit(app, "perf.data")
        assert state_of(process.pid) == "R"


@pytest.mark.parametrize("source", SOURCES)
def test_attaching_when_the_first_thread_has_left(app, source):
    with running(app, "orphan") as process:
        wait_until(lambda: state_of(process.pid) == "Z")
        attach(process, f"--source={source}", "--duration=0.4")
        assert "in_thread" in functions_hit(app, "perf.data")


@needs_x86
def test_the_program_runs_on_whatever_becomes_of_the_recorder(app):
    def check_it_runs():
        before = ticks_of(process.pid)
        wait_until(lambda: ticks_of(process.pid) > before + 3)
        assert "TracerPid:\t0\n" in Path(f"/proc/{process.pid}/status").read_text()

    with running(app, "forever") as process:
        attach(process, "--source=software", "--duration=0.01")
        # Nobody reads its output, so it soon blocks.
        recorder = subprocess.Popen(
            [PGOKIT, "record", "--source=software", "-F", "2000", "-o", "-",
             f"--pid={process.pid}"],
            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        try:
            for _ in range(5):
                check_it_runs()
                recorder.send_signal(signal.SIGSTOP)
                check_it_runs()
                recorder.send_signal(signal.SIGCONT)
            wait_until(lambda: "pipe_write" in Path(f"/proc/{recorder.pid}/wchan").read_text())
            check_it_runs()
        finally:
            recorder.kill()
            recorder.communicate()
        check_it_runs()


@pytest.mark.parametrize("source", SOURCES)
def test_an_ignored_signal_shortens_no_call(app, source):
    assert pgokit("record", f"--source={source}", app, "blocked").stdout == "1048576 8\n"


def test_a_recording_is_private(app):
    Path("replaced").write_bytes(OLD)
    Path("replaced").chmod(0o644)
    for name in "new", "replaced":
        assert pgokit("record", "-o", name, "sh", "-c", "umask", umask=0o22).stdout == "0022\n"
        assert Path(name).stat().st_mode & 0o777 == 0o600


@needs_x86
def test_auto_takes_software_if_it_may_read_the_program(app):
    said = pgokit("record", "true").stderr
    if "the processor's branch records" in said:
        pytest.skip("this machine has branch records")
    assert "observed in software" in said
    refusing = (*tracer(), "-o", "log", "--inject=preadv:error=EPERM", PGOKIT, "record")
    assert re.search("with the (timer|cycle counter)", run(*refusing, "true").stderr)
    assert "ptrace_scope" in run(*refusing, "--source=software", "true", status=1).stderr


@needs_x86
def test_a_program_that_forbids_samples_is_called_so(app):
    powerless = [need("setpriv"), "--bounding-set=-all"] if os.geteuid() == 0 else []
    words = (*powerless, PGOKIT, "record", "--source=software", "-F", "1000", app)
    assert "makes itself undumpable" in run(*words, "undumpable").stderr
    assert "refused" not in run(*words, "child").stderr


def test_attachment_ends_with_the_process(app):
    process = start("sh", "-c", f"echo; sleep 0.5; {app} child")
    pgokit("record", "--pid", process.pid)
    assert process.wait() == 0 and functions_hit(app, "perf.data") == {"in_child"}


def test_lost_samples_are_reported(app):
    said = pgokit("record", "--source=timer", "-g", app, "flood").stderr
    lost = read_trace(app, "perf.data").dropped
    assert lost and f"{lost} samples were lost" in said


def test_a_command_outlives_the_duration(app):
    pgokit("record", "--duration=0.05", "sh", "-c", f"sleep 0.5; {app} child; exit 3", status=3)
    assert not functions_hit(app, "perf.data")


@pytest.mark.parametrize("words, status, message", [
    (["no-such-program"], 127, "cannot run no-such-program: No such file"),
    (["/"], 126, "cannot run /"),
    ([], 1, "either a command"),
    (["--pid=1", "true"], 1, "either a command"),
    (["--pid=2147483647"], 1, "cannot find process"),
    (["--duration=0", "true"], 1, "--duration must be above 0"),
    (["-o", "missing/out", "touch", "ran"], 1, "missing/out"),
])
def test_failures_leave_nothing(app, words, status, message):
    assert message in pgokit("record", *words, status=status).stderr
    assert not os.listdir()


@pytest.mark.parametrize("error, remedy", [
    ("EACCES", "perf_event_"), ("EMFILE", "ulimit -n"), ("ESRCH", "process has ended"),
    ("EBUSY", "another profiler")])
def test_a_refusal_names_the_remedy(app, error, remedy):
    result = run(need("strace"), "-o", "log", f"--inject=perf_event_open:error={error}", PGOKIT,
                 "record", "touch", "ran", status=1)
    assert "refuses to sample" in result.stderr and remedy in result.stderr
    assert os.listdir() == ["log"]


def test_the_guests_of_a_hypervisor_are_not_sampled(app):
    pgokit("record", "true")
    assert "exclude_guest: 1" in run(need("perf"), "evlist", "-v").stdout


def test_a_recording_that_does_not_fit_or_is_killed(app):
    Path("out").write_bytes(OLD)
    assert_refused(with_full_disk("record", "-o", "out", "true"), "out: cannot write")
    pgokit("record", "-o", "out", "--", "sh", "-c", "kill -KILL $PPID", status=-signal.SIGKILL)
    assert Path("out").read_bytes() == OLD
