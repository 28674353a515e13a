"""What the name of a signal suggests. Ask `clocks` and `resets` first: what a design does outranks it."""

import re

_DIRECTION_MARKS = re.compile(r"^(i|o|io|in|out)_|_(i|o|io|in|out)$")
_CLOCK = re.compile(r"(^|_)[a-z]?cl(oc)?k(_?i|_in|_?[a-z0-9])?$")
_RESET = re.compile(r"(sys_?|wb_|(w|r|wr|rd)_?|[as]_?)?(n_?)?(rst|reset)(_?(n|ni|b|l))?")
# Not `first`, `burst` or `worst`.
_RESET_WORD = re.compile(r"(?<![fo]i)(?<!bu)(?<!wo)rst|reset|(^|_)res(_?n)?$")
_OF_A_BUS = r"^(([sm]\d*|axi[ls]?|apb|wb[sm]?)_)*(p(?=rst|reset))?"
_CLEAR = re.compile(r"(^|_)[an]?(clr|clear)(_?n)?$")
_LOW = re.compile(
    r"_n[io]?$|(^|_|sys)[as]?n_?(rst|reset|clr|clear)|(rst|reset|\bres|_res|clr|clear)(_?(n|ni|b|l)|.*_[bl])$"
)


def plain(name: str) -> str:
    """In lower case, without a mark of direction such as `i_`."""
    return _DIRECTION_MARKS.sub("", name.lower())


def is_clock(name: str) -> bool:
    return bool(_CLOCK.search(name.lower()))


def mentions_clock(name: str) -> bool:
    """Enough to tell the clock among the inputs of a clock gate."""
    return "clk" in name.lower() or "clock" in name.lower()


def is_reset(name: str) -> bool:
    """It can mean nothing but the design's reset, so it is safe to drive as one."""
    return bool(_RESET.fullmatch(plain(name)))


def is_bus_reset(name: str) -> bool:
    """The design's reset, or one named after a bus or a side of it: `presetn`, `s00_axi_aresetn`, `m_rst`."""
    return is_reset(re.sub(_OF_A_BUS, "", plain(name)))


def drops_work(name: str) -> bool:
    """An input that is meant to discard what is under way."""
    return is_clear(name) or bool(re.search("flush|abort", name.lower()))


def mentions_reset(name: str) -> bool:
    return bool(_RESET_WORD.search(name.lower()))


def is_clear(name: str) -> bool:
    return bool(_CLEAR.search(name.lower()))


def mentions_synchronizer(name: str) -> bool:
    return bool(re.search("sync|meta|cdc", name.lower()))


def is_handshake(name: str) -> bool:
    """A signal of a stream, which never comes from another clock."""
    return bool(re.search("valid|vld|ready|rdy|last", name.lower()))


def active_level(name: str) -> int:
    return int(not _LOW.search(plain(name)))
