import pytest

from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.witness import compare
from tests.formal.support import design
from tests.mutation.support import COUNTER, COUNTS, cocotb_test

WRONG = COUNTS.replace("(count == last)", "(count == 3)")


def witness(folder, other, test):
    first, second = design(folder, COUNTER), design(folder, other, "other.v")
    return compare(first, second, cocotb_test(folder, test), Checks(), out=folder / "out")


@pytest.mark.slow
def test_two_designs_can_agree_against_a_failing_test(tmp_path):
    verdict = witness(
        tmp_path, COUNTER.replace("[W-1:0] q", "[W-1:0] q = 0").replace("q + 1", "q - -1"), WRONG
    )
    assert verdict.status == "pass"
    assert verdict.not_checked == ["what the test would have done after it failed"]


def test_the_first_difference_is_shown(tmp_path):
    verdict = witness(tmp_path, COUNTER.replace("done = q == LAST", "done = q == 3"), WRONG)
    assert verdict.status == "fail"
    assert verdict.findings[0].message.startswith("`done` is 0 in first and 1 in second")
    assert verdict.stages[0].evidence.splitlines()[-1].split()[-2:] == ["0", "1"]
    assert [each.path.is_file() for each in verdict.attachments] == [True, True]


@pytest.mark.slow
def test_an_output_that_stays_unknown_is_a_difference(tmp_path):
    assert witness(tmp_path, COUNTER.replace("if (rst) q <= 0;", "if (rst) q <= q;"), COUNTS).status == "fail"


@pytest.mark.parametrize("other", [COUNTER.replace("done", "ready"), COUNTER.replace("assign", "asign")])
def test_a_design_that_cannot_take_the_same_inputs_is_no_witness(tmp_path, other):
    assert witness(tmp_path, other, COUNTS).status == "inconclusive"
