"""`gen` by itself: known counts, the account, errors, and a profile that Clang uses."""
import hashlib
import json
import platform
import random
import re
from collections import Counter
from pathlib import Path

import pytest
from support.branches import LINES, OUTSIDE, PROBES, compile_program, mmap_line, script
from support.faults import change_while_it_runs
from support.tools import BUILD, clang, need, pgokit, run

needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="runs an x86-64 program")


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("lines") / "app", LINES)


@pytest.fixture(scope="module")
def probed(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("probes") / "app", PROBES)


def record(program, name="in.script", stacks=False, seed=1):
    samples = list(program.samples(program.walk(seed, 8000), period=5))
    Path(name).write_text(mmap_line(program) + script(samples, stacks))
    return samples


def gen(program, *words, **options):
    if not any(str(word).startswith("--binary=") for word in words):
        words = ("--binary", program.path, *words)
    return pgokit("gen", "--format=text", "-o", "out", *words, **options)


def profile(program, *words, **options):
    gen(program, *words, **options)
    return Path("out").read_text()


def heads(text):
    return {name: int(head) for name, head in re.findall(r"^(\w+):\d+:(\d+)$", text, re.M)}


@needs_x86
def test_entry_counts_of_a_real_run_are_exact(app):
    addresses = app.execute()
    samples = [(stack, branches[:1]) for stack, branches in app.samples(addresses, period=1)]
    Path("in.script").write_text(mmap_line(app) + script(samples))
    entries = Counter(addresses[1:])
    counted = heads(profile(app, "in.script"))
    assert (counted["work"], counted["unrolled"], counted["fib"]) == (1, 40, 4 * 9)
    assert counted["leaf"] == entries[app.symbols["leaf"]]
    assert "never" not in counted


@needs_x86
@pytest.mark.parametrize("build, flags, stacks", [("app", LINES, False), ("probed", PROBES, True)])
def test_clang_uses_the_profile_of_a_real_run(request, build, flags, stacks):
    program = request.getfixturevalue(build)
    samples = program.samples(program.execute(), period=3)
    Path("in.script").write_text(mmap_line(program) + script(samples, stacks))
    pgokit("gen", "--binary", program.path, "in.script", "-o", "app.prof")
    result = clang("-O2", *flags, "-fprofile-sample-use=app.prof", "-S", "-emit-llvm", "-o", "-",
                   program.path.with_suffix(".c"))
    assert result.stderr == ""

    def entry_count(function):
        node = re.search(rf"define .*@{function}\(.*!prof (!\d+)", result.stdout)[1]
        return int(re.search(rf'^{node} = !{{!"function_entry_count", i64 (-?\d+)', result.stdout,
                             re.M)[1])
    assert entry_count("unrolled") > 20 * entry_count("work") > 20 * entry_count("never")
    # The indirect call mostly reaches hop(), so it becomes a test and a direct call.
    assert re.search(r"icmp eq ptr %\w+, @hop", result.stdout)


@pytest.mark.parametrize("stacks", [False, True])
@pytest.mark.parametrize("build", ["app", "probed"])
def test_result_ignores_threads_order_and_division_into_files(request, build, stacks):
    program = request.getfixturevalue(build)
    samples = record(program, stacks=stacks) * 12
    for name, part in (("all", samples), ("a", samples[:999][::-1]), ("b", samples[999:])):
        Path(name).write_text(mmap_line(program) + script(part, stacks))
    expected = profile(program, "all", "-j1")
    assert profile(program, "all", "-j7") == expected
    assert profile(program, "--perfscript=b", "-", stdin=Path("a").read_text()) == expected


def test_machines_that_fill_up_lose_nothing(probed):
    """With 64 threads, each machine is drained after 65,536 steps. Every frame here is a new step,
    and each file is too short to share."""
    choose = random.Random(1)
    returns = [it.next for it in probed.code.values() if it.kind == "call"]
    samples = [(stack + choose.choices(returns, k=50), branches)
               for stack, branches in record(probed) * 12]
    names = [f"part{at}" for at in range(0, len(samples), 100)]
    events = mmap_line(probed)
    for name, at in zip(names, range(0, len(samples), 100)):
        Path(name).write_text(events + script(samples[at:at + 100], stacks=True))
    assert len(samples) * 45 > 2 * 65536
    words = [*names, "--skip-symbolization"]
    assert profile(probed, *words, "-j64") == profile(probed, *words, "-j1")


def test_recordings_with_and_without_stacks_do_not_mix(app):
    record(app, "a")
    record(app, "b", stacks=True)
    assert "b: some recordings have call stacks" in gen(app, "a", "b", status=1).stderr
    assert heads(profile(app, "a", "b", "--ignore-stack-samples"))["leaf"] > 0


def test_options_that_the_input_leaves_idle(app):
    record(app)
    assert "warning: --compress-recursion has no effect: the input has no call stacks" in \
        gen(app, "in.script", "--compress-recursion=1").stderr


def test_unsymbolized_contexts_of_probes_can_be_read_back(probed):
    record(probed, stacks=True)
    pgokit("gen", "--binary", probed.path, "in.script", "--skip-symbolization", "-o", "counts")
    assert profile(probed, "--up=counts") == profile(probed, "in.script")
    stderr = gen(probed, "--up=counts", "--use-dwarf-correlation", status=1).stderr
    assert "without --use-dwarf-correlation" in stderr


def test_unsymbolized_text_as_editors_save_it(app):
    record(app, stacks=True)
    pgokit("gen", "--binary", app.path, "in.script", "--skip-symbolization", "-o", "counts")
    text = Path("counts").read_bytes()
    Path("saved").write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b" \r\n\r\n").rstrip())
    assert profile(app, "--up=saved") == profile(app, "--up=counts")


def test_empty_unsymbolized_profile_is_named(app):
    record(app)
    pgokit("gen", "--binary", app.path, "in.script", "--skip-symbolization", "-o", "counts")
    Path("blank").write_text("\n")
    assert "blank: the file is empty" in gen(app, "--up=blank", status=1).stderr
    stderr = gen(app, "--up=counts", "--up=blank").stderr
    assert "blank: the file is empty" in stderr and "counts:" not in stderr


@pytest.mark.parametrize("text, message", [
    ("2\n10-20:1\n", "ends after line 2, before FIRST-LAST:COUNT"),
    ("1\n10-20:1\n", "before the number of branches"),
    ("1\n10->20:1\n0\n", "at line 2: 10->20:1: expected FIRST-LAST:COUNT"),
    ("0\n1\n10-20:1\n", "at line 3: 10-20:1: expected FROM->TO:COUNT"),
    ("[main @ foo]\n0\n0\n", "expected a context such as"),
    ("[main\n0\n0\n", "expected a closing bracket"),
    ("1\n10-20:1\n0\n[main]\n0\n0\n", "at line 4: [main]: expected a context for all counts"),
])
def test_bad_unsymbolized_profile(app, text, message):
    Path("counts").write_text(text)
    stderr = gen(app, "--up=counts", status=1).stderr
    assert "counts: Invalid raw profile" in stderr and message in stderr
    assert not Path("out").exists()


@pytest.mark.parametrize("words", ["in.script", "in.script --skip-symbolization",
                                   "--llvm-sample-profile=in.prof", "--show-disassembly-only"])
def test_a_binary_that_is_written_to_meanwhile_is_refused(app, words):
    record(app)
    Path("in.prof").write_text(profile(app, "in.script"))
    content = app.path.read_bytes()
    Path("app").write_bytes(content)
    assert "app: the file changed while it was read" in change_while_it_runs(
        f"gen --binary=app -o out -j1 {words}", "app", content, content + b"\0")


def test_counts_saturate(app):
    first, second = app.addresses("leaf")[:2]
    Path("counts").write_text(f"2\n{first:x}-{first:x}:{2**64 - 1}\n{first:x}-{second:x}:5\n0\n")
    assert profile(app, "--up=counts", "--use-offset=0").startswith(f"leaf:{2**64 - 1}:0\n")


def test_account_has_every_cause():
    Path("bare.s").write_text(".text\n.type bare,@function\nbare: nop; ret\n.size bare,2\n"
                              "label: nop; ret\n")
    clang("--target=x86_64-linux-gnu", "-c", "bare.s", "-o", "bare.o")
    program = compile_program("app", [*LINES, "bare.o"])
    hop, jump = program.symbols["hop"], program.addresses("hop", "jump")[0]
    leaf, bare, label = (program.symbols[name] for name in ("leaf", "bare", "label"))
    wide = next(address for address in program.addresses("hop")
                if program.code[address].next > address + 1)
    end = program.addresses("leaf", "return")[-1]
    ranges = {"used": (hop, jump, 9), "no_line_information": (bare, bare + 1, 2),
              "no_function": (label, label + 1, 3), "off_instruction_boundary": (wide + 1, jump, 4),
              "across_functions": (leaf, jump, 5), "impossible": (end, leaf, 6)}
    samples = [([OUTSIDE], [(last, OUTSIDE), (jump, first)])
               for first, last, times in ranges.values() for _ in range(times)]
    samples += [([OUTSIDE], [(OUTSIDE, OUTSIDE + 8)])] * 7 + [([64], [(32, 64)])] * 8
    Path("in.script").write_text(mmap_line(program) + script(samples))

    stderr = gen(program, "in.script", "--report=report.json", "--show-detailed-warning").stderr
    report = json.loads(Path("report.json").read_text())
    lost = {cause: times for cause, (_, _, times) in ranges.items() if cause != "used"}
    assert report["ranges"] == {"read": 29, "used": 9, "lost": lost}
    assert (report["samples"]["read"], report["samples"]["used"]) == (44, 9)
    lost.update(other_binary=7, no_mapping=8)
    assert {cause: n for cause, n in report["samples"]["lost"].items() if n} == lost
    assert set(report["remedies"]) == set(lost)
    assert "read 44 samples and used 9" in stderr
    assert "18.18%(8/44) of samples are at addresses that no mmap event covers: pass" in stderr
    assert f"[{leaf:8x},{jump:8x}]: Fall through range should not cross" in stderr
    assert len(re.findall(r"warning: \[", stderr)) == 5


def test_account_of_stacks(app):
    entry, inside = app.addresses("work")[0], app.addresses("work")[5]
    branches = [(app.addresses("hop", "jump")[0], inside), (OUTSIDE, app.symbols["hop"])]
    samples = [([entry], branches)] * 2 + [([inside, inside], branches)] * 3
    Path("in.script").write_text(mmap_line(app) + script(samples, stacks=True))
    stderr = gen(app, "in.script", "--report=report.json", "--show-detailed-warning").stderr
    report = json.loads(Path("report.json").read_text())
    assert (report["samples"]["lost"]["unreliable_stack"], report["truncated_stacks"]) == (2, 3)
    assert f"invalid return address at {inside:#x}" in stderr


def test_empty_result_is_an_error_that_lists_the_binaries(app):
    samples = [([OUTSIDE], [(OUTSIDE, OUTSIDE + 8)] * 2)] * 3
    Path("in.script").write_text(mmap_line(app) + script(samples))
    message = "has no samples: 3 of 3 samples are in another binary"
    stderr = gen(app, "in.script", "--report=report.json", status=1).stderr
    assert re.search(f"error: .*{message}.*/lib/libother.so \\(3 samples\\)", stderr)
    assert not Path("out").exists()
    assert json.loads(Path("report.json").read_text())["samples"]["used"] == 0

    stderr = run(BUILD / "compat" / "llvm-profgen", "--binary", app.path, "--perfscript=in.script",
                 "--format=text", "--output=out").stderr
    assert re.search(f"warning: .*{message}", stderr)
    assert Path("out").read_text() == ""
    assert heads(profile(app, "in.script", "--fill-zero-for-all-funcs"))["never"] == 0


def test_missing_debug_information_names_the_flag():
    program = compile_program("app", [])
    record(program)
    assert re.search("error: .*no line information.*compile with -g",
                     gen(program, "in.script", status=1).stderr)


@pytest.mark.parametrize("depth, status", [(4000, 0), (200_000, 1)])
def test_deeply_inlined_probes(depth, status):
    guid = ".quad " + str(int.from_bytes(hashlib.md5(b"_start").digest()[:8], "little"))
    program = compile_program("app", [], suffix=".s", source=f"""
        .globl _start; .type _start,@function; _start: jmp _start; .size _start,2
        .section .pseudo_probe_desc; {guid}, 7; .byte 6; .ascii "_start"
        .section .pseudo_probe
        .rept {depth}; {guid}; .byte 0, 1, 2; .endr
        {guid}; .byte 1, 0, 1, 0x80, 0
        """)
    start = program.symbols["_start"]
    Path("in.script").write_text(mmap_line(program) + script([([start], [(start, start)] * 3)]))
    stderr = gen(program, "in.script", status=status).stderr
    if status:
        assert "app: .pseudo_probe: calling contexts and inlined callees are nested" in stderr
    else:
        assert Path("out").read_text().count("2: _start:2") == depth


def test_split_debug_information(app):
    record(app)
    expected = profile(app, "in.script")
    program = compile_program("app", [*LINES, "-g", "-gsplit-dwarf"])
    record(program)
    assert profile(program, "in.script") == expected
    [dwo] = Path().glob("*.dwo")
    run(need("llvm-dwp-22"), dwo, "-o", "package")
    dwo.unlink()
    assert profile(program, "in.script", "--dwp=package") == expected
    assert re.search(f"error: .*{dwo.name} is missing", gen(program, "in.script", status=1).stderr)


@pytest.mark.parametrize("strip", ["--strip-debug", "--strip-all"])
@pytest.mark.parametrize("build", ["app", "probed"])
def test_debug_binary(request, build, strip):
    program, objcopy = request.getfixturevalue(build), need("llvm-objcopy-22")
    record(program, stacks=True)
    run(objcopy, strip, "--keep-section=.pseudo_probe", "--keep-section=.pseudo_probe_desc",
        program.path, "app")
    run(objcopy, "--only-keep-debug", "--compress-debug-sections", program.path, "debug")
    assert profile(program, "in.script", "--binary=app", "--debug-binary=debug") == \
        profile(program, "in.script")


@pytest.mark.parametrize("flags, difference", [(["-Wl,--build-id=0x12"], "build ids"),
                                               (["-O1", "-Wl,--build-id=none"], ".text sections")])
def test_debug_binary_of_another_build(flags, difference):
    program = compile_program("app", [*LINES, "-Wl,--build-id=0x34"])
    record(program)
    compile_program("other", [*LINES, *flags])
    gen(program, "in.script", "--debug-binary=other", status=int(difference != "build ids"))
    run(need("llvm-objcopy-22"), "--only-keep-debug", "other")
    message = f"other is from another build than app: their {difference} differ"
    assert message in gen(program, "in.script", "--debug-binary=other", status=1).stderr
    assert f"warning: {message}" in run(
        BUILD / "compat" / "llvm-profgen", "--binary=app", "--perfscript=in.script", "--output=out",
        "--debug-binary=other").stderr


@pytest.mark.parametrize("build", ["app", "probed"])
def test_the_preinliner_loses_no_count_of_a_recursive_context(request, build):
    program = request.getfixturevalue(build)
    record(program, stacks=True)

    def total(*words):
        text = profile(program, "in.script", "--gen-cs-nested-profile=0", "--compress-recursion=0",
                       *words)
        return sum(map(int, re.findall(r"^\[.*fib\]:(\d+):", text, re.M)))
    assert total("--sample-profile-hot-inline-threshold=0") == total("--csspgo-preinliner=0") > 0


def test_a_context_has_both_its_entries_and_its_lines(app):
    record(app, stacks=True)
    text = profile(app, "in.script", "--gen-cs-nested-profile=0", "--csspgo-preinliner=0",
                   "--csprof-merge-cold-context=0")
    heads = dict(re.findall(r"^\[(work:\S+ @ unrolled)\]:[1-9]\d*:(\d+)$", text, re.M))
    assert heads and "0" not in heads.values()


def test_package_without_split_units(app):
    record(app)
    assert "warning: package is not used" in gen(app, "in.script", "--dwp=package").stderr


@pytest.mark.parametrize("word", ["--output=./in.script", "--output=copy", "--report=in.script",
                                  "--report=out"])
def test_outputs_replace_no_input(app, word):
    record(app)
    Path("copy").write_bytes(app.path.read_bytes())
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert re.search("would replace this input|both name",
                     gen(app, "in.script", "--binary=copy", word, status=1).stderr)
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("size, base", [("4096", 0x213000), ("4k", 0x213000), ("65536", 0x210000),
                                        ("0x10000", 0x210000), ("64K", 0x210000), ("2M", 0x200000)])
def test_page_size_sets_the_base_of_offsets(size, base):
    program = compile_program("app", [*LINES, "-Wl,-z,max-page-size=65536,-Ttext=0x213400"],
                              "aarch64", "void _start(void) { for (;;); }")
    [loop] = program.addresses("_start", "jump")
    Path("in.script").write_text(script([([loop], [(loop, loop)] * 3)]))
    offset = loop - base
    assert profile(program, "in.script", "--skip-symbolization", f"--page-size={size}") == \
        f"1\n{offset:x}-{offset:x}:2\n1\n{offset:x}->{offset:x}:3\n"


@pytest.mark.parametrize("words, message", [
    ("", "Perf input file is missing"),
    ("absent", "Input perf file(absent) doesn't exist."),
    ("in.script --binary=absent", "Input binary(absent) doesn't exist."),
    ("in.script --up=in.script", "cannot be used together"),
    ("in.script --page-size=3000", "power of two"),
    ("in.script --page-size=big", "such as 65536"),
    ("in.script --compress-recursion=-2", "should >= -1"),
    ("in.script --csprof-max-cold-context-depth=0", "at least 1"),
    ("in.script --profile-summary-cutoff-hot=1000000", "exceeds the maximum cutoff"),
    ("in.script --show-source-locations", "should work together with"),
    ("in.script --use-md5", "-use-md5 is ignored. Specify --format=extbinary"),
    ("in.script --use-offset=0", "--use-offset has no effect"),
    ("in.script --ignore-stack-samples --compress-recursion=1", "the profile is to be flat"),
    ("in.script --trim-cold-profile --profile-summary-cold-count=9999999", "functions are cold"),
])
def test_bad_command_lines(app, words, message):
    record(app)
    assert message in gen(app, *words.split(), status=1).stderr
    assert not Path("out").exists()
