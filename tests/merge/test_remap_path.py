"""merge --remap-path."""
import hashlib
import random

import pytest
from support import instr
from support.instr import Function
from support.tools import pgokit


def mark(path):
    return f"__uniq.{int(hashlib.md5(path.encode()).hexdigest(), 16)}"


def moved(name, *rules):
    profile = instr.write("in.proftext", instr.text([Function(name, [1])], "ir"))
    (function,) = instr.merged(profile, *(f"--remap-path={rule}" for rule in rules))
    return function.name


@pytest.mark.parametrize("name, rules, expected", [
    ("a.c;f", ["a.c=src/a.c"], "src/a.c;f"),
    ("a.c:f", ["a.c=src/a.c"], "src/a.c:f"),
    ("/old/x/a.c;f", ["/old=/new"], "/new/x/a.c;f"),
    ("/old/x/a.c;f", ["/old/=/new"], "/new/x/a.c;f"),
    ("/old/x/a.c;f", ["/old=../"], "../x/a.c;f"),
    ("/old/x/a.c;f", ["/old="], "x/a.c;f"),
    ("/older/a.c;f", ["/old=/new"], "/older/a.c;f"),
    ("a.c;f", ["=src"], "src/a.c;f"),
    ("/a.c;f", ["=src"], "/a.c;f"),
    ("f", ["=src"], "f"),
    ("x/y/a.c;f", ["x/y=near", "x=far"], "near/a.c;f"),
    ("a.c;f", ["a.c=first.c", "a.c=last.c"], "last.c;f"),
    ("out/k=v/a.c;f", ["out/k=v=src"], "src/a.c;f"),
    ("src/a.c;f", ["src=out/k=v"], "out/k=v/a.c;f"),
    ("k=v/a.c;f", ["k=v/a.c=k=w/a.c"], "k=w/a.c;f"),
    ("C:\\old\\a.c;f", ["C:\\old=D:\\new"], "D:\\new\\a.c;f"),
    ("a.m:-[Shop buy:from:]", ["a.m=b.m"], "b.m:-[Shop buy:from:]"),
    (f"a.c;_ZL1fv.{mark('a.c')}", ["=src"], f"src/a.c;_ZL1fv.{mark('src/a.c')}"),
])
def test_rules(name, rules, expected):
    assert moved(name, *rules) == expected


@pytest.mark.parametrize("seed", range(4))
def test_of_many_rules_the_longest_and_then_the_last_wins(seed):
    rng = random.Random(seed)

    def some_path():
        return rng.choices(["a", "ab", "b"], k=rng.randint(1, 5))

    rules = [(some_path(), f"to{i}") for i in range(60)]
    paths = [some_path() for _ in range(200)]
    expected = set()
    for number, path in enumerate(paths):
        fitting = [rule for rule in rules if path[:len(rule[0])] == rule[0]]
        if fitting:
            old, new = max(reversed(fitting), key=lambda rule: len(rule[0]))
            path = [new, *path[len(old):]]
        expected.add(f"{'/'.join(path)};f{number}")
    instr.write("in", instr.text([Function(f"{'/'.join(path)};f{number}", [1])
                                  for number, path in enumerate(paths)], "ir"))
    words = [f"--remap-path={'/'.join(old)}={new}" for old, new in rules]
    assert set(instr.counts("in", *words)) == expected


def test_call_targets_follow_and_both_spellings_are_summed():
    for file, path in (("1.profraw", "a.c"), ("2.profraw", "src/a.c")):
        instr.write(file, instr.raw([Function(f"{path};f", [5]),
                                     Function("main", [1], calls=[[(f"{path};f", 5)]])]))
    assert instr.merged("1.profraw", "2.profraw", "--remap-path", "a.c=src/a.c") == [
        Function("main", [2], calls=[[("src/a.c;f", 10)]]), Function("src/a.c;f", [10])]


def test_vtables_follow():
    instr.write("in.proftext", ":ir\nmain\n1\n1\n9\n1\n2\n1\n1\na.c;_ZTV1A:9\n")
    pgokit("merge", "in.proftext", "--remap-path=a.c=b.c", "--keep-vtable-symbols", "-o", "kept")
    assert "b.c;_ZTV1A:9" in pgokit("merge", "--text", "--keep-vtable-symbols", "kept").stdout


@pytest.mark.parametrize("rule", ["a.c=src/a.c", f"{mark('a.c')}={mark('src/a.c')}"])
def test_sample_profiles(rule):
    def profile(path):
        name = f"_ZL1fv.{mark(path)}"
        return f"main:30:1\n 1: 10 {name}:10\n 2: {name}:20\n  1: 20\n{name}:10:10\n 1: 10\n"

    instr.write("in.prof", profile("a.c"))
    assert pgokit("merge", "--text", "in.prof", "--remap-path", rule).stdout == profile("src/a.c")


def test_a_rule_that_is_idle_or_malformed_is_named():
    instr.write("in.proftext", instr.text([Function("a.c;f", [1])], "ir"))
    idle = pgokit("merge", "--text", "in.proftext", "--remap-path=a.c=b.c", "--remap-path=c.c=d.c")
    assert "c.c=d.c changed no name" in idle.stderr and "a.c=b.c" not in idle.stderr
    assert "OLD=NEW" in pgokit("merge", "--text", "in.proftext", "--remap-path=x", status=1).stderr
    assert "limit of 16" in pgokit("merge", "--text", "in.proftext", "--remap-path", "a=" * 17,
                                   status=1).stderr
