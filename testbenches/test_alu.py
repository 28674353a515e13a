"""A design with no clock: drive, then compare. Corner values meet each other, and random ones fill in."""

import itertools
import random

import cocotb

from paircoder_rtl.testkit import Bench

PARAMETERS = [{"WIDTH": 8}, {"WIDTH": 3}]


def reference(op, a, b, width):
    """The result and the carry, which is None where the spec leaves it open."""
    signed_a, signed_b = (value - (value >> width - 1 << width) for value in (a, b))
    y, carry = [
        (a + b, a + b >> width),
        (a - b, a < b),
        (a & b, None),
        (a | b, None),
        (a ^ b, None),
        (a << 1, a >> width - 1),
        (signed_a >> 1, a & 1),
        (signed_a < signed_b, None),
    ][op]
    return y % 2**width, carry


@cocotb.test()
async def computes_every_operation(dut):
    width = int(dut.WIDTH.value)
    corners = [0, 1, 2 ** (width - 1) - 1, 2 ** (width - 1), 2**width - 1]
    operands = corners + [random.getrandbits(width) for _ in range(5)]
    tb = Bench(dut)
    for op, a, b in itertools.product(range(8), operands, operands):
        await tb.drive(op=op, a=a, b=b)
        y, carry = reference(op, a, b, width)
        tb.expect(y=y, carry=carry, zero=y == 0)
