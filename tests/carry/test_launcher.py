"""Unusual commands end and speak under `map` as they do without it."""
import os
import subprocess
from pathlib import Path

import pytest

from support.cfgmap import entries_of
from support.instr import write
from support.tools import PGOKIT, clang_command, pgokit, run

SOURCE = "int main(int count, char **words) { return count > 3; }\n"


def launch(*words, **options):
    return pgokit("map", "-o", "app.map", "--", *words, **options)


def units():
    return len(list(entries_of(Path("app.map").read_bytes()))) if Path("app.map").exists() else 0


@pytest.mark.parametrize("flags, status, graphs", [
    ("-c a.c -lm -Werror", 1, 0), ("-c a.c -lm", 0, 1), ("-c n.s -Werror", 1, 0),
    ("a.o -L llama.cpp -o app.c", 0, 0), ("-I llama.cpp -c n.s", 0, 0),
    ("--preprocess a.c", 0, 0), ("-emit-ast a.c", 0, 0), ("-xc-header a.c", 0, 0),
    ("a.c -print-file-name=libc.a", 0, 0), ("a.c n.s -Werror -Xlinker -E", 0, 1),
    ("-x c -c a.inc -Werror", 0, 1)])
@pytest.mark.parametrize("release", [14, 22])
def test_status_and_messages_are_the_compilers(release, flags, status, graphs):
    command = [*clang_command(release), "-fprofile-generate"]
    os.mkdir("llama.cpp")
    write("a.c", SOURCE)
    write("a.inc", SOURCE)
    write("n.s", '.section .note.GNU-stack,"",%progbits\n')
    if "a.o" in flags:
        run(*command, "-c", "a.c")
    wanted, found = (how(*command, *flags.split(), status=status) for how in (run, launch))
    assert (found.stdout, found.stderr, units()) == (wanted.stdout, wanted.stderr, graphs)


@pytest.mark.parametrize("flags, extension", [("-xc++", "inc"), ("-std=c++20", "cppm")])
def test_sources_of_other_kinds_do_not_replace_each_other(flags, extension):
    for name in "ab":
        source = f"export module {name};" * (extension == "cppm") + f"int {name}() {{ return 1; }}"
        launch(*clang_command(), "-fprofile-generate", "-c", flags,
               write(f"{name}.{extension}", source))
    assert len({key for key, _ in entries_of(Path("app.map").read_bytes())}) == 2


def test_a_response_file_that_ends_the_options():
    write("a.c", SOURCE)
    write("flags", "-fprofile-generate -c -- a.c")
    launch(*clang_command(), "@flags")
    assert units() == 1


def test_a_response_file_that_is_a_pipe():
    write("a.c", SOURCE)
    run("bash", "-c", '"$@" @<(echo -fprofile-generate -c a.c)', "-", PGOKIT, "map", "-o",
        "app.map", "--", *clang_command())
    assert units() == 1 and Path("a.o").exists()


@pytest.mark.parametrize("env, is_colored", [
    ({"TERM": "xterm", "NO_COLOR": ""}, True), ({"TERM": "dumb", "NO_COLOR": ""}, False),
    ({"TERM": "xterm", "NO_COLOR": "1"}, False)])
def test_color_on_a_terminal(env, is_colored):
    ours, theirs = os.openpty()
    subprocess.run([PGOKIT, "map", "-o", "app.map", "--", *clang_command(), "-fprofile-generate",
                    "-c", write("a.c", "#warning mind")], stderr=theirs, env={**os.environ, **env},
                   check=True)
    os.close(theirs)
    shown = os.read(ours, 4096)
    os.close(ours)
    assert b"mind" in shown and (b"\033[" in shown) == is_colored
