"""Files that are no profile: wrecked ones among many, and other files given by mistake."""
import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from pathlib import Path

import pytest
from support.answers import ask
from support.instr import Function, raw, write
from support.tools import compat, pgokit, shared

RAW = raw([Function("f", [1000]), Function("g", [900])])
SAMPLES = b"f:9000:1\n 1: 9000\ng:8000:1\n 1: 8000\n"
OF_A_DIRECTORY = ["merge runs -o out", "minimize runs", "diff runs runs", "report runs --json"]
OF_A_FILE = ["merge {} -o out", "merge good {} -o out", "merge --sample {} -o out",
             "merge --raw {} -o out", "merge good --supplement-instr-with-sample={} -o out",
             "show {}", "show --sample {}", "show --memory {}", "overlap good {}",
             "overlap --sample {} {}", "order {}", "check {}", "diff good {}", "minimize good {}",
             "report {} --json", "report good --baseline={} --json"]


@pytest.mark.parametrize("sound", [RAW, SAMPLES], ids=["raw", "samples"])
@pytest.mark.parametrize("name, content, cause", [
    ("2.profraw", bytes(4096), "zeros"),
    ("2", bytes(100), "zeros"),
    ("2", bytes(512) + RAW, "zeros"),
    ("2.profraw", b"\0" + RAW[1:], "starts like none"),
    ("2.profraw", RAW[8:], "starts like none"),
    ("2.profdata", b"\xff" * 4096, "starts like none"),
    ("memprof.profraw.4711", b"\1\2\3" * 99, "starts like none"),
    ("2.proftext", b"f\n1", "starts like none"),
    ("2.afdo", SAMPLES[9:], "starts like none"),
    ("2.afdo", SAMPLES.decode().encode("utf-16"), "UTF-16"),
    ("2.profraw.gz", gzip.compress(RAW), "decompress it"),
    ("2.profdata", b"version https://git-lfs.github.com/spec/v1\nsize 9\n", "git lfs pull"),
], ids=range(12))
def test_a_scan_takes_a_wrecked_profile_for_one(sound, name, content, cause):
    write("runs/1", sound)
    write(f"runs/{name}", content)
    (finding,) = ask("check", "runs", "--require-sound", status=3)["findings"]
    assert (finding["code"], finding["culprit"]) == ("damaged-input", f"runs/{name}")
    assert cause in finding["message"]
    for command in OF_A_DIRECTORY:
        stderr = pgokit(*command.split(), status=1).stderr
        assert f"runs/{name}" in stderr and cause in stderr
    assert not Path("out").exists()
    pgokit("merge", "runs", "--failure-mode=all", "-o", "out")
    assert ask("check", "out")["total"] == (1900 if sound == RAW else 17000)


def test_other_files_in_a_directory_are_no_fault():
    write("runs/1", RAW)
    for name, content in {"README.md": "# Runs\n", "1.profraw.log": "started\nended\n",
                          "app": b"\177ELF" + bytes(600), "perf.data": b"PERFILE2" + bytes(99),
                          "logs.gz": gzip.compress(b"log")}.items():
        write(f"runs/{name}", content)
    assert ask("check", "runs")["findings"] == []
    for command in OF_A_DIRECTORY[1:]:
        assert "warning" not in pgokit(*command.split()).stderr
    assert "skipped 5 of 6" in pgokit(*OF_A_DIRECTORY[0].split()).stderr


@pytest.mark.parametrize("name, content, code", [
    ("2.profraw", b"", "empty-input"),
    ("2.proftext", b"# IR level\n", "empty-input"),
    ("2.profraw.1f2e3d4c.damaged", RAW[:99], "damaged-input"),
], ids=range(3))
def test_a_run_that_left_no_counts_is_named(name, content, code):
    write("runs/1", RAW)
    write(f"runs/{name}", content)
    assert [(f["code"], f["culprit"]) for f in ask("check", "runs")["findings"]] == [
        (code, f"runs/{name}")]
    for command in OF_A_DIRECTORY:
        assert f"runs/{name}" in pgokit(*command.split()).stderr


RECORDINGS = [
    b"PERFILE2" + bytes(96),
    "PERF_RECORD_MMAP2 7/7: [0x400000(0x1000) @ 0 00:1d 1 0]: r-xp /a\n\t  400634\n\t  400684\n",
    "          401136\n          401140\n          401136\n          401150\n",
    "2\n 40062f 0x40062f/0x4005b0/P/-/-/9  0x400645/0x4005ff/M/-/-/1\n",
    "             app  4711 [002] 81.532101:     250000 cpu-clock:  401136 f+0x6 (/a)\n",
    "app 4711 81.532101:     250000 cycles:u: \n\t  401136 f+0x6 (/a)\n\n",
    " ffffffff816d92ca\n ffffffff816d8e6c\n",
    "31069  ffffffff816d92ca\n31069  ffffffff816d8e6c\n",
    "2\n\t          4005dc\n\t          400634\n\t          400684\n 0x4005c8/0x4005dc\n",
    "1\n  4005b0-40062f:3\n0\n",
]


@pytest.mark.parametrize("content", RECORDINGS, ids=range(len(RECORDINGS)))
def test_every_command_points_from_a_recording_to_gen(content):
    write("good", RAW)
    write("runs/given", content)
    for command in OF_A_FILE:
        stderr = pgokit(*command.replace("{}", "runs/given").split(), status=1).stderr
        assert "runs/given" in stderr and "recording" in stderr and "pgokit gen" in stderr, command
    for command in "check runs", *OF_A_DIRECTORY:
        assert "pgokit gen" in pgokit(*command.split(), status=1).stderr, command
    assert "pgokit gen" in compat("merge", "runs/given", "-o", "out", status=1).stderr


@pytest.mark.parametrize("name", ["face", "1234", "test__PERF_RECORD_MMAP"])
def test_a_bare_text_profile_is_no_recording(name):
    assert ask("check", write("in", f"{name}\n123456\n1\n5000\n"))["total"] == 5000


def packed(kind):
    room = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(room, "w") as archive:
            archive.writestr("a.profraw", RAW)
    else:
        with tarfile.open(fileobj=room, mode="w") as archive:
            archive.addfile(tarfile.TarInfo("a.profraw"))
    return room.getvalue()


def test_other_mix_ups_are_named():
    pgokit("merge", write("good", RAW), "-o", "out", "--report=json")
    assert json.loads(Path("json").read_text())["merged"] == 1
    for path, what in [("/bin/sh", "an executable"), ("json", "JSON"),
                       (write("gz", gzip.compress(RAW)), "gzip"),
                       (write("xz", lzma.compress(RAW)), "unpack"),
                       (write("bz2", bz2.compress(RAW)), "unpack"),
                       (write("zip", packed("zip")), "unpack"),
                       (write("tar", packed("tar")), "unpack"),
                       (write("gcda", b"adcg*22B" + b"\1" * 8), ".gcda"),
                       (write("lcov", "SF:a.c\nDA:1,1\nend_of_record\n"), "lcov"),
                       (write("zeros", bytes(64)), "power failure")]:
        for command in ["show"], ["show", "--sample"], ["check"], ["merge", "-o", "out"]:
            assert what in pgokit(*command, path, status=1).stderr.split("the file holds")[1]


def test_real_recordings_are_known():
    paths = list(shared("data/public").rglob("*perfscript"))
    assert paths
    for path in paths:
        assert "pgokit gen" in pgokit("show", path, status=1).stderr, path
