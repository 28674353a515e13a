import pytest

from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.stages import crossings
from tests.formal.clocked import DESIGNS, PORTS
from tests.formal.support import design, job_of, module


def listed(folder, name, **checks):
    return crossings.run(job_of(design(folder, module(PORTS, DESIGNS[name][0])), Checks(**checks)))


@pytest.mark.slow
@pytest.mark.parametrize("name", DESIGNS)
def test_each_crossing_is_recognised(tmp_path, name):
    result, kinds = listed(tmp_path, name), DESIGNS[name][1]
    assert {each["signal"]: each["kind"] for each in result.details["crossings"]} == kinds
    assert result.metrics["clocks"] == (2 if kinds else 1)
    assert result.metrics["unsynchronized"] == sum(
        kind in ("binary", "unsynchronized") for kind in kinds.values()
    )


@pytest.mark.parametrize(
    ("generated", "status", "severity"), [(True, "fail", "error"), (False, "pass", "warning")]
)
def test_an_unsafe_crossing_fails_only_generated_code(tmp_path, generated, status, severity):
    result = listed(tmp_path, "binary count", generated=generated)
    assert (result.status, result.required) == (status, False)
    assert [(each.rule, each.severity, each.file, each.line) for each in result.findings] == [
        ("binary-counter-crossing", severity, "top.v", 2)
    ]


def test_a_sound_fifo_raises_no_alarm(tmp_path):
    result = listed(tmp_path, "gray fifo", generated=True)
    assert (result.status, result.findings) == ("pass", [])
