import pytest

from paircoder_rtl.design.statements import Statements
from tests.debug.support import failed

pytestmark = pytest.mark.slow

BRANCHES = """
module dut(input clk, clear_n, a, input [1:0] s, output [3:0] y); {dialect}
  reg [3:0] q, other;
  assign y = q;
  always @(posedge clk or negedge clear_n)
    if (!clear_n)
      q <= 0;
    else if (a)
      q <= other;
    else
      case (s)
        0: q <= 3;
        1: begin
          q <= q + 1;
        end
        2: ;
        default: q <= 7;
      endcase
  always @* begin
    other = 9;
    if (s[0]) other = 10;
  end
endmodule
"""
SLANG = "wire spare = 2'd1 inside {2'd1};"


@pytest.mark.parametrize(
    ("dialect", "steps", "lines"),
    [
        ("", ["s=0"], [11, 3]),
        ("", ["s=3", "s=1"], [13, 3]),
        ("", ["s=3", "s=2", "s=2"], [16, 3]),
        ("", ["a=1, s=0"], [8, 3, 19]),
        ("", ["a=1, s=1"], [8, 3, 20]),
        ("", ["s=0", "clear_n=0"], [6, 3]),
        (SLANG, ["s=0", "s=2"], [11, 3]),
        (SLANG, ["a=1, s=1"], [8, 3, 20]),
    ],
)
def test_only_the_lines_that_drove_the_wrong_value_are_listed(tmp_path, dialect, steps, lines):
    body = ['tb = Bench(dut, "clk")', 'await tb.reset("clear_n", 0, a=0, s=2)']
    body += [f"await tb.drive({step})\nawait tb.tick()" for step in steps]
    found = failed(tmp_path, BRANCHES.format(dialect=dialect), "\n".join([*body, "tb.expect(y=15)"]))
    assert [line.line for line in found.account.lines] == sorted(lines)
    assert [each.line for each in found.verdict.findings if each.rule == "failing-driver"] == lines[:1]


def test_the_line_is_that_of_the_wrong_bit(tmp_path):
    design = "module dut(input a, output [1:0] y);\nassign y[0] = a;\nassign y[1] = ~a;\nendmodule"
    found = failed(tmp_path, design, "tb = Bench(dut)\nawait tb.drive(a=1)\ntb.expect(y=3)")
    assert [line.line for line in found.account.lines] == [3]


@pytest.mark.parametrize("value", ["pull ? 1'b0 : 1'bz", "pull ? 1'b0 : other ? 1'b1 : 1'bz"])
def test_a_released_line_asks_for_a_pull_up(tmp_path, value):
    design = f"module dut(input pull, other, inout line, output seen);\nassign line = {value};\n"
    body = 'dut.pull.value = dut.other.value = 0\nawait Timer(1, "ns")\nassert int(dut.seen.value) == 0'
    found = failed(tmp_path, design + "assign seen = ~line;\nendmodule", body)
    assert "the design releases line" in found.text and "pull-up" in found.text


def test_branches_of_nested_statements():
    source = "case (s) {a, b}: if (c) x = 1; else begin : n x = 2; end : n default x = 3; endcase"
    code = Statements(source)
    assert [source[a:b].strip() for a, b in code.branches_at(1, 1)] == [
        "{a, b}: if (c) x = 1; else begin : n x = 2; end : n",
        "default x = 3;",
    ]
    assert [source[a:b].strip() for a, b in code.branches_at(1, 18)] == [
        "x = 1;",
        "else begin : n x = 2; end : n",
    ]
    for end in range(len(source)):
        assert all(a <= b <= end for a, b in Statements(source[:end]).branches_at(1, 1))
