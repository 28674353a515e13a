"""Each example passes its worked test, and that test catches a fault."""

import pytest

from paircoder_rtl.bundled import bundled
from tests.debug.support import checked, simulated

FAULTS = {
    "alu": ("{a[WIDTH-1], a}", "{1'b0, a}"),
    "blinky": ("HALF - 1", "HALF"),
    "counter": ("~|count", "&count"),
    "fifo": ("oldest == LAST[INDEX_BITS-1:0] ? 0 : ", ""),
    "uart_rx": ("BAUD / 2 - 1", "BAUD / 8 - 1"),
    "uart_tx": ("sent == 7", "sent == 6"),
}


def test_every_worked_test_is_run_here_and_has_a_spec():
    assert {path.stem for path in bundled("testbenches").glob("test_*.py")} == {
        f"test_{name}" for name in FAULTS
    }
    assert all((bundled("examples") / name / "spec.md").is_file() for name in FAULTS)


@pytest.mark.slow
@pytest.mark.parametrize("name", FAULTS)
def test_example(tmp_path, name):
    design = (bundled("examples") / name / f"{name}.v").read_text()
    test = (bundled("testbenches") / f"test_{name}.py").read_text()
    verdict = checked(tmp_path, design, test)
    assert (verdict.status, verdict.stage("netlist").status) == ("pass", "pass"), verdict.evidence
    assert [finding for finding in verdict.findings if finding.severity != "note"] == []
    assert simulated(tmp_path, design.replace(*FAULTS[name]), test).stage("simulate").status == "fail"
