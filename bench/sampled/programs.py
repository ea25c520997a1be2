"""The programs on which sampled PGO is measured, and the means of building and counting them."""
import re
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
SHARED = HERE.parents[2] / "shared"
DUKTAPE = Path("/usr/share/duktape")
Word = str | Path


@dataclass
class Program:
    """A run takes the words of an input, and then how much work to do."""
    name: str
    compile: list[Word]
    training: Word
    test: Word
    unit: float  # of work that takes up to a second
    is_held_out: bool = False  # no constant of pgokit's was chosen by its results

    def build(self, binary: Path, *flags: Word) -> Path:
        run(*self.compile, "-O2", "-w", "-fuse-ld=lld", *flags, "-o", binary)
        return binary

    def words(self, binary: Path, units: float, training: bool) -> list[Word]:
        return [binary, self.training if training else self.test, f"{self.unit * units:g}"]


def debian_source(package: str, folder: Path) -> Path:
    """Fetched on the first run."""
    source = folder / package
    if not source.exists():
        run(HERE.parents[1] / "scripts" / "debian-source", package, source)
    return source


def programs(sources: Path) -> list[Program]:
    scripts = SHARED / "data" / "duktape"
    lua = debian_source("lua5.4", sources) / "src"
    lua_files = sorted(set(lua.glob("*.c")) - {lua / "luac.c"})
    lz4 = debian_source("lz4", sources) / "lib"
    lz4_files = [lz4 / f"{name}.c" for name in ("lz4", "lz4hc", "lz4frame", "xxhash")]
    bzip2 = debian_source("bzip2", sources)
    bzip2_files = [bzip2 / f"{name}.c" for name in (
        "blocksort", "bzlib", "compress", "crctable", "decompress", "huffman", "randtable")]
    yaml = debian_source("libyaml", sources)
    yaml_version = ["-DYAML_VERSION_STRING=\"\"",
                    *(f"-DYAML_VERSION_{part}=0" for part in ("MAJOR", "MINOR", "PATCH"))]
    return [
        Program("duktape",
                ["clang-22", f"-I{DUKTAPE}", DUKTAPE / "duktape.c", scripts / "main.c", "-lm"],
                scripts / "train.js", scripts / "test.js", 1),
        Program("json", ["clang++-22", "-std=c++17", HERE / "json.cpp"], "1", "2", 2000),
        # With a fixed seed for its hashes, Lua runs the same instructions every time.
        Program("lua", ["clang-22", "-DLUA_USE_POSIX", "-Dluai_makeseed(L)=0", *lua_files, "-lm"],
                HERE / "train.lua", HERE / "test.lua", 80),
        Program("lz4", ["clang-22", f"-I{lz4}", HERE / "compress.c", *lz4_files], "1", "2", 400),
        Program("images", ["clang-22", HERE / "images.c", "-lm"], "1", "2", 200),
        Program("bzip2", ["clang-22", f"-I{bzip2}", HERE / "bzip.c", *bzip2_files], "1", "2", 120,
                is_held_out=True),
        Program("yaml", ["clang-22", f"-I{yaml}/include", *yaml_version, HERE / "documents.c",
                         *sorted(yaml.glob("src/*.c"))], "1", "2", 1000, is_held_out=True),
    ]


def run(*words: Word) -> str:
    result = subprocess.run(words, capture_output=True, text=True)
    if result.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, words))} failed:\n{result.stderr}")
    return result.stdout


def seconds_of(*words: Word) -> float:
    start = time.perf_counter()
    run(*words)
    return time.perf_counter() - start


def under_valgrind(words: list[Word], tool: str, *flags: str) -> tuple[str, str]:
    """The program's output and the tool's. Valgrind cannot read all of Clang's DWARF."""
    bare, log = Path(f"{words[0]}.bare"), Path(f"{words[0]}.{tool}")
    run("llvm-strip-22", "--strip-debug", words[0], "-o", bare)
    output = run("valgrind", f"--tool={tool}", f"--{tool}-out-file={log}", *flags, bare, *words[1:])
    return output, log.read_text()


def count_instructions(words: list[Word]) -> tuple[str, int]:
    output, log = under_valgrind(words, "cachegrind", "--cache-sim=no")
    return output, int(re.findall(r"^summary: (\d+)", log, re.M)[0])


def code_size(binary: Path) -> int:
    return sum(map(int, re.findall(r"^\.text\S* +(\d+)", run("llvm-size-22", "-A", binary), re.M)))


def exact_counts(words: list[Word]) -> str:
    """An unsymbolized profile of every instruction and call of a run, from Callgrind."""
    _, log = under_valgrind(words, "callgrind", "--dump-instr=yes", "--dump-line=no",
                            "--skip-plt=no", "--compress-pos=no", "--compress-strings=no")
    ranges: Counter[str] = Counter()
    calls: Counter[str] = Counter()
    is_ours, calls_ours, call = False, None, None
    for line in log.splitlines():
        if line.startswith("ob="):
            is_ours = line.endswith(".bare")
        elif line.startswith("cob="):
            calls_ours = line.endswith(".bare")
        elif line.startswith("calls="):
            call = line[len("calls="):].split()
        elif line.startswith("0x"):
            address, count = line[2:].split()
            if call and (is_ours if calls_ours is None else calls_ours):
                calls[f"{address if is_ours else 1}->{call[1][2:]}"] += int(call[0])
            elif is_ours and not call:
                ranges[f"{address}-{address}"] += int(count)
            calls_ours = call = None
    return "".join(f"{len(table)}\n" + "".join(f"{key}:{count}\n" for key, count in table.items())
                   for table in (ranges, calls))
