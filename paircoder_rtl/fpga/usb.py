"""The USB devices that Linux lists in sysfs. Elsewhere only those with a serial port can be seen."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

SYSFS = Path("/sys/bus/usb/devices")
NODES = Path("/dev/bus/usb")


@dataclass(frozen=True)
class Device:
    id: str
    """`vendor:product`"""
    serial: str
    product: str
    node: Path

    @property
    def accessible(self) -> bool:
        return os.access(self.node, os.R_OK | os.W_OK)


def devices() -> list[Device]:
    if not SYSFS.is_dir():
        ports = (port for port in list_ports.comports() if port.vid)
        return [Device(_id(p), p.serial_number or "", p.product or "", Path(p.device)) for p in ports]
    return [
        Device(
            f"{_field(entry, 'idVendor')}:{_field(entry, 'idProduct')}",
            _field(entry, "serial"),
            _field(entry, "product"),
            NODES / _field(entry, "busnum").zfill(3) / _field(entry, "devnum").zfill(3),
        )
        for entry in sorted(SYSFS.glob("*"))
    ]


def attached(usb_id: str) -> list[Device]:
    """The devices with this id. None but on Linux: a list of ports has a two-channel chip twice."""
    return [device for device in devices() if device.id == usb_id] if SYSFS.is_dir() else []


def serial_ports(usb_ids: Collection[str]) -> list[ListPortInfo]:
    return [port for port in list_ports.comports() if _id(port) in usb_ids]


def _id(port: ListPortInfo) -> str:
    return f"{port.vid or 0:04x}:{port.pid or 0:04x}"


def _field(entry: Path, name: str) -> str:
    try:
        return (entry / name).read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return ""
