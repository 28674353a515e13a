"""The method: roles, switching, acceptance and ranking. All replies are scripted."""

import pytest

from paircoder_rtl.errors import InputError
from paircoder_rtl.models.seat import ContextOverflowError, Reply, estimate_tokens
from paircoder_rtl.pair.settings import Settings, Start
from paircoder_rtl.pair.switching import parse_policy
from paircoder_rtl.verdict import StageResult, Verdict
from tests.pair.support import (
    ACCEPT,
    AGREE,
    ALSO_BAD,
    BAD,
    GOOD,
    STRONG,
    Picture,
    TestedToy,
    asked,
    blame,
    code,
    play,
    rules,
    texts,
    users_test,
)


def test_a_nearly_strong_test_is_strengthened_without_the_spec_unless_its_author_asks(tmp_path):
    class Finer(TestedToy):
        def qualify(self, task, candidate, test):
            verdict = super().qualify(task, candidate, test)
            return verdict.model_copy(update={"score": test.text.count("assert") / 4})

    tester = [code(STRONG), "NEED SPEC", code(f"{STRONG}\nassert f(4) == 8")]
    record, model = play(tmp_path, [code(GOOD)], [ACCEPT], tester, toy=Finer())
    assert ["twice its input" in text for text in texts(model, "tester")] == [True, False, True]
    assert (record.status, record.test_changes[-1].strength) == ("pass", 1)


def test_a_good_draft_costs_three_calls(tmp_path):
    record, model = play(tmp_path, [code(GOOD) + "\nASSUMPTION: no overflow"], [ACCEPT], [code(STRONG)])
    assert asked(model) == ["seat-a:draft", "tester:write_test-1", "seat-b:review-1"]
    assert (record.status, record.rounds, record.switches) == ("pass", 1, 0)
    assert record.assumptions == ["no overflow"]
    assert (tmp_path / "f.txt").read_text() == GOOD + "\n"
    assert (tmp_path / "t.txt").read_text() == STRONG + "\n"


def test_the_seat_that_found_the_fault_fixes_it_under_its_new_role(tmp_path):
    record, model = play(tmp_path, [code(BAD), AGREE, ACCEPT], [blame("design"), code(GOOD)], [code(STRONG)])
    assert (record.status, record.rounds, record.switches, record.best) == ("pass", 2, 1, 2)
    roles = [(r.seat, r.messages[0].text.split()[3]) for r in model.requests if r.seat != "tester"]
    assert roles == [
        ("seat-a", "Driver"),
        ("seat-b", "Navigator"),
        ("seat-a", "Driver"),
        ("seat-b", "Driver"),
        ("seat-a", "Navigator"),
    ]
    assert BAD not in "".join(texts(model, "tester"))


def test_without_switching_the_first_seat_keeps_the_keyboard(tmp_path):
    a = [code(BAD), AGREE, code(GOOD)]
    record, _ = play(tmp_path, a, [blame("design"), ACCEPT], [code(STRONG)], switch="never")
    assert (record.status, record.switches, record.attempts[1].author) == ("pass", 0, "seat-a")


@pytest.mark.parametrize(
    ("policy", "swaps"),
    [
        ("never", "....."),
        ("fixed:2", ".x.x."),
        ("errors:1/0", "x.xx."),
        ("errors:2/1", "...x."),
        (" Errors:2/2", "..xxx"),
    ],
)
def test_switching_policies(policy, swaps):
    blamed = [True, False, True, True, False]
    assert "".join(".x"[parse_policy(policy)(blamed[:n])] for n in range(1, 6)) == swaps


@pytest.mark.parametrize(
    "bad", [{"switch": "fixed:0"}, {"switch": "errors:3/1"}, {"rounds": 0}, {"max_cost": float("nan")}]
)
def test_bad_settings_are_refused(bad):
    with pytest.raises(InputError):
        Settings(**bad)


def test_no_acceptance_overrules_the_users_test(tmp_path):
    start = Start(tests=[users_test("assert f(0) == 1")])
    a = [code(GOOD), code("x * 2")]
    record, _ = play(tmp_path, a, [ACCEPT], [code(STRONG)], start=start, rounds=2)
    assert (record.status, record.switches, record.best) == ("fail", 0, 1)


def test_a_last_review_that_can_change_nothing_is_not_asked_for(tmp_path):
    record, model = play(tmp_path, [code("2 *")], tester=[code(STRONG)], rounds=1)
    assert record.status == "fail"
    assert not texts(model, "seat-b")


@pytest.mark.parametrize(("revision", "best"), [(ALSO_BAD, 1), ("x *", 1), ("min(2 * x, 4)", 2)])
def test_the_first_draft_gives_way_only_to_better_evidence(tmp_path, revision, best):
    a, b = [code(BAD), AGREE, blame("design")], [blame("design"), code(revision), AGREE]
    record, _ = play(tmp_path, a, b, [code(STRONG)], rounds=2)
    assert (record.status, record.best) == ("fail", best)
    assert (tmp_path / "f.txt").read_text() == record.result.text


def test_a_missing_tool_ends_the_run_without_blaming_anyone(tmp_path):
    class NoTool(TestedToy):
        def verify(self, task, candidate, tests):
            return Verdict.of([StageResult.unavailable("build", "install it")])

    record, model = play(tmp_path, [code(GOOD)], tester=[code(STRONG)], toy=NoTool())
    assert (record.status, len(model.requests)) == ("inconclusive", 2)
    record, model = play(tmp_path, b=[ACCEPT])
    assert (record.status, asked(model)) == ("pass", ["seat-b:review-1"])


def test_unusable_replies_are_asked_for_again_and_end_honestly(tmp_path):
    cut = Reply(text=code(GOOD), cut_off=True)
    record, _ = play(tmp_path / "1", [cut, "I would rather not."])
    assert (record.status, record.result, rules(record)) == ("inconclusive", None, ["nothing-checked"])
    record, _ = play(tmp_path / "2", ["", code(GOOD)], [ACCEPT], ["no", "no"])
    assert (record.status, rules(record)) == ("inconclusive", ["no-test"])


def test_a_request_that_overflows_is_sent_again_shorter(tmp_path):
    a = [code(BAD), AGREE, ContextOverflowError("too long"), ACCEPT]
    record, model = play(tmp_path, a, [blame("design"), code(GOOD)], [code(STRONG)])
    long, short = texts(model, "seat-a")[-2:]
    assert record.status == "pass"
    assert "Earlier rounds" in long and "Earlier rounds" not in short


def test_requests_stop_growing_and_keep_their_prefix(tmp_path):
    a = [code(BAD)] + [reply for n in range(12) for reply in (AGREE, code(f"x + 1 + 0 * {n}"))]
    _, model = play(tmp_path, a, [blame("design")] * 12, [code(STRONG)], rounds=12, switch="never")
    reviews = [request.messages for request in model.requests if request.seat == "seat-b"]
    assert len(reviews) == 12
    assert estimate_tokens(reviews[-1]) <= estimate_tokens(reviews[3]) + 5
    assert len({(system.text, user.text[:100]) for system, user in reviews}) == 1


def test_a_score_ranks_candidates_and_only_seats_with_vision_get_pictures(tmp_path):
    target = tmp_path / "target.png"
    target.write_text("picture")
    fault = "The bars are too thin."
    for vision in (True, False):
        a, b = [code("0.5"), fault, code("0.6")], [fault, code("0.8"), fault]
        out = tmp_path / str(vision)
        record, model = play(out, a, b, toy=Picture(), target=target, rounds=3, vision=vision)
        assert (record.status, record.best, record.verdict.score) == ("pass", 2, 0.8)
        assert rules(record) == ["not-accepted"]
        assert (out / "render.png").read_text() == "0.8\n"
        shown = [[path.name for path in request.messages[1].images] for request in model.requests[:2]]
        assert shown == ([["target.png"], ["target.png", "render.png"]] if vision else [[], []])
        assert "Score: 0.500" in texts(model, "seat-b")[0]


def test_with_no_test_and_no_score_the_accepted_candidate_wins(tmp_path):
    record, _ = play(tmp_path, [code("1"), ACCEPT], ["It is upside down.", code("2")], toy=Picture())
    assert (record.status, record.best) == ("pass", 2)


def test_the_published_loop_sees_the_draft_and_still_never_passes_a_failure(tmp_path):
    record, model = play(tmp_path, [code(BAD)], [code(STRONG), ACCEPT], method="paper")
    assert BAD in texts(model, "seat-b")[0]
    assert (record.status, record.rounds) == ("fail", 1)


def test_the_published_loop_falls_back_on_the_latest(tmp_path):
    a, b = [code(BAD), "Wrong."], [code(STRONG), "Wrong.", code(ALSO_BAD)]
    record, _ = play(tmp_path, a, b, method="paper", rounds=2)
    assert (record.best, record.switches) == (2, 1)


def test_every_method_starts_with_the_same_request(tmp_path):
    toy = TestedToy()
    one, first = play(tmp_path / "1", [code(BAD)], toy=toy, method="one-call")
    assert (one.status, one.result.text, toy.verified) == ("inconclusive", BAD + "\n", [])
    own, second = play(tmp_path / "2", [code(BAD), "Wrong.", code(GOOD), ACCEPT], method="self-refine")
    assert (own.result.text, own.status) == (GOOD + "\n", "inconclusive")
    _, third = play(tmp_path / "3", [code(GOOD)], [ACCEPT], [code(STRONG)])
    assert first.requests[0] == second.requests[0] == third.requests[0]
