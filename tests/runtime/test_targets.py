"""The runtime on other processors, and without an operating system."""
import re
from pathlib import Path

import pytest
from support.runtime import (ARCHIVE, FRONT_END, IR, MCDC, actor, calls, compiled, linked, play,
                             read, runs)
from support.tools import BUILD, RELEASES, ROOT, clang, matching, need, run

CORE = matching(ROOT, "runtime/core/*.c")
MERGING = ("from_buffer", "stored", "targets")


@pytest.mark.parametrize("processor, emulator", [("aarch64", "qemu-aarch64"),
                                                 ("i686", "qemu-i386")])
def test_other_processors(processor, emulator):
    triple = f"{processor}-linux-gnu"
    if not Path(f"/usr/{triple}/include").is_dir():
        need(f"the C library for {triple}")
    target = f"--target={triple}"
    run("cmake", "-S", ROOT / "runtime", "-B", "b", f"-DCMAKE_C_COMPILER={need('clang-22')}",
        f"-DCMAKE_C_FLAGS={target} -Wall -Werror",
        "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY")
    run("cmake", "--build", "b", "--target", "pgokit_rt")
    archive = Path("b/libpgokit_rt.a").resolve()
    kinds = [(22, IR), (22, MCDC), (14, IR), (14, FRONT_END)]
    if 23 in RELEASES:
        kinds += [(23, IR), (23, MCDC), (18, FRONT_END)]
    for n, (release, flags) in enumerate(kinds):
        built = actor(*flags, target, release=release, archive=archive,
                      link=(target, "-fuse-ld=lld"))
        command = [need(emulator), "-L", f"/usr/{triple}", built]
        for to in "%m.profraw", "%m.profraw", "%m%c.profraw":
            play(command, "work", "choose=11", to=f"{n}/{to}")
        play(command, "work", "_exit", to=f"{n}/%m%c.profraw")
        assert calls(n, release=release) == (4000, runs(3)[1] if flags == IR else {})


def test_flags_for_profiling_the_command_do_not_reach_the_runtime():
    run("cmake", "-S", ROOT / "runtime", "-B", "b", f"-DCMAKE_C_COMPILER={need('clang-22')}",
        "-DCMAKE_C_FLAGS=-fprofile-instr-generate -fcoverage-mapping --coverage",
        "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY")
    run("cmake", "--build", "b", "--target", "pgokit_rt")
    assert not re.search("__profc_|gcov", run(need("llvm-nm-22"), "b/libpgokit_rt.a").stdout)


def test_the_bare_metal_example_shows_coverage():
    need("qemu-system-arm")
    shown = run(ROOT / "examples" / "bare-metal" / "run", BUILD, ".").stdout
    counts = {line: int(count) for count, line in re.findall(r"\| *(\d+)\| *return (\w+);", shown)}
    assert counts == {"ALARM": 0, "HEAT": 8, "COOL": 5, "IDLE": 7}
    sizes = run(need("llvm-size-22"), "-t", *matching("core", "*.o")).stdout
    assert int(sizes.splitlines()[-1].split()[0]) <= 4096


@pytest.mark.parametrize("target", ["thumbv6m-none-eabi", "riscv32-none-elf"])
def test_the_core_needs_no_library(target):
    clang(f"--target={target}", "-Os", "-ffreestanding", "-nostdlibinc", "-Wall", "-Werror", "-c",
          *CORE, *(ROOT / "runtime" / "merge" / f"{name}.c" for name in MERGING))
    clang(f"--target={target}", *FRONT_END, "-c", ROOT / "examples" / "bare-metal" / "main.c",
          release=14)
    run(need("ld.lld-22"), "--defsym=__llvm_profile_runtime=0", *matching(".", "*.o"), "-e", "main")


def test_the_archive_links_without_libc_and_takes_memory_from_the_caller():
    source = """
        int __llvm_profile_runtime;
        int pgo_rt_write_profile(int (*)(void *, const void *, unsigned long), void *);
        void pgo_rt_give_memory(void *, unsigned long);
        static char memory[1001], bytes[100];
        static long call(long number, long a, const void *b, long c) {
            __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c)
                             : "rcx", "r11", "memory");
            return number;
        }
        __attribute__((no_profile_instrument_function))
        static int put(void *context, const void *data, unsigned long size) {
            return call(1, 1, data, size) != size;
        }
        void *memset(void *to, int byte, unsigned long size) { return *(void *volatile *)&to; }
        __attribute__((force_align_arg_pointer)) void _start(void) {
            pgo_rt_give_memory(memory + 1, 1000);
            for (volatile int size = 0; size < 70; size++) __builtin_memset(bytes, 0, size);
            call(60, pgo_rt_write_profile(put, 0), 0, 0);
        }"""
    built = linked(compiled(source, *IR, "-O0"), "-nostdlib", "-static", archive=ARCHIVE)
    Path("p.profraw").write_bytes(run(built, binary=True).stdout)
    [sizes] = read("p.profraw")["_start"].sites
    assert len(sizes) == 16 and sum(sizes.values()) == 70
