import shlex

import pytest


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Put a script in openFPGALoader's place. Returns the file where it notes its arguments."""

    def install(says="Done", code=0):
        script, calls = tmp_path / "stand-in", tmp_path / "calls"
        script.write_text(
            f'#!/bin/sh\necho "$@" >> {shlex.quote(str(calls))}\necho {shlex.quote(says)}\nexit {code}\n'
        )
        script.chmod(0o755)
        monkeypatch.setenv("PAIRCODER_OPENFPGALOADER", str(script))
        return calls

    return install
