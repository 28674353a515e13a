"""Elaborate Verilog with pyslang: a request as JSON on standard input, the answer on standard output.

It runs as a script in the sandbox, since an `include` can name any file and a parser can hang.
"""

import json
import re
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyslang
from pyslang import ast, parsing, syntax

_LENIENT = (
    "AllowUseBeforeDeclare RelaxEnumConversions RelaxStringConversions AllowHierarchicalConst "
    "AllowTopLevelIfacePorts AllowMergingAnsiPorts AllowUnnamedGenerate AllowBareValParamAssignment"
)
_TRANSLATE_OFF = re.compile(r"(?s)(?:synthesis|synopsys|pragma)\s+translate_off.*?translate_on")
_EMPTY_RANGE = re.compile(r"\[(-\d+:0|0:-\d+)\]")
_LOOP = re.compile(r"\b(for|foreach|while|repeat)\s*\(")
_ELEMENT_SET = re.compile(r"\b([A-Za-z_]\w*)\s*\[[^;=]*\]\s*<?=(?!=)")


class Request(NamedTuple):
    files: list[str]
    library: str
    top: str | None
    parameters: list[str]
    may_be_2005: bool
    watch: str | None
    locate: bool


class Probe:
    def __init__(self, request: Request, systemverilog: bool, defines: list[str]) -> None:
        self.request = request
        self.systemverilog = systemverilog
        self.manager = pyslang.SourceManager()
        self.manager.setDisableProximatePaths(True)
        options = parsing.PreprocessorOptions()
        options.additionalIncludePaths = ["."]
        options.predefines = defines
        # One buffer, so that macros carry from file to file as they do in the simulators.
        text = "".join(f'`include "{name}"\n' for name in request.files)
        if not systemverilog:
            text = f'`begin_keywords "1364-2005"\n{text}`end_keywords\n'
        buffer = self.manager.assignText("_all.sv", text)
        self.tree = syntax.SyntaxTree.fromBuffer(buffer, self.manager, pyslang.Bag([options]))

    def compile(self, top: str | None, lenient: bool = True) -> Any:
        options = ast.CompilationOptions()
        flags = ast.CompilationFlags.IgnoreUnknownModules
        for name in _LENIENT.split() if lenient else ():
            flags |= getattr(ast.CompilationFlags, name)
        options.flags = flags
        options.errorLimit = 0
        options.defaultTimeScale = pyslang.TimeScale.fromString("1ns/1ps")
        if top:
            options.topModules = {top}
            options.paramOverrides = self.request.parameters
        compilation = ast.Compilation(pyslang.Bag([options]))
        compilation.addSyntaxTree(self.tree)
        return compilation

    def place(self, location: Any) -> tuple[str, int]:
        location = self.manager.getFullyExpandedLoc(location)
        name = str(self.manager.getFileName(location))
        return name[max(name.rfind("src/"), 0) :], self.manager.getLineNumber(location)

    def errors(self, diagnostics: Any) -> list[tuple[str, str, str, int]]:
        engine = pyslang.DiagnosticEngine(self.manager)
        return [
            (str(found.code)[9:-1], engine.formatMessage(found), *self.place(found.location))
            for found in diagnostics
            if found.isError()
        ]


def members(scope: Any) -> Iterator[Any]:
    """Every symbol of the elaborated hierarchy under `scope`."""
    for symbol in scope:
        yield symbol
        if symbol.kind == ast.SymbolKind.Instance:
            yield from members(symbol.body)
        elif symbol.kind in (ast.SymbolKind.GenerateBlockArray, ast.SymbolKind.InstanceArray) or (
            symbol.kind == ast.SymbolKind.GenerateBlock and not symbol.isUninstantiated
        ):
            yield from members(symbol)


def parameter_values(body: Any, local: bool) -> dict[str, str]:
    values = {}
    for symbol in body:
        if symbol.kind == ast.SymbolKind.Parameter and symbol.isLocalParam == local:
            value = symbol.value.value
            if isinstance(value, pyslang.SVInt):
                plain = value.bitWidth == 32 and not value.hasUnknown
                bits = "".join(str(value[bit]) for bit in reversed(range(min(value.bitWidth, 4096))))
                sized = f"{value.bitWidth}'{'s' * value.isSigned}" + (
                    f"b{bits}" if value.hasUnknown else f"h{int(bits, 2):x}"
                )
                values[symbol.name] = str(int(value)) if plain else sized
            elif isinstance(value, float | str):
                values[symbol.name] = json.dumps(value)
    return values


def is_timed(symbol: Any) -> bool:
    """Whether a block assigns on a schedule of its own. Yosys drops such waits without a word."""
    if symbol.kind != ast.SymbolKind.ProceduralBlock:
        return False
    text, on_event = str(symbol.syntax), isinstance(symbol.body, ast.TimedStatement)
    on_event = on_event and symbol.body.timing.kind != ast.TimingControlKind.Delay
    # Walking every block's statements would take longer than the rest of the probe.
    if "#" not in text and "wait" not in text and text.count("@") <= on_event:
        return False
    nodes: list[Any] = []
    symbol.body.visit(nodes.append)
    waits = [node for node in nodes if isinstance(node, ast.TimedStatement | ast.WaitStatement)]
    if symbol.procedureKind.name != "Initial" and (on_event or symbol.procedureKind.name != "Always"):
        # A delay within a clocked or combinational block only postpones its result.
        delay = ast.TimingControlKind.Delay
        waits = [node for node in waits[on_event:] if getattr(node, "timing", node).kind != delay]
    return bool(waits) and any(isinstance(node, ast.AssignmentExpression) for node in nodes)


def hidden_lines(text: str) -> set[int]:
    """Those that `translate_off` keeps from synthesis."""
    spans = ([text.count("\n", 0, end) + 1 for end in off.span()] for off in _TRANSLATE_OFF.finditer(text))
    return {line for first, last in spans for line in range(first, last)}


def timed_blocks(probe: Probe, top: str) -> list[tuple[str, int]]:
    found = []
    for symbol in members(probe.compile(top).getRoot().topInstances):
        if is_timed(symbol):
            name, line = probe.place(symbol.location)
            with open(name, encoding="utf-8") as stream:  # noqa: PTH123 - pathlib is slow to import
                text = stream.read()
            if line not in hidden_lines(text):
                found.append((name, line))
    return found


def signals(symbols: list[Any]) -> Iterator[Any]:
    return (symbol for symbol in symbols if symbol.kind in (ast.SymbolKind.Net, ast.SymbolKind.Variable))


def declarations(probe: Probe, symbols: list[Any]) -> dict[str, tuple[str, int, bool]]:
    ports = (port for port in symbols if port.kind == ast.SymbolKind.Port and port.direction.name == "In")
    inputs = {port.internalSymbol.hierarchicalPath for port in ports if port.internalSymbol}
    return {
        each.hierarchicalPath.partition(".")[2]: (
            *probe.place(each.location),
            each.hierarchicalPath in inputs,
        )
        for each in signals(symbols)
    }


def empty_ranges(probe: Probe, symbols: list[Any]) -> list[tuple[str, int]]:
    """`[WIDTH-1:0]` at a width of 0 is legal, and two bits wide."""
    return [probe.place(each.location) for each in signals(symbols) if _EMPTY_RANGE.search(str(each.type))]


def filled_arrays(probe: Probe, symbols: list[Any]) -> list[tuple[str, int, int]]:
    found = []
    for block in symbols:
        if block.kind == ast.SymbolKind.ProceduralBlock and block.procedureKind.name == "Initial":
            text = str(block.syntax)
            for name in set(_ELEMENT_SET.findall(text)) if _LOOP.search(text) else ():
                array = block.parentScope.lookupName(name)
                if (
                    array is not None
                    and array.isValue
                    and array.type.isUnpackedArray
                    and array.type.hasFixedRange
                ):
                    found.append((*probe.place(block.location), array.type.fixedRange.width))
    return found


def answer(request: Request) -> dict[str, Any]:
    probe = Probe(request, True, [])
    if refused := probe.errors(probe.tree.diagnostics):
        # Verilog-2005 may use `bit` or `logic` as a name.
        older = Probe(request, False, [])
        if len(older.errors(older.tree.diagnostics)) < len(refused) and request.may_be_2005:
            probe = older
    whole = probe.compile(None)
    definitions = [d for d in whole.getDefinitions() if d.kind == ast.SymbolKind.Definition and d.name]
    modules = {d.name: probe.place(d.location) for d in definitions}
    own = [name for name, (file, _) in modules.items() if file != request.library]
    top = request.top
    result: dict[str, Any] = {
        "systemverilog": probe.systemverilog,
        "modules": {name: modules[name] for name in own},
    }
    if top is None:
        roots = [root for root in whole.getRoot().topInstances if root.name in own]
        # A module with no ports beside a design is its bench, and the design is what it drives.
        driven = [
            s
            for root in roots
            if not root.body.portList
            for s in root.body
            if s.kind == ast.SymbolKind.Instance
        ]
        ported = [s.definition.name for s in roots + ([] if request.watch else driven) if s.body.portList]
        benches = [root.name for root in roots if not root.body.portList]
        choices = (benches if request.watch else ported) or [root.name for root in roots] or own
        result["tops"] = sorted(set(choices))
        top = choices[0] if len(result["tops"]) == 1 else None
    compilation = probe.compile(top) if top in modules else whole
    instance = next((root for root in compilation.getRoot().topInstances if root.name == top), None)
    if instance is None or top is None:
        diagnostics = compilation.getAllDiagnostics() if top in modules else probe.tree.diagnostics
        return result | {"errors": probe.errors(diagnostics)}
    result["errors"] = probe.errors(compilation.getAllDiagnostics())
    strict = probe.errors(probe.compile(top, lenient=False).getAllDiagnostics())
    symbols = list(members([instance]))
    instances = [symbol for symbol in symbols if symbol.kind == ast.SymbolKind.Instance]
    used = {symbol.definition.name: symbol.definition for symbol in instances}
    has_delays = any(map(is_timed, symbols))
    timed = (
        timed_blocks(Probe(request, probe.systemverilog, ["SYNTHESIS", "YOSYS"]), top) if has_delays else []
    )
    ports = [port for port in instance.body.portList if port.name]
    plain = {p.name: p for p in ports if p.kind == ast.SymbolKind.Port and p.type.isIntegral}
    watched = [inner for inner in instances if inner.definition.name == request.watch]
    parameters = parameter_values(instance.body, local=False)
    has_zero = any(re.fullmatch(r"-\d+|(.*h)?0", value) for value in parameters.values())
    return result | {
        "top": top,
        "ports": [
            {
                "name": name,
                "direction": {"In": "input", "Out": "output"}.get(port.direction.name, "inout"),
                "width": port.type.bitWidth,
                "signed": port.type.isSigned,
            }
            for name, port in plain.items()
        ],
        "compound_ports": [port.name for port in ports if port.name not in plain],
        "strict_errors": [error for error in strict if error not in result["errors"]],
        "parameters": parameters,
        "local_parameters": parameter_values(instance.body, local=True),
        "inner_parameters": {
            f"{inner.hierarchicalPath.partition('.')[2]}.{name}": value
            for inner in instances[1:]
            for local in (False, True)
            for name, value in parameter_values(inner.body, local).items()
            if re.search("(?i)clk|clock|freq|hz", name)
        },
        "used_modules": list(used),
        "unknown_modules": {
            s.definitionName: probe.place(s.location)
            for s in symbols
            if s.kind == ast.SymbolKind.UninstantiatedDef
        },
        "black_boxes": [
            name
            for name, definition in used.items()
            if name in own
            and any(a.name in ("blackbox", "black_box") for a in compilation.getAttributes(definition))
        ],
        "timed_blocks": [place for place in timed if place[0] != request.library],
        "empty_ranges": empty_ranges(probe, symbols) if has_zero else [],
        "filled_arrays": filled_arrays(probe, symbols),
        "declarations": declarations(probe, symbols) if request.locate else {},
        "watched_path": watched[0].hierarchicalPath if watched else "",
        "watched": [parameter_values(inner.body, local=False) for inner in watched],
    }


if __name__ == "__main__":
    json.dump(answer(Request(**json.load(sys.stdin))), sys.stdout)
