"""llvm-cov's output, byte for byte, on generated programs."""
import os

import pytest
from support.coverage import assert_agrees, assert_pages_agree, generated

SEEDS = range(int(os.environ.get("PGOKIT_SEEDS", 3)))
BUILDS = [("-fcoverage-mcdc",), (), ("-mllvm", "-enable-single-byte-coverage")]
TABLES = ("-show-mcdc-summary", "-show-instantiation-summary")
ALL = ("-show-line-counts-or-regions", "-show-expansions", "-show-mcdc")


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_programs(seed):
    inputs = generated(seed, *BUILDS[seed % len(BUILDS)])
    sources = f"seed{seed}-22"
    for words in [("report", *TABLES, "-use-color"),
                  ("report", *TABLES, "-use-color", "-show-functions", sources),
                  ("export",), ("export", "-format=lcov"),
                  ("export", "-format=lcov", "-unify-instantiations=0", "-skip-functions"),
                  ("show", *ALL, "-show-branches=count", "-use-color"),
                  ("show", "-show-regions", "-show-expansions", "-show-branches=percent"),
                  ("show", *ALL, "-show-branches=percent", "-format=html", "-tab-size=5")]:
        assert "shared.h" in assert_agrees(words[0], *inputs, *words[1:])
    assert_pages_agree("show", *inputs, *ALL, *TABLES, "-show-branches=count", "-format=html",
                       "-show-directory-coverage")
