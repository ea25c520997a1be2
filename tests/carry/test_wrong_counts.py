"""Where `carry` could give counts that are worse than none."""
import json
from pathlib import Path

import pytest

from support.cfgmap import FIXTURE, Block, carry, counters, map_of, train, unit
from support.instr import write
from support.tools import clang_command, pgokit

PRELUDE = """#define APART __attribute__((noinline))
volatile int a, b, c;
APART void f(void) { a = 1; }
APART void g(void) { b = 2; }
"""
MAIN = "int main(void) { for (int n = 0; n < 1000; n++) work(n); }"
ENTRY_FIRST = 1 << 58


def build(old, new):
    for name, source in ("old", old), ("new", new):
        train(name, *clang_command(), "-O2", "-fprofile-generate", write("app.c", PRELUDE + source))


@pytest.mark.parametrize("condition", ["n < 0", "n == 0"])
def test_a_new_hot_function_is_not_taken_for_a_cold_one_that_is_gone(condition):
    build("APART void fail(int n) { a = n; }"
          f"APART void work(int n) {{ if ({condition}) fail(n); g(); }}" + MAIN,
          "APART void note(int n) { a = n; } APART void work(int n) { g(); note(n); }" + MAIN)
    assert json.loads(carry("--json").stdout)["renamed"] == []
    assert counters("out")["note"] == counters("new.profdata")["note"] == [1000]


def test_a_loop_that_moves_to_a_function_of_its_own_keeps_its_turns():
    loop = "for (int i = 0; i < 5000; i++) if (i % 7) f(); else g();"
    build(f"APART void work(int n) {{ {loop} c = n; }}" + MAIN,
          f"APART void loop(void) {{ {loop} }} APART void work(int n) {{ loop(); c = n; }}" + MAIN)
    carry()
    assert counters("out")["loop"] == pytest.approx(counters("new.profdata")["loop"], rel=0.2)


def partial_maps(new_hash=7, **new):
    """`main` calls `lib`, whose file the old map lacks."""
    write("old.map", map_of((b"", unit({"main": (1, [Block([], [1], 0)])}))))
    write("new.map", map_of((b"", unit({"main": (1, [Block([], [1], 0, [1])]),
                                        "lib": (new_hash, [Block([], [2], 0)])}, **new))))
    write("old.profdata", ":ir\nmain\n1\n1\n50\n\nlib\n7\n1\n900\n\nother\n8\n1\n3\n")


def test_an_unchanged_function_that_the_old_map_lacks_keeps_its_counts():
    partial_maps()
    assert [f["name"] for f in json.loads(carry("--json").stdout)["unmapped"]] == ["lib", "other"]
    assert counters("out") == {"main": [50], "lib": [900], "other": [3]}
    partial_maps(new_hash=9)
    assert [f["name"] for f in json.loads(carry("--json").stdout)["dropped"]] == ["lib"]


def test_nothing_is_passed_on_to_a_build_that_places_its_counters_otherwise():
    partial_maps(flags=ENTRY_FIRST)
    assert [f["name"] for f in json.loads(carry("--json").stdout)["dropped"]] == ["lib", "other"]
    assert "other" not in counters("out")


def test_a_new_map_of_a_part_of_the_program():
    write("main.c", "void lib(void); int main(void) { lib(); }")
    write("lib.c", "void lib(void) {}")
    train("old", *clang_command(), "-fprofile-generate", "main.c", "lib.c")
    assert carry(new="old").stderr == ""
    pgokit("map", "-o", "new.map", "--", *clang_command(), "-fprofile-generate", "-c", "main.c")
    assert "new.map lacks functions that are still called, such as lib" in carry().stderr


def test_a_map_whose_line_ends_were_converted():
    partial_maps()
    write("old.map", (FIXTURE / "old.map").read_bytes().replace(b"\n", b"\r\n"))
    assert ".gitattributes" in carry(status=1).stderr and not Path("out").exists()
