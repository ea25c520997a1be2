"""Carrying a sample profile by a diff. The truth is a fresh profile of the new build."""
import json
import re
from pathlib import Path

import pytest

from support import sample_profiles
from support.instr import write
from support.tools import clang, llvm_tool, pgokit, run

OLD = {"src/app.c": """#include "part/util.h"
volatile int sink;
__attribute__((noinline)) void same(int n)
{
    sink = n;
}
int main(int count, char **words)
{
    sink = count;
    same(twice(count));
    sink = 7;
    same(sink);
    return twice(sink);
}
""", "src/part/util.h": """extern volatile int sink;
static inline int twice(int n)
{
    sink = n;
    return 2 * n + sink;
}
"""}


def edited(*replacements):
    sources = dict(OLD)
    for old, new in replacements:
        path, = (path for path, text in sources.items() if old in text)
        sources[path] = sources[path].replace(old, new)
    return sources


def record(name, sources):
    """Builds NAME/app, and makes NAME.prof as if each instruction had run 10 times."""
    for path, text in sources.items():
        write(f"{name}/{path}", text)
    clang("-O2", "-gline-tables-only", "-fdebug-info-for-profiling", "src/app.c", "-o", "app",
          cwd=name)
    listing = run(llvm_tool("llvm-objdump"), "-d", "--disassemble-symbols=main,same", f"{name}/app")
    ranges = [f"{at}-{at}:10\n" for at in re.findall(r"^ +(\w+): ", listing.stdout, re.M)]
    pgokit("gen", "--binary", f"{name}/app", "--use-offset=0", "-o", f"{name}.prof",
           "--unsymbolized-profile", write("counts", f"{len(ranges)}\n{''.join(ranges)}0\n"))


def change(*replacements, context="-U3"):
    record("old", OLD)
    record("new", edited(*replacements))
    write("changes", run("diff", "-r", context, "--exclude=app", "old", "new", status=1).stdout)


def carry(*flags, profile="old.prof", **options):
    return pgokit("carry", profile, "--binary=old/app", "--diff=changes", "-o", "out", *flags,
                  **options)


def text(profile):
    return pgokit("merge", "--text", profile).stdout


MOVES = [("volatile int sink;\n__", "\n\nvolatile int sink;\n__"),
         ("    same(twice", "    /* one\n       two */\n    same(twice"),
         ("    sink = 7;", "    sink = 8;\n"), ("    return 2", "\n    return 2")]


@pytest.mark.parametrize("context", ["-U3", "-U0"])
def test_samples_move_with_their_lines(context):
    change(*MOVES, context=context)
    account = json.loads(carry("--json").stdout)
    assert text("out") == text("new.prof") != text("old.prof")
    assert [{f["name"] for f in account[fate]} for fate in ("kept", "mended", "dropped")] == [
        {"same"}, {"main", "twice"}, set()]
    assert "'pgokit carry'" in pgokit("check", "old.prof", "--binary=new/app").stdout
    assert "carry" not in pgokit("check", "out", "--binary=new/app", "--min-match=100").stdout


def test_names_as_hashes_and_a_diff_from_windows():
    change(*MOVES)
    write("changes", b"\xef\xbb\xbf" + Path("changes").read_bytes().replace(b"\n", b"\r\n"))
    for name in "old", "new":
        pgokit("merge", "--use-md5", f"{name}.prof", "-o", f"{name}.md5")
    carry(profile="old.md5")
    assert text("out") == text("new.md5")


def test_samples_of_lines_that_are_gone():
    change(("    same(twice(count));\n", ""))
    assert "twice: on lines that are gone" in carry().stdout

    def without_totals(profile):
        return sorted(re.sub(r"(main|same|twice):\d+", r"\1", text(profile)).splitlines())
    assert without_totals("out") == without_totals("new.prof")


def test_what_does_not_fit():
    change(*MOVES)
    write("contexts", sample_profiles.WITH_CONTEXTS)
    assert "calling contexts" in carry(profile="contexts", status=1).stderr
    assert "--from and --to" in carry(profile=write("ir", ":ir\nf\n1\n1\n1\n"), status=1).stderr
    write("changes", Path("changes").read_text().replace("src/", "docs/"))
    assert "changes no source file" in carry().stderr and text("out") == text("old.prof")
    clang("-O2", "src/app.c", "-o", "app", cwd="old")
    assert "old/app" in carry(status=1).stderr
