"""A rival to Clang's salvage: moving the lines of a sample profile by the diff of its sources.

A text profile counts lines from the start of each function. Debug information tells where that is
in each release, and the diff where each old line has gone.
"""
import difflib
import re
from functools import cache
from pathlib import Path

from programs import run

Start = tuple[Path, int]


def function_starts(binary: Path, source: Path) -> dict[str, Start]:
    starts = {}
    for entry in run("llvm-dwarfdump-22", "--debug-info", binary).split("\n\n"):
        fields = dict(re.findall(r'DW_AT_(name|linkage_name|decl_file|decl_line)\t\("?(.*?)"?\)\n',
                                 entry + "\n"))
        if "DW_TAG_subprogram" in entry and {"name", "decl_file", "decl_line"} <= fields.keys():
            starts[fields.get("linkage_name", fields["name"])] = (
                source / fields["decl_file"], int(fields["decl_line"]))
    return starts


@cache
def line_moves(old: Path, new: Path) -> dict[int, int]:
    """Lines that were replaced are paired in order."""
    if not (old.exists() and new.exists()):
        return {}
    before, after = ([line.strip() for line in path.read_text(errors="replace").split("\n")]
                     for path in (old, new))
    return {a + 1: b + 1
            for _, a1, a2, b1, b2 in difflib.SequenceMatcher(None, before, after).get_opcodes()
            for a, b in zip(range(a1, a2), range(b1, b2))}


def shift(profile: str, old: dict[str, Start], new: dict[str, Start]) -> str:
    """What was on a line that is gone is left out."""
    def moved(function: str, offset: int) -> int | None:
        if function not in old or function not in new:
            return offset
        (old_file, old_start), (new_file, new_start) = old[function], new[function]
        if old_file == new_file or not line_moves(old_file, new_file):
            return offset
        line = line_moves(old_file, new_file).get(old_start + offset, -1)
        return line - new_start if line >= new_start else None

    lines, callers = [], list[str | None]()
    for line in profile.splitlines():
        depth = len(line) - len(line.lstrip(" "))
        found = re.fullmatch(r" +(\d+)((?:\.\d+)?: (?:(\D\S*):\d+|.*))", line)
        if not found:
            if depth == 0:
                callers = [line.rsplit(":", 2)[0]]
            if depth == 0 or callers[depth - 1]:
                lines.append(line)
            continue
        function = callers[depth - 1]
        offset = moved(function, int(found[1])) if function else None
        callers[depth:] = [None if offset is None else found[3]]
        if offset is not None:
            lines.append(f"{' ' * depth}{offset}{found[2]}")
    return "".join(f"{line}\n" for line in lines)
