"""The valid/ready channels of a module, as the names and directions of its ports show them."""

import re
from collections.abc import Sequence
from typing import Literal

from paircoder_rtl.design.model import Port
from paircoder_rtl.verdict import Record

_VALID = re.compile(r"(.*)(?:valid|vld)(.*)")
_READY = re.compile(r"(.*)(?:ready|rdy)(.*)")
_DIRECTION = re.compile(r"^(?:i|o|io)_|_[io]$")
_SIDE = re.compile(r"(?:^|(?<=_))(?:in|out)(?:put)?(?:_|$)")


class Channel(Record):
    valid: str
    ready: str | None = None
    direction: Literal["input", "output"]
    """That of `valid` and the payload."""
    payload: list[str] = []


def channels(ports: Sequence[Port]) -> list[Channel]:
    """Leave clocks and resets out of `ports`: a bare `valid` claims every port of its direction."""
    flags = [port for port in ports if port.width == 1]
    readies = {port.name: (port, found) for port in flags if (found := _READY.fullmatch(_plain(port)))}
    stems: list[tuple[Channel, str, str]] = []
    for port in flags:
        if port.direction != "inout" and (stem := _VALID.fullmatch(_plain(port))) and stem[1] != "in":
            opposite = {
                name: found for name, (it, found) in readies.items() if it.direction != port.direction
            }
            same = [name for name, found in opposite.items() if found.groups() == stem.groups()]
            # valid_in goes with ready_out as often as with ready_in.
            alike = [name for name, found in opposite.items() if _sideless(found) == _sideless(stem)]
            ready = next(iter(same or alike), None)
            stems.append((Channel(valid=port.name, ready=ready, direction=port.direction), stem[1], stem[2]))
    control = {name for channel, _, _ in stems for name in (channel.valid, channel.ready)}
    for port in ports:
        name = _plain(port)
        owners = [
            (len(before + after), channel)
            for channel, before, after in stems
            if channel.direction == port.direction and name.startswith(before) and name.endswith(after)
        ]
        if owners and port.name not in control:
            max(owners, key=lambda owner: owner[0])[1].payload.append(port.name)
    return [channel for channel, _, _ in stems]


def words_apart(name: str) -> str:
    """In lower case, with `inValid` as `in_valid`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def _plain(port: Port) -> str:
    return _DIRECTION.sub("", words_apart(port.name))


def _sideless(found: re.Match[str]) -> str:
    return _SIDE.sub("", found[1] + found[2]).strip("_")
