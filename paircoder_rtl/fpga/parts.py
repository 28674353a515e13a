"""The FPGAs that the open tools can place and route, and what each tool calls them."""

from dataclasses import dataclass
from typing import Literal

Family = Literal["ice40", "ecp5"]


@dataclass(frozen=True)
class Part:
    name: str
    family: Family
    device: str
    """nextpnr's flag for it, without the dashes."""

    @property
    def is_ultraplus(self) -> bool:
        return self.device.startswith("up")


_ICE40 = ("LP384", "LP1K", "LP4K", "LP8K", "HX1K", "HX4K", "HX8K", "UP3K", "UP5K")
_ECP5 = {
    "LFE5U": ("", (12, 25, 45, 85)),
    "LFE5UM": ("um-", (25, 45, 85)),
    "LFE5UM5G": ("um5g-", (25, 45, 85)),
}

PARTS = {
    part.name.lower(): part
    for part in (
        *(Part(f"iCE40{size}", "ice40", size.lower()) for size in _ICE40),
        *(
            Part(f"{line}-{size}F", "ecp5", f"{prefix}{size}k")
            for line, (prefix, sizes) in _ECP5.items()
            for size in sizes
        ),
    )
}

# Lattice's ordering codes, which a board's maker quotes, to nextpnr's package names.
_ECP5_PACKAGES = {"BG": "CABGA", "MG": "CSFBGA", "TG": "TQFP"}


def nextpnr_package(family: Family, package: str) -> str:
    if family == "ice40":
        return package.lower()
    package = package.upper()
    return _ECP5_PACKAGES.get(package[:2], package[:2]) + package[2:]
