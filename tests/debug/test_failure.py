import pytest

from paircoder_rtl.debug.failure import failure_of
from paircoder_rtl.design.model import Port
from paircoder_rtl.testkit.trace import Case, Read

PORTS = [Port(name="a", direction="input", width=8)]
WIDTHS = {"a": 8, "q": 8, "flag": 1}


def read(message, statement=""):
    reads = [
        Read(5, "q", "00000000"),
        Read(9, "q", "00010010"),
        Read(9, "flag", "1"),
        Read(9, "a", "00000001"),
    ]
    failure = failure_of(
        Case("t", "failed", 0, 9, message=message, statement=statement, reads=reads), PORTS, WIDTHS
    )
    return failure.signal, failure.expected and int(failure.expected, 2)


@pytest.mark.parametrize(
    ("message", "statement", "understood"),
    [
        ("assert 18 == 20", "assert got == want", ("q", 20)),
        ("assert 20 == 18", "assert want == got", ("q", 20)),
        ("assert LogicArray('00010010', Range(7, 'downto', 0)) == 3", "", ("q", 3)),
        ("assert Logic('1') == 0", "", ("flag", 0)),
        ("assert 18 == ((250 + 9) % (2 ** 8))", "", ("q", 3)),
        ("assert (18 & 31) == 2", "assert int(dut.q.value) & 31 == 2", ("q", None)),
        ("assert 18 == (9 ** (9 ** 9))", "", ("q", None)),
        ("assert 18 == -2", "", ("q", 254)),
        ("", "assert dut.q.value == 0x21, 'no'", ("q", 33)),
        ("q: got 0x12, expected 0x14", "", ("q", 20)),
        ("q: got 12, expected 14", "", ("q", 0x14)),
        ("q: got 18, expected 14", "", ("q", 14)),
        ("q=00010010 exp=00000011", "", ("q", 3)),
        ("expected q=7, got 18", "", ("q", 7)),
        # The actual value is not in these, so the number may be about something else.
        ("q: expected 3 pulses", "", ("q", None)),
        ("assert 0 == 5", "assert int(dut.q.value) & 1 == 5", ("q", None)),
        ("", "assert dut.q.value != 18", ("q", None)),
        ("assert 4 == 5", "assert pulses == 5", (None, None)),
        ("3 pulses", "assert pulses == 5", (None, None)),
        ("assert [1] == [2]", "assert sent == received", (None, None)),
    ],
)
def test_a_plain_assert_is_read_only_as_far_as_is_sure(message, statement, understood):
    assert read(message, statement) == understood
