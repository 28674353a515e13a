import pytest

from tests.generate.support import SPEC


@pytest.fixture
def here(tmp_path, monkeypatch):
    """The current folder, with a spec in it."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "spec.md").write_text(SPEC)
    return tmp_path
