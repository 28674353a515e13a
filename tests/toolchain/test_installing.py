"""The first command, the range of Pythons, and the install lines in our messages."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from paircoder_rtl.toolchain import remedies, sandbox

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_the_scripts_name_the_declared_range():
    declared = PROJECT["requires-python"]
    low, beyond = map(int, re.findall(r"3\.(\d+)", declared))
    assert f"range='{declared}'" in (ROOT / "install.sh").read_text()
    assert f"(3, {low}) <= sys.version_info < (3, {beyond})" in (ROOT / "install.sh").read_text()
    assert f"in 3.{low} 3.{beyond - 1};" in (ROOT / "ci/wheel").read_text()


@pytest.mark.parametrize(
    ("fitting", "maker"), [("python3", "python3"), ("python3.13", "python3.13"), ("", "uv")]
)
def test_the_first_command_finds_a_python_that_fits(tmp_path, fitting, maker):
    """Each stand-in notes its arguments, and makes an environment that holds a copy of itself."""
    shutil.copy(ROOT / "install.sh", tmp_path)
    (tmp_path / "bin").mkdir()
    for name in ("python3", "python3.13", "uv"):
        (tmp_path / "bin" / name).write_text(
            f'#!/bin/sh\n[ "$1" != -c ] || exit {int(name != fitting)}\necho {name} "$@" >> calls\n'
            'case "$*" in *venv*.venv) mkdir -p .venv/bin; cp "$0" .venv/bin/python;; esac'
        )
        (tmp_path / "bin" / name).chmod(0o755)
    for name in ("dirname", "mkdir", "cp"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    subprocess.run(
        ["/bin/sh", tmp_path / "install.sh", "mcp"], env={"PATH": str(tmp_path / "bin")}, check=True
    )
    made, installed = (tmp_path / "calls").read_text().splitlines()
    assert made.startswith(f"{maker} ") and re.search(r"pip install .*\.\[mcp\]$", installed)


@pytest.mark.parametrize("has_pip", [True, False])
def test_an_extra_is_installed_into_this_python_with_no_checkout(monkeypatch, has_pip):
    monkeypatch.setattr(remedies, "find_spec", lambda name: has_pip)
    words = shlex.split(remedies.extra_line("svg"))
    assert sys.executable in words
    assert words[-2:] == PROJECT["optional-dependencies"]["pictures"]
    assert (words[1:3] == ["-m", "pip"]) == has_pip


def test_only_pythons_own_library_folder_enters_the_sandbox(tmp_path, monkeypatch):
    own = f"{sys.base_prefix}/lib"
    for outside, inside in [(f"/opt/other{os.pathsep}{own}/", own), ("/opt/other", "")]:
        monkeypatch.setenv("LD_LIBRARY_PATH", outside)
        assert sandbox.run(["/bin/sh", "-c", 'printf %s "$LD_LIBRARY_PATH"'], tmp_path).output == inside
