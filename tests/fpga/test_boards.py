import importlib
import json
import shutil
from pathlib import Path

import pytest
from amaranth.build import Pins, Subsignal

from paircoder_rtl.bundled import bundled
from paircoder_rtl.cli.main import run
from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga import constraints, flow
from paircoder_rtl.fpga.boards import board_files, load_board
from paircoder_rtl.fpga.families.family import Pad

SAMPLE = Path(__file__).parents[1] / "formats" / "board" / "version-1.toml"
UPSTREAM = {
    "colorlight-5a-75b": "colorlight_5a75b_r7_0.Colorlight_5A75B_R70Platform",
    "ecp5-evn": "ecp5_5g_evn.ECP55GEVNPlatform",
    "ice40-hx8k": "ice40_hx8k_b_evn.ICE40HX8KBEVNPlatform",
    "icebreaker": "icebreaker.ICEBreakerPlatform",
    "icestick": "icestick.ICEStickPlatform",
    "icesugar": "icesugar.ICESugarPlatform",
    "orangecrab": "orangecrab_r0_2.OrangeCrabR0_2_25FPlatform",
    "orangecrab-85f": "orangecrab_r0_2.OrangeCrabR0_2_85FPlatform",
    "tinyfpga-bx": "tinyfpga_bx.TinyFPGABXPlatform",
    **{f"ulx3s-{size}f": f"ulx3s.ULX3S_{size}F_Platform" for size in (12, 25, 45, 85)},
    "upduino3": "upduino_v3.UpduinoV3Platform",
}
# Ours to amaranth-boards', where the names differ.
CONNECTORS = {
    "icebreaker": {"pmod1a": "pmod0", "pmod1b": "pmod1"},
    "icestick": {"pmod": "pmod0"},
    "icesugar": {f"pmod{n + 1}": f"pmod{n}" for n in range(4)},
    "upduino3": {"jp5": "j0", "jp6": "j1"},
}
KINDS = {"led": ("led", "rgb_led"), "button": ("button", "button_pwr", "rst"), "switch": ("switch",)}


def upstream(name):
    module, _, platform = UPSTREAM[name].partition(".")
    found = getattr(importlib.import_module(f"amaranth_boards.{module}"), platform)()
    found.add_resources(getattr(found, "break_off_pmod", []))
    return found


def pins_of(platform, resource):
    """(subsignal, site, inverted, I/O type, pull) of each pin."""
    for part in resource.ios:
        name, pins = (part.name, part.ios[0]) if isinstance(part, Subsignal) else ("", part)
        assert isinstance(pins, Pins)
        io_type = resource.attrs.get("IO_TYPE", "LVCMOS33")
        (site,) = pins.map_names(platform._conn_pins, resource)
        pull = resource.attrs.get("PULLMODE", "").lower() or None
        yield name, site, pins.invert, io_type(platform) if callable(io_type) else io_type, pull


def test_every_shipped_board_is_held_against_amaranth_boards():
    assert board_files().keys() == UPSTREAM.keys()


@pytest.mark.parametrize("name", UPSTREAM)
def test_pins_match_amaranth_boards(name):
    board, platform = load_board(name), upstream(name)
    assert (board.part, board.package) == (platform.device, platform.package)
    assert board.speed == int(getattr(platform, "speed", 6))
    (clock,) = [resource for resource in platform.resources.values() if resource.clock]
    assert (board.clock.pin, board.clock.mhz * 1e6) == (clock.ios[0].names[0], clock.clock.frequency)

    for kind, names in KINDS.items():
        theirs = [
            pin[1:] for r in platform.resources.values() if r.name in names for pin in pins_of(platform, r)
        ]
        ours = [
            (r.pad.site, r.active_low, r.pad.settings.get("IO_TYPE", "LVCMOS33"), r.pad.pull)
            for r in board.resources.values()
            if r.kind == kind
        ]
        assert ours == theirs if kind == "led" else sorted(ours) == sorted(theirs)

    uart = platform.resources.get(("uart", 0))
    sites = {pin[0]: pin[1] for pin in pins_of(platform, uart)} if uart else {}
    assert ((board.uart.rx, board.uart.tx) if board.uart else (None, None)) == (
        sites.get("rx"),
        sites.get("tx"),
    )

    connectors = {
        f"{kind.lower()}{n}": connector.mapping for (kind, n), connector in platform.connectors.items()
    }
    for ours, pins in board.connectors.items():
        if name.startswith("ulx3s"):
            sign = {"gp": "+", "gn": "-"}[ours]
            assert pins == {key[:-1]: site for key, site in connectors["gpio0"].items() if key[-1] == sign}
        else:
            theirs = CONNECTORS.get(name, {}).get(ours, ours)
            assert pins == dict(connectors.get(theirs) or connectors[f"{theirs}0"])


@pytest.mark.parametrize("name", UPSTREAM)
def test_constraints_file_matches_the_board(name):
    board = load_board(name)
    path = bundled("constraints") / f"{name}{board.family.constraints_suffix}"
    assert path.read_text() == constraints.for_board(board)
    found = constraints.read(path, board.family)
    assert {port: pad.site for port, pad in found.pads.items()} == {
        port: board.resource(port).pad.site for port in found.pads
    }
    assert (len(found.pads), found.clocks) == (len(board.resources), {"clk": board.clock.mhz})


@pytest.mark.slow
@pytest.mark.parametrize("name", UPSTREAM)
def test_blinky_builds(name, tmp_path):
    board = load_board(name)
    shutil.copy(bundled("examples") / "blinky" / "blinky.v", tmp_path)
    (tmp_path / "top.v").write_text(
        "module top(input c, output l); blinky it(.clk(c), .rst(1'b0), .led(l)); endmodule"
    )
    pads = {"c": board.resource("clk").pad, "l": board.resource("led0").pad}
    built = flow.build(
        tmp_path, board, files=["blinky.v", "top.v"], top="top", pads=pads, clocks={"c": board.clock.mhz}
    )
    assert built.clocks and all(clock.fmax_mhz >= clock.constraint_mhz for clock in built.clocks)
    head = built.bitstream.read_bytes()[:200]
    assert b"\x7e\xaa\x99\x7e" in head if board.family.name == "ice40" else board.part.encode() in head


def test_version_1_board_file_opens_whole():
    board = load_board(str(SAMPLE))
    device = board.family.parts[board.part]
    assert (board.name, board.title, device, board.speed) == ("version-1", "Bench board", "45k", 7)
    assert list(board.resources) == [
        "clk",
        "led0",
        "btn0",
        "sw0",
        "uart_rx",
        "uart_tx",
        "j1_1",
        "j1_3",
        "io_sda",
    ]
    assert board.resource("LED_R").active_low
    assert board.resource("led[0]").pad == Pad("B2", None, {"IO_TYPE": "LVCMOS25"})
    assert board.resource("btn_0").pad.pull == "down"
    assert board.programmers[0].options == ("-c", "ft232")
    assert (board.uart.bridge, board.note, board.connect) == (
        False,
        "Bank 1 runs at 2.5 V.",
        "Plug in the JTAG adapter.",
    )


def test_own_board_is_one_more_file(tmp_path, monkeypatch, capsys):
    (tmp_path / "My Board.TOML").write_bytes(
        b"\xef\xbb\xbf# \xb5\r\n" + SAMPLE.read_bytes().replace(b"\n", b"\r\n")
    )
    monkeypatch.setenv("PAIRCODER_BOARDS", str(tmp_path))
    assert load_board("my board").resources == load_board(str(SAMPLE)).resources
    assert run(["boards", "--json"]) == 0
    assert {board["name"] for board in json.loads(capsys.readouterr().out)["boards"]} == {
        *UPSTREAM,
        "my board",
    }


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("version = 1", "version = 2", "upgrade"),
        ("LFE5U-45F", "XC7A35T", "is none of"),
        ("active_low", "activelow", "leds.0.activelow"),
        ('pin = "G2"', 'pin = "G2\\"; x"', "clock.pin"),
        ("[connectors]", "[connectors", "not valid UTF-8 TOML"),
    ],
)
def test_bad_board_file_names_the_cause(tmp_path, old, new, said):
    (tmp_path / "bad.toml").write_text(SAMPLE.read_text().replace(old, new))
    with pytest.raises(InputError, match=said):
        load_board(str(tmp_path / "bad.toml"))


@pytest.mark.parametrize(
    ("typed", "meant"), [("icebraker", "icebreaker"), ("ULX3S", "ulx3s-12f or ulx3s-25f")]
)
def test_mistyped_name_gets_a_suggestion(typed, meant, capsys):
    assert run(["boards", typed, "--json"]) == 2
    assert f"Did you mean {meant}" in json.loads(capsys.readouterr().out)["error"]
