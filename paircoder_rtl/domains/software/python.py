"""Python modules and programs, tested by pytest or by input/output cases."""

import ast
import re
import sys
from functools import partial
from pathlib import Path

from paircoder_rtl.domains.base import FixedBrief
from paircoder_rtl.domains.needs import Needs, install_line
from paircoder_rtl.domains.running import absent_package, mentions, run_runner, steady
from paircoder_rtl.domains.software import io_cases
from paircoder_rtl.domains.software.tested import TESTING, CodeDomain, Trial, run_pytest
from paircoder_rtl.domains.workspace import Workspace
from paircoder_rtl.pair.domain import Brief, Candidate, Test
from paircoder_rtl.toolchain.sandbox import Outcome
from paircoder_rtl.verdict import Finding, StageResult

#   File "solution.py", line 3, in <module>
_FRAME = re.compile(r'^  File "(.+)", line (\d+)', re.MULTILINE)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class PythonDomain(FixedBrief, CodeDomain):
    needs = Needs(modules=["pytest"], install=install_line("python"))
    _brief = Brief(
        artifact="a Python module",
        language="python",
        file_name="solution.py",
        writing="Write one file for Python 3.11, with only the standard library. Use the names that the "
        'spec gives. Anything that reads input or prints goes under `if __name__ == "__main__":`. '
        "There is no network.",
        reviewing="Look for inputs that the code gets wrong: empty, extreme or invalid ones.",
        testing=f"Write pytest functions that import from `solution`. {TESTING} {io_cases.TESTING}",
        test_file_name="test_solution.py",
    )

    def build(self, work: Workspace) -> StageResult:
        report = run_runner(work, "python_module")
        summary = "compiled and imported" if report.facts.get("imported") else "compiled"
        return StageResult.judged("build", report.findings, summary=summary if report.facts else "")

    def run_test(self, work: Workspace, test: Test) -> Trial:
        if io_cases.holds_cases(test):
            return io_cases.run_cases(test, partial(_launch, work))
        return run_pytest(work, test)

    def uses_artifact(self, candidate: Candidate, test: Test) -> bool:
        return io_cases.holds_cases(test) or any(
            mentions(test.text, Path(name).stem) for name in candidate.files
        )

    def interface(self, candidate: Candidate) -> str:
        tree = _parsed(candidate.text)
        if tree is None:
            return ""
        outline = ast.unparse(ast.Module(_outline(tree.body), []))
        program = "# It can be run as a program.\n" if "__main__" in candidate.text or not outline else ""
        return f"# import {Path(candidate.name).stem}\n{program}{outline}"

    def hollow(self, candidate: Candidate) -> Candidate:
        tree = _parsed(candidate.text) or ast.Module([], [])
        functions = [
            node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        ]
        for function in functions:
            function.body = [ast.Pass()]
        kept = (*_DEFINITIONS, ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign)
        tree.body = [node for node in tree.body if functions and isinstance(node, kept)]
        return Candidate(files={**candidate.files, candidate.name: ast.unparse(tree)})


def _parsed(text: str) -> ast.Module | None:
    try:
        return ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _outline(body: list[ast.stmt]) -> list[ast.stmt]:
    """Public signatures and field names, without bodies, values or docstrings."""
    outline: list[ast.stmt] = []
    for node in body:
        if isinstance(node, _DEFINITIONS) and (not node.name.startswith("_") or node.name.endswith("__")):
            members = _outline(node.body) if isinstance(node, ast.ClassDef) else []
            node.body = members or [ast.Expr(ast.Constant(...))]
            outline.append(node)
        elif isinstance(node, ast.AnnAssign):
            node.value = None
            outline.append(node)
    return outline


def _launch(work: Workspace, case: io_cases.IoCase) -> tuple[Outcome, Finding | None]:
    script = str(work.folder / work.main)
    outcome = work.run(sys.executable, "-B", script, *case.args, stdin=case.input, split=True)
    if outcome.timed_out or outcome.overflowed:
        return outcome, work.failure(outcome)
    errors = steady(work, outcome.errors)
    frames = [(file, int(line)) for file, line in _FRAME.findall(errors) if file in work.candidate.files]
    if not frames or outcome.returncode == 0:
        return outcome, None
    file, line = frames[-1]
    crash = Finding(rule="crash", message=errors.strip().splitlines()[-1], file=file, line=line)
    return outcome, absent_package(work, crash) if crash.message.startswith("ModuleNotFound") else crash
