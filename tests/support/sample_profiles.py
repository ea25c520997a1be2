"""Sample profiles for tests: seeded random text, and binary forms that LLVM 22 cannot write."""
import random
import struct
import zlib

from . import instr
from .instr import md5

NAMES = ["main", "_Z3fooi", "_Z3barv", "_ZN2ns3Box4openEv", "leaf", "leaf.cold", "a", "ab",
         "_ZL4stepv.__uniq.1234"]
KINDS = ["lines", "probes", "contexts", "contexts-probes"]
MAGIC = 0x5350524f46343200
SUMMARY, NAME_TABLE, SYMBOLS, OFFSETS, METADATA, CONTEXTS, FUNCTIONS = 1, 2, 3, 4, 5, 6, 32

PLAIN = """\
main:9000:10
 1: 10
 2.1: 4000 _Z3fooi:3000 _Z3barv:1000
 3: _Z3fooi:4990
  1: 4990 _ZN2ns3Box4openEv:77
_Z3fooi:3000:3000
 1: 3000
_Z3barv:2:1
 1: 1
 2: 1
unused:0:0
 1: 0
"""

WITH_CONTEXTS = """\
[main]:9000:10
 1: 10
 2: 8990 _Z3fooi:8000 _Z3barv:1
[main:2 @ _Z3fooi]:8000:8000
 1: 8000 _Z3barv:3
[main:2 @ _Z3fooi:1 @ _Z3barv]:3:3
 1: 3
[main:2 @ _Z3barv]:1:1
 1: 1
[other:7 @ _Z3fooi]:500:500
 1: 500
"""


def write(path, content):
    instr.write(path, content)
    return path


def _location(rng):
    return f"{rng.randrange(6)}{rng.choice(['', '', '.1', '.300', '.20000'])}"


def _body(rng, name, kind, depth, names, largest):
    """Lines in no order and with repeats, as a hand-made profile may have them."""
    pad, lines = " " * depth, []
    for _ in range(rng.randrange(1, 7)):
        count = rng.choice([0, 1, 7, rng.randrange(300), rng.randrange(largest)])
        if "contexts" not in kind and depth < 4 and rng.random() < 0.3:
            callee = rng.choice(names)
            lines.append(f"{pad}{_location(rng)}: {callee}:{count}")
            lines += _body(rng, callee, kind, depth + 1, names, largest)
        else:
            calls = "".join(f" {callee}:{rng.choice([5, rng.randrange(999)])}"
                            for callee in rng.sample(names, rng.choice([0, 0, 1, 3])))
            lines.append(f"{pad}{_location(rng)}: {count}{calls}")
    if "probes" in kind:
        lines.append(f"{pad}!CFGChecksum: {md5(name)}")
    return lines


def random_profile(seed, kind="lines", functions=12, names=NAMES, largest=10**6):
    """Any two of one kind can be merged. No two functions in one have the same total."""
    rng, chains, lines = random.Random(seed), {}, []
    for _ in range(functions):
        name, callers = rng.choice(names), ""
        if "contexts" in kind and chains and rng.random() < 0.8:
            callers = f"{rng.choice(list(chains))}:{_location(rng)} @ "
        chains[callers + name] = name
    for (chain, name), total in zip(chains.items(), rng.sample(range(10**6), len(chains))):
        title = f"[{chain}]" if "contexts" in kind else chain
        lines.append(f"{title}:{total}:{rng.choice([0, rng.randrange(999)])}")
        lines += _body(rng, name, kind, 1, names, largest)
        if "contexts" in kind and md5(chain) % 3:
            lines.append(f" !Attributes: {md5(chain) % 3}")
    return "\n".join(lines) + "\n"


def uleb(*numbers):
    return b"".join(map(instr.uleb, numbers))


def extended(*sections):
    """A file of sections, each (type, flags, content). Flag 1 compresses."""
    rows, body = b"", b""
    for kind, flags, content in sections:
        if flags & 1:
            packed = zlib.compress(content)
            content = uleb(len(content), len(packed)) + packed
        rows += struct.pack("<4Q", kind, flags, 18 + 32 * len(sections) + len(body), len(content))
        body += content
    return uleb(MAGIC | 4, 103) + struct.pack("<Q", len(sections)) + rows + body


def gcov(version, names, functions):
    """GCC's form. `functions` is a list of the bytes of each."""
    table = b""
    for name in names:
        text = name.encode() + b"\0"
        unit = 1 if version in (2, 3) else 4
        text += b"\0" * (-len(text) % unit)
        table += struct.pack("<I", len(text) // unit) + text + bytes(4 * (version == 3))
    summary = files = b""
    if version == 3:
        summary = struct.pack("<I6QIQQ", 0xa8000000, 0, 0, 0, 0, 0, 1, 990000, 0, 0)
        files = struct.pack("<2I", 1, 4) + b"a.c\0"
        functions = [function[:8] + struct.pack("<Q", 77) + function[8:] for function in functions]
    return (b"adcg" + struct.pack("<2I", version, 0) + summary + struct.pack("<2I", 0xaa000000, 0) +
            files + struct.pack("<I", len(names)) + table +
            struct.pack("<3I", 0xac000000, 0, len(functions)) + b"".join(functions))


def nested(form, depth):
    if form == "text":
        return "f:1:1\n" + "".join(" " * level + "1: f:1\n" for level in range(1, depth))
    if form == "context":
        return "[" + "f:1 @ " * (depth - 1) + "f]:1:1\n"
    if form == "gcov":
        return gcov(2, ["f"], [bytes(8) + struct.pack("<4I", 0, 0, 1, 0) * (depth - 1) + bytes(12)])
    return extended((NAME_TABLE, 0, b"\1f\0"),
                    (FUNCTIONS, 1, b"\0\0" + b"\1\0\1\1\0\0" * (depth - 1) + b"\1\0\0"))
