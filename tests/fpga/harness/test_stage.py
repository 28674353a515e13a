"""The board stage through `verify`, on bitstreams and netlists that the real tools built."""

import contextlib
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from paircoder_rtl.design.model import Design
from paircoder_rtl.design.model import Testbench as Bench
from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga import flow, programmers
from paircoder_rtl.fpga.boards import load_board
from paircoder_rtl.fpga.delays import Gating
from paircoder_rtl.fpga.harness import building, session, unpacking, virtual
from paircoder_rtl.fpga.harness.dut import Dut, Wiring
from paircoder_rtl.fpga.harness.gateware import Plan
from paircoder_rtl.fpga.harness.protocol import Vector
from paircoder_rtl.fpga.harness.timing import Path, Timing
from paircoder_rtl.netlist.model import Netlist
from paircoder_rtl.oracle.check import check
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.on_board import _clock_gaps
from tests.fpga.harness.support import powered

HEADER = """import random
import cocotb
from cocotb.clock import Clock
from cocotb.triggers import *
@cocotb.test()
async def works(dut):
"""
ACCUMULATOR = """module dut #(parameter WIDTH = 8) (
    input clk, rst_n, input [WIDTH-1:0] d, output reg [WIDTH-1:0] q);
  always @(posedge clk, negedge rst_n)
    if (!rst_n) q <= 5;
    else q <= q + d;
endmodule
"""
# The reset acts before any clock edge, and again between two edges.
ACCUMULATES = """
    dut.rst_n.value, dut.d.value, total = 0, 0, 5
    await Timer(2, "ns")
    assert dut.q.value == 5
    dut.rst_n.value = 1
    Clock(dut.clk, 10, "ns").start(start_high=False)
    for cycle in range(40):
        dut.d.value = addend = random.getrandbits(len(dut.d))
        await RisingEdge(dut.clk)
        await Timer(1, "ns")
        total = (total + addend) % 2 ** len(dut.d)
        assert dut.q.value == total
        if cycle == 20:
            dut.rst_n.value, total = 0, 5
            await Timer(1, "ns")
            dut.rst_n.value = 1
"""


@pytest.fixture
def on_board(tmp_path):
    """Routing is left out, since the harness is routed anyway."""

    def on_board(verilog, test, name="test_dut.py", notes=None, **options):
        (tmp_path / "dut.v").write_text(verilog)
        (tmp_path / name).write_text(HEADER + test if name.endswith(".py") else test)
        options = {
            "board": "icestick",
            "on_board": "virtual",
            "skip": ("route", "netlist", "crossings"),
            **options,
        }
        checks = Checks(tests=(Bench(tmp_path / name),), timeout=600, **options)
        design = Design((tmp_path / "dut.v",), root=tmp_path)
        verdict = check(design, checks, out=tmp_path / "out", on_note=None if notes is None else notes.append)
        assert verdict.stage("simulate").status == "pass", verdict.evidence
        return verdict, verdict.stage("board")

    return on_board


@pytest.mark.slow
@pytest.mark.long
def test_each_parameter_set_runs_on_its_own_bitstream(on_board):
    notes = []
    sets = '\nPARAMETERS = [{"WIDTH": 4}, {"WIDTH": 40}]\n'
    verdict, stage = on_board(ACCUMULATOR, ACCUMULATES + sets, notes=notes)
    assert verdict.status == "pass", verdict.evidence
    assert (stage.metrics["kind"], stage.metrics["cycles"]) == ("bitstream", 80)
    assert stage.metrics["cycles_at_full_rate"] > 0
    assert "real hardware: the board was a simulation of the bitstream" in verdict.not_checked
    assert any("do not fit the iCE40HX1K" in gap for gap in verdict.not_checked)
    assert sum("expect about" in note for note in notes) == 2


@pytest.mark.slow
def test_damage_to_the_bitstreams_logic_fails_with_waveform_evidence(on_board, monkeypatch):
    unpack = unpacking.model_of

    def damaged(build, *arguments):
        invert_a_cell_of_the_design(build)
        return unpack(build, *arguments)

    monkeypatch.setattr(unpacking, "model_of", damaged)
    verdict, stage = on_board(ACCUMULATOR, ACCUMULATES, board_mode="stepped")
    assert (verdict.status, stage.metrics["kind"]) == ("fail", "bitstream")
    [finding] = stage.findings
    assert (finding.rule, finding.blame, finding.file) == ("board-mismatch", "artifact", "dut.v")
    assert re.search(r"First failure: works at \d+ ns: q is \w+.*, expected", verdict.evidence)
    assert stage.attachments[0].path.read_text().count("$var") >= 4


def invert_a_cell_of_the_design(build):
    """Flip the truth table in front of one of the design's flip-flops, and pack the bitstream again."""
    paths = json.loads((build.folder / "report.json").read_text())["critical_paths"]
    x, y = next(path for path in paths if path["from"] == path["to"] and "design" in path["to"])["path"][-1][
        "to"
    ]["loc"]
    layout = build.folder / "routed.asc"
    lines = layout.read_text().split("\n")
    tile = lines.index(f".logic_tile {x} {y}") + 1
    # A cell has two rows of a tile: its table in columns 36 to 43, and in 45 whether it has a flip-flop.
    cell = next(row for row in range(tile, tile + 16, 2) if lines[row][45] == "1")
    for row in (cell, cell + 1):
        lines[row] = (
            lines[row][:36] + lines[row][36:44].translate(str.maketrans("01", "10")) + lines[row][44:]
        )
    layout.write_text("\n".join(lines))
    flow.pack(build, load_board("icestick"), 600)


@pytest.mark.slow
@pytest.mark.long
def test_block_ram_keeps_its_clock_edges_in_an_ultraplus_bitstream(on_board):
    design = """module dut(input clk, input [7:0] a, d, output reg [7:0] q);
      reg [7:0] words [0:255];
      always @(posedge clk) words[a] <= d;
      always @(negedge clk) q <= words[a];
    endmodule"""
    test = """
    dut.clk.value = 0
    for dut.a.value, word in [(1, 189), (2, 7), (1, 66)]:
        dut.d.value = word
        for level in (1, 0):
            await Timer(1, "ns")
            dut.clk.value = level
        await Timer(1, "ns")
        assert dut.q.value == word
    """
    verdict, stage = on_board(design, test, board="icebreaker")
    assert (verdict.status, stage.metrics["kind"]) == ("pass", "bitstream"), verdict.evidence


@pytest.mark.slow
def test_falling_edges_on_an_ecp5_netlist_from_a_plain_bench(on_board):
    design = """module dut #(parameter N = 1) (input clk, input [3:0] d, output reg [3:0] q = 0);
      reg [3:0] half = 0;
      always @(negedge clk) half <= d + N;
      always @(posedge clk) q <= q + half;
    endmodule"""
    bench = """module tb;
      reg c = 1; reg [3:0] d = 1; wire [3:0] sum;
      dut #(.N(2)) u (c, d, sum);
      always #5 c = ~c;
      always @(posedge c) d <= d + 1;
      initial begin #52 if (sum === 4'hx) $display("FAIL"); else $display("PASS"); $finish; end
    endmodule"""
    verdict, stage = on_board(design, bench, name="tb.v", board="ulx3s-12f")
    assert verdict.status == "pass", verdict.evidence
    assert (stage.metrics["kind"], stage.metrics["mode"]) == ("netlist", "stepped")
    assert "the board's clock rate: the design uses more of clk than its rising edge" in verdict.not_checked


@pytest.mark.slow
@pytest.mark.long
def test_a_physical_board_is_programmed_after_notice_and_its_link_is_never_the_designs_fault(
    on_board, monkeypatch, tmp_path
):
    """A stand-in programmer loads the bitstream into a virtual board. The second time it loads nothing."""
    design = """module dut(input [3:0] a, b, output [4:0] sum, output spare);
      assign sum = a + b, spare = 0;
    endmodule"""
    test = """
    for a, b in [(1, 2), (15, 15), (8, 0)]:
        dut.a.value, dut.b.value = a, b
        await Timer(1, "ns")
        assert dut.sum.value == a + b
    """
    notes, lines = [], []
    build_harness = building.build_harness
    # A sandboxed program ends with the thread that started it, and a stage's thread ends with the stage.
    with ThreadPoolExecutor(1) as supply, contextlib.ExitStack() as bench:

        def built_and_powered(dut, first_inputs, target, folder):
            built = build_harness(dut, first_inputs, target, folder)
            if not lines:
                model = unpacking.model_of(built.build, target.board, "paircoder_harness", target.pads, 600)
                lines.append(supply.submit(bench.enter_context, powered(model.verilog, folder)).result())
                # The next harness is never loaded, so it need not be routed while this board runs.
                kept = shutil.copytree(folder, tmp_path / "loaded")
                first = replace(built.build, folder=kept, bitstream=kept / built.build.bitstream.name)
                monkeypatch.setattr(flow, "build", lambda *_, **__: first)
            return built

        monkeypatch.setattr(building, "build_harness", built_and_powered)
        monkeypatch.setattr(building, "baud_divider", lambda board: virtual.DIVIDER)
        monkeypatch.setattr(programmers, "load", lambda plan: notes.append("programmed"))
        monkeypatch.setattr(session, "open_port", lambda name: contextlib.nullcontext())
        monkeypatch.setattr(session, "Line", lambda port, baud: lines[0])
        verdict, stage = on_board(design, test, notes=notes, on_board="stand-in")
        assert (verdict.status, stage.metrics["kind"], stage.metrics["cycles"]) == ("pass", "physical", 3)
        assert "writes the flash" in notes[notes.index("programmed") - 1]
        assert "on the board, outputs that no vector compares: spare" in verdict.not_checked

        verdict, stage = on_board(design.replace("spare = 0", "spare = 1"), test, on_board="stand-in")
        assert verdict.status == "inconclusive"
        assert [finding.blame for finding in stage.findings] == ["tool"]
        assert "stale bitstream" in verdict.evidence


@pytest.mark.slow
def test_a_test_that_reads_no_output_is_no_pass(on_board):
    design = "module dut(input a, output q); wire inner = ~a; assign q = inner; endmodule"
    verdict, stage = on_board(
        design, '    dut.a.value = 1\n    await Timer(1, "ns")\n    assert dut.inner.value == 0'
    )
    assert (verdict.status, stage.status) == ("inconclusive", "inconclusive")
    assert [(finding.rule, finding.blame) for finding in stage.findings] == [("nothing-to-compare", "test")]


@pytest.mark.slow
def test_a_value_written_inside_the_design_is_refused_and_not_blamed(on_board):
    test = (
        ACCUMULATES
        + '    dut.q.value = total = total ^ 1\n    await Timer(1, "ns")\n    assert dut.q.value == total'
    )
    verdict, stage = on_board(ACCUMULATOR, test)
    assert (verdict.status, stage.status) == ("inconclusive", "skipped")
    assert "written inside the design" in stage.summary


@pytest.mark.slow
def test_a_mistyped_port_is_found_before_anything_is_programmed(on_board, tmp_path):
    notes = []
    verdict, _ = on_board(ACCUMULATOR, ACCUMULATES, notes=notes, on_board=str(tmp_path / "ttyUSB9"))
    assert (verdict.status, notes) == ("inconclusive", [])
    assert "Plug the board in" in verdict.evidence


@pytest.mark.slow
@pytest.mark.long
def test_a_design_with_its_own_pll_runs_in_bursts_at_the_plls_rate(on_board):
    design = """module dut(input clk, input [3:0] d, output reg [3:0] q, output locked);
      wire fast;
      SB_PLL40_PAD #(.DIVF(63), .DIVQ(4), .FILTER_RANGE(1))
          pll (.PACKAGEPIN(clk), .RESETB(1'b1), .BYPASS(1'b0), .PLLOUTGLOBAL(fast), .LOCK(locked));
      always @(posedge fast) q <= locked ? q + d : 0;
    endmodule"""
    test = """
    Clock(dut.clk, 80, "ns").start(start_high=False)
    dut.d.value = total = 0
    await RisingEdge(dut.locked)
    await FallingEdge(dut.fast)
    for _ in range(300):
        dut.d.value = addend = random.getrandbits(4)
        await FallingEdge(dut.fast)
        total = (total + addend) % 16
        assert dut.q.value == total
    """
    notes = []
    verdict, stage = on_board(design, test, board="icebreaker", notes=notes)
    assert verdict.status == "pass", verdict.evidence
    assert (stage.metrics["kind"], stage.metrics["clock_mhz"]) == ("bitstream", 48)
    assert stage.metrics["cycles_at_full_rate"] > 290
    assert stage.summary.endswith("at 48 MHz")
    assert "on the board, the design's SB_PLL40_PAD: the harness gave its outputs" in verdict.not_checked
    assert re.fullmatch(r"building the harness for icebreaker, about \d+ s", notes[0])


@pytest.mark.slow
@pytest.mark.long
def test_bursts_run_at_the_clock_that_is_asked_for_on_a_gowin_netlist(on_board):
    test = ACCUMULATES + '\nPARAMETERS = [{"WIDTH": 3}]\n'
    verdict, stage = on_board(ACCUMULATOR, test, board="tangnano20k", clocks={"": 54})
    assert verdict.status == "pass", verdict.evidence
    assert (stage.metrics["kind"], stage.metrics["clock_mhz"]) == ("netlist", 54)


def test_a_design_with_a_slow_path_gets_a_slower_pace_and_a_slow_harness_is_named():
    def trouble(pace, fmax):
        return Timing(fmax, fmax, [Path(False, False, 300)], Gating()).trouble(
            Plan(Wiring((), ()), 0, 2, pace), 12
        )

    assert Timing(50, 50, [Path(False, False, 300)], Gating()).pace_needed(12) == 6
    assert [bool(trouble(pace, 50)) for pace in (1, 5, 6)] == [True, True, False]
    assert "the harness reaches 11.0 MHz" in trouble(6, 11)


@pytest.mark.parametrize(
    ("paths", "gating", "period"),
    [
        ([], Gating(10, 10, 0), 20),  # The design's edge must come before the next inputs.
        ([], Gating(1, 1, 10), 20),
        ([Path(True, False, 14)], Gating(5, 5, 0), 20),
        ([Path(False, True, 15)], Gating(5, 5, 0), 20),
        ([Path(False, False, 25)], Gating(5, 5, 0), 25),
    ],
)
def test_the_gates_delay_limits_the_rate_of_a_burst(paths, gating, period):
    assert Timing(100, 100, paths, gating).burst_mhz == pytest.approx(1000 / period)


@pytest.mark.parametrize(
    ("asked", "reached", "tried"), [(48, 60, [48]), (96, 60, [96, 54]), (96, 14, [96, 12]), (12, 60, [12])]
)
def test_bursts_retreat_to_a_rate_that_timing_allows_and_the_verdict_says_so(
    monkeypatch, asked, reached, tried
):
    board, rates = load_board("icestick"), []

    def build(dut, first_inputs, pace, target, folder, source=None):
        built = building.Built(
            Plan(dut.wiring, 0, 2, pace, pll=source), None, Timing(50, reached, [], Gating())
        )
        rates.append(built.mhz(board))
        return built

    monkeypatch.setattr(building, "_build", build)
    dut = Dut(Wiring((), (), "clk"), "", Netlist("dut", {}, {}, [], {}, {}))
    target = building.Target(board, {}, 2, "auto", 1, 60, {"clk": asked})
    gaps = _clock_gaps(dut, building.build_harness(dut, 0, target, None), target)
    assert rates == tried
    assert [f"a clock of {asked} MHz: it ran at {tried[-1]}, as" in gap for gap in gaps] == [True] * (
        len(tried) - 1
    )


def test_a_board_with_no_uart_takes_any_two_pins():
    board = load_board("tinyfpga-bx")
    with pytest.raises(InputError, match="--uart-pins RX,TX"):
        building.harness_pads(board, None, is_virtual=False)
    with pytest.raises(InputError, match="two different pins"):
        building.harness_pads(board, ("A1", "pin:a1"), is_virtual=False)
    pads = building.harness_pads(board, ("A2", "pin:A1"), is_virtual=False)
    assert (pads["rx"].site, pads["tx"].site) == ("A2", "A1")


def test_only_edges_one_period_apart_count_as_full_rate():
    tick, rest = Vector(0, 0, 0, tick=True), Vector(1, 0, 0, tick=False)
    assert session.cycles_at_full_rate([tick._replace(times=10), tick, rest, tick, tick]) == 11
    assert session.cycles_at_full_rate([tick] * 300) == 298
