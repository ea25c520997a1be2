"""Whether the kernel lets `pgokit record` work here."""
import platform

import pytest

from .tools import pgokit

needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64",
                               reason="the software source needs x86-64")


def need_sampling():
    result = pgokit("record", "-o", "/dev/null", "true", status=None)
    if "the kernel refuses" in result.stderr:
        pytest.skip(result.stderr.strip())
    assert result.returncode == 0, result.stderr
