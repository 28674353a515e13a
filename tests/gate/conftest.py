import pytest


@pytest.fixture(autouse=True)
def outside_github_actions(monkeypatch):
    """Or the faults that these tests plant would be annotated on our own CI run."""
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
