"""Branch recordings of programs that we compile, for machines without branch hardware.

A *run* is the addresses of the instructions executed. It is either real, by single-stepping, or a
seeded walk through the disassembly, which needs no machine of the program's kind.
"""
import ctypes
import os
import random
import re
import subprocess
from collections import deque, namedtuple
from pathlib import Path

from .tools import clang, need, run

OUTSIDE = 0x7f0000001000
RECORDS = 16
LINES = ["-gline-tables-only", "-fdebug-info-for-profiling"]
PROBES = [*LINES, "-fpseudo-probe-for-profiling"]

# Inlining several levels deep, direct and mutual recursion, tail calls, indirect calls, an unrolled
# loop, and code that never runs.
SOURCE = r"""
#define APART __attribute__((noinline))
volatile int sink;
static int clamp(int x) { return x > 90 ? x - 90 : x; }
static int mix(int x) {
    if (x & 4)
        sink = clamp(x * 3);
    return clamp(x + sink);
}
APART int leaf(int x) {
    if (x % 3 == 0)
        sink = x;
    return mix(x);
}
APART int hop(int x) { sink++; return leaf(x + 1); }
APART int skip(int x) { sink--; return hop(x * 2); }
APART int fork_in_road(int x) {
    if (sink & 8)
        return skip(x);
    sink = 3;
    return hop(x);
}
APART int fib(int n) {
    if (n < 2)
        return leaf(n) & 1;
    int a = fib(n - 1);
    sink = a;
    int b = fib(n - 2);
    sink = b;
    return a + b;
}
int odd(int n);
APART int even(int n) { if (n > 0) sink = odd(n - 1); return mix(n); }
APART int odd(int n) { if (n > 0) sink = even(n - 1) + skip(n); return n; }
APART void unrolled(int n) {
#pragma clang loop unroll_count(4)
    for (int i = 0; i < n; i++)
        sink += i;
}
APART void never(void) { sink = mix(sink); }
int (*volatile choices[2])(int) = {hop, even};
static int round_of(int i) {
    sink = choices[i % 8 == 0](i & 3);
    return fork_in_road(i) + mix(i);
}
APART void work(void) {
    for (int i = 0; i < 40; i++) {
        sink = round_of(i);
        if (i % 10 == 0)
            sink = fib(4) + skip(i);
        unrolled(i & 15);
    }
}
void _start(void) {
    work();
    __builtin_trap();
}
"""

Instruction = namedtuple("Instruction", "kind target next function")
KINDS = {"call": "call", "bl": "call", "blr": "call", "ret": "return", "jmp": "jump", "b": "jump",
         "br": "jump", "ud2": "trap", "brk": "trap", "int3": "trap"}


def compile_program(path, flags, target="x86_64", source=SOURCE, suffix=".c", release=22):
    """A static executable without a C library, which needs no files of the target."""
    source_path = Path(path).with_suffix(suffix)
    source_path.write_text(source)
    clang(f"--target={target}-linux-gnu", "-O2", "-fno-omit-frame-pointer", "-nostdlib", "-static",
          f"--ld-path={need('ld.lld-22')}", *flags, source_path, "-o", path, release=release)
    return Program(path)


class Program:
    def __init__(self, path):
        self.path, self.code, self.symbols = Path(path), {}, {}
        listing = run(need("llvm-objdump-22"), "-d", "--no-show-raw-insn", "--x86-asm-syntax=intel",
                      path).stdout
        rows, function = [], None
        for line in listing.splitlines():
            if match := re.fullmatch(r"([0-9a-f]+) <(.*)>:", line):
                function = match[2]
                self.symbols[function] = int(match[1], 16)
            elif match := re.fullmatch(r" *([0-9a-f]+):\s+(\S+)\s*(.*)", line):
                rows.append((int(match[1], 16), match[2], match[3], function))
        for (address, mnemonic, operands, function), after in zip(rows, rows[1:] + [(None,)]):
            is_conditional = re.match(r"j|b\.|[ct]bn?z", mnemonic)
            kind = KINDS.get(mnemonic, "conditional" if is_conditional else "plain")
            target = "[" not in operands and re.search(r"0x([0-9a-f]+) <", operands)
            self.code[address] = Instruction(kind, target and int(target[1], 16), after[0],
                                             function)

    def addresses(self, function, kind=None):
        return [address for address, it in self.code.items()
                if it.function == function and kind in (None, it.kind)]

    def execute(self):
        """The real run, up to the program's trap. For x86-64 on x86-64."""
        ptrace = ctypes.CDLL(None).ptrace
        ptrace.argtypes, ptrace.restype = [ctypes.c_long] * 4, ctypes.c_long
        trace_me, peek_user, single_step, rip = 0, 3, 9, 16 * 8
        with subprocess.Popen([self.path.resolve()],
                              preexec_fn=lambda: ptrace(trace_me, 0, 0, 0)) as child:
            addresses = []
            try:
                while not addresses or self.code[addresses[-1]].kind != "trap":
                    assert os.WIFSTOPPED(os.waitpid(child.pid, 0)[1])
                    addresses.append(ptrace(peek_user, child.pid, rip, 0))
                    ptrace(single_step, child.pid, 0, 0)
            finally:
                child.kill()
        return addresses

    def walk(self, seed, length, entry="work", callees=("hop", "even")):
        """A possible run, if data were random. Some indirect calls go to a library, which may call
        back, and so does the entry's return."""
        choose, stack, addresses = random.Random(seed), [], []
        targets = [self.symbols[name] for name in callees]
        address = self.symbols[entry]
        while len(addresses) < length:
            addresses.append(address)
            it = self.code.get(address)
            if it is None and not stack:
                stack.append(OUTSIDE)
                address = self.symbols[entry]
            elif it is None and choose.random() < 0.4:
                stack.append(OUTSIDE)
                address = choose.choice(targets)
            elif it is None or it.kind == "return":
                address = stack.pop() if stack else OUTSIDE
            elif it.kind == "call":
                stack.append(it.next)
                address = it.target or choose.choice([*targets, OUTSIDE])
            elif it.kind == "jump" or (it.kind == "conditional" and choose.random() < 0.5):
                address = it.target or choose.choice(targets)
            else:
                address = it.next
            if len(stack) > 24:
                addresses.append(None)
                stack, address = [], self.symbols[entry]
        return addresses

    def samples(self, addresses, period):
        """(call stack, branches) at every `period`th taken branch, both newest first. None in the
        run starts it afresh."""
        recent, stack, taken = deque(maxlen=RECORDS), [], 0
        for index, (source, target) in enumerate(zip(addresses, addresses[1:])):
            if source is None or target is None:
                recent.clear()
                stack.clear()
                continue
            it = self.code.get(source)
            if it and target == it.next and it.kind in ("plain", "conditional"):
                continue
            if it.kind == "call" if it else target in self.symbols.values():
                stack.append(it.next if it else OUTSIDE)
            elif stack and (it is None or it.kind == "return"):
                stack.pop()
            recent.appendleft((source, target))
            taken += 1
            if taken % period == 0:
                yield [self.skid(target, index % 4), *reversed(stack)], list(recent)

    def skid(self, address, steps):
        while steps and address in self.code and self.code[address].kind == "plain":
            address, steps = self.code[address].next, steps - 1
        return address


def script(samples, stacks=False):
    """The text that `perf script -F ip,brstack` prints, for a program at its preferred address."""
    text = []
    for stack, branches in samples:
        records = "".join(f" {source:#x}/{target:#x}/P/-/-/0 " for source, target in branches)
        frames = "".join(f"\t{address:16x}\n" for address in stack)
        text.append(f"\n{frames}{records}\n" if stacks else f" {stack[0]:16x}{records}\n")
    return "".join(text)


def mmap_line(program, path=None):
    """The event that maps the code of a static executable."""
    headers = run(need("llvm-readelf-22"), "-lW", program.path).stdout
    offset, address = (int(field, 16) & ~0xfff for field in
                       re.search(r"LOAD +(0x\w+) (0x\w+) .* R E", headers).groups())
    return (f"PERF_RECORD_MMAP2 7/7: [{address:#x}(0x100000) @ {offset:#x} 00:00 0 0]: r-xp "
            f"{path or program.path.resolve()}\n"
            f"PERF_RECORD_MMAP2 7/7: [{OUTSIDE:#x}(0x1000) @ 0 00:00 0 0]: r-xp /lib/libother.so\n")
