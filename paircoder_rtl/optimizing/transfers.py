"""The original's transfers on long random traffic, as a test that a candidate must pass.

The original runs twice, with no stalls and with many. What differs between the two depends on timing, which
a candidate may change, and is not compared.
"""

import ast
import contextlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paircoder_rtl.design.handshakes import Channel, channels
from paircoder_rtl.design.model import Parameters, Testbench
from paircoder_rtl.optimizing import inspection
from paircoder_rtl.optimizing.inspection import Survey
from paircoder_rtl.optimizing.workbench import Held, Workbench
from paircoder_rtl.pair.domain import Candidate, Test
from paircoder_rtl.pair.judge import errors

FULL_RATE, STALLED = "traffic_full_rate", "traffic_stalled"
_BEATS = 3000
_CYCLES = 20_000
_SLOWEST = 4
_FEWEST_TRANSFERS = 20

Beats = list[dict[str, int | None]]


class NotComparableError(Exception):
    """The message says why."""


class BrokenTrafficError(NotComparableError):
    """A test's own `traffic` or `defined` is at fault."""


@dataclass(frozen=True)
class Reference:
    plan: Mapping[str, Any]
    rules: Test | None
    logs: Mapping[str, Mapping[str, Any]]
    expected: Mapping[str, Beats]

    @property
    def has_handshakes(self) -> bool:
        return "" not in self.expected

    @property
    def is_whole(self) -> bool:
        """Whether the original came to the end of the traffic, so that no more may come out."""
        return all(log["whole"] for log in self.logs.values())

    def test(self, values: Parameters, *patterns: str) -> Held:
        plans = {
            pattern: {
                **self.plan,
                "expected": self.expected,
                "whole": self.is_whole,
                "cycles": _SLOWEST * self.logs[pattern]["cycles"] + _CYCLES,
                "tolerated": [fault for log in self.logs.values() for fault in log["faults"]],
            }
            for pattern in (patterns if self.has_handshakes else [FULL_RATE])
        }
        return _test(plans, self.rules).at(values)

    def __str__(self) -> str:
        if not self.has_handshakes:
            return (
                "each output that mostly follows the original's at some delay always does, on random inputs"
            )
        counts = ", ".join(f"{len(beats):,} of {name}" for name, beats in self.expected.items())
        source = f"traffic from {self.rules.name}" if self.rules else "random traffic"
        left_out = [
            port
            for channel in self.plan["channels"]
            if channel["direction"] == "output"
            for port in channel["payload"]
            if port not in next(iter(self.expected.get(channel["valid"], ())), ())
        ]
        rest = f" (not {', '.join(left_out)}: too few, or dependent on timing)" * bool(left_out)
        return f"its transfers equal the original's on {source} with stalls: {counts}{rest}"


def reference(
    workbench: Workbench, original: Candidate, values: Parameters, survey: Survey, tests: Sequence[Test]
) -> Reference:
    """Raises NotComparableError."""
    rules = next((test for test in reversed(tests) if _defines_traffic(test)), None)
    plan = _plan(survey, workbench.checks.seed)
    if not plan["channels"][0]["valid"]:
        rules = None
    held = _test(dict.fromkeys((FULL_RATE, STALLED), plan), rules).at(values)
    ran = workbench.run(inspection.simulate, original, workbench.checks, [held], {}, None)
    if len(ran.logs) < 2:
        fault = next((str(error) for error in errors(ran.verdict)), "it did not end")
        raise (BrokenTrafficError if rules else NotComparableError)(
            f"the traffic could not be played: {fault}"
        )
    if ran.logs[FULL_RATE]["declined"]:
        raise NotComparableError("what may come in depends on what goes out, so no traffic can be listed")
    first, second = ran.logs[FULL_RATE], ran.logs[STALLED]
    whole = first["whole"] and second["whole"]
    agreed = {
        name: _agreed(beats, second["outputs"][name], whole) for name, beats in first["outputs"].items()
    }
    if expected := {name: beats for name, beats in agreed.items() if beats}:
        return Reference(plan, rules, ran.logs, expected)
    raise NotComparableError("the original's own transfers are too few, or change with the stalls")


def _agreed(first: Beats, second: Beats, whole: bool) -> Beats:
    pairs = list(zip(first, second, strict=False))
    if len(pairs) < _FEWEST_TRANSFERS or (whole and len(first) != len(second)):
        return []
    steady = [
        port
        for port in first[0]
        if all(None in (a.get(port), b.get(port)) or a[port] == b[port] for a, b in pairs)
    ]
    if first[0] and not steady:
        return []
    return [{port: a.get(port) if b.get(port) is not None else None for port in steady} for a, b in pairs]


def _plan(survey: Survey, seed: int) -> dict[str, Any]:
    ports = [port for port in survey.elaboration.ports if port.name not in (*survey.clocks, *survey.resets)]
    if len(survey.clocks) != 1 or len(ports) + 1 + len(survey.resets) != len(survey.elaboration.ports):
        raise NotComparableError("the design does not have exactly one clock port")
    if survey.elaboration.compound_ports or any(port.direction == "inout" for port in ports):
        raise NotComparableError("the design has a two-way, interface or array port")
    found = channels(ports)
    if not any(channel.direction == "output" for channel in found):
        found = [Channel(valid="", direction="input"), Channel(valid="", direction="output")]
    claimed = {name for channel in found for name in (channel.valid, channel.ready, *channel.payload)}
    for channel in found:
        if not channel.payload and sum(other.direction == channel.direction for other in found) == 1:
            channel.payload = [
                p.name for p in ports if p.direction == channel.direction and p.name not in claimed
            ]
    return {
        "clock": survey.clocks[0],
        "resets": survey.resets,
        "inputs": {port.name: port.width for port in ports if port.direction == "input"},
        "outputs": {port.name: port.width for port in ports if port.direction == "output"},
        "channels": [channel.model_dump() for channel in found],
        "literals": survey.literals,
        "seed": seed,
        "beats": _BEATS,
        "cycles": _CYCLES,
        "expected": {},
    }


def _test(plans: Mapping[str, Mapping[str, Any]], rules: Test | None) -> Held:
    files = {f"{name}.json": json.dumps({**plan, "stalls": name == STALLED}) for name, plan in plans.items()}
    files["traffic_bench.py"] = Path(__file__).with_name("traffic_bench.py").read_text(encoding="utf-8")
    lines = [
        "import cocotb",
        "from traffic_bench import play",
        "import traffic_rules" if rules else "traffic_rules = None",
    ]
    if rules:
        files["traffic_rules.py"] = rules.text
    for name in plans:
        lines += [
            "@cocotb.test()",
            f"async def {name}(dut):",
            f'    await play(dut, "{name}.json", traffic_rules)',
        ]
    files["transfers.py"] = "\n".join([*lines, ""])
    beside = (rules.path.parent,) if rules and rules.path else ()
    return Held(Testbench(Path("transfers.py"), python_path=beside), files)


def _defines_traffic(test: Test) -> bool:
    with contextlib.suppress(SyntaxError, ValueError):
        functions = [node for node in ast.parse(test.text).body if isinstance(node, ast.FunctionDef)]
        return any(
            it.name == "traffic" and [a.arg for a in it.args.args] == ["dut", "rng"] for it in functions
        )
    return False
