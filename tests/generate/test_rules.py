"""What the RTL plug-in holds a model's Verilog to."""

from dataclasses import replace

import pytest

from paircoder_rtl.domains.rtl import RtlDomain
from paircoder_rtl.domains.rtl.rules import conduct, file_name
from paircoder_rtl.pair import domain
from paircoder_rtl.pair.domain import Candidate, Task
from paircoder_rtl.pair.replies import read_code
from tests.generate.support import AT_TWO_WIDTHS, GOOD, SPEC, rules, verilog


@pytest.mark.parametrize(
    "line",
    [
        'initial $display("PASS");',
        "initial $finish;",
        "`define SAY $``display",
        "`ifdef COCOTB_SIM",
        "// synopsys translate_off",
        '`include "../secret.vh"',
    ],
)
def test_a_design_cannot_talk_to_its_test(line):
    source = f"module m;\n{line}\nendmodule\n"
    assert [finding.line for finding in conduct({"m.v": source}, {})] == [2]
    assert not conduct({"m.v": source}, {"m.v": source})
    assert conduct({"m.v": source + line}, {"m.v": source})


def test_hardware_and_comments_raise_no_alarm():
    source = 'wire a$b, \\$odd ; // $finish\nlocalparam N = $clog2(8), S = "$stop"; /* $display */'
    assert not conduct({"m.v": source}, {})


def test_the_file_is_named_after_the_top_and_never_a_path():
    assert file_name("// module no\nmodule leaf; endmodule module top; leaf u(); endmodule") == "top.v"
    assert file_name("module top(output logic q); endmodule : top") == "top.sv"
    assert file_name("module \\../../x ; endmodule") == "design.v"


def test_the_design_is_told_from_a_testbench_and_found_without_a_fence(tmp_path):
    pattern = RtlDomain().brief(Task(SPEC, tmp_path)).pattern
    bench = "module tb;\n" + "    reg stimulus;\n" * 40 + "endmodule\n"
    assert read_code(verilog(GOOD) + "\n" + verilog(bench), "verilog", pattern) == GOOD
    assert read_code(f"Here is the module:\n{GOOD}Done.", "verilog", pattern) == GOOD


@pytest.mark.slow
def test_a_design_that_lacks_a_name_from_the_spec_is_at_fault_and_not_its_test(tmp_path):
    task, test = Task(SPEC, tmp_path), domain.Test(name="test_design.py", text=AT_TWO_WIDTHS)
    for text, asked in (
        (GOOD.replace("WIDTH", "BITS"), task),
        (GOOD.replace("count", "total"), task),
        (GOOD, replace(task, options={"top": "other"})),
    ):
        verdict = RtlDomain().verify(asked, Candidate(files={"tally.v": text}), [test])
        assert (verdict.status, rules(verdict)) == ("fail", {"interface-mismatch"})
