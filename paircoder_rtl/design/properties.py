"""A design's assertions: how many its text holds, and the design with them lowered for Yosys."""

import re
from collections.abc import Collection, Sequence
from dataclasses import asdict, replace

from pydantic import TypeAdapter

from paircoder_rtl.design.checkers import Checker
from paircoder_rtl.design.elaborate import LIBRARY, Elaboration, Place, ask_pyslang
from paircoder_rtl.design.model import Parameters
from paircoder_rtl.design.outline import outline_of, with_module_renamed
from paircoder_rtl.design.sources import Sources
from paircoder_rtl.design.sva.model import Lowered, Request
from paircoder_rtl.design.tokens import tokens
from paircoder_rtl.design.values import checked_parameters, literal

_DEFINITION = re.compile(r"`define\s+(\w+)(?:\\\n|.)*")


def written_assertions(sources: Sources, top: str) -> list[Place]:
    """Those of the top and of all that it can instantiate or have bound, in every `ifdef branch."""
    if not any(b"assert" in text for name, text in sources.files.items() if name.startswith("src/")):
        return []
    code = sources.code()
    definitions = [
        each
        for text in (sources.text(sources.order[0]), *code.values())
        for each in _DEFINITION.finditer(text)
    ]
    words = {"assert"}
    while more := {f"`{it[1]}" for it in definitions if words & set(re.findall(r"`?\w+", it[0]))} - words:
        words |= more
    code = {name: _DEFINITION.sub(lambda it: "\n" * it[0].count("\n"), text) for name, text in code.items()}
    outlines = {name: outline_of(text) for name, text in code.items()}
    units = [(name, unit) for name, outline in outlines.items() for unit in outline.units]
    used = {top, *(name for outline in outlines.values() for name in outline.outer_instances)}
    used |= {unit.name for _, unit in units if unit.only_binds}
    while more := {name for _, unit in units if unit.name in used for name in unit.instances} - used:
        used |= more
    unused = [(name, range(*unit.span)) for name, unit in units if unit.name not in used]
    return [
        (name, text.count("\n", 0, at) + 1)
        for name, text in code.items()
        if any(word in text for word in words)
        for at, word in tokens(text)
        if word in words and not any(name == file and at in span for file, span in unused)
    ]


def checker_modules(sources: Sources) -> set[str]:
    """Those that only watch, and that some `ifdef branch instantiates or binds. None of them is the top."""
    outlines = [outline_of(text) for text in sources.code().values()]
    used = {name for outline in outlines for name in (*outline.instances, *outline.outer_instances)}
    return {
        unit.name
        for outline in outlines
        for unit in outline.units
        if unit.only_binds
        or (
            unit.name in used
            and (unit.words & {"assert", "assume", "cover"} or "output" not in unit.ports.values())
        )
    }


def _binders(sources: Sources) -> list[str]:
    outlines = [outline_of(text) for text in sources.code().values()] if _may_bind(sources) else []
    used = {name for outline in outlines for name in outline.instances}
    return [it.name for outline in outlines for it in outline.units if it.only_binds and it.name not in used]


def _may_bind(sources: Sources) -> bool:
    return any(b"bind" in sources.files[name] for name in sources.origins)


def checker_file(number: int) -> str:
    return f"src/_checker_{number}.sv"


def lower(
    sources: Sources,
    found: Elaboration,
    parameters: Parameters,
    checkers: Sequence[Checker],
    *,
    own: bool,
    library: str = "",
    closed: Collection[str] = (),
    timeout: float = 300,
) -> Lowered:
    """With each checker in the top. Without `own`, the design's own assertions and `FORMAL` are left out."""
    files, instances = {}, []
    for number, checker in enumerate(checkers):
        # A copy for each, so that the file of a statement tells whose it is.
        module = f"paircoder_checker_{number}"
        (name,) = outline_of(checker.source).modules
        files[checker_file(number)] = with_module_renamed(checker.source, name, module).encode() + b"\n"
        values, ports = (
            ", ".join(f".{name}({value})" for name, value in each.items())
            for each in (checker.parameters, checker.connections)
        )
        instances.append(f"{module} {values and f'#({values})'} {module}_it ({ports});")
    request = Request(
        files=sources.order,
        every_file=[name for name in sources.origins if name.startswith("src/")],
        library=LIBRARY,
        top=found.top,
        parameters=[f"{name}={literal(value)}" for name, value in checked_parameters(parameters).items()],
        systemverilog=found.systemverilog,
        own=own,
        checker_files=list(files),
        checker_instances=" ".join(instances),
        closed=[*found.black_boxes, *closed],
        binders=_binders(sources) if own else [],
    )
    staged = replace(sources, files=sources.files | files)
    return TypeAdapter(Lowered).validate_json(
        ask_pyslang("sva/probe.py", staged, asdict(request), library, timeout)
    )
