"""Lint with pyslang and Verilator. Code fails only where the tools agree that it is wrong."""

import re
from dataclasses import dataclass, replace
from fnmatch import fnmatch

from paircoder_rtl.design.elaborate import LIBRARY, Diagnostic
from paircoder_rtl.design.files import read_source
from paircoder_rtl.design.statements import without_calls
from paircoder_rtl.design.values import literal
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.netlist.yosys import YosysRun
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.placeholders import excusing_placeholders
from paircoder_rtl.oracle.stage import Stage
from paircoder_rtl.toolchain import programs, sandbox
from paircoder_rtl.verdict import Finding, StageResult, clip

# %Warning-WIDTHTRUNC: src/fifo.v:31:12: Operator ASSIGN expects 4 bits on the Assign RHS, ...
# %Error: src/fifo.v:7:1: syntax error, unexpected endmodule
_VERILATOR = re.compile(r"(?m)^%(Error|Warning)(?:-(\w+))?: (\S+?):(\d+):(?:\d+:)? (.*)")
# Layout and habit, or what synthesis judges better on the flattened design.
_NOISE = (
    "TIMESCALEMOD UNOPTFLAT LATCH MULTIDRIVEN INITIALDLY STMTDLY ASSIGNDLY WIDTHEXPAND ASCRANGE SYMRSVDWORD"
)


@dataclass(frozen=True)
class _Complaint:
    fatal: bool
    code: str
    place: tuple[str, int]
    message: str


def run(job: Job) -> StageResult:
    found = job.elaboration
    errors = [error for error in found.errors if error.file != LIBRARY]
    try:
        complaints = _verilator(job)
    except UnavailableError:
        if found.top:
            raise
        complaints = []
    refused = any(complaint.fatal for complaint in complaints)
    findings = _judge(job, errors, refused) + [_portability(job, error) for error in found.strict_errors]
    failed = any(finding.severity == "error" for finding in findings)
    for complaint in complaints:
        if complaint.code == "NULLPORT":
            message = "the port list has a spare comma; some tools refuse this"
            findings.append(job.finding("portability", message, complaint.place, severity="warning"))
        elif not complaint.fatal:
            findings.append(
                job.finding(complaint.code.lower(), complaint.message, complaint.place, severity="warning")
            )
        elif too_large := _too_large(complaint.message):
            findings.append(job.finding("literal-too-large", too_large, complaint.place))
        elif not failed:
            message = f"Verilator refuses this: {complaint.message}"
            findings.append(job.finding("portability", message, complaint.place, severity="warning"))
    reused = set(map(job.sources.origin, job.sources.reused))
    findings = [it for it in findings if it.severity == "error" or it.file not in reused]
    findings += _unknown_modules(job)
    findings = list({str(finding): finding for finding in findings}.values())
    counts = {kind: sum(finding.severity == kind for finding in findings) for kind in ("error", "warning")}
    summary = ", ".join(f"{count} {kind}{'s' * (count != 1)}" for kind, count in counts.items() if count)
    return StageResult.judged("lint", findings, summary=summary or "clean")


def _judge(job: Job, errors: list[Diagnostic], verilator_refuses: bool) -> list[Finding]:
    """pyslang's errors, less those that Verilator or the synthesizer takes without complaint."""
    if not errors:
        return []
    absent = [error for error in errors if _rule(error.code) == "could-not-open-include-file"]
    if absent and not job.checks.generated:
        # The other errors may all follow from it.
        remedy = "Name its folder with -I, or build it first."
        return [
            job.finding("missing-file", f"{each.message}. {remedy}", (each.file, each.line), blame="tool")
            for each in absent
        ]
    tolerated = bool(job.top) and not verilator_refuses
    is_users = not job.checks.generated or all(error.file in job.sources.reused for error in errors)
    if job.top and verilator_refuses and is_users:
        synthesis = _yosys_reading(job)
        doubts = re.findall(
            r"(?m)^.*(?:implicitly declared|is assigned in a block|out of bounds|Resizing).*$",
            synthesis.output,
        )
        tolerated = synthesis.ok and not doubts
    if tolerated:
        return [_portability(job, error) for error in errors]
    return [job.finding(_rule(error.code), error.message, (error.file, error.line)) for error in errors]


def _yosys_reading(job: Job) -> YosysRun:
    """A memory file or a module that is missing is reported elsewhere, and must not pass for a refusal."""
    if (run := job.synthesis().run).ok:
        return run
    loads = ("$readmemh", "$readmemb")
    texts = {name: without_calls(job.sources.text(name), loads).encode() for name in job.sources.code()}
    reader = replace(
        job.reader,
        sources=replace(job.sources, files=job.sources.files | texts),
        simulation_only=(*job.checks.simulation_only, *job.elaboration.unknown_modules),
    )
    return reader.run(job.folder("reading"), ["proc"])


def _too_large(complaint: str) -> str | None:
    """Spare leading zeros are harmless, but every tool objects to a literal that loses a 1.

    A decimal one only warns, as it does in Verilator: `5'd32 - n` is a common way to write a rotation.
    """
    found = re.search(
        r"(?i)Too many digits for (\d+) bit number: '(\d+\s*'s?([boh])\s*([0-9a-f_]+))'", complaint
    )
    if found and int(found[4].replace("_", ""), {"b": 2, "o": 8, "h": 16}[found[3].lower()]) >> int(found[1]):
        return f"{found[2]} does not fit in {found[1]} bits, so its top bits are lost."
    return None


def _rule(code: str) -> str:
    return "syntax" if code.startswith("Expected") else re.sub(r"(?<=[a-z])(?=[A-Z])", "-", code).lower()


def _portability(job: Job, error: Diagnostic) -> Finding:
    message = f"{error.message}; some tools refuse this"
    return job.finding("portability", message, (error.file, error.line), severity="warning")


def _unknown_modules(job: Job) -> list[Finding]:
    """A model must write every module it uses; a user may only have left out a file."""

    def is_generated(place: tuple[str, int]) -> bool:
        return job.checks.generated and place[0] not in job.sources.reused

    return [
        job.finding(
            "unknown-module",
            f"module {name} is not defined."
            + ("" if is_generated(place) else " Add its file, or declare it with (* blackbox *)."),
            place,
            blame="artifact" if is_generated(place) else "tool",
            missing=name,
        )
        for name, place in job.elaboration.unknown_modules.items()
        if name not in job.checks.simulation_only
    ]


def _verilator(job: Job) -> list[_Complaint]:
    folder = job.folder("lint")
    (folder / LIBRARY).write_text(job.black_boxes + "\n", encoding="utf-8")
    argv: list[sandbox.Argument] = [
        programs.require("verilator"),
        "--lint-only",
        "--timing",
        "-I.",
        "-Wno-fatal",
    ]
    argv += [*(f"-Wno-{code}" for code in _NOISE.split()), "--error-limit", "200"]
    argv += [] if job.elaboration.systemverilog else ["--default-language", "1364-2005"]
    argv += ["--top-module", job.top] if job.top else []
    argv += [f"-G{name}={literal(value)}" for name, value in job.parameters.items()]
    for index, path in enumerate(job.checks.waiver_files):
        (folder / f"_{index}.vlt").write_text(_for_staged_names(read_source(path), job), encoding="utf-8")
        argv.append(f"_{index}.vlt")
    done = sandbox.run(
        [*argv, *job.sources.order, LIBRARY], folder, limits=sandbox.Limits(max(job.checks.timeout, 30))
    )
    complaints = [
        _Complaint(kind == "Error", code, (name.removeprefix("./"), int(line)), message)
        for kind, code, name, line, message in _VERILATOR.findall(done.output)
    ]
    if not done.ok and not any(complaint.fatal for complaint in complaints):
        raise UnavailableError(
            "Verilator ran out of time" if done.timed_out else f"Verilator failed: {clip(done.output, 600)}"
        )
    missing = job.elaboration.unknown_modules
    return [
        complaint
        for complaint in complaints
        if complaint.place[0] != LIBRARY
        and not (missing and (complaint.code == "MODMISSING" or "search path" in complaint.message))
        and not (complaint.code == "PINMISSING" and job.primitives)
    ]


def _for_staged_names(waivers: str, job: Job) -> str:
    """Repeat each waiver for the copy of every file that its -file pattern matches."""
    lines = []
    for line in waivers.split("\n"):
        if pattern := re.search(r'-file\s+"([^"]*)"', line):
            glob = "*" + re.sub(r"^(\.\.?/)+", "", pattern[1])
            matching = [name for name, origin in job.sources.origins.items() if fnmatch(f"/{origin}", glob)]
            lines += [line.replace(pattern[0], f'-file "*{name}"') for name in matching]
        else:
            lines.append(line)
    return "\n".join([*lines, ""])


STAGE = Stage("lint", excusing_placeholders(run), needs_top=False)
