"""llvm-cov's output, byte for byte, on generated programs. PGOKIT_SEEDS=FIRST:END picks others."""
import os
import random
import re
import shutil

import pytest
from support import instr
from support.coverage import (assert_agrees, assert_pages_agree, assert_same_text, generated,
                              llvm_cov, our_cov)
from support.covmapping import EVERY_KIND, PLAIN, SOURCE, covmapping, random_function
from support.instr import Function, write
from support.tools import llvm

SEEDS = range(*map(int, os.environ.get("PGOKIT_SEEDS", "0:3").split(":")))
BUILDS = [("-fcoverage-mcdc",), (), ("-mllvm", "-enable-single-byte-coverage")]
TABLES = ("-show-mcdc-summary", "-show-instantiation-summary")
ALL = ("-show-line-counts-or-regions", "-show-expansions", "-show-mcdc")


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_programs(seed):
    inputs = generated(seed, *BUILDS[seed % len(BUILDS)])
    sources = f"seed{seed}-22"
    for words in [("report", *TABLES, "-use-color"),
                  ("report", *TABLES, "-use-color", "-show-functions", sources),
                  ("export",), ("export", "-format=lcov"),
                  ("export", "-format=lcov", "-unify-instantiations=0", "-skip-functions"),
                  ("show", *ALL, "-show-branches=count", "-use-color"),
                  ("show", "-show-regions", "-show-expansions", "-show-branches=percent"),
                  ("show", *ALL, "-show-branches=percent", "-format=html", "-tab-size=5")]:
        assert "shared.h" in assert_agrees(words[0], *inputs, *words[1:])
    assert_pages_agree("show", *inputs, *ALL, *TABLES, "-show-branches=count", "-format=html",
                       "-show-directory-coverage")


@pytest.mark.parametrize("seed", SEEDS)
def test_regions_that_no_compiler_writes(seed):
    """Two functions share each file, and many share one that they expand."""
    rng = random.Random(seed)
    functions = [random_function(rng, f"f{n}") for n in range(150)]
    for n, function in enumerate(functions):
        function.fragments = [(file or 2 + n // 2, regions) for file, regions in function.fragments]
    paths = [write(f"s/{n}.c", "0123456789\n" * 11).resolve() for n in range(2 + len(functions))]
    counts = [Function(f.name, rng.choices([0, 1, 1, 5], k=3)) for f in functions]
    llvm("merge", write("counts", instr.text(counts, "fe")), "-o", "profile")
    inputs = [write("program", covmapping(functions, paths)), "-instr-profile=profile"]
    for words in [("export",), ("export", "-format=lcov"), ("show", *ALL, "-use-color"),
                  ("show", *ALL, "-format=html")]:
        assert_agrees(*words, *inputs)


@pytest.mark.parametrize("version", range(1, 8))
def test_every_version_of_the_mapping(version):
    functions = [PLAIN] + [EVERY_KIND] * (version == 7)
    paths = [write(name, SOURCE).resolve() for name in ("a.c", "b.h")]
    counts = [Function("a.c:f", [9, 4, 0], bitmap=b"\x1d"), Function("g", [2, 1])]
    llvm("merge", write("counts", instr.text(counts, "fe")), "-o", "profile")
    inputs = [write("program", covmapping(functions, paths, version, compress=True)),
              "-instr-profile=profile"]
    assert '"name":"g"' in assert_agrees("export", *inputs)
    assert_agrees("show", *inputs, *ALL, "-show-branches=count")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("built"))
        return generated(100, "-fcoverage-mcdc")


COMMAND_LINES = """\
report -show-region-summary=0 -show-branch-summary=false
report -ignore-filename-regex=include/ -ignore-filename-regex=t[w]o\\.
report -ignore-filename-regex= -ignore-filename-regex=x| -ignore-filename-regex=\\w+\\.h
report -ignore-filename-regex=.
report -dump -j=1 {src}/include
report {src}/src/one.cpp {src}/src/../src/three.cpp absent.c
report -show-functions -show-region-summary=0 -Xdemangler c++filt -Xdemangler=-n {src}/include
export -summary-only
export --format lcov -summary-only -skip-branches
export -skip-expansions -skip-functions -num-threads=1 -region-coverage-gt=0
export -format=lcov {src}/src/three.cpp {src}/include/shared.h
export {src}/src/three.cpp {src}/include/shared.h
export -empty-profile -instr-profile= -format=lcov
show {src}/src/one.cpp
show -binary-counters -show-instantiations=0 -show-branches=count -show-regions -show-line-counts
show -binary-counters -format=html -show-line-counts-or-regions
show -name=own -name-regex=^_Z.generic.*7 -show-expansions -show-mcdc -Xdemangler=c++filt
show -line-coverage-gt=0 --show-branches=count --show-expansions
show -region-coverage-lt=30 -line-coverage-gt=90 -name=o -format=html
show -name-allowlist=list
show -path-equivalence=/absent,/tmp -path-equivalence={src}/src,moved/. moved/more
show -path-equivalence=/,{src}/..
show -dump-collected-objects
show -dump-collected-paths {src}/src ."""


@pytest.mark.parametrize("line", COMMAND_LINES.splitlines())
def test_options(built, line):
    folder = built[0].parent
    write("list", "# comment\nallowlist_fun:*{own,copied}*\n[other]\nallowlist_fun:main\n")
    shutil.copytree(folder / "src", "moved")
    command, *words = line.replace("{src}", str(folder)).split()
    assert_agrees(command, *built, *words)


@pytest.mark.parametrize("line", [
    "-project-title=<a>&'b' -use-color", "-show-directory-coverage -show-mcdc-summary",
    "-format=html -coverage-watermark=60,30.5 -project-title=<a>&'b' -show-created-time=0",
    "-format=html -name=generic -show-instantiation-summary",
    "-format=html -show-directory-coverage -name=own", "-name=own -show-directory-coverage"])
def test_folders_of_pages(built, line):
    assert len(assert_pages_agree("show", *built, *line.split())) > 1


def test_the_dump_on_standard_error(built):
    for format in "text", "html":
        words = ["show", *built, *ALL, "-show-branches=count", "-dump", f"-format={format}"]
        ours, theirs = our_cov(*words).stderr, llvm_cov(*words).stderr
        assert "Highlighted line" in theirs
        assert_same_text(ours, re.sub("\x1b.*?m", "", theirs), format)


def test_sources_may_come_before_objects(built):
    first, _, second, profile = built
    source = first.parent / "src" / "three.cpp"
    assert_agrees("report", profile, "-object", first, f"-object={second}", "--sources", source)


def test_threads_change_nothing(built):
    for words in [("export",), ("export", "-format=lcov"), ("show", *ALL), ("report",)]:
        one, four = (our_cov(*words, *built, f"-j{n}", binary=True) for n in (1, 4))
        assert (one.stdout, one.stderr) == (four.stdout, four.stderr)
