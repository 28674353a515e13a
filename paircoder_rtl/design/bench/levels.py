"""Conditions that take outputs as bare flags, as `valid && !error` does, and the level that each asks for."""

from paircoder_rtl.design.bench.edits import text_of
from paircoder_rtl.design.bench.flow import (
    COMPARISONS,
    EQUALITIES,
    Branching,
    Flow,
    Node,
    Where,
    bare,
    below,
    kind,
)

Levels = list[tuple[str, bool]]
_NAMES = ("IdentifierName", "IdentifierSelectName", "ScopedName")


def literal_level(node: Node) -> bool | None:
    """None for other than a 0 or a 1."""
    return {"": False, "1": True}.get(text_of(node).rpartition("'")[2].lower().lstrip("bdh0"))


def levels_of(flow: Flow, branching: Branching, *, beside_others: bool = False) -> Levels:
    """Those that make it true. Empty if it also uses an output otherwise, unless that is allowed."""
    parts = [(branching.condition, True)]
    if kind(branching.node) == "TimingControlStatement":
        events = [each for each in below(branching.condition) if kind(each) == "SignalEvent"]
        parts = [(each.expr, each.edge.rawText != "negedge") for each in events if each.edge]
    found = [each for node, level in parts for each in _levels(flow, node, branching.where, level)]
    flags = [each for each in found if each]
    return sorted(set(flags)) if beside_others or all(found) else []


def _levels(flow: Flow, node: Node, where: Where, level: bool) -> list[tuple[str, bool] | None]:
    form = kind(node := bare(node))
    if not (outputs := flow.carried(flow.reads(node, where))):
        return []
    if form in _NAMES:
        return [(key[1], level) for key in outputs if isinstance(key, tuple)]
    if form in ("UnaryLogicalNot", "UnaryBitwiseNot", "UnaryBitwiseOr"):
        return _levels(flow, node.operand, where, level == (form == "UnaryBitwiseOr"))
    if form in ("LogicalAnd", "LogicalOr", "BinaryAnd", "BinaryOr"):
        return _levels(flow, node.left, where, level) + _levels(flow, node.right, where, level)
    if form in COMPARISONS and (wanted := literal_level(node.right)) is not None:
        return _levels(flow, node.left, where, level == (wanted == (form in EQUALITIES)))
    return [None]


def on_side(levels: Levels, side: int) -> Levels:
    return [(name, level == bool(side)) for name, level in levels]
