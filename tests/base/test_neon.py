"""The unit test of the vector kernels, built for AArch64 and run in an emulator."""
from pathlib import Path

from support.tools import ROOT, clang, need, run

# Debian has no cmocka for cross builds. This is as much of it as that test uses.
CMOCKA = """
#include <assert.h>
#include <stdio.h>
#define assert_true assert
#define assert_false(condition) assert(!(condition))
#define assert_int_equal(a, b) assert((a) == (b))
#define assert_memory_equal(a, b, size) assert(memcmp(a, b, size) == 0)
struct CMUnitTest { void (*run)(void **); };
#define cmocka_unit_test(test) {test}
#define cmocka_run_group_tests(tests, ...) run_tests(tests, sizeof tests / sizeof *tests)
#include "base/cpu.h"
static int run_tests(const struct CMUnitTest *tests, size_t count) {
    for (size_t i = 0; i < count; i++) tests[i].run(NULL);
    return printf("%zu passed with NEON %d\\n", count, pgo_isa_best() == PGO_ISA_NEON) < 0;
}
"""


def test_the_neon_kernels_give_what_the_portable_ones_give():
    if not Path("/usr/aarch64-linux-gnu/include").is_dir():
        need("the C library for aarch64-linux-gnu")
    Path("cmocka.h").write_text(CMOCKA)
    kernels = ROOT / "src" / "base" / "kernels"
    clang("--target=aarch64-linux-gnu", "-O2", "-std=c11", "-Wall", "-Wextra", "-Werror",
          "-D_GNU_SOURCE", "-I.", f"-I{ROOT / 'src'}", f"-I{ROOT / 'include'}", "-static",
          f"-I{ROOT / 'tests'}", "-fuse-ld=lld", "-o", "test",
          ROOT / "tests" / "base" / "test_kernels.c", kernels / "kernels.c",
          kernels / "kernels_portable.c", kernels / "kernels_neon.c",
          ROOT / "src" / "base" / "cpu.c")
    assert run(need("qemu-aarch64"), "./test").stdout.endswith(" passed with NEON 1\n")
