"""What our reader of executables sees in a file, and what LLVM's tools see, in the same shapes."""
import json
import re
from os.path import basename

from .tools import BUILD, need, run

PROBE_TYPES = ["Block", "IndirectCall", "DirectCall"]


def dump(view, *paths, **options):
    return run(BUILD / "tests" / "dump_binary", view, *paths, **options)


def our_stacks(*paths):
    """Address -> (file, frames), at both ends of each stretch that has one answer."""
    stacks = {}
    for line in dump("lines", *paths).stdout.splitlines():
        start, end, file, *frames = line.split("\t")
        stacks[int(start, 16)] = stacks[int(end, 16) - 1] = (basename(file), frames)
    return stacks


def llvm_stacks(binary, addresses, *flags):
    """The same, from llvm-symbolizer. It would name the outermost function after its symbol."""
    bare = binary.with_name(binary.name + ".bare")
    run(need("llvm-objcopy-22"), "--wildcard", "--strip-symbol=*", binary, bare)
    answers = run(need("llvm-symbolizer-22"), "--output-style=JSON", "--no-demangle",
                  "--no-debuginfod", f"--obj={bare}", *flags,
                  stdin="".join(f"{address:#x}\n" for address in addresses)).stdout
    stacks = {}
    for answer in map(json.loads, answers.splitlines()):
        frames = ["{FunctionName} {StartLine} {Line} {Column} {Discriminator}".format(**frame)
                  for frame in reversed(answer["Symbol"])]
        stacks[int(answer["Address"], 16)] = (basename(answer["Symbol"][0]["FileName"]), frames)
    return stacks


def our_instructions(binary):
    """Address -> (kind, is indirect, target, text)."""
    fields = (line.split(" ", 4) for line in dump("code", binary).stdout.splitlines())
    return {int(address, 16): (kind, indirect == "1", int(target, 16), text)
            for address, kind, indirect, target, text in fields}


def llvm_instructions(binary, *flags):
    """Address -> text, from llvm-objdump."""
    listing = run(need("llvm-objdump-22"), "-dz", "--no-show-raw-insn", "--no-print-imm-hex",
                  "--no-debuginfod", *flags, binary).stdout
    listing = re.sub(r"(?s)Disassembly of section \.plt:.*?(?=Disassembly of|\Z)", "", listing)
    return {int(address, 16): re.sub(r"\s+(# |// |<).*", "", text).strip()
            for address, text in re.findall(r"(?m)^ *([0-9a-f]+):\s+(.*)$", listing)}


def our_functions(*paths):
    """Start -> (end, "entry" or "piece", name)."""
    fields = (line.split(" ", 3) for line in dump("functions", *paths).stdout.splitlines())
    return {int(start, 16): (int(end, 16), *rest) for start, end, *rest in fields}


def symbols(binary):
    """Name -> (address, size), from llvm-nm."""
    lines = run(need("llvm-nm-22"), "--defined-only", "--format=posix", binary).stdout.splitlines()
    return {name: (int(address, 16), int(size, 16))
            for name, _, address, size in (line.rsplit(" ", 3) for line in lines)}


def profgen_listing(binary, *flags):
    return run(need("llvm-profgen-22"), f"--binary={binary}", "--perfscript=/dev/null",
               "--output=/dev/null", "--show-disassembly-only", *flags).stdout


def llvm_probes(binary):
    """The lines of dump("probes"), from llvm-profgen's listing."""
    probes, waiting = [], []
    for line in profgen_listing(binary, "--show-pseudo-probe").splitlines():
        if probe := re.match(r" \[Probe\]:\tFUNC: (\S+) Index: (\d+)  (?:Discriminator: (\d+)  )?"
                             r"Type: (\w+)  (?:Inlined: @ (.*))?", line):
            name, index, discriminator, kind, callers = probe.groups()
            frames = [f"{name}:{index}", *reversed(callers.split(" @ ") if callers else [])]
            waiting.append(f"{PROBE_TYPES.index(kind)} {discriminator or 0} {' '.join(frames)}")
        elif instruction := re.match(r" *([0-9a-f]+):", line):
            probes += [f"{instruction[1]} {text}" for text in waiting]
            waiting = []
    return probes
