"""Faults of the system. Each gives a clear error and keeps the old output, or does no harm."""
import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from support import instr
from support.instr import write
from support.specimens import FUNCTIONS, SPECIMENS
from support.tools import BUILD, PGOKIT, need, pgokit, run

# A longer series of allocations is sampled evenly.
MOST_TRIES = int(os.environ.get("PGOKIT_FAULT_TRIES", 25))
OLD = b"the old output"
ONE_OF_EACH = ["raw", "compact_layout", "memprof_yaml", "sample_extended", "perf_data",
               "perf_script", "unsymbolized", "elf", "dwarf_package", "correlated_sections"]


@pytest.fixture(scope="module")
def built():
    """Name -> (folder, specimen), for those that were asked for."""
    return {}


@pytest.fixture
def specimen(request, built, tmp_path_factory, monkeypatch):
    """In the current directory, with its first input in place."""
    name = request.param
    if name not in built:
        monkeypatch.chdir(tmp_path_factory.mktemp(name))
        built[name] = Path.cwd(), SPECIMENS[name]()
    folder, found = built[name]
    monkeypatch.chdir(folder)
    if not found.size_at:
        Path(found.file).unlink(missing_ok=True)
    found.place(found.inputs[0])
    return found


def disturbed(command, allocation, **env):
    """The result and the outputs, when something happens at that allocation."""
    write("out", OLD)
    result = run(BUILD / "tests" / "starved_pgokit", *command.split(), status=None,
                 env={"FAILING_ALLOCATION": str(allocation), **env})
    return result, (result.stdout, Path("out").read_bytes())


def undisturbed(command):
    """The outputs, and the allocations to try."""
    result, outputs = disturbed(command, 0)
    assert result.returncode == 0, result.stderr
    count = int(result.stderr.split()[-1])
    return outputs, range(count, 0, -(1 + count // MOST_TRIES))


def assert_refused(result, *words):
    assert result.returncode == 1 and "error: " in result.stderr, result
    assert all(word in result.stderr for word in words), result
    assert Path("out").read_bytes() == OLD


@pytest.mark.parametrize("specimen", SPECIMENS, indirect=True)
def test_an_allocation_fails(specimen):
    for command in (command for command in specimen.commands if command[0] != "+"):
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


def shrink_at_each_allocation(command, path, size):
    """A cut before the file is opened is only a shorter input, which may be valid."""
    content = Path(path).read_bytes()
    whole, allocations = undisturbed(command)
    write(path, content[:size])
    short, errors = disturbed(command, -1)[1], []
    for allocation in allocations:
        write(path, content)
        result, outputs = disturbed(command, allocation, SHRINKING_FILE=path, SHRUNK_SIZE=str(size))
        if result.returncode:
            assert_refused(result, path)
            errors.append(result.stderr)
        else:
            assert outputs in (whole, short), (allocation, result)
    write(path, content)
    return "".join(errors)


@pytest.mark.parametrize("specimen", ONE_OF_EACH, indirect=True)
def test_an_input_shrinks(specimen):
    assert shrink_at_each_allocation(specimen.commands[0], specimen.file, 40)


@pytest.mark.parametrize("specimen", ["memprof_raw"], indirect=True)
def test_a_profiled_program_loses_its_end(specimen):
    assert shrink_at_each_allocation(specimen.commands[0], "prog", Path("prog").stat().st_size - 99)


@pytest.mark.parametrize("specimen", ["elf"], indirect=True)
def test_a_mapped_executable_that_shrinks_is_named(specimen):
    assert "/app: the file shrank" in shrink_at_each_allocation(specimen.commands[0], "app", 0)


@pytest.mark.parametrize("specimen", ["perf_script"], indirect=True)
def test_a_long_script_that_shrinks_is_not_taken_for_a_shorter_one(specimen):
    write("in", specimen.inputs[2] * 3000)
    assert "shrank" in shrink_at_each_allocation(specimen.commands[0], "in", 0)


@pytest.mark.parametrize("specimen", ONE_OF_EACH, indirect=True)
def test_an_input_cannot_be_read(specimen):
    command, path = specimen.commands[0].split(), Path(specimen.file)
    write("out", OLD)
    path.chmod(0)
    # Root reads anything, unless it gives up the right to.
    humble = [need("setpriv"), "--bounding-set=-dac_override,-dac_read_search"] * (not os.geteuid())
    assert_refused(run(*humble, PGOKIT, *command, status=None), path.name, "Permission denied")


@pytest.mark.parametrize("specimen", ["raw", "perf_data", "unsymbolized", "elf"], indirect=True)
def test_an_input_is_a_loop_of_links(specimen):
    command, path = specimen.commands[0].split(), Path(specimen.file)
    write("out", OLD)
    path.unlink()
    path.symlink_to(path.name)
    assert_refused(pgokit(*command, status=None), path.name, "Too many levels of symbolic links")


@pytest.mark.parametrize("specimen", ["raw", "indexed", "text", "memprof_raw", "memprof_yaml",
                                      "sample_extended", "sample_text", "perf_data", "perf_script",
                                      "unsymbolized"], indirect=True)
def test_an_input_is_a_fifo(specimen):
    for command in (command for command in specimen.commands if command[0] != "+"):
        command = command.replace(" in in ", " in ")
        expected = undisturbed(command)[0]
        os.rename("in", "content")
        os.mkfifo("in")
        with subprocess.Popen(["cp", "content", "in"]) as writer:
            result, outputs = disturbed(command, -1)
            writer.kill()
        os.rename("content", "in")
        assert outputs == expected, result


@pytest.mark.parametrize("specimen", ["elf", "correlated_sections"], indirect=True)
def test_an_executable_that_is_a_fifo_is_refused_without_waiting(specimen):
    write("out", OLD)
    os.unlink("app")
    os.mkfifo("app")
    assert_refused(pgokit(*specimen.commands[0].split(), status=None), "app: ")


def test_a_scan_never_takes_a_profile_that_it_failed_to_read_for_something_else():
    for name in "ab":
        write(f"d/{name}", "f:1:1\n 1: 1\n" + "\n" * 9000)
        write(f"e/{name}", "\n" * 9000 + "f\n1\n1\n1\n")
    for folder in "de":
        command = f"merge -j1 --text {folder} -o out"
        expected, allocations = undisturbed(command)
        for allocation in range(allocations.start):
            assert disturbed(command, allocation + 1)[1] in (expected, ("", OLD))


def test_a_scan_ends_despite_loops_and_fifos():
    write("d/e/a", instr.raw(FUNCTIONS))
    Path("d/e/up").symlink_to("..")
    Path("d/self").symlink_to("self")
    os.mkfifo("d/fifo")
    assert instr.counts("d") == instr.counts("d/e/a")
    assert "Too many levels" in pgokit("merge", "d", "-o", "d/self", status=1).stderr


@pytest.mark.parametrize("specimen", ["raw", "sample_text", "perf_script"], indirect=True)
@pytest.mark.parametrize("ignores_signal", [False, True])
def test_the_reader_of_the_output_has_gone(specimen, ignores_signal):
    """Like any filter, it ends by SIGPIPE, or with an error where the caller ignores that."""
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w"):
        result = subprocess.run([PGOKIT, *specimen.commands[0].replace("-o out", "-o -").split()],
                                stdout=writing, stderr=subprocess.PIPE, text=True,
                                restore_signals=not ignores_signal)
    assert result.returncode == (1 if ignores_signal else -signal.SIGPIPE)
    assert ("Broken pipe" in result.stderr) == ignores_signal


@pytest.mark.parametrize("content, line", [(instr.raw([instr.Function("f", [1])]), "\n{}\n"),
                                           ("f:1:1\n 1: 1\n", " 1: {}\n")], ids=["raw", "sample"])
@pytest.mark.parametrize("count, threads", [(100_000, 4), (2000, 100)])
def test_many_inputs_with_few_descriptors(content, line, count, threads):
    for n in range(1000):
        write(f"d/{n}", content)
    write("list", "".join(f"d/{n % 1000}\n" for n in range(count)))
    result = pgokit("merge", "--text", "-f", "list", "-j", threads,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))
    assert line.format(count) in result.stdout
