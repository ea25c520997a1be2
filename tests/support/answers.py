"""Asking the commands that answer questions."""
import json

from . import instr
from .tools import pgokit


def ask(command, *words, **options):
    answer = json.loads(pgokit(command, "--json", *words, **options).stdout)
    assert (answer["command"], answer["version"]) == (command, 1)
    return answer


def ir_profile(path, *functions):
    return instr.write(path, instr.text(functions, "ir"))


def names(rows):
    return [row["name"] for row in rows]
