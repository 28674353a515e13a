"""Run a real failing simulation through the oracle, and hand back what it made of the waveform."""

from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent, indent

from paircoder_rtl.debug.account import Account
from paircoder_rtl.design.model import Design, Testbench
from paircoder_rtl.oracle import check as oracle
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.verdict import Verdict

_HEAD = """import random
import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, ReadOnly, RisingEdge, Timer
from paircoder_rtl.testkit import Bench, Stream, transfer

@cocotb.test()
async def check(dut):
"""


@dataclass(frozen=True)
class Failed:
    verdict: Verdict
    account: Account

    @property
    def text(self) -> str:
        return self.verdict.stage("simulate").evidence

    @property
    def columns(self) -> dict[str, list[str]]:
        """Up to the failure."""
        table = self.account.table
        return {column.name: column.values[: table.failing + 1] for column in table.columns}


def checked(folder: Path, verilog: str, test: str, skip: tuple[str, ...] = ()) -> Verdict:
    (folder / "dut.sv").write_text(dedent(verilog).lstrip("\n"))
    (folder / "test_dut.py").write_text(test)
    design = Design((folder / "dut.sv",), root=folder)
    checks = Checks(tests=(Testbench(folder / "test_dut.py"),), skip=skip)
    return oracle.check(design, checks, out=folder / "out", cache=False)


def simulated(folder: Path, verilog: str, test: str) -> Verdict:
    return checked(folder, verilog, test, skip=("lint", "synthesize", "netlist", "crossings"))


def failed(folder: Path, verilog: str, body: str) -> Failed:
    verdict = simulated(folder, verilog, _HEAD + indent(dedent(body), "    "))
    stage = verdict.stage("simulate")
    assert stage.status == "fail", verdict.evidence
    return Failed(verdict, Account.model_validate(stage.details["failures"][0]))
