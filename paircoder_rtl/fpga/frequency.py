"""The clock frequency that a design assumes, by the names of its parameters and ports."""

import re
from collections.abc import Collection, Iterator, Mapping

from paircoder_rtl.design.model import ParameterValue
from paircoder_rtl.fpga.pll import same_frequency

# Only names that can mean nothing but the design's own clock: not SPI_CLK_HZ, BLINK_HZ or CLK_DIV.
_OWN = r"(?:(?:sys|system|input|in|main|board|core|fpga|ref|osc)_?)?"
_CLOCK = rf"{_OWN}(?:clk|clock)(?:_?in)?"
_UNIT = r"(?:_?(?:in_)?(?P<unit>[km]?hz))"
_MEASURE = r"(?:freq(?:uency)?|rate|speed)"
_FREQUENCIES = [
    re.compile(rf"{_CLOCK}_?{_MEASURE}{_UNIT}?"),
    re.compile(rf"(?:{_CLOCK}|(?:sys|osc)(?:_freq)?){_UNIT}"),
    re.compile(rf"(?:f|freq)_?(?:{_CLOCK}|cpu|sys|osc){_UNIT}?"),
    re.compile(rf"(?:sys|osc)_?freq{_UNIT}?"),
    re.compile(r"(?:clks|clocks|cycles|ticks)_per_sec(?:ond)?(?P<unit>)"),
]
_PERIOD = re.compile(rf"{_CLOCK}_?period_?(?:in_)?(?P<unit>[np]s)")
_TIME = re.compile(r"hz$|freq|baud|period|_rate$|_per_(?:bit|sec)|_[num]s$|cycles|ticks", re.IGNORECASE)
_HERTZ = {"hz": 1e-6, "khz": 1e-3, "mhz": 1.0, "": 1e-6}
_SIZED = re.compile(r"\d*'s?([bodh])([0-9a-f_]+)")


def mismatches(
    parameters: Mapping[str, ParameterValue], available: Collection[float]
) -> Iterator[tuple[str, float]]:
    """Each parameter that names a frequency which none of the clocks has, with that frequency in MHz."""
    for name, value in parameters.items():
        readings = _readings(name, value)
        if readings and not any(same_frequency(mhz, clock) for mhz in readings for clock in available):
            yield name, readings[0]


def is_time_constant(parameter: str) -> bool:
    return bool(_TIME.search(parameter) or _readings(parameter, 1))


def in_port_name(port: str) -> float | None:
    """MHz, for a name such as clk_50mhz."""
    named = re.search(r"(\d+)_?mhz", port.lower())
    return float(named[1]) if named else None


def _readings(name: str, value: ParameterValue) -> list[float]:
    """What the parameter may mean in MHz, the likeliest first."""
    name = re.sub(r"^[pgc]_", "", name.rpartition(".")[2].lower())
    if isinstance(value, str):
        sized = _SIZED.fullmatch(value.lower())
        value = int(sized[2], {"b": 2, "o": 8, "d": 10, "h": 16}[sized[1]]) if sized else 0
    if value <= 0:
        return []
    if period := _PERIOD.fullmatch(name):
        return [(1e3 if period["unit"] == "ns" else 1e6) / value]
    found = next(filter(None, (pattern.fullmatch(name) for pattern in _FREQUENCIES)), None)
    if found is None:
        return []
    if found["unit"] is not None:
        return [value * _HERTZ[found["unit"]]]
    return [float(value)] if value <= 500 else [value * 1e-6, value * 1e-3]
