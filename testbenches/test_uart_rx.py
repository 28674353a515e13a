"""Where the spec allows a window of time, the test counts pulses in it and does not pick a cycle."""

import random

import cocotb

from paircoder_rtl.testkit import Bench

PARAMETERS = [{"CLK_HZ": 1200, "BAUD": 100}, {"CLK_HZ": 1750, "BAUD": 100}]


async def started(dut):
    tb = Bench(dut, "clk")
    await tb.reset("rst", 1, rx=1)
    await quiet(tb, 1, 4)
    return tb, int(dut.CLK_HZ.value) // int(dut.BAUD.value)


async def quiet(tb, level, cycles):
    for _ in range(cycles):
        await tb.tick(rx=level)
        tb.expect(valid=0, error=0)


async def frame(tb, byte, bit_cycles, stop=1):
    await quiet(tb, 0, bit_cycles)
    for index in range(8):
        # The first and last two cycles of a data bit are wrong, as on a line with slow edges.
        bit = byte >> index & 1
        for level, cycles in ((1 - bit, 2), (bit, bit_cycles - 4), (1 - bit, 2)):
            await quiet(tb, level, cycles)
    good, bad = 0, 0
    for _ in range(bit_cycles):
        await tb.tick(rx=stop)
        if tb.read("valid"):
            tb.expect(data=byte)
            good += 1
        bad += tb.read("error")
    assert (good, bad) == (stop, 1 - stop), f"{good} valid and {bad} error pulses for a stop bit of {stop}"


@cocotb.test()
async def receives_frames_back_to_back(dut):
    tb, bit_cycles = await started(dut)
    for byte in [0x55, 0x00, 0xFF, *random.randbytes(3)]:
        await frame(tb, byte, bit_cycles)


@cocotb.test()
async def survives_a_bad_frame_a_glitch_and_a_reset(dut):
    tb, bit_cycles = await started(dut)
    await frame(tb, 0x3C, bit_cycles, stop=0)
    await quiet(tb, 1, bit_cycles)
    await quiet(tb, 0, 2)
    await quiet(tb, 1, 11 * bit_cycles)
    await quiet(tb, 0, 3 * bit_cycles)
    await tb.reset("rst", 1, rx=1)
    await quiet(tb, 1, bit_cycles)
    await frame(tb, 0xC5, bit_cycles)
