"""Building .covmapping files of any version, with mappings that no compiler would write."""
import hashlib
import struct
import zlib
from dataclasses import dataclass, field

from .instr import md5, names_section, padded, uleb

ZERO, SKIPPED, BRANCH, DECISION, CONDITION = 0, 2 << 3, 4 << 3, 5 << 3, 6 << 3
GAP = 1 << 31


def counter(number):
    return number << 2 | 1


def difference(number):
    return number << 2 | 2


def total(number):
    return number << 2 | 3


def expansion(fragment):
    return fragment << 3 | 4


@dataclass
class Mapped:
    """A fragment is (file, regions). A region is its head and the fields of its kind, and then its
    first line and column and its last line and column. Regions are in the order of their lines."""
    name: str
    fragments: list
    expressions: list = field(default_factory=list)
    hash: int = 1

    def encoded(self, first_file):
        numbers = [len(self.fragments), *(first_file + file for file, _ in self.fragments),
                   len(self.expressions), *(side for pair in self.expressions for side in pair)]
        for _, regions in self.fragments:
            numbers.append(len(regions))
            previous = 0
            for *head, line, column, last_line, last_column in regions:
                numbers += [*head, line - previous, column, last_line - line, last_column]
                previous = line
        return b"".join(map(uleb, numbers))


def files_of_unit(paths, version, compress):
    plain = b"".join(uleb(len(path)) + path for path in map(str.encode, paths))
    if version < 4:
        return uleb(len(paths)) + plain
    packed = zlib.compress(plain) if compress else b""
    return uleb(len(paths)) + uleb(len(plain)) + uleb(len(packed)) + (packed or plain)


def covmapping(functions, paths, version=7, directory="/", compress=False):
    names = [function.name for function in functions]
    files = files_of_unit([directory] * (version >= 6) + list(map(str, paths)), version, compress)
    mappings = [function.encoded(version >= 6) for function in functions]
    section = names_section(names, compress) if version > 1 else "".join(names).encode()
    records = b""
    for n, (function, mapping) in enumerate(zip(functions, mappings)):
        if version == 1:
            records += struct.pack("<QI", 4096 + len("".join(names[:n])), len(function.name))
        else:
            records += struct.pack("<Q", md5(function.name))
        records += struct.pack("<IQ", len(mapping), function.hash)
        if version >= 4:
            records = padded(records + hashlib.md5(files).digest()[:8] + mapping)
    if version >= 4:
        unit = struct.pack("<4I", 0, len(files), 0, version - 1) + files
    else:
        body = b"".join(mappings)
        unit = struct.pack("<4I", len(functions), len(files), len(body), version - 1)
        unit, records = padded(unit + records + files + body), b""
    head = b"llvmcovm" + struct.pack("<Q", 1) + uleb(len(section)) + uleb(4096) + section
    return padded(head + uleb(len(unit))) + padded(unit) + records


def random_function(rng, name, lines=12):
    """Its regions overlap, coincide and are empty far more often than a compiler's."""
    def place():
        return rng.randrange(1, lines), rng.choice([1, 2, 5, 9])

    def count():
        return rng.choice([ZERO, counter(0), counter(1), counter(2), total(0), difference(1)])

    def region(head):
        start, end = sorted([place(), place()])
        end = rng.choice([end, end, start, (start[0], 9)])
        return (*head, *start, end[0], end[1] | GAP * (len(head) == 1 and head[0] & 3 != 0
                                                       and rng.random() < 0.25))

    def fragment(*more):
        heads = [rng.choice([(count(),), (count(),), (count(),), (SKIPPED,)])
                 for _ in range(rng.randrange(1, 7))]
        return sorted(map(region, [*heads, *more]), key=lambda r: r[-4:-2])

    return Mapped(name, [(0, fragment((counter(0),), (expansion(1),))),
                         (rng.randrange(2), fragment())],
                  [(counter(0), counter(1)), (total(0), counter(2))])


# `if (MACRO(a, b) || c)`, with the first two conditions in the macro.
EVERY_KIND = Mapped("a.c:f", [
    (0, [(counter(0), 1, 10, 6, 2), (DECISION, 5, 3, 2, 7, 2, 23), (expansion(1), 2, 7, 2, 12),
         (CONDITION, counter(2), ZERO, 2, 0, 0, 2, 22, 2, 23), (total(1), 2, 24, 3, 5 | GAP),
         (BRANCH, counter(1), difference(0), 3, 5, 3, 8), (SKIPPED, 4, 0, 5, 0)]),
    (1, [(counter(0), 1, 3, 1, 20), (CONDITION, counter(1), difference(0), 1, 3, 2, 1, 4, 1, 6),
         (CONDITION, counter(2), counter(1), 3, 0, 2, 1, 9, 1, 12)])],
    [(counter(0), counter(1)), (difference(0), counter(2))])
PLAIN = Mapped("g", [(0, [(counter(0), 1, 10, 6, 2), (difference(0), 2, 3, 2, 9)])],
               [(counter(0), counter(1))])
SOURCE = "int f(void) {\n  if (MACRO(a, b) || c)\n\t<x>;\n#if 0\n#endif\n}\n"
