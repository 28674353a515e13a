"""Lower a design's assertions: a `Request` as JSON on standard input, `Lowered` on standard output."""

import json
import sys
from dataclasses import asdict
from typing import Any

from pyslang import ast, syntax

from paircoder_rtl.design import slang_probe
from paircoder_rtl.design.slang_probe import Probe
from paircoder_rtl.design.sva.model import Lowered, Request
from paircoder_rtl.design.sva.printing import Printer

_LOWERED = "src/_lowered.sv"
# Yosys would take such a name for a new wire, and the assertion would be about nothing.
_UNKNOWN_NAMES = (
    "UndeclaredIdentifier",
    "TypoIdentifier",
    "UnknownMember",
    "CouldNotResolveHierarchicalPath",
)
_TOLERATED = ("MisplacedTrailingSeparator", "NotAllowedInModule")


def _text(name: str) -> str:
    with open(name, encoding="utf-8", errors="replace") as stream:  # noqa: PTH123 - pathlib is slow to import
        return stream.read()


def _probe(request: Request, files: list[str], systemverilog: bool, defines: list[str]) -> Probe:
    asked = slang_probe.Request(files, request.library, request.top, request.parameters, False, None, False)
    return Probe(asked, systemverilog, defines)


def _lower(request: Request, as_synthesized: bool) -> Lowered:
    defines = ["YOSYS", *["FORMAL"] * request.own, *["SYNTHESIS"] * as_synthesized]
    # Old keywords end before the checkers.
    keywords = "1800-2017" if request.systemverilog else "1364-2005"
    design, checkers = (
        "".join(f'`include "{n}"\n' for n in each) for each in (request.files, request.checker_files)
    )
    with open("_design.sv", "w", encoding="utf-8") as stream:  # noqa: PTH123
        stream.write(f'`begin_keywords "{keywords}"\n{design}`end_keywords\n{checkers}')
    source = _probe(request, ["_design.sv"], True, defines)
    if errors := [
        error[1:] for error in source.errors(source.tree.diagnostics) if error[0] not in _TOLERATED
    ]:
        return Lowered(errors=errors)
    hidden = {name: slang_probe.hidden_lines(_text(name)) for name in request.every_file if as_synthesized}
    printer = Printer(request, source.place, {name: lines for name, lines in hidden.items() if lines})
    lowered = printer.print(source.tree.root)
    with open(_LOWERED, "w", encoding="utf-8") as stream:  # noqa: PTH123
        stream.write(lowered.text)
    _elaborate(request, lowered)
    return lowered


def _elaborate(request: Request, lowered: Lowered) -> None:
    """Count each statement's instances, and find the names that mean nothing."""
    probe = _probe(request, [_LOWERED, request.library], True, [])
    compilation = probe.compile(request.top)
    by_line = {each.lowered_line: each for each in lowered.statements}
    errors = [error for error in probe.errors(compilation.getAllDiagnostics()) if error[0] in _UNKNOWN_NAMES]

    def lines(node: Any) -> range:
        span = node.sourceRange
        return range(probe.place(span.start)[1], probe.place(span.end)[1] + 1)

    for symbol in slang_probe.members(compilation.getRoot().topInstances):
        if symbol.kind == ast.SymbolKind.UninstantiatedDef and symbol.definitionName not in request.closed:
            errors.append(
                ("", f"module {symbol.definitionName} is not defined", *probe.place(symbol.location))
            )
        elif symbol.kind in (ast.SymbolKind.ProceduralBlock, ast.SymbolKind.Subroutine) and isinstance(
            symbol.syntax, syntax.SyntaxNode
        ):
            for line in by_line.keys() & lines(symbol.syntax) if by_line else ():
                by_line[line].instances += 1
    lowered.errors = [
        (message, *lowered.places[line - 1]) for _, message, file, line in errors if file == _LOWERED
    ]


def answer(request: Request) -> Lowered:
    """The design as synthesis reads it, unless that hides an assertion."""
    strict = _lower(request, as_synthesized=True)
    hides = any("SYNTHESIS" in text or "translate_off" in text for text in map(_text, request.every_file))
    if not (request.own and hides):
        return strict
    whole = _lower(request, as_synthesized=False)
    seen, all_seen = (sum(each.instances for each in view.statements) for view in (strict, whole))
    whole.reads_hidden_code = True
    return whole if all_seen > seen or (strict.errors and not whole.errors) else strict


if __name__ == "__main__":
    # A chain of `else if` is as deep as it is long.
    sys.setrecursionlimit(50_000)
    json.dump(asdict(answer(Request(**json.load(sys.stdin)))), sys.stdout)
