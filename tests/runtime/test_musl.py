"""The runtime in programs whose C library is musl."""
import functools
import platform
import signal
from pathlib import Path

import pytest
from support.manual import check_coverage_recipe
from support.runtime import (ACTOR, FRONT_END, IR, PLUGIN, actor, as_text, calls, compiled, names,
                             play, read, runs)
from support.tools import need, pgokit, run

HEADERS = ("-nostdlibinc", "-isystem", f"/usr/include/{platform.machine()}-linux-musl")


@functools.cache
def built(source, *link, flags=IR):
    compiler = need("musl-gcc")
    archive = pgokit("runtime-path", "--target=musl").stdout.strip()
    code = compiled(source, *flags, *HEADERS)
    result = code.with_name("musl" + "".join(link))
    run(compiler, *link, code, "-u__llvm_profile_runtime", archive, "-o", result)
    return result


@pytest.fixture(params=[("-static",), ()], ids=["static", "dynamic"])
def musl_actor(request):
    return built(ACTOR, *request.param)


def test_the_recipe_reports_coverage():
    need("musl-gcc")
    check_coverage_recipe("musl")
    assert b"GLIBC" not in Path("app").read_bytes()


@pytest.mark.parametrize("flags", [IR, FRONT_END])
def test_counts_equal_those_with_glibc(flags):
    play(built(ACTOR, "-static", flags=flags), "work", "sizes", "choose=10", to="musl")
    play(actor(*flags), "work", "sizes", "choose=10", to="glibc")
    musl, glibc = read("musl"), read("glibc")
    assert all(musl[name] == glibc[name] for name in ("work", "call", "choose", "main"))
    assert "copy_all_sizes" in as_text("musl") and calls("musl")[0] == 1000


def test_a_pool_is_added_to(musl_actor):
    for _ in range(3):
        play(musl_actor, "work", to="pool/%m.profraw")
    assert len(names("pool")) == 1 and calls("pool") == runs(3)


def test_continuous_counts_survive_a_kill(musl_actor):
    play(musl_actor, "work", "fork", "signal=9", to="p%c.profraw", status=-signal.SIGKILL)
    functions = read("p.profraw")
    assert (functions["work"].counters, functions["in_child"].counters) == ([1000], [3])


def test_work_before_a_fork_can_count_once(musl_actor):
    play(musl_actor, "work", "fork", to="out/%p.profraw", PGOKIT_FORK="once")
    assert len(names("out")) == 4 and calls("out") == runs(1)


def test_compact_files_expand_to_the_same(musl_actor):
    play(musl_actor, "work", to="out/%p.profraw", PGOKIT_PROFILE_FORMAT="compact")
    pgokit("merge", "--raw", "out", "-o", "all.profraw")
    assert len(names("out")) == 2 and calls("all.profraw") == runs(1)


def test_a_run_without_a_free_descriptor_is_kept(musl_actor):
    play(musl_actor, "work", "limits=20,20,0")
    assert calls("p.profraw") == runs(1)


@pytest.mark.parametrize("words", [["visit={}"], ["plugin={}", "dump", "_exit"]])
def test_a_library_has_its_counts_too(words):
    library = built(PLUGIN.replace("NAME", "in_library"), "-shared")
    play(built(ACTOR), "work", *(word.format(library) for word in words))
    assert read("p.profraw")["in_library"].counters == [7] and calls("p.profraw") == runs(1)
