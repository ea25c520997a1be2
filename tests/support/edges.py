"""Seeded sets of profiles at the edges of the formats, for comparing with LLVM.

They keep clear of the departures that the manual lists; each such place says which.
"""
import itertools
import os
import random
from dataclasses import dataclass, replace

from . import instr, sample_profiles
from .instr import BYTES, CS, ENTRY_FIRST, ENTRY_ONLY, IR, TEMPORAL, Function, md5, write
from .tools import llvm

LOOP_ENTRIES = 1 << 55
INSTR_KINDS = [IR, 0, IR | CS | TEMPORAL, IR | ENTRY_FIRST, BYTES, IR | CS, IR | LOOP_ENTRIES,
               IR | BYTES | TEMPORAL, IR | BYTES | ENTRY_ONLY]

# These lie on both sides of the points where LLVM's hash table grows or shrinks.
SIZES = [0, 1, 2, 3, 11, 23, 24, 47, 48, 95, 96, 400, 4200]

# Every format holds these.
ODD_NAMES = ["f", "f.cold", "f.llvm.123", "f.part.0", "f.__uniq.77", "f.__uniq.77.llvm.5", "F",
             "two words", "tab\there", "operator[]", "a]", 'say "\\n"', "a@b", "x#y", "%s%n",
             "?f@@YAXXZ", "caf\u00e9", "\U0001f600", "\udcff\udcfd", "cut\udce2\udc82",
             "\udced\udca0\udc80", "\udcc0\udc80", "bell\a\b\f\x1b\x7f", "n" * 127, "n" * 128]
WITH_COLONS = ["ns::f(int, char)", "-[Box open:with:]", "C:\\dir\\a.c;local", "ends:", "a:1b"]
LIKE_MD5S = [str(md5("main")), "0", "7", str(2**64)]
LONG_NAME = "long" * 70000  # longer than the window that inputs are read through

# Text would take these for something else.
NOT_FOR_TEXT = ["#hash", "$5", "2", ":ir", " padded ", "two\nlines", "nul\0byte", instr.EXTERNAL]


@dataclass
class Inputs:
    paths: list
    weights: list
    has_fixed_bytes: bool = True  # LLVM has no one order for a name's records, or for vtables
    fits_text: bool = True
    saturates: bool = False

    def words(self):
        return [f"--weighted-input={weight},{path}"
                for weight, path in zip(self.weights, self.paths)]


def choose_traits(rng, *names):
    return {name for name in names if rng.random() < 0.4}


def choose_weights(rng, count, traits):
    choices = [1] + [2, 1000] * ("weights" in traits) + [2**40] * ({"weights", "huge"} <= traits)
    return [rng.choice(choices) for _ in range(count)]


def names_of_one_bucket(count):
    return list(itertools.islice((name for name in map("b{}".format, itertools.count())
                                  if md5(name) % 128 == 5), count))


def edge_program(rng, size, flags, traits):
    program = instr.random_program(rng, size)
    names = ODD_NAMES + WITH_COLONS + LIKE_MD5S[:1] + names_of_one_bucket(12)
    names += NOT_FOR_TEXT * ("binary" in traits) + [LONG_NAME] * ("long" in traits)
    rng.shuffle(names)
    for f, name in zip(program[1:] if "names" in traits else [], names):
        f.name = name
    for f in program:
        f.hash = rng.choice([0, 1, f.hash, f.hash, f.hash | 1 << 60, f.hash | 1 << 63])
        f.vtables = [[]] * rng.choice([0, 0, 2]) * ("vtables" in traits)
        f.bitmap *= "bitmaps" in traits
        if flags & CS and rng.random() < 0.3:
            f.hash |= 1 << 60
    for f in program[:6] * ("twins" in traits):
        program += [replace(f, hash=rng.getrandbits(61), counts=[0] * rng.randint(1, 3))
                    for _ in range(rng.choice([1, 2, 5]))]
    return program


def edge_run(rng, program, targets, largest, is_weighted):
    def site(candidates, place):
        # LLVM does not weight a value that earlier inputs lack, so then all have the same.
        chooser = random.Random(place) if is_weighted else rng
        chosen = chooser.sample(candidates, chooser.randint(0, min(4, len(candidates))))
        return [(value, rng.choice([0, 1, 1, 2, rng.randint(0, largest)])) for value in chosen]

    def sites(f, empty, candidates):
        return [site(candidates, f.hash + i) for i in range(len(empty))]

    def counts(f):
        choices = [0, 0, 1, rng.randint(0, largest), largest] if rng.random() < 0.8 else [0]
        return rng.choices(choices, k=len(f.counts))

    return [replace(f, counts=counts(f), calls=sites(f, f.calls, targets),
                    sizes=sites(f, f.sizes, [0, 1, 2, 8, 513, 2**63, 2**64 - 3]),
                    vtables=sites(f, f.vtables, ["_ZTV1A", "_ZTV1B", "a.cc;_ZTV1C"]),
                    bitmap=rng.randbytes(len(f.bitmap) * rng.randrange(2)).ljust(len(f.bitmap),
                                                                                 b"\0"))
            for f in program]


def wide_site(rng, name, counts):
    values = rng.sample(range(400), rng.choice(counts))
    return Function(name, [1], sizes=[[(value, rng.randrange(1, 99)) for value in values]])


def text_flags(flags):
    words = [(CS, "csir"), (IR, "ir"), (ENTRY_FIRST, "entry_first"),
             (BYTES, "single_byte_coverage"), (LOOP_ENTRIES, "instrument_loop_entries")]
    return [word for flag, word in words if flags & flag]


def convert(path, *flags):
    llvm("merge", *flags, path, "-o", "converted")
    os.replace("converted", path)


def write_run(rng, path, encoding, run, flags):
    if encoding == "text":
        # LLVM's text reader hands a bitmap on to the records after it that have none.
        run = sorted(run, key=lambda f: bool(f.bitmap))
        return write(path, "# first line\n" + instr.text(run, *text_flags(flags)))
    write(path, instr.raw(run, flags=flags, build_id=rng.randbytes(rng.choice([0, 3, 8, 20])),
                          load=rng.getrandbits(18) + 1 << 12, compress=rng.random() < 0.7,
                          bits=rng.choice([64, 64, 32]), order=rng.choice("<<>")))
    if encoding == "indexed":
        convert(path)
    return path


def instr_inputs(seed, size=None):
    rng = random.Random(seed)
    if size is None:
        size = SIZES[seed] if seed < len(SIZES) else rng.randrange(1, 70)
    flags = INSTR_KINDS[seed % len(INSTR_KINDS)]
    traits = choose_traits(rng, "names", "binary", "long", "twins", "vtables", "bitmaps", "weights",
                           "huge", "wide", "pseudo", "many")
    if seed < len(SIZES) and seed % 4 != 3:  # keep the size exact, and the bytes comparable
        traits -= {"twins", "vtables", "wide", "pseudo"}
    program = edge_program(rng, size, flags, traits)
    fits_text = not {"names", "binary"} <= traits
    encodings = ["raw", "indexed", "text" if fits_text and not flags & ENTRY_ONLY else "raw"]
    encodings += ["raw"] * (20 if "many" in traits and size < 100 else rng.randrange(3))
    rng.shuffle(encodings)
    inputs = Inputs([f"in{i}" for i in range(len(encodings))],
                    choose_weights(rng, len(encodings), traits),
                    not traits & {"twins", "vtables"}, fits_text)
    traced = rng.choice(inputs.paths)  # only one, since LLVM's traces follow the order of inputs
    for i, (path, encoding) in enumerate(zip(inputs.paths, encodings)):
        linked = program[:8] + rng.sample(program[8:], len(program[8:]) // (1 + i % 2))
        largest = (2**64 - 3 if encoding == "text" else 2**56) if "huge" in traits else 2**30
        run = edge_run(rng, linked, [f.name for f in program[:min(size, 8)]] + [instr.EXTERNAL]
                       * fits_text, largest, "weights" in traits)
        for f in run * (path == traced):
            f.time = rng.choice([0, rng.randrange(1, 50)]) * ("," not in f.name)  # as text needs
        # LLVM cuts a site after each input, which gives the same only for up to two.
        if "wide" in traits and i < 2 and inputs.weights[i] == 1:
            run.append(wide_site(rng, "wide", [200, 254, 255]))
        if "wide" in traits and encoding == "text":
            run.append(wide_site(rng, "wider", [256, 400]))
        if "pseudo" in traits and encoding == "text" and inputs.weights[i] == 1:
            run += [Function("hot", [2**64 - 1, 0]), Function("warm", [2**64 - 2])]
        write_run(rng, path, encoding, run, flags)
    return inputs


def sample_inputs(seed):
    rng = random.Random(seed)
    kind = sample_profiles.KINDS[seed % len(sample_profiles.KINDS)]
    traits = choose_traits(rng, "names", "long", "weights", "huge", "many")
    # LLVM cuts a context's frame at its first colon, and refuses a callee that starts with a digit.
    odd = ODD_NAMES + (LIKE_MD5S if "contexts" in kind else WITH_COLONS)
    names = sample_profiles.NAMES + rng.sample(odd, 12) * ("names" in traits)
    names += [LONG_NAME[:3000]] * ("long" in traits)
    count = 20 if "many" in traits else 3
    inputs = Inputs([f"in{i}" for i in range(count)], choose_weights(rng, count, traits))
    inputs.saturates = "huge" in traits
    for i, path in enumerate(inputs.paths):
        write(path, sample_profiles.random_profile(
            rng.getrandbits(32), kind, 25 if i < 3 else rng.choice([1, 6]), names,
            2**57 if "huge" in traits else 10**6))
    convert("in1", "--sample", "--binary" if kind == "lines" else "--compress-all-sections")
    convert("in2", "--sample", "--extbinary")
    return kind, inputs
