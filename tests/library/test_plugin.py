import subprocess
import sys

import pytest

INVERTER = "module inverter(input a, output y); assign y = {}; endmodule\n"
TEST = """import cocotb
from cocotb.triggers import Timer


@cocotb.test()
async def inverts(dut):
    for a in (0, 1):
        dut.a.value = a
        await Timer(1, "ns")
        assert dut.y.value == 1 - a
"""


@pytest.fixture
def files(tmp_path):
    def files(output, test=TEST):
        (tmp_path / "inverter.v").write_text(INVERTER.format(output))
        (tmp_path / "check.py").write_text(test)
        return tmp_path / "inverter.v", tmp_path / "check.py"

    return files


def test_loading_the_plugin_imports_nothing_else():
    code = (
        "import sys, pytest; before = set(sys.modules); import paircoder_rtl.pytest_plugin; "
        "print(*sorted(set(sys.modules) - before))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["paircoder_rtl", "paircoder_rtl.pytest_plugin"]


@pytest.mark.slow
def test_a_wrong_design_fails_the_test_with_its_evidence(verify_rtl, files):
    design, test = files("a")
    with pytest.raises(pytest.fail.Exception, match=r"(?s)is fail, not pass.*y is 0.*waveform: .*\.vcd"):
        verify_rtl(design, tests=test)
    assert verify_rtl([design], tests=test, expect="fail").status == "fail"


@pytest.mark.slow
def test_an_inconclusive_verdict_is_no_pass(verify_rtl, files):
    design, test = files("~a", TEST.replace("dut.y", "undefined"))
    with pytest.raises(pytest.fail.Exception, match="is inconclusive, not pass"):
        verify_rtl(design, tests=test)
