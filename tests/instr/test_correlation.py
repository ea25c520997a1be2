"""Profiles that leave their records in the executable."""
import http.server
import os
import random
import re
import struct
import threading

import pytest

from support.tools import clang, compat, llvm, matching, need, pgokit, run, shared

MAIN = """
#include <stdlib.h>
int work(int);
static int odd(int n) { return n % 2 ? n * 3 : n / 2; }
int never(int n) { return n > 4 && n < 90 ? odd(n) : 0; }
int main(int argc, char **argv) {
    int sum = 0;
    for (int i = 0; i < atoi(argv[1]); i++) sum += odd(i) + work(i);
    return sum == argc;
}
"""
WORK = """
static int odd(int n) { return n % 3 == 0 || n % 5 == 0; }
int work(int n) { return odd(n) ? n + 1 : 7; }
"""
FLAGS = {"debug-info": "--debug-info", "binary": "--binary-file"}
IR = "-fprofile-generate -mllvm -disable-vp"


def build(folder, name, mode, flags=IR, release=22, link="-Wl,--build-id"):
    """Builds the program, runs it, and returns it with its raw profile."""
    (folder / "main.c").write_text(MAIN)
    (folder / "wörk's.c").write_text(WORK)
    switch = "-debug-info-correlate" if release < 18 else f"-profile-correlate={mode}"
    clang("-g", *flags.split(), *(["-mllvm", switch] if mode else []), *link.split(), "main.c",
          "wörk's.c", "-o", name, release=release, cwd=folder)
    raw = folder / f"{name}.profraw"
    run(folder / name, 20, env={"LLVM_PROFILE_FILE": str(raw)})
    return folder / name, raw


def text_of(*words, **options):
    return pgokit("merge", "--text", "-o", "-", *words, **options).stdout


def refusal(*words, **options):
    return pgokit("merge", "--text", "-o", "-", *words, status=1, **options).stderr


def build_id(program):
    return re.search(r"Build ID: (\w+)", run(need("llvm-readelf-22"), "-n", program).stdout)[1]


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """For each mode a program and its profile, and the text that they should give."""
    folder = tmp_path_factory.mktemp("correlation")
    built = {mode: build(folder, mode, mode) for mode in FLAGS}
    return built, llvm("merge", "--text", "-o", "-", build(folder, "whole", None)[1]).stdout


@pytest.mark.parametrize("mode, flags, release", [
    ("debug-info", IR, 14),
    ("debug-info", f"{IR} -O2 -gdwarf-4 -gz", 19),
    ("debug-info", f"{IR} -gsplit-dwarf", 22),
    ("debug-info", f"{IR} -mllvm -pgo-block-coverage", 22),
    ("debug-info", f"{IR} -mllvm -pgo-temporal-instrumentation", 22),
    ("binary", f"{IR} -O2", 19),
    ("binary", "-fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc", 22),
])
def test_result_is_that_of_an_ordinary_build(tmp_path, mode, flags, release):
    program, raw = build(tmp_path, "small", mode, flags, release)
    whole = build(tmp_path, "whole", None, flags, release)[1]
    assert raw.stat().st_size < whole.stat().st_size
    assert text_of(f"{FLAGS[mode]}={program}", raw) == llvm(
        "merge", "--text", "-o", "-", whole, release=release).stdout


@pytest.mark.parametrize("mode", FLAGS)
def test_many_profiles_add_up(programs, mode):
    program, raw = programs[0][mode]
    words = ["merge", "--text", "-o", "-", f"{FLAGS[mode]}={program}", f"--weighted-input=3,{raw}",
             *[raw] * 9]
    assert compat(*words, "-j", "3").stdout == llvm(*words).stdout


@pytest.mark.parametrize("mode", FLAGS)
@pytest.mark.parametrize("target, order, bits", [("i386-linux-gnu", "<", 32),
                                                 ("powerpc64-linux-gnu", ">", 64),
                                                 ("x86_64-windows-gnu", "<", 64)])
def test_other_targets(tmp_path, mode, target, order, bits):
    """These cannot run here, so the profile is made up: each counter holds its number."""
    (tmp_path / "work.c").write_text(WORK)
    (tmp_path / "runtime.c").write_text(
        'int __llvm_profile_runtime;\n#ifdef _WIN32\n'
        'char start __attribute__((section(".lprfc$A")));\n#endif\n')
    common = [f"--target={target}", "-g"]
    clang(*common, "-c", "runtime.c", cwd=tmp_path)
    clang(*common, "-c", "work.c", "-fprofile-instr-generate", "-mllvm",
          f"-profile-correlate={mode}", cwd=tmp_path)
    clang(*common, "-fuse-ld=lld", "-nostdlib", "-Wl,-e,work", "runtime.o", "work.o", "-o", "a.exe",
          cwd=tmp_path)
    counters = struct.pack(f"{order}5Q", *range(1, 6))
    if "windows" in target:  # its dump starts just after the runtime's marker
        counters = bytes(7) + counters + bytes(1)
    magic = 0xff6c70726f667281 if bits == 64 else 0xff6c70726f665281
    version = 10 | (mode == "debug-info") << 59
    (tmp_path / "raw").write_bytes(struct.pack(
        f"{order}16Q", magic, version, 0, 0, 0, len(counters) // 8, *[0] * 9, 2) + counters)
    text = text_of(f"{FLAGS[mode]}={tmp_path / 'a.exe'}", tmp_path / "raw")
    assert re.findall(r"(?m)^(.+)\n# Func Hash", text) == ["work", "work.c:odd"]
    assert re.findall(r"Values:\n([\d\n]+)\n", text) == ["1\n2\n", "3\n4\n5\n"]


def test_every_release():
    programs = sorted(shared("data/versions").glob("*/corr-*.elf"))
    assert len(programs) >= 9
    for program in programs:
        flag = "--debug-info" if program.stem == "corr-dbg" else "--binary-file"
        raws = matching(program.parent, f"{program.stem}-*.profraw")
        assert text_of(f"{flag}={program}", *raws) == text_of(program.with_suffix(".proftext"))


@pytest.mark.parametrize("view", [[], ["--show-format=yaml"],
                                  ["--show-prof-sym-list", "--detailed-summary"]])
def test_show(programs, view):
    words = ["show", f"--debug-info={programs[0]['debug-info'][0]}", *view]
    assert compat(*words).stdout == llvm(*words).stdout != ""


@pytest.mark.parametrize("limit", [0, 1])
def test_warnings_are_limited(tmp_path, limit):
    """Functions that are inlined everywhere have no address to give."""
    program, _ = build(tmp_path, "small", "debug-info", f"{IR} -O2 -mllvm -disable-preinline")
    words = ["show", f"--debug-info={program}", f"--max-debug-info-correlation-warnings={limit}"]
    ours, theirs = compat(*words), llvm(*words)
    assert (ours.stdout, ours.stderr) == (theirs.stdout, theirs.stderr)
    assert ("Suppressed 2 additional" if limit else "address of function") in ours.stderr


@pytest.mark.parametrize("link, cause", [("-Wl,--build-id", "its build id is"),
                                         ("-Wl,--build-id=none", "bytes of counters")])
def test_another_build_is_refused(programs, tmp_path, link, cause):
    other, _ = build(tmp_path, "other", "binary", "-fprofile-instr-generate", link=link)
    assert cause in refusal(f"--binary-file={other}", programs[0]["binary"][1])


def test_missing_descriptions_name_the_remedy(programs, tmp_path):
    program, raw = programs[0]["debug-info"]
    assert "-profile-correlate=binary" in refusal(f"--binary-file={program}", raw)
    run(need("llvm-objcopy-22"), "--strip-debug", program, tmp_path / "stripped")
    assert "before stripping" in refusal(f"--debug-info={tmp_path / 'stripped'}", raw)
    assert "could not find section (__llvm_prf_cnts)" in refusal("--debug-info=/bin/sh", raw)
    run(need("llvm-objcopy-22"), "--add-section=.gnu_debugaltlink=/dev/null", program, "dwz")
    assert "before dwz ran" in refusal("--debug-info=dwz", raw)
    program, raw = build(tmp_path, "split", "debug-info", f"{IR} -gsplit-dwarf")
    lost = next(tmp_path.glob("*main.dwo"))
    lost.unlink()
    assert lost.name in refusal(f"--debug-info={program}", raw)


@pytest.mark.parametrize("mode", FLAGS)
def test_look_up_in_a_directory(programs, tmp_path, mode):
    (program, raw), expected = programs[0][mode], programs[1]
    identifier = build_id(program)
    place = tmp_path / ".build-id" / identifier[:2] / f"{identifier[2:]}.debug"
    words = [f"--correlate={mode}", f"--debug-file-directory={tmp_path / 'empty'}",
             f"--debug-file-directory={tmp_path}", raw]
    error = refusal(*words)
    assert f"Missing build ID: {identifier}" in error and str(place) in error
    place.parent.mkdir(parents=True)
    place.symlink_to(program)
    assert text_of(*words) == expected


def test_each_module_is_looked_up(tmp_path):
    (tmp_path / "main.c").write_text(MAIN)
    (tmp_path / "work.c").write_text(WORK)
    texts = []
    for flags in (["-mllvm", "-profile-correlate=binary"], []):
        common = [*IR.split(), *flags, "-Wl,--build-id"]
        clang(*common, "-shared", "-fPIC", "work.c", "-o", "work.so", cwd=tmp_path)
        clang(*common, "main.c", tmp_path / "work.so", "-o", "main", cwd=tmp_path)
        for module in (tmp_path / "main", tmp_path / "work.so"):
            identifier = build_id(module)
            place = tmp_path / ".build-id" / identifier[:2] / f"{identifier[2:]}.debug"
            place.parent.mkdir(parents=True, exist_ok=True)
            place.write_bytes(module.read_bytes())
        run(tmp_path / "main", 20, env={"LLVM_PROFILE_FILE": str(tmp_path / "raw")})
        texts.append(text_of("--correlate=binary", f"--debug-file-directory={tmp_path}",
                             tmp_path / "raw"))
    assert texts[0] == texts[1] and "\nwork\n" in texts[0] and "\nmain\n" in texts[0]


@pytest.fixture
def server(tmp_path):
    """A debuginfod server on the loopback interface: its files, its log and the environment."""
    files, requests = {}, []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            body = files.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.02,), daemon=True).start()
        yield files, requests, {"DEBUGINFOD_URLS": f"http://127.0.0.1:{listener.server_port}",
                                "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"), "no_proxy": "*"}
        listener.shutdown()


def test_debuginfod_is_asked_once_and_only_on_request(programs, server, tmp_path):
    (program, raw), (files, requests, env) = programs[0]["debug-info"], server
    resource = f"/buildid/{build_id(program)}/debuginfo"
    files[resource] = program.read_bytes()
    refusal("--correlate=debug-info", f"--debug-file-directory={tmp_path}", raw, env=env)
    assert requests == []
    assert text_of("--correlate=debug-info", "--debuginfod", raw, raw, env=env) == text_of(
        f"--debug-info={program}", raw, raw)
    assert requests == [resource]


def test_debuginfod_without_the_file(programs, server):
    _, requests, env = server
    words = ["--correlate=binary", "--debuginfod", programs[0]["binary"][1]]
    assert "no server in DEBUGINFOD_URLS gave it" in refusal(*words, env=env)
    assert "names no server" in refusal(*words, env={**env, "DEBUGINFOD_URLS": ""})
    assert len(requests) == 1


@pytest.mark.parametrize("mode", FLAGS)
def test_damaged_executable_is_an_error_or_harmless(programs, tmp_path, mode):
    program, raw = programs[0][mode]
    section = ".debug_" if mode == "debug-info" else "__llvm_cov"
    listing = run(need("llvm-readelf-22"), "-S", program).stdout
    extents = [(int(offset, 16), int(size, 16)) for offset, size in
               re.findall(rf"{section}\w+ +\w+ +\w+ (\w+) (\w+)", listing)]
    chance, statuses = random.Random(2), set()
    for _ in range(int(os.environ.get("PGOKIT_FUZZ_ROUNDS", 60))):
        data = bytearray(program.read_bytes())
        for offset, size in chance.choices(extents, k=2):
            data[offset + chance.randrange(size)] = chance.choice([0, 1, 0x7f, 0xff])
        (tmp_path / "damaged").write_bytes(data)
        result = pgokit("merge", f"{FLAGS[mode]}={tmp_path / 'damaged'}", raw, "-o",
                        tmp_path / "out", status=None)
        assert result.returncode == 0 or "error: " in result.stderr
        statuses.add(result.returncode)
    assert statuses == {0, 1}
