"""A reference model, compared with the design on every cycle."""

import random

import cocotb

from paircoder_rtl.testkit import Bench

PARAMETERS = [{"WIDTH": 8}, {"WIDTH": 3}]


def stimulus(width):
    for _ in range(400):
        yield {
            "rst": int(random.random() < 0.03),
            "load": int(random.random() < 0.2),
            # Loading an end of the range makes wraps common at any width.
            "value": random.choice([0, 2**width - 1, random.getrandbits(width)]),
            "enable": int(random.random() < 0.8),
            "down": random.getrandbits(1),
        }


@cocotb.test()
async def follows_the_model(dut):
    width = int(dut.WIDTH.value)
    count = 0

    def model(rst, load, value, enable, down):
        nonlocal count
        unwrapped = 0 if rst else value if load else count + enable * (-1 if down else 1)
        count = unwrapped % 2**width
        return {"count": count, "wrapped": count != unwrapped}

    tb = Bench(dut, "clk")
    await tb.reset("rst", 1, load=0, value=0, enable=0, down=0)
    tb.expect(count=0, wrapped=0)
    await tb.follow(model, stimulus(width))
