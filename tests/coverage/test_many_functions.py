"""Inputs large enough to be read and written side by side, in batches."""
import random
from pathlib import Path

import pytest
from support import instr
from support.cov import cov, program, train
from support.coverage import assert_agrees, our_cov, pages_in
from support.covmapping import PLAIN, SOURCE, Mapped, covmapping, random_function
from support.instr import Function, write
from support.tools import compat

FILES = 140


def inputs_of(functions, paths, counts):
    mapped = write("program", covmapping(functions, paths, compress=True))
    compat("merge", write("counts", instr.text(counts, "fe")), "-o", "profile")
    return [mapped, "-instr-profile=profile"]


def many_functions(foreign_count):
    """Records of no program make the profile the larger file, which is then not read whole."""
    rng = random.Random(1)
    paths = [write(f"s/{n}.c", SOURCE * 2).resolve() for n in range(FILES)]
    functions, counts = [], []
    for n in range(1500):
        function = random_function(rng, f"f{n}" + "x" * 200)
        file = n // 2 % FILES if n % 2 else 0
        function.fragments = [(file, regions) for _, regions in function.fragments]
        functions.append(function)
        if n % 7 == 0:
            counts.append(Function(function.name, [rng.randrange(3) + 4, 1, n % 2]))
    counts += [Function(f"foreign{n}", [1]) for n in range(foreign_count)]
    return inputs_of(functions, paths, counts)


@pytest.mark.parametrize("foreign_count", [1, 9000])
def test_threads_read_and_write_what_llvm_does(foreign_count):
    inputs = many_functions(foreign_count)
    assert (Path("profile").stat().st_size > inputs[0].stat().st_size) == (foreign_count > 1)
    for words in ("export", "-format=lcov"), ("report",):
        one = assert_agrees(*words, *inputs, "-j=1")
        assert one.count(".c") >= FILES
        assert our_cov(*words, *inputs, "-j=4").stdout == one


def test_threads_write_the_same_pages():
    inputs = many_functions(1)
    for n in 1, 4:
        our_cov("show", *inputs, "-format=html", "-show-expansions", f"-j={n}", "-o", f"out{n}")
    assert len(pages_in("out1")) > FILES
    assert pages_in("out1") == pages_in("out4")


def test_threads_change_no_format_of_cov():
    sources = {f"f{n}.c": f"int f{n}(int c) {{\n  return c > {n % 3} ? 0 : c;\n}}\n"
               for n in range(8)}
    main = "int main(int c, char **v) {\n" + "".join(f"  f{n}(c);\n" for n in range(7)) + "}\n"
    program("app", {"main.c": "".join(f'#include "{path}.inc"\n' for path in sources) + main,
                    **{f"{path}.inc": text for path, text in sources.items()}})
    for words in [], ["x"], ["x", "y"]:
        train("app", *words)
    for name in "text", "html", "lcov", "json", "runs":
        one, four = (cov("app", "raw", f"--format={name}", f"-j{n}").stdout for n in (1, 4))
        assert one and one == four, name


def test_a_name_that_starts_with_its_whole_path():
    """It loses that, and is then the same function as the next."""
    functions = [Mapped(name, PLAIN.fragments, PLAIN.expressions) for name in ("/a.c:g", "g")]
    inputs = inputs_of(functions, ["/a.c"], [Function("/a.c:g", [7, 1]), Function("g", [2, 1])])
    assert "FN:1,g\nFNDA:7,g\nFNF" in assert_agrees("export", "-format=lcov", *inputs)
