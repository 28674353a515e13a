"""The FPGA families that the open tools can place and route. A new one is a file here, and its entry."""

from importlib import import_module

from paircoder_rtl.fpga.families.family import Family

FAMILIES: dict[str, Family] = {
    name: import_module(f"{__name__}.{name}").FAMILY for name in ("ice40", "ecp5", "gowin")
}
FAMILY_OF_PART = {part: family for family in FAMILIES.values() for part in family.parts}
ROOMIEST = FAMILIES["ecp5"]
"""For timing a design that names no board."""
MOST_READABLE = FAMILIES["ice40"]
"""For a virtual board: its bitstream can be read back."""
