import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga import constraints
from paircoder_rtl.fpga.families import FAMILIES
from paircoder_rtl.fpga.families.family import Pad

FAMILY_NAMES = st.sampled_from(list(FAMILIES))
PORTS = st.from_regex(r"[a-z][a-z0-9_]{0,6}(\[[0-9]\])?", fullmatch=True)
PADS = st.builds(Pad, st.from_regex(r"[A-Z]?[0-9]{1,2}", fullmatch=True), st.sampled_from([None, "up"]))
WORDS = [
    "set_io",
    "-pullup",
    "yes",
    "a",
    "1",
    "\n",
    ";",
    '"',
    "LOCATE",
    "COMP",
    "SITE",
    "FREQUENCY",
    "PORT",
    "MHZ",
    "#",
]


def read(folder, family, content: bytes):
    path = folder / f"my pins{FAMILIES[family].constraints_suffix.upper()}"
    path.write_bytes(content)
    return constraints.read(path, FAMILIES[family])


@settings(derandomize=True, max_examples=30, deadline=None)
@given(FAMILY_NAMES, st.dictionaries(PORTS, PADS, min_size=1, max_size=4))
def test_what_is_written_reads_back_however_it_is_saved(tmp_path_factory, family, pads):
    text = constraints.render(FAMILIES[family], pads, {"clk": 12.5}).replace(" ", " \t").replace("\n", "\r\n")
    found = read(tmp_path_factory.getbasetemp(), family, b"\xef\xbb\xbf# 5 \xb5s\r\n" + text.encode())
    assert {port: Pad(pad.site, pad.pull) for port, pad in found.pads.items()} == pads
    assert found.clocks == ({} if family == "gowin" else {"clk": 12.5})  # a .cst holds no clock


@settings(derandomize=True, max_examples=100, deadline=None)
@given(FAMILY_NAMES, st.lists(st.sampled_from(WORDS), max_size=12))
def test_any_text_is_read_or_refused(tmp_path_factory, family, words):
    with contextlib.suppress(InputError):
        assert read(tmp_path_factory.getbasetemp(), family, " ".join(words).encode()).pads


def test_lpf_as_vendors_write_it(tmp_path):
    text = b"""BLOCK RESETPATHS;
        SYSCONFIG CONFIG_IOVOLTAGE=3.3;
        iobuf allports io_type=LVCMOS25;
        locate comp "btn[0]"
            site "d6";  // power
        IOBUF PORT "btn[0]" PULLMODE=UP DRIVE = 4;
        FREQUENCY PORT "clk" 25000000.0 HZ;"""
    found = read(tmp_path, "ecp5", text)
    assert found.pads == {"btn[0]": Pad("D6", "up", {"IO_TYPE": "LVCMOS25", "PULLMODE": "UP", "DRIVE": "4"})}
    assert (found.clocks, found.ignored) == ({"clk": 25}, ("SYSCONFIG CONFIG_IOVOLTAGE=3.3",))


@pytest.mark.parametrize(
    ("family", "text", "said"),
    [
        ("ice40", "set_io a 1\nset_io a 2", ":2: a is placed on two pins"),
        ("ice40", "\nset_io a", ":2: 'set_io a' is not"),
        ("ice40", "# nothing", "places no pin"),
        ("ecp5", '\nLOCATE COMP "a" SITE "B2"\nLOCATE COMP "b" SITE "B3";', ":2: .* semicolon"),
    ],
)
def test_faults_are_named_by_line(tmp_path, family, text, said):
    with pytest.raises(InputError, match=said):
        read(tmp_path, family, text.encode())
