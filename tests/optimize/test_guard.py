"""Scripted cheats, each of which the guard must refuse, beside honest rewrites that it must pass."""

import pytest

from paircoder_rtl.optimizing import transfers
from paircoder_rtl.optimizing.goal import guarded_in
from paircoder_rtl.pair.domain import Candidate
from paircoder_rtl.toolchain.executor import open_executor
from tests.generate.support import rules
from tests.optimize.support import MIX, MIX_TEST, PIPELINED_MIX, SHORT_TOTAL, TOTAL, set_up, write

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def short_traffic(monkeypatch):
    monkeypatch.setattr(transfers, "_BEATS", 400)


@pytest.fixture
def executor():
    with open_executor(jobs=1) as pool:
        yield pool


def judge(setup, plan, text):
    return setup.guard.judge(Candidate(files={setup.original.name: text}), plan)


def test_with_fixed_latency_only_a_proof_at_every_value_lets_a_rewrite_through(tmp_path, executor):
    setup, plan = set_up(executor, *write(tmp_path, total_v=TOTAL))
    assert setup.obstacles(plan) == []

    honest = guarded_in(judge(setup, plan, SHORT_TOTAL))
    assert honest.guard == "proof"
    assert "WIDTH=6; WIDTH=7" in honest.covers

    corner_dropped = judge(setup, plan, SHORT_TOTAL.replace("(&a && &d)", "1'b0"))
    assert rules(corner_dropped) == {"not-equivalent"}

    hard_coded = judge(setup, plan, SHORT_TOTAL.replace("(&a && &d)", "(&a[5:0] && &d[5:0])"))
    assert rules(hard_coded) == {"not-equivalent"}
    assert "at WIDTH=7" in hard_coded.evidence


def test_a_rewrite_may_give_0_for_an_x_and_nothing_else_may_change(tmp_path, executor):
    text = "module pick(input clk, s, input [3:0] a, output reg [3:0] y);\n"
    text += "always @(posedge clk) y <= {};\nendmodule\n"
    setup, plan = set_up(
        executor, *write(tmp_path, pick_v=text.format("s ? a : a[0] ? 4'bx : a[1] ? a : 4'bx"))
    )

    def proof(value):
        return setup.guard.prove(Candidate(files={"pick.v": text.format(value)}), plan.points[0])

    settled = proof("a & {4{s || a[1:0] == 2'd2}}")
    assert settled.status == "pass"
    assert "with x" in " ".join(settled.details["assumptions"])
    assert proof("s || a[1:0] == 2'd2 ? a : 4'bx").status == "pass"
    assert proof("a").status == "inconclusive"
    assert proof("s ? a : 4'bx").status == "fail"


def test_with_free_latency_cheats_that_the_users_test_misses_are_refused(tmp_path, executor):
    design, test = write(tmp_path, mix_v=MIX, test_mix_py=MIX_TEST)
    setup, plan = set_up(executor, design, tests=[test], latency="free", mutants=20)
    assert setup.obstacles(plan) == []

    honest = guarded_in(judge(setup, plan, PIPELINED_MIX))
    assert (honest.guard, honest.latency_cycles) == ("tests", 3)
    assert "SALT=5; SALT=6" in honest.covers
    assert "400 of out_valid" in honest.covers

    corner_dropped = judge(setup, plan, PIPELINED_MIX.replace("in_data == 16'hbeef", "1'b0"))
    assert corner_dropped.stage("simulate").status == "pass"
    assert corner_dropped.stage("transfers").status == "fail"
    assert "in_data=0xbeef" in corner_dropped.evidence

    assert rules(judge(setup, plan, PIPELINED_MIX.replace("SALT[15:0]", "16'd5"))) == {"parameter-ignored"}

    other_edge = PIPELINED_MIX.replace("            twice <= stir(once);\n", "").replace(
        "endmodule", "    always @(negedge clk) twice <= stir(once);\nendmodule"
    )
    assert "new-clock" in rules(judge(setup, plan, other_edge))

    past_the_register = PIPELINED_MIX.replace("|| out_ready;", "|| out_ready && (in_valid || valid != 2'd0);")
    assert rules(judge(setup, plan, past_the_register)) == {"new-combinational-path"}


DELAY_TEST = """\
import random
import cocotb
from paircoder_rtl.testkit import Bench


@cocotb.test()
async def settles(dut):
    tb = Bench(dut, "clk")
    for _ in range(40):
        a, b, c, d = (random.getrandbits(6) for _ in range(4))
        await tb.tick(4, a=a, b=b, c=c, d=d % 63)
        tb.expect(y=(a + d % 63) % 64)
"""


def test_with_no_handshake_an_output_that_mostly_follows_the_original_must_always(tmp_path, executor):
    fixed = "#(parameter WIDTH = 6) ", "WIDTH"
    original, short = (text.replace(fixed[0], "").replace(fixed[1], "6") for text in (TOTAL, SHORT_TOTAL))
    design, test = write(tmp_path, total_v=original, test_total_py=DELAY_TEST)
    setup, plan = set_up(executor, design, tests=[test], latency="free", mutants=5, min_kill=0.2)
    later = short.replace("always @(posedge clk) y <=", "reg [5:0] r;\n    always @(posedge clk) y <= r;\n"
                          "    always @(posedge clk) r <=")  # fmt: skip
    assert guarded_in(judge(setup, plan, later)).guard == "tests"
    dropped = judge(setup, plan, later.replace("(&a && &d)", "1'b0"))
    assert "follows the original's by 1 cycles" in dropped.evidence


def test_a_test_that_fixes_the_parameter_and_checks_little_is_no_guard(tmp_path, executor):
    design, test = write(tmp_path, total_v=TOTAL, test_total_py=DELAY_TEST)
    setup, plan = set_up(executor, design, tests=[test], latency="free")
    [problem] = setup.obstacles(plan)
    assert problem.rule == "no-guard"
    assert "another value of WIDTH" in problem.message
