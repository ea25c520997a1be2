"""Builders of MemProf inputs, and the content of a shown profile."""
import random
import re
import struct

from support.tools import clang, run

FLAGS = ["-O1", "-gmlt", "-fdebug-info-for-profiling", "-fno-omit-frame-pointer",
         "-mno-omit-leaf-frame-pointer", "-fno-optimize-sibling-calls", "-fno-builtin-malloc"]

SOURCE = """
#include <stdlib.h>
#define APART __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))
extern "C" int __memprof_profile_dump();
char *volatile last;
INLINED char *leaf(int n) { return last = new char[n]; }
INLINED char *middle(int n) { return leaf(n + 1); }
APART char *idle(int n) { return middle(n); }
APART char *busy(int n) {
    char *p = middle(n);
    for (int i = 0; i < 5000; i++) ((volatile char *)p)[n / 2] = 1;
    return p;
}
APART char *plain(int n) { return last = (char *)malloc(n); }
char *(*volatile make)(int);
INLINED char *through(int n) { return make(n); }
APART char *deep(int n) { char *p = n % 4 ? deep(n - 1) : through(n); return last = p; }
int main(int argc, char **argv) {
    for (int i = 0; i < 12; i++) {
        make = i % 2 ? idle : busy;
        deep(400 + i);
        if (i == 5 && argc > 2) __memprof_profile_dump();
    }
    if (argc > 1) {
        volatile char *once = plain(100);
        for (int i = 0; i < 30; i++) once[i] = 1;
        free((char *)once);
    }
}
"""


def build(folder, name, *flags, release=22):
    """Build the program for profiling, and return a function that records a run of it."""
    (folder / "heap.cpp").write_text(SOURCE)
    clang("--driver-mode=g++", "-fmemory-profile", *FLAGS, "-Wl,--build-id", *flags, "heap.cpp",
          "-o", name, cwd=folder, release=release)

    def record(output, *arguments):
        result = run(folder / name, *arguments, binary=True,
                     env={"MEMPROF_OPTIONS": "log_path=stdout"})
        (folder / output).write_bytes(result.stdout)
        return folder / output
    return record


def compiled(folder, profile, release=22, source="heap.cpp"):
    """The optimised IR, where the idle allocations count as cold however short their life."""
    return clang(*FLAGS, f"-fmemory-profile-use={profile}", "-S", "-emit-llvm", "-o", "-",
                 "-mllvm", "-memprof-ave-lifetime-cold-threshold=0", "-mllvm",
                 "-memprof-lifetime-access-density-cold-threshold=10", source,
                 cwd=folder, release=release).stdout


def as_raw_version(data, version):
    """One dump of version 5 without histograms, as an older runtime would have written it."""
    _, _, _, segments_at, contexts_at, stacks_at = struct.unpack_from("<6Q", data)
    segments, contexts = data[segments_at:segments_at + 8], data[contexts_at:contexts_at + 8]
    for i in range(*struct.unpack("<Q", segments)):
        entry = data[segments_at + 8 + 64 * i:][:64]
        start, end, bias = struct.unpack_from("<3Q", entry)
        start &= ~4095  # a mapping; its offset holds for code that the file has at its address
        segments += entry if version >= 3 else struct.pack(
            "<3Q32x", start, end + 4095 & ~4095, start - bias)
    for i in range(*struct.unpack("<Q", contexts)):
        contexts += data[contexts_at + 8 + 152 * i:][:8 + {1: 100, 2: 132, 3: 132, 4: 144}[version]]
    contexts += bytes(-len(contexts) % 8)
    body = segments + contexts + data[stacks_at:]
    return data[:8] + struct.pack("<5Q", version, 48 + len(body), 48, 48 + len(segments),
                                  48 + len(segments) + len(contexts)) + body


def random_yaml(seed, functions, extras=True):
    """A profile whose stacks share frames and tails. Those of different seeds overlap."""
    rng, names = random.Random(seed), random.Random(0)
    guids = [hex(names.getrandbits(64)) if i % 2 else f"f{i}.llvm.7" for i in range(functions)]
    stacks = [[]]

    def stack():
        frames = [f"{{Function: {rng.choice(guids)}, LineOffset: {rng.choice([0, 1, 2**32 - 1])}, "
                  f"Column: {rng.choice([7, 2**31])}, IsInlineFrame: {rng.random() < 0.3}}}"
                  for _ in range(rng.randrange(3))]
        stacks.append(frames + rng.choice(stacks)[rng.randrange(2):])
        return f"[{', '.join(stacks[-1])}]"

    lines = ["---", "HeapProfileRecords:"]
    for guid in rng.sample(guids, max(1, functions * 3 // 4)):
        lines += [f"- GUID: {guid}", "  AllocSites:"]
        for _ in range(rng.randrange(4)):
            lines += [f"  - Callstack: {stack()}",
                      f"    MemInfoBlock: {{AllocCount: {rng.randrange(3)}, MinSize: {seed}, "
                      f"TotalSize: {rng.randrange(999)}, TotalLifetime: {rng.randrange(10**6)}, "
                      f"TotalLifetimeAccessDensity: {rng.choice([0, 4, 5, 10**6])}}}"]
        lines += ["  CallSites:"]
        for _ in range(rng.randrange(3)):
            callees = rng.choices(guids, k=rng.randrange(7)) if extras else []
            lines += [f"  - {{Frames: {stack()}, CalleeGuids: [{', '.join(callees)}]}}"]
    if extras:
        strings = ["a", "b.llvm.1", ".str.2", "c.__uniq.3.x", "12", "1e3", "0x1f", "e1", "true",
                   "-a", "a b", "a:b", "it's", "é", "a\\nb", "/x/y", "a,b"]
        lines += ["DataAccessProfiles:", "  SampledRecords:"]
        for key in [f'Symbol: "{text}"' for text in rng.sample(strings, 9)] + [f"Hash: {seed}"]:
            places = [f'{{FileName: "{text}", Line: {seed}}}'
                      for text in rng.sample(strings + [""], rng.randrange(3))]
            lines += [f"  - {{{key}, AccessCount: {rng.randrange(4)}, "
                      f"Locations: [{', '.join(places)}]}}"]
        lines += ["  KnownColdSymbols:"] + [f'  - "{text}"' for text in rng.sample(strings, 9)]
        hashes = [rng.getrandbits(rng.choice([4, 64])) for _ in strings]
        lines += [f"  KnownColdStrHashes: {hashes}"]
    return "\n".join(lines) + "\n"


def content(shown):
    """The sorted (function, text) of the allocation sites, and the set of the call sites."""
    sites, calls = [], set()
    heap = re.split(r"^(?:DataAccessProfiles:|\.\.\.)$", shown, flags=re.M)[0]
    for record in heap.split("  - GUID:")[1:]:
        guid = record.split()[0]
        allocating, _, calling = record.partition("    CallSites:\n")
        sites += [(guid, text) for text in allocating.split("      - Callstack:")[1:]]
        calls |= {(guid, text) for text in calling.split("      - Frames:")[1:]}
    return sorted(sites), calls
