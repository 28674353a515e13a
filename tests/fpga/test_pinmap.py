import re

import pytest

from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga import flow, frequency, pinmap, pll
from paircoder_rtl.fpga.boards import load_board
from tests.fpga.support import job_for

# `reset` is active low, whatever its name suggests.
DESIGN = """
module d(input i_clk, input reset, input [3:0] mode, inout sda, output reg [2:1] leds,
         output led_g_n, output tx);
  always @(posedge i_clk) if (!reset) leds <= 0; else leds <= leds + mode[1:0];
  assign {led_g_n, tx} = mode[3:2] ^ sda;
endmodule
"""
COMPLETE = {"mode": "0", "sda": "pmod1a_1", "led_g_n": "led2"}


@pytest.fixture(scope="module")
def connect(tmp_path_factory):
    job = job_for(tmp_path_factory.mktemp("pins"), DESIGN)
    design = flow.export(job.reader, job.folder("export"))

    def mapped(pins, file=None):
        found = pinmap.map_ports(load_board("icebreaker"), job.ports, design, pins, file)
        found.require_complete()
        return {bit.label: str(bit) for bit in found.connections}

    return mapped


def test_names_flags_and_polarity(connect):
    assert connect({**COMPLETE, "mode[3]": "~btn1", "MODE": "4'b0101", "reset": "btn0", "tx": "open"}) == {
        "i_clk": "clk (pin 35)",
        "reset": "power-on reset and btn0 (pin 10)",
        "mode[0]": "constant 1",
        "mode[1]": "constant 0",
        "mode[2]": "constant 1",
        "mode[3]": "btn1 (pin 20, inverted)",
        "sda": "pmod1a_1 (pin 4)",
        "leds[1]": "led0 (pin 11, inverted)",
        "leds[2]": "led1 (pin 37, inverted)",
        "led_g_n": "led2 (pin 26, inverted)",
        "tx": "open",
    }


def test_groups_run_upward_and_lists_like_a_concatenation(connect):
    found = connect({**COMPLETE, "mode": "pmod1b", "leds": "pin:3, led3"})
    assert [found[f"mode[{n}]"] for n in (0, 3)] == ["pmod1b_1 (pin 43)", "pmod1b_4 (pin 31)"]
    assert (found["leds[2]"], found["leds[1]"]) == ("pin 3", "led3 (pin 27)")


def test_constraints_file_is_taken_literally_and_names_then_count_for_nothing(connect, tmp_path):
    (tmp_path / "a.pcf").write_text("set_io I_CLK 35\nset_io leds[1] 11\nset_io leds[2] 37\nset_io spare 2\n")
    with pytest.raises(InputError, match=r"is given for tx\."):
        connect(COMPLETE, tmp_path / "a.pcf")
    assert connect({**COMPLETE, "tx": "open"}, tmp_path / "a.pcf")["leds[1]"] == "pin 11"


@pytest.mark.parametrize(
    ("pins", "said"),
    [
        ({"mode": None, "mode[1:0]": "3"}, "is given for mode[2], mode[3]"),
        ({"mode": "16"}, "does not fit"),
        ({"mode": "open"}, "cannot be left open"),
        ({"mode": "btn0"}, "has 4 bit(s), and this gives 1"),
        ({"mode[4]": "0"}, "runs from mode[3] to mode[0]"),
        ({"tx": "1"}, "only an input can be tied"),
        ({"tx": "btn0"}, "btn0 an input"),
        ({"tx": "led0"}, "both on pin 11"),
        ({"tx": "uart_txx"}, "Did you mean uart_tx"),
        ({"tx": ""}, "no resource"),
        ({"sda": "~pmod1a_1"}, "cannot be inverted"),
        ({"i_clk": "pmod1a_2", "tx": "pin:35"}, "against the board's oscillator"),
        ({"nope": "0"}, "no such port"),
    ],
)
def test_bad_maps_are_refused(connect, pins, said):
    with pytest.raises(InputError, match=re.escape(said)):
        connect({port: text for port, text in {**COMPLETE, **pins}.items() if text is not None})


@pytest.mark.parametrize(
    ("name", "value", "mhz"),
    [
        ("CLK_HZ", 50_000_000, 50),
        ("u.SYS_CLK_FREQ", "32'd100000000", 100),
        ("ClockFrequency", 27e6, 27),
        ("CLK_FREQ_MHZ", 25, 25),
        ("F_CLK", 48, 48),
        ("CLK_PERIOD_NS", 20, 50),
        ("CLK_HZ", 20, 20e-6),
        ("CLK_FREQ", 12_000, None),
        ("CLK_HZ", 12_000_000, None),
        ("SPI_CLK_HZ", 1_000_000, None),
        ("BLINK_HZ", 1, None),
        ("CLKS_PER_BIT", 104, None),
    ],
)
def test_assumed_frequency_on_a_12_mhz_board(name, value, mhz):
    assert dict(frequency.mismatches({name: value}, [12])) == ({name: pytest.approx(mhz)} if mhz else {})


def test_ice40_pll_settings_are_those_of_icepll():
    # icepll -i 12 -o 48
    assert ".DIVR(4'd0), .DIVF(7'd63), .DIVQ(3'd4)" in pll.pll(load_board("icestick"), "pin", 48).verilog
