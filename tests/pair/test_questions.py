"""Questions before the draft, assumptions, and rules that a spec lifts. All replies are scripted."""

import pytest

from paircoder_rtl.pair.assumptions import distinct
from paircoder_rtl.pair.craft import Craft, Demand
from paircoder_rtl.pair.fields import unfolded
from paircoder_rtl.pair.questions import read_questions
from paircoder_rtl.pair.settings import Start
from paircoder_rtl.verdict import Finding, StageResult, Verdict
from tests.pair.support import (
    ACCEPT,
    AGREE,
    BAD,
    GOOD,
    QUOTE,
    SPEC,
    STRONG,
    WRONG,
    asked,
    blame,
    code,
    crafted,
    given,
    play,
    texts,
)
from tests.pair.test_disputes import CONTRADICTION, ZERO_IS_ONE
from tests.pair.test_versions import OLD_RUN, recording, replay

ZERO = "QUESTION: What does zero give?\nDEFAULT: zero\nOPTION: one\n"
TWO = ZERO + "\nQUESTION: And a text?\nDEFAULT: an error\nOPTION: it is repeated\n"
REST = {"b": [ACCEPT], "tester": [code(STRONG)]}


@pytest.mark.parametrize("asking", ["first", "later"])
def test_a_clear_spec_costs_no_call_and_gets_no_question(tmp_path, asking):
    record, _ = play(tmp_path, ["QUESTION: none.\n" + code(GOOD)], **REST, asking=asking)
    assert (record.status, record.calls, record.questions, record.assumptions) == ("pass", 3, [], [])


def test_never_does_not_look(tmp_path):
    record, model = play(tmp_path, [ZERO + code(GOOD)], **REST, asking="never")
    assert "QUESTION" not in texts(model, "seat-a")[0]
    assert (record.status, record.assumptions) == ("pass", [])


def test_first_stops_before_the_draft_and_answers_resume_it(tmp_path):
    record, _ = play(tmp_path, [TWO], asking="first")
    assert (record.status, record.attempts) == ("inconclusive", [])
    assert (record.questions[0].default, record.questions[0].options) == ("zero", ["zero", "one"])
    record, model = play(tmp_path, start=Start(answers=["b"]), asking="first")
    assert ([q.question for q in record.questions], model.requests) == (["And a text?"], [])

    start = Start(answers=["b", "Texts never come."])
    record, model = play(tmp_path, [code(GOOD)], **REST, start=start, asking="first")
    assert (record.status, record.questions, record.notes) == ("pass", [], [])
    for seat in ("seat-a", "seat-b", "tester"):
        assert "above: one" in texts(model, seat)[0] and "Texts never come." in texts(model, seat)[0]
    kept = (tmp_path / "spec.understood.md").read_text()
    assert kept.startswith(SPEC) and "What does zero give?\n  Answer: one" in kept


def test_later_builds_on_the_defaults_and_a_terminal_does_not_reopen_them(tmp_path):
    record, model = play(tmp_path, [ZERO + code(GOOD) + "\nASSUMPTION: Zero."], **REST, asking="later")
    assert (record.status, record.calls, record.questions) == ("pass", 3, [])
    assert record.assumptions == ["What does zero give? Taken: zero. Other options: one."]
    assert "What does zero give? zero" in texts(model, "tester")[0]
    assert record.assumptions[0] in (tmp_path / "spec.understood.md").read_text()
    record, _ = play(tmp_path, start=Start(answers=["b"]), ask=lambda _: "b", asking="first")
    assert (record.status, record.answered) == ("pass", []) and "was not used" in record.notes[0]


@pytest.mark.parametrize(("answer", "drafts"), [("\n", 1), ("default", 1), ("(b)\n", 2)])
def test_a_draft_that_came_with_its_question_is_kept_only_for_the_default(tmp_path, answer, drafts):
    a = [ZERO + code(GOOD), code("2 * x or 1")]
    record, model = play(tmp_path, a, **REST, ask=lambda _: answer, asking="first")
    assert (asked(model).count("seat-a:draft"), record.result.text == GOOD + "\n") == (drafts, drafts == 1)


def test_a_dispute_still_asks_and_gets_the_answer_that_is_given(tmp_path):
    tester = [code(STRONG), code(ZERO_IS_ONE)]
    record, _ = play(tmp_path, [ZERO + code(GOOD)], [CONTRADICTION], tester, asking="later", rounds=1)
    assert (record.status, len(record.questions)) == ("inconclusive", 1)
    start, tester = Start(answers=["Zero."]), [f"OBJECTION: it agrees\n{QUOTE}"]
    record, _ = play(
        tmp_path, b=[f"OUTDATED: 1\n{ACCEPT}"], tester=tester, start=start, asking="later", rounds=1
    )
    assert (record.status, record.answered[0].answer, record.assumptions) == ("pass", "Zero.", [])


def test_a_given_draft_has_its_spec_read_except_by_a_recording_that_did_not(tmp_path):
    start = Start(draft=given(GOOD))
    record, model = play(tmp_path / "new", b=[ZERO], start=start, asking="first")
    assert (asked(model), len(record.questions)) == (["seat-b:questions"], 1)
    for version in (1, 2):
        path = recording(tmp_path / "old.jsonl", [OLD_RUN[1], ("seat-b", "review-1", ACCEPT)], version)
        assert replay(path, tmp_path / str(version), start, asking="first")[0].status == "pass"


def test_three_questions_at_most_are_read_however_they_are_laid_out():
    first = f"**Question 1:**\nWhich?\n{QUOTE}\nOptions:\n(a) up\n(b) down\nDefault: b\n\n"
    found = read_questions(unfolded(first + TWO + "QUESTION: More?\nDEFAULT: no"), SPEC)
    assert [question.question for question in found] == ["Which?", "What does zero give?", "And a text?"]
    assert (found[0].options, found[0].quotes) == (["down", "up"], ["returns twice its input"])


def test_an_assumption_is_said_once_and_its_opposite_is_another():
    same = ["The reset is active-high.", "reset is **active high**", "Reset is active high and synchronous"]
    assert distinct(same) == same[2:]
    others = ["rst wins over load", "load wins over rst", "never: rst wins over load", "a wins over load"]
    assert distinct(others) == others


def test_assumptions_go_with_the_design_and_the_test_that_made_them(tmp_path):
    a = [code(BAD) + "\nASSUMPTION: it adds", AGREE, blame("test") + "\nASSUMPTION: three gives six", ACCEPT]
    tester = [
        code(WRONG) + "\nASSUMPTION: three gives seven\nASSUMPTION: whole numbers",
        code(STRONG) + "\nASSUMPTION: whole numbers",
    ]
    b = [blame("design"), code(GOOD) + "\nASSUMPTION: no overflow\nASSUMPTION: integers"]
    a[-1] = f"OUTDATED: 2 (it repeats 3)\n{ACCEPT}"
    record, model = play(tmp_path, a, b, tester)
    assert "ASSUMPTION: it adds" in texts(model, "seat-b")[1]
    assert (record.status, record.assumptions) == (
        "pass",
        ["no overflow", "whole numbers", "three gives six"],
    )


class Examples(Craft):
    def examples(self, test):
        return [line for line in test.split("\n") if "f(3)" in line]


@pytest.mark.parametrize(("second", "status"), [("", "fail"), (QUOTE, "pass")])
def test_a_worked_example_is_changed_only_on_a_quote(tmp_path, second, status):
    tester = [code(WRONG), code(STRONG), f"{code(STRONG)}\n{second}"]
    toy, witness = crafted(Examples()), [code("2 * x + x // 3")]
    record, model = play(tmp_path, [code(GOOD)], [blame("test")], tester, witness, toy=toy, rounds=1)
    assert "loses the worked example" in texts(model, "tester")[2]
    assert record.status == status


class Legacy(Craft):
    def demands(self, verdict):
        errors = [error for stage in verdict.stages for error in stage.errors if error.rule == "legacy"]
        return [Demand(error, "it has a legacy mode", lambda quote: "legacy" in quote) for error in errors]


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("EXEMPT: Zero gives one in legacy mode", "pass"),
        ("EXEMPT: legacy code is welcome here", "fail"),
        ("EXEMPT: Zero gives one ... legacy mode", "fail"),
        ("EXEMPT: returns twice its input", "fail"),
        ("NO", "fail"),
    ],
)
def test_a_rule_gives_way_only_to_a_true_quote_on_its_subject(tmp_path, reply, status):
    toy = crafted(Legacy())
    rule, plain = StageResult.judged("rule", [Finding(rule="legacy", message="no")]), toy.verify
    toy.verify = lambda *asked: Verdict.of([*plain(*asked).stages, rule])
    record, _ = play(tmp_path, [code(GOOD)], [reply, ACCEPT], [code(STRONG)], toy=toy, rounds=1)
    assert (record.status, bool(record.verdict.not_checked)) == (status, status == "pass")
