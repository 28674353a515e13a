"""Tiny suites in the upstream layouts, and scripted solutions to them."""

import gzip
import json
from pathlib import Path

SECRET = "only_the_grader_knows"


def adder(name: str, step: int, body: str = "") -> str:
    return (
        f"module {name}(input [3:0] a, output [3:0] y);\n  assign y = a + 4'd{step};\n  {body}\nendmodule\n"
    )


def write_rtllm(root: Path, steps: dict[str, int], wrong_reference: str = "") -> Path:
    """Each problem adds its step to a four-bit number."""
    for name, step in steps.items():
        folder = root / "Arithmetic/Small adders" / name
        folder.mkdir(parents=True)
        (folder / "design_description.txt").write_text(
            f"Module name:\n    {name}\nInput a and output y have 4 bits. y is a plus {step}, modulo 16.\n"
        )
        reference = adder(f"verified_{name}", step + (name == wrong_reference), f"// {SECRET}")
        (folder / f"verified_{name}.v").write_text(reference)
        (folder / "sums.dat").write_text("".join(f"{(a + step) % 16:x}\n" for a in range(16)))
        (folder / "testbench.v").write_text(f"""// {SECRET}
module bench;
  reg [3:0] a, sums [0:15];
  wire [3:0] y;
  integer i, wrong = 0;
  {name} dut(.a(a), .y(y));
  initial begin
    $readmemh("sums.dat", sums);
    for (i = 0; i < 16; i = i + 1) begin a = i; #1 if (y !== sums[a]) wrong = wrong + 1; end
    if (wrong == 0) $display("=== Your Design Passed ==="); else $display("%0d wrong", wrong);
    $finish;
  end
endmodule
""")
    return root


def write_verilog_eval(root: Path) -> Path:
    folder = root / "dataset_spec-to-rtl"
    folder.mkdir(parents=True)
    (folder / "Prob001_next_prompt.txt").write_text("TopModule: y is a plus 1.")
    (folder / "Prob001_next_ref.sv").write_text(adder("RefModule", 1))
    (folder / "Prob001_next_test.sv").write_text("""module tb;
  logic [3:0] a = 0;
  wire [3:0] driven = a;
  wire [3:0] want, got;
  int wrong = 0, samples = 0;
  RefModule good(.a(driven), .y(want));
  TopModule dut(.a(driven), .y(got));
  initial repeat (16) begin #1 samples++; if (want !== (want ^ got ^ want)) wrong++; a++; end
  final $display("Mismatches: %0d in %0d samples", wrong, samples);
endmodule
""")
    return root


def write_humaneval(root: Path) -> Path:
    python = {
        "prompt": 'def twice(n):\n    """Double n."""\n',
        "canonical_solution": "    return 2 * n\n",
        "test": "def check(candidate):\n    assert candidate(4) == 8\n",
    }
    cpp = {
        "task_id": "CPP/0",
        "prompt": "/* Double n. */\nint twice(int n){\n",
        "canonical_solution": "    return 2 * n;\n}\n",
        "test": "#undef NDEBUG\n#include<assert.h>\nint main(){\n assert (twice(4) == 8);\n}",
    }
    rows = [
        {**python, "task_id": "Python/0", "test": python["test"] + "check(twice)"},
        cpp,
        {**cpp, "task_id": "Go/0"},
    ]
    root.mkdir(parents=True)
    (root / "humaneval_x.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    original = json.dumps({**python, "task_id": "HumanEval/0", "entry_point": "twice"})
    (root / "HumanEval.jsonl.gz").write_bytes(gzip.compress(original.encode()))
    return root


def write_cvdp(root: Path) -> Path:
    harness = {
        "docker-compose.yml": "services:\n  direct:\n    command: pytest /src/test_runner.py\n",
        "src/.env": "VERILOG_SOURCES = /code/rtl/two.sv /code/rtl/one.sv\nPYTHONPATH  = /src\n",
        "src/test_runner.py": """import os
from cocotb_tools.runner import get_runner
def test_it():
    runner = get_runner("icarus")
    runner.build(sources=os.environ["VERILOG_SOURCES"].split(), hdl_toplevel="two", timescale=("1ns", "1ns"))
    runner.test(hdl_toplevel="two", test_module="checks")
""",
        "src/checks.py": """import cocotb
from cocotb.triggers import Timer
@cocotb.test()
async def adds_two(dut):
    dut.a.value = 3
    await Timer(1, "ns")
    assert dut.y.value == 5
""",
    }
    given = {"rtl/one.sv": adder("one", 1)}
    two = "module two(input [3:0] a, output [3:0] y); wire [3:0] m; one p(a, m), q(m, y); endmodule"
    plain = {
        "id": "cvdp_copilot_two",
        "input": {"prompt": "Add two.", "context": given},
        "output": {"response": "", "context": {"rtl/two.sv": two}},
        "harness": {"files": harness},
    }
    agentic = {
        "id": "cvdp_agentic_two",
        "prompt": "Mend two.",
        "context": {**given, "rtl/two.sv": adder("two", 3)},
        "patch": {"rtl/two.sv": "@@ -2 +2 @@\n-  assign y = a + 4'd3;\n+  assign y = a + 4'd2;\n"},
        "harness": harness,
    }
    commercial = {**plain, "id": "cvdp_paid", "harness": {"files": {**harness, "run.sh": "xrun two.sv"}}}
    unsolved = {**plain, "output": {"context": {"rtl/two.sv": ""}}}
    root.mkdir(parents=True)
    (root / "problems.jsonl").write_text("\n".join(map(json.dumps, [plain, agentic, commercial, unsolved])))
    return root
