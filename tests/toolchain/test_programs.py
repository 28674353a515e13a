import subprocess
import sys

import pytest

from paircoder_rtl import UnavailableError
from paircoder_rtl.toolchain import cache, install, programs
from paircoder_rtl.toolchain.catalog import CATALOG, ProgramSpec

SPEC = ProgramSpec("widget", "a test", minimum="5.036", package="widget=6")


@pytest.fixture(autouse=True)
def no_programs(tmp_path, monkeypatch):
    monkeypatch.setenv("PAIRCODER_PROGRAMS", str(tmp_path / "programs"))
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:/usr/bin:/bin")


def stand_in(path, version):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\necho Widget {version}\n")
    path.chmod(0o755)
    return path


def test_the_override_comes_first_then_path(tmp_path, monkeypatch):
    stand_in(tmp_path / "bin" / "widget", "5.040")
    assert (programs.require(SPEC).origin, programs.require(SPEC).version) == ("PATH", "5.040")
    monkeypatch.setenv("PAIRCODER_WIDGET", str(stand_in(tmp_path / "mine", "4.0")))
    assert (programs.require(SPEC).origin, programs.require(SPEC).version) == ("override", "4.0")
    monkeypatch.setenv("PAIRCODER_WIDGET", str(tmp_path / "absent"))
    with pytest.raises(UnavailableError, match="Correct or unset"):
        programs.require(SPEC)


def test_an_old_program_is_passed_over_and_installing_can_be_forbidden(tmp_path, monkeypatch):
    stand_in(tmp_path / "bin" / "widget", "5.006")
    monkeypatch.setenv("PAIRCODER_NO_INSTALL", "1")
    with pytest.raises(UnavailableError, match=r"5\.006, older than 5\.036.*forbidden.*PAIRCODER_WIDGET"):
        programs.require(SPEC)
    assert not (tmp_path / "programs").exists()


@pytest.mark.slow
def test_two_runs_install_once_over_an_interrupted_installation(tmp_path):
    package = CATALOG["bwrap"].package
    leftover = stand_in(install._prefix(package) / "bin" / "half-written", "0")
    assert install.installed(package) is None
    code = f"from paircoder_rtl.toolchain.install import install; install({package!r})"
    runs = [
        subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, text=True) for _ in range(2)
    ]
    assert sum(run.communicate()[1].count("Installing") for run in runs) == 1
    assert [run.returncode for run in runs] == [0, 0]
    assert not leftover.exists()
    assert b"0.11.1" in subprocess.check_output([install.installed(package) / "bin" / "bwrap", "--version"])


def test_a_damaged_cache_entry_is_a_miss_and_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("PAIRCODER_CACHE", str(tmp_path / "cache"))
    made = stand_in(tmp_path / "made" / "result", "1").parent
    cache.store("kind", "key", made)
    (cache.fetch("kind", "key") / "result").write_text("damaged")
    assert cache.fetch("kind", "key") is None
    cache.store("kind", "key", made)
    assert "Widget" in (cache.fetch("kind", "key") / "result").read_text()
