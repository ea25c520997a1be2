"""Every command takes what `merge` takes, and answers as it does for the output of `merge`."""
import json
import random
import shutil
from pathlib import Path

import pytest
from support import heap, instr, sample_profiles, traces
from support.cfgmap import Block, map_of, unit
from support.cov import lines, program
from support.instr import write
from support.tools import BUILD, ROOT, clang, compat, llvm, pgokit, run

# The words around the profile. All print to standard output.
OF_ONE = {
    "show": ["show", "--all-functions", "--counts", "--ic-targets", "--detailed-summary"],
    "show-json": ["show", "--json"],
    "check": ["check", "--json"],
    "report": ["report", "--format=csv"],
    "order": ["order"],
}
OF_TWO = {"overlap": ["overlap", "--json"], "diff": ["diff", "--json"]}
ALL = {**OF_ONE, **OF_TWO, "minimize": ["minimize"]}
READ_NO_PROFILE = {"gen", "record", "map", "compat-dir", "completion", "manual", "runtime-path"}


def counters():
    rng = random.Random(1)
    program = instr.random_program(rng, 12)
    write("runs/a.profraw", instr.raw(instr.random_run(rng, program)))
    write("runs/deep/b.proftext", instr.text(instr.random_run(rng, program), "ir"))
    write("c.profraw", instr.raw(instr.random_run(rng, program)))
    pgokit("merge", "c.profraw", "-o", "runs/c.profdata")


def compact():
    shutil.copytree(ROOT / "tests/fixtures/compact-1", "runs", dirs_exist_ok=True)
    shutil.copy("runs/run.profraw", "runs/again.profraw")


def temporal():
    for seed in range(2):
        traces.write_profile(Path(f"runs/{seed}.proftext"),
                             traces.generate(traces.FAMILIES[0], seed, 40, 3))


def samples():
    write("runs/a.prof", sample_profiles.random_profile(1))
    write("b.prof", sample_profiles.random_profile(2))
    pgokit("merge", "b.prof", "-o", "runs/deep/b.prof")


@pytest.fixture(params=[counters, compact, temporal, samples], ids=lambda make: make.__name__)
def files(request):
    """Fills the directory `runs`, and gives the profiles in it."""
    Path("runs/deep").mkdir(parents=True)
    request.param()
    found = sorted(str(p) for p in Path("runs").rglob("*.prof*") if p.suffix != ".proflayout")
    write("runs/README.md", "# Runs\n\nOf last night's training.\n")
    assert len(found) > 1
    return found


def answer(words, *inputs, **options):
    """The output, less what names or counts the input files."""
    text = pgokit(*words, *inputs, **options).stdout
    assert text
    if words[0] == "show" or "--json" not in words:
        return text
    fields = json.loads(text)
    for side in (fields, fields.get("old"), fields.get("new")):
        for key in ("profile", "path", "inputs", "base", "test"):
            if isinstance(side, dict):
                side.pop(key, None)
    return fields


def test_no_command_is_left_out():
    listed = pgokit("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = {line.split()[0] for line in listed.splitlines()}
    assert names - READ_NO_PROFILE == {"merge", "cov", "carry", *(w[0] for w in ALL.values())}


def test_carry_takes_the_same():
    def carried(*inputs, **options):
        pgokit("carry", *inputs, "--from=old", "--to=new", "-o", "carried", **options)
        return llvm("show", "--all-functions", "--counts", "carried").stdout

    for name, hash in ("old", 1), ("new", 2):
        write(name, map_of((b"", unit({"f": (hash, [Block([], [7], 0)])}))))
    for name, count in ("a", 10), ("b", 200):
        write(f"runs/{name}.proftext", instr.text([instr.Function("f", [count], 1)], "ir"))
    assert "[210]" in carried("runs") == carried("runs/a.proftext", "runs/b.proftext")
    assert "[230]" in carried("-f", "-", stdin="3,runs/a.proftext\nruns/b.proftext\n")


def test_cov_takes_the_same_beside_its_program():
    program("app", {"app.c": "int main(int n, char **v) {\n  while (n < 9)\n    n += n;\n"
                             "  return 0;\n}\n"}, "-noprofilelib", "-Wl,-u,__llvm_profile_runtime",
            pgokit("runtime-path").stdout.strip())
    files = ["runs/a.profraw", "runs/deep/b.profraw"]
    run("./app", env={"LLVM_PROFILE_FILE": files[0]})
    run("./app", 1, 2, env={"LLVM_PROFILE_FILE": files[1], "PGOKIT_PROFILE_FORMAT": "compact"})
    assert list(Path("runs/deep").glob("*.proflayout"))
    write("runs/README.md", "# Runs\n")
    for inputs, listed, count in [
            (["runs"], None, 6), (files, None, 6), (["-f", "-"], "\n".join(files), 6),
            ([files[0], f"--weighted-input=3,{files[1]}"], None, 10),
            (["-f", "-"], f"{files[0]}\n3,{files[1]}\n", 10),
            (["--weighted-input=2,runs"], None, 12)]:
        pgokit("merge", *inputs, "-o", "sum", stdin=listed)
        ours = lines("app", *inputs, stdin=listed)
        assert ours == lines("app", "sum") and ours["app.c"][3] == count, inputs


def test_one_profile_may_be_a_directory_many_files_or_a_list(files):
    pgokit("merge", "runs", "-o", "sum")
    listed = "".join(f"{path}\n" for path in files)
    for words in OF_ONE.values():
        expected = answer(words, "sum")
        assert answer(words, "runs") == expected, words
        assert answer(words, *files) == expected, words
        assert answer(words, "-f", "-", stdin=listed) == expected, words


def test_inputs_may_have_weights(files):
    inputs = [files[0], f"--weighted-input=3,{files[1]}"]
    pgokit("merge", *inputs, "-o", "sum")
    for words in OF_ONE.values():
        assert answer(words, *inputs) == answer(words, "sum"), words


def test_either_of_two_profiles_may_be_a_directory(files):
    pgokit("merge", "runs", "-o", "sum")
    for words in OF_TWO.values():
        assert answer(words, "runs", files[0]) == answer(words, "sum", files[0]), words
        assert answer(words, files[0], "runs") == answer(words, files[0], "sum"), words


def test_minimize_takes_the_same(files):
    assert answer(["minimize"], "runs") == answer(["minimize"], *files)
    weighted = answer(["minimize", "--json"], files[0], f"--weighted-input=3,{files[1]}")
    assert weighted == answer(["minimize", "--json"], "-f-", stdin=f"{files[0]}\n3,{files[1]}\n")
    assert weighted != answer(["minimize", "--json"], *files[:2])


def test_the_library_opens_a_directory(files):
    pgokit("merge", "runs", "-o", "sum")
    ours, expected = (run(BUILD / "tests/dump_profile", "file", path).stdout
                      for path in ("runs", "sum"))
    assert ours == expected != ""


def test_show_sums_memory_profiles():
    Path("runs").mkdir()
    for seed in range(2):
        write(f"runs/{seed}.yaml", heap.random_yaml(seed, 3))
    pgokit("merge", "runs", "--memprof-full-schema", "-o", "sum")
    assert answer(["show"], "runs") == answer(["show", "--memory"], "sum")


@pytest.mark.parametrize("mode, flag", [("debug-info", "--debug-info"),
                                        ("binary", "--binary-file")])
def test_raw_inputs_may_need_their_program(mode, flag):
    write("app.c", "int main(int n, char **v) { while (n < 500) n += n % 3 + 1; return 0; }")
    clang("-g", "-fprofile-generate", "-mllvm", "-disable-vp", "-mllvm",
          f"-profile-correlate={mode}", "app.c", "-o", "app")
    for words in [], ["one"]:
        run("./app", *words, env={"LLVM_PROFILE_FILE": f"runs/{len(words)}.profraw"})
    for source in "runs", "runs/0.profraw":
        pgokit("merge", source, flag, "app", "-o", "sum")
        for words in OF_ONE.values():
            assert answer(words, source, flag, "app") == answer(words, "sum"), words
        for words in OF_TWO.values():
            assert answer(words, source, source, flag, "app") == answer(words, "sum", "sum"), words
    assert "runs/" in answer(["minimize"], "runs", flag, "app")

    write("sampled", sample_profiles.PLAIN)
    for name, words in ALL.items():
        result = pgokit(*words, *["sampled"] * len(operands(name)), flag, "app", status=1)
        assert f"{flag} has no effect" in result.stderr


def test_a_sum_that_is_only_shown_says_nothing_of_its_version():
    write("runs/a.profraw", instr.raw([instr.Function("f", [1], 0x0fedcba987654321)], flags=0))
    assert "indexed version" in pgokit("merge", "runs", "-o", "sum").stderr
    assert pgokit("show", "runs").stderr == ""


@pytest.fixture
def runs():
    Path("runs/deep").mkdir(parents=True)
    counters()


def operands(name):
    return ["runs", "runs"] if name in OF_TWO else ["runs"]


@pytest.mark.parametrize("name", ALL)
def test_a_damaged_run_is_named(runs, name):
    write("runs/cut.profraw", Path("runs/a.profraw").read_bytes()[:150])
    result = pgokit(*ALL[name], *operands(name), status=0 if name == "check" else 1)
    assert "runs/cut.profraw" in result.stderr + result.stdout
    assert name == "minimize" or "--failure-mode" not in result.stderr


@pytest.mark.parametrize("name", ALL)
def test_the_output_replaces_no_run(runs, name):
    before = Path("runs/a.profraw").read_bytes()
    result = pgokit(*ALL[name], *operands(name), "-o", "runs/a.profraw", status=1)
    assert "would replace this input" in result.stderr
    assert Path("runs/a.profraw").read_bytes() == before


@pytest.mark.parametrize("name", ["show", "order", "overlap"])
def test_an_empty_directory_is_named(name):
    Path("runs").mkdir()
    assert "runs: there is no profile in it" in pgokit(name, *operands(name), status=1).stderr


@pytest.mark.parametrize("words", [["show", "runs"], ["show", "c.profraw", "c.profraw"],
                                   ["order", "runs"], ["overlap", "runs", "runs"]], ids=" ".join)
def test_llvms_names_take_only_what_llvm_takes(runs, words):
    for tool in (llvm, compat):
        assert tool(*words, status=1).stdout == ""
