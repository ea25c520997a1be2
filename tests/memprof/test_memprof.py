"""MemProf profiles: raw, YAML and indexed, held against LLVM and Clang."""
import itertools
import re
import struct

import pytest
from support import heap, instr
from support.tools import clang, compat, llvm, pgokit, run, shared

FIXED = ["-no-pie", "-Wl,-z,noseparate-code"]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A folder with a program, and raw profiles of it that differ in their contexts and dumps."""
    folder = tmp_path_factory.mktemp("heap")
    record = heap.build(folder, "prog", *FIXED)
    for count in 1, 2, 3:
        record(f"{count}.raw", *"xy"[:count - 1])
    return folder


def shown(tool, *words, **options):
    """LLVM prints the address of its own copy of a histogram."""
    output = tool("show", "--memory", *words, **options).stdout
    return re.sub(r"AccessHistogram: \d+", "AccessHistogram: 0", output)


def merged(tool, output, *words):
    """What LLVM reads in the result of a merge."""
    tool("merge", "-o", output, *words)
    return shown(llvm, output)


def write(path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def section_version(path):
    data = path.read_bytes()
    return struct.unpack_from("<Q", data, *struct.unpack_from("<Q", data, 40))[0]


@pytest.mark.parametrize("name", ["1.raw", "2.raw", "3.raw"])
def test_a_raw_profile_is_shown_and_indexed_as_by_llvm(runs, tmp_path, name):
    words = [runs / name, "--profiled-binary", runs / "prog"]
    assert shown(compat, *words) == shown(llvm, *words)
    assert "Inline: 1" in shown(pgokit, *words)
    assert merged(compat, tmp_path / "a", *words) == merged(llvm, tmp_path / "b", *words)


def test_histograms_and_position_independent_code(tmp_path):
    raw = heap.build(tmp_path, "prog", "-mllvm", "-memprof-histogram", "-pie")("raw", "x")
    words = [raw, "--profiled-binary", tmp_path / "prog"]
    assert "AccessHistogramValues" in shown(compat, *words)
    assert shown(compat, *words) == shown(llvm, *words)
    plain = heap.build(tmp_path, "prog", "-pie")("raw").read_bytes()
    expected = merged(llvm, tmp_path / "out", *words)
    for version in 2, 3, 4:
        write(raw, heap.as_raw_version(plain, version))
        assert merged(compat, tmp_path / "out", *words, "--for=llvm-22") == expected


def test_the_density_that_version_1_lacks_is_derived(tmp_path):
    recent = heap.build(tmp_path, "prog", "-pie")("raw", "x")

    def densities(raw):
        sites, _ = heap.content(merged(pgokit, "out", raw, "--profiled-binary=prog",
                                       "--for=llvm-22"))
        return [tuple(int(re.search(rf"{field}: +(\d+)", text)[1])
                      for field in ("AllocCount", "AccessDensity")) for _, text in sites]

    measured = densities(recent)
    old = write(tmp_path / "old", heap.as_raw_version(recent.read_bytes(), 1))
    derived = densities(old)
    assert [site for site in derived if site[0] == 1] == [site for site in measured if site[0] == 1]
    assert any(count == 1 and density for count, density in derived)
    assert [density > 0 for _, density in derived] == [density > 0 for _, density in measured]
    assert pgokit("merge", old, "--profiled-binary=prog", "-o", "15").stderr == ""
    assert heap.content(merged(pgokit, "again", "15", "--for=llvm-22")) == heap.content(
        shown(llvm, "out"))


@pytest.mark.parametrize("flags", [
    ["--memprof-version=2"], ["--memprof-version=2", "--memprof-full-schema"], [],
    ["--memprof-version=4"], ["--memprof-version=4", "--memprof-full-schema"],
    ["--memprof-random-hotness", "--memprof-random-hotness-seed=5"],
    ["--memprof-version=4", "--memprof-use-hot-hints", "--memprof-ave-lifetime-cold-threshold=9",
     "--memprof-lifetime-access-density-cold-threshold=0.03",
     "--memprof-min-ave-lifetime-access-density-hot-threshold=6000"]])
@pytest.mark.parametrize("functions", [2, 63, 64, 300])
def test_yaml_is_indexed_and_shown_as_by_llvm(tmp_path, flags, functions):
    source = write(tmp_path / "in.yaml", heap.random_yaml(functions, functions))
    expected = merged(llvm, tmp_path / "theirs", source, *flags)
    assert merged(compat, tmp_path / "ours", source, *flags) == expected
    assert shown(compat, tmp_path / "theirs") == expected
    assert shown(compat, tmp_path / "ours") == expected


def test_shown_yaml_reads_back_however_it_is_saved(tmp_path):
    flags = ["--memprof-version=4", "--memprof-full-schema"]
    pgokit("merge", "-o", tmp_path / "a", write(tmp_path / "in", heap.random_yaml(1, 9)), *flags)
    text = shown(pgokit, tmp_path / "a")
    results = set()
    for variant in (text, "\ufeff" + text.replace("\n", "\r\n"), text.rstrip(),
                    "\n" + text.replace("\n", "  \n\n")):
        pgokit("merge", "-o", tmp_path / "b", write(tmp_path / "in", variant), *flags)
        results.add(shown(llvm, tmp_path / "b"))
    assert len(results) == 1
    assert heap.content(results.pop()) == heap.content(text)


def test_a_merge_keeps_every_context_and_call(runs, tmp_path):
    """LLVM 22 keeps only the first of these inputs."""
    binary, out = f"--profiled-binary={runs / 'prog'}", tmp_path / "out"
    inputs = [runs / "1.raw", runs / "2.raw",
              write(tmp_path / "y", heap.random_yaml(1, 20, extras=False))]
    parts = [heap.content(merged(llvm, out, binary, path)) for path in inputs]
    sites, calls = heap.content(merged(compat, out, binary, *inputs))
    assert sites == sorted(site for part in parts for site in part[0])
    assert calls == set().union(*(part[1] for part in parts)) > parts[0][1]


def test_order_grouping_and_threads_make_no_difference(runs, tmp_path):
    def merge(output, *words):
        binary = [f"--profiled-binary={runs / 'prog'}"] if inputs[0] in words else []
        pgokit("merge", "-o", output, "--memprof-version=4", *binary, *words)

    inputs = [runs / "2.raw"] + [write(tmp_path / f"{seed}", heap.random_yaml(seed, 30))
                                 for seed in (1, 2)]
    out, part, results = tmp_path / "out", tmp_path / "part", set()
    for threads, order in enumerate(itertools.permutations(inputs), 1):
        merge(out, f"-j={threads}", *order)
        results.add(out.read_bytes())
        merge(part, *order[:2])
        merge(out, order[2], part)
        results.add(out.read_bytes())
    assert len(results) == 1


def test_callees_and_data_accesses_add_up(tmp_path):
    template = """---
HeapProfileRecords:
- {GUID: f, CallSites: [{Frames: [], CalleeGuids: [0x1, 0x%d]}]}
DataAccessProfiles:
  SampledRecords: [{Symbol: v, AccessCount: 1%d, Locations: [{FileName: a, Line: 1}]}]
  KnownColdStrHashes: [1, %d]
"""
    inputs = [write(tmp_path / f"{n}", template % (n, n, n)) for n in (3, 2)]
    text = " ".join(merged(pgokit, tmp_path / "out", "--memprof-version=4", *inputs).split())
    assert text.endswith(
        "CallSites: - Frames: [] CalleeGuids: [ 0x1, 0x2, 0x3 ] DataAccessProfiles: "
        "SampledRecords: - Symbol: v AccessCount: 25 Locations: - FileName: a Line: 1 "
        "KnownColdStrHashes: [ 1, 2, 3 ] ...")
    assert pgokit("merge", "-o", "default", *inputs).stderr == ""
    assert (tmp_path / "default").read_bytes() == (tmp_path / "out").read_bytes()
    for tool, flags in (compat, []), (pgokit, ["--for=llvm-20"]):
        warning = tool("merge", "-o", tmp_path / "out", *inputs, *flags).stderr
        assert "version 3 has no room for the callees and data accesses" in warning


@pytest.mark.parametrize("version", [2, 3, 4])
def test_an_indexed_input_keeps_its_version_and_schema(runs, tmp_path, version):
    before = merged(llvm, tmp_path / "a", runs / "2.raw", "--profiled-binary", runs / "prog",
                    f"--memprof-version={version}", "--memprof-full-schema")
    assert heap.content(merged(compat, tmp_path / "b", tmp_path / "a")) == heap.content(before)
    assert section_version(tmp_path / "b") == version


@pytest.mark.parametrize("version", [2, 3, 4])
def test_clang_builds_the_same_code(runs, tmp_path, version):
    results = []
    for tool in compat, llvm:
        tool("merge", "-o", tmp_path / "p", runs / "2.raw", "--profiled-binary", runs / "prog",
             f"--memprof-version={version}")
        results.append(heap.compiled(runs, tmp_path / "p"))
    assert results[0] == results[1]
    assert '"cold"' in results[0] and "!callsite" in results[0]


def test_older_releases_get_a_section_that_they_read(runs, tmp_path):
    words = ["merge", runs / "2.raw", "--profiled-binary", runs / "prog", "-o"]
    pgokit(*words, tmp_path / "19", "--for=llvm-19")
    pgokit(*words, tmp_path / "18", "--for=llvm-18")
    assert section_version(tmp_path / "19") == 3
    assert section_version(tmp_path / "18") > 100  # version 0 starts with an offset
    code = heap.compiled(runs, tmp_path / "18", release=19)  # the last to read both
    assert '"cold"' in code and code == heap.compiled(runs, tmp_path / "19", release=19)
    assert merged(pgokit, tmp_path / "back", tmp_path / "18", "--for=llvm-22") == merged(
        pgokit, tmp_path / "back", tmp_path / "19", "--for=llvm-22")
    warning = pgokit(*words, tmp_path / "19", "--for=llvm-19", "--memprof-version=4").stderr
    assert "LLVM 19 cannot read MemProf version 4" in warning


def test_counters_and_contexts_share_a_file(runs, tmp_path):
    words = [write(tmp_path / "ir", ":ir\nmain\n1\n1\n7\n"), runs / "1.raw", "--profiled-binary",
             runs / "prog"]
    assert merged(compat, tmp_path / "a", *words) == merged(llvm, tmp_path / "b", "-j=1", *words)
    assert "Maximum function count: 7" in llvm("show", tmp_path / "a").stdout


def test_older_counters_do_not_cost_the_contexts_their_reader(runs, tmp_path):
    words = [runs / "2.raw", "--profiled-binary", runs / "prog"]
    old = write(tmp_path / "old", instr.raw([instr.Function("f", [1])], 8))
    assert merged(pgokit, "mix", old, *words) == merged(pgokit, "alone", *words)


LIBRARY = """char *volatile kept;
__attribute__((noinline)) char *from_library(int n) { return kept = new char[n]; }
"""
USER = "char *from_library(int);\nint main() { return !from_library(SIZE); }\n"


def build_library(*flags):
    clang("-fmemory-profile", *heap.FLAGS, "-Wl,--build-id", "-fPIC", "-shared", *flags,
          instr.write("lib/lib.cpp", LIBRARY), "-o", "lib/libheap.so")


def run_user(name, size, *flags, **env):
    clang("--driver-mode=g++", "-fmemory-profile", *heap.FLAGS, "-Wl,--build-id", f"-DSIZE={size}",
          instr.write("user.cpp", USER), "-Llib", "-lheap", *flags, "-o", name)
    result = run(f"./{name}", binary=True, env={"MEMPROF_OPTIONS": "log_path=stdout", **env})
    return instr.write(f"{name}.raw", result.stdout)


def library_sizes(profile):
    """The total sizes of the contexts that allocate in the library, called from main."""
    sites, _ = heap.content(shown(llvm, profile))
    return sorted(int(re.search(r"TotalSize: +(\d+)", text)[1]) for guid, text in sites
                  if int(guid, 16) == instr.md5("_Z12from_libraryi")
                  and hex(instr.md5("main")) in text)


def test_a_library_keeps_its_frames(tmp_path):
    build_library()
    raw = run_user("one", 4000, "-Wl,-rpath,$ORIGIN/lib")
    assert pgokit("merge", raw, "--profiled-binary=one", "-o", "out").stderr == ""
    assert library_sizes("out") == [4000]
    assert '"memprof"="cold"' in heap.compiled(tmp_path, "out", source="lib/lib.cpp")
    assert merged(compat, "a", raw, "--profiled-binary=one") == merged(
        llvm, "b", raw, "--profiled-binary=one")

    instr.write("saved/libheap.so", (tmp_path / "lib/libheap.so").read_bytes())
    build_library("-O0")
    assert "not the build that ran" in pgokit(
        "merge", raw, "--profiled-binary=one", "-o", "out").stderr
    assert pgokit("merge", raw, "--profiled-binary=one", "--profiled-binary=saved/libheap.so",
                  "-o", "out").stderr == ""
    assert library_sizes("out") == [4000]
    assert "segments found in binary lib/libheap.so" in pgokit(
        "merge", raw, "--profiled-binary=one", "--profiled-binary=lib/libheap.so", "-o", "out",
        status=1).stderr


def test_every_profiled_binary_is_used():
    build_library()
    raws = [run_user(name, size, LD_LIBRARY_PATH="lib") for name, size in (("a", 100), ("b", 200))]
    a, b, library = (f"--profiled-binary={path}" for path in ("a", "b", "lib/libheap.so"))
    assert pgokit("merge", *raws, a, b, library, "-o", "out").stderr == ""
    assert library_sizes("out") == [100, 200]
    pgokit("merge", *raws, a, b, "-o", "found", env={"LD_LIBRARY_PATH": "/absent:lib"})
    assert library_sizes("found") == [100, 200]
    assert "b.raw: No matching" in pgokit("merge", *raws, a, library, "-o", "x", status=1).stderr


def test_the_wrong_program_is_refused(runs, tmp_path):
    def error(*words):
        return pgokit("show", "--memory", *words, status=1).stderr

    build_id = re.search("BuildId: (.*)", shown(llvm, "1.raw", "--profiled-binary=prog", cwd=runs))
    assert build_id[0] in error(runs / "1.raw")
    assert "absent" in error(runs / "1.raw", "--profiled-binary", tmp_path / "absent")
    old = write(tmp_path / "old", heap.as_raw_version((runs / "1.raw").read_bytes(), 2))
    for raw in runs / "1.raw", old:
        assert "No matching executable segments" in error(raw, "--profiled-binary=/bin/sh")
    raw = heap.build(tmp_path, "bare", "-g0")("raw")
    assert "-gmlt" in error(raw, "--profiled-binary", tmp_path / "bare")


def test_damaged_raw_files_are_refused(runs, tmp_path):
    data = (runs / "1.raw").read_bytes()
    for damaged, cause in [
            (data[:-8], "MemProf dump"), (data + bytes(48), "not the start"),
            (data[:8] + struct.pack("<Q", 6) + data[16:], "version 6; the newest that we know"),
            (data[:16] + bytes(8) + data[24:], "header"),
            (data + data[:56] + bytes(8) + data[64:], "different segment information")]:
        error = pgokit("merge", "-o", tmp_path / "out", write(tmp_path / "bad", damaged),
                       "--profiled-binary", runs / "prog", status=1).stderr
        assert cause in error and str(tmp_path / "bad") in error
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("records, cause", [
    ("", "The profile is empty."),
    ("- GUID: 123", "line 3: '123' is no function"),
    ("- GUID: \xa0 0x12", "starts with a no-break space"),
    ("- GUID:\xa00x12", "line 3: expected a mapping, found text with a no-break space"),
    ("- GUID: 0xg", "line 3: '0xg' is not a hexadecimal number"),
    ("- {GUID: f, GUID: g}", "'GUID' is given twice"),
    ("- {GUID: f, Sites: []}", "'Sites' is an unknown key; expected GUID, AllocSites, CallSites"),
    ("- AllocSites: []", "lacks the key GUID"),
    ("- {GUID: f, CallSites: 7}", "line 3: expected a list"),
    ("- {GUID: f, AllocSites: [{MemInfoBlock: {AllocCount: 4294967296}}]}", "at most 32 bits"),
    ("- {GUID: f, CallSites: [{Frames: [{IsInlineFrame: 2}]}]}", "neither true nor false"),
    ("- {GUID: f", "not valid YAML"),
    ("- " + "[" * 5000, "expected a mapping")])
def test_bad_yaml_is_refused_with_its_line(tmp_path, records, cause):
    source = write(tmp_path / "in", f"---\nHeapProfileRecords:\n{records}\n")
    error = pgokit("merge", "-o", tmp_path / "out", source, status=1).stderr
    assert cause in error and str(source) in error


@pytest.mark.parametrize("release", [14, 15, 16, 18, 19, 22])
def test_the_files_of_every_release(tmp_path, release):
    folder = shared(f"data/versions/llvm-{release}")
    raws = [folder / "memprof-1.memprofraw", folder / "memprof-2.memprofraw"]
    binary = f"--profiled-binary={folder / 'memprof.elf'}"
    sites, _ = heap.content(merged(pgokit, tmp_path / "out", binary, *raws, "--for=llvm-22"))
    assert sorted(int(re.search(r"AllocCount: +(\d+)", t)[1]) for _, t in sites) == [40, 300]
    if release == 14:  # its own tool could not symbolise
        return
    ours = shown(pgokit, raws[0], binary)
    assert all(line in ours for line in raws[0].with_suffix(".show").read_text().splitlines())
    first, _ = heap.content(merged(pgokit, tmp_path / "out", binary, raws[0], "--for=llvm-22"))
    plain = set(folder.glob("memprof*.profdata")) - set(folder.glob("*-[hv]*[tl].*"))
    assert plain
    for path in sorted(plain):
        found, _ = heap.content(merged(pgokit, tmp_path / "out", path, "--for=llvm-22"))
        assert found == (first if release == 22 else sites), path
