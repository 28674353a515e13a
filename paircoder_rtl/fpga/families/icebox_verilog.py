"""What icebox_vlog writes, rearranged so that Icarus runs it several times faster. The logic is the same."""

import re
from collections import defaultdict
from collections.abc import Iterator

# assign n1647 = /* LUT    8  9  6 */ n682;
# /* FF 10  4  4 */ assign n831 = n1367;
_COPY = re.compile(r"(?m)^(?:/\* FF[ \d]*\*/ )?assign (n\d+) = (?:/\* LUT[ \d]*\*/ )?(n\d+);$")
# /* FF 11 12  0 */ always @(posedge clk) if (n1010) n993 <= n904 ? 1'b0 : n1500;
_FLIP_FLOP = re.compile(r"(?m)^/\* FF[ \d]*\*/ always @\((\w+) (\w+)\) if \((\S+)\) (\w+) <= ([^;]*);$")
_ALWAYS = "1'b1"
_WATCHED_TOGETHER = 8


def quickened(verilog: str) -> str:
    return _in_few_processes(_without_copies(verilog))


def _without_copies(verilog: str) -> str:
    """Most cells use only their LUT or only their flip-flop, and the other half copies a net."""
    source: dict[str, str] = {}

    def origin(net: str) -> str:
        while net in source:
            net = source[net]
        return net

    def dropped(copy: re.Match[str]) -> str:
        if origin(copy[2]) == copy[1]:
            return copy[0]
        source[copy[1]] = copy[2]
        return ""

    lines = _COPY.sub(dropped, verilog).split("\n")
    return "\n".join(
        line if line.startswith(("wire ", "reg ")) else re.sub(r"\bn\d+\b", lambda net: origin(net[0]), line)
        for line in lines
    )


def _in_few_processes(verilog: str) -> str:
    """One for each clock edge, which looks at each enable once, where each flip-flop had its own."""
    edges: dict[tuple[str, str], dict[str, list[tuple[str, str]]]] = defaultdict(lambda: defaultdict(list))
    for edge, clock, enable, output, value in _FLIP_FLOP.findall(verilog):
        edges[edge, clock][enable].append((output, value.removeprefix("1'b0 ? 1'b0 : ")))
    from_logic = set(re.findall(r"assign (\w+) =", verilog)) | set(re.findall(r"(\w+) <= ", verilog))
    added = []
    for (edge, clock), groups in edges.items():
        # A clock made by logic may come at the instant that the data changes, before a watcher knows.
        for group in _chunks(groups.pop(_ALWAYS, []) if clock not in from_logic else []):
            outputs, values = (", ".join(side) for side in zip(*group, strict=True))
            added.append(f"wire changing_{group[0][0]} = {{{outputs}}} !== {{{values}}};")
            groups[f"changing_{group[0][0]}"] = group
        added.append(f"always @({edge} {clock}) begin")
        for enable, group in groups.items():
            added.append(f"  if ({enable}) begin {' '.join(f'{q} <= {d};' for q, d in group)} end")
        added.append("end")
    body, end, rest = _FLIP_FLOP.sub("", verilog).rpartition("endmodule")
    return "\n".join([body, *added, end + rest])


def _chunks(flip_flops: list[tuple[str, str]]) -> Iterator[list[tuple[str, str]]]:
    return (flip_flops[n : n + _WATCHED_TOGETHER] for n in range(0, len(flip_flops), _WATCHED_TOGETHER))
