"""CVDP's generation problems for open tools. Each harness runs in the sandbox where upstream uses Docker."""

import json
import re
import shlex
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from paircoder_rtl.benchmarking import icarus
from paircoder_rtl.benchmarking.problem import Problem, RejectedError, json_lines
from paircoder_rtl.design.outline import outline_of, without_modules
from paircoder_rtl.domains.needs import Needs, install_line
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.oracle.blame import COCOTB_1
from paircoder_rtl.sim.cocotb_python import CocotbPython, cocotb_python
from paircoder_rtl.toolchain import programs, sandbox
from paircoder_rtl.toolchain.executor import unpack
from paircoder_rtl.toolchain.remedies import pip_line
from paircoder_rtl.verdict import Record, clip

LAYOUT = "the dataset's *code_generation_no_commercial*.jsonl files"
_COMPOSE = "docker-compose.yml"
_COMMERCIAL = re.compile(r"\b(?:xrun|imc|xcelium)\b|__VERIF_EDA_IMAGE__")
_CONTAINER_FOLDER = re.compile(r"(?<![\w./}])/(code|src|rundir)\b")
_ONE_FILE = (
    "Hand in a single SystemVerilog file with every module that the task asks you to write or change, "
    "and with a copy of each given module that they instantiate."
)


class _Service(Record):
    command: str | list[str]
    working_dir: str | None = None


def read(folder: Path) -> list[Problem]:
    problems: dict[str, Problem] = {}
    for path, row in json_lines(folder):
        problem = _problem(path, row) if {"id", "harness"} <= row.keys() else None
        # Upstream ships each file twice, with solutions and without.
        if problem and (problem.name not in problems or problem.reference):
            problems[problem.name] = problem
    return list(problems.values())


def grade(problem: Problem, solution: str, work: Path, seconds: float) -> None:
    if problem.python is None:
        Needs(modules=["pytest"], install=install_line("python")).require()
    elif not problem.python.with_name("pytest").exists():
        line = pip_line("pytest", python=str(problem.python))
        raise UnavailableError(f"the harnesses need pytest beside {problem.python}. To install: {line}")
    given, wanted, harness = (json.loads(problem.grader[part]) for part in ("given", "wanted", "harness"))
    simulator = programs.require(icarus.ICARUS_13)
    kept = {name: text for name, text in given.items() if _is_rtl(name) and name not in wanted}
    solution = without_modules(solution, outline_of("\n".join(kept.values())).modules)
    context = {PurePosixPath(name).name: text.encode() for name, text in kept.items()}
    solution = icarus.screen(solution, icarus.ICARUS_13, work, seconds, context)

    code = {**given, **dict.fromkeys(wanted, ""), wanted[0]: solution}
    harness = {name: _CONTAINER_FOLDER.sub(lambda m: f"{work}{m[0]}", text) for name, text in harness.items()}
    unpack({name: text.encode() for name, text in code.items()}, work / "code")
    unpack({name: text.encode() for name, text in harness.items()}, work)
    tools = [simulator]
    tools += [programs.require(name) for name in ("yosys", "verilator") if name in "".join(harness.values())]
    for service in yaml.safe_load(harness[_COMPOSE])["services"].values():
        _run_service(_Service.model_validate(service), harness, tools, problem.python, work, seconds)


def _problem(path: Path, row: dict[str, Any]) -> Problem | None:
    harness = row["harness"].get("files", row["harness"])
    if "input" in row:
        prompt, given, answer = (
            row["input"]["prompt"],
            row["input"]["context"],
            row["output"].get("context", {}),
        )
    else:
        prompt, given = row["prompt"], row["context"]
        answer = {
            name: patch and _patched(given.get(name, ""), patch) for name, patch in row["patch"].items()
        }
    wanted = [name for name in answer if _is_rtl(name)]
    if not wanted or _COMPOSE not in harness or _COMMERCIAL.search("\n".join(harness.values())):
        return None
    files = [f"File {name}:\n\n````\n{text}\n````" for name, text in given.items()]
    parts = {"given": given, "wanted": wanted, "harness": harness}
    return Problem(
        re.sub(r"\W", "_", row["id"]),
        "\n\n".join([prompt, *files, _ONE_FILE]),
        "rtl",
        path,
        {part: json.dumps(content).encode() for part, content in parts.items()},
        "\n".join(answer[name] for name in wanted).strip() or None,
    )


def _is_rtl(name: str) -> bool:
    return name.startswith("rtl/") and name.endswith((".v", ".sv"))


def _patched(text: str, patch: str) -> str:
    """Apply a unified diff, the form in which the agentic problems give their answers."""
    lines = text.splitlines()
    hunks = re.findall(r"(?ms)^@@ -(\d+)(?:,(\d+))? [^\n]*\n(.*?)(?=^@@ |\Z)", patch)
    for first, count, body in reversed(hunks):
        start = int(first) - (count != "0")
        lines[start : start + int(count or 1)] = [line[1:] for line in body.splitlines() if line[:1] in "+ "]
    return "\n".join(lines)


def _run_service(
    service: _Service,
    harness: dict[str, str],
    tools: list[programs.Program],
    interpreter: Path | None,
    work: Path,
    seconds: float,
) -> None:
    folder = work / (service.working_dir or "code/rundir")
    if not folder.resolve().is_relative_to(work.resolve()):
        folder = work / "code/rundir"
    folder.mkdir(parents=True, exist_ok=True)
    command = service.command if isinstance(service.command, str) else shlex.join(service.command)
    env = dict(re.findall(r"(?m)^[ \t]*(\w+)[ \t]*=[ \t]*(.*?)\s*$", harness.get("src/.env", "")))
    python = cocotb_python(interpreter)
    path = [*(tool.path.parent for tool in tools), python.executable.parent, "/usr/bin", "/bin"]
    outcome = sandbox.run(
        ["/bin/sh", "-c", f"cd {shlex.quote(str(folder))} && {command}"],
        work,
        readable=[*python.readable, *(part for tool in tools for part in tool.readable)],
        env={
            **env,
            "PATH": ":".join(map(str, path)),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "COCOTB_RANDOM_SEED" if _is_cocotb_2(python) else "RANDOM_SEED": "1",
        },
        limits=sandbox.Limits(seconds=seconds),
    )
    if not outcome.ok:
        _require_fitting_python(outcome.output, python)
    if outcome.timed_out:
        raise RejectedError(f"runs past {seconds:g} s")
    if icarus.ENDED in outcome.output:
        raise RejectedError(icarus.ENDED)
    if not outcome.ok:
        raise RejectedError(
            f"the harness says: {''.join(outcome.output.strip().splitlines()[-1:]).strip('= ')}"
        )


def _is_cocotb_2(python: CocotbPython) -> bool:
    return python.package.with_name("cocotb_tools").is_dir()


def _require_fitting_python(output: str, python: CocotbPython) -> None:
    """A harness that breaks on its own packages says nothing of the solution."""
    # E   ModuleNotFoundError: No module named 'cocotb.runner'
    for error in re.findall(r"\b(?:ModuleNotFound|Import|Attribute|Type)Error: .*", output):
        if _is_cocotb_2(python) and COCOTB_1.search(error):
            raise UnavailableError(
                f"this problem's harness is written for cocotb 1 ({clip(error, 120)}). "
                "Name a Python that has cocotb 1.9 and pytest with --python"
            )
        if missing := re.search(r"No module named '([\w.]+)", error):
            if missing[1].startswith("cocotb_tools"):
                raise UnavailableError(
                    "this problem's harness is written for cocotb 2: run it without --python"
                )
            raise UnavailableError(
                f"this problem's harness imports {missing[1]}, which {python.executable} lacks. Install its "
                "package there, or name another Python with --python"
            )
