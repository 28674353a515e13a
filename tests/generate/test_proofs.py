"""Proofs in the loop, with the real tools. All replies are scripted."""

import pytest

from paircoder_rtl import fix, generate
from paircoder_rtl.domains.rtl import RtlDomain, kept_assertions, rules
from paircoder_rtl.models.transcript import read_transcript
from paircoder_rtl.oracle.stages import formal as formal_stage
from paircoder_rtl.pair import domain
from tests.generate.support import ACCEPT, GOOD, TEST, edit, python, scripted, verilog
from tests.generate.support import rules as broken

FIXED_WIDTH = "Write a module `tally`. `count` goes up by one while `up` is high; `rst` clears it.\n"
TOO_STRICT = "steps: assert property (@(posedge clk) disable iff (rst) 1 |=> count != $past(count));"
STEPS = "steps: assert property (@(posedge clk) disable iff (rst) up |=> count == WIDTH'($past(count) + 1));"
CHECKED = """module m(input clk, a, output reg [1:0] n = 0);
    always @(posedge clk) n <= n + a;
`ifdef FORMAL
    wire [1:0] last = 2;
`endif
    always @* if (a) low: assert (n != 3);
endmodule
"""
STAGE = """module stage(input clk, rst, s_axis_tvalid, m_axis_tready, input [1:0] s_axis_tdata,
             output s_axis_tready, output reg m_axis_tvalid, output reg [1:0] m_axis_tdata);
    assign s_axis_tready = !m_axis_tvalid || m_axis_tready;
    always @(posedge clk) m_axis_tvalid <= !rst && (s_axis_tvalid || !s_axis_tready);
    always @(posedge clk) if (s_axis_tvalid) m_axis_tdata <= s_axis_tdata;
endmodule
"""


def asked(record, purpose):
    exchanges = read_transcript(record.out / "transcript.jsonl")
    return next("\n".join(m.text for m in it.messages) for it in exchanges if it.purpose == purpose)


@pytest.mark.slow
def test_the_testers_properties_are_blind_repaired_and_disputed(here):
    (here / "spec.md").write_text(FIXED_WIDTH)
    unreadable = TOO_STRICT.replace("count !=", "counter !=")
    tester = [
        python(f'{TEST}PROPERTIES = r"""\n{unreadable}\n"""\n'),
        edit(unreadable, TOO_STRICT),
        edit(TOO_STRICT, STEPS),
    ]
    review = "CULPRIT: test\nQUOTE: goes up by one while up is high\nFAULT: it need not count without up"
    model = scripted(here, [verilog(GOOD)], [review, ACCEPT], tester)
    record = generate("spec.md", model=model, mutants=0, formal=True, asking="never")

    assert record.status == "pass" and record.verdict.stage("formal").metrics["proved"] == 1
    assert [change.kind for change in record.test_changes] == ["written", "repaired", "amended"]
    assert "PROPERTIES" in asked(record, "write_test-1") and "1'b1" not in asked(record, "write_test-1")
    assert "test_design.py:16: error: PROPERTIES cannot be read" in asked(record, "repair_test-1")
    [accusation] = record.history[0].verdict.stage("formal").errors
    assert (accusation.test, accusation.place) == ("test_design.py", "test_design.py:16")
    assert "cycle rst up count" in " ".join(asked(record, "review-1").split())


@pytest.mark.slow
def test_fix_mends_the_design_and_not_its_assertion(here):
    (here / "m.sv").write_text(CHECKED)
    assertion, adding = "    always @* if (a) low: assert (n != 3);", "    always @(posedge clk) n <= n + a;"
    weakened = edit(assertion, assertion.replace("n != 3", "n <= 3"))
    mended = edit(assertion.replace("n != 3", "n <= 3"), assertion)
    mended += edit(adding, adding.replace("n + a", "n == 2 ? 0 : n + a"))
    model = scripted(here, ["It changed the assertion.", mended], ["It reaches 3.", weakened, ACCEPT])
    result = fix("m.sv", model=model, formal=True)

    found = [broken(each.verdict) for each in result.history]
    assert found == [{"assertion-failed"}, {"assertion-changed"}, set()]
    assert result.status == "pass" and "n == 2 ? 0" in result.patch.read_text()


def judged(folder, text, **task):
    candidate = domain.Candidate(files={"stage.v": text})
    return RtlDomain().verify(domain.Task("", folder, **task), candidate, [])


@pytest.mark.slow
def test_unasked_a_counterexample_is_evidence_except_in_an_old_recording(tmp_path):
    verdict = judged(tmp_path, STAGE)
    assert verdict.status == "fail" and "m_axis_tdata" in verdict.stage("formal").evidence
    assert verdict.stage("formal").evidence in verdict.evidence
    old = judged(tmp_path, STAGE, is_of_version_1=True)
    assert old.status == "pass" and "2 buses went unproved" in " ".join(old.not_checked)


@pytest.mark.slow
def test_unasked_an_open_proof_changes_no_status(tmp_path, monkeypatch):
    monkeypatch.setattr(formal_stage, "_UNASKED_SECONDS", 0)
    verdict = judged(tmp_path, STAGE.replace("if (s_axis_tvalid)", "if (s_axis_tready)"))
    assert (verdict.status, verdict.stage("formal").status) == ("pass", "skipped")
    assert any(gap.startswith("bus rules") for gap in verdict.not_checked)


@pytest.mark.parametrize(
    ("old", "new", "mending", "changing"),
    [
        ("low: assert (n != 3);", "low : assert(n!=3); // never", set(), set()),
        ("endmodule", "always @* assert (n < 3);\nendmodule", set(), set()),
        ("n != 3", "n != 2", {"error"}, {"warning"}),
        ("if (a)", "if (!a)", {"error"}, {"warning"}),
        ("last = 2", "last = 3", {"error"}, {"warning"}),
        ("low: assert (n != 3);", "begin end", {"error"}, {"error"}),
        ("endmodule", "always @* assume (!a);\nendmodule", {"error"}, {"error"}),
        ("endmodule", "`ifndef FORMAL\nwire w;\n`endif\nendmodule", {"error"}, {"error"}),
    ],
)
def test_the_users_assertions_are_kept(old, new, mending, changing):
    for may_reword, expected in ((False, mending), (True, changing)):
        files = {"m.sv": CHECKED.replace(old, new)}
        found = kept_assertions.changed(files, {"m.sv": CHECKED}, may_reword=may_reword)
        assert {finding.severity for finding in found} == expected


def test_a_models_assertions_are_neither_refused_nor_stripped(tmp_path):
    text = GOOD.replace("endmodule", f'`ifdef FORMAL\n{STEPS[:-1]} else $display("no");\n`endif\nendmodule')
    craft = RtlDomain().brief(domain.Task("", tmp_path)).craft
    files, _ = craft.tidied(craft.assembled(verilog(text), {}) or {"tally.v": text})
    assert STEPS[:-1] in "".join(files.values()) and rules.conduct(files, {}) == []
