"""Time constants scaled down through PARAMETERS, so that a second of blinking takes a few cycles."""

import cocotb

from paircoder_rtl.testkit import Bench

PARAMETERS = [{"CLK_HZ": 20, "BLINK_HZ": 1}, {"CLK_HZ": 100, "BLINK_HZ": 3}]


@cocotb.test()
async def toggles_every_half_period(dut):
    half = int(dut.CLK_HZ.value) // (2 * int(dut.BLINK_HZ.value))
    tb = Bench(dut, "clk")
    # The first run ends with the LED on, part of the way through, so the second reset has work to do.
    for cycles in (3 * half + half // 2, 4 * half):
        await tb.reset("rst", 1)
        for edge in range(cycles):
            tb.expect(led=edge // half % 2)
            await tb.tick()
