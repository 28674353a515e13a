"""Give a flat netlist back the names that a test uses: `dut.core.count`, `dut.lane[1].q`, `dut.DEPTH`."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

_PART = re.compile(r"([A-Za-z_][\w$]*)(?:\[(\d+)\])?")
_PATH = re.compile(rf"{_PART.pattern}(?:\.{_PART.pattern})*")
#   reg signed [7:0] \core.count  = 8'h00;        reg [7:0] \core.ram  [15:0];
_DECLARATION = re.compile(
    r"^  ((?:wire|reg)(?: signed)?(?: \[\S+\])?) \\(\S+) ( \[\S+\])?(?: = (.+))?;\n", re.M
)


@dataclass
class _Scope:
    declarations: dict[str, str] = field(default_factory=dict)
    children: dict[str, "_Scope"] = field(default_factory=lambda: defaultdict(_Scope))
    copies: int = 0
    """How many there are, for the scope of a generate loop."""

    def inner(self, path: str) -> "_Scope":
        scope = self
        for name, index in _PART.findall(path):
            scope = scope.children[name]
            scope.copies = max(scope.copies, int(index) + 1 if index else 0)
        return scope

    def text(self, depth: int = 0) -> str:
        parts = list(self.declarations.values())
        for name, child in self.children.items():
            index = f"paircoder_{depth}"
            loop = f"for (genvar {index} = 0; {index} < {child.copies}; {index} = {index} + 1)"
            parts.append(f"{loop if child.copies else 'if (1)'} begin : {name}\n{child.text(depth + 1)}end")
        return "".join(f"  {part}\n" for part in parts)


def restore_scopes(verilog: str, constants: Mapping[str, str]) -> str:
    """Move each declaration with a path for a name into generate blocks, and declare the parameters."""
    root = _Scope()
    moved: dict[str, str] = {}
    found = [match for match in _DECLARATION.finditer(verilog) if _PATH.fullmatch(match[2])]
    groups = defaultdict(list)
    for match in found:
        groups[re.sub(r"\[\d+\]", "[]", match[2])].append(match)
    for shape, matches in groups.items():
        if shape.isidentifier() or len({(re.sub(r"^\w+", "", match[1]), match[3]) for match in matches}) > 1:
            continue
        # SystemVerilog's `logic` serves where some copies are regs and some are wires.
        kind = (
            matches[0][1]
            if len({match[1] for match in matches}) == 1
            else re.sub(r"^\w+", "logic", matches[0][1])
        )
        leaves = [_PART.findall(match[2])[-1] for match in matches]
        name, is_word = leaves[0]
        # Yosys turns a memory with a reset into one register for each word.
        words = f" [0:{max(int(index) for _, index in leaves)}]" if is_word else matches[0][3] or ""
        for match in matches:
            root.inner(match[2].rpartition(".")[0]).declarations[name] = f"{kind} {name}{words};"
            moved[match[2]] = f"  initial {match[2]} = {match[4]};\n" if match[4] else ""
    for path, value in constants.items():
        scope, _, name = path.rpartition(".")
        if _PATH.fullmatch(path) and "[" not in path:
            keyword = "localparam" if scope else "parameter"
            root.inner(scope).declarations[name] = f"{keyword} {name} = {value};"
    verilog = _DECLARATION.sub(lambda match: moved.get(match[2], match[0]), verilog)
    verilog = re.sub(r"\\(\S+) ", lambda match: f"{match[1]} " if match[1] in moved else match[0], verilog)
    return re.sub(r"(?ms)^module .*?;\n", lambda header: header[0] + root.text(), verilog, count=1)
