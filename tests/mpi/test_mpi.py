"""pgokit-mpi, with ranks on this machine, against pgokit."""
import json
import os
import random
import re
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest
from support import heap, sample_profiles
from support.instr import (IR, TEMPORAL, Function, counts, random_program, random_run, raw, text,
                           write)
from support.tools import BUILD, clang, need, pgokit, run

MPI = BUILD / "pgokit-mpi"
# MPICH's transport would otherwise patch mmap, which a sanitizer does too.
SHARED_MEMORY = {"UCX_TLS": "self,sm", "UCX_LOG_LEVEL": "error", "UCX_MEM_EVENTS": "no"}


def launcher():
    need(MPI)
    return [need("mpiexec.mpich"), "-launcher", "fork", "-localhost", "127.0.0.1", "-hosts",
            "127.0.0.1"]


def each_rank(*ranks):
    """The command that starts a rank for each (working directory, arguments)."""
    words = [word for folder, arguments in ranks for word in (
        ":", "-n", "1", "-wdir", Path(folder).resolve(), MPI, "merge", *arguments)]
    return launcher() + words[1:]


def apart(*ranks, **options):
    return run(*each_rank(*ranks), env=SHARED_MEMORY, **options)


def together(ranks, *words, **options):
    return run(*launcher(), "-n", ranks, MPI, "merge", *words, env=SHARED_MEMORY, **options)


def take(name):
    content = Path(name).read_bytes() if Path(name).exists() else None
    Path(name).unlink(missing_ok=True)
    return content


def check_same(ranks, *words, status=0):
    """The output, the report and the messages are one machine's. Returns the messages."""
    words = ["-o", "out", "--report", "report", *words]
    messages = pgokit("merge", *words, status=status).stderr
    output, report = take("out"), take("report")
    assert (output is None) == bool(status) and report
    assert together(ranks, *words, status=status).stderr == messages
    assert (take("out"), take("report")) == (output, report)
    return messages


@pytest.mark.parametrize("ranks", [1, 2, 3, 4, 7])
def test_instrumented_profiles_with_all_that_is_settled_last(ranks):
    rng = random.Random(ranks)
    program = random_program(rng, 40)
    words = []
    for i in range(12):
        functions = random_run(rng, rng.sample(program, rng.randint(2, 30)))
        functions[0].counts += [5] * rng.randrange(3)
        functions[1].bitmap += bytes(rng.randrange(2))
        functions += [
            Function(f"lone{i}", [1], sizes=[[(9, 1), (2, 1), (5, 1)]]),
            Function("crowded", [1], sizes=[[(v, rng.randint(1, 9))
                                             for v in rng.sample(range(400), 200)]]),
            Function("outside", [1], calls=[[("x", rng.randint(1, 9)), ("y", 3)]])]
        write(f"in/{i}", raw(functions, rng.choice([10, 11]), build_id=bytes([i % 5]) * 8))
        write(f"in/{i}.text", text([
            Function("large", [1, 2**62]), Function(f"huge{i}", [1, 2**64 - 1]),
            Function("pseudo", [2**64 - 1 - (i != 7), 0])], "ir"))
        words += [f"--weighted-input={rng.choice([1, 1, 5])},in/{i}{end}" for end in ("", ".text")]
    write("odd/cut", Path("in/0").read_bytes()[:-9])
    write("odd/empty", "")
    write("odd/notes", "no profile")
    write("odd/set-aside.damaged", "x")
    write("odd/wild", raw([Function("wild", [2**60]), Function("tame", [1])]))
    messages = check_same(ranks, *words, "--weighted-input=1,odd", "--failure-mode=all")
    assert all(part in messages for part in ("counter mismatch", "counter overflow", "odd/cut"))


@pytest.mark.parametrize("top_bits, version", [(0, 13), (7, 12)])
def test_the_hashes_of_all_ranks_choose_the_version(top_bits, version):
    for i in range(3):  # one digest each, and only the last may be wide
        hash = 0x0FC0_0000_0000_0000 + i + (top_bits << 60) * (i == 2)
        write(f"in/{i}", raw([Function(f"f{i}", [1], hash)], flags=0))
    assert check_same(3, "in") == ""
    assert pgokit("merge", "in", binary=True).stdout[8] == version


@pytest.mark.parametrize("options", [
    ["--text", "--keep-vtable-symbols"], ["--sparse", "--no-function=g", "-r", "renames"],
    ["--for=llvm-17", "--remap-path=old=new", "--remap-path=unused=x"]])
def test_options_of_instrumented_profiles(options):
    write("renames", "f0 f3\n")
    for i in range(4):
        write(f"in/{i}", text([Function(f"f{i}", [i]), Function("g", [1]),
                               Function(f"old/{i}.c;s", [2])], "ir") +
              f"v\n1\n1\n1\n1\n2\n1\n1\n_ZTV{i}:4\n")
    check_same(4, "in", *options)


@pytest.mark.parametrize("ranks", [2, 4])
def test_the_sample_of_traces(ranks):
    rng = random.Random(ranks)
    for i in range(60):
        write(f"in/{i}", raw([Function(f"f{n}", [1], time=t + 1) for n, t in enumerate(
            rng.sample(range(4), 4))], flags=IR | TEMPORAL))
    pgokit("merge", "in", "-o", "in/9-sample", "--temporal-profile-trace-reservoir-size=20")
    check_same(ranks, "in", "--temporal-profile-trace-reservoir-size=5")


@pytest.mark.parametrize("inputs", [["plain", "0"], ["0", "1", "2", "plain", "indexed"]])
def test_memprof(inputs):
    """A lone input keeps its order, on whichever rank it is."""
    for i in range(3):
        write(f"{i}", heap.random_yaml(i, 12))
    write("plain", raw([Function("f", [1])]))
    pgokit("merge", "1", "-o", "indexed", "--memprof-full-schema")
    check_same(4, *inputs, "--memprof-version=4")


def test_raw_memprof_profiles_are_symbolised_on_each_rank(tmp_path):
    record = heap.build(tmp_path, "prog")
    check_same(3, record("a"), record("b", "x"), record("c", "x", "y"), "--profiled-binary=prog")


def test_ranks_correlate_and_their_warnings_come_once():
    """A function that is inlined everywhere has no address to give."""
    write("main.c", "static int gone(int n) { return n > 1; }\n"
                    "int main(int n, char **v) { return gone(n); }\n")
    clang("-g", "-fprofile-generate", "-mllvm", "-disable-vp", "-mllvm",
          "-profile-correlate=debug-info", "-O2", "-mllvm", "-disable-preinline", "main.c")
    run("./a.out", env={"LLVM_PROFILE_FILE": "raw"})
    write("first", text([Function("f", [1])], "ir"))
    for ranks, first in (4, "first"), (3, "raw"):
        assert "gone" in check_same(ranks, first, "raw", "raw", "raw", "--debug-info=a.out")


@pytest.mark.parametrize("ranks, kind", zip([1, 2, 3, 4, 4, 4], sample_profiles.KINDS * 2))
def test_sample_profiles(ranks, kind):
    words = []
    for i in range(9):
        profile = sample_profiles.random_profile(ranks * 10 + i, kind)
        profile = re.sub(r"Checksum: \d+", lambda m, rng=random.Random(i): rng.choice(
            [m[0], m[0], "Checksum: 7", "Checksum: 0"]), profile)
        write(f"{i}", profile)
        words.append(f"--weighted-input={[1, 3, 2**46][i % 3]},{i}")
    write("symbols", "listed\nmain\n")
    pgokit("merge", "0", "--prof-sym-list=symbols", "-o", "indexed")
    write("cut", Path("indexed").read_bytes()[:-20])
    messages = check_same(ranks, *words, "-f", write("list", "cut\nindexed\n"), "--max-skipped=1")
    assert "Counter overflow" in messages and ("hash mismatch" in messages) == ("probes" in kind)


def test_hashes_on_one_rank_meet_names_on_another():
    for i, name in enumerate(["f", "g", "h", "f"]):
        write(f"in/{i}", f"{name}:9:1\n 1: 9 g:4\n 2: vtables _ZTV{i}:3\n")
    pgokit("merge", "--use-md5", "in/0", "-o", "in/0")
    pgokit("merge", "--use-md5", "in/2", "-o", "in/2")
    check_same(4, "in", "--text")
    assert "f:18:2" in together(3, "in", "--text").stdout


def test_a_path_that_moves_on_one_rank_only_has_moved():
    write("a", "f:9:1\n 1: 9\n")
    write("b", "_ZL1sv.__uniq.12:9:1\n 1: 9\n")
    assert check_same(2, "a", "b", "--remap-path=__uniq.12=new.c") == ""


def test_a_message_of_many_pieces():
    for name in "ab":
        write(name, text([Function(f"{name * 1000}{i}", [i]) for i in range(2500)]))
    check_same(2, "a", "b")
    said = together(2, "a", "b", "-o", "out", "--show-traffic").stderr
    ranks, exchanged, _, received, largest = map(int, re.findall(r"\d+", said))
    assert ranks == 2 and 2_500_000 < largest < received < exchanged < 2_600_000


@pytest.mark.parametrize("other, words", [
    (raw([Function("f", [1])], flags=0), "Merge IR generated profile with Clang"),
    ("f:1:1\n 1: 1\n", "instrumented and sample profiles cannot be merged"),
    (raw([Function("f", [1])])[:-3], "1 of 4 inputs is invalid")], ids=["kind", "sampled", "cut"])
def test_inputs_are_judged_as_a_whole(other, words):
    write("a", raw([Function("f", [1])]))
    write("other", other)
    if "sample" in words:
        assert "Sampled: other" in together(4, *"aaa", "other", "-o", "out", status=1).stderr
    else:
        assert words in check_same(4, *"aaa", "other", status=1)


def test_kinds_of_sample_profile_are_judged_as_a_whole():
    for kind in "probes", "contexts":
        write(kind, sample_profiles.random_profile(1, kind))
    assert "cannot merge" in check_same(4, "probes", "probes", "probes", "contexts", status=1)


def test_local_directories_and_a_rank_with_none():
    for folder, files in ("zero", 0), ("one", 3), ("two", 1), ("three", 2):
        Path(folder, "in").mkdir(parents=True)
        for i in range(files):
            write(f"{folder}/in/{i}", raw([Function("f", [1]), Function(folder, [i])]))
    words = ["--local", "in", "-o", "out", "--report", "report"]
    apart(*((folder, words) for folder in ("zero", "one", "two", "three")))
    pgokit("merge", "one", "two", "three", "-o", "flat")
    assert take("zero/out") == take("flat")
    assert [(i["path"], i["status"]) for i in json.loads(take("zero/report"))["inputs"]] == [
        (f"{socket.gethostname()}:in/{i}", "merged") for i in (0, 1, 2, 0, 0, 1)]
    assert not list(Path().glob("*/out")) + list(Path().glob("*/report"))


def test_ranks_on_one_host_count_a_file_as_one_of_them_would():
    write("all/a", raw([Function("a", [1])]))
    write("all/b", raw([Function("b", [1])]))
    together(4, "--local", "all", "all/a", "-o", "out")
    assert counts("out") == {"a": [2], "b": [1]}
    apart(*((".", ["--local", "-o", "out", path]) for path in ("all/a", "all/a", "all/b", "all")))
    assert counts("out") == {"a": [1], "b": [1]}


def test_the_output_may_be_an_input():
    write("sum", text([Function("f", [1])]))
    write("new", text([Function("f", [2])]))
    together(2, "sum", "new", "--text", "-o", "sum")
    assert Path("sum").read_text().split()[-1] == "3"


def test_a_list_on_standard_input():
    write("a", raw([Function("f", [1])]))
    assert together(3, "-f", "-", "--dump-input-file-list", stdin="a\n4,a\n").stdout == "1,a\n4,a\n"


@pytest.mark.parametrize("common, folder, own, cause", [
    (["--local"], "bare", [], "rank 3 on .*: a: No such file"),
    (["--failure-mode=warn"], "bare", [], "rank 3 on .*: a: No such file.*--local"),
    ([], ".", ["--sprase"], "rank 3 on .*: Unknown command line argument"),
    ([], ".", ["-r", "missing"], "rank 3 on .*: missing: No such file"),
    ([], ".", ["--local"], "give all ranks the same options")])
def test_if_a_rank_fails_the_job_says_why_once_and_the_old_output_stays(common, folder, own, cause):
    write("a", raw([Function("f", [1])]))
    write("out", "old")
    Path("bare").mkdir()
    words = [*"aaaa", "-o", "out", "--report", "report", *common]
    said = apart(*[(".", words)] * 3, (folder, words + own), status=1).stderr
    assert re.fullmatch(f"error: .*{cause}.*\n", said)
    assert re.search(cause, json.loads(take("report"))["error"])
    assert take("out") == b"old" and sorted(os.listdir()) == ["a", "bare"]


def test_if_a_rank_is_killed_the_job_fails_and_the_old_output_stays():
    """The rank stalls on a FIFO, in the middle of the job."""
    write("a", raw([Function("f", [1])]))
    write("out", "old")
    os.mkfifo("fifo")
    words = ["a", "a", "-o", "out"]
    command = each_rank((".", words), (".", [*words, "-r", "fifo"]))
    at = len(command) - 1 - command[::-1].index(MPI)
    command[at:at] = ["sh", "-c", 'echo $$ >pid; exec "$@"', "sh"]
    with subprocess.Popen(command, env={**os.environ, **SHARED_MEMORY},
                          stdout=subprocess.DEVNULL) as job, open("fifo", "w"):
        time.sleep(0.1)
        os.kill(int(Path("pid").read_text()), signal.SIGKILL)
        assert job.wait(60) != 0
    assert take("out") == b"old"


@pytest.mark.parametrize("words, reason", [
    (["--consume", "a"], "--consume does not work across hosts"),
    (["--raw", "a"], "--raw does not work across hosts"),
    (["-"], "only rank 0 has a standard input"),
    (["--local", "-f", "-"], "only rank 0 has a standard input"),
    (["a", "/dev/null"], "a pipe cannot be shared"), ([], "no input files")])
def test_what_cannot_work_across_hosts_is_refused(words, reason):
    write("a", raw([Function("f", [1])]))
    assert together(2, "-o", "out", *words, status=1).stderr.count(reason) == 1
    assert os.listdir() == ["a"]
