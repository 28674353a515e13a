"""Design, test or spec? All replies are scripted."""

from paircoder_rtl.pair.settings import Start
from tests.pair.support import (
    ACCEPT,
    AGREE,
    BAD,
    GOOD,
    OBJECT,
    QUOTE,
    STRONG,
    WRONG,
    asked,
    blame,
    code,
    given,
    play,
    rules,
    texts,
    users_test,
)

SNEAKY = "2 * abs(x)"
CONTRADICTION = (
    f"CULPRIT: spec\n{QUOTE}\nQUOTE: Zero gives one in legacy mode\nQUESTION: What does zero give?"
)
ZERO_IS_ONE = STRONG + "\nassert f(0) == 1"


def kinds(record):
    return [change.kind for change in record.test_changes]


def test_a_test_that_cannot_run_goes_back_to_its_author(tmp_path):
    record, model = play(tmp_path, [code(GOOD)], [ACCEPT], [code("assert g(1) == 2"), code(STRONG)])
    assert (record.status, record.rounds, kinds(record)) == ("pass", 1, ["written", "repaired"])
    assert "NameError" in texts(model, "tester")[1]


def test_a_test_that_never_runs_is_not_held_against_the_design(tmp_path):
    record, _ = play(tmp_path, [code(GOOD)], [ACCEPT], [code("g()"), code("h()"), code("i()")])
    assert (record.status, len(record.attempts)) == ("inconclusive", 1)


def test_a_weak_test_is_strengthened_by_edits_until_it_is_strong(tmp_path):
    more = "<<<<<<< SEARCH\n=======\nassert f({0}) == 2 * {0}\n>>>>>>> REPLACE"
    record, model = play(
        tmp_path, [code(GOOD)], [ACCEPT], [code("assert f(1) == 2"), *map(more.format, (2, 3))]
    )
    assert [change.strength for change in record.test_changes] == [1 / 3, 2 / 3, 1]
    assert "a survivor" in texts(model, "tester")[1]
    assert record.status == "pass"


def test_a_test_that_kills_nothing_leaves_the_run_inconclusive(tmp_path):
    record, _ = play(tmp_path, [code(GOOD)], [ACCEPT], [code("f(1)"), code("f(2)")])
    assert (record.status, rules(record), kinds(record)) == ("inconclusive", ["weak"], ["written"])


def test_strengthening_cannot_let_off_a_failed_candidate(tmp_path):
    lenient = "assert f(1) == 2\nassert f(1) > 1\nassert f(1) < 3"
    a, b = [code(BAD), AGREE, ACCEPT], [blame("design"), code(GOOD)]
    record, _ = play(tmp_path, a, b, [code("assert f(2) == 4"), code(lenient)])
    assert (record.best, kinds(record)) == (2, ["written"])


def test_a_wrong_test_is_amended_on_a_quote_and_the_design_is_untouched(tmp_path):
    start = Start(draft=given(GOOD), draft_test=WRONG)
    b = [blame("test") + "\nASSUMPTION: three doubles to six", ACCEPT]
    record, _ = play(tmp_path, b=b, tester=[code(STRONG)], start=start)
    assert (record.status, record.switches, len(record.attempts)) == ("pass", 0, 1)
    assert record.test_changes[1].dropped_checks == ["assert f(3) == 7"]
    assert (rules(record), record.assumptions) == (["checks-dropped"], ["three doubles to six"])


def test_an_invented_quote_changes_no_test_and_switches_no_roles(tmp_path):
    invented = "CULPRIT: test\nQUOTE: adding one is fine too\nFAULT: too strict"
    record, model = play(
        tmp_path, [code(BAD), AGREE, code(GOOD)], [invented, invented, ACCEPT], [code(STRONG)]
    )
    assert "No QUOTE line of yours is in the spec" in texts(model, "seat-b")[1]
    assert (record.status, record.switches, kinds(record)) == ("pass", 0, ["written"])


def test_earlier_candidates_are_judged_again_by_an_amended_test(tmp_path):
    a, b = [code(GOOD), AGREE, blame("test"), ACCEPT], [blame("design"), code(BAD)]
    record, _ = play(tmp_path, a, b, [code(WRONG), code(STRONG)])
    assert [attempt.verdict.status for attempt in record.attempts] == ["pass", "fail"]
    assert (record.status, record.best) == ("pass", 1)


def test_an_amendment_that_lowers_the_strength_is_shown(tmp_path):
    two = "assert f(1) == 2\nassert f(2) == 4"
    tester = [code(two), code(WRONG), code("assert f(1) == 2"), "OBJECTION: nothing more is fixed"]
    record, _ = play(tmp_path, [code(GOOD)], [blame("test"), ACCEPT], tester)
    assert "test-weakened" in rules(record)


def test_a_witness_that_sides_with_the_driver_has_the_test_amended(tmp_path):
    a, b = [code(GOOD), OBJECT], [blame("design"), ACCEPT]
    record, model = play(tmp_path, a, b, [code(WRONG), code(STRONG)], [code("x + x")])
    assert (record.status, record.switches, record.history[0].dispute.ruling) == ("pass", 0, "test")
    [seen] = texts(model, "witness")
    assert GOOD not in seen and "assert" not in seen


def test_the_driver_cannot_weaken_the_test_by_objecting(tmp_path):
    a, b = [code(BAD), OBJECT, ACCEPT], [blame("design"), code(GOOD)]
    record, model = play(tmp_path, a, b, [code(STRONG)], [code("x + x")])
    assert (record.status, record.best, kinds(record)) == ("pass", 2, ["written"])
    assert "[2, 3, 4] against [2, 4, 6]" in texts(model, "seat-b")[1]


def test_the_tests_author_may_stand_by_it(tmp_path):
    a, b = [code(BAD), code(GOOD)], [blame("test"), ACCEPT]
    record, _ = play(tmp_path, a, b, [code(STRONG), OBJECT], [code("x + x")])
    dispute = record.history[0].dispute
    assert (dispute.objector, dispute.ruling, record.switches, record.status) == (
        "tester",
        "design",
        0,
        "pass",
    )


def test_three_readings_become_a_question_and_blame_no_design(tmp_path):
    record, _ = play(tmp_path, [code(GOOD), OBJECT], [blame("design")], [code(WRONG)], [code(BAD)])
    assert record.status == record.verdict.status == "inconclusive"
    assert record.questions[0].trace == "[2, 4, 6] against [2, 3, 4]"
    assert {finding.blame for finding in record.verdict.findings} == {"spec"}


def test_a_fault_found_by_reading_is_first_shown_by_a_case(tmp_path):
    a, b = [code(SNEAKY), AGREE, ACCEPT], [blame("design"), code(GOOD)]
    record, _ = play(tmp_path, a, b, [code(STRONG), code(STRONG + "\nassert f(-1) == -2")])
    assert (record.status, record.best, kinds(record)) == ("pass", 2, ["written", "extended"])


def test_a_suspicion_that_no_case_shows_leaves_the_design_alone(tmp_path):
    tester = [code(STRONG), code(STRONG + "\nassert f(-1) == -2")]
    record, _ = play(tmp_path, [code(GOOD)], [blame("design")], tester)
    assert (record.status, len(record.attempts)) == ("pass", 1)
    assert "suspected a fault" in record.verdict.findings[0].message


def test_a_contradiction_is_asked_with_a_trace_and_the_answer_feeds_the_resumed_run(tmp_path):
    record, _ = play(tmp_path, [code(GOOD)], [CONTRADICTION], [code(STRONG), code(ZERO_IS_ONE)], rounds=1)
    [question] = record.questions
    assert (record.status, question.question, len(question.quotes)) == (
        "inconclusive",
        "What does zero give?",
        2,
    )
    assert "f(0) == 1" in question.trace

    start = Start(answers=["Zero gives zero."])
    record, model = play(tmp_path, b=[ACCEPT], tester=[OBJECT], start=start, rounds=1)
    assert asked(model) == ["tester:amend_test-1", "seat-b:review-2"]
    assert "Zero gives zero." in texts(model, "seat-b")[0]
    assert (record.status, record.questions) == ("pass", [])

    record, model = play(tmp_path, rounds=1)
    assert (record.status, model.requests) == ("pass", [])


def test_an_answer_at_the_terminal_can_be_quoted(tmp_path):
    b = [CONTRADICTION, "CULPRIT: design\nQUOTE: zero must give one\nFAULT: it gives 0", code("2 * x or 1")]
    tester = [code(ZERO_IS_ONE), "OBJECTION: it agrees\nQUOTE: zero must give one"]
    record, _ = play(tmp_path, [code(GOOD), AGREE, ACCEPT], b, tester, ask=lambda _: "Zero must give one.\n")
    assert (record.status, record.best, record.answered[0].answer) == ("pass", 2, "Zero must give one.")


def test_a_test_is_not_disputed_while_another_check_fails_and_the_seats_are_warned_of_it(tmp_path):
    start = Start(draft=given(BAD), draft_test=WRONG, tests=[users_test("assert f(2) == 4")])
    record, model = play(
        tmp_path, [code(GOOD)], [blame("test"), blame("test"), ACCEPT], [code(STRONG)], start=start
    )
    assert "never go against the spec" in texts(model, "seat-a")[0]
    assert [(change.kind, change.round) for change in record.test_changes] == [("given", 1), ("amended", 2)]
