"""A cocotb test passes only by checks that ran, and hides no failure."""

import pytest

from tests.oracle.benches import FAULTS
from tests.oracle.judged import judged
from tests.oracle.support import FIRST_BODY_LINE, cocotb_test

pytestmark = pytest.mark.slow

DRIVE = 'dut.a.value, dut.b.value = 9, 8; await Timer(1, "ns"); got = int(dut.sum.value)\n'
HOLDS = "\nassert dut.big.value == 1"
CHECKER = "async def look(dut):\n    assert dut.sum.value == 17\n"
UNKNOWN = "int(dut.count.value)"
OTHER_TEST = "@cocotb.test()\nasync def other(dut):\n    assert dut.big.value == 1\n"
RETRY = """async def retry(got, wanted):
    for want in wanted:
        try:
            assert got == want
            return
        except AssertionError:
            await Timer(1, "ns")
"""


@pytest.mark.parametrize(
    ("body", "after", "rule", "line"),
    [
        ("try:\n    assert got == 3\nexcept Exception:\n    pass" + HOLDS, "", "hidden-failure", 2),
        (
            "try:\n    Bench(dut).expect(sum=3)\nexcept AssertionError:\n    pass" + HOLDS,
            "from paircoder_rtl.testkit import Bench",
            "hidden-failure",
            2,
        ),
        (
            "with contextlib.suppress(Exception):\n    unittest.TestCase().assertEqual(got, 3)" + HOLDS,
            "import contextlib, unittest",
            "hidden-failure",
            2,
        ),
        ("cocotb.log.propagate = False; cocotb.log.error('falsch')" + HOLDS, "", "hidden-failure", 1),
        ("bad = 0\nif got != 3:\n    bad += 1\nprint(bad)" + HOLDS, "", "hidden-failure", 3),
        ("kept = look(dut)" + HOLDS, CHECKER, "never-awaited", 3),
        ("cocotb.start_soon(look(dut))" + HOLDS, CHECKER, "never-awaited", 1),
        ("if got != 3:\n    print('anders')" + HOLDS, "", "hidden-failure", 2),
        ("look(dut)" + HOLDS, CHECKER, "never-awaited", 1),
        ("assert (got == 3, 'why')" + HOLDS, "", "empty-assertion", 1),
        ("ok = (got == 3, 'why')\nassert ok", "", "empty-assertion", 2),
        ("assert same(got)", "def same(got):\n    return got == 3, 'why'", "empty-assertion", 1),
        (f"try:\n    assert {UNKNOWN} == 3\nexcept ValueError:\n    pass" + HOLDS, "", "hidden-failure", 1),
        (
            f"for _ in 'ab':\n    try:\n        n = {UNKNOWN}\n    except Exception:\n        continue\n"
            "    assert n == 3" + HOLDS,
            "",
            "hidden-failure",
            2,
        ),
        (
            "if dut.count.value.is_resolvable:\n    assert dut.count.value == 3" + HOLDS,
            "",
            "unknown-unchecked",
            1,
        ),
        ("await retry(got, [3, 4])\nawait retry(got, [17])", RETRY, "hidden-failure", 6),
        (
            "for want in (3, 17):\n    try:\n        assert got == want\n"
            "    except AssertionError:\n        pass",
            "",
            "hidden-failure",
            3,
        ),
        ("ok = got == 3\nprint(ok)", OTHER_TEST, "empty-assertion", 1),
        ("same(got)", "def same(got):\n    return got == 3\n" + OTHER_TEST, "empty-assertion", 1),
        ("want = 3\nif dut.big.value == 0:\n    assert got == want" + HOLDS, "", "checks-nothing", 2),
        ("got == 3" + HOLDS, "", "empty-assertion", 1),
        (HOLDS, "@cocotb.test()\nasync def check(dut):\n    assert len(dut.a) == 4", "shadowed-test", -1),
        ("assert dut.a.value == 9 and len([got]) == 1", "", "checks-nothing", None),
        ("if dut.big.value == 0:\n    assert got == 3", "", "checks-nothing", 2),
    ],
)
def test_what_stops_a_plain_pass_is_named_with_its_line(tmp_path, body, after, rule, line):
    ((finding,),) = judged(tmp_path, cocotb_test(DRIVE + body, after), None, suffix=".py")
    assert (finding.rule, finding.blame, finding.line) == (rule, "test", line and FIRST_BODY_LINE + line)


@pytest.mark.parametrize(
    "body",
    [
        "import pytest\nwith pytest.raises(AssertionError):\n    assert got == 3\ncocotb.log.warning('short')"
        + HOLDS,
        "wrong = 0\nif got != 17:\n    wrong += 1\n    print('anders')\nassert not wrong",
        "await retry(got, range(-30, 18))",
        "seen = [got]\nassert seen\nok = got == 17\nassert ok",
        "ports = [dut.sum, dut.sum, dut.count]\nwhile ports:\n    try:\n"
        "        assert int(ports.pop().value) == 17\n    except ValueError:\n        pass",
        f"try:\n    print({UNKNOWN})\nexcept ValueError:\n    pass" + HOLDS,
        "seen = {}\nseen.__setitem__(0, got)\nassert seen == {0: 17}",
    ],
)
def test_a_test_that_checks_in_a_roundabout_way_passes(tmp_path, body):
    assert judged(tmp_path, cocotb_test(DRIVE + body, RETRY), None, suffix=".py") == [[]]


def test_an_assertion_in_the_design_fails_it_though_it_only_displays(tmp_path, monkeypatch):
    asserting = "always @(sum) #0 assert (sum !== 17) else $display(sum);\nendmodule"
    monkeypatch.setitem(FAULTS, "asserts", ("endmodule", asserting))
    ((finding,),) = judged(tmp_path, cocotb_test(DRIVE + HOLDS), "asserts", suffix=".py")
    assert (finding.rule, finding.blame, finding.file) == ("test-failed", "artifact", "unit.v")
