"""Waveforms written out in the test, so that each case shows its exact timing."""

import pytest

from paircoder_rtl.fpga.harness.dut import HarnessLimit
from paircoder_rtl.fpga.harness.protocol import Vector
from paircoder_rtl.fpga.harness.recording import Read, Recording, port_signals
from paircoder_rtl.fpga.harness.rehearsal import rehearse
from paircoder_rtl.sim.vcd import Vcd, write_vcd
from tests.fpga.harness.support import subject_of

REGISTER = "module dut(input clk, input [1:0] d, output reg [1:0] q); always @(posedge clk) q <= d; endmodule"
MEALY = """module dut(input clk, input [1:0] d, output [1:0] q);
  reg [1:0] r = 0; always @(posedge clk) r <= r + 1; assign q = r ^ d;
endmodule"""


def vectors_of(verilog, folder, changes, reads, until=40):
    """The clock rises at 10, 20, 30 and so on. `reads` are (time, value) of q."""
    dut = subject_of(verilog, folder)
    steps = {time: {"clk": int(time % 10 == 0 and time > 0)} for time in range(0, until + 1, 5)}
    for time, values in changes.items():
        steps.setdefault(time, {}).update(values)
    write_vcd(folder / "wave.vcd", "dut", {"clk": 1, "d": 2, "q": 2}, sorted(steps.items()))
    waveform = Vcd(folder / "wave.vcd")
    signals = port_signals(waveform.scope("dut"), dut.wiring.ports)
    looks = None if reads is None else [Read(time, "q", value) for time, value in reads]
    return rehearse(Recording(waveform, signals, dut.wiring, looks), dut, "", folder, 120).vectors


def test_one_vector_a_cycle_with_unknown_and_unread_values_masked(tmp_path):
    changes = {0: {"d": 1}, 10: {"d": 2, "q": 1}, 20: {"d": 3, "q": 2}, 30: {"q": 3}}
    assert vectors_of(REGISTER, tmp_path, changes, [(10, "xx"), (20, "01")], until=30) == [
        Vector(1, 0, 0, True),
        Vector(2, 1, 3, True),
        Vector(3, 0, 0, True),
        Vector(3, 0, 0, False),
    ]


def test_unchanged_cycles_are_one_vector(tmp_path):
    vectors = vectors_of(REGISTER, tmp_path, {0: {"d": 1}, 10: {"q": 1}}, None, until=10_000)
    assert vectors == [Vector(1, 0, 0, True), Vector(1, 1, 3, True, times=999), Vector(1, 1, 3, False)]


def test_a_value_read_before_the_inputs_change_gets_a_step_without_a_clock(tmp_path):
    changes = {0: {"d": 0, "q": 0}, 10: {"q": 1}, 15: {"d": 2, "q": 3}, 20: {"q": 0}}
    assert vectors_of(MEALY, tmp_path, changes, [(15, "01"), (20, "11")], until=20)[1:3] == [
        Vector(0, 1, 3, False),
        Vector(2, 3, 3, True),
    ]


def test_an_input_that_the_edge_already_saw_is_applied_before_it(tmp_path):
    changes = {0: {"d": 0}, 10: {"d": 1, "q": 1}, 20: {"d": 2, "q": 2}}
    vectors = vectors_of(REGISTER, tmp_path, changes, [(12, "01"), (22, "10")], until=25)
    assert [vector.inputs for vector in vectors if vector.tick] == [1, 2]


def test_a_value_that_only_a_two_state_simulator_knew_is_masked(tmp_path):
    vectors = vectors_of(
        REGISTER, tmp_path, {0: {"d": 1, "q": 3}, 10: {"q": 1}}, [(5, "11"), (15, "01")], until=15
    )
    assert vectors == [Vector(1, 0, 0, True), Vector(1, 1, 3, False)]


def test_outputs_that_do_not_follow_from_the_inputs_are_refused(tmp_path):
    with pytest.raises(HarnessLimit, match="q at 15 ns depends on a value written inside"):
        vectors_of(REGISTER, tmp_path, {0: {"d": 1}, 10: {"q": 1}, 13: {"q": 2}}, [(16, "10")])


def test_a_waveform_without_a_port_is_refused(tmp_path):
    write_vcd(tmp_path / "wave.vcd", "dut", {"clk": 1, "d": 2, "q": 3}, [])
    with pytest.raises(HarnessLimit, match="does not show q"):
        port_signals(Vcd(tmp_path / "wave.vcd").scope("dut"), subject_of(REGISTER, tmp_path).wiring.ports)
