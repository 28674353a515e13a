"""What travels between the host and the harness: vectors, frames and the chip's status.

The host sends one stream of packed vectors, cut into frames. Each frame names its offset in that stream, and
the chip takes only the frame that continues what it already has, so a frame sent twice is applied once.
"""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

VERSION = 1
FLAG, ESCAPE, ESCAPE_BIT = 0x7E, 0x7D, 0x20
CRC_BYTES = 4
OFFSET_BYTES = 2
BUFFER_BYTES = 1024
ROOM_UNIT = 8
BITS_PER_BYTE = 10
"""On the wire: start, eight of data, stop."""
REPEAT_BITS = 15
LONGEST_RUN = 1 << REPEAT_BITS
BURST_VECTORS = 256
_STATUS_BYTES = 12


class Vector(NamedTuple):
    """Apply `inputs`, compare the outputs under `mask`, then clock if `tick`; do all that `times` over."""

    inputs: int
    expected: int
    mask: int
    tick: bool
    times: int = 1


@dataclass(frozen=True)
class Layout:
    """A packed vector is a head, and a tail that is sent only when it differs from the last one.

    From the lowest bit, the head is: tail follows, tick, inputs, expected outputs.
    The tail is: last of a burst, further repeats, mask.
    """

    input_bits: int
    output_bits: int

    @property
    def head_bytes(self) -> int:
        return _bytes_for(2 + self.input_bits + self.output_bits)

    @property
    def tail_bytes(self) -> int:
        return _bytes_for(1 + REPEAT_BITS + self.output_bits)

    @property
    def output_bytes(self) -> int:
        return _bytes_for(self.output_bits)

    @property
    def reply_bytes(self) -> int:
        return _STATUS_BYTES + self.output_bytes + CRC_BYTES + 2

    def pack(self, vectors: Iterable[Vector]) -> bytes:
        """Vectors as the chip reads them. The first always has a tail, so two streams can be joined."""
        runs = list(short_runs(vectors))
        stream, held = bytearray(), None
        for number, run in enumerate(runs, start=1):
            last = number % BURST_VECTORS == 0 or number == len(runs)
            tail = last | (run.times - 1) << 1 | run.mask << 1 + REPEAT_BITS
            head = (tail != held) | run.tick << 1 | (run.inputs | run.expected << self.input_bits) << 2
            stream += head.to_bytes(self.head_bytes, "little")
            if tail != held:
                stream += tail.to_bytes(self.tail_bytes, "little")
            held = tail
        return bytes(stream)


class Status(NamedTuple):
    """The chip's answer to every sound frame. `steps` and `outputs` stand still once it is idle or failed."""

    identifier: int
    received: int
    """Bytes of the stream taken so far, modulo 2**16."""
    room: int
    idle: bool
    failed: bool
    steps: int
    """Comparisons made, up to and including the first that failed, modulo 2**32."""
    outputs: int
    """What the design put out at the last of them."""

    @classmethod
    def parse(cls, body: bytes) -> "Status | None":
        if len(body) <= _STATUS_BYTES:
            return None
        return cls(
            identifier=int.from_bytes(body[:4], "little"),
            received=int.from_bytes(body[4:6], "little"),
            room=body[6] * ROOM_UNIT,
            idle=bool(body[7] & 1),
            failed=bool(body[7] & 2),
            steps=int.from_bytes(body[8:_STATUS_BYTES], "little"),
            outputs=int.from_bytes(body[_STATUS_BYTES:], "little"),
        )


def frame(offset: int, payload: bytes = b"") -> bytes:
    """A frame for the chip. One with no payload only asks for the status."""
    body = (offset % (1 << 8 * OFFSET_BYTES)).to_bytes(OFFSET_BYTES, "little") + payload
    body += zlib.crc32(body).to_bytes(CRC_BYTES, "little")
    for special in (ESCAPE, FLAG):
        body = body.replace(bytes([special]), bytes([ESCAPE, special ^ ESCAPE_BIT]))
    return bytes([FLAG]) + body + bytes([FLAG])


class Deframer:
    """Finds sound frames in bytes as they come, and drops the rest."""

    def __init__(self) -> None:
        self._pending = b""

    def feed(self, data: bytes) -> Iterator[bytes]:
        *frames, self._pending = (self._pending + data).split(bytes([FLAG]))
        for body in frames:
            for special in (FLAG, ESCAPE):
                body = body.replace(bytes([ESCAPE, special ^ ESCAPE_BIT]), bytes([special]))
            body, checksum = body[:-CRC_BYTES], body[-CRC_BYTES:]
            if body and zlib.crc32(body) == int.from_bytes(checksum, "little"):
                yield body


def short_runs(vectors: Iterable[Vector]) -> Iterator[Vector]:
    for vector in vectors:
        for done in range(0, vector.times, LONGEST_RUN):
            yield vector._replace(times=min(vector.times - done, LONGEST_RUN))


def _bytes_for(bits: int) -> int:
    return -(-bits // 8)
