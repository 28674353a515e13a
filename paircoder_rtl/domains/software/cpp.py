"""C++20, built by g++ with the address and undefined-behaviour sanitizers."""

import re
from functools import partial
from pathlib import Path

from paircoder_rtl.domains.base import FixedBrief
from paircoder_rtl.domains.needs import Needs, install_line
from paircoder_rtl.domains.running import (
    GRACE_SECONDS,
    RUNNERS,
    Report,
    absent_package,
    mentions,
    runner_environment,
    steady,
    take_journal,
)
from paircoder_rtl.domains.software import cpp_source, io_cases
from paircoder_rtl.domains.software.tested import TESTING, CodeDomain, Trial
from paircoder_rtl.domains.workspace import BUILT, Workspace
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.pair.domain import Brief, Candidate, Test
from paircoder_rtl.toolchain.sandbox import Outcome
from paircoder_rtl.verdict import Finding, StageResult, clip

_FLAGS = (
    *(
        "-std=c++20",
        "-g1",
        "-pthread",
        "-D_GLIBCXX_ASSERTIONS",
        "-fdiagnostics-plain-output",
        "-fmax-errors=8",
    ),
    *("-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-I."),
    "-no-pie",  # older sanitizers crash at random under wide address randomization
)
# The sanitizers reserve terabytes of address space, so they have to cap memory themselves.
_SANITIZERS = {"ASAN_OPTIONS": "handle_abort=1:hard_rss_limit_mb=4096", "UBSAN_OPTIONS": "print_stacktrace=1"}
_PROGRAM = f"{BUILT}/program"

# solution.cpp:3:12: error: 'x' was not declared in this scope
_DIAGNOSTIC = re.compile(
    r"^(.+?):(\d+):(?:\d+:)? +(?:fatal )?(?:(error|warning): (.*)|required from here)", re.M
)
# /tmp/x/test.cpp:7: undefined reference to `gcd(int, int)'
_LINKER = re.compile(
    r"(?:([^:\n]+):(\d+): )?((?:undefined reference to|multiple definition of) [`']([^'(]*).*?')"
)
#     #0 0x4012d6 in at(int) /tmp/x/solution.cpp:4
_FRAME = re.compile(r"^ +#\d+ 0x.*$", re.M)
# ==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x6020000000f4 at pc ...
_CAUSE = re.compile(
    r"harness: (.*)|(runtime error: .*)|(terminate called .*(?:\n +what.*)?)|(Assertion .* failed)"
    r"|(\w+Sanitizer: .*?)(?: on (?:unknown )?(?:address )?0x.*)?$",
    re.M,
)
_SANITIZER_TROUBLE = re.compile(
    r"LeakSanitizer has encountered a fatal error|Shadow memory range|ASan runtime"
)


class CppDomain(FixedBrief, CodeDomain):
    needs = Needs(programs=["g++"], install=install_line(None, "g++"))
    _brief = Brief(
        artifact="a C++ source file",
        language="cpp",
        file_name="solution.cpp",
        writing="Write one C++20 file with only the standard library. Use the spec's names. "
        "Write main() only if the spec asks for a program. It runs under the address and "
        "undefined-behaviour sanitizers, so a leak or an overflow fails it.",
        reviewing="Look for overflow, lifetime and bounds faults, and for edge cases of the spec.",
        testing='Begin with `#include "check.hpp"` and `#include "solution.cpp"`, and write no main(). '
        "Write cases as `TEST(name) { ... }` with `CHECK(condition)`, `CHECK_EQ(actual, expected)` and "
        f"`CHECK_THROWS(expression, type)`. {TESTING} {io_cases.TESTING}",
        test_language="cpp",
        test_file_name="test_solution.cpp",
    )

    def interface(self, candidate: Candidate) -> str:
        return cpp_source.declarations(candidate.text.removeprefix("\ufeff"))

    def uses_artifact(self, candidate: Candidate, test: Test) -> bool:
        names = {name for text in candidate.files.values() for name in cpp_source.declared_names(text)}
        code = cpp_source.code_of(test.text)
        return io_cases.holds_cases(test) or any(mentions(code, name) for name in names)

    def build(self, work: Workspace) -> StageResult:
        program = any(map(cpp_source.has_main, work.candidate.files.values()))
        product = _PROGRAM if program else f"{BUILT}/{Path(work.main).stem}.o"
        sources = [f"./{name}" for name in _sources(work) or [work.main]]
        linking = [] if program else ["-r", "-nostdlib"]
        findings = _compile(work, ["-Wall", "-Wextra", *linking, "-x", "c++", *sources, "-o", product], None)
        return StageResult.judged(
            "build", findings, summary="g++ with sanitizers", attachments=work.keep(product)
        )

    def run_test(self, work: Workspace, test: Test) -> Trial:
        if io_cases.holds_cases(test):
            if not work.product(_PROGRAM):
                return Trial(findings=[work.fault("no-main", "input/output cases need a main()")])
            return io_cases.run_cases(test, partial(_launch, work))
        included = re.findall(r'#\s*include\s*["<](?:\./)?([^">]+)', test.text)
        others = [f"./{name}" for name in _sources(work) if name not in included]
        # With the test first, its main() is the one that is taken if the artifact has one too.
        units = [f"./{test.name}", *others, str(RUNNERS / "harness.cpp")]
        linking = ["-Wl,--wrap=main,--allow-multiple-definition", "-o", f"{BUILT}/test"]
        if errors := _compile(work, ["-w", f"-I{RUNNERS}", "-x", "c++", *units, *linking], test):
            return Trial(findings=errors)
        if not cpp_source.has_main(test.text) and not mentions(test.text, "TEST"):
            return Trial()  # or the artifact's own main() would be taken for the test
        env = _SANITIZERS | runner_environment(work) | {"PAIRCODER_TEST": f"./{test.name}"}
        binary = str(work.folder / BUILT / "test")
        outcome = work.run(binary, env=env, split=True, seconds=work.seconds + GRACE_SECONDS, memory_mb=None)
        events = take_journal(work)
        findings = [
            Finding(
                rule="test-failed", message=steady(work, e["message"]), file=test.name, line=e["line"] or None
            )
            for e in events
            if e["event"] == "failure"
        ]
        if not outcome.ok or {"event": "done"} not in events:
            findings.append(_crash(work, outcome, test) or work.failure(outcome))
        return Trial.of(Report(findings, events, {}))

    def _untested(self, work: Workspace) -> StageResult:
        """A program that needs no input is run all the same: the sanitizers check it as it goes."""
        stage = super()._untested(work)
        if work.product(_PROGRAM) and not any(map(cpp_source.reads_input, work.candidate.files.values())):
            _, crash = _launch(work, io_cases.IoCase(output=""))
            if crash:
                return StageResult.judged("test", [crash], summary="run once, with no input")
        return stage


def _sources(work: Workspace) -> list[str]:
    headers = (".h", ".hh", ".hpp", ".hxx")
    return [name for name in work.candidate.files if not name.lower().endswith(headers)]


def _compile(work: Workspace, arguments: list[str], test: Test | None) -> list[Finding]:
    outcome = work.run("g++", *_FLAGS, *arguments, env={"LC_ALL": "C"}, seconds=work.seconds + GRACE_SECONDS)
    said = steady(work, outcome.output)
    if trouble := re.search(
        r"cannot find -?l\S*san\S*|unrecognized command.line option.*|cannot execute.*", said
    ):
        raise UnavailableError(f"g++ cannot build C++20 with sanitizers: {trouble[0]}")
    known = [*work.candidate.files, *([test.name] if test else [])]
    findings: list[Finding] = []
    place: tuple[str, int | None] = (test.name if test else work.main, None)
    for path, line, severity, message in _DIAGNOSTIC.findall(said):
        if (file := path.removeprefix("./")) in known:
            place = (file, int(line))  # an error inside a library header keeps the line that led to it
        if severity and message != "#pragma once in main file":
            findings.append(
                Finding(rule="compile", severity=severity, message=message, file=place[0], line=place[1])
            )
    for path, line, message, _ in _LINKER.findall(said):
        file = path.strip().removeprefix("./")
        file, line = (file, int(line)) if file in known else (place[0], None)
        findings.append(Finding(rule="link", message=message, file=file, line=line))
    if not outcome.ok and not any(finding.severity == "error" for finding in findings):
        findings.append(work.failure(outcome).model_copy(update={"file": place[0]}))
    return [_blamed(work, finding, test) for finding in findings]


def _blamed(work: Workspace, finding: Finding, test: Test | None) -> Finding:
    """The artifact built alone, so an error now is the test's, unless a promised name is missing."""
    if test:
        missing = re.search(
            r"'(\w+)' (?:was not declared|is not a member)|no member named '(\w+)'", finding.message
        )
        promised = (
            missing and "'std'" not in finding.message and mentions(work.task.spec, missing[1] or missing[2])
        )
        undefined = finding.rule == "link" and re.search(r"`(?:\w+::)*(\w+)", finding.message)
        declared = undefined and any(mentions(text, undefined[1]) for text in work.candidate.files.values())
        finding.blame = "artifact" if promised or declared else "test"
    return absent_package(work, finding) if finding.message.endswith("No such file or directory") else finding


def _launch(work: Workspace, case: io_cases.IoCase) -> tuple[Outcome, Finding | None]:
    program = str(work.folder / _PROGRAM)
    outcome = work.run(program, *case.args, env=_SANITIZERS, stdin=case.input, split=True, memory_mb=None)
    if outcome.timed_out or outcome.overflowed:
        return outcome, work.failure(outcome)
    return outcome, None if outcome.ok else _crash(work, outcome, None)


def _crash(work: Workspace, outcome: Outcome, test: Test | None) -> Finding | None:
    """A sanitizer's report, blamed on whichever of the artifact and the test is innermost on the stack."""
    if trouble := _SANITIZER_TROUBLE.search(outcome.errors):
        raise UnavailableError(f"the sanitizers cannot run on this machine: {trouble[0]}")
    cause = _CAUSE.search(outcome.errors)
    if cause is None:
        return None
    message = clip(steady(work, " ".join(cause[cause.lastindex or 0].split())), 400)
    rule = "timeout" if "time limit" in message else "stopped" if "exit()" in message else "crash"
    names = [*work.candidate.files, *([test.name] if test else [])]
    ours = re.compile(rf" (?:\./)*({'|'.join(map(re.escape, names))}):(\d+)")
    for frame in _FRAME.findall(outcome.errors):
        if found := ours.search(steady(work, frame)):
            blame = "artifact" if found[1] in work.candidate.files else "test"
            return Finding(rule=rule, blame=blame, message=message, file=found[1], line=int(found[2]))
    return work.fault(rule, message)
