import shutil

import pytest

pytest.register_assert_rewrite("support")

from support.browser import Browser  # noqa: E402
from support.faults import specimen  # noqa: E402, F401
from support.tools import need  # noqa: E402


@pytest.fixture(autouse=True)
def in_scratch_directory(tmp_path, monkeypatch):
    """Every test starts in an empty directory, with no choice inherited from the environment."""
    monkeypatch.chdir(tmp_path)
    for name in ("PGOKIT_FOR", "PGOKIT_ISA", "LLVM_PROFILE_FILE", "DEBUGINFOD_URLS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    program = shutil.which("chromium") or need("chromium-headless-shell")
    browser = Browser(program, tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()
