"""Whether the kernel lets `pgokit record` work here."""
import pytest

from .tools import pgokit


def need_sampling():
    result = pgokit("record", "-o", "/dev/null", "true", status=None)
    if "the kernel refuses" in result.stderr:
        pytest.skip(result.stderr.strip())
    assert result.returncode == 0, result.stderr
