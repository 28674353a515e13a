"""Run single stages on designs that are written out as text."""

import tempfile
from pathlib import Path

from paircoder_rtl.design.model import Design
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.inputs import Inputs
from paircoder_rtl.oracle.job import Job


def module(ports: str, body: str, header: str = "top") -> str:
    return f"module {header}({ports});\n{body}\nendmodule\n"


def design(folder: Path, text: str, name: str = "top.v") -> Design:
    (folder / name).write_text(text, encoding="utf-8")
    return Design((folder / name,), root=folder)


def job_of(design: Design, checks: Checks) -> Job:
    inputs = Inputs.read(design, checks)
    return Job(design, checks, inputs.sources, inputs.tests, Path(tempfile.mkdtemp(dir=design.root)))
