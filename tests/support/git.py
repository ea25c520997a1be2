"""Git, without the settings of whoever runs the tests."""
import os

from .tools import need, run

ALONE = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull}


def git(*words):
    return run(need("git"), "-c", "user.name=test", "-c", "user.email=test@example.invalid", *words,
               env=ALONE, binary=True).stdout


def commit_all(checkout="."):
    git("-C", checkout, "add", "--all")
    git("-C", checkout, "commit", "-qm", "state")
