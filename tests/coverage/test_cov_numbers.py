"""The numbers of `pgokit cov`: against programs that count for themselves, against llvm-cov where
that is right, and where it is wrong."""
import random
import re
from collections import Counter
from pathlib import Path

import pytest
from support.cov import answer, counts_in, cov, lcov_records, lines, program, train
from support.coverage import generated, llvm_cov
from support.instr import write
from support.tools import pgokit

PRELUDE = """\
extern "C" int printf(const char *, ...), atoi(const char *);
extern unsigned state;
static void hit(int line) { printf("%d\\n", line); }
static bool toss(int line) {
  state = state * 1103515245 + 12345;
  printf("%d %d\\n", line, state >> 16 & 1);
  return state >> 16 & 1;
}
"""


class Counting:
    """Functions that print the number of each line that they pass, and of each condition."""

    def __init__(self, seed):
        self.rng = random.Random(seed)

    def block(self, depth, in_loop=False):
        return "".join(self.statement(depth, in_loop) for _ in range(self.rng.randrange(1, 4)))

    def statement(self, depth, in_loop):
        hit, toss = "hit(__LINE__);\n", "(toss(__LINE__))"
        leaves = self.rng.choice(["return", *["break", "continue"] * in_loop])
        if depth == 0:
            return self.rng.choice([hit, f"if {toss} {{\n{leaves};\n}}\n{hit}",
                                    "// said\n\n" + hit])
        one, other = self.block(depth - 1, in_loop), self.block(depth - 1, in_loop)
        return self.rng.choice([
            f"if {toss} {{\n{one}}} else {{\n{other}}}\n",
            f"while {toss} {{\n{self.block(depth - 1, True)}}}\n",
            f"#if SECOND\n{one}#else\n{other}#endif\n",
            f"if (K == 1) {{\n{one}}} else {{\n{other}}}\n",
            # Clang's own counts are wrong after a jump out of such a branch.
            f"if constexpr (K == 1) {{\n{hit}}} else {{\n{hit}}}\n{one}",
            f"{{\nauto inner = [] {{\n{self.block(depth - 1)}}};\nwhile {toss} inner();\n}}\n",
            one + hit])

    def header(self):
        heads = [f"template <int K> {'static ' * (n % 2)}void f{n}()" for n in range(6)]
        return "".join(f"{head} {{\nhit(__LINE__);\n{self.block(3)}}}\n" for head in heads)


@pytest.mark.parametrize("seed, release", [(1, 22), (2, 22), (3, 19)])
def test_programs_that_count_their_own_lines(seed, release):
    header = Counting(seed).header()
    calls = "".join(f"if (toss(0)) f{n}<{k}>();\n" for n in range(6) for k in range(2))
    main = ('#include "prelude.h"\n#include "code.h"\nunsigned state;\n'
            f"int main(int, char **v) {{\nstate = atoi(v[1]);\n{calls}}}\n")
    printed = {}
    for second in range(2):
        program(f"p{second}", {"prelude.h": PRELUDE, "code.h": header, f"p{second}.cc": main},
                f"-DSECOND={second}", "-std=c++17", release=release)
        for n in range(4):
            name = f"p{second}-{n}"
            printed[f"raw/{name}.profraw"] = train(f"p{second}", n, name=name).splitlines()
    truth = Counter(line for output in printed.values() for line in output)
    [file] = answer("p0", "p1", "raw", "--include=code.h")["files"]
    ours = {line["line"]: line["count"] for line in file["lines"]}
    text = dict(enumerate(header.splitlines(), 1))
    hits = [n for n in text if text[n].startswith("hit")]
    assert len(hits) > 30 and {bool(truth[str(n)]) for n in hits} == {False, True}
    assert {n: ours.get(n, 0) for n in hits} == {n: truth[str(n)] for n in hits}
    assert not [n for n in ours if text[n] in ("", "// said")]
    tosses = {b["line"]: (b["false"], b["true"]) for b in file["branches"]
              if "toss" in text[b["line"]]}
    assert {n: sides for n, sides in tosses.items() if any(sides)} == {
        n: (truth[f"{n} 0"], truth[f"{n} 1"]) for n in text if truth[f"{n} 0"] + truth[f"{n} 1"]}
    for n in random.Random(seed).sample([n for n in hits if n in ours], 8):
        reaching = cov("p0", "p1", "raw", "--format=runs", f"--lines=code.h:{n}").stdout.split()
        assert reaching == sorted(path for path in printed if str(n) in printed[path])
    assert answer("raw", "p1", "p0", "-j1") == answer("p0", "p1", "raw", "-j3")


def test_one_plain_program_has_the_lines_of_llvm_cov():
    first, _, _, _ = generated(4)
    pgokit("merge", f"{first}.profraw", "-o", "one.profdata")
    theirs = counts_in(llvm_cov("export", "-format=lcov", first,
                                "-instr-profile=one.profdata").stdout)
    ours = lines(first, f"{first}.profraw")
    for name in "src/one.cpp", "src/more/two.cpp", "include/macros.h", "include/step.inc":
        assert ours[f"seed4-22/{name}"] == theirs[str(first.parent / name)]


def test_counts_go_to_the_program_whose_build_id_they_have():
    for name, status in ("ran", 0), ("never", 1):
        program(name, {f"{name}.c": f"int main(void) {{\n  return {status};\n}}\n"})
    train("ran")
    pgokit("merge", "raw", "-o", "merged")
    for profile in "raw", "merged":
        result = cov("never", "ran", profile, "--format=lcov")
        assert counts_in(result.stdout) == {"ran.c": {1: 1, 2: 1, 3: 1},
                                            "never.c": {1: 0, 2: 0, 3: 0}}
        assert result.stderr == ""
    program("rebuilt", {"ran.c": Path("ran.c").read_text()}, "-Wl,--build-id=0x1234")
    assert lines("rebuilt", "raw")["ran.c"][2] == 1
    said = cov("rebuilt", "never", "raw").stderr
    assert "never.c:1: main" in said and "--build-id" in said


def test_a_function_that_changed_stays_in_the_total_and_is_named():
    source = "int grade(int v) {{\n  {}\n  return v;\n}}\nint main(void) {{ return grade(0); }}\n"
    program("a", {"a.c": source.format("v *= 2;")})
    train("a")
    program("a", {"a.c": source.format("if (v) v++;")})
    result = cov("a", "raw", "--format=lcov")
    assert counts_in(result.stdout) == {"a.c": {1: 0, 2: 0, 3: 0, 4: 0, 5: 1}}
    assert "changed since the run" in result.stderr and "a.c:1: grade" in result.stderr


def test_an_inline_function_that_a_program_only_sees():
    header = "inline int clip(int v) {\n  // at most\n  if (v > 9)\n    return 9;\n  return v;\n}\n"
    for name, value in ("sees", "0"), ("uses", "clip(0)"):
        program(name,
                {"h.h": header, f"{name}.cc": f'#include "h.h"\nint main() {{ return {value}; }}'})
        train(name)
    result = cov("sees", "uses", "raw", "--format=lcov")
    assert (counts_in(result.stdout)["h.h"], result.stderr) == ({1: 1, 3: 1, 4: 0, 5: 1, 6: 1}, "")
    assert set(lines("sees", "raw")["h.h"].values()) == {0}


def test_a_count_below_zero_is_zero_and_its_function_is_named():
    program("a", {"a.c": "int step(int v) {\n  if (v)\n    return 0;\n  return 1;\n}\n"
                         "int main(void) { return step(1); }\n"})
    train("a")
    text = pgokit("merge", "--text", "raw", "-o", "-").stdout
    write("racy", re.sub(r"(?s)(step\n.*?Values:\n)1\n1\n", r"\g<1>900\n1000\n", text))
    result = cov("a", "racy", "--format=lcov")
    assert [counts_in(result.stdout)["a.c"][n] for n in (3, 4)] == [1000, 0]
    assert "a.c:1: step" in result.stderr and "-fprofile-update=atomic" in result.stderr


def test_instantiations_together_cover_a_template():
    program("a", {"a.cc": "template <class T, class U> int both(T a, U b) {\n  if (a && b)\n"
                          "    return 1;\n  return 0;\n}\n"
                          "int main() { return both(1, 1) + both(0L, 1) + both(1.0, 0) - 1; }\n"},
            "-fcoverage-mcdc")
    train("a")
    assert {unit: tuple(ratio.values()) for unit,
            ratio in answer("a", "raw")["totals"].items()} == {
        "lines": (6, 6), "functions": (2, 2), "branches": (4, 4), "mcdc": (2, 2)}
    assert lcov_records(cov("a", "raw", "--format=lcov").stdout)["a.cc"]["FNDA"] == [
        "3,int both<double; int>(double; int)", "1,main"]


def test_two_configurations_that_share_a_hash_are_not_counted_twice():
    source = ("int main(void) {\n  int v = 0;\n#if FAST\n  v *= 2;\n#else\n  v *= 3;\n#endif\n"
              "  return v;\n}\n")
    for fast in range(2):
        program(f"p{fast}", {"a.c": source}, f"-DFAST={fast}")
        train(f"p{fast}")
    assert [lines("p0", "p1", "raw")["a.c"][n] for n in (2, 4, 6, 8)] == [2, 1, 1, 2]
    pgokit("merge", "raw", "-o", "merged")
    assert [lines("p0", "p1", "merged")["a.c"][n] for n in (2, 8)] == [2, 2]


def test_a_header_under_two_paths_is_one_file():
    header = "static inline int side(int v) {\n  if (v)\n    return 1;\n  return 0;\n}\n"
    program("a", {"one/h.h": header, "two/h.h": header,
                  "one/a.c": '#include "h.h"\nint first(void) { return side(1); }\n',
                  "two/b.c": '#include "h.h"\nint first(void);\n'
                             "int main(void) { return side(0) + first() - 1; }\n"})
    train("a")
    whole = {1: 2, 2: 2, 3: 1, 4: 1, 5: 2}
    remapped = lines("a", "raw", f"--remap-path={Path.cwd()}/one=two")
    assert sorted(remapped) == ["two/a.c", "two/b.c", "two/h.h"] and remapped["two/h.h"] == whole
    Path("one/h.h").unlink()
    Path("one/h.h").symlink_to("../two/h.h")
    assert lines("a", "raw")["two/h.h"] == whole


def test_programs_of_several_releases_and_kinds_go_into_one_report():
    builds = {"old": (14,), "new": (22,), "bare": (22, "-mllvm", "-profile-correlate=binary"),
              "bytes": (22, "-mllvm", "-enable-single-byte-coverage")}
    for name, (release, *flags) in builds.items():
        program(name, {f"{name}.c": "int main(int c, char **v) {\n  if (c > 1)\n    return 1;\n"
                                    "  return 0;\n}\n"}, *flags, release=release)
        train(name)
    assert {path: (counts[3], counts[4]) for path, counts in lines(".").items()} == {
        f"{name}.c": (0, 1) for name in builds}
