import os
import subprocess
import sys
import time

import pytest

from paircoder_rtl import UnavailableError
from paircoder_rtl.formal import solver
from paircoder_rtl.netlist.yosys import run_script
from paircoder_rtl.toolchain import cache, install, programs, yowasp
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


@pytest.fixture
def on_arm(tmp_path, monkeypatch):
    """A channel that answers, and has no package."""
    for platform in ("linux-aarch64", "noarch"):
        (tmp_path / "channel" / platform).mkdir(parents=True)
        (tmp_path / "channel" / platform / "repodata.json").write_text('{"packages": {}}')
    monkeypatch.setenv("PAIRCODER_CONDA_CHANNEL", (tmp_path / "channel").as_uri())
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(install, "platform", lambda: "linux-aarch64")


def test_with_no_build_for_the_platform_the_remedy_is_the_systems_own(on_arm, tmp_path, monkeypatch):
    monkeypatch.setattr(yowasp, "_wheel", lambda: None)
    with pytest.raises(UnavailableError, match=r"no build of yosys.*linux-aarch64.*install.*yowasp-yosys"):
        programs.require("yosys")
    for manager, words in [
        ("brew", "brew install icarus-verilog$"),
        ("apt-get", "apt-get install .*iverilog$"),
    ]:
        stand_in(tmp_path / "bin" / manager, "1")
        with pytest.raises(UnavailableError, match=words):
            programs.require("iverilog")
    stand_in(tmp_path / "bin" / "iverilog", "11.0")
    with pytest.raises(UnavailableError, match=r"11\.0, older than 12\.0\. Upgrade it, or build"):
        programs.require("iverilog")


@pytest.fixture(scope="module")
def native_yosys():
    return programs.require("yosys").path


@pytest.mark.slow
def test_yowasps_yosys_stands_in_for_yosys_and_abc(native_yosys, on_arm, tmp_path, monkeypatch):
    """The real wheel takes minutes to compile. This one runs the native Yosys, and like it falls silent."""
    wheel = tmp_path / "site/yowasp_yosys"
    (wheel / "share").mkdir(parents=True)
    (wheel / "__init__.py").write_text(
        "import subprocess\ndef run_yosys(argv):\n"
        f"    return subprocess.run([{str(native_yosys)!r}, *argv], capture_output=argv != ['-V']).returncode"
    )
    monkeypatch.setattr(yowasp, "_wheel", lambda: wheel)
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.setenv("PAIRCODER_SANDBOX", "none")
    monkeypatch.setattr(programs, "_on_path", lambda spec: None)
    found = programs.require("yosys")
    assert programs.locate("yosys") == found and "yowasp" in found.path.parts[-3]

    (tmp_path / "m.v").write_text("module m(input a, b, output y); assign y = a ^ b; endmodule")
    late = run_script(tmp_path, ["read_verilog m.v", "techmap", "abc", "hierarchy -top absent"], 120)
    assert not late.ok and "ERROR: Module `absent' not found" in late.output
    # One input and one register, which keeps its 0 or takes the input.
    problems = [b"aig 2 1 1 1 0\n%d\n4\n" % follows for follows in (4, 2)]
    never, reached = solver.solve(problems, solver.STATELESS, tmp_path, time.monotonic() + 120)
    assert never.proven and not reached.proven and reached.inputs
