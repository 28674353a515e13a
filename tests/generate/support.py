"""A small design, and scripted replies about it."""

import json

from paircoder_rtl.cli.main import run
from tests.models.scripted import scripted_replay

SPEC = "Write a module `tally` with a parameter WIDTH. "
SPEC += "`count` goes up by one while `up` is high; `rst` clears it.\n"
GOOD = """\
module tally #(parameter WIDTH = 3) (input clk, input rst, input up, output reg [WIDTH-1:0] count);
    always @(posedge clk)
        if (rst) count <= 0;
        else if (up) count <= count + 1'b1;
endmodule
"""
BAD = GOOD.replace("else if (up)", "else")
TEST = """\
import random
import cocotb
from paircoder_rtl.testkit import Bench

@cocotb.test()
async def counts(dut):
    tb = Bench(dut, "clk")
    await tb.reset("rst", 1, up=0)
    count = 0
    for _ in range(150):
        up, rst = random.getrandbits(1), int(random.random() < 0.08)
        await tb.tick(up=up, rst=rst)
        count = 0 if rst else (count + up) % 2 ** int(dut.WIDTH.value)
        tb.expect(count=count)
"""
AT_TWO_WIDTHS = TEST + 'PARAMETERS = [{}, {"WIDTH": 4}]\n'
ACCEPT = "[NOERROR]"
BLAME = "CULPRIT: design\nQUOTE: goes up by one while up is high\nFAULT: it ignores up"


def verilog(text):
    return f"```verilog\n{text}```"


def python(text):
    return f"```python\n{text}```"


def edit(old, new):
    return f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


def scripted(folder, a=(), b=(), tester=(), witness=()):
    replies = {"seat-a": a, "seat-b": b, "tester": tester, "witness": witness}
    return scripted_replay(folder / "scripted.jsonl", replies)


def command(capsys, *arguments):
    code = run([*map(str, arguments), "--json"])
    return code, json.loads(capsys.readouterr().out)


def rules(verdict):
    return {finding.rule for finding in verdict.findings if finding.severity == "error"}
