"""llvm-cov's output, byte for byte, on generated programs."""
import os

import pytest
from support.coverage import assert_agrees, generated

SEEDS = range(int(os.environ.get("PGOKIT_SEEDS", 3)))
BUILDS = [("-fcoverage-mcdc",), (), ("-mllvm", "-enable-single-byte-coverage")]
TABLES = ("-show-mcdc-summary", "-show-instantiation-summary")


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_programs(seed):
    inputs = generated(seed, *BUILDS[seed % len(BUILDS)])
    sources = f"seed{seed}-22"
    for words in [("report", *TABLES, "-use-color"),
                  ("report", *TABLES, "-use-color", "-show-functions", sources),
                  ("export",), ("export", "-format=lcov"),
                  ("export", "-format=lcov", "-unify-instantiations=0", "-skip-functions")]:
        assert "shared.h" in assert_agrees(words[0], *inputs, *words[1:])
