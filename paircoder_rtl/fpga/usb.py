"""The USB devices that Linux lists in sysfs. Elsewhere the list is empty and the programmer has to tell."""

import os
from dataclasses import dataclass
from pathlib import Path

SYSFS = Path("/sys/bus/usb/devices")
NODES = Path("/dev/bus/usb")


@dataclass(frozen=True)
class Device:
    serial: str
    product: str
    node: Path

    @property
    def accessible(self) -> bool:
        return os.access(self.node, os.R_OK | os.W_OK)


def attached(usb_id: str) -> list[Device]:
    """The devices with this `vendor:product` id."""
    return [
        Device(
            _field(entry, "serial"),
            _field(entry, "product"),
            NODES / _field(entry, "busnum").zfill(3) / _field(entry, "devnum").zfill(3),
        )
        for entry in sorted(SYSFS.glob("*"))
        if f"{_field(entry, 'idVendor')}:{_field(entry, 'idProduct')}" == usb_id
    ]


def _field(entry: Path, name: str) -> str:
    try:
        return (entry / name).read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return ""
