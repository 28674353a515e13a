import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from paircoder_rtl.bundled import bundled
from paircoder_rtl.cli.main import run
from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.fpga import programmers, usb
from paircoder_rtl.fpga.boards import board_files, load_board

FILE = Path("/designs/a b.bin")


@pytest.mark.parametrize(
    ("board", "flags", "memory", "command"),
    [
        ("icebreaker", {}, "flash", "openFPGALoader -b ice40_generic -f --verify"),
        ("ulx3s-85f", {}, "sram", "openFPGALoader -b ulx3s -m"),
        (
            "ulx3s-85f",
            {"write_flash": True, "serial": "K1"},
            "flash",
            "openFPGALoader -b ulx3s --ftdi-serial K1 -f --verify",
        ),
        ("colorlight-5a-75b", {}, "sram", "openFPGALoader -b colorlight -c ft232 -m"),
        ("ecp5-evn", {}, "sram", "openFPGALoader -b ecp5_evn -m"),
        ("ice40-hx8k", {}, "sram", "iceprog -d i:0x0403:0x6010 -S"),
        ("upduino3", {"serial": "K1"}, "flash", "iceprog -d s:0x0403:0x6014:K1"),
        ("icesugar", {}, "flash", "icesprog -w"),
        ("tinyfpga-bx", {}, "flash", "tinyprog -p"),
        ("orangecrab", {}, "flash", "dfu-util -a 0 -d 1209:5af0 -D"),
        ("fomu", {}, "flash", "dfu-util -d 1209:5bf0 -D"),
        ("icebreaker-bitsy", {}, "flash", "dfu-util -a 0 -R -d 1d50:6146 -D"),
        ("ice40-hx1k-blink", {}, "flash", "iCEburn -evw"),
        ("blackice", {"serial": "no-such-board"}, "sram", "black-iceprog PORT"),
    ],
)
def test_commands(board, flags, memory, command, monkeypatch):
    monkeypatch.setenv("PATH", "")
    plan = programmers.plan(load_board(board), FILE, **flags)
    assert (plan.memory, shlex.join(plan.command)) == (memory, f"{command} '/designs/a b.bin'")


@pytest.mark.parametrize("name", board_files())
def test_real_programmers_take_the_command_as_far_as_the_missing_device(name, tmp_path):
    """Each is sent after a device that cannot exist, so that a board on this machine is safe."""
    board = load_board(name)
    (tmp_path / "a.bin").write_bytes(b"\xff\x00\x00\xff\x7e\xaa\x99\x7e" * 8)
    for programmer in board.programmers:
        if programmer.tool == "black-iceprog":
            continue
        if programmer.tool in ("icesprog", "tinyprog", "iCEburn"):
            with pytest.raises(InputError, match="cannot choose"):
                programmers.plan(board, FILE, serial="no-such-board")
            continue
        assert shutil.which(programmer.tool), f"install {programmer.tool}"
        alone = board.model_copy(update={"programmers": (programmer,)})
        for memory in programmer.memories:
            settings = {"write_flash": memory == "flash"}
            if programmer.tool == "openFPGALoader" and programmer.usb[:4] != "0403":
                plan = programmers.plan(alone, tmp_path / "a.bin", **settings)
                plan = replace(plan, command=(*plan.command, "--vid", "0xffff", "--pid", "0xfffe"))
            else:
                plan = programmers.plan(alone, tmp_path / "a.bin", serial="no-such-board", **settings)
            with pytest.raises(UnavailableError, match=re.escape(f"No {board.title} was found")):
                programmers.load(plan)


def test_no_programmer(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UnavailableError, match=r"not installed.*To install: .*openfpgaloader"):
        programmers.load(programmers.plan(load_board("icebreaker"), FILE))


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    monkeypatch.setattr(usb, "SYSFS", tmp_path / "sysfs")
    monkeypatch.setattr(usb, "NODES", tmp_path / "nodes")

    def plug(number, serial, accessible=True, usb_id="0403:6010", product=""):
        fields = {"idVendor": usb_id[:4], "idProduct": usb_id[5:], "serial": serial, "product": product}
        fields |= {"busnum": 1, "devnum": number}
        (usb.SYSFS / f"1-{number}").mkdir(parents=True)
        for name, value in fields.items():
            (usb.SYSFS / f"1-{number}" / name).write_text(f"{value}\n")
        (usb.NODES / "001").mkdir(parents=True, exist_ok=True)
        if accessible:
            (usb.NODES / "001" / f"{number:03}").touch()

    return plug


def test_two_boards_stop_the_programmer_until_one_is_chosen(plug_in, stand_in):
    plug_in(1, "FIRST")
    plug_in(2, "SECOND")
    calls = stand_in()
    with pytest.raises(UnavailableError, match=r"FIRST.*SECOND.*--serial"):
        programmers.load(programmers.plan(load_board("icebreaker"), FILE))
    assert not calls.exists()
    programmers.load(programmers.plan(load_board("icebreaker"), FILE, serial="SECOND"))
    assert "--ftdi-serial SECOND" in calls.read_text()


def test_no_permission(plug_in, stand_in):
    plug_in(1, "FIRST", accessible=False)
    stand_in("unable to open ftdi device: -4 (usb_open() failed)", code=1)
    with pytest.raises(UnavailableError, match=r'No permission.*ATTRS\{idProduct\}=="6010".*udev'):
        programmers.load(programmers.plan(load_board("icebreaker"), FILE))


def test_failed_write_that_exits_with_zero(plug_in, stand_in):
    plug_in(1, "FIRST")
    stand_in("Verification failed at 256")
    with pytest.raises(UnavailableError, match="was not programmed"):
        programmers.load(programmers.plan(load_board("icebreaker"), FILE))


MANIFEST = "Download done.\nDFU state(7) = dfuMANIFEST, status(0) = No error condition is present\n"
GONE = "dfu-util: unable to read DFU status after completion (LIBUSB_ERROR_NO_DEVICE)"
LAST_REQUEST = "send zero sized download request: \x1b[32mDONE\x1b[0m\n"


@pytest.mark.parametrize(
    ("board", "tool", "says", "code", "loaded"),
    [
        ("orangecrab", "dfu-util", MANIFEST + GONE, 74, True),
        (
            "logicbone",
            "dfu-util",
            MANIFEST + "dfu-util: error resetting after download (LIBUSB_ERROR_IO)",
            251,
            True,
        ),
        (
            "fomu",
            "dfu-util",
            "dfu-util: Failed to retrieve language identifiers\n" + MANIFEST + "Done!",
            0,
            True,
        ),
        (
            "orangecrab",
            "dfu-util",
            "Download 40%\ndfu-util: Error during download (LIBUSB_ERROR_NO_DEVICE)",
            74,
            False,
        ),
        (
            "orangecrab",
            "dfu-util",
            "Download done.\nDFU state(10) = dfuERROR, status(7) = Bad\nDone!",
            0,
            False,
        ),
        ("orangecrab", "dfu-util", MANIFEST + "Segmentation fault", 139, False),
        ("orangecrab", "openFPGALoader", LAST_REQUEST + "Error: fail to get status -1", 0, True),
        ("orangecrab", "openFPGALoader", LAST_REQUEST + "Error: dfuERROR state", 0, False),
        ("orangecrab", "openFPGALoader", "download: failed -1 5", 0, False),
        ("ice40-hx8k", "iceprog", "cdone: low\nprogramming..\ncdone: high\nBye.", 0, True),
        ("ice40-hx8k", "iceprog", "cdone: high\nprogramming..\ncdone: low\nBye.", 0, False),
    ],
)
def test_a_load_is_judged_by_what_the_programmer_says(board, tool, says, code, loaded, plug_in, stand_in):
    stand_in(says, code, tool)
    found = load_board(board)
    alone = found.model_copy(
        update={"programmers": [each for each in found.programmers if each.tool == tool]}
    )
    plug_in(1, "FIRST", usb_id=alone.programmers[0].usb)
    if loaded:
        assert programmers.load(programmers.plan(alone, FILE)).strip() == says
    else:
        with pytest.raises(UnavailableError, match="was not programmed"):
            programmers.load(programmers.plan(alone, FILE))


def test_the_programmer_is_that_of_the_revision_which_is_plugged_in(plug_in, stand_in):
    stand_in()
    plug_in(1, "FIRST", usb_id="0403:6011")
    assert "ft4232" in programmers.plan(load_board("ecpix5-85f"), FILE).command


def test_a_blackice_is_loaded_through_its_own_serial_port_or_not_at_all(plug_in, stand_in, monkeypatch):
    calls = stand_in(tool="black-iceprog")
    ports = [SimpleNamespace(vid=0x2341, pid=0x43, device="modem", serial_number="")]
    monkeypatch.setattr(usb.list_ports, "comports", lambda: ports)
    with pytest.raises(UnavailableError, match="No BlackIce was found"):
        programmers.load(programmers.plan(load_board("blackice"), FILE))
    ports.append(SimpleNamespace(vid=0x483, pid=0x5740, device="board", serial_number=""))
    programmers.load(programmers.plan(load_board("blackice"), FILE))
    assert calls.read_text() == f"board {FILE}\n"


@pytest.mark.parametrize("arguments", [["--self-test"], [str(bundled("examples") / "blinky" / "blinky.v")]])
def test_flash_with_no_board_names_those_that_match(arguments, plug_in, capsys):
    plug_in(1, "", usb_id="046d:c077", product="Mouse")
    assert run(["flash", *arguments]) == 2
    assert "Nothing that is plugged in" in capsys.readouterr().err
    plug_in(2, "", usb_id="1209:5bf0")
    plug_in(3, "", product="iCEBreaker V1.0e")
    assert run(["flash", *arguments]) == 2
    said = " ".join(capsys.readouterr().err.split())
    assert re.search(
        r"may be fomu or fomu-hacker\..*may be icebreaker \(the same id also fits .*icestick", said
    )
    assert "ulx3s" not in said
