"""An option is declared once, and every surface follows."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import paircoder_rtl
from paircoder_rtl.api.pairing import settings_from
from paircoder_rtl.benchmarking.methods import methods_from
from paircoder_rtl.cli.main import run
from paircoder_rtl.options import PairOptions, VerifyOptions
from paircoder_rtl.toolchain import permissions

DECLARATION = '    zeal: Value[int] = Value("N", "How hard to try.", default=1, toml=True, mcp=True)\n'
EVERY_SURFACE = """
import asyncio, json, pathlib
from mcp import Client
import paircoder_rtl
from paircoder_rtl.api import verify as api
from paircoder_rtl.cli.main import run
from paircoder_rtl.mcp_server.server import build_server
from paircoder_rtl.oracle import check as oracle
from paircoder_rtl.oracle.inputs import Inputs

seen = []

def check(design, checks, **_):
    seen.append((checks.zeal, Inputs.read(design, checks).key({})))
    return paircoder_rtl.Verdict(status="pass")

async def over_mcp():
    async with Client(build_server()) as client:
        await client.call_tool("verify_design", {"files": ["a.v"], "zeal": 4})

api.check = oracle.check = check
paircoder_rtl.verify("a.v")
paircoder_rtl.verify("a.v", zeal=2)
run(["verify", "a.v", "--zeal", "3"])
asyncio.run(over_mcp())
pathlib.Path("paircoder.toml").write_text('[targets.a]\\nfiles = "a.v"\\nzeal = 5')
paircoder_rtl.gate()
pathlib.Path("seen.json").write_text(json.dumps(seen))
"""


@pytest.mark.slow
def test_one_declaration_reaches_the_flag_the_function_mcp_the_file_and_the_cache_key(tmp_path):
    package, project = tmp_path / "copy/paircoder_rtl", tmp_path / "project"
    shutil.copytree(Path(paircoder_rtl.__file__).parent, package)
    declarations = package / "options.py"
    declarations.write_text(
        declarations.read_text().replace("    coverage: ", DECLARATION + "    coverage: ")
    )
    project.mkdir()
    (project / "a.v").write_text("module a(input i, output o); assign o = i; endmodule")
    environment = {**os.environ, "PYTHONPATH": str(package.parent)}
    subprocess.run([sys.executable, "-c", EVERY_SURFACE], cwd=project, env=environment, check=True)
    zeals, keys = zip(*json.loads((project / "seen.json").read_text()), strict=True)
    assert zeals == (1, 2, 3, 4, 5)
    assert len(set(keys[:4])) == 4


def test_mcp_is_offered_nothing_that_touches_hardware_or_leaves_the_sandbox():
    offered = {name for name, option in VerifyOptions.declared().items() if option.mcp}
    assert offered.isdisjoint(
        {"on_board", "board_mode", "uart_pins", "python", "out", "html", "no_isolation"}
    )


@pytest.mark.parametrize(("name", "said"), [("sede", "Did you mean 'seed'"), ("skip", "no option 'skip'")])
def test_a_function_refuses_what_is_not_its_argument(name, said):
    with pytest.raises(paircoder_rtl.InputError, match=said):
        paircoder_rtl.verify(__file__, **{name: 1})


def test_a_flag_for_the_machine_holds_for_its_command_and_sets_no_variable(monkeypatch):
    from paircoder_rtl.api import doctor

    def look(install):
        seen.append((permissions.install_allowed(), permissions.isolation_waived(), dict(os.environ)))
        raise paircoder_rtl.InputError("seen")

    seen = []
    monkeypatch.setattr(doctor, "doctor", look)
    monkeypatch.delenv("PAIRCODER_NO_INSTALL", raising=False)
    before = dict(os.environ)
    run(["doctor", "--no-install", "--no-isolation"])
    run(["doctor"])
    assert seen == [(False, True, before), (True, False, before)]


@pytest.mark.parametrize("word", ["full", "ours"])
def test_our_method_goes_by_both_of_its_names(word):
    options = PairOptions(method=word)
    options.check()
    assert settings_from(options).method == "full"
    assert [method.name for method in methods_from([word], [], 4, None)] == ["one-call", "ours"]


@pytest.mark.parametrize(("command", "flag"), [("testbench", "--guidance"), ("optimize", "--formal")])
def test_help_leaves_out_a_flag_that_the_command_refuses(command, flag, capsys):
    assert run([command, "--help"]) == run(["fix", "--help"]) == 0
    own, of_fix = capsys.readouterr().out.split("Usage:")[1:]
    assert flag in of_fix and flag not in own
