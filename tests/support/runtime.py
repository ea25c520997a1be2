"""Building programs with the runtime, running them, and reading what they leave."""
import functools
import os
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from .tools import BUILD, ROOT, clang, find_llvm_tool, llvm, pgokit

ARCHIVE = BUILD / "libpgokit_rt.a"
ACTOR = ROOT / "tests" / "runtime" / "actor.c"

IR = ("-fprofile-generate",)
FRONT_END = ("-fprofile-instr-generate",)
MCDC = (*FRONT_END, "-fcoverage-mapping", "-fcoverage-mcdc")
BYTES = (*IR, "-mllvm", "-pgo-block-coverage")
TEMPORAL = (*IR, "-mllvm", "-pgo-temporal-instrumentation")

PLUGIN = """
__attribute__((noinline)) void NAME(void) { __asm__ volatile(""); }
void (*volatile plugin_pointer)(void) = NAME;
void entry(void) { for (int i = 0; i < 7; i++) plugin_pointer(); }
"""

VIRTUAL = """
struct Shape { virtual int sides() { return -1; } };
struct Named { virtual int name() { return 1; } };
struct Square : Named, Shape { int sides() override { return 4; } };
struct Circle : Shape { int sides() override { return 0; } };
__attribute__((noinline)) int ask(Shape *s) { return s->sides(); }
int main() {
    Square square; Circle circle; int sum = 0;
    for (int i = 0; i < 30; i++) sum += ask(i % 3 ? (Shape *)&square : &circle);
    return sum != 80;
}
"""
VTABLES = (*IR, "-xc++", "-fno-rtti", "-mllvm", "-enable-vtable-value-profiling")

_built = tempfile.TemporaryDirectory(prefix="pgokit-runtime-")


def _new_path(suffix):
    return Path(tempfile.mkdtemp(dir=_built.name)) / f"program{suffix}"


@functools.cache
def compiled(source, *flags, release=22):
    """An object file from a path or from program text."""
    if isinstance(source, str):
        path = _new_path(".c")
        path.write_text(source)
        source = path
    result = _new_path(".o")
    clang("-O1", "-fPIC", *flags, "-c", source, "-o", result, release=release)
    return result


@functools.cache
def linked(*words, release=22, archive=ARCHIVE):
    """Link with our runtime in place of the compiler's, or with archive=None with the latter."""
    result = _new_path("")
    runtime = ("-u__llvm_profile_runtime", archive) if archive else IR
    clang(*words, *runtime, "-o", result, release=release)
    return result


def program(source, *flags, link=(), release=22, archive=ARCHIVE):
    return linked(compiled(source, *flags, release=release), *link, release=release,
                  archive=archive)


def actor(*flags, **options):
    return program(ACTOR, *(flags or IR), **options)


def plugin(name, *flags, link=(), **options):
    return program(PLUGIN.replace("NAME", name), *(flags or IR), link=("-shared", *link), **options)


def environment(to, **variables):
    return {**os.environ, **({"LLVM_PROFILE_FILE": to} if to else {}), **variables}


def play(command, *words, to="p.profraw", status=0, complaint=False, **variables):
    """Run a program, which must be silent on standard error unless a complaint is expected."""
    command = command if isinstance(command, list) else [command]
    result = subprocess.run([*command, *words], env=environment(to, **variables), text=True,
                            capture_output=True, timeout=120)
    assert result.returncode == status, result.stderr
    assert bool(result.stderr) == complaint, result.stderr
    return result


def names(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


def as_text(*inputs, release=22):
    """What LLVM merges the inputs to. 23 is packaged without the tool, so there pgokit reads."""
    if release == 23 and not find_llvm_tool("llvm-profdata", release):
        result = pgokit("merge", "--text", *inputs)
    else:
        result = llvm("merge", "--text", *inputs, release=release)
    assert result.stderr == ""
    return result.stdout


@dataclass
class Function:
    counters: list
    bitmap: list = field(default_factory=list)
    sites: list = field(default_factory=list)


def parse(text):
    """The functions of a text profile, by name."""
    functions = {}
    for block in text.split("\n\n"):
        if "# Func Hash:" not in block:
            continue
        name = block.split("\n# Func Hash:")[0].split("\n")[-1]
        lines = [line for line in block.split("# Num Counters:")[1].split("\n")
                 if line and line[0] != "#"]
        words = iter(lines)
        function = functions[name] = Function([int(next(words)) for _ in range(int(next(words)))])
        word = next(words, "0")
        if word[0] == "$":
            function.bitmap = [int(next(words), 16) for _ in range(int(word[1:]))]
            word = next(words, "0")
        for _ in range(int(word)):
            next(words)
            for _ in range(int(next(words))):
                function.sites.append(Counter())
                for _ in range(int(next(words))):
                    value, count = next(words).rsplit(":", 1)
                    function.sites[-1][value] += int(count)
                function.sites[-1] += Counter()  # drops the zeros
    return functions


def read(*inputs, release=22):
    return parse(as_text(*inputs, release=release))


def calls(*inputs, release=22):
    """The actor's calls of work, and the targets of its indirect call."""
    functions = read(*inputs, release=release)
    return functions["work"].counters[0], dict(sum(functions["call"].sites, Counter()))


def runs(times):
    """What `calls` gives after the actor has worked so many times."""
    return 1000 * times, {"target": 1000 * times}
