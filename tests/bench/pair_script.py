"""Scripted seats for the adders of `suites.py`. A problem named `late...` has a faulty draft."""

import re

from tests.bench.suites import adder

TEST = """```python
import cocotb
from cocotb.triggers import Timer
{prelude}

@cocotb.test()
async def adds(dut):
    for a in range(16):
        dut.a.value = a
        await Timer(1, "ns")
        assert dut.y.value == (a + {step}) % 16
```"""


def scripted_reply(request: str, prelude: str = "") -> str:
    """The reply to a request's whole text. `prelude` is code for the test to run first."""
    name, step = re.search(r"(?s)Module name:\s*(\w+).*?y is a plus (\d+)", request).groups()
    faulty = f"4'd{int(step) + 1};"
    if "You are the Driver" in request:
        wrong = name.startswith("late") and faulty not in request
        return f"```verilog\n{adder(name, int(step) + wrong)}```"
    if "write its test" in request:
        return TEST.format(step=step, prelude=prelude)
    if faulty in request and f"4'd{step};" not in request:
        return f"CULPRIT: design\nQUOTE: y is a plus {step}, modulo 16.\nIt adds one too many."
    return "[NOERROR]"


def text_of(body: dict) -> str:
    return "\n".join(message["content"] for message in body["messages"])
