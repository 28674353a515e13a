"""Tests that need packages run in the user's own environment."""

import pytest

from paircoder_rtl.design.model import Design
from paircoder_rtl.design.model import Testbench as Bench
from paircoder_rtl.oracle import inputs
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.sim import cocotb_python

INVERTER = "module inverter(input i, output o); assign o = ~i; endmodule\n"
NEEDS_A_PACKAGE = """import cocotb
import golden
from cocotb.triggers import Timer


@cocotb.test()
async def inverts(dut):
    for bit in (0, 1):
        dut.i.value = bit
        await Timer(1, "ns")
        assert dut.o.value == golden.inverse(bit)
"""


@pytest.fixture(autouse=True)
def project(here):
    (here / "inverter.v").write_text(INVERTER)
    (here / "test_inverter.py").write_text(NEEDS_A_PACKAGE)


@pytest.mark.slow
def test_a_missing_package_names_the_flag_that_mends_it(here, command, own_python):
    line = "verify inverter.v --test test_inverter.py"
    code, verdict = command(line)
    assert code == 3
    assert "'golden'. Name a Python that has it with --python" in verdict["evidence"]
    (here / "test_inverter.py").write_text(f"from paircoder_rtl.testkit import Bench\n{NEEDS_A_PACKAGE}")
    code, verdict = command(f"{line} --python {own_python} --mutants 3")
    assert code == 0, verdict["evidence"]
    assert next(stage for stage in verdict["stages"] if stage["name"] == "mutate")["metrics"]["killed"]
    (here / "inverter.v").write_text(INVERTER.replace("~", ""))
    assert command(f"{line} --python {own_python}")[0] == 1


@pytest.mark.slow
def test_the_flag_of_the_gate_replaces_the_key(here, command, own_python):
    (here / ".git").rmdir()
    target = '[targets.a]\nfiles = "inverter.v"\ntests = "test_inverter.py"\nskip = ["synthesize", "netlist"]'
    (here / "paircoder.toml").write_text(f'{target}\npython = "gone/python"')
    code, result = command("gate")
    assert code == 3
    assert "gone/python" in result["targets"][0]["evidence"]
    assert command(f"gate --python {own_python}")[0] == 0


@pytest.mark.parametrize("line", ["verify inverter.v", "fix inverter.v", "flash inverter.v", "gate"])
def test_a_python_that_is_not_there_is_bad_input(command, line):
    code, result = command(f"{line} --python gone/python")
    assert code == 2
    assert "gone/python is not a program" in result["error"]


@pytest.mark.parametrize("hooked", [True, False])
def test_a_generated_test_goes_only_where_the_testkit_loads(here, monkeypatch, hooked):
    python = here / "python"
    found = cocotb_python.CocotbPython(python, here, "", hooked=hooked)
    monkeypatch.setattr(cocotb_python, "cocotb_python", lambda _: found)
    tests = tuple(Bench(here / "test_inverter.py", generated=generated) for generated in (False, True))
    read = inputs.Inputs.read(Design((here / "inverter.v",)), Checks(tests=tests, python=python))
    assert [staged.test.python for staged in read.tests] == [python, python if hooked else None]
