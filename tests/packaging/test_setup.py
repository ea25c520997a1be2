"""What scripts/setup chooses to install, with stand-ins for the distribution's tools."""
import os
import shutil
from pathlib import Path

import pytest
from support.tools import ROOT, run

TOOLS = {
    "dpkg-query": 'printf "installed %s\\n" $INSTALLED',
    "apt-cache": 'case " $OFFERED " in *" $2 "*) echo "Candidate: 1";; esac',
    # The releases of libc++abi conflict with each other.
    "apt-get": """case "$* $INSTALLED" in
                  *--simulate*libc++abi*libc++abi*) exit 100;;
                  *--simulate*) ;;
                  install*) echo "$@" >"$ASKED";;
                  download*) touch a.deb;;
                  esac""",
    "dpkg-deb": 'test -e "$2" && mkdir "$3"',
    "sudo": 'exec "$@"',
}
ALL = "libc++abi-22-dev libc++abi-19-dev libc++abi-dev"


@pytest.mark.parametrize("offered, installed, chosen, unpacked", [
    (ALL, "", ["libc++abi-22-dev"], []),
    ("libc++abi-19-dev libc++abi-dev", "", ["libc++abi-19-dev"], []),
    ("libc++abi-dev", "", ["libc++abi-dev"], []),
    ("libc++abi-19-dev libc++abi-dev", "libc++abi-19-dev", [], []),
    (ALL, "libc++abi-22-dev", [], []),
    (ALL, "libc++abi1-14", [], ["libc++abi-22-dev"]),
])
def test_the_newest_demangler_is_taken_and_nothing_is_removed(offered, installed, chosen, unpacked):
    for name, text in TOOLS.items():
        Path(name).write_text(f"#!/bin/sh\n{text}\n")
        Path(name).chmod(0o755)
    shutil.copytree(ROOT / "scripts", "scripts")
    asked = Path("asked").resolve()
    asked.touch()
    for _ in range(2):
        run("scripts/setup", "build", env={
            "PATH": f"{Path.cwd()}:{os.environ['PATH']}", "OFFERED": f"cmake {offered}",
            "INSTALLED": installed, "ASKED": str(asked)})
    assert [word for word in asked.read_text().split() if word[0] != "-"] == [
        "install", "cmake", *chosen]
    assert [path.name for path in Path().glob("unpacked/*")] == unpacked
