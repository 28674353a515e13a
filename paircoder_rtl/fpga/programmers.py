"""The command that loads a bitstream into a board, and the remedy when it cannot."""

import contextlib
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.fpga import usb
from paircoder_rtl.fpga.boards import Board, Memory, Programmer, board_files, load_board
from paircoder_rtl.toolchain import progress
from paircoder_rtl.toolchain.catalog import ProgramSpec
from paircoder_rtl.toolchain.remedies import pip_line, system_line, which
from paircoder_rtl.verdict import clip

INSTALL = {
    "openFPGALoader": system_line("openfpgaloader", brew="openfpgaloader"),
    "iceprog": system_line("fpga-icestorm", brew="icestorm"),
    "icesprog": "build it from tools/src of github.com/wuxx/icesugar",
    "tinyprog": pip_line("tinyprog"),
    "dfu-util": system_line("dfu-util", brew="dfu-util"),
    "iCEburn": "install it from github.com/davidcarne/iceBurn",
    "black-iceprog": pip_line("blackiceprog"),
}
_SECONDS = 600
_NO_PORT = "PORT"
"""In a command, for the serial port of a board that is not plugged in."""

# openFPGALoader: unable to open ftdi device: -4 (usb_open() failed)
# dfu-util: Cannot open DFU device 1209:5af0 found on devnum 7 (LIBUSB_ERROR_ACCESS)
_DENIED = re.compile(
    r"(?i)usb_open\(\) failed|inappropriate permissions|LIBUSB_ERROR_ACCESS|permission denied"
)
# openFPGALoader: unable to open ftdi device: -3 (device not found)
# iceprog: Can't find iCE FTDI USB device (vendor_id 0x0403, device_id 0x6010 or 0x6014).
# tinyprog: No port was specified and no active bootloaders found.
_ABSENT = re.compile(r"(?i)device not found|can't find iCE|no DFU c|no active bootloaders|iCELink open fail")
# On iCE40, openFPGALoader exits with 0 after "Verification failed at 256" or "Wait for CDONE Fail".
_FAILED = re.compile(r"(?i)\bfail(ed)?\b")
# A bootloader that has all the data may start the design at once, and so leave the bus without an answer.
#   Download done.
#   DFU state(7) = dfuMANIFEST, status(0) = No error condition is present
#   dfu-util: unable to read DFU status after completion (LIBUSB_ERROR_NO_DEVICE)
# openFPGALoader, after its last request: Error: fail to get status -1
_ALL_SENT = re.compile(r"Download done\.|send zero sized download request: \S*DONE")
_LEFT_THE_BUS = re.compile(
    r"unable to read DFU status after completion|error resetting after download|fail to get status"
)
_DFU_ERROR = re.compile(r"dfuERROR|status\([1-9]")


@dataclass(frozen=True)
class Plan:
    board: Board
    programmer: Programmer
    memory: Memory
    serial: str | None
    command: tuple[str, ...]

    @property
    def notice(self) -> str:
        """What to tell the user before loading."""
        if self.memory == "sram":
            return f"This loads the SRAM of the {self.board.title}: the design is gone at power-off."
        return f"This writes the flash of the {self.board.title}, and replaces the design that it boots."


def plan(board: Board, bitstream: Path, *, write_flash: bool = False, serial: str | None = None) -> Plan:
    """SRAM where the board can, by the first of its programmers that is installed. Nothing is run."""
    sram = not write_flash and any("sram" in programmer.memories for programmer in board.programmers)
    memory: Memory = "sram" if sram else "flash"
    able = [programmer for programmer in board.programmers if memory in programmer.memories]
    if not able:
        raise InputError(f"The board file of {board.name} has no [[programmers]] entry that writes {memory}.")
    # A board's revisions may differ in their USB chip.
    programmer = min(able, key=lambda each: (not shutil.which(_executable(each)), not usb.attached(each.usb)))
    command = (_executable(programmer), *programmer.options, *_arguments(programmer, memory, serial))
    return Plan(board, programmer, memory, serial, (*command, str(bitstream.absolute())))


def ask_for_board() -> str:
    """For a user who named none: the boards whose programmer has the USB id of something plugged in."""
    boards = []
    for name in board_files():
        with contextlib.suppress(InputError):
            boards.append(load_board(name))
    found = []
    for device in usb.devices():
        matching = [board for board in boards if any(each.usb == device.id for each in board.programmers)]
        # Many boards share one FTDI chip, and some put their own name in it.
        called = re.findall(r"[a-z0-9]+", device.product.lower())
        likely = [board.name for board in matching if board.name.partition("-")[0] in called]
        others = [board.name for board in matching if board.name not in likely]
        if matching:
            names = " or ".join(likely or others)
            names += f" (the same id also fits {', '.join(others)})" * bool(likely and others)
            found.append(
                f"{device.product or 'A device'} (USB id {device.id}) is plugged in, and may be {names}."
            )
    seen = " ".join(dict.fromkeys(found)) or "Nothing that is plugged in has the USB id of a known board."
    return f"{seen} `paircoder-rtl boards` lists the boards."


def _override(programmer: Programmer) -> str:
    return ProgramSpec(programmer.tool, "programming").override


def _executable(programmer: Programmer) -> str:
    tool = programmer.tool
    return os.environ.get(_override(programmer)) or (tool if shutil.which(tool) else which(tool) or tool)


def _arguments(programmer: Programmer, memory: Memory, serial: str | None) -> list[str]:
    """Those that come just before the bitstream's path."""
    vendor, product = programmer.usb.split(":")
    match programmer.tool:
        case "openFPGALoader" if vendor == "0403":
            choice = ["--ftdi-serial", serial] if serial else []
            return [*choice, *(["-m"] if memory == "sram" else ["-f", "--verify"])]
        case "iceprog":
            device = f"s:0x{vendor}:0x{product}:{serial}" if serial else f"i:0x{vendor}:0x{product}"
            return ["-d", device, *(["-S"] if memory == "sram" else [])]
        case "dfu-util":
            return ["-d", programmer.usb, *(["-S", serial] if serial else []), "-D"]
        case "black-iceprog":
            ports = usb.serial_ports([programmer.usb])
            return [next((port.device for port in ports if serial in (None, port.serial_number)), _NO_PORT)]
        case _ if serial:
            raise InputError(
                f"{programmer.tool} cannot choose this board by --serial. Unplug the other boards."
            )
        case "openFPGALoader":
            return ["-m" if memory == "sram" else "-f"]
        case "tinyprog":
            return ["-p"]
        case "icesprog":
            return ["-w"]
        case "iCEburn":
            return ["-evw"]


def load(plan: Plan) -> str:
    """Run the programmer, outside the sandbox since it needs USB, and return what it printed."""
    programmer = plan.programmer
    if not shutil.which(plan.command[0]):
        raise UnavailableError(
            f"The programmer {plan.command[0]} is not installed, or neither on PATH nor in "
            f"{_override(programmer)}. To install: {INSTALL[programmer.tool]}"
        )
    devices = [device for device in usb.attached(programmer.usb) if plan.serial in (None, device.serial)]
    if len(devices) > 1:
        seen = "; ".join(f"{device.product} (serial {device.serial or 'unset'})" for device in devices)
        raise UnavailableError(
            f"{len(devices)} devices have the USB id {programmer.usb}: {seen}. Nothing was written. "
            "Unplug the others, or choose one with --serial."
        )
    if plan.command[-2] == _NO_PORT:
        raise UnavailableError(_absent(plan))
    try:
        with progress.working("loading the board", like=plan.command[:-1]):
            done = subprocess.run(
                plan.command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                timeout=_SECONDS,
            )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UnavailableError(
            f"{programmer.tool} did not finish: {error}. Replug the board and retry."
        ) from None
    if not _loaded(plan, done.returncode, done.stdout.replace(plan.command[-1], "")):
        raise UnavailableError(_diagnosis(plan, devices, done.stdout))
    return done.stdout


def _loaded(plan: Plan, exit_code: int, output: str) -> bool:
    """No programmer's exit code is the whole truth, in either direction."""
    if sent := _ALL_SENT.search(output):
        after = output[sent.end() :]
        return not _DFU_ERROR.search(after) and (exit_code == 0 or bool(_LEFT_THE_BUS.search(after)))
    if plan.programmer.tool == "iceprog" and plan.memory == "sram":
        # SRAM is not read back, so only the FPGA's CDONE pin says that it took the bitstream.
        return exit_code == 0 and re.findall(r"cdone: (\w+)", output)[-1:] != ["low"]
    return exit_code == 0 and not _FAILED.search(output)


def _absent(plan: Plan) -> str:
    which = f"USB id {plan.programmer.usb}" + (f", serial {plan.serial}" if plan.serial else "")
    return f"No {plan.board.title} was found ({which}). {plan.board.connect}"


def _diagnosis(plan: Plan, devices: list[usb.Device], output: str) -> str:
    programmer = plan.programmer
    said = f"{programmer.tool} said: {clip(' '.join(output.split()), 400)}"
    if _DENIED.search(output) or any(not device.accessible for device in devices):
        vendor, product = programmer.usb.split(":")
        rule = f'ATTRS{{idVendor}}=="{vendor}", ATTRS{{idProduct}}=="{product}", MODE="0660", TAG+="uaccess"'
        return (
            f"No permission to open the {plan.board.title}. Put the line {rule} in "
            f"/etc/udev/rules.d/60-fpga.rules, run `sudo udevadm control --reload` and replug it. {said}"
        )
    if _ABSENT.search(output) or (usb.SYSFS.is_dir() and not devices):
        return f"{_absent(plan)} {said}"
    return (
        f"The {plan.board.title} was not programmed. Close any program that holds its USB port, replug it "
        f"and retry. {said} {plan.board.note}".strip()
    )
