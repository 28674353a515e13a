"""The map of a bench, and its files as a simulator gets them."""

import os
from collections.abc import Collection

from pydantic import TypeAdapter

from paircoder_rtl.design.bench.model import BenchMap
from paircoder_rtl.design.elaborate import ask_pyslang, request
from paircoder_rtl.design.model import Parameters, Simulator
from paircoder_rtl.design.sources import Sources


def map_bench(
    sources: Sources,
    top: str,
    parameters: Parameters,
    design: Collection[str],
    *,
    systemverilog: bool,
    simulator: Simulator,
    timeout: float,
) -> BenchMap:
    """`design` names the modules under test. Raises UnavailableError if pyslang cannot read the bench."""
    asked = {
        "request": request(sources, top, parameters),
        "design": list(design),
        "systemverilog": systemverilog,
        "defines": ["__ICARUS__" if simulator == "icarus" else "VERILATOR"],
    }
    return TypeAdapter(BenchMap).validate_json(ask_pyslang("bench/tagging.py", sources, asked, "", timeout))


def tagged(bench: BenchMap, sources: Sources, name: str, text: str, simulator: Simulator) -> str:
    """`text` is the staged file, in which the design may have been replaced by something else."""
    old, new = sources.files[name], text.encode()
    head = len(os.path.commonprefix([old, new]))  # noqa: RUF071 - of bytes, not paths
    tail = len(os.path.commonprefix([old[head:][::-1], new[head:][::-1]]))  # noqa: RUF071
    parts, position = [], 0
    for start, end, words in bench.edits.get(name, ()):
        if end <= head or start >= len(old) - tail:
            shift = 0 if end <= head else len(new) - len(old)
            words = words if simulator == "icarus" else words.replace("$simtime", "0")
            parts += [new[position : start + shift], words.encode(), b"\n" * old.count(b"\n", start, end)]
            position = end + shift
    return b"".join([*parts, new[position:]]).decode(errors="replace")
