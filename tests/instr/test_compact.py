"""The compact format: what the runtime writes, and how merge and show read it."""
import json
import random
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

import pytest
from support.runtime import (BYTES, FRONT_END, IR, MCDC, TEMPORAL, VIRTUAL, VTABLES, Function,
                             actor, as_text, calls, environment, names, parse, play, plugin,
                             program, runs)
from support.tools import RELEASES, ROOT, llvm, need, pgokit

FIXTURE = ROOT / "tests" / "fixtures" / "compact-1"
COMPACT = {"PGOKIT_PROFILE_FORMAT": "compact"}


def merged(*words):
    result = pgokit("merge", "--text", *words)
    assert result.stderr == ""
    return result.stdout


def layouts(folder="."):
    return sorted(Path(folder).glob("*.proflayout"))


def in_both_formats(built, *scripts):
    for n, words in enumerate(scripts):
        play(built, *words, to=f"raw/{n}")
        play(built, *words, to=f"compact/{n}", **COMPACT)


@pytest.mark.parametrize("release, flags", [*((release, IR) for release in RELEASES),
                                            (22, FRONT_END), (22, MCDC), (22, BYTES)])
def test_compact_runs_mean_what_raw_ones_do(release, flags):
    library = plugin("first", *flags, release=release)
    in_both_formats(actor(*flags, release=release), ["work", "foreign", "choose=10"],
                    ["sizes", "late", "choose=11", f"plugin={library}"], [])
    assert len(layouts("compact")) == 2
    assert merged("compact") == merged("raw")
    view = "show", "--all-functions", "--counts", "--ic-targets", "--memop-sizes", "--binary-ids"
    assert pgokit(*view, "compact/1").stdout == pgokit(*view, "raw/1").stdout
    pgokit("merge", "--raw", "compact", "-o", "expanded")
    assert parse(as_text("expanded", release=release)) == parse(as_text("raw", release=release))


def test_vtables():
    in_both_formats(program(VIRTUAL, *VTABLES), [], [])
    ours = merged("--keep-vtable-symbols", "compact")
    assert ours == merged("--keep-vtable-symbols", "raw") and "_ZTV6Square:40" in ours
    pgokit("merge", "--raw", "compact", "-o", "expanded")
    assert as_text("--keep-vtable-symbols", "expanded") == as_text("--keep-vtable-symbols", "raw")


@pytest.mark.parametrize("flags", [TEMPORAL, (*TEMPORAL, "-mllvm", "-pgo-block-coverage")])
def test_temporal_traces(flags):
    in_both_formats(actor(*flags), ["work", "late"], ["late", f"plugin={plugin('first', *flags)}"])
    assert merged("compact") == merged("raw") and ":temporal_prof_traces" in merged("compact")
    view = "show", "--temporal-profile-traces"
    assert pgokit(*view, "compact/1").stdout == pgokit(*view, "raw/1").stdout
    assert "one temporal trace" in pgokit("merge", "--raw", "compact", "-o", "x", status=1).stderr


def test_correlation():
    built = actor(*MCDC, "-mllvm", "-profile-correlate=binary")
    in_both_formats(built, ["work"], ["work"])
    ours = merged(f"--binary-file={built}", "compact")
    assert ours == merged(f"--binary-file={built}", "raw")
    assert parse(ours)["work"].counters == [2000]


def test_a_pool_takes_fifty_runs_at_once():
    crowd = [subprocess.Popen([actor(), "work"], env=environment("a/%m.profraw", **COMPACT))
             for _ in range(50)]
    assert [process.wait() for process in crowd] == [0] * 50 and len(names("a")) == 2
    assert parse(merged("a"))["call"].sites == [{"target": 50000}]


def test_a_kill_while_appending_leaves_the_earlier_runs():
    # A run that lies within one page would be a single write.
    built = program("volatile int on = 1; void work(void) {}"
                    f"int main(void) {{ {'if (on) work();' * 2500} }}", *FRONT_END)
    play(built, to="%m.profraw", **COMPACT)
    for nth in 1, 2, 3:
        play([need("strace"), "-o/dev/null", f"-einject=pwritev:signal=KILL:when={nth}", built],
             to="%m.profraw", status=-9, **COMPACT)
        assert parse(merged("."))["work"].counters == [2500]
    play(built, to="%m.profraw", **COMPACT)
    pgokit("merge", "--raw", ".", "-o", "expanded")
    assert parse(as_text("expanded"))["work"].counters == [5000]


@pytest.mark.parametrize("cut", [slice(5), slice(20), slice(40), slice(-1), slice(-30)], ids=str)
def test_a_pool_that_was_cut_short_is_set_aside(cut):
    for _ in range(2):
        play(actor(), "work", to="%m.profraw", **COMPACT)
    [pool] = Path().glob("*.profraw")
    pool.write_bytes(pool.read_bytes()[cut])
    assert "is damaged" in play(actor(), "work", to="%m.profraw", complaint=True, **COMPACT).stderr
    assert parse(merged(pool))["work"].counters == [1000]


def test_a_link_to_a_run_finds_the_layout_beside_either():
    Path("link").symlink_to(FIXTURE / "run.profraw")
    assert merged("link") == merged(FIXTURE)
    Path("elsewhere").mkdir()
    Path("written").symlink_to("elsewhere/run")
    play(actor(), "work", to="written", **COMPACT)
    assert parse(merged("written"))["work"].counters == [1000]


def test_the_fixture_of_version_1():
    functions = parse(merged(FIXTURE))
    assert functions["triple"].counters == [300] and functions["unused"].counters == [0]
    assert functions["main"].sites == [{"triple": 300}]
    pgokit("merge", "--raw", FIXTURE, "-o", "expanded")
    assert parse(as_text("expanded")) == functions


@pytest.mark.parametrize("name, expected", [
    ("bitmaps", {"both": Function([400, 200, 200], [0b101]), "main": Function([2, 400]),
                 "unused": Function([0])}),
    ("bytes", {"both": Function([1, 1]), "main": Function([1, 1]), "unused": Function([0])})])
def test_the_other_fixtures_of_version_1(name, expected):
    """The values are those of compiler-rt for the same runs, less the one that became a gap."""
    fixture = FIXTURE.with_name(f"compact-1-{name}")
    [runs_file] = fixture.glob("*.profraw")
    assert runs_file.read_bytes().count(b"\xffpgogap\n") == (name == "bitmaps")
    assert parse(merged(fixture)) == expected
    assert (":single_byte_coverage" in merged(fixture)) == (name == "bytes")
    pgokit("merge", "--raw", fixture, "-o", "expanded")
    assert parse(as_text("expanded")) == expected


def test_layouts_are_not_inputs():
    shutil.copytree(FIXTURE, "a")
    [layout] = layouts("a")
    assert merged(*Path("a").iterdir()) == merged("a")
    assert "holds no counts" in pgokit("show", layout, status=1).stderr
    pgokit("merge", "--consume", "--max-skipped=0", "--report=report", "a", "-o", "merged")
    assert names("a") == [layout.name]
    [entry] = json.loads(Path("report").read_text())["inputs"]
    assert (entry["format"], entry["version"]) == ("compact", 1)


def test_files_that_the_runtime_set_aside_do_not_fail_a_merge():
    play(actor(), "work", to="a/%m.profraw")
    pool = Path("a", names("a")[0])
    pool.write_bytes(pool.read_bytes()[:500])
    play(actor(), "work", to="a/%m.profraw", complaint=True)
    result = pgokit("merge", "--text", "a")
    assert "damaged" in result.stderr and parse(result.stdout)["work"].counters == [1000]


@pytest.mark.parametrize("command", [["show"], ["merge", "--text", "-j1", FIXTURE]])
def test_a_missing_layout_is_named(command):
    Path("a").mkdir()
    shutil.copy(FIXTURE / "run.profraw", "a")
    said = pgokit(*command, "a/run.profraw", status=1).stderr
    assert f"a/run.profraw: its layout file a/{layouts(FIXTURE)[0].name} is missing" in said


@pytest.mark.parametrize("to", ["p.profraw", "%m%c.profraw"])
def test_raw_output_drops_what_a_killed_writer_left_for_older_llvm(to):
    built, variables = actor(release=14), {"__LLVM_PROFILE_RT_INIT_ONCE": "1"}
    play(built, "work", "sizes", to=f"runs/{to}", **variables)
    nth = 2 if to == "p.profraw" else 3
    play([need("strace"), "-o/dev/null", f"-einject=pwritev:signal=KILL:when={nth}", built], "late",
         to=f"runs/{to}", status=-9, **variables)
    llvm("merge", "runs", "-o", "x", release=14, status=1)
    pgokit("merge", "--raw", "runs", "runs", "-o", "whole")
    assert calls("whole", release=14) == runs(2)


@pytest.mark.parametrize("form", ["raw", "compact"])
def test_raw_output_of_programs_without_functions(form):
    play(program("int main(void) { return 0; }"), to="runs/idle", PGOKIT_PROFILE_FORMAT=form)
    pgokit("merge", "--raw", "runs", "-o", "alone")
    assert pgokit("merge", "alone", "-o", "x").stderr == ""
    play(actor(release=14), "work", to="runs/busy")
    pgokit("merge", "--raw", "runs", "-o", "both")
    assert Path("both").read_bytes() == Path("runs/busy").read_bytes()


def test_raw_output_refuses_what_it_cannot_honour():
    in_both_formats(actor(), ["work"])
    play(actor(*FRONT_END), to="other")
    llvm("merge", "raw", "-o", "indexed")
    for words, reason in [(["--sparse"], "as they are"), (["--function=x"], "as they are"),
                          (["--weighted-input=2,raw"], "cannot weight"), (["other"], "differ in"),
                          (["indexed"], "this one is indexed")]:
        assert reason in pgokit("merge", "--raw", "compact", *words, "-o", "x", status=1).stderr
    assert "x" not in names()
    pgokit("merge", "--raw", "compact", "raw", "-o", "x")
    assert calls("x") == runs(2)


def seal(magic, layout, payload, version=1):
    checked = struct.pack("<QQ", layout, len(payload)) + payload
    return magic + struct.pack("<II", version, zlib.crc32(checked)) + checked


def outcomes(count):
    """What became of the inputs in the folders 0, 1 and so on."""
    pgokit("merge", "--failure-mode=warn", "--report=report", "-o", "merged", FIXTURE,
           *range(count))
    return json.loads(Path("report").read_text())["inputs"][1:]


def write_pairs(pairs):
    for n, (run, layout) in enumerate(pairs):
        Path(str(n)).mkdir()
        Path(str(n), "run").write_bytes(run)
        Path(str(n), layouts(FIXTURE)[0].name).write_bytes(layout)
    return len(pairs)


def test_every_cut_and_every_flipped_byte_is_refused():
    run, layout = (FIXTURE / "run.profraw").read_bytes(), layouts(FIXTURE)[0].read_bytes()

    def spoilt(data):
        return [data[:n] for n in range(1, len(data))] + \
               [data[:n] + bytes([data[n] ^ 1]) + data[n + 1:] for n in range(len(data))]

    count = write_pairs([(bad, layout) for bad in spoilt(run)] +
                        [(run, bad) for bad in spoilt(layout)[::7]])
    results = outcomes(count)
    assert len(results) == count and all(r["status"] != "merged" for r in results)


def test_a_newer_version_is_refused_by_number():
    Path("run").write_bytes(seal(b"\xffpgorun\n", 1, b"\0\0\0", version=2))
    assert "has version 2" in pgokit("show", "run", status=1).stderr


def test_nonsense_with_a_right_checksum_never_crashes():
    run, layout = (FIXTURE / "run.profraw").read_bytes(), layouts(FIXTURE)[0].read_bytes()
    chance = random.Random(3)

    def mutated(entry):
        payload = bytearray(entry[32:])
        payload[chance.randrange(len(payload))] = chance.choice([0, 1, 2, 9, 127, 128, 255])
        return seal(entry[:8], struct.unpack_from("<Q", entry, 16)[0], bytes(payload))

    count = write_pairs([(mutated(run), layout) for _ in range(100)] +
                        [(run, mutated(layout)) for _ in range(300)])
    assert {"merged", "skipped"} <= {result["status"] for result in outcomes(count)}
    for n in range(count):
        pgokit("show", "--all-functions", "--ic-targets", f"{n}/run", status=None)
