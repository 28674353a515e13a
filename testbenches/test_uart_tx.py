"""A serial frame checked on every cycle, with noise on the inputs that the design must ignore."""

import random

import cocotb

from paircoder_rtl.testkit import Bench

PARAMETERS = [{"CLK_HZ": 400, "BAUD": 100}, {"CLK_HZ": 1000, "BAUD": 140}]


async def send(tb, byte, bit_cycles):
    tb.expect(tx=1, ready=1)
    await tb.tick(valid=1, data=byte)
    for bit in [0, *(byte >> index & 1 for index in range(8)), 1]:
        for _ in range(bit_cycles):
            tb.expect(tx=bit, ready=0)
            await tb.tick(valid=random.getrandbits(1), data=random.getrandbits(8))


@cocotb.test()
async def sends_frames(dut):
    tb = Bench(dut, "clk")
    await tb.reset("rst", 1, valid=0, data=0)
    for byte in [0x55, 0x00, 0xFF, 0x80, *random.randbytes(6)]:
        await send(tb, byte, int(dut.CLK_HZ.value) // int(dut.BAUD.value))
        for _ in range(random.choice([0, 3])):
            tb.expect(tx=1, ready=1)
            await tb.tick(valid=0)


@cocotb.test()
async def reset_drops_a_frame(dut):
    bit_cycles = int(dut.CLK_HZ.value) // int(dut.BAUD.value)
    tb = Bench(dut, "clk")
    await tb.reset("rst", 1, valid=0, data=0)
    await tb.tick(3 * bit_cycles + 1, valid=1)
    await tb.tick(rst=1, valid=0)
    await tb.drive(rst=0)
    await send(tb, 0xA3, bit_cycles)
