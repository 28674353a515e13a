import shlex

import pytest


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Put a script in a programmer's place. Returns the file where it notes its arguments."""

    def install(says="Done", code=0, tool="openFPGALoader"):
        script, calls = tmp_path / "stand-in", tmp_path / "calls"
        script.write_text(
            f'#!/bin/sh\necho "$@" >> {shlex.quote(str(calls))}\necho {shlex.quote(says)}\nexit {code}\n'
        )
        script.chmod(0o755)
        monkeypatch.setenv(f"PAIRCODER_{tool.upper().replace('-', '_')}", str(script))
        return calls

    return install
