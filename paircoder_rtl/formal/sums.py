"""Sums and products whose terms were only put in another order, which no solver sees through at 32 bits."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from paircoder_rtl.netlist.model import Bit, Cell, Netlist

_DEEPEST_KEY = 4
_DEEPEST_SUM = 8


@dataclass(frozen=True)
class _Sum:
    kind: str
    left: "_Sum | tuple[Bit, ...]"
    right: "_Sum | tuple[Bit, ...]"


_Tree = _Sum | tuple[Bit, ...]


def reorder_like(old: Netlist, new: Netlist) -> None:
    """Give a sum or a product of `new` the order of one in `old` that seems to have the same terms.

    It keeps its own terms, so it keeps its value even where the likeness is false.
    """
    before, after = _Reader(old), _Reader(new)
    shapes: dict[Hashable, list[_Tree]] = {}
    for tree in before.sums().values():
        shapes.setdefault(tuple(sorted(before.keys(tree))), []).append(tree)
    for cell, tree in after.sums().items():
        models = shapes.get(tuple(sorted(after.keys(tree))), [])
        if models and after.shape(tree) not in map(before.shape, models):
            terms: dict[tuple[int, int], list[tuple[Bit, ...]]] = {}
            for key, (_, bits) in zip(after.keys(tree), _terms(tree), strict=True):
                terms.setdefault(key, []).append(bits)
            ordered = [terms[key].pop() for key in before.keys(models[0])]
            new.cells.remove(cell)
            _build(new, models[0], iter(ordered), cell.pins["Y"])
    products = {before.factors(cell) for cell in old.cells if cell.type == "$mul"}
    for cell in new.cells:
        if cell.type == "$mul" and (pair := after.factors(cell)) not in products and pair[::-1] in products:
            cell.pins |= {"A": cell.pins["B"], "B": cell.pins["A"]}
            cell.parameters |= {"A_WIDTH": cell.parameters["B_WIDTH"], "B_WIDTH": cell.parameters["A_WIDTH"]}


class _Reader:
    def __init__(self, netlist: Netlist) -> None:
        self._netlist = netlist
        self._bit_key = cache(self._key_of_bit)

    def sums(self) -> dict[Cell, _Tree]:
        """Those of three terms or more."""
        cells = (cell for cell in self._netlist.cells if cell.type in ("$add", "$sub"))
        trees = {cell: self._tree(cell, len(cell.pins["Y"]), _DEEPEST_SUM) for cell in cells}
        return {cell: tree for cell, tree in trees.items() if len(list(_terms(tree))) > 2}

    def keys(self, tree: _Tree) -> list[tuple[int, int]]:
        return [(sign, self._key(bits)) for sign, bits in _terms(tree)]

    def shape(self, tree: _Tree) -> Hashable:
        if isinstance(tree, _Sum):
            return tree.kind, self.shape(tree.left), self.shape(tree.right)
        return self._key(tree)

    def factors(self, cell: Cell) -> tuple[int, int]:
        return self._key(cell.pins["A"]), self._key(cell.pins["B"])

    def _tree(self, cell: Cell, width: int, depth: int) -> _Tree:
        """Its value modulo 2 ** width."""
        is_signed = cell.number("A_SIGNED") and cell.number("B_SIGNED")
        sides: list[_Tree] = []
        for bits in (cell.pins["A"], cell.pins["B"]):
            whole = (*bits, *[bits[-1] if is_signed and bits else "0"] * width)[:width]
            inner = self._netlist.drivers.get(whole[0]) if whole else None
            is_sum = depth and inner and inner.type in ("$add", "$sub") and _is_result(whole, inner)
            sides.append(self._tree(inner, width, depth - 1) if inner and is_sum else whole)
        return _Sum(cell.type, *sides)

    def _key(self, bits: Sequence[Bit]) -> int:
        return hash(tuple(self._bit_key(bit, _DEEPEST_KEY) for bit in _significant(bits)))

    def _key_of_bit(self, bit: Bit, depth: int) -> int:
        """Its name, or else how it is made from bits that have one."""
        netlist = self._netlist
        label, cell = netlist.label(bit), netlist.drivers.get(bit)
        if label or not cell or not depth:
            return hash(label or (bit if isinstance(bit, str) else ""))
        inputs = (self._bit_key(each, depth - 1) for each in cell.inputs())
        return hash((cell.type, netlist.positions[bit], *inputs))


def _is_result(bits: tuple[Bit, ...], cell: Cell) -> bool:
    """The low bits of its result, or all of a result that has room for its carry."""
    result = tuple(cell.pins["Y"])
    if len(result) >= len(bits):
        return bits == result[: len(bits)]
    widest = max(len(_significant(cell.pins[pin])) for pin in "AB")
    is_exact = cell.type == "$add" and not cell.number("A_SIGNED") and widest < len(result)
    return is_exact and tuple(_significant(bits)) == result


def _significant(bits: Sequence[Bit]) -> Sequence[Bit]:
    return bits[: max((at + 1 for at, bit in enumerate(bits) if bit != "0"), default=0)]


def _terms(tree: _Tree, sign: int = 1) -> Iterator[tuple[int, tuple[Bit, ...]]]:
    if isinstance(tree, _Sum):
        yield from _terms(tree.left, sign)
        yield from _terms(tree.right, -sign if tree.kind == "$sub" else sign)
    else:
        yield sign, tree


def _build(netlist: Netlist, model: _Tree, terms: Iterator[tuple[Bit, ...]], result: list[Bit]) -> list[Bit]:
    if not isinstance(model, _Sum):
        return list(next(terms))
    a, b = (_build(netlist, side, terms, netlist.wire(len(result))) for side in (model.left, model.right))
    return netlist.add(model.kind, result, A=a, B=b).pins["Y"]
