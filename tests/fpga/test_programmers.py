import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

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
        if programmer.tool in ("icesprog", "tinyprog"):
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
            with pytest.raises(UnavailableError, match=f"No {board.title} was found"):
                programmers.load(plan)


def test_no_programmer(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UnavailableError, match="not installed: apt install openfpgaloader"):
        programmers.load(programmers.plan(load_board("icebreaker"), FILE))


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    monkeypatch.setattr(usb, "SYSFS", tmp_path / "sysfs")
    monkeypatch.setattr(usb, "NODES", tmp_path / "nodes")

    def plug(number, serial, accessible=True):
        fields = {"idVendor": "0403", "idProduct": "6010", "serial": serial, "busnum": 1, "devnum": number}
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
