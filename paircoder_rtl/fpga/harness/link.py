"""The host's end of the link: sends vectors, repeats what was lost, and reads the result."""

import errno
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import serial

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.fpga.harness import protocol
from paircoder_rtl.fpga.harness.protocol import Layout, Status, Vector

BAUD = 115_200
"""Every bridge takes it, and every board's clock divides to it closely enough."""
_LARGEST_PAYLOAD, _SMALLEST_PAYLOAD = 240, 8
_FRAMES_IN_FLIGHT = 4
_ATTEMPTS = 20
_OFFSETS = 1 << 8 * protocol.OFFSET_BYTES
_STEPS = 1 << 32


class LinkError(UnavailableError):
    """The cable, the port or the bitstream on the board is at fault, and never the design."""


class SerialPort(Protocol):
    def write(self, data: bytes, /) -> object: ...

    def read(self, size: int, /) -> bytes:
        """What has arrived, after a wait of a few milliseconds at most."""


@dataclass(frozen=True)
class Line:
    """A serial port and its timing. A virtual board brings its own, simulated, clock."""

    port: SerialPort
    baud: float
    latency: float = 0.1
    """Seconds that a USB bridge and the host may add to a reply."""
    now: Callable[[], float] = time.monotonic


@dataclass(frozen=True)
class Mismatch:
    step: int
    """Counted from 0."""
    outputs: int
    vector: Vector


def open_port(name: str) -> serial.Serial:
    try:
        return serial.Serial(name, BAUD, timeout=0.002, write_timeout=5, exclusive=True)
    except (OSError, ValueError) as error:
        remedies = {
            errno.ENOENT: "Plug the board in; `python -m serial.tools.list_ports -v` lists the ports.",
            errno.EACCES: "Join the group that owns it (often dialout), and log in again.",
            errno.EBUSY: "Close the program that has it open.",
            errno.EAGAIN: "Close the program that has it open.",
        }
        remedy = remedies.get(getattr(error, "errno", None) or 0, "Give a serial port, or `virtual`.")
        raise LinkError(f"Cannot open {name} ({error}). {remedy}") from error


class Link:
    """One run of a harness, from power-up."""

    def __init__(self, line: Line, layout: Layout, identifier: int) -> None:
        self._line, self._layout, self._identifier = line, layout, identifier
        self._byte_seconds = protocol.BITS_PER_BYTE / line.baud
        self._deframer = protocol.Deframer()
        self._stream = b""
        self._line_free_at = 0.0
        self._heard_bytes = False
        self.taken = 0
        """Bytes of vectors that the chip has acknowledged."""
        self.retries = 0

    def run(self, vectors: Sequence[Vector]) -> Mismatch | None:
        """The first step at which the chip's outputs differ from the expected ones."""
        try:
            status = self._hello()
            status = self._play(vectors, status)
            if status.failed:
                return self._mismatch(vectors, status)
            steps = sum(vector.times for vector in vectors)
            if status.steps != steps % _STEPS:
                raise LinkError(f"The harness made {status.steps} steps of {steps}, so it cannot be trusted.")
            self._prove_comparison(vectors[-1], status)
        except OSError as error:
            raise LinkError(f"The link to the board broke: {error}. Check the cable.") from error
        return None

    def _hello(self) -> Status:
        for _ in range(_ATTEMPTS):
            self._write(protocol.frame(0))
            if status := self._listen():
                if status.received or status.steps:
                    raise LinkError(
                        "The board has already run vectors, so loading the bitstream had no effect."
                    )
                return status
            self.retries += 1
        heard = "only noise" if self._heard_bytes else "nothing"
        raise LinkError(
            f"The board answered {heard}. Check that this is its serial port, that its receive and transmit "
            "pins are not swapped, and that the bitstream was loaded."
        )

    def _play(self, vectors: Sequence[Vector], status: Status) -> Status:
        """Keep the chip's buffer full. After a silence, go back to what it last acknowledged."""
        self._stream += self._layout.pack(vectors)
        sent, payload, setbacks = self.taken, _LARGEST_PAYLOAD, 0
        while not (status.failed or (status.idle and self.taken == len(self._stream))):
            limit = self.taken + min(status.room - protocol.CRC_BYTES, _FRAMES_IN_FLIGHT * payload)
            while (end := min(sent + payload, len(self._stream))) <= limit and sent < end:
                self._write(protocol.frame(sent, self._stream[sent:end]))
                sent = end
            if sent == self.taken:
                self._write(protocol.frame(sent))
            answer = self._listen()
            if answer is None:
                self.retries += 1
                sent, payload = self.taken, max(payload // 2, _SMALLEST_PAYLOAD)
            elif gained := (answer.received - self.taken) % _OFFSETS:
                self.taken += gained
                if self.taken > len(self._stream):
                    raise LinkError("The board restarted during the test. Check its power supply.")
                sent, payload = max(sent, self.taken), min(payload + _SMALLEST_PAYLOAD, _LARGEST_PAYLOAD)
            if answer is not None and answer != status:
                status, setbacks = answer, 0
            elif answer is None or sent == self.taken:
                setbacks += 1
            if setbacks > _ATTEMPTS:
                raise LinkError(
                    f"The board made no progress in {_ATTEMPTS} attempts, at byte {self.taken} of "
                    f"{len(self._stream)}. Check the cable."
                )
        return status

    def _mismatch(self, vectors: Sequence[Vector], status: Status) -> Mismatch:
        """Take the chip's word only where the outputs that it returns do differ."""
        step, start = (status.steps - 1) % _STEPS, 0
        for vector in vectors:
            if start <= step < start + vector.times and (status.outputs ^ vector.expected) & vector.mask:
                return Mismatch(step, status.outputs, vector)
            start += vector.times
        raise LinkError(
            "The harness reports a mismatch that its own outputs do not show, so it cannot be trusted."
        )

    def _prove_comparison(self, last: Vector, status: Status) -> None:
        """No outputs are both all zeros and all ones: a harness that accepts both compares nothing."""
        ones = (1 << self._layout.output_bits) - 1
        wrong = [Vector(last.inputs, expected, ones, tick=False) for expected in (0, ones)]
        if not self._play(wrong, status).failed:
            raise LinkError(
                "The harness accepted outputs that are wrong on purpose, so it cannot be trusted."
            )

    def _write(self, data: bytes) -> None:
        self._line.port.write(data)
        self._line_free_at = max(self._line_free_at, self._line.now()) + len(data) * self._byte_seconds

    def _listen(self) -> Status | None:
        """The newest status, or None once the answer to all that was sent is overdue."""
        # The chip may be in the middle of one reply when the next is asked for.
        deadline = self._line_free_at + 2 * self._layout.reply_bytes * self._byte_seconds + self._line.latency
        while True:
            overdue = self._line.now() > deadline
            data = self._line.port.read(protocol.BUFFER_BYTES)
            self._heard_bytes |= bool(data)
            statuses = [status for body in self._deframer.feed(data) if (status := Status.parse(body))]
            if statuses and statuses[-1].identifier != self._identifier:
                raise LinkError(
                    f"The board runs the harness of another design ({statuses[-1].identifier:08x}, not "
                    f"{self._identifier:08x}): a stale bitstream, or the port of another board."
                )
            if statuses or overdue:
                return statuses[-1] if statuses else None
