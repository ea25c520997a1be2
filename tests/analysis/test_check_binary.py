"""`check --binary` on real builds, and the cure that it prints."""
import re
import shlex
from pathlib import Path

import pytest
from support import instr
from support.answers import ask, ir_profile, names
from support.branches import LINES, PROBES, compile_program
from support.faults import change_while_it_runs
from support.instr import Function
from support.tools import clang, pgokit, run, shared

SOURCE = """#define APART __attribute__((noinline))
volatile int sink;
static APART int odd(int x) {
    if (x % 7)
        sink = x;
    return x * 3;
}
static APART int even(int x) { return x / 2; }
int (*volatile steps[])(int) = {odd, even};
APART int edited(int x) {
    sink = 1;
    sink = steps[x % 50 == 0](x);
    /* here */
    sink = even(x);

    sink = odd(x);
    return sink;
}
APART int dropped(int x) { return sink = x; }
int main(void) {
    for (int i = 0; i < 1000; i++) {
        edited(i);
        dropped(i);
    }
    return 0;
}
"""
EDITED = (SOURCE.replace("/* here */", "if (sink > x)\n        sink = 4;\n")
          .replace("APART int dropped", "//").replace("dropped(i)", "sink = i"))
KINDS = {"ir": "-fprofile-generate", "front-end": "-fprofile-instr-generate"}


def build(flags, path="app.c", source=SOURCE, output="app"):
    clang("-O2", *flags, instr.write(path, source), "-o", output)
    return output


def train(flags, path="app.c", output="app.profdata"):
    run(f"./{build(flags, path)}", env={"LLVM_PROFILE_FILE": "app.profraw"})
    pgokit("merge", "app.profraw", "-o", output)
    return output


def cure(*words):
    """Runs the command that `check` prints."""
    command = pgokit("check", *words).stdout.split("\n  pgokit ")[1]
    pgokit(*shlex.split(command.replace("\\\n", "")))


@pytest.mark.parametrize("command", ["check", "report --json"])
def test_a_build_that_is_written_to_meanwhile_is_refused(command):
    content = Path(build(["-g", KINDS["ir"]])).read_bytes()
    instr.write("in", ":ir\nmain\n1\n1\n1\n")
    assert "app: the file changed while it was read" in change_while_it_runs(
        f"{command} --binary=app in", "app", content, content + b"\0")


@pytest.mark.parametrize("kind", KINDS)
def test_changed_and_gone_functions_are_weighed_by_their_counts(kind):
    profile = train([KINDS[kind]])
    assert ask("check", profile, "--binary=app", "--min-match=100")["matched_share"] == 1
    totals = {name: sum(counts) for name, counts in instr.counts(profile).items()}
    changed, gone = (totals[name] / sum(totals.values()) for name in ("edited", "dropped"))
    words = [profile, "--binary", build([KINDS[kind]], source=EDITED)]
    answer = ask("check", *words)
    assert (names(answer["changed"]), names(answer["gone"])) == (["edited"], ["dropped"])
    assert [answer[f"{key}_share"] for key in ("matched", "changed", "moved", "gone")] == (
        pytest.approx([1 - changed - gone, changed, 0, gone]))
    matched = answer["matched_share"] * 100
    pgokit("check", *words, f"--min-match={matched - 0.1}%")
    assert "falls short" in pgokit("check", *words, f"--min-match={matched + 0.1}", status=3).stdout
    other = build([KINDS["ir" if kind == "front-end" else "front-end"]])
    assert f"kind {kind}" in pgokit("check", profile, "--binary", other, status=1).stderr


@pytest.mark.parametrize("flags, new_path", [
    (["-fprofile-generate"], "it's src/app.c"),
    (["-fprofile-generate", "-funique-internal-linkage-names"], "src/app.c"),
    (["-fprofile-instr-generate"], "src/renamed.c"),
])
def test_the_cured_profile_compiles_like_one_trained_in_place(flags, new_path):
    stale, fresh = train(flags), train(flags, new_path, "fresh.profdata")
    answer = ask("check", stale, "--binary=app")
    assert [row["cause"] for row in answer["moved"]] == ["path", "path"]
    assert answer["matched_share"] < 0.7 and answer["cured_share"] == 1
    cure(stale, "--binary=app")
    assert ask("check", "cured.profdata", "--binary=app")["matched_share"] == 1
    objects = [Path(build([f"-fprofile-use={profile}", "-c", *flags[1:]], new_path)).read_bytes()
               for profile in ("cured.profdata", fresh, stale)]
    assert objects[0] == objects[1] != objects[2]


@pytest.mark.parametrize("flags", [
    ["-s"], ["-c"], ["-g", "-mllvm", "-profile-correlate=debug-info", "-mllvm", "-disable-vp"],
    ["-mllvm", "-profile-correlate=binary"], ["-mllvm", "-pgo-temporal-instrumentation"],
    ["-c", "--target=i386-linux-gnu"], ["-c", "--target=powerpc64-linux-gnu"],
], ids=" ".join)
def test_other_instrumented_builds(flags):
    profile = train(["-fprofile-generate"])
    answer = ask("check", profile, "--binary", build(["-fprofile-generate", *flags], source=EDITED))
    assert (names(answer["changed"]), names(answer["gone"])) == (["edited"], ["dropped"])


def test_a_windows_build():
    profile, target = train(["-fprofile-generate"]), "--target=x86_64-windows-gnu"
    # The markers that the runtime puts around the sections.
    markers = "int __llvm_profile_runtime, __main, __llvm_profile_instrument_target;\n" + "".join(
        f'char {name}{end}[{size}] __attribute__((section(".{name}${end}"))) = {{0}};\n'
        for name, size in (("lprfd", 64), ("lprfn", 1)) for end in "AZ")
    clang(target, "-fuse-ld=lld", "-nostdlib", "-Wl,-e,main", "-o", "app.exe",
          build([target, "-c"], "markers.c", markers, "markers.o"),
          build([target, "-c", "-fprofile-generate"], source=EDITED, output="app.o"))
    answer = ask("check", profile, "--binary=app.exe")
    assert (names(answer["changed"]), names(answer["gone"])) == (["edited"], ["dropped"])


def test_builds_of_every_release():
    programs = sorted(shared("data/versions").glob("*/corr-*.elf"))
    assert programs
    for program in programs:
        assert ask("check", program.with_suffix(".proftext"), "--binary", program)[
            "matched_share"] == 1


def test_context_sensitive_builds():
    first = train(["-fprofile-generate"], output="first.profdata")
    second = train([f"-fprofile-use={first}", "-fcs-profile-generate"])
    assert ask("check", second, "--binary=app")["matched_share"] == 1
    pgokit("merge", first, second, "-o", "both")
    assert "--cs" in pgokit("check", "both", "--binary=app", status=1).stderr
    assert ask("check", "both", "--binary=app", "--cs")["matched_share"] == 1


def test_directories_get_one_rule_unless_a_file_stayed():
    paths = ["new/lib/a.c", "new/lib/sub/b.c", "new/lib/c.c", "old/lib/stayed.c"]
    binaries = []
    for number, path in enumerate(paths):
        source = "static int init(void) { return 1; }\nvoid *keep = init;\n"
        binaries += ["--binary", build(["-fprofile-generate", "-c"], path, source, f"{number}.o")]
    (shape,) = {f.hash for f in instr.merged(train(["-fprofile-generate"])) if "even" in f.name}
    functions = [Function(path.replace("new", "old") + ";init", [9 - i], shape)
                 for i, path in enumerate(paths)]
    assert ask("check", ir_profile("p", *functions[:3]), *binaries)["remap_paths"] == ["old/=new/"]
    assert len(ask("check", ir_profile("p", *functions), *binaries)["remap_paths"]) == 3
    cure("p", *binaries)
    assert ask("check", "cured.profdata", *binaries)["matched_share"] == 1


def test_other_ways_to_move():
    source = SOURCE.replace("/* here */", "".join(f"if (x & {n}) sink++;" for n in (1, 2, 4)))
    run(f"./{build(['-fprofile-generate'], source=source)}", env={"LLVM_PROFILE_FILE": "p"})
    source = source.replace("edited", "polished").replace("static APART int odd", "APART int odd")
    answer = ask("check", "p", "--binary", build(["-fprofile-generate"], source=source))
    assert {(row["cause"], row["now"]) for row in answer["moved"]} == {
        ("renamed", "polished"), ("linkage", "odd")}
    assert answer["remap_paths"] == []


def sampled(flags):
    """A profile in which every instruction has the same number of samples."""
    program = compile_program("app", [*flags, "-Wl,-e,main"], source=SOURCE)
    ranges = "".join(f"{address:x}-{address:x}:50\n" for address in program.code)
    calls = [f"{address:x}->{it.target:x}:50\n" for address, it in program.code.items()
             if it.kind == "call" and it.target]
    instr.write("ranges", f"{len(program.code)}\n{ranges}{len(calls)}\n{''.join(calls)}")
    pgokit("gen", "--binary=app", "--unsymbolized-profile=ranges", "--use-offset=0", "-o", "prof")
    return "prof"


def test_samples_against_probes():
    profile = sampled(PROBES)
    assert ask("check", profile, "--binary=app")["matched_share"] == 1
    answer = ask("check", profile, "--binary", build(PROBES, source=EDITED))
    assert "edited" in names(answer["changed"]) and names(answer["gone"]) == ["dropped"]
    answer = ask("check", profile, "--binary", build(PROBES, "src/app.c"))
    assert len(answer["moved"]) == 2 and answer["cured_share"] == 1
    cure(profile, "--binary=app")
    assert ask("check", "cured.prof", "--binary=app")["matched_share"] == 1
    assert "no pseudo probes" in pgokit("check", profile, "--binary", build(LINES), status=1).stderr


def test_samples_against_lines():
    profile = sampled(LINES)
    pgokit("merge", "--use-md5", profile, "-o", "md5.prof")
    # Neither lines above a function nor other optimization changes its line offsets.
    build([*LINES, "-O1"], source="\n\n" + SOURCE.replace("__attribute__((noinline))", ""))
    for form in (profile, "md5.prof"):
        assert ask("check", form, "--binary=app")["matched_share"] == 1
    answer = ask("check", profile, "--binary", build(LINES, source=EDITED))
    assert [(r["name"], r["line"], r["shift"]) for r in answer["changed"]] == [("edited", 4, 2)]
    assert names(answer["gone"]) == ["dropped"]
    assert re.search(r"edited: from line \+4 on, its code is 2 lines further down",
                     pgokit("check", profile, "--binary=app").stdout)
    instr.write("far.prof", "edited:900:1\n 700: 400\n 900: 500\n")
    assert ask("check", "far.prof", "--binary=app")["changed"][0]["cause"] == "lines-missing"


def test_functions_of_a_missing_dwo_file_are_not_called_gone():
    profile = sampled(LINES)
    instr.write("idle.c", "int idle(int x) { return x + 1; }\n")
    clang("-O2", *LINES, "-gsplit-dwarf", "-c", instr.write("app.c", SOURCE), "idle.c")
    clang("app.o", "idle.o", "-o", "app")
    Path("idle.dwo").unlink()
    assert ask("check", profile, "--binary=app")["matched_share"] == 1
    clang("app.o", "-o", "app")
    Path("app.dwo").unlink()
    result = pgokit("check", profile, "--binary=app", status=1)
    assert result.stdout == "" and "app.dwo is absent or from another build" in result.stderr


def test_a_build_of_the_wrong_sort_is_an_error():
    build([])
    ir_profile("p", Function("main", [1]))
    assert "-fprofile-generate" in pgokit("check", "p", "--binary=app", status=1).stderr
    instr.write("s", "main:1:1\n 1: 1\n")
    assert "no debug information" in pgokit("check", "s", "--binary=app", status=1).stderr


def test_the_older_spelling_of_static_functions_still_matches():
    text = pgokit("merge", "--text", train(["-fprofile-generate"])).stdout
    old = instr.write("old.proftext", text.replace("app.c;", "app.c:"))
    assert old.read_text() != text and ask("check", old, "--binary=app")["matched_share"] == 1
