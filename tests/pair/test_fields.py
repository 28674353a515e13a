"""Labelled values, however a seat lays them out."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paircoder_rtl.pair.edits import apply_edits, read_edits
from paircoder_rtl.pair.fields import unfolded
from paircoder_rtl.pair.replies import numbered, read_assumptions, read_code, read_review, split_reply
from paircoder_rtl.pair.seats import fenced
from tests.pair.test_replies import MARKERS, PIECES, QUICK, SPEC, edit

SAID = "done is high for one cycle"


@pytest.mark.parametrize(
    "reply",
    [
        f"CULPRIT:\ntest\nQUOTE:\n{SAID}\nFAULT:\nit waits two",
        f"**Culprit:**\n\nThe test\n\n**Quote:**\n\n> {SAID}\n\n**Fault:** it waits\ntwo",
        f"## Culprit\r\ntest\r\n## Quote\r\n```\r\n{SAID}\r\n```\r\n## Fault\r\nit waits two",
        'CULPRIT: test\nQUOTE: "done is high\nfor one cycle"\nFAULT: it waits two',
        f"CULPRIT: test\nQUOTE: {SAID}\nSo it is plain.\nFAULT: it waits two",
    ],
)
def test_a_value_may_begin_or_go_on_below_its_label(reply):
    review = read_review(unfolded(reply), SPEC)
    assert (review.culprit, review.quotes) == ("test", [SAID])
    assert review.text.endswith("FAULT: it waits two")


@pytest.mark.parametrize(
    "reply",
    [
        "ASSUMPTION: reset wins\nover load.\nASSUMPTION: it wraps\nHere is the code:\n```\nx\n```",
        "**Assumptions:**\n- reset wins\n  over load.\n- it wraps\n\nThat is all.",
        "### Assumptions\n\n1. reset wins over load.\n\n2. it wraps\n[NOERROR]",
        "ASSUMPTION 1: reset wins over load.\nASSUMPTION 2:\nit wraps",
    ],
)
def test_assumptions_are_read_whole(reply):
    assert read_assumptions(unfolded(reply)) == ["reset wins over load.", "it wraps"]


def test_reasoning_may_come_before_an_acceptance():
    assert read_review(unfolded("Fault: none that I see.\nIt wraps at 7.\n[NOERROR]"), SPEC).accepted


@QUICK
@given(st.lists(st.sampled_from([*PIECES, *MARKERS, "FAULT:", "- ", "DONE:\n"])).map("".join))
def test_unfolding_leaves_code_alone(text):
    body = f"x\n{text}\nx".replace("\r", "")
    assert read_code(unfolded(f"FAULT:\n{fenced(body, 'toy')}"), "toy") == body + "\n"
    unfolded(text)


def test_a_state_named_like_a_label_is_still_code():
    reply = edit("DONE:\n  a;\ndefault:\n  b;", "DONE:\n  c;")
    assert unfolded(reply) == reply
    assert unfolded("default:\n  y = 0;") == "default:\n  y = 0;"


def test_line_numbers_that_a_seat_copies_are_dropped():
    text = "one\n\n  two\n"
    assert numbered(text) == "1| one\n\n3|   two\n"
    assert split_reply(fenced(numbered(text)))[1][0].text == text
    edits = read_edits(edit("3|   two", "3|   two\n  three\n  four"))
    assert apply_edits({"a": text}, edits) == {"a": text + "  three\n  four\n"}
