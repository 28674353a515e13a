"""Which ports make which bus."""

import random

import pytest

from paircoder_rtl.design.buses import buses
from paircoder_rtl.design.model import Port
from paircoder_rtl.errors import InputError

ASKS = "awvalid awaddr:4 wvalid wdata:32 bready arvalid araddr:4 rready"
ANSWERS = "awready wready bvalid arready rvalid rdata:32"


def ports(inputs, outputs, spelled="{}"):
    return [
        Port(name=spelled.format(name), direction=direction, width=int(width or 1))
        for direction, words in (("input", inputs), ("output", outputs))
        for name, _, width in (word.partition(":") for word in words.split())
    ]


def seen(given, **named):
    return [
        f"{it.name} {it.kind} {'master' if it.is_master else 'slave'}" for it in buses(given, named).buses
    ]


SHAPES = [
    (ports(ASKS, ANSWERS, "s_axi_{}"), ["s_axi axi-lite slave"]),
    (ports(ANSWERS.upper(), ASKS.upper(), "M00_AXI_{}"), ["m00_axi axi-lite master"]),
    (ports(ASKS + " awlen:8", ANSWERS), ["axi axi slave"]),
    (ports(ASKS, ANSWERS + " rlast", "mem_{}"), ["mem axi slave"]),
    (ports("ar_valid ar_addr:4 r_ready", "ar_ready r_valid r_data:8"), ["axi axi-lite slave"]),
    (ports("tvalid:2 tdata:16", "tready:2", "s_{}"), ["s[0] axi-stream slave", "s[1] axi-stream slave"]),
    (ports("i_tvalid i_tready", "o_tvalid o_tready"), ["_slave axi-stream slave", "axi-stream master"]),
    (ports("cyc_i stb_i we_i dat_i:8", "ack_o dat_o:8", "wb_{}"), ["wb wishbone slave"]),
    (ports("i_wb_ack i_wb_stall", "o_wb_cyc o_wb_stb"), ["wb wishbone-pipelined master"]),
    (ports("PSEL PENABLE PADDR:4", "PREADY"), ["apb apb slave"]),
    (ports("inValid inData:8", "inReady"), ["valid-ready slave"]),
    (ports("outvalid", "outready"), ["out valid-ready slave"]),
    (ports("tvalid tready tdata:8", "count:8"), []),
    (ports("valid data:8 cycle", "done"), []),
]  # fmt: skip


@pytest.mark.parametrize(("given", "expected"), SHAPES)
def test_names_and_directions_make_a_bus(given, expected):
    found = seen(given)
    assert len(found) == len(expected)
    assert all(map(str.endswith, found, expected))


def test_the_order_of_the_ports_does_not_matter():
    given = [*SHAPES[0][0], *SHAPES[1][0], *SHAPES[5][0], *SHAPES[7][0], *SHAPES[9][0]]
    expected, shuffler = sorted(seen(given)), random.Random(1)
    assert len(expected) == 6
    for _ in range(20):
        assert sorted(seen(shuffler.sample(given, len(given)))) == expected


def test_a_user_names_confirms_and_disowns():
    given = ports("go word:8 cmd_valid s_tvalid cyc stb", "take cmd_ready s_tready ack")
    named = {"feed": "axi-stream, tvalid=go, tready=take, tdata=word", "cmd": "valid-ready", "s*": "none"}
    found = buses(given, named | {"wishbone": "wishbone-pipelined", "gone": "apb"})
    assert [(it.name, it.kind, it.is_guess) for it in found.buses] == [
        ("feed", "axi-stream", False),
        ("wishbone", "wishbone-pipelined", False),
        ("cmd", "valid-ready", False),
    ]
    assert found.unused == ["gone"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("spi", "of no kind `spi`"),
        ("apb", "are named as those of axi-stream"),
        ("axi-stream,valid=go", "has `valid`"),
        ("axi-stream,tvalid=go,tready=tak", "`tak`, which is no port"),
        ("axi-stream,tvalid=go,tready=s_tvalid", "would have to be an output"),
        ("wishbone,cyc=go", "needs ports for cyc stb ack"),
    ],
)
def test_a_wrong_entry_is_refused(entry, message):
    with pytest.raises(InputError, match=message):
        buses(ports("go s_tvalid", "take s_tready"), {"s": entry})
