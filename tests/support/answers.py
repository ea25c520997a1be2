"""Asking the commands that answer questions."""
import json

from . import instr
from .tools import pgokit


def ask(command, *words, **options):
    answer = json.loads(pgokit(command, "--json", *words, **options).stdout)
    kinds = answer.get("kind", "") + answer.get("baseline_kind", "")
    version = 2 if command == "report" and "sample" in kinds else 1
    assert (answer["command"], answer["version"]) == (command, version)
    return answer


def ir_profile(path, *functions):
    return instr.write(path, instr.text(functions, "ir"))


def names(rows):
    return [row["name"] for row in rows]
