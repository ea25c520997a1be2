"""Programs of which only some objects are correlated, and merges that name several programs."""
import shutil
import struct
from pathlib import Path

import pytest

from support import instr
from support.runtime import ARCHIVE
from support.tools import RELEASES, clang, compat, llvm, need, pgokit, run

FLAGS = {"debug-info": "--debug-info", "binary": "--binary-file"}
FRONT_END = ["-fprofile-instr-generate"]
IR = ["-fprofile-generate", "-mllvm", "-pgo-instrument-entry"]
MCDC = [*FRONT_END, "-fcoverage-mapping", "-fcoverage-mcdc"]
NO_ID = ["-Wl,--build-id=none"]

MAIN = """int part(int), last(int);
int (*volatile step)(int) = part;
int main(void) { int s = 0; for (int i = 0; i < 7; i++) s += step(i); return last(s) == 0; }
"""
PART = "int part(int x) { return x > 2 && x < 6 ? x : 1; } int idle(void) { return 0; }"
LAST = "int last(int x) { return x > 2 || x < -9; }"
CALLS = {"main": 1, "part": 7, "idle": 0, "last": 1}


def switches(mode, release=22):
    if mode is None:
        return []
    switch = "-debug-info-correlate" if release < 18 else f"-profile-correlate={mode}"
    return ["-g", "-mllvm", switch, "-mllvm", "-disable-vp"]


def build(name, modes, flags=FRONT_END, link=(), release=22, sources=(MAIN, PART, LAST)):
    """Builds NAME with a mode, or a list of switches, for each source. Its run writes NAME.raw."""
    objects = [f"{name}{i}.o" for i in range(len(sources))]
    for source, mode, output in zip(sources, modes, objects):
        own = mode if isinstance(mode, list) else switches(mode, release)
        clang(*flags, *own, "-fPIC", "-c", instr.write(f"{output}.c", source), "-o", output,
              release=release)
    clang(*flags, *objects, *link, "-o", name, release=release)
    if "-shared" not in link:
        run(f"./{name}", env={"LLVM_PROFILE_FILE": f"{name}.raw"})
    return f"{name}.raw"


def text_of(*words, tool=pgokit):
    return tool("merge", "--text", "-o", "-", *words).stdout


def refusal(*words):
    return pgokit("merge", "--text", "-o", "-", *words, status=1).stderr


def calls(text):
    return {f.name: f.counts[0] for f in instr.parse(text)}


@pytest.mark.parametrize("link", [["-Wl,--build-id"], NO_ID])
@pytest.mark.parametrize("flags", [FRONT_END, IR])
@pytest.mark.parametrize("modes", [(None, "debug-info", None), ("binary", None, "binary"),
                                   ("debug-info", None, "binary")])
def test_no_function_is_lost(modes, flags, link):
    raw = build("app", modes, flags, link)
    for mode in set(modes) - {None}:
        assert calls(text_of(f"{FLAGS[mode]}=app", raw)) == CALLS
        assert calls(text_of(f"{FLAGS[mode]}=app", raw, tool=compat)) == CALLS


def test_threads_share_a_large_unit():
    """Its entries take 750 KB, and one function's more than a thread takes at a time."""
    def function(i):
        members = ",".join(f"m{m}" for m in range(45_000 if i == 100 else 150))
        return f"void f{i}(void) {{ static struct {{ char {members}; }} s; s.m0++; }}"

    steps = "".join(f"repeat(f{i}, {i});" for i in range(200))
    source = "\n".join([*map(function, range(200)),
                        "void repeat(void (*f)(void), int times) { while (times--) f(); }",
                        f"void all(void) {{ {steps} }}"])
    raw = build("app", ["debug-info"] * 2, sources=[source, "void all(); int main() { all(); }"])
    texts = {text_of("--debug-info=app", f"-j{threads}", raw) for threads in (1, 2, 7)}
    assert len(texts) == 1
    assert calls(texts.pop()) == {"main": 1, "all": 1, "repeat": 200,
                                  **{f"f{i}": i for i in range(200)}}


@pytest.mark.parametrize("flags, mode", [
    (MCDC, "binary"), ([*IR, "-mllvm", "-pgo-block-coverage"], "debug-info"),
    ([*IR, "-mllvm", "-pgo-block-coverage", "-mllvm", "-pgo-temporal-instrumentation"], "binary"),
    ([*IR, "-mllvm", "-pgo-temporal-instrumentation"], "debug-info")])
def test_result_is_that_of_an_ordinary_build(flags, mode):
    raw = build("app", (None, mode, None), flags)
    assert text_of(f"{FLAGS[mode]}=app", raw) == text_of(build("whole", [None] * 3, flags),
                                                         tool=llvm)
    assert "--debug-info or --binary-file" in refusal(raw)


@pytest.mark.parametrize("mode", FLAGS)
def test_a_call_names_its_correlated_target(mode):
    own = ["-g", "-mllvm", f"-profile-correlate={mode}"]
    raw = build("app", (None, own, None), IR)
    main, = (f for f in instr.parse(text_of(f"{FLAGS[mode]}=app", raw)) if f.name == "main")
    assert [dict(site) for site in main.calls] == [{"part": 7}]


@pytest.mark.parametrize("modes", [(None, "debug-info", None), ("binary", None, "debug-info")])
def test_check_sees_every_function_of_the_build(modes):
    build("app", modes)
    raw = build("whole", [None] * 3)
    ours, whole = (pgokit("check", raw, f"--binary={name}").stdout for name in ("app", "whole"))
    assert ours.replace("app", "whole") == whole


@pytest.mark.parametrize("release", [r for r in RELEASES if r >= 14])
def test_the_first_object_may_be_the_correlated_one(release):
    """It then decides the file's flag, for which some runtimes leave out all records."""
    raw = build("app", ("debug-info", None, None), IR, release=release, sources=(PART, MAIN, LAST))
    text = text_of("--debug-info=app", raw, raw)
    assert calls(text) == {name: 2 * count for name, count in CALLS.items()}
    main, = (f for f in instr.parse(text) if f.name == "main")
    assert [sum(count for _, count in site) for site in main.calls] == [14]


def test_ordinary_records_need_more_than_debug_information():
    raw = build("app", ("debug-info", None, None), IR, release=14)
    run(need("objcopy"), "--only-keep-debug", "app", "app.debug")
    assert "give the whole program" in refusal("--debug-info=app.debug", raw)
    raw = build("new", (None, "debug-info", None))
    run(need("objcopy"), "--only-keep-debug", "new", "new.debug")
    assert calls(text_of("--debug-info=new.debug", raw)) == CALLS


def test_a_partly_correlated_profile_needs_its_program():
    raw = build("app", (None, "binary", None))
    assert "no record describes counter" in refusal(raw)
    assert "records are in the executable" in pgokit("show", raw).stderr
    build("other", ("binary", None, None))
    assert "give the program that wrote it" in refusal("--binary-file=other", raw)
    assert text_of(raw, tool=compat) == text_of(raw, tool=llvm)
    assert "no record describes" in compat("merge", "--consume", raw, "-o", "out", status=1).stderr
    assert Path(raw).exists()


def test_a_partly_correlated_program_is_looked_up():
    raw = build("app", (None, "binary", None), link=["-Wl,--build-id=0x12345678"])
    instr.write("symbols/.build-id/12/345678.debug", Path("app").read_bytes())
    ordinary = build("whole", [None] * 3)
    text = text_of("--correlate=binary", "--debug-file-directory=symbols", raw, ordinary)
    assert calls(text) == {name: 2 * count for name, count in CALLS.items()}


def test_a_function_without_debug_information_is_reported():
    """No tool could name its counts, and Clang itself generates such functions."""
    sources = (MAIN, PART, f"__attribute__((nodebug)) {LAST}")
    raw = build("app", ["debug-info"] * 3, IR, sources=sources)
    result = pgokit("merge", "--text", "-o", "-", "--debug-info=app", raw)
    assert calls(result.stdout) == {"main": 1, "part": 7, "idle": 0}
    assert "app: functions ran that have no debug information" in result.stderr
    pgokit("merge", "--consume", "-o", "out", "--debug-info=app", raw, status=1)
    assert Path(raw).exists()
    raw = build("app", ["debug-info"] * 3, IR)
    assert pgokit("merge", "-o", "out", "--debug-info=app", raw).stderr == ""


def test_descriptions_that_were_stripped_are_missed():
    raw = build("app", ("binary", "debug-info", None))
    run(need("objcopy"), "--strip-debug", "app")
    assert "as it was before stripping" in refusal("--binary-file=app", raw)


@pytest.mark.parametrize("link", [["-Wl,--build-id"], NO_ID])
def test_a_file_that_lacks_the_counters_is_refused(link):
    """A runtime may write only the counters that its records describe."""
    data = bytearray(Path(build("app", (None, None, "binary"), link=link)).read_bytes())
    ids, records, _, counters = struct.unpack_from("<4Q", data, 16)
    end, lost = 128 + ids + 64 * records + 8 * counters, 3
    struct.pack_into("<Q", data, 40, counters - lost)
    instr.write("cut", bytes(data[:end - 8 * lost] + data[end:]))
    assert "it lacks the counters of last" in refusal("--binary-file=app", "cut")


@pytest.mark.parametrize("to", ["raw", "compact"])
def test_our_runtime(to):
    build("app", ("debug-info", None, None), IR, link=["-u__llvm_profile_runtime", ARCHIVE])
    run("./app", env={"LLVM_PROFILE_FILE": "runs/a", "PGOKIT_PROFILE_FORMAT": to})
    assert calls(text_of("--debug-info=app", "runs")) == CALLS


@pytest.mark.parametrize("release", [r for r in RELEASES if r >= 18])
@pytest.mark.parametrize("mode", FLAGS)
def test_bitmaps_are_kept_or_the_profile_is_refused(mode, release):
    raw = build("app", [mode] * 3, MCDC, release=release)
    if mode == "debug-info" and release < 23:
        assert "MC/DC bitmaps, which would be lost" in refusal("--debug-info=app", raw)
        assert calls(text_of("--debug-info=app", raw, tool=compat)) == CALLS
        return
    text = text_of(f"{FLAGS[mode]}=app", raw)
    assert text == text_of(build("whole", [None] * 3, MCDC, release=release))
    part, = (f for f in instr.parse(text) if f.name == "part")
    assert sum(bin(byte).count("1") for byte in part.bitmap) == 3  # its three test vectors


def single(name, mode, link, body="return 0;"):
    source = f"int {name}(int x) {{ {body} }} int main(void) {{ return {name}(0) + {name}(0); }}"
    return build(name, [mode], link=link, sources=[source])


@pytest.mark.parametrize("tool", [pgokit, compat])
@pytest.mark.parametrize("mode", FLAGS)
@pytest.mark.parametrize("link, body", [(["-Wl,--build-id"], "return 0;"),
                                        (NO_ID, "return x ? 1 : 0;")])
def test_each_profile_finds_its_program(tool, mode, link, body):
    one, two = single("one", mode, link), single("two", mode, link, body)
    for order in (["one", "two"], ["two", "one"]):
        words = [f"{FLAGS[mode]}={name}" for name in order]
        assert calls(text_of(*words, one, two, two, tool=tool)) == {"main": 3, "one": 2, "two": 4}
    stranger = single("three", mode, link, "return x ? x > 3 ? 1 : 2 : 0;")
    error = refusal(*words, stranger)
    assert "one did not write it" in error and "two did not write it" in error


@pytest.mark.parametrize("mode", FLAGS)
def test_each_module_finds_its_program(mode):
    build("libpart.so", [mode], link=["-shared", *NO_ID], sources=[PART])
    raw = build("app", [mode, None], link=["./libpart.so", *NO_ID], sources=[MAIN, LAST])
    assert calls(text_of(f"{FLAGS[mode]}=app", f"{FLAGS[mode]}=libpart.so", raw)) == CALLS
    assert "app did not write it" in refusal(f"{FLAGS[mode]}=app", raw)


@pytest.mark.parametrize("link", [NO_ID, ["-Wl,--build-id=0x1234"]])
def test_programs_that_cannot_be_told_apart_are_refused(link):
    one, _ = single("one", "binary", link), single("two", "binary", link)
    error = refusal("--binary-file=one", "--binary-file=two", one)
    assert "either of one and two" in error and "--build-id" in error
    shutil.copy("one", "copy")
    assert calls(text_of("--binary-file=one", "--binary-file=copy", one)) == {"main": 1, "one": 2}


def test_every_named_program_is_read():
    one = single("one", "debug-info", [])
    assert "absent" in refusal("--debug-info=absent", "--debug-info=one", one)
    single("two", "debug-info", [])
    both = ["show", "--debug-info=one", "--debug-info=two"]
    assert pgokit(*both, "--show-prof-sym-list").stdout == (
        "one:\nmain\none\nFound 2 functions\ntwo:\nmain\ntwo\nFound 2 functions\n")
    yaml = "--show-format=yaml"
    assert pgokit(*both, yaml).stdout == "".join(llvm("show", flag, yaml).stdout
                                                 for flag in both[1:])
    pgokit(*both, "-o", "two", status=1)
    pgokit("merge", *both[1:], one, "-o", "one", status=1)
