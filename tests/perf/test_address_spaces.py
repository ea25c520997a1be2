"""Which samples are the binary's, and at which of its addresses."""
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.perfdata import ROUND, Exec, Fork, Mmap, Sample, perf_data, perf_script, text_mappings
from support.tools import clang, need, run
from support.recordings import read_trace

SOURCE = """
int datum = 1;
__attribute__((section(".far"))) int far(void) { return datum; }
int _start(void) { return far(); }
"""
BUILD_ID = bytes(range(1, 17))
HERE, THERE = 0x550000000000, 0x7f0000000000
ENCODINGS = {"data": perf_data, "text": lambda events: perf_script(events, pids=True).encode()}


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """Position-independent, with two segments of code, fit for pages of up to 64 KiB."""
    path = tmp_path_factory.mktemp("app") / "app"
    clang("-xc", "-", "-o", path, "-nostdlib", "-static-pie", "-fuse-ld=lld",
          f"-Wl,--build-id=0x{BUILD_ID.hex()},-zmax-page-size=65536,--section-start=.far=0x345000",
          stdin=SOURCE)
    symbols = map(str.split, run(need("llvm-nm-22"), "--defined-only", path).stdout.splitlines())
    return SimpleNamespace(path=path, **{name.strip("_"): int(at, 16) for at, _, name in symbols})


@pytest.fixture(params=ENCODINGS)
def read(request, app):
    def read_events(events, *flags, binary=app.path):
        Path("input").write_bytes(ENCODINGS[request.param](events))
        return read_trace(*flags, binary, "input")
    return read_events


def two_processes(app):
    return [*text_mappings(app.path, HERE, pid=7), *text_mappings(app.path, THERE, pid=8),
            *[Sample(7, HERE + app.start)] * 90, *[Sample(8, THERE + app.far)] * 10]


def test_two_processes_at_different_addresses(app, read):
    assert read(two_processes(app)).ips == {app.start: 90, app.far: 10}
    one = read(two_processes(app), "-p8")
    assert one.ips == {app.far: 10} and one.other_process == 90


def test_text_that_names_no_process(app):
    Path("input").write_text(perf_script(two_processes(app)))
    assert read_trace(app.path, "input").ips == {app.start: 90, app.far: 10}
    assert read_trace("-p8", app.path, "input").ips == {app.far: 10}


@pytest.mark.parametrize("page", [4096, 16384, 65536])
def test_any_page_size(app, read, page):
    seen = read([*text_mappings(app.path, HERE, page=page), Sample(7, HERE + app.start),
                 Sample(7, HERE + app.far)])
    assert seen.ips == {app.start: 1, app.far: 1} and not seen.warnings


def test_fork_inherits_and_exec_forgets(app, read):
    sample = Sample(8, HERE + app.start)
    seen = read([*text_mappings(app.path, HERE), Fork(8, 7), sample, Exec(8), sample,
                 Mmap(8, HERE, 1 << 24, 0, "/bin/other"), sample, sample, sample._replace(pid=7)])
    assert (seen.ips, seen.no_mapping, seen.other_binary) == ({app.start: 2}, 1, 2)
    assert seen.files == {"/bin/other": 2}


def test_library_unloaded_and_loaded_again(app, read):
    old, new = Sample(7, HERE + app.start), Sample(7, THERE + app.far)
    seen = read([*text_mappings(app.path, HERE), old, Mmap(7, HERE, 1 << 24, 0, "/lib/other.so"),
                 old, *text_mappings(app.path, THERE), old, new])
    assert (seen.ips, seen.other_binary) == ({app.start: 1, app.far: 1}, 2)


def test_code_moved_to_huge_pages_still_counts(app, read):
    assert read([*text_mappings(app.path, HERE), Mmap(7, HERE, 1 << 24, 0, "//anon"),
                 Sample(7, HERE + app.start)]).passed == 1


def test_events_apply_by_time_not_by_place(app):
    def samples(time):
        return [Sample(8, HERE + app.start, time=time)] * 9000

    Path("input").write_bytes(perf_data([
        *samples(30), *samples(50), Exec(8, time=40), ROUND, Fork(8, 7, time=20),
        *text_mappings(app.path, HERE, time=10), *samples(5), ROUND]))
    for threads in "-j1", "-j4":
        seen = read_trace(threads, app.path, "input")
        assert (seen.passed, seen.no_mapping) == (9000, 18000)


def test_matching(app, read):
    def passed(binary=app.path, **changes):
        return read([*text_mappings(app.path, HERE, **changes), Sample(7, HERE + app.start)],
                    binary=binary).passed

    status = app.path.stat()
    Path("link").symlink_to(app.path)
    assert passed(path="/bin/app (deleted)") == passed(binary="link") == 1
    assert passed(path="/bin/renamed", build_id=BUILD_ID) == 1
    assert passed(path="/bin/renamed",
                  inode=(os.major(status.st_dev), os.minor(status.st_dev), status.st_ino)) == 1
    assert passed(path="/bin/renamed") == passed(build_id=b"another") == passed(is_code=False) == 0


@pytest.mark.parametrize("pipe", [False, True])
def test_table_of_build_ids(app, pipe):
    events = [*text_mappings(app.path, HERE), Sample(7, HERE + app.start)]
    shutil.copy(app.path, "copy")
    Path("same").write_bytes(perf_data(events, pipe=pipe, build_ids={events[0].path: BUILD_ID}))
    Path("other").write_bytes(perf_data(events, pipe=pipe, build_ids={events[0].path: b"another"}))
    assert read_trace("copy", "same").passed == 1
    seen = read_trace(app.path, "other", "same")
    assert (seen.passed, seen.other_binary) == (1, 1)
    assert "other: /somewhere/app had another build id" in seen.warnings


def test_preferred_address_unless_another_file_is_there(app, read):
    seen = read([Sample(7, app.start)])
    assert seen.ips == {app.start: 1}
    assert "No relevant mmap event is matched for app, will use preferred address" in seen.warnings
    assert read([Mmap(7, 0x1000, 1 << 24, 0, "/bin/other"), Sample(7, app.start)]).other_binary == 1


def test_mmap_log(app, read):
    assert read([Mmap(7, HERE, 4096, 0, "/a b"), Sample(7, HERE)], "-m").mmaps == [
        f"Mmap: Binary /a b loaded at {HERE:#x}: "]


def test_data_accesses(app):
    def access(ip, address):
        return (f"1 0x2 [0x30]: PERF_RECORD_SAMPLE(IP, 0x4002): 9/9: {ip:#x} period: 5 "
                f"addr: {address:#x}\n ... thread: app:9\n")

    Path("input").write_text(perf_script(
        [*text_mappings(app.path, HERE), Sample(7, HERE + app.far)]))
    Path("dump").write_text(access(HERE + app.far, HERE + app.datum) * 2 +
                            access(HERE + app.far, THERE) + access(THERE, HERE + app.datum))
    assert read_trace("-a", "dump", app.path, "input").accesses == {(app.far, app.datum): 2}
