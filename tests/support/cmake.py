"""Projects that use the installed CMake functions, built by real generators and compilers."""
import os
import re
import time
from pathlib import Path

import pytest

from .installed import FRESH
from .tools import ROOT, llvm_tool, need, run

# `make test-cmake` names each CMake in turn, and takes the time for all generators and cases.
CMAKE = os.environ.get("PGOKIT_CMAKE", "cmake")
THOROUGH = "PGOKIT_CMAKE" in os.environ
GENERATORS = ["Unix Makefiles", "Ninja"] if THOROUGH else ["Ninja"]
thorough = pytest.mark.skipif(not THOROUGH, reason="`make test-cmake` runs this")

# Clang then writes into each object the entry counts that it took from the profile.
KEEP_COUNTS = "-fbasic-block-address-map -mllvm -pgo-analysis-map=func-entry-count"


class Project:
    def __init__(self, source, prefix, binary="build"):
        self.source, self.binary = Path(source).resolve(), Path(binary).resolve()
        self.prefix = prefix

    def write(self, files):
        for name, text in files.items():
            (self.source / name).parent.mkdir(parents=True, exist_ok=True)
            (self.source / name).write_text(text)
        return self

    def edit(self, name, old, new):
        time.sleep(0.02)  # a later time stamp than the last build's
        text = (self.source / name).read_text()
        assert old in text
        (self.source / name).write_text(text.replace(old, new))

    def configure(self, *words, generator="Ninja", flags="", compiler="clang-22", **options):
        env = {**FRESH, "CC": need(compiler), "CXX": llvm_tool("clang++"),
               "CMAKE_GENERATOR": generator}
        need("ninja")
        if compiler == "clang-22":
            env["CFLAGS"] = env["CXXFLAGS"] = f"{KEEP_COUNTS} -Qunused-arguments {flags}"
        return said(run(CMAKE, "-S", self.source, "-B", self.binary, "-DCMAKE_BUILD_TYPE=Release",
                        f"-DCMAKE_PREFIX_PATH={self.prefix}", *words, env=env, **options))

    def build(self, *words):
        return said(run(CMAKE, "--build", self.binary, *words, env=FRESH))

    def fail(self, *words):
        result = run(CMAKE, "--build", self.binary, *words, env=FRESH, status=None)
        assert result.returncode != 0, result.stdout
        return said(result)

    def entry_counts(self, file):
        """The functions of a built file that were compiled as having run, and how often."""
        # llvm-readobj has the names too, but misses the last symbol.
        symbols = run(llvm_tool("llvm-nm"), "--demangle", self.binary / file).stdout
        names = {int(at, 16): name for at, name in re.findall(r"(?m)^(\w+) [TtW] (.*)", symbols)}
        listing = run(llvm_tool("llvm-readobj"), "--bb-addr-map", self.binary / file).stdout
        found = re.findall(r"(?s)At: (\w+)\n.*?FuncEntryCount: (\d+)", listing)
        assert found
        return {names[int(at, 16)]: int(count) for at, count in found if count != "0"}


def need_cmake(*least):
    version = re.search(r"(\d+)\.(\d+)", run(CMAKE, "--version").stdout).groups()
    if tuple(map(int, version)) < least:
        pytest.skip(f"this needs CMake {least[0]}.{least[1]}; `make test-cmake` has a newer one")


def said(result):
    """All that a command printed, without the line breaks that CMake puts into messages."""
    return " ".join((result.stdout + result.stderr).split())


def steps(log):
    """What a build did, in its order."""
    return [next(filter(None, found)) for found in
            re.findall(r"object \S*/(\w+)\.dir/|(Training)", log)]


def manual_block(guide, word):
    """The one piece of CMake in a guide that has this word."""
    page = (ROOT / "docs" / "guides" / guide).read_text()
    block, = (text for text in re.findall(r"(?s)```cmake\n(.*?)```", page) if word in text)
    return block
