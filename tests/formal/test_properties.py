"""What `--formal` makes of each kind of design. One run decides many properties."""

import pytest

from tests.formal.asserting import proofs_of, wrong_labels

pytestmark = pytest.mark.slow

LANGUAGE = r"""
`define NEVER(label, what) label: assert property (@(posedge clk) !(what))
package rules;
  localparam LAST = 9;
  property in_range(value); value <= LAST; endproperty
endpackage
module lane #(parameter DELAY = 1) (input clk, input d, output q);
  reg [DELAY:1] line = 0;
  always @(posedge clk) line <= {line, d};
  assign q = line[DELAY];
  proved_delay: assert property (@(posedge clk) d |-> ##DELAY q);
endmodule
module top #(parameter CHECKED = 0) (input clk, rst, en, a, input [1:0] mode,
    output reg [3:0] count = 0, output [3:1] q);
  localparam LAST = 2;
  reg [3:0] ring = 1;
  always @(posedge clk) begin
    if (rst) count <= 0; else if (en) count <= count == 9 ? 0 : count + 1;
    ring <= {ring[2:0], ring[3]};
  end
  for (genvar n = 1; n <= 3; n++) begin : lanes
    lane #(n) it (clk, a, q[n]);
    if (n > 1) proved_in_a_loop: assert property (q[n-1] |=> q[n]);
  end
`ifdef FORMAL
  default clocking @(posedge clk); endclocking
  default disable iff (rst);
  sequence twice(x); x [*2]; endsequence
  property follows(sequence first, logic [1:0] low, int gap = 1);
    first |-> ##gap count[1:0] == low; endproperty
  proved_package: assert property (rules::in_range(count));
  proved_arguments: assert property (follows(.low(6), .first(count == 0 ##0 twice(en))));
  failed3_arguments: assert property (follows(count == 0 ##0 twice(en), 2, 2));
  proved_default_disable: assert property (en && count < 9 |=> count == $past(count) + 1);
  failed1_own_disable: assert property (disable iff (1'b0) en && count < 9 |=> count == $past(count) + 1);
  proved_onehot: assert property ($onehot(ring) && $onehot0(ring & 3) && $countones(ring) == 1);
  proved_first_tick: assert property (!$stable(count) |-> $past(en || rst));
  `NEVER(failed9_macro, count == 9);
  vacuous_antecedent: assert property (count == 12 |=> a);
  vacuous_disabled: assert property (disable iff (count < 10) a);
  reached9_last: cover property (count == 9);
  reached10_wrap: cover property (count == 9 |=> count == 0);
  unreachable_count: cover property (count == 10);
  assume property (disable iff (1'b0) $stable(mode));
  reached0_mode: cover property (mode == 3);
  unsupported_eventually: assert property (en |-> s_eventually a);
  unsupported_wait: assert property (en |-> ##[1:$] a);
  unsupported_until: assert property (en until a);
  unsupported_x: assert property (!$isunknown(count));
  unsupported_x_too: assert property (count !== 'x);
  unsupported_clocks: assert property (en |=> @(negedge clk) a);
  unsupported_count: assert property (en |-> ##5000 a);
  property remembers; logic [3:0] was; (en, was = count) |=> count != was; endproperty
  unsupported_local: assert property (remembers);
  if (1) begin : hides
    wire ring = 1;
    unsupported_shadowed: assert property (lit);
  end
  property lit; ring == 1; endproperty
  always @(posedge clk) begin
    if (count > 9) proved_dead_branch: assert (0);
    if (count > 9) vacuous_branch: assert (a);
    if (CHECKED) assert (a);
    if (rst) begin end else if (count == 3) proved_procedural: assert property (en |=> count == 4);
    if (a) proved_dangling: assert (a); else proved_else: assert (!a);
  end
  initial proved_initial: assert (count == 0);
  proved_constant: assert final (LAST == 2);
`endif
endmodule
"""
BOUND = """
module leaf(input clk, input [1:0] d, output reg [1:0] q = 0);
  always @(posedge clk) q <= d;
endmodule
module watcher(input clk, input [1:0] d, q);
  (* anyconst *) reg [1:0] wanted;
  reg [1:0] was;
  always @(posedge clk) was <= wanted;
  proved_constant: assert property (@(posedge clk) 1 |=> was == wanted);
  proved_bound: assert property (@(posedge clk) d == wanted |=> q == wanted);
  always @* failed1_bound: assert (q != 2);
  initial proved_start: assert (q == 0);
endmodule
module top(input clk, input [1:0] d, output [1:0] q, r);
  leaf first(clk, d, q), second(clk, ~d, r);
`ifdef FORMAL
  bind leaf watcher it(.*);
  proved_path: assert property (@(posedge clk) first.q != second.q || q == 0);
`endif
endmodule
"""
NEEDS_A_RESET = """
module top(input clk, rst_n, en, input [1:0] at, output reg [3:0] count,
    output reg [1:0] state, output reg flag, y);
  reg [2:0] bad_start = 0;
  reg [1:0] words [0:2];
  always @(posedge clk) begin
    if (!rst_n) {count, bad_start} <= 1; else if (en) count <= count == 9 ? 0 : count + 1;
    if (en) {flag, words[0], words[1], words[2]} <= 0;
  end
  always @(posedge clk or negedge rst_n)
    if (!rst_n) begin state <= 1; failed0_in_reset: assert (!en); end
    else begin state <= {state[0], state[1]}; proved_not_in_reset: assert (rst_n); end
  always @* y = at == 3 ? 1'bx : 1'b0;
  always @* begin
    proved_after_reset: assert (count <= 9);
    proved_at_once: assert (rst_n || state == 1);
    failed0_initial_value: assert (bad_start == 1);
    failed0_no_reset: assert (!flag);
    failed0_x: assert (!y);
  end
  default clocking @(posedge clk); endclocking
  proved_memory: assert property (en |=> at == 3 || words[at] == 0);
  failed1_past_the_end: assert property (en |=> words[at] == 0);
  proved_reset: assert property (!rst_n |=> count == 0);
  proved_past: assert property (disable iff (!rst_n) $past(count) <= 9);
  failed_later_reset: assert property (count == 5 |=> count >= 5);
endmodule
"""
TWO_CLOCKS = """
module top(input a_clk, b_clk, output reg [1:0] a = 0, b = 0, seen = 0);
  always @(posedge a_clk) a <= a + 1;
  always @(posedge b_clk) {b, seen} <= {b + 2'd1, a};
  always @* failed1_in_step: assert (a == b);
  proved_own_clock: assert property (@(posedge a_clk) a == 1 |=> a == 2);
  failed_other_clock: assert property (@(posedge b_clk) a == 1 |=> a == 2);
  proved_sampled: assert property (@(posedge b_clk) 1 |=> seen == $past(a));
endmodule
"""
EDGES_AND_LATCHES = """
module top(input clk, en, d, output reg rise = 0, fall = 0, half = 0, held = 0,
    output reg [1:0] slow = 0, gated = 0);
  always @(posedge clk) {rise, half} <= {d, !half};
  always @(negedge clk) fall <= rise;
  always @(posedge half) slow <= slow + 1;
  always @* if (!clk) held = en;
  wire tick = clk & held;
  always @(posedge tick) gated <= gated + 1;
  default clocking @(posedge clk); endclocking
  proved_both_edges: assert property (fall == rise);
  always @* failed1_between_edges: assert (fall == rise);
  proved_divided: assert property (half |=> $stable(slow));
  failed_divided: assert property (1 |=> $changed(slow));
  proved_gated: assert property (!en |=> $stable(gated));
  failed_gated: assert property (gated != 3);
  (* gclk *) reg step;
  always @(posedge step) if (!$initstate && !$rose(clk)) proved_global_clock: assert ($stable(rise));
endmodule
"""
BOXES = """
(* blackbox *) module box(input d, output q); always @* unsupported_inside: assert (d); endmodule
module top(input clk, d, write, input [15:0] at, output q, output reg kept = 0,
    output [7:0] huge, medium_one);
  box it(d, q);
  reg [7:0] lots [0:65535];
  reg [7:0] table_of [0:129];
  integer n;
  initial for (n = 0; n < 130; n = n + 1) table_of[n] = n;
  always @(posedge clk) begin kept <= q && d; if (write) lots[at] <= 1; end
  assign huge = lots[at], medium_one = table_of[at[6:0]];
  default clocking @(posedge clk); endclocking
  proved_whatever_it_does: assert property (!d |=> !kept);
  unknown_box: assert property (q == d);
  unknown_cover: cover property (q);
  unknown_memory: assert property (write ##1 $stable(at) |-> huge == 1);
  proved_looked_into: assert property (medium_one < 128);
endmodule
"""
DEAD_END = """
module top(input clk, output reg [4:0] count = 0);
  always @(posedge clk) begin
    count <= count + 1;
    assume (count < 20);
    vacuous_after_the_end: assert (count != 25);
  end
endmodule
"""
HALF_ASSUMED = """
module top(input clk, a, b);
  unsupported_assumption: assume property (@(posedge clk) always a);
  unknown_without_it: assert property (@(posedge clk) a);
  // synthesis translate_off
  assume property (@(posedge clk) b);
  // synthesis translate_on
`ifndef SYNTHESIS
  proved_hidden: assert property (@(posedge clk) b);
`endif
endmodule
"""


@pytest.mark.parametrize(
    "name",
    [
        "LANGUAGE",
        "BOUND",
        "NEEDS_A_RESET",
        "TWO_CLOCKS",
        "EDGES_AND_LATCHES",
        "BOXES",
        "DEAD_END",
        "HALF_ASSUMED",
    ],
)
def test_each_property_ends_as_its_label_says(name, tmp_path):
    text = globals()[name]
    assert wrong_labels(proofs_of(tmp_path, text)[1], text) == {}
