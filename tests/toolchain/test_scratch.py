import subprocess
import sys
from pathlib import Path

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
