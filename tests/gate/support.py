"""Small repositories for the gate's tests."""

import subprocess
from pathlib import Path

from paircoder_rtl.gating.change import Tree
from paircoder_rtl.gating.git import environment
from paircoder_rtl.gating.result import GateResult
from paircoder_rtl.gating.targets import Target

ADDER = """\
module adder #(parameter WIDTH = 4) (input [WIDTH-1:0] a, b, output [WIDTH-1:0] y);
  assign y = a + b;
endmodule
"""
TOP = """\
module top (input [3:0] a, b, output [3:0] y);
  adder u_adder (.a(a), .b(b), .y(y));
endmodule
"""
BENCH = """\
module adder_tb;
  reg [3:0] a = 3, b = 5;
  wire [3:0] y;
  integer errors = 0;
  adder dut (.a(a), .b(b), .y(y));
  initial begin
    #1 if (y !== 8) errors = errors + 1;
    $display("%0d errors", errors);
    $finish;
  end
endmodule
"""
WRAPPER = """\
module tb;
  reg [3:0] a, b;
  wire [3:0] y;
  top dut (.a(a), .b(b), .y(y));
endmodule
"""
COCOTB = """\
import cocotb
from cocotb.triggers import Timer


@cocotb.test()
async def adds(dut):
    dut.a.value = 3
    dut.b.value = 5
    await Timer(1, "ns")
    assert dut.y.value == 8
"""
LATCH = """\
module hold (input en, d, output reg q, output reg r);
  always @* if (en) q = d;
  always @* r = d;
endmodule
"""
SIMULATOR_RULES = "include $(shell cocotb-config --makefiles)/Makefile.sim\n"


def write(root: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8", newline="")
    return root


def edit(path: Path, old: str, new: str) -> None:
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def git(root: Path, *arguments: str) -> str:
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    done = subprocess.run(
        ["git", *identity, *arguments], cwd=root, env=environment(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(root: Path) -> Path:
    if not (root / ".git").exists():
        git(root, "init", "-q", "-b", "main")
    git(root, "add", "-A")
    git(root, "commit", "-q", "-m", "A step")
    return root


def targets(root: Path) -> dict[str, Target]:
    return {target.name: target for target in Tree.read(root).plan.targets}


def names(paths) -> list[str]:
    return [path.name for path in paths]


def errors(result: GateResult) -> list[tuple[str, str | None, int | None]]:
    return [(f.rule, f.file, f.line) for t in result.targets for f in t.findings if f.severity == "error"]
