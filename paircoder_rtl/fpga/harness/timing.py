"""Can the harness, as routed, be relied on at its clocks? nextpnr times only the paths within each."""

import json
import math
from dataclasses import dataclass
from functools import cached_property

from paircoder_rtl.fpga import flow
from paircoder_rtl.fpga.boards import Board
from paircoder_rtl.fpga.delays import Delays, Gating
from paircoder_rtl.fpga.harness.gateware import LINK_CLOCK, PLAYER_CLOCK, STEPPED_PACE, Plan
from paircoder_rtl.netlist.model import Netlist

_GATE_NS = 10
"""Allowed, when stepping, for a gated clock to reach its flip-flops."""
_CLOCK_STEPS = ("clk-to-clk", "clk-skew")
_SURE_SHARE = 0.8
"""Of the gate's delay as routed, what the inputs may count on."""


@dataclass(frozen=True)
class Path:
    """The worst between two clocks. An end that is not on the player's clock is on a gated one."""

    from_player: bool
    to_player: bool
    ns: float


@dataclass(frozen=True)
class Timing:
    link_mhz: float
    player_mhz: float
    """The most that each of the harness's own clocks reaches."""
    paths: list[Path]
    gating: Gating

    @cached_property
    def burst_mhz(self) -> float:
        """The design is clocked half a period and the gate's delay after the inputs change."""
        latest = self.gating.latest_ns
        # The gate must be open in time, and the design's edge must come before the next inputs.
        # The time that those take to arrive is the margin.
        periods = [1000 / self.player_mhz, 2 * self.gating.enable_ns, 2 * latest]
        for path in self.paths:
            if path.from_player:
                periods.append(2 * (path.ns - _SURE_SHARE * self.gating.earliest_ns))
            elif path.to_player:
                periods.append(path.ns + latest)
            else:
                periods.append(path.ns + latest - self.gating.earliest_ns)
        return 1000 / max(periods)

    def pace_needed(self, mhz: float) -> int:
        # In a burst, a way from inputs to outputs lies within the player's clock and has half a cycle.
        slowest = max([500 / self.player_mhz, *(path.ns for path in self.paths)])
        return max(math.ceil((slowest + _GATE_NS) * mhz / 1000 + 1.5), STEPPED_PACE)

    def trouble(self, plan: Plan, mhz: float) -> str:
        """`mhz` is the board's."""
        if self.link_mhz < mhz:
            return f"the harness reaches {self.link_mhz:.1f} MHz, and the board's clock is {mhz:g} MHz"
        if plan.burst:
            rate = plan.pll.mhz if plan.pll else mhz
            slow = f"in the harness the design reaches {self.burst_mhz:.1f} MHz, not {rate:.5g}"
            return slow if self.burst_mhz < rate else ""
        for path in self.paths:
            allowed = (1.5 if path.to_player else plan.pace - 1.5) * 1000 / mhz - _GATE_NS
            if path.ns > allowed:
                return f"a path of {path.ns:.1f} ns has {allowed:.1f} ns in the harness at {mhz:g} MHz"
        return ""


def timing_of(build: flow.Build, board: Board) -> Timing:
    nets = Netlist.load(build.folder / flow.MAPPED).by_label
    link, player = nets[LINK_CLOCK], nets[PLAYER_CLOCK]
    paths = []
    for path in json.loads((build.folder / "report.json").read_bytes())["critical_paths"]:
        if "<async>" in (path["from"], path["to"]):
            continue
        # "from": "posedge clk$SB_IO_IN_$glb_clk"
        ends = [nets.get(flow.plain(path[end].partition(" ")[2], board.family)) for end in ("from", "to")]
        # Between the link's clock and a PLL's, all is synchronized or stands still.
        if not set(ends) <= {link, player}:
            ns = sum(step["delay"] for step in path["path"] if step["type"] not in _CLOCK_STEPS)
            paths.append(Path(ends[0] == player, ends[1] == player, ns))
    link_mhz, player_mhz = (
        min((clock.fmax_mhz for clock in build.clocks if nets.get(clock.net) == net), default=1e-3)
        for net in (link, player)
    )
    delays = Delays((build.folder / flow.SDF).read_text(encoding="utf-8", errors="replace"))
    return Timing(link_mhz, player_mhz, paths, delays.gating())
