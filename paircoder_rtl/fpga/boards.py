"""Board files: a part, a clock, named pins and the ways to program it."""

import difflib
import os
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from paircoder_rtl.bundled import bundled
from paircoder_rtl.config import read_toml
from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga.families import FAMILY_OF_PART
from paircoder_rtl.fpga.families.family import Family, Pad, Pull

VERSION = 2
SEARCH_PATH = "PAIRCODER_BOARDS"
OWN_OSCILLATOR = "OSC"
"""In place of the clock's pin, on a board that has no oscillator but the FPGA's."""

Memory = Literal["sram", "flash"]
Word = Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+$")]
Site = Annotated[Word, BeforeValidator(lambda pin: str(pin).upper())]


@dataclass(frozen=True)
class Resource:
    """One named pin of a board."""

    name: str
    kind: Literal["clock", "led", "button", "switch", "uart", "connector"]
    direction: Literal["input", "output", "inout"]
    pad: Pad
    active_low: bool = False
    alias: str | None = None
    current_sink: bool = False


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Pin(_Table):
    pin: Site
    active_low: bool = False
    pull: Pull | None = None
    io_type: Word | None = None
    alias: Word | None = None
    current_sink: bool = False
    """An LED with no resistor, which only the part's LED driver may light."""


class Clock(_Table):
    pin: Site
    mhz: float = Field(gt=0, le=1000)

    @property
    def is_internal(self) -> bool:
        return self.pin == OWN_OSCILLATOR


class Uart(_Table):
    """`rx` is the FPGA's input."""

    rx: Site
    tx: Site
    bridge: bool = True
    """False where the pins reach the host only through an adapter or a change to the board."""


class Programmer(_Table):
    tool: Literal["openFPGALoader", "iceprog", "icesprog", "tinyprog", "dfu-util", "iCEburn", "black-iceprog"]
    usb: Annotated[str, BeforeValidator(lambda text: str(text).lower()), Field(pattern=r"^\w{4}:\w{4}$")]
    memories: tuple[Memory, ...] = Field(min_length=1)
    options: tuple[str, ...] = ()


class Board(_Table):
    version: int
    name: str
    title: str
    part: str
    package: Word
    speed: Literal[6, 7, 8] = 6
    clock: Clock
    leds: tuple[Pin, ...] = ()
    buttons: tuple[Pin, ...] = ()
    switches: tuple[Pin, ...] = ()
    uart: Uart | None = None
    connectors: dict[Word, dict[Word, Site]] = {}
    io_types: dict[Word, str] = {}
    """The pins that take each I/O type other than the default, such as all of a 2.5 V bank."""
    programmers: tuple[Programmer, ...] = ()
    connect: str = "Plug the board in with a USB cable that carries data."
    """What to do when the programmer does not see the board."""
    note: str = ""
    """What a user must know before loading a bitstream."""

    @field_validator("part")
    @classmethod
    def _known_part(cls, part: str) -> str:
        for known in FAMILY_OF_PART:
            if known.lower() == part.lower():
                return known
        raise ValueError(f"{part} is none of {', '.join(FAMILY_OF_PART)}")

    @field_validator("connectors", mode="before")
    @classmethod
    def _number_rows(cls, connectors: object) -> object:
        """A connector may be one string of pins, counted from 1, with `-` for power and the like."""
        if not isinstance(connectors, dict):
            return connectors
        return {
            name: {str(n): pin for n, pin in enumerate(pins.split(), 1) if pin != "-"}
            if isinstance(pins, str)
            else pins
            for name, pins in connectors.items()
        }

    @model_validator(mode="after")
    def _suits_its_part(self) -> Self:
        if self.clock.is_internal and not self.family.oscillator(self, self.clock.mhz):
            raise ValueError(f"the {self.part} has no oscillator of its own, so the clock needs a pin")
        for led in self.leds:
            if led.current_sink and led.pin not in self.family.current_sinks(self):
                raise ValueError(f"pin {led.pin} is no current sink of the {self.part} in {self.package}")
        return self

    @property
    def family(self) -> Family:
        return FAMILY_OF_PART[self.part]

    @cached_property
    def resources(self) -> dict[str, Resource]:
        found = [Resource("clk", "clock", "input", Pad(self.clock.pin))]
        found += [_resource(f"led{n}", "led", pin) for n, pin in enumerate(self.leds)]
        found += [_resource(f"btn{n}", "button", pin) for n, pin in enumerate(self.buttons)]
        found += [_resource(f"sw{n}", "switch", pin) for n, pin in enumerate(self.switches)]
        if self.uart:
            found.append(Resource("uart_rx", "uart", "input", Pad(self.uart.rx, "up")))
            found.append(Resource("uart_tx", "uart", "output", Pad(self.uart.tx)))
        for connector, pins in self.connectors.items():
            for key, site in pins.items():
                found.append(Resource(f"{connector}_{key}".lower(), "connector", "inout", Pad(site)))
        return {resource.name: replace(resource, pad=self._typed(resource.pad)) for resource in found}

    def _typed(self, pad: Pad) -> Pad:
        kind = next((kind for kind, pins in self.io_types.items() if pad.site in pins.upper().split()), None)
        return replace(pad, settings={"IO_TYPE": kind, **pad.settings}) if kind else pad

    def find(self, name: str) -> Resource | None:
        """A resource by its name or alias. `LED[0]` and `led_0` are `led0`, and `pin:35` is a package pin."""
        name = name.strip().lower()
        if raw := re.fullmatch(r"pin:([a-z]{0,2}\d+)", name):
            return Resource(name, "connector", "inout", self.pad_at(raw[1].upper()))
        spellings = {name}
        if indexed := re.fullmatch(r"(.+?)(?:\[(\d+)\]|_(\d+))", name):
            number = indexed[2] or indexed[3]
            spellings |= {indexed[1] + number, f"{indexed[1]}_{number}"}
        return next((r for r in self.resources.values() if spellings & {r.name, r.alias}), None)

    def resource(self, name: str) -> Resource:
        if found := self.find(name):
            return found
        raise InputError(
            f"{self.name} has no resource '{name}'.{_suggestion(name, list(self.resources))} "
            f"`paircoder-rtl boards {self.name}` lists them; write a package pin as pin:NUMBER."
        )

    def group(self, name: str) -> list[Resource]:
        """The resources that a vector takes in order, lowest bit first: `led`, `btn`, `sw` or a connector."""
        name = name.strip().lower()
        member = rf"{name}\d+" if name in ("led", "btn", "sw") else rf"{re.escape(name)}_[a-z0-9]+"
        return [r for r in self.resources.values() if r.kind != "uart" and re.fullmatch(member, r.name)]

    def pad_at(self, site: str) -> Pad:
        """The board's own settings for a package pin, so that its bank keeps the right voltage."""
        return next((r.pad for r in self.resources.values() if r.pad.site == site), self._typed(Pad(site)))

    def describe(self) -> str:
        """The board in a few lines, for a person or a prompt."""
        lines = [f"{self.title}: {self.part} in {self.package}", f"clk: input, {self.clock.mhz:g} MHz"]
        for group, meaning in (("led", "output"), ("btn", "input"), ("sw", "input")):
            if members := self.group(group):
                names = ", ".join(r.name + (f" (or {r.alias})" if r.alias else "") for r in members)
                lines.append(f"{names}: {meaning}")
        if self.uart:
            route = "to the host over USB" if self.uart.bridge else "needs a serial adapter"
            lines.append(f"uart_rx: input; uart_tx: output ({route})")
        for connector in self.connectors:
            names = ", ".join(r.name.rsplit("_", 1)[1] for r in self.group(connector))
            lines.append(f"{connector.lower()}_N: either direction, N = {names}")
        return "\n".join(lines)


def _resource(name: str, kind: Literal["led", "button", "switch"], pin: Pin) -> Resource:
    pad = Pad(pin.pin, pin.pull, {"IO_TYPE": pin.io_type} if pin.io_type else {})
    direction: Literal["input", "output"] = "output" if kind == "led" else "input"
    return Resource(
        name, kind, direction, pad, pin.active_low, pin.alias and pin.alias.lower(), pin.current_sink
    )


def board_files() -> dict[str, Path]:
    """Every known board by name. The user's folders come last, so their files replace ours."""
    folders = [bundled("boards"), *map(Path, filter(None, os.environ.get(SEARCH_PATH, "").split(os.pathsep)))]
    files = {
        path.stem.lower(): path
        for folder in folders
        for path in folder.glob("*")
        if path.suffix.lower() == ".toml"
    }
    return dict(sorted(files.items()))


def board_file(name: str) -> Path:
    """The file of a board given by name or by path."""
    if name.lower().endswith(".toml"):
        return Path(name)
    files = board_files()
    if path := files.get(name.strip().lower()):
        return path
    raise InputError(
        f"There is no board '{name}'.{_suggestion(name, list(files))} "
        "`paircoder-rtl boards` lists them; for a board of your own, give the path of its .toml file."
    )


def load_board(name: str) -> Board:
    path = board_file(name)
    table = read_toml(path, VERSION)
    try:
        return Board.model_validate({"title": path.stem, **table, "name": path.stem.lower()})
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, f['loc'])) or 'part'}: {f['msg']}" for f in error.errors())
        raise InputError(f"{path} is not a valid board file: {faults}. See docs/boards.md.") from None


def _suggestion(name: str, known: list[str]) -> str:
    name = name.strip().lower()
    close = [k for k in known if name and name in k][:4] or difflib.get_close_matches(name, known, n=2)
    return f" Did you mean {' or '.join(close)}?" if close else ""
