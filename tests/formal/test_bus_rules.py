"""The rules of each bus hold on designs that keep them, and name the one that a design breaks."""

import pytest

from paircoder_rtl import verify
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.formal.attached import bus_checkers
from paircoder_rtl.oracle.formal.proving import prove
from paircoder_rtl.oracle.formal.reporting import report
from tests.formal import bussed
from tests.formal.bussed import STAGE, changed, top
from tests.formal.support import design, job_of

pytestmark = pytest.mark.slow

PAIR = STAGE.replace("_t", "_")
STUCK = "reg stuck; always @(posedge clk) stuck <= !rst && (stuck || @m_{0}valid && !@m_{0}ready);"


def unproved(folder, text, **checks):
    """Each rule that is not proved: an `error`, a `warning`, `excused`, or its outcome."""
    job = job_of(design(folder, text), Checks(formal=True, **checks))
    proofs = prove(job, bus_checkers(job), 120, own=True)
    rules = [each for each in proofs.decided if each.result.kind == "assert"]
    assert rules
    assert not proofs.troubles
    failed = {
        it.result.name: "warning" if it.rule.warns else "error"
        for it in rules
        if it.result.outcome == "failed"
    }
    left = {it.result.name: "excused" if it.is_excused else it.result.outcome for it in rules}
    return {name: outcome for name, outcome in left.items() if outcome != "proved"} | failed


@pytest.mark.parametrize(
    "parts",
    [
        [bussed.AXIL_SLAVE, bussed.CLASSIC_SLAVE, bussed.PIPELINED_SLAVE, bussed.APB_SLAVE],
        [
            bussed.AXIL_MASTER,
            bussed.CLASSIC_MASTER,
            bussed.PIPELINED_MASTER,
            bussed.APB_MASTER,
            bussed.SOURCE,
        ],
    ],
    ids=["slaves", "masters"],
)
def test_what_a_specification_allows_is_proved(tmp_path, parts):
    assert unproved(tmp_path, top(dict(zip("abcde", parts, strict=False)))) == {}


def test_each_slave_is_blamed_for_its_own_fault(tmp_path):
    parts = {
        "a": changed(bussed.AXIL_SLAVE, "if (!@rvalid) @rdata", "@rdata"),
        "b": changed(bussed.CLASSIC_SLAVE, " && !@ack", ""),
        "c": changed(bussed.PIPELINED_SLAVE, "@stb && !@stall", "@stb"),
        "d": changed(bussed.APB_SLAVE, "&& !@pready", "&& @pwrite"),
    }
    broken = ["a.rdata_stable", "b.ack_needs_request", "c.ack_needs_request", "d.no_hang"]
    assert unproved(tmp_path, top(parts)) == dict.fromkeys(broken, "error")


def test_each_master_is_blamed_for_its_own_fault(tmp_path):
    parts = {
        "a": changed(bussed.AXIL_MASTER, "if (@wready)", "if (@awready)"),
        "b": changed(bussed.CLASSIC_MASTER, "if (@ack) @adr", "@adr"),
        "c": changed(bussed.PIPELINED_MASTER, "if (!@stall) @stb", "@stb"),
        "d": changed(bussed.APB_MASTER, "if (@penable && @pready)", "if (@penable)"),
        "e": changed(bussed.SOURCE, "<= !rst", "<= !rst && (@tvalid || @tready)"),
        "f": changed(bussed.SOURCE, "<= !rst", "<= 1"),
    }
    broken = ["a.wvalid_holds", "b.adr_stable", "c.stb_holds", "d.paddr_stable"]
    broken += ["e.tvalid_leads_ready", "f.tvalid_quiet_after_reset"]
    assert unproved(tmp_path, top(parts)) == dict.fromkeys(broken, "error")


def test_a_lost_answer_is_a_hang_whatever_else_can_delay_one(tmp_path):
    slave = changed(bussed.AXIL_SLAVE, "@wvalid && !@bvalid", "@wvalid && awake")
    assert unproved(tmp_path, top({"": slave}, "input clk, input rst, input awake")) == {
        "axi.no_hang": "error"
    }


def test_a_wait_for_other_inputs_is_no_hang(tmp_path):
    slave = changed(bussed.CLASSIC_SLAVE, "!rst", "!rst && key == 9")
    assert unproved(tmp_path, top({"": slave}, "input clk, input rst, input [3:0] key")) == {
        "wishbone.no_hang": "excused",
        "wishbone.progress": "warning",
    }


def test_the_user_s_bound_is_exact_and_fails(tmp_path):
    text = top({"": bussed.CLASSIC_SLAVE})
    assert unproved(tmp_path, text, bus_wait=1) == {}
    assert unproved(tmp_path, text, bus_wait=0) == {"wishbone.progress": "error"}


def test_a_guessed_pair_warns_unless_it_hangs(tmp_path):
    text = changed(PAIR, "= !@m_valid || @m_ready;", "= !stuck;").replace(
        "assign", STUCK.format("") + "assign"
    )
    text = changed(
        text, "else if (@s_ready) {@m_valid, @m_data} <= {", "else {@m_valid, @m_data} <= {!stuck && "
    )
    found = unproved(tmp_path, top({"": text}))
    assert found == {"m.valid_holds": "warning", "m.data0_stable": "warning", "s.no_hang": "error"}


def test_a_design_with_no_clock_may_hand_on_a_guessed_pair(tmp_path):
    text = """module top(input cmd_valid, output cmd_ready, input [1:0] cmd_data, input mode,
        output tvalid, input tready, output [1:0] tdata, output tlast);
        assign {tvalid, cmd_ready, tdata, tlast} = {cmd_valid, tready, cmd_data, mode}; endmodule"""
    assert unproved(tmp_path, text) == {"axis.tlast_stable": "error"}


def test_each_bus_has_its_own_clock_edge_and_the_reset_its_real_level(tmp_path):
    parts = {
        "a": STAGE.replace("posedge clk", "posedge one"),
        "b": changed(STAGE, "else if (@s_tready)", "else").replace("posedge clk", "negedge two"),
    }
    text = top(parts, "input one, input two, input reset, input flush").replace("(rst)", "(!reset || flush)")
    assert unproved(tmp_path, text) == {"b_m.valid_holds": "error", "b_m.tdata_stable": "error"}


def test_one_register_is_enough_to_tell_the_level_of_the_reset(tmp_path):
    text = """module top(input clk, input rst, output tvalid);
        reg idle; always @(posedge clk) idle <= rst; assign tvalid = !idle; endmodule"""
    job = job_of(design(tmp_path, text), Checks(formal=True))
    rule, _ = prove(job, bus_checkers(job), 120, own=True).decided
    assert (rule.result.outcome, rule.judged.machine.held.levels) == ("proved", {"rst": 1})


def test_a_clear_stands_in_for_a_reset(tmp_path):
    text = top({"": changed(bussed.CLASSIC_SLAVE, " && !@ack", "")}).replace("rst", "clr")
    assert unproved(tmp_path, text) == {"wishbone.ack_needs_request": "error"}


def test_a_user_sees_the_rule_and_can_disown_the_bus(tmp_path):
    (file := tmp_path / "top.v").write_text(top({"wb": changed(bussed.CLASSIC_SLAVE, " && !@ack", "")}))
    assert "1 bus went unproved" in verify([file]).stages[-1].not_checked[0]
    verdict = verify([file], formal=True)
    (finding,) = verdict.stages[-1].findings
    assert (verdict.status, finding.rule, finding.line) == ("fail", "wishbone-ack-needs-request", 3)
    (tmp_path / "paircoder.toml").write_text('[defaults.buses]\nwb = "none"\n')
    assert [each.rule for each in verify([file], formal=True).stages[-1].findings] == ["nothing-to-prove"]


def test_the_bounded_rules_of_a_bus_are_one_finding_with_the_least_depth(tmp_path):
    job = job_of(design(tmp_path, top({"": STAGE})), Checks(formal=True))
    proofs = prove(job, bus_checkers(job), 120, own=True)
    rules = [it for it in proofs.decided if it.result.kind == "assert" and not it.rule.warns]
    for depth, each in enumerate(rules, 7):
        each.result.outcome, each.result.depth = "bounded", depth
    stage = report(job, proofs, asked=True)
    assert (stage.status, stage.metrics["bounded"]) == ("inconclusive", len(rules))
    assert len(stage.errors) == len({each.result.checker for each in rules}) < len(rules)
    assert "the first 7 cycles" in stage.errors[0].message
