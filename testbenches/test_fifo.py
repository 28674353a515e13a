"""A queue as the reference model, a don't-care while it is empty, and the ready/valid helpers."""

import random
from collections import deque

import cocotb

from paircoder_rtl.testkit import Bench, Stream, transfer

PARAMETERS = [{"WIDTH": 8, "DEPTH": 16}, {"WIDTH": 4, "DEPTH": 5}]


async def started(dut):
    tb = Bench(dut, "clk")
    await tb.reset("rst", 1, in_valid=0, in_data=0, out_ready=0)
    return tb


def stimulus(width, depth):
    # Busy writers fill the queue and busy readers drain it. Each reset finds words in it.
    for writing in (0.9, 0.1, 0.5, 0.9, 0.1, 0.7) * 2:
        for cycle in range(3 * depth):
            yield {
                "rst": int(writing == 0.7 and cycle == 2 * depth),
                "in_valid": int(random.random() < writing),
                "in_data": random.getrandbits(width),
                "out_ready": int(random.random() > writing),
            }


@cocotb.test()
async def behaves_like_a_queue(dut):
    depth = int(dut.DEPTH.value)
    held = deque()

    def model(rst, in_valid, in_data, out_ready):
        push, pop = in_valid and len(held) < depth, out_ready and len(held) > 0
        if pop:
            held.popleft()
        if push:
            held.append(in_data)
        if rst:
            held.clear()
        return {
            "level": len(held),
            "in_ready": len(held) < depth,
            "out_valid": len(held) > 0,
            "out_data": held[0] if held else None,
        }

    tb = await started(dut)
    await tb.follow(model, stimulus(int(dut.WIDTH.value), depth))


@cocotb.test()
async def keeps_order_under_back_pressure(dut):
    tb = await started(dut)
    source = Stream(tb, "in_valid", "in_ready", "in_data")
    sink = Stream(tb, "out_valid", "out_ready", "out_data")
    await transfer(source, sink, [random.getrandbits(int(dut.WIDTH.value)) for _ in range(60)], stall=0.6)
    tb.expect(level=0)
