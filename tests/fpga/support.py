"""Route a piece of Verilog as the route stage and `flash` do, without the stages before them."""

from pathlib import Path

from paircoder_rtl.design.model import Design
from paircoder_rtl.fpga import routing
from paircoder_rtl.fpga.boards import load_board
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.inputs import Inputs
from paircoder_rtl.oracle.job import Job


def job_for(folder: Path, verilog: str) -> Job:
    folder.mkdir(exist_ok=True)
    (folder / "design.v").write_text(verilog)
    design = Design((folder / "design.v",), root=folder)
    return Job(design, Checks(), Inputs.read(design, Checks()).sources, [], folder)


def route(folder: Path, verilog: str, board: str = "icestick", **settings):
    job = job_for(folder, verilog)
    request = routing.Request(job.reader, job.elaboration, load_board(board), **settings)
    return routing.route(request, job.folder("route"))


def rules(result) -> list[str]:
    return [finding.rule for finding in result.findings]


def bitstream(result) -> bytes | None:
    return next((made.path.read_bytes() for made in result.attachments if made.kind == "bitstream"), None)


def line_of(verilog: str, text: str) -> int:
    return verilog[: verilog.index(text)].count("\n") + 1
