# Amaranth has no type information.
# mypy: disable-error-code="import-untyped, misc, no-any-return"
"""Gateware for the chip's end of the link: a UART, and frames in and out."""

from collections.abc import Sequence

from amaranth.hdl import Array, Cat, Const, Elaboratable, Module, Mux, Signal, Value
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.memory import Memory

from paircoder_rtl.fpga.harness.protocol import (
    BITS_PER_BYTE,
    BUFFER_BYTES,
    CRC_BYTES,
    ESCAPE,
    ESCAPE_BIT,
    FLAG,
    OFFSET_BYTES,
    ROOM_UNIT,
)


class UartReceiver(Elaboratable):
    def __init__(self, divider: int) -> None:
        self.divider = divider
        self.line = Signal(init=1)
        self.data = Signal(8)
        self.valid = Signal()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        line = Signal()
        m.submodules += FFSynchronizer(self.line, line, init=1)
        timer = Signal(range(self.divider))
        bits_left = Signal(range(BITS_PER_BYTE + 1))

        m.d.sync += self.valid.eq(0)
        with m.If(bits_left == 0), m.If(~line):
            m.d.sync += [bits_left.eq(BITS_PER_BYTE), timer.eq(self.divider // 2 - 1)]
        with m.Elif(timer != 0):
            m.d.sync += timer.eq(timer - 1)
        with m.Else():
            m.d.sync += [bits_left.eq(bits_left - 1), timer.eq(self.divider - 1)]
            with m.If((bits_left == BITS_PER_BYTE) & line):  # a spike, not a start bit
                m.d.sync += bits_left.eq(0)
            with m.Elif(bits_left == 1):
                m.d.sync += self.valid.eq(line)
            with m.Else():
                m.d.sync += self.data.eq(Cat(self.data[1:], line))
        return m


class UartTransmitter(Elaboratable):
    def __init__(self, divider: int) -> None:
        self.divider = divider
        self.line = Signal(init=1)
        self.data = Signal(8)
        self.valid = Signal()
        self.ready = Signal()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        timer = Signal(range(self.divider))
        bits_left = Signal(range(BITS_PER_BYTE + 1))
        shifter = Signal(8)

        m.d.comb += self.ready.eq(bits_left == 0)
        with m.If(self.ready), m.If(self.valid):
            m.d.sync += [self.line.eq(0), shifter.eq(self.data)]
            m.d.sync += [bits_left.eq(BITS_PER_BYTE), timer.eq(self.divider - 1)]
        with m.Elif(timer != 0):
            m.d.sync += timer.eq(timer - 1)
        with m.Else():
            m.d.sync += Cat(self.line, shifter).eq(Cat(shifter, 1))
            m.d.sync += [bits_left.eq(bits_left - 1), timer.eq(self.divider - 1)]
        return m


class FrameReceiver(Elaboratable):
    """Keeps a frame's payload in a ring buffer, and lets it out only once the whole frame proved sound."""

    def __init__(self, uart: UartReceiver) -> None:
        self.uart = uart
        self.data = Signal(8)
        self.valid = Signal()
        self.ready = Signal()
        self.received = Signal(8 * OFFSET_BYTES)
        self.room = Signal(8)
        self.empty = Signal()
        self.heard = Signal()
        """A frame with a good checksum ended, whether or not it was taken."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.uart = uart = self.uart
        m.submodules.crc = crc = CRC32_ISO_HDLC(data_width=8).create()
        m.submodules.ring = ring = Memory(shape=8, depth=BUFFER_BYTES, init=[])
        write, read = ring.write_port(), ring.read_port()
        write_at = Signal(range(2 * BUFFER_BYTES))
        read_at = Signal.like(write_at)
        whole_to = self.received[: len(write_at)]
        length = Signal(range(OFFSET_BYTES + CRC_BYTES + 1))
        escaped, unwanted, arrived, ended, full = (Signal() for _ in range(5))
        byte = Signal(8)

        m.d.sync += [arrived.eq(0), ended.eq(0), self.heard.eq(0)]
        with m.If(uart.valid):
            m.d.sync += byte.eq(uart.data ^ Mux(escaped, ESCAPE_BIT, 0))
            m.d.sync += [escaped.eq(uart.data == ESCAPE), ended.eq(uart.data == FLAG)]
            m.d.sync += arrived.eq((uart.data != ESCAPE) & (uart.data != FLAG))

        m.d.comb += [crc.data.eq(byte), crc.valid.eq(arrived), crc.start.eq(ended)]
        m.d.comb += [write.addr.eq(write_at), write.data.eq(byte)]
        m.d.sync += full.eq((write_at ^ read_at) == BUFFER_BYTES)
        long_enough = length == OFFSET_BYTES + CRC_BYTES
        with m.If(arrived):
            m.d.sync += length.eq(length + ~long_enough)
            with m.If(length < OFFSET_BYTES):
                m.d.sync += unwanted.eq(unwanted | (byte != self.received.word_select(length[0], 8)))
            with m.Elif(full):
                m.d.sync += unwanted.eq(1)
            with m.Else():
                m.d.comb += write.en.eq(1)
                m.d.sync += write_at.eq(write_at + 1)

        # The checksum was written behind the payload; the next frame overwrites it.
        payload_end = (write_at - CRC_BYTES)[: len(write_at)]
        with m.If(ended):
            sound = crc.match_detected & long_enough
            m.d.sync += [self.heard.eq(sound), length.eq(0), unwanted.eq(0)]
            with m.If(sound & ~unwanted):
                laps = self.received[len(write_at) :] + (whole_to[-1] & ~payload_end[-1])
                m.d.sync += self.received.eq(Cat(payload_end, laps))
        with m.If(length == 0):
            m.d.sync += write_at.eq(whole_to)

        # Never reading while writing spares the logic that would settle a collision in the block RAM.
        m.d.comb += [read.addr.eq(read_at), self.data.eq(read.data)]
        m.d.comb += read.en.eq((read_at != whole_to) & ~self.valid & ~write.en)
        with m.If(read.en):
            m.d.sync += [read_at.eq(read_at + 1), self.valid.eq(1)]
        with m.Elif(self.ready):
            m.d.sync += self.valid.eq(0)

        free = (read_at + BUFFER_BYTES - whole_to)[: len(write_at)]
        m.d.comb += [self.room.eq(free // ROOM_UNIT), self.empty.eq((read_at == whole_to) & ~self.valid)]
        return m


class FrameSender(Elaboratable):
    """Sends `fields`, each a whole number of bytes, as a frame. Each byte is read when its turn comes."""

    def __init__(self, uart: UartTransmitter, fields: Sequence[Value]) -> None:
        self.uart = uart
        self.body = Cat(*fields)
        self.request = Signal()
        self.starting = Signal()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.uart = uart = self.uart
        m.submodules.crc = crc = CRC32_ISO_HDLC(data_width=8).create()
        whole = Cat(self.body, crc.crc)
        length = len(whole) // 8
        index = Signal(range(length + 1))
        byte = Signal(8)
        requested = Signal()
        m.d.comb += [crc.data.eq(byte), uart.data.eq(Const(FLAG))]

        with m.FSM():
            with m.State("idle"), m.If(requested & uart.ready):
                m.d.comb += [uart.valid.eq(1), crc.start.eq(1), self.starting.eq(1)]
                m.d.sync += [index.eq(0), requested.eq(0)]
                m.next = "fetch"
            with m.State("fetch"):
                m.d.sync += byte.eq(Array(whole.word_select(n, 8) for n in range(length))[index])
                m.next = "escape"
            with m.State("escape"), m.If(uart.ready):
                m.d.comb += crc.valid.eq(index < length - CRC_BYTES)
                m.d.sync += index.eq(index + 1)
                with m.If((byte == FLAG) | (byte == ESCAPE)):
                    m.d.comb += [uart.valid.eq(1), uart.data.eq(ESCAPE)]
                    m.d.sync += byte.eq(byte ^ ESCAPE_BIT)
                m.next = "send"
            with m.State("send"), m.If(uart.ready):
                m.d.comb += [uart.valid.eq(1), uart.data.eq(byte)]
                with m.If(index == length):
                    m.next = "close"
                with m.Else():
                    m.next = "fetch"
            with m.State("close"), m.If(uart.ready):
                m.d.comb += uart.valid.eq(1)
                m.next = "idle"
        with m.If(self.request):
            m.d.sync += requested.eq(1)
        return m
