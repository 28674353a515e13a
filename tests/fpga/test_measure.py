import pickle
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paircoder_rtl import gate, verify
from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga import flow, measure, routing, tools
from paircoder_rtl.fpga.boards import load_board
from paircoder_rtl.fpga.delays import Delays
from paircoder_rtl.fpga.families import FAMILIES
from paircoder_rtl.fpga.routing_report import RouteDetails
from paircoder_rtl.fpga.settings import BuildSettings, worth_trying
from tests.fpga.support import job_for, line_of, route

MIXED = """
module scale(input clk, input [7:0] a, b, output [15:0] y);
  reg [15:0] product_register;
  always @(posedge clk) product_register <= a * b;
  assign y = product_register;
endmodule
module top(input clk, write, input [8:0] to, from, input [7:0] d, e,
           output [7:0] peek, late, output [15:0] y);
  reg [7:0] big [0:511];
  reg [7:0] little [0:3];
  reg [7:0] word, total, half;
  reg [23:0] line;
  always @(posedge clk) begin
    if (write) big[to] <= d;
    else word <= big[from];
    if (write) little[to[1:0]] <= d;
    total <= (total ^ {total[2:0], total[7:3]}) + half;
    line <= {line[15:0], total};
  end
  always @(negedge clk) half <= e;
  assign peek = little[from[1:0]];
  assign late = line[23:16];
  scale inner(clk, word, d, y);
endmodule
"""
ADDER = (
    "module top(input clk, input [11:0] a, output reg [11:0] y); always @(posedge clk) y <= y + a; endmodule"
)
ICE40, ECP5 = FAMILIES["ice40"], FAMILIES["ecp5"]


def synthesize(folder, verilog, board="icestick", **fields):
    job = job_for(folder, verilog)
    return measure.synthesize(routing.Request(job.reader, job.elaboration, load_board(board), **fields))


@pytest.fixture(scope="module", params=["icestick", "ulx3s-12f"])
def mixed(request, tmp_path_factory):
    design = synthesize(tmp_path_factory.mktemp("mixed"), MIXED, request.param, clocks={"": 300})
    design = pickle.loads(pickle.dumps(design))
    return design, pickle.loads(pickle.dumps(measure.place(design, 1)))


@pytest.mark.slow
def test_worst_group_is_nextpnrs_fmax_and_hops_add_up(mixed):
    _, placement = mixed
    timing = placement.timing
    assert timing.groups[0].period_ns == pytest.approx(1000 / placement.fmax_mhz, abs=0.02)
    assert timing.groups[0].slack_ns == pytest.approx(1000 / 300 - 1000 / placement.fmax_mhz, abs=0.02)
    assert [finding.rule for finding in placement.findings] == ["timing"]
    assert len({path.end.what for path in timing.paths}) == len(timing.paths) >= 3
    for path in [*timing.paths, *timing.loops]:
        delay = sum(hop.cell_ns + hop.wire_ns for hop in path.hops) + path.setup_ns
        assert delay * (1 + path.half_cycle) == pytest.approx(path.period_ns, abs=0.1)
    assert any(path.half_cycle for path in timing.paths)


@pytest.mark.slow
def test_registers_have_their_declared_names_and_only_real_loops_count(mixed):
    timing = mixed[1].timing
    groups = {group.name: group for group in timing.groups}
    assert {"inner.product_register", "total", "line", "memory big", "output peek"} <= groups.keys()
    assert groups["inner.product_register"].start == "memory big"
    assert groups["total"].own_loop_ns <= groups["total"].period_ns
    assert groups["line"].own_loop_ns is None
    assert ["total"] in [path.loop for path in [*timing.paths, *timing.loops]]
    (product,) = (path for path in timing.paths if "product_register" in path.end.what)
    assert (product.loop, [operator.line for operator in product.operators]) == (
        [],
        [line_of(MIXED, "a * b")],
    )


@pytest.mark.slow
def test_size_accounts_for_the_cells_memories_and_multipliers(mixed):
    design, placement = mixed
    size, family = design.size, design.request.board.family
    assert sum(share.flip_flops for share in size.modules) == size.counts["flip_flops"]
    assert sum(share.luts for share in size.modules) == pytest.approx(size.counts["luts"], abs=4)
    big, little = size.memories
    assert (big.source.line, sum(big.cells.values()), big.why_not) == (line_of(MIXED, "big [0"), 1, "")
    assert "1 of its 1 reads had no clock" in little.why_not
    (multiplier,) = size.multipliers
    assert multiplier.cells == ({"MULT18X18D": 1} if family is ECP5 else {})
    if family is ICE40:
        assert (size.modules[0].name, size.lines[0].source.line) == ("scale", line_of(MIXED, "a * b"))
    assert design.fits
    assert design.resources[family.logic_site].used >= size.counts["luts"]
    text = measure.describe(design, placement)
    assert len(text.splitlines()) <= 120
    assert "Feedback loop total -> total" in text


@pytest.mark.slow
def test_several_placements_are_described_by_their_mean(mixed):
    design, first = mixed
    second = measure.place(design, 2)
    needs = [
        next(it.period_ns for it in each.timing.groups if it.name == "total") for each in (first, second)
    ]
    alone, both = measure.describe(design, first), measure.describe(design, first, second)
    assert both.startswith(alone)
    added = " ".join(both.removeprefix(alone).split())
    assert f"total {sum(needs) / 2:.2f}" in added
    assert f"With seed 2, {second.timing.paths[0].start.what}" in added


@pytest.mark.slow
def test_stated_costs_are_those_of_the_routed_paths(mixed):
    design, placement = mixed
    board = design.request.board
    costs = board.family.costs(board)
    starts = {path.start.what: path.hops[0].cell_ns for path in placement.timing.paths}
    assert starts["memory big"] == pytest.approx(costs.block_ram, abs=0.01)
    assert starts["register half"] == pytest.approx(costs.flip_flop, abs=0.01)


@pytest.mark.slow
def test_measure_agrees_with_the_route_stage_and_runs_nothing_twice(tmp_path, monkeypatch):
    chosen = BuildSettings.parse({"carry": "off", "seed": 5}, ICE40)
    design = synthesize(tmp_path / "a", ADDER, settings=chosen)
    placement = measure.place(design, 5)
    result = route(tmp_path / "b", ADDER, settings=chosen)
    details = result.read(RouteDetails)
    assert (result.metrics["fmax_mhz"], details.timing) == (placement.fmax_mhz, placement.timing)
    assert details.resources[0].used == design.resources["ICESTORM_LC"].used
    assert not any(hop.kind == "carry" for path in details.timing.paths for hop in path.hops)
    assert re.search(r"\(\d+\.\d ns to spare\)", result.summary)

    run, seeds = tools.run, []

    def noting(name, arguments, *rest):
        seeds.append(arguments[arguments.index("--seed") + 1])
        return run(name, arguments, *rest)

    monkeypatch.setattr(tools, "run", noting)
    monkeypatch.setattr(flow, "run_script", None)
    assert measure.place(synthesize(tmp_path / "c", ADDER, settings=chosen), 5) == placement
    measure.place(design, 6, explain=False)
    assert seeds == ["6"]


@pytest.mark.slow
def test_logic_between_ports_is_timed_and_a_design_that_is_too_large_has_no_fmax(tmp_path):
    wide = "module top(input [N:0] a, b, output [N:0] y); assign y = a + b; endmodule"
    placement = measure.place(synthesize(tmp_path / "a", wide.replace("N", "59")), 1)
    (path,) = placement.timing.paths
    assert (path.start.what[:5], path.end.what) == ("input", "output y")
    assert max(hop.cells for hop in path.hops) >= 58
    design = synthesize(tmp_path / "b", wide.replace("N", "499"))
    assert not design.fits
    assert measure.place(design, 1).fmax_mhz is None


@pytest.mark.slow
@pytest.mark.parametrize("board", ["icestick", "ulx3s-12f"])
def test_the_tools_take_every_knob(tmp_path, board):
    family = load_board(board).family
    last = BuildSettings.parse({name: list(knob.values)[-1] for name, knob in family.knobs.items()}, family)
    assert len(last.choices) == len(family.knobs)
    assert synthesize(tmp_path, ADDER, board, settings=last).resources[family.logic_site].used >= 12
    for goal in ("fmax", "area"):
        tried = worth_trying(family, goal)
        assert len({BuildSettings(), *tried}) == len(tried) + 1


@pytest.mark.slow
def test_verify_and_gate_build_with_the_settings(tmp_path):
    (tmp_path / "top.v").write_text(ADDER)
    (tmp_path / "paircoder.toml").write_text(
        'version = 1\n[targets.top]\nfiles = ["top.v"]\nboard = "icestick"\nbuild = { carry = false }\n'
    )
    alone = verify(tmp_path / "top.v", board="icestick", build={"carry": "off"})
    for verdict in (alone, *gate(tmp_path).targets):
        (worst, *_) = verdict.stage("route").read(RouteDetails).timing.paths
        assert {hop.kind for hop in worst.hops} == {"start", "LUT"}


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"wide_luts": "off"}, "ice40 has no such setting. It has seed, mapping"),
        ({"carry": "off; shell"}, "choose on or off"),
        ({"seed": "-1"}, "a seed is a whole number"),
        ({"seed": "9" * 5000}, "a seed is a whole number"),
    ],
)
def test_unknown_settings_are_refused_before_anything_runs(tmp_path, given, said):
    (tmp_path / "top.v").write_text("not Verilog")
    with pytest.raises(InputError, match=said):
        verify(tmp_path / "top.v", board="icestick", build=given)


def test_settings_read_back_from_their_option():
    chosen = BuildSettings.parse({"Wide-LUTs": False, "seed": 0, "carry": "ON", "timing_weight": 40}, ECP5)
    assert str(chosen) == "--build timing_weight=40 --build wide_luts=off --build seed=0"
    assert BuildSettings.parse(chosen.as_option(), ECP5) == chosen


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.text("ab$/\\[].:", min_size=1, max_size=5), min_size=2, max_size=6, unique=True), st.data()
)
def test_a_chain_in_sdf_takes_the_sum_of_its_delays_whatever_its_cells_are_called(names, data):
    delays = [data.draw(st.integers(0, 5000)) for _ in names[1:]]
    first, *middle, last = cells = [re.sub(r"([^\w/.])", r"\\\1", name) for name in names]
    text = "(INSTANCE )\n" + "".join(f"(INTERCONNECT pin/O {end}/CLK (0:0:0))\n" for end in (first, last))
    for source, sink, delay in zip(cells, cells[1:], delays, strict=False):
        text += f"(INTERCONNECT {source}/O {sink}/I (0:0:{delay}) (0:0:{delay}))\n"
    text += f"(INSTANCE {first})\n(IOPATH CLK O (1:2:500))\n"
    text += "".join(f"(INSTANCE {cell})\n(IOPATH I O (1:2:200))\n" for cell in middle)
    text += f"(INSTANCE {last})\n(SETUPHOLD (posedge I) (posedge CLK) (1:2:100) (9:9:9))\n"
    parsed = Delays(text)
    (ending,) = parsed.endings()
    assert ending.period_ns == pytest.approx((600 + sum(delays) + 200 * len(middle)) / 1000)
    assert [crossing.cell for crossing in parsed.path_to(ending)] == names[:-1]
