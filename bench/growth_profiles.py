"""Profiles that grow along one dimension each. A function here writes those of size `n` into the
current directory, and returns the commands to try on them."""
import hashlib
import struct
from pathlib import Path
from typing import Callable, Iterable, NamedTuple, Sequence

from instr_workloads import RECORD_SIZE, leb128

PREFIX = "_ZN7project6detail"


class Dimension(NamedTuple):
    name: str
    size: int  # the smaller of the two
    make: Callable[[int], list[str]]


class Function(NamedTuple):
    name: str
    counts: Sequence[int] = (1,)
    hash: int = 1
    sites: Sequence[Sequence[int]] = ()  # of memop sizes


def scattered(n: int) -> list[int]:
    """1 to n, in an order that is kind neither to appending nor to inserting."""
    return [i * 1_000_003 % n + 1 for i in range(n)]


def write(path: str, lines: Iterable[str]) -> None:
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join(f"{line}\n" for line in lines))


def as_text(functions: Iterable[Function]) -> Iterable[str]:
    yield ":ir"
    for f in functions:
        yield "\n".join(map(str, [f.name, f.hash, len(f.counts), *f.counts]))
        if f.sites:
            yield f"1\n1\n{len(f.sites)}"
        for site in f.sites:
            yield "\n".join([str(len(site)), *(f"{value}:{value}" for value in site)])


def as_raw(functions: Sequence[Function]) -> bytes:
    records, counters, values = bytearray(), bytearray(), bytearray()
    for index, f in enumerate(functions):
        records += hashlib.md5(f.name.encode()).digest()[:8] + struct.pack(
            "<Qq24xI3H6x", f.hash, len(counters) - index * RECORD_SIZE, len(f.counts), 0,
            len(f.sites), 0)
        counters += struct.pack(f"<{len(f.counts)}Q", *f.counts)
        if f.sites:
            sites = [site[:255] for site in f.sites]
            body = bytes(map(len, sites)) + bytes(-len(sites) % 8) + b"".join(
                struct.pack("<QQ", value, value) for site in sites for value in site)
            values += struct.pack("<4I", 16 + len(body), 1, 1, len(sites)) + body
    plain = "\1".join(f.name for f in functions).encode()
    names = leb128(len(plain)) + b"\0" + plain
    header = struct.pack("<16Q", 0xFF6C70726F667281, 10 | 1 << 56, 0, len(functions), 0,
                         len(counters) // 8, 0, 0, 0, len(names), 0, 0, 0, 0, 0, 2)
    return header + records + counters + names + bytes(-len(names) % 8) + values


QUESTIONS = ["show --all-functions --counts binary", "overlap binary text", "diff binary text",
             "check binary", "minimize binary text", "report binary --baseline=text"]
OF_MANY = ["merge d", "check d", "minimize d", "minimize --overlap=90 d", "report d"]


def counted(functions: Sequence[Function]) -> list[str]:
    write("text", as_text(functions))
    Path("raw").write_bytes(as_raw(functions))
    return ["merge text text -o binary", "merge raw raw", "merge --text binary binary",
            "show --all-functions raw", *QUESTIONS]


def counted_runs(runs: Iterable[Sequence[Function]]) -> list[str]:
    Path("d").mkdir()
    with open("joined", "wb") as joined:
        for number, functions in enumerate(runs):
            Path(f"d/{number}").write_bytes(content := as_raw(functions))
            joined.write(content)
    return [*OF_MANY, "merge joined", "show --all-functions joined"]


def traced(traces: Sequence[Sequence[int]]) -> list[str]:
    functions = [Function(f"f{i}") for i in sorted({i for trace in traces for i in trace})]
    write("text", [f":ir\n:temporal_prof_traces\n{len(traces)}\n{len(traces)}",
                   *("1\n" + ",".join(f"f{i}" for i in trace) for trace in traces),
                   *list(as_text(functions))[1:]])
    return ["merge text text --temporal-profile-trace-reservoir-size=100000 "
            "--temporal-profile-max-trace-length=1000000 -o binary", "merge text text",
            "show --temporal-profile-traces binary", "order binary"]


def renamed(n: int, name: str, new_name: str) -> list[str]:
    write("text", as_text(Function(name.format(i)) for i in scattered(n)))
    write("samples", (f"{name.format(i)}:1:1\n {i % 60000}: 1 g{i}:1" for i in scattered(n)))
    write("names", (f"{name.format(i)} {new_name.format(i)}" for i in scattered(n)))
    write("symbols", (name.format(i) for i in scattered(n)))
    return ["merge text -r names", "merge samples -r names",
            "merge samples --prof-sym-list=symbols"]


def moved(n: int) -> list[str]:
    """A rule for each directory, and for each file of a sample profile."""
    write("text", as_text(Function(f"src/d{i // 10}/x.c;f{i}") for i in scattered(n)))
    write("directories", (f"--remap-path=src/d{i}=lib/d{i}" for i in range(n // 10 + 1)))
    write("samples", (f"f{i}.__uniq.{i // 10}:1:1\n 1: 1" for i in scattered(n)))
    write("files", (f"--remap-path=__uniq.{i}=lib/{i}.c" for i in range(n // 10 + 1)))
    return ["merge text @directories", "merge samples @files"]


def distinct_runs(n: int) -> list[str]:
    """Each run has counters of its own, so a close overlap needs most of them."""
    counted_runs([Function("main", [50]), Function(f"f{i}", [i * k % 97 + 1 for k in range(40)])]
                 for i in range(n))
    return ["minimize d", *(f"minimize --overlap={goal} d" for goal in (50, 99, 100))]


def sampled(lines: Iterable[str], *flags: str) -> list[str]:
    write("text", lines)
    return ["merge text text -o binary", "merge --text binary binary",
            *(f"merge binary {flag} -o other" for flag in flags), *["merge other"] * bool(flags),
            *QUESTIONS]


def sampled_runs(runs: Iterable[Iterable[str]]) -> list[str]:
    for number, lines in enumerate(runs):
        write(f"d/{number}", lines)
    return OF_MANY


def place(i: int) -> str:
    return f"{i % 60000}.{i // 60000}"


def heap(records: Iterable[tuple[int, Sequence[Sequence[int]]]]) -> Iterable[str]:
    """Each record is a function and the stacks that it allocates, and calls, under."""
    def frames(stack: Sequence[int]) -> str:
        return ", ".join(f"{{Function: f{i}, LineOffset: 1, Column: 1, IsInlineFrame: false}}"
                         for i in stack)

    yield "---\nHeapProfileRecords:"
    for function, stacks in records:
        yield f"- GUID: f{function}\n  AllocSites:"
        yield from (f"  - {{Callstack: [{frames(stack)}], MemInfoBlock: {{AllocCount: 1}}}}"
                    for stack in stacks)
        yield "  CallSites:"
        yield from (f"  - {{Frames: [{frames(stack)}]}}" for stack in stacks)


def allocated(records: Iterable[tuple[int, Sequence[Sequence[int]]]]) -> list[str]:
    write("text", heap(records))
    return ["merge text text -o binary", "merge binary binary --memprof-version=2",
            "show --memory binary"]


def allocated_runs(n: int) -> list[str]:
    for i in range(n):
        write(f"d/{i}", heap([(1, [[1, i], [1, 2]])]))
    return ["merge d"]


LAYOUTS = "--convert-sample-profile-layout"
OF_CONTEXTS = [f"{LAYOUTS}=nest", f"{LAYOUTS}=flat", "--sample-merge-cold-context"]
OF_TREES = ["--compress-all-sections", f"{LAYOUTS}=flat", "--gcc"]

DIMENSIONS = [
    Dimension("functions", 10000, lambda n: counted(
        [Function(f"{PREFIX}{i}", [i, 1]) for i in scattered(n)])),
    Dimension("source files", 10000, lambda n: counted(
        [Function(f"src/{i % 100}/{i}.c;f", [i]) for i in scattered(n)])),
    Dimension("counters", 50000, lambda n: counted([Function("f", scattered(n))])),
    Dimension("sites", 6000, lambda n: counted(
        [Function("f", sites=[[i, i + 1] for i in scattered(n)])])),
    Dimension("values at a site", 30000, lambda n: counted([Function("f", sites=[scattered(n)])])),
    Dimension("hashes of a name", 10000, lambda n: counted(
        [Function("f", [i], i) for i in scattered(n)])),
    Dimension("copies of a function", 10000, lambda n: counted(
        [Function("f", [i], sites=[[i // 10]]) for i in scattered(n)])),
    Dimension("name length", 1_000_000, lambda n: counted([Function("a;/:" * (n // 4))])),
    Dimension("runs", 1000, lambda n: counted_runs(
        [Function("f", [i * k % 7 for k in range(40)], sites=[[i, n + i]])] for i in range(n))),
    Dimension("programs", 1000, lambda n: counted_runs(
        [Function(f"f{i}"), Function("main", [1], i), Function("g")] for i in range(n))),
    Dimension("traces", 1000, lambda n: traced(
        [[i * k % 997 for k in range(30)] for i in range(n)])),
    Dimension("trace length", 5000, lambda n: traced([scattered(n), range(n), range(0, n, 3)])),
    Dimension("renamings", 10000, lambda n: renamed(n, "f{}", "h{}")),
    Dimension("renamings to one name", 10000, lambda n: renamed(n, "f{}", "h")),
    Dimension("path rules", 15000, moved),
    Dimension("runs to keep", 1000, distinct_runs),

    Dimension("sampled functions", 10000, lambda n: sampled(
        (f"{PREFIX}{i}:{i}:1\n 1: {i} {PREFIX}{i + 1}:1" for i in scattered(n)),
        f"--output-size-limit={10 * n}", *OF_TREES)),
    Dimension("lines", 20000, lambda n: sampled(
        ["f:1:1", *(f" {place(i)}: {i}" for i in scattered(n))], *OF_TREES)),
    Dimension("targets of a call", 10000, lambda n: sampled(
        ["f:1:1", " 1: 1 " + " ".join(f"g{i}:{i}" for i in scattered(n))], *OF_TREES)),
    Dimension("inlined calls", 10000, lambda n: sampled(
        ["f:1:1", *(f" {place(i)}: g:{i}\n  {i // 10}: {i}" for i in scattered(n))], *OF_TREES)),
    Dimension("callees at a place", 10000, lambda n: sampled(
        ["f:1:1", *(f" 1: g{i}:{i}\n  1: {i}" for i in scattered(n))], *OF_TREES)),
    Dimension("inline depth", 400, lambda n: sampled(
        (f"{' ' * i}1: g{i}:{n - i}\n{' ' * i} 2: 1" if i else f"f{root}:{n}:1"
         for root in range(3) for i in range(n)), *OF_TREES)),
    Dimension("contexts", 10000, lambda n: sampled(
        (f"[main:{place(i)} @ g{i}:1 @ f]:{i}:1\n {i // 10}: {i}" for i in scattered(n)),
        *OF_CONTEXTS)),
    Dimension("context depth", 400, lambda n: sampled(
        (f"[f{root}:1 @ " + "".join(f"g{i}:1 @ " for i in range(n)) + "h]:1:1\n 1: 1"
         for root in range(30)), *OF_CONTEXTS)),
    Dimension("sampled name length", 1_000_000, lambda n: sampled(
        ["a.b" * (n // 3) + ":1:1\n 1: 1"], *OF_TREES)),
    Dimension("sampled runs", 1000, lambda n: sampled_runs(
        ["f:9:1", f" 1: 1 g{i}:1", f" {i + 1}: 2", f" 0: h{i}:1\n  1: 1"] for i in scattered(n))),

    Dimension("heap functions", 2000, lambda n: allocated((i, [[i, 0]]) for i in scattered(n))),
    Dimension("heap contexts", 2000, lambda n: allocated([(0, [[0, i] for i in scattered(n)])])),
    Dimension("heap stack depth", 2000, lambda n: allocated(
        [(0, [range(n), range(1, n), [0] * n])])),
    Dimension("heap runs", 500, allocated_runs),
]
