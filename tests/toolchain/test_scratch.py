import os
import subprocess
import sys
from pathlib import Path

import pytest

from paircoder_rtl.toolchain.scratch import clear_abandoned, temporary_folder

HOLD = """import pathlib, sys
from paircoder_rtl.toolchain.scratch import temporary_folder
with temporary_folder(pathlib.Path(sys.argv[1])) as folder:
    (folder / "work.v").touch()
    print(folder, flush=True)
    sys.stdin.read()
"""


def test_a_killed_runs_folder_is_cleared_and_no_other(tmp_path):
    users = tmp_path / "paircoder-checkout"
    users.mkdir(mode=0o700)
    command = [sys.executable, "-c", HOLD, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as other:
        theirs = Path(other.stdout.readline().strip())
        clear_abandoned(tmp_path)
        assert (theirs / "work.v").exists()
        other.kill()
    with temporary_folder(tmp_path) as ours:
        clear_abandoned(tmp_path)
        assert set(tmp_path.iterdir()) == {users, ours}
    assert list(tmp_path.iterdir()) == [users]


def test_a_later_run_clears_without_being_asked(tmp_path):
    command = [sys.executable, "-c", HOLD, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline()
        other.kill()
    with temporary_folder(tmp_path) as ours:
        assert list(tmp_path.iterdir()) == [ours]


@pytest.mark.slow
def test_verify_clears_what_a_killed_verify_left(tmp_path):
    design, temporary = tmp_path / "top.v", tmp_path / "temporary"
    design.write_text("module top(input a, output y); assign y = a; endmodule")
    temporary.mkdir()
    start = "import os, sys, paircoder_rtl; paircoder_rtl.verify([sys.argv[1]], cache=False, on_stage={})"
    for listener, is_left in (("lambda *_: os.kill(os.getpid(), 9)", True), ("None", False)):
        command = [sys.executable, "-c", start.format(listener), design]
        subprocess.run(command, env=os.environ | {"TMPDIR": str(temporary)}, check=not is_left)
        assert any(temporary.glob("paircoder-*")) == is_left
