"""Profiles of a kernel that was moved at boot, and of a module."""
import re
from pathlib import Path

import pytest
from support.branches import LINES, SOURCE, compile_program, script
from support.perfdata import Mmap, Sample, perf_data
from support.tools import clang, need, pgokit, run

BASE, SHIFT = 0xffffffff81000000, 0x2e200000
LAYOUT = f"""SECTIONS {{
    .text {BASE:#x} : {{ _text = .; . += 0x10000; _stext = .; *(.text*) }}
    . = ALIGN(4096); .data : {{ *(.rodata*) *(.data*) *(.bss*) }} }}"""


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    (folder / "layout").write_text(LAYOUT)
    program = compile_program(folder / "vmlinux", [*LINES, "-mcmodel=kernel", "-fno-pic", "-T",
                                                   folder / "layout"])
    program.moved = [([stack[0] + SHIFT], [(at + SHIFT, to + SHIFT) for at, to in ends])
                     for stack, ends in program.samples(program.walk(1, 5000), 7)
                     if min(map(min, ends)) >= BASE]
    return program


def write_script(kernel, name, start):
    Path("script").write_text(f"PERF_RECORD_MMAP -1/0: [{start:#x}(0x3e8fa000) @ {start:#x}]: x "
                              f"{name}\n" + script(kernel.moved))


def convert(kernel, *words, **options):
    return pgokit("gen", "--kernel", "--binary", kernel.path, "--format=text", "-o", "-", *words,
                  **options)


def test_moved_kernel_under_each_name(kernel):
    write_script(kernel, "[kernel.kallsyms]_text", BASE + SHIFT)
    run(need("llvm-profgen-22"), "--kernel", "--binary", kernel.path, "--perfscript=script",
        "--format=text", "-o", "wanted")
    wanted = Path("wanted").read_text()
    assert re.search(r"^leaf:[1-9]", wanted, re.M)
    for name, start in ("", BASE), ("_text", BASE), ("_stext", BASE + 0x10000):
        write_script(kernel, f"[kernel.kallsyms]{name}", start + SHIFT)
        assert convert(kernel, "--perfscript=script").stdout == wanted
    Path("data").write_bytes(perf_data([
        Mmap(-1, BASE + SHIFT, 0x100000, BASE + SHIFT, "[kernel.kallsyms]_text"),
        *(Sample(pid, stack[0], ends) for pid, (stack, ends) in enumerate(kernel.moved))]))
    assert convert(kernel, "--perfdata=data").stdout == wanted


def test_kernel_must_be_mapped(kernel):
    write_script(kernel, "/bin/other", BASE + SHIFT)
    assert "no kernel is found in mmap" in convert(kernel, "--perfscript=script", status=1).stderr


@pytest.mark.parametrize("name", ["/lib/modules/6.1/my-driver.ko.xz", "[my_driver]"])
def test_module_has_known_counts(name):
    """Seven times, `skip` jumps to `hop`, which runs through to its jump to `leaf`."""
    clang("--target=x86_64-linux-gnu", "-O2", *LINES, "-mcmodel=kernel", "-fno-pic", "-c",
          "-xc", "-", "-o", "my-driver.ko", stdin=SOURCE)
    start = 0xffffffffc0a40000
    symbols = run(need("llvm-nm-22"), "-S", "--defined-only", "my-driver.ko").stdout
    places = {symbol: (start + int(at, 16), int(size, 16))
              for at, size, _, symbol in map(str.split, symbols.splitlines())}
    listing = run(need("llvm-objdump-22"), "-d", "--no-show-raw-insn", "my-driver.ko").stdout
    jumps = [start + int(at, 16) for at in re.findall(r"(\w+):\s+jmp", listing)]

    def jump_in(function):
        return next(at for at in jumps if 0 <= at - places[function][0] < places[function][1])

    ends = [(jump_in("hop"), places["leaf"][0]), (jump_in("skip"), places["hop"][0])]
    Path("data").write_bytes(perf_data([Mmap(-1, start, 0x4000, 0, name),
                                        *[Sample(7, ends[0][1], ends)] * 7]))
    text = pgokit("gen", "--kernel", "--binary=my-driver.ko", "--perfdata=data", "--format=text",
                  "-o", "-").stdout
    assert f"hop:{7 * places['hop'][1]}:7\n" in text and ": 7 leaf:7\n" in text
    assert ": 7 hop:7\n" in text and "leaf:0:7\n" in text
