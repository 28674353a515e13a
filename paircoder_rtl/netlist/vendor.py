"""What the names of vendor cells and their pins say of clocks and pads. A new family adds its names here."""

import re

FLIP_FLOPS = re.compile(r"SB_DFF.*|TRELLIS_FF|DFFN?[SRPC]?E?")
CLOCK_PINS = re.compile(r"CLK[AB0-3RW]?|(RD|WR)_CLK|[RW]CLKN?|CLOCK|(IN|OUT)PUT_CLK|WCK|[SE]CLK")
CLOCK_MAKERS = re.compile(r"SB_PLL40.*|SB_[HL]FOSC|EHXPLLL|OSCG|CLKDIVF?|rPLL|PLLVR|OSC")
REFERENCE_PINS = ("REFERENCECLK", "PACKAGEPIN", "CLKI", "CLKIN", "HCLKIN")
"""The pins at which a clock maker takes its reference."""
CLOCK_BUFFERS = {
    "SB_GB": "USER_SIGNAL_TO_GLOBAL_BUFFER",
    "DCCA": "CLKI",
    "CLKDIVF": "CLKI",
    "CLKDIV": "HCLKIN",
    "BUFG": "I",
}
"""Cells whose output stays in the domain of this pin."""
FALLING_EDGE = re.compile(r"(SB_)?DFFN.*")
PAD_PINS = {
    re.compile(r"SB_(GB_)?IO.*|SB_PLL40.*PAD"): ("PACKAGE_PIN", "PACKAGEPIN"),
    re.compile(r"SB_RGBA?_DRV"): ("RGB0", "RGB1", "RGB2"),
    re.compile(r"TRELLIS_IO|BB(P[UD])?"): ("B",),
    re.compile(r"IB(P[UD])?"): ("I",),
    re.compile(r"OBZ?(P[UD])?"): ("O",),
    re.compile(r"([TE]LVDS_)?IBUF"): ("I", "IB"),
    re.compile(r"([TE]LVDS_)?[OT]BUF"): ("O", "OB"),
    re.compile(r"([TE]LVDS_)?IOBUF"): ("IO", "IOB"),
    re.compile(r"ODDR.*"): ("Q", "Q0"),
    re.compile(r"IDDR.*"): ("D",),
    re.compile(r"DELAY[FG]"): ("A", "Z"),
}
"""Primitives that sit in an I/O cell, and those of their pins that must go straight to a port."""
