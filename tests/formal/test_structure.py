import pickle
from dataclasses import replace

import pytest

from paircoder_rtl.errors import InputError
from paircoder_rtl.optimizing.structure import objections, outline, require_modules
from tests.formal.support import design

ORIGINAL = """`define STEP 1
module top #(parameter W = 4) (input clk, other, rst, button, valid, input [W-1:0] d,
    output reg [W-1:0] q, output ready, output reg seen, pressed, done);
  (* ram_style = "block" *) reg [W-1:0] ram [0:3];
  reg [W-1:0] sum /* synthesis syn_preserve = 1 */;
  wire [W-1:0] next;
  step #(.W(W)) u(.a(d), .y(next));
  always @(posedge clk) begin ram[d[1:0]] <= next; sum <= ram[q[1:0]]; q <= sum + d; end
  assign ready = !valid;
  reg v1, v2, flag, b1, b2;
  (* ASYNC_REG = "TRUE" *) reg one, two;
  always @(posedge clk) begin v1 <= valid; v2 <= v1; done <= v2 & d[0]; end
  always @(posedge clk or posedge rst) if (rst) flag <= 0; else flag <= ^d;
  always @(posedge other) begin one <= flag; two <= one; seen <= seen ^ two; end
  always @(posedge clk) begin b1 <= button; b2 <= b1; pressed <= b2 & d[0]; end
`ifndef SYNTHESIS
  initial $display("built");
`endif
endmodule
module step #(parameter W = 1) (input [W-1:0] a, output [W-1:0] y);
  inner #(W) i(a, y);
endmodule
module inner #(parameter W = 1) (input [W-1:0] a, output [W-1:0] y);
  assign y = a + `STEP;
endmodule
"""
SUM, READY = "q <= sum + d; end", "assign ready = !valid;"


def through(body):
    return SUM, f"q <= sum + late; end reg [W-1:0] late; {body}"


# Edits that do not meet are made together, since each outline costs a run of Yosys.
REWRITES = {
    "pipelining": (
        [
            through("always @(posedge clk) if (valid) late <= d;"),
            ("v2 <= v1; done <= v2", "done <= v1"),
            (
                READY,
                "reg r; always @(posedge clk or posedge rst) if (rst) r <= 0; else r <= d; assign ready = r;",
            ),
            ("b2 <= b1; pressed <= b2", "b2 <= b1; v2 <= b2; pressed <= v2"),
            ("a + `STEP;", "a + `STEP; // plus one"),
            ("flag", "parity"),
        ],
        {},
    ),
    "the interface": (
        [("W = 4)", "W = 5, parameter N = 2)"), ("output ready", "output ready, output more")],
        {"ports-changed": "`input [3:0] d`", "parameters-changed": "W, with default 4"},
    ),
    "the other edge and a longer path": (
        [through("always @(negedge clk) late <= d;"), (READY, "assign ready = !valid && d != 0;")],
        {"new-clock": "falling edge of clk", "new-combinational-path": "`ready` now depends on `d`"},
    ),
    "a gated clock and a reset made of logic": (
        [
            through("wire g = clk & valid; always @(posedge g) late <= d;"),
            ("posedge rst) if (rst)", "posedge clear) if (clear)"),
            (READY, f"{READY} wire clear = rst || q == 3;"),
        ],
        {"new-clock": "logic made from clk, valid", "new-asynchronous-logic": "`flag`"},
    ),
    "a latch and a primitive": (
        [through("always @* if (valid) late = d;"), (READY, "SB_LUT4 #(1) l(.O(ready), .I0(valid));")],
        {"new-latch": "`late`", "new-black-box": "SB_LUT4"},
    ),
    "work handed to another clock": (
        [through("always @(posedge other) late <= d;"), ("pressed <= b2", "pressed <= b1")],
        {"new-crossing": "`late`", "synchronizer-changed": "from button to clk"},
    ),
    "a stage taken out of a crossing": (
        [("seen ^ two", "seen ^ one"), ("a + `STEP", "`STEP + a")],
        {"new-crossing": "`flag`", "synchronizer-changed": "`one`", "kept-module-changed": "inner"},
    ),
    "attributes and a macro": (
        [('(* ASYNC_REG = "TRUE" *)', ""), ("STEP 1", "STEP 2"), ("v1 <= valid", "v1 <= #1 valid")],
        {"attribute-dropped": "ASYNC_REG", "kept-module-changed": "inner", "simulation-differs": "#1"},
    ),
    "a memory's style and code for the simulator": (
        [('"block"', '"logic"'), ('initial $display("built");', "always @* force q = sum;")],
        {"attribute-dropped": "ram_style", "simulation-differs": "`ifndef SYNTHESIS"},
    ),
    "comments that tools read": (
        [
            (" /* synthesis syn_preserve = 1 */", ""),
            (READY, f"{READY}\n// synthesis translate_off\ninitial q = 0;\n// synthesis translate_on\n"),
            ("step #(.W(W)) u", "inner #(.W(W)) u"),
        ],
        {"attribute-dropped": "`sum`", "simulation-differs": "translate_off", "kept-module-changed": "step"},
    ),
}


def outlined(folder, text):
    return outline(replace(design(folder, text), top="top"), keep=["step"])


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return pickle.loads(pickle.dumps(outlined(tmp_path_factory.mktemp("original"), ORIGINAL)))


@pytest.mark.slow
@pytest.mark.parametrize("name", REWRITES)
def test_rewrite(tmp_path, original, name):
    text, (edits, expected) = ORIGINAL, REWRITES[name]
    for before, after in edits:
        assert before in text
        text = text.replace(before, after)
    found = objections(original, outlined(tmp_path, text))
    assert {finding.rule for finding in found} == expected.keys(), found
    for rule, words in expected.items():
        assert any(words in finding.message for finding in found if finding.rule == rule), found


def test_a_module_to_keep_must_exist(original):
    with pytest.raises(InputError, match="Did you mean step"):
        require_modules(original, ["stepp"])
