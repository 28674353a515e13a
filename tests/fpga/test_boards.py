import importlib
import inspect
import json
import os
import pkgutil
import re
from functools import cache
from pathlib import Path

import amaranth_boards
import pytest

from paircoder_rtl.bundled import bundled
from paircoder_rtl.cli.main import run
from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga import constraints
from paircoder_rtl.fpga.boards import board_files, load_board
from paircoder_rtl.fpga.families.family import Pad
from scripts import write_boards
from tests.fpga.support import bitstream, route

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
    "tangnano9k": "tang_nano_9k.TangNano9kPlatform",
    "upduino3": "upduino_v3.UpduinoV3Platform",
    **{name: source.platform for name, source in write_boards.BOARDS.items()},
}
LATTICE = [name for name in UPSTREAM if not name.startswith("tang")]
# Ours to amaranth-boards', where the names differ.
CONNECTORS = {
    "icebreaker": {"pmod1a": "pmod0", "pmod1b": "pmod1"},
    "icestick": {"pmod": "pmod0"},
    "icesugar": {f"pmod{n + 1}": f"pmod{n}" for n in range(4)},
    "upduino3": {"jp5": "j0", "jp6": "j1"},
    "butterstick": {"syzygy_txr": "syzygy-txr0"},
}
KINDS = {"led": ("led", "rgb_led"), "button": ("button", "button_pwr", "rst"), "switch": ("switch",)}


# One board for each part. The other packages differ in their pins, which are held against the databases.
BUILT = (
    *("icestick", "icesugar-nano", "blackice", "ice40-hx8k", "tinyfpga-bx", "fomu"),
    *(
        "ulx3s-12f",
        "icepi-zero",
        "supercon19-badge",
        "orangecrab-85f",
        "versa-ecp5",
        "ecpix5-45f",
        "ecp5-evn",
    ),
    *("tangnano9k", "tangnano20k"),
)
BLINKY = """module blinky(input clk, output led);
  reg [3:0] count = 0;
  always @(posedge clk) count <= count + 1;
  assign led = count[3];
endmodule"""


def upstream(name):
    found = write_boards.platform_of(
        write_boards.BOARDS.get(name) or write_boards.Source(UPSTREAM[name], "", ())
    )
    found.add_resources(getattr(found, "break_off_pmod", []))
    return found


def test_every_shipped_board_is_held_against_amaranth_boards():
    assert board_files().keys() - UPSTREAM.keys() == {"tangnano20k"}


def test_every_ice40_and_ecp5_platform_is_shipped():
    described = set()
    for entry in pkgutil.iter_modules(amaranth_boards.__path__):
        module = importlib.import_module(f"amaranth_boards.{entry.name}")
        for name, platform in inspect.getmembers(module, inspect.isclass):
            is_own = platform.__module__ == module.__name__ and not name.startswith("_")
            if is_own and str(getattr(platform, "device", "")).startswith(("iCE40", "LFE5")):
                described.add(f"{entry.name}.{name}")
    # This is the 25F under another name.
    assert described - set(UPSTREAM.values()) == {"orangecrab_r0_2.OrangeCrabR0_2Platform"}


@pytest.mark.parametrize("name", write_boards.BOARDS)
def test_written_board_is_up_to_date(name):
    assert board_files()[name].read_text() == write_boards.board_text(write_boards.BOARDS[name])


@pytest.mark.parametrize("name", UPSTREAM)
def test_pins_match_amaranth_boards(name):
    board, platform = load_board(name), upstream(name)
    wired = list(write_boards.wired(platform))
    if board.family.name == "gowin":
        device = board.family.nextpnr_arguments(board, "", any_pins=True)[1]
        assert (board.part, device) == (platform.family, platform.part)
        # Its LEDs and buttons are in the 1.8 V bank, and Sipeed pulls the buttons up.
        own = {"led": {"IO_TYPE": "LVCMOS18"}, "button": {"IO_TYPE": "LVCMOS18", "PULLUP": 1}}
        wired = [pin._replace(attributes=own.get(pin.resource, pin.attributes)) for pin in wired]
    else:
        assert (board.part, board.package) == (platform.device, platform.package)
        assert board.speed == int(getattr(platform, "speed", 6))
    clocks = {
        (pin.site, resource.clock.frequency)
        for resource in platform.resources.values()
        for pin in wired
        if resource.clock and pin.resource == resource.name
    }
    assert (board.clock.pin, round(board.clock.mhz * 1e6)) in clocks if clocks else board.clock.is_internal

    for kind, names in KINDS.items():
        theirs = {
            pin.site: (
                pin.inverted or (name, kind) == ("supercon19-badge", "button"),
                pin.io_type,
                "up" if pin.attributes.get("PULLUP") else pin.attributes.get("PULLMODE", "").lower() or None,
            )
            for wanted in names
            for pin in wired
            if pin.resource == wanted
        }
        ours = {
            r.pad.site: (r.active_low, r.pad.settings.get("IO_TYPE", "LVCMOS33"), r.pad.pull)
            for r in board.resources.values()
            if r.kind == kind
        }
        assert ours == theirs
        assert kind != "led" or list(ours) == list(theirs)

    sites = {pin.signal: pin.site for pin in wired if pin.resource == "uart"}
    uart = (board.uart.rx, board.uart.tx) if board.uart else (None, None)
    assert uart == (sites.get("rx"), sites.get("tx"))

    connectors = {
        f"{kind.lower()}{n}": {
            key.lower(): platform._conn_pins.get(site, site) for key, site in each.mapping.items()
        }
        for (kind, n), each in platform.connectors.items()
    }
    for ours, pins in board.connectors.items():
        if name.startswith("ulx3s"):
            sign = {"gp": "+", "gn": "-"}[ours]
            assert pins == {key[:-1]: site for key, site in connectors["gpio0"].items() if key[-1] == sign}
        elif resource := {"touch": "touch", "leds": "rgb_leds_muxed"}.get(ours):
            assert list(pins.values()) == [pin.site for pin in wired if pin.resource == resource]
        else:
            theirs = CONNECTORS.get(name, {}).get(ours, ours)
            [theirs] = (
                [connectors[theirs]]
                if theirs in connectors
                else [each for key, each in connectors.items() if re.fullmatch(rf"{theirs}\d", key)]
            )
            assert pins.items() <= theirs.items() if name == "butterstick" else pins == theirs


@pytest.mark.parametrize("name", LATTICE)
def test_each_bank_has_its_voltage(name):
    """Also on a connector, and on a pin that the board file does not name."""
    board = load_board(name)
    expected = write_boards.io_types(upstream(name))
    assert {kind: pins.split() for kind, pins in board.io_types.items()} == expected
    for kind, sites in expected.items():
        assert {board.resource(f"pin:{site}").pad.settings["IO_TYPE"] for site in sites} == {kind}


def test_bank_1_of_the_ecp5_evaluation_board_is_at_2v5():
    text = constraints.for_board(load_board("ecp5-evn"))
    assert 'PORT "j39_4" IO_TYPE=LVCMOS25' in text
    assert 'PORT "j39_19" IO_TYPE=LVCMOS33' in text


@cache
def package_pins(part, package):
    """From the databases that nextpnr is built from."""
    if part.startswith("LFE5"):
        return set(write_boards.banks(part, package))
    size = part[-2:].lower()
    database = Path(f"/usr/share/fpga-icestorm/chipdb/chipdb-{size.replace('4k', '8k')}.txt")
    with database.open() as file:
        head = file.read(200_000)
    rows = head.partition(f".pins {package.lower()}{':4k' * (size == '4k')}\n")[2].partition("\n\n")[0]
    return {row.split()[0] for row in rows.splitlines()}


@pytest.mark.parametrize("name", LATTICE)
def test_every_pin_is_in_its_package(name):
    board = load_board(name)
    sites = {resource.pad.site for resource in board.resources.values()} - {"OSC"}
    assert sites - package_pins(board.part, board.package) == set()


@pytest.mark.parametrize("name", board_files())
def test_constraints_file_matches_the_board(name):
    board = load_board(name)
    path = bundled("constraints") / f"{name}{board.family.constraints_suffix}"
    assert path.read_text() == constraints.for_board(board)
    found = constraints.read(path, board.family)
    assert {port: pad.site for port, pad in found.pads.items()} == {
        port: board.resource(port).pad.site for port in found.pads
    }
    assert len(found.pads) == len(board.resources) - board.clock.is_internal
    has_no_clock = board.clock.is_internal or path.suffix == ".cst"
    assert found.clocks == ({} if has_no_clock else {"clk": board.clock.mhz})


def test_each_part_is_built():
    assert {load_board(name).part for name in BUILT} == {load_board(name).part for name in board_files()}


@pytest.mark.slow
@pytest.mark.parametrize("name", board_files() if os.environ.get("EVERY_BOARD") else BUILT)
def test_blinky_builds(name, tmp_path):
    board = load_board(name)
    result = route(tmp_path, BLINKY, name, to_flash=True, pins={} if board.leds else {"led": "leds_0"})
    assert result.status == "pass", result.findings
    # The family's sync word, the part's name, or its JTAG id in binary digits.
    ids = {"GW1NR-9C": f"{0x1100481B:032b}", "GW2AR-18C": f"{0x81B:032b}"}
    mark = b"\x7e\xaa\x99\x7e" if board.family.name == "ice40" else ids.get(board.part, board.part).encode()
    assert mark in bitstream(result)[:400]
    has_driver = "SB_RGBA_DRV" in next(tmp_path.rglob("mapped.v")).read_text()
    assert has_driver == any(led.current_sink for led in board.leds[:1])


def test_version_2_board_file_opens_whole():
    board = load_board(str(SAMPLE.with_stem("version-2")))
    assert board.clock.is_internal
    assert [resource.current_sink for resource in board.group("led")] == [True, False]
    assert board.io_types == {"SB_LVCMOS": "2 3"}
    assert [programmer.tool for programmer in board.programmers] == ["iCEburn", "black-iceprog"]


@pytest.mark.parametrize(
    ("old", "new", "said"), [('"39"', '"38"', "38 is no current sink"), ("UP5K", "HX8K", "needs a pin")]
)
def test_board_file_cannot_ask_for_what_its_part_lacks(tmp_path, old, new, said):
    (tmp_path / "bad.toml").write_text(SAMPLE.with_stem("version-2").read_text().replace(old, new))
    with pytest.raises(InputError, match=said):
        load_board(str(tmp_path / "bad.toml"))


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
        "tangnano20k",
        "my board",
    }


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("version = 1", "version = 3", "upgrade"),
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
