"""Running the manual's recipes as they are printed."""
import re
from pathlib import Path

from .installed import path_with
from .tools import BUILD, ROOT, need, run

COUNTED = """#include <stdio.h>
static int steps(int number) {
    int count = 0;
    for (; number != 1; count++)
        number = number % 2 ? 3 * number + 1 : number / 2;
    return count;
}
int main(void) {
    if (steps(27) != 111)
        puts("wrong");
    return 0;
}
"""


def recipe(page, heading):
    """The first indented block under a heading of a page in docs/."""
    section = (ROOT / "docs" / page).read_text().split(f"# {heading}\n")[1]
    return re.search(r"(^    .*\n)+", section, re.M)[0]


def check_coverage_recipe(heading):
    """That of a target of the runtime must count the lines of app.c."""
    Path("app.c").write_text(COUNTED)
    Path("bin").mkdir()
    Path("bin/clang").symlink_to(need("clang-22"))
    run("sh", "-ec", recipe("reference/runtime.md", heading),
        env={"PATH": path_with(Path("bin").resolve(), BUILD)})
    counts = dict(re.findall(r"^DA:(\d+),(\d+)", Path("coverage.lcov").read_text(), re.M))
    assert [counts[line] for line in ("4", "5", "6", "10")] == ["112", "111", "1", "0"]
