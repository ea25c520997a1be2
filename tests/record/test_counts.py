"""The counts of a recorded program, against how often its loops are known to have run."""
import re
import shutil
from pathlib import Path

import pytest
from support.sampling import need_sampling, needs_x86
from support.tools import PGOKIT, ROOT, clang, need, pgokit, run, tracer

pytestmark = needs_x86

# `app ROUNDS LOOP TURNS ...` runs the loops one after another, ROUNDS times over.
SOURCE = r"""
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef unsigned long word;
#define LOOP(name, start, turn, result) __attribute__((noinline)) word name(word x, long n) { \
    start; _Pragma("clang loop unroll(disable) vectorize(disable)")                          \
    for (long i = 0; i < n; i++) { turn; }                                                   \
    return result; }
#define MIX x = (x * 6364136223846793005 + i) ^ x >> 29
volatile word seven = 7, sink;
__thread word local;

LOOP(quick, word y = 0, x += i; y ^= x; __asm__("" : "+r"(y)), y)
LOOP(mixes, , MIX, x)
LOOP(divides, word by = seven, x = (x + 0x123456789abcdef) / by + i, x)
LOOP(guesses, , MIX; if (x >> 63) __asm__ volatile("nop"), x)
LOOP(x87, long double y = x, y = (y * 1.0001L + 1) * 0.999L, y)
LOOP(floats, double y = x; double least = -1.0 * seven, y = y * 0.999 + 1; if (y < least) break, y)
LOOP(thread_local, , MIX; if (++*(volatile word *)&local == 0) break, x)
LOOP(in_thread, , MIX, x + 1)
LOOP(in_process, , MIX, x + 2)

__attribute__((noinline)) word rarely(word x, long n) {
    _Pragma("clang loop unroll(disable)") for (long i = 0; i < n; i++) {
        MIX;
        if (x >> 60 == 0)
            __asm__ volatile("nop");
    }
    return x;
}

__attribute__((noinline)) word callee(word x, word i) { return MIX; }
__attribute__((noinline)) word merged(word x, long n) {
    _Pragma("clang loop unroll(disable)") for (long i = 0; i < n; i++) {
        if (i & 3)
            x = callee(x, seven + 1);
        else
            x = callee(x, sink * 3);
    }
    return x;
}

static void *run_thread(void *n) { return (void *)in_thread(sink, (long)n); }
static word threads(word x, long n) {
    pthread_t thread;
    pthread_create(&thread, 0, run_thread, (void *)n);
    return pthread_join(thread, 0) + x;
}
static word processes(word x, long n) {
    if (fork() == 0) sink = in_process(x, n), _exit(0);
    return wait(0);
}

#define ROW(name) {#name, name}
static const struct { const char *name; word (*run)(word, long); } loops[] = {
    ROW(quick), ROW(mixes), ROW(divides), ROW(guesses), ROW(x87), ROW(floats), ROW(thread_local),
    ROW(rarely), ROW(merged), ROW(threads), ROW(processes)};

int main(int argc, char **argv) {
    for (long round = atol(argv[1]); round; round--)
        for (int word = 2; word < argc; word += 2)
            for (size_t i = 0; i < sizeof loops / sizeof *loops; i++)
                if (strcmp(argv[word], loops[i].name) == 0)
                    sink = loops[i].run(sink, atol(argv[word + 1]));
}
"""
EXECUTIONS_PER_COUNT = 1000


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    need_sampling()
    path = tmp_path_factory.mktemp("counts") / "app"
    path.with_suffix(".c").write_text(SOURCE)
    clang(path.with_suffix(".c"), "-o", path, "-O2", "-g", "-pthread")
    return path


def line_counts(text):
    """For each function, the counts of its own lines by their offsets."""
    return {name: {at: int(count) for at, count in re.findall(r"^ ([\d.]+): (\d+)", body, re.M)}
            for name, body in re.findall(r"^(\w+):.*\n((?: .*\n)*)", text, re.M)}


def record(app, rounds, turns, *flags, output="data"):
    loops = [word for pair in turns.items() for word in pair]
    return pgokit("record", "--source=software", "-F", "1000", *flags, "-o", output, "--", app,
                  rounds, *loops)


def convert(app, *recordings):
    return line_counts(
        pgokit("gen", "--binary", app, *recordings, "--format=text", "-o", "-").stdout)


def overcounts(app, rounds, turns, *flags):
    """How many times too often each loop seems to have run."""
    record(app, rounds, turns, *flags)
    counts = convert(app, "data")
    loop_of = {"threads": "in_thread", "processes": "in_process"}
    return {name: max(counts[loop_of.get(name, name)].values()) * EXECUTIONS_PER_COUNT / rounds / n
            for name, n in turns.items()}


def spread(values):
    return max(values) / min(values)


def test_counts_are_executions_and_not_time(app):
    """An instruction takes ten times as long in the slowest of these as in the quickest."""
    seen = overcounts(app, 10, {"quick": 30_000_000, "mixes": 8_000_000, "divides": 2_000_000,
                                "guesses": 2_000_000, "x87": 2_000_000, "thread_local": 8_000_000})
    assert spread(seen.values()) < 5, seen
    assert 1 / 3 < seen["mixes"] < 6, seen


def test_a_rare_branch_is_rare(app):
    record(app, 1, {"rarely": 100_000_000})
    lines = convert(app, "data")["rarely"]
    assert lines["4"] / lines["2"] == pytest.approx(1 / 16, rel=0.15)


def test_a_merged_call_is_counted_on_the_lines_that_it_came_from(app):
    listing = run(need("llvm-objdump-22"), "-d", "--disassemble-symbols=merged", app).stdout
    assert listing.count("<callee>") == 1
    record(app, 1, {"merged": 50_000_000})
    text = pgokit("gen", "--binary", app, "data", "--format=text", "-o", "-").stdout
    calls = {at: int(n) for at, n in re.findall(r"^ (\d+): \d+ callee:(\d+)", text, re.M)}
    assert calls["3"] / calls["5"] == pytest.approx(3, rel=0.05)
    assert calls["3"] + calls["5"] > 0.99 * sum(calls.values())


def test_short_threads_and_processes_get_their_share(app):
    """Each lives for a fraction of the time between two samples."""
    seen = overcounts(app, 600, {"mixes": 200_000, "threads": 200_000, "processes": 200_000})
    assert spread(seen.values()) < 3, seen


def test_code_that_cannot_be_followed_is_counted_by_its_addresses(app):
    """The branch depends on a register that no sample has."""
    seen = overcounts(app, 1, {"mixes": 50_000_000, "floats": 50_000_000})
    assert spread(seen.values()) < 8, seen


def test_a_program_that_cannot_be_read_in_time_is_counted_by_its_addresses(app):
    said = run(*tracer(), "-f", "--seccomp-bpf", "-o", "log", "--trace=preadv",
               "--inject=preadv:error=EPERM:when=2+", PGOKIT, "record",
               "--source=software", "-F", "2000", "-o", "data", app, 1, "mixes", 200_000_000).stderr
    assert "ran on before it could be read" in said
    assert max(convert(app, "data")["mixes"].values()) * EXECUTIONS_PER_COUNT > 200_000_000 / 8


def test_sources_and_rates_share_one_scale(app):
    flags = {"fast": ["-F", "2000"], "slow": ["-F", "400"], "timer": ["--source=timer"]}
    for name in flags:
        record(app, 1, {"mixes": 100_000_000}, *flags[name], output=name)
    seen = {name: max(convert(app, name)["mixes"].values()) for name in flags}
    assert spread([seen["fast"], seen["slow"]]) < 2 and spread(seen.values()) < 5, seen
    together = max(convert(app, *flags)["mixes"].values())
    assert together == pytest.approx(sum(seen.values()), rel=0.2)


@pytest.mark.parametrize("source", ["software", "timer"])
def test_a_recording_of_the_first_release_still_converts(source):
    """To the counts that that release made of it."""
    shutil.copytree(ROOT / "tests" / "fixtures" / "recording-1", ".", dirs_exist_ok=True)
    assert convert("app", f"{source}.data") == line_counts(Path(f"{source}.txt").read_text())
