"""Running the commands of a specimen while something goes wrong."""
import bisect
import os
import resource
from pathlib import Path

import pytest

from . import instr, sample_profiles
from .instr import write
from .specimens import FUNCTIONS, SPECIMENS, Specimen
from .tools import BRIEF, BUILD, pgokit, run

# A longer series of allocations is sampled evenly.
MOST_TRIES = int(os.environ.get("PGOKIT_FAULT_TRIES", 10 if BRIEF else 25))
OLD = b"the old output"


def naming_files(content, *commands):
    write("counted", instr.raw(FUNCTIONS))
    write("sampled", sample_profiles.PLAIN)
    return Specimen([content], list(commands))


# These are not fuzzed, since an input could then name any file of the machine.
ALL_SPECIMENS = {
    **SPECIMENS,
    "list_file": lambda: naming_files("counted\n3,counted\n", "merge -j1 -f in -o out",
                                      "minimize -j1 -f in"),
    "response_file": lambda: naming_files("sampled 'sampled'\n--text\n", "merge -j1 @in -o out"),
}
_built = {}


@pytest.fixture
def specimen(request, tmp_path_factory, monkeypatch):
    """In the current directory, with its first input in place, and without its + commands."""
    name = request.param
    if name not in _built:
        monkeypatch.chdir(tmp_path_factory.mktemp(name))
        found = ALL_SPECIMENS[name]()
        found.commands = [command for command in found.commands if command[0] != "+"]
        _built[name] = Path.cwd(), found
    folder, found = _built[name]
    monkeypatch.chdir(folder)
    if not found.size_at:
        Path(found.file).unlink(missing_ok=True)
    found.place(found.inputs[0])
    write("out", OLD)
    return found


def with_specimens(*names):
    return pytest.mark.parametrize("specimen", names, indirect=True)


def disturbed(command, allocation, **env):
    """The result and the outputs, when something happens at that allocation."""
    write("out", OLD)
    program = BUILD / "tests" / "starved_pgokit"
    name = [] if command.startswith("llvm-cov ") else [program]
    result = run(*name, *command.split(), executable=program, status=None,
                 env={"FAILING_ALLOCATION": str(allocation), **env})
    return result, (result.stdout, Path("out").read_bytes())


def undisturbed(command, most_tries=MOST_TRIES):
    """The outputs, and the allocations to try."""
    result, outputs = disturbed(command, 0)
    assert result.returncode == 0, result.stderr
    count = int(result.stderr.split()[-1])
    return outputs, range(count, 0, -(1 + count // most_tries))


def assert_refused(result, *words):
    assert result.returncode == 1 and "error: " in result.stderr, result
    assert all(word in result.stderr for word in words), result
    assert Path("out").read_bytes() == OLD


def change_while_it_runs(command, path, before, after, tries=max(4, MOST_TRIES // 6)):
    """The errors. Either content may be valid, and is all that a command sees if it is quick."""
    outcomes, errors, whole = [], [], Path(path).read_bytes()
    allocations = undisturbed(command, tries)[1]
    for content in before, after:
        write(path, content)
        result, outputs = disturbed(command, -1)
        outcomes.append((outputs, result.stderr))
    write("after", after)

    def comes_too_late(allocation):
        write(path, before)
        result, outputs = disturbed(command, allocation, CHANGED_FILE=path, CHANGED_TO="after")
        if result.returncode:
            assert_refused(result, path)
            errors.append(result.stderr)
        else:
            assert outputs in dict(outcomes), (command, allocation, result)
        return (outputs, result.stderr) == outcomes[0]

    for allocation in allocations:
        comes_too_late(allocation)
    # This closes in on the last read, where a change is most likely to be half seen.
    bisect.bisect(range(1, allocations.start), False, key=comes_too_late)
    write(path, whole)
    return "".join(errors)


def with_full_disk(*words):
    return pgokit(*words, status=None,
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1, 1)))
