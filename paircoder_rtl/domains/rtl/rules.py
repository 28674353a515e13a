"""What a model's Verilog is held to beyond the oracle's checks."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from paircoder_rtl.design.elaborate import Elaboration
from paircoder_rtl.design.model import Parameters, Port
from paircoder_rtl.design.outline import outline_of
from paircoder_rtl.design.statements import Statements
from paircoder_rtl.design.tokens import edited, tokens
from paircoder_rtl.verdict import Finding

# These compute, load a memory or fail. Any other might print a bench's pass message or end its run early.
_HARMLESS = re.compile(
    r"\$(clog2|(un)?signed|bits|size|left|right|low|high|countones|countbits|onehot0?|readmem[hb]|error|fatal"
    r"|rtoi|itor|ceil|floor|pow|sqrt|ln|log10|exp|a?(sin|cos|tan)h?|atan2|past|rose|fell|stable|changed|sampled)"
)
_PRINTING = re.compile(r"\$((display|write|strobe|monitor)[bho]?|info|warning|dump[a-z]+|finish|stop)")
_SWITCHES = ("COCOTB_SIM", "SYNTHESIS", "VERILATOR", "__ICARUS__", "YOSYS")
_HIDDEN = re.compile(r"(?i)\b(?:synopsys|synthesis|pragma)\s+translate_off\b")
_ELSEWHERE = re.compile(r'^"(?:[/\\]|DPI)|\.\.[/\\]')


def conduct(files: Mapping[str, str], given: Mapping[str, str]) -> list[Finding]:
    """Code that could sway a test without being hardware. Lines of the user's own are theirs to keep."""
    allowed = Counter(text for source in given.values() for _, text, _ in _suspects(source))
    findings = []
    for name, source in files.items():
        for line, text, problem in _suspects(source):
            allowed[text] -= 1
            if allowed[text] < 0:
                findings.append(Finding(rule="not-hardware", message=problem, file=name, line=line))
    return findings


def without_printing(files: Mapping[str, str], given: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """Also gives the tasks that were taken out. Lines of the user's own stay."""
    allowed = Counter(text for source in given.values() for _, text, _ in _suspects(source))
    quiet, tasks = {}, []
    for name, source in files.items():
        statements, lines, cuts = Statements(source), source.split("\n"), []
        for task, (start, end, rest) in statements.task_removals(_PRINTING.fullmatch):
            line = lines[statements.line(start) - 1].strip()
            allowed[line] -= 1
            if allowed[line] < 0:
                if not rest and source[start:end] == line and source[end : end + 1] == "\n":
                    start, end = statements.offset(statements.line(start)), end + 1
                cuts.append((start, end, rest))
                tasks.append(task)
        quiet[name] = edited(source, cuts)
    return quiet, list(dict.fromkeys(tasks))


def kept_ports(before: Sequence[Port], after: Sequence[Port], may_add: bool) -> list[Finding]:
    if list(after[: len(before)] if may_add else after) == list(before):
        return []
    rule = "new ones go after the others" if may_add else "--new-ports allows more"
    message = f"the ports must stay {', '.join(map(declaration, before))}, in that order ({rule})"
    return [Finding(rule="ports-changed", message=message)]


def untried_parameters(
    spec: str, shipped: Parameters, tried: Sequence[Parameters], pinned: Parameters, test: str
) -> dict[str, Finding]:
    """A constant that is hard-coded where a parameter belongs shows only at a second value."""
    return {
        name: Finding(
            rule="one-parameter-value",
            blame="test",
            message=f"the spec names the parameter {name}, and the test runs at one value of it; "
            "add another to PARAMETERS",
            file=test,
            test=test,
        )
        for name, default in shipped.items()
        if mentions(spec, name)
        and name not in pinned
        and len({str(values.get(name, default)) for values in tried}) < 2
    }


def has_examples(spec: str) -> bool:
    """A line that is headed as one, or a table that has nothing but values in some rows."""
    value_rows = re.findall(r"(?im)^[ \t]*\|(?:[ \t`]*-?\d[\w']*[ \t`]*\|){2,}[ \t]*$", spec)
    return len(value_rows) > 1 or bool(re.search(r"(?im)^[#*\s-]{0,8}(?:worked )?examples?\b", spec))


def missing_name(finding: Finding, spec: str) -> str | None:
    """The port or parameter of the spec whose absence stopped a test."""
    name = finding.missing if finding.blame == "test" else None
    return name if name and mentions(spec, name) else None


def mentions(spec: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", spec.replace("\\_", "_")))


def names_module(spec: str, name: str) -> bool:
    word = re.escape(name)
    return bool(re.search(rf"(?i)\bmodule\W+(?:(?:named?|called)\W+)?{word}\b|\b{word}\W+module\b", spec))


def header(design: Elaboration) -> str:
    parameters = ", ".join(f"{name} = {value}" for name, value in design.parameters.items())
    lines = [f"module {design.top}", *map(declaration, design.ports), *design.compound_ports]
    return "\n".join(
        lines + ([f"parameters, at which these widths hold: {parameters}"] if parameters else [])
    )


def declaration(port: Port) -> str:
    width = f"[{port.width - 1}:0] " if port.width > 1 else ""
    return f"{port.direction} {'signed ' * port.signed}{width}{port.name}"


def file_name(source: str) -> str:
    """After the module that no other one uses."""
    outline = outline_of(source)
    top = next((name for name in outline.tops if re.fullmatch(r"\w{1,81}", name, re.ASCII)), "design")
    words = outline.outer_words.union(*(unit.words for unit in outline.units))
    return top + (".sv" if words & {"logic", "always_ff", "always_comb", "typedef"} else ".v")


def _suspects(source: str) -> Iterator[tuple[int, str, str]]:
    switch = "generated code must be the same for simulation and synthesis; remove this switch"
    switch += " (assertions may stand under `ifdef FORMAL)" * ("assert" in source)
    found = [(hidden.start(), switch) for hidden in _HIDDEN.finditer(source)]
    for start, word in tokens(source):
        if word[0] == "$" and not _HARMLESS.fullmatch(word):
            found.append((start, f"{word} is not hardware, and generated code may not use it; remove it"))
        elif word[0] == '"' and _ELSEWHERE.search(word):
            found.append((start, "generated code may not reach a file or a function outside the design"))
        elif word.lstrip("`") in _SWITCHES or word.startswith("`systemc_"):
            found.append((start, switch))
    lines = source.split("\n")
    line = position = 0
    for start, problem in sorted(found):
        line += source.count("\n", position, start)
        position = start
        yield line + 1, lines[line].strip(), problem
