"""The host code against the real gateware, over a pseudo-terminal."""

import random
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paircoder_rtl.fpga.harness import gateware, protocol, virtual
from paircoder_rtl.fpga.harness.link import Line, Link, LinkError, Mismatch, open_port
from paircoder_rtl.fpga.harness.protocol import Layout, Vector
from tests.fpga.harness.support import (
    ACCUMULATOR,
    IDENTIFIER,
    accumulator_vectors,
    harness_verilog,
    powered,
    subject_of,
)

LAYOUT = Layout(8, 8)


@pytest.fixture(scope="module")
def harnesses(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harness")
    dut = subject_of(ACCUMULATOR, folder)
    return {
        "stepped": harness_verilog(dut, folder, pace=3),
        "burst": harness_verilog(dut, folder, pace=1),
    }


class Cable:
    """Passes each direction's bytes through a function."""

    def __init__(self, port, to_chip=bytes, to_host=bytes):
        self.port, self.to_chip, self.to_host = port, to_chip, to_host

    def write(self, data):
        self.port.write(self.to_chip(data))

    def read(self, size):
        return self.to_host(self.port.read(size))


def through(line, **faults):
    return Line(Cable(line.port, **faults), line.baud, line.latency, line.now)


def noise(seed, one_in):
    """Drops, corrupts or doubles about one byte in `one_in`."""
    chance = random.Random(seed)

    def spoil(data):
        spoiled = bytearray()
        for byte in data:
            faults = [[], [byte ^ 1 << chance.randrange(8)], [byte, byte]]
            spoiled += bytes(chance.choice(faults) if chance.randrange(one_in) == 0 else [byte])
        return bytes(spoiled)

    return spoil


@pytest.mark.parametrize("mode", ["stepped", "burst"])
def test_the_first_wrong_step_comes_back_with_the_chips_outputs(harnesses, mode, tmp_path):
    vectors = accumulator_vectors(280)
    right = vectors[270].expected
    vectors[20] = vectors[20]._replace(expected=vectors[20].expected ^ 0x80, mask=0x7F)
    for index in (270, 275):
        vectors[index] = vectors[index]._replace(expected=vectors[index].expected ^ 4)
    with powered(harnesses[mode], tmp_path) as line:
        assert Link(line, LAYOUT, IDENTIFIER).run(vectors) == Mismatch(270, right, vectors[270])


@pytest.mark.parametrize("mode", ["stepped", "burst"])
def test_every_step_of_a_run_is_compared(harnesses, mode, tmp_path):
    below_200 = Vector(inputs=1, expected=0, mask=0x80, tick=True, times=200)
    with powered(harnesses[mode], tmp_path) as line:
        assert Link(line, LAYOUT, IDENTIFIER).run([below_200]) == Mismatch(128, 128, below_200)


@pytest.mark.slow
def test_a_run_longer_than_one_vector_holds_takes_a_few_bytes(harnesses, tmp_path):
    cycles = protocol.LONGEST_RUN + 77
    vectors = [Vector(1, 0, 0, tick=True, times=cycles), Vector(0, cycles % 256, 0xFF, tick=False)]
    assert len(LAYOUT.pack(vectors)) == 18
    with powered(harnesses["burst"], tmp_path) as line:
        assert Link(line, LAYOUT, IDENTIFIER).run(vectors) is None


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["stepped", "burst"])
def test_a_noisy_cable_costs_retries_and_nothing_else(harnesses, mode, tmp_path):
    with powered(harnesses[mode], tmp_path) as line:
        link = Link(through(line, to_chip=noise(1, 200), to_host=noise(2, 100)), LAYOUT, IDENTIFIER)
        assert link.run(accumulator_vectors(500)) is None
    assert link.retries > 0


@pytest.mark.slow
def test_a_full_buffer_holds_the_host_back(harnesses, tmp_path):
    wait = Vector(0, 0, 0xFF, tick=True, times=20_000)
    vectors = [wait, *accumulator_vectors(450)]
    assert len(LAYOUT.pack(vectors)) > protocol.BUFFER_BYTES
    with powered(harnesses["stepped"], tmp_path) as line:
        assert Link(line, LAYOUT, IDENTIFIER).run(vectors) is None


@pytest.mark.slow
def test_the_divider_of_a_real_board(tmp_path):
    verilog = harness_verilog(subject_of(ACCUMULATOR, tmp_path), tmp_path, pace=1, divider=104)
    with powered(verilog, tmp_path, divider=104) as line:
        assert Link(line, LAYOUT, IDENTIFIER).run(accumulator_vectors(5)) is None


def test_a_frame_that_arrives_twice_is_applied_once(harnesses, tmp_path):
    with powered(harnesses["stepped"], tmp_path) as line:
        link = Link(through(line, to_chip=lambda frame: frame * 2), LAYOUT, IDENTIFIER)
        assert link.run(accumulator_vectors(100)) is None


def test_the_harness_of_another_design_is_named_as_stale(harnesses, tmp_path):
    with powered(harnesses["stepped"], tmp_path) as line, pytest.raises(LinkError, match="stale bitstream"):
        Link(line, LAYOUT, IDENTIFIER + 1).run(accumulator_vectors(5))


def test_a_board_that_was_not_loaded_again_is_refused(harnesses, tmp_path):
    with powered(harnesses["stepped"], tmp_path) as line:
        assert Link(line, LAYOUT, IDENTIFIER).run(accumulator_vectors(5)) is None
        with pytest.raises(LinkError, match="already run vectors"):
            Link(line, LAYOUT, IDENTIFIER).run(accumulator_vectors(5))


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ({"to_host": lambda data: b""}, "answered nothing"),
        ({"to_host": lambda data: bytes(byte ^ 0x55 for byte in data)}, "answered only noise"),
        ({"to_chip": lambda frame: frame if len(frame) < 12 else b""}, "no progress"),
    ],
)
def test_a_dead_link_is_given_up_with_its_cause(harnesses, faults, message, tmp_path):
    with powered(harnesses["stepped"], tmp_path) as line, pytest.raises(LinkError, match=message):
        Link(through(line, **faults), LAYOUT, IDENTIFIER).run(accumulator_vectors(5))


def test_a_harness_that_compares_nothing_is_no_pass(harnesses, tmp_path):
    blind = harnesses["stepped"].replace("failed <= ", "failed <= 1'b0 & ")
    assert blind != harnesses["stepped"]
    with powered(blind, tmp_path) as line, pytest.raises(LinkError, match="wrong on purpose"):
        Link(line, LAYOUT, IDENTIFIER).run(accumulator_vectors(5))


def test_a_port_that_fails_in_use_is_link_trouble():
    class Unplugged:
        def write(self, data):
            raise OSError("Input/output error")

    with pytest.raises(LinkError, match="Check the cable"):
        Link(Line(Unplugged(), 115_200, now=time.monotonic), LAYOUT, IDENTIFIER).run(accumulator_vectors(1))


def test_a_missing_port_gets_its_remedy(tmp_path):
    with pytest.raises(LinkError, match="Plug the board in"):
        open_port(str(tmp_path / "ttyUSB9"))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from(b"\x7e\x7d\x5e\x5d\x00"), max_size=12).map(bytes),
    st.binary(max_size=8),
    st.data(),
)
def test_a_frame_survives_any_cut_and_any_noise_before_it(payload, garbage, data):
    wire = garbage + protocol.frame(0x7D7E, payload)
    cut = data.draw(st.integers(0, len(wire)))
    deframer = protocol.Deframer()
    assert [*deframer.feed(wire[:cut]), *deframer.feed(wire[cut:])] == [b"\x7e\x7d" + payload]


@pytest.mark.slow
@pytest.mark.parametrize(("mhz", "on_verilator"), [(60, False), (330, True)])
def test_bursts_on_a_plls_clock_lose_no_vector_and_no_failure(tmp_path, mhz, on_verilator):
    """The wrong vector is the last, where a failure that crossed too late would be lost."""
    verilog = harness_verilog(subject_of(ACCUMULATOR, tmp_path), tmp_path, pace=1, mhz=mhz)
    made = virtual.compiled(verilog, gateware.TOP, tmp_path, virtual.DIVIDER, 600) if on_verilator else None
    assert bool(made) == on_verilator
    *vectors, last = accumulator_vectors(259)
    vectors.append(last._replace(inputs=0, times=40))
    for final, expected in [(last, None), (last._replace(expected=last.expected ^ 4), 298)]:
        with virtual.virtual_board(verilog, gateware.TOP, tmp_path, 12, virtual.DIVIDER, 600, made) as line:
            found = Link(line, LAYOUT, IDENTIFIER).run([*vectors, final])
        assert found == (expected and Mismatch(expected, last.expected, final))
