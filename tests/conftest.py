import pytest

pytest.register_assert_rewrite("support")

from support.faults import specimen  # noqa: E402, F401


@pytest.fixture(autouse=True)
def in_scratch_directory(tmp_path, monkeypatch):
    """Every test starts in an empty directory, with no choice inherited from the environment."""
    monkeypatch.chdir(tmp_path)
    for name in ("PGOKIT_FOR", "PGOKIT_ISA", "LLVM_PROFILE_FILE", "DEBUGINFOD_URLS"):
        monkeypatch.delenv(name, raising=False)
