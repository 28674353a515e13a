import pytest

from paircoder_rtl.debug.machines import state_machines

ENUMS = """
package names; typedef enum logic [2:0] {WAIT = 1, RUN = 2, DONE = 4} step_t; endpackage
module inner import names::*; (input logic c, r, go, output logic y);
    step_t now, later;
    always_ff @(posedge c) now <= r ? WAIT : later;
    always_comb begin : choose
        later = now;
        unique case (now)
            WAIT: if (go) later = RUN;
            RUN: later = go ? names::DONE : WAIT;
            DONE: later = WAIT;
            default: later = step_t'('x);
        endcase
    end : choose
    assign y = now == DONE;
endmodule
module top(input c, r, go, output y); inner u(.*); endmodule
"""
CHAINED = """
module top(input c, go, output reg [1:0] s);
    `include "states.vh"
    always @(posedge c)
        if (s == OFF && go) s <= ON;
        else if (s == ON) s <= `LAST;
endmodule
"""


@pytest.mark.slow
def test_enums_in_an_instance_with_two_processes(tmp_path):
    [machine] = state_machines({"a.sv": ENUMS}, tmp_path)
    assert (machine.signal, machine.initial) == ("top.u.now", 1)
    assert machine.states == {1: "WAIT", 2: "RUN", 4: "DONE"}
    assert machine.edges == [(1, 2, "go"), (2, 4, "go"), (2, 1, "!go"), (4, 1, "")]
    assert (machine.name_of("010"), machine.name_of("011"), machine.name_of("x10")) == ("RUN", None, None)


@pytest.mark.slow
def test_a_chain_of_ifs_with_an_include_and_tables_built_once(tmp_path):
    files = {"a.v": CHAINED, "inc/states.vh": "localparam OFF = 0, ON = OFF + 1;\n`define LAST 2'd3\n"}
    for work in ("first", "second"):
        [machine] = state_machines(files, tmp_path / work)
        assert machine.states == {0: "OFF", 1: "ON", 3: "3"}
    assert not list((tmp_path / "second").rglob("parsetab*"))


def test_the_parser_is_not_started_for_a_counter(tmp_path):
    counter = """module t(input c); reg [1:0] n;
    always @(posedge c) if (n == 1 || n == 2) n <= 0; else n <= n + 1; endmodule"""
    assert state_machines({"a.v": counter}, tmp_path) == []
    assert not list(tmp_path.iterdir())
