# Amaranth has no type information.
# mypy: disable-error-code="import-untyped, misc, no-any-return"
"""The harness: gateware that plays vectors into a design and compares its outputs.

One step takes `pace` cycles of the board's clock. The inputs change on the rising edge that starts it, and
the design is clocked on the falling edge of its last cycle. In a burst the pace is 1, and the outputs are
sampled on that same edge, a gate delay before the design sees it. Otherwise it is a cycle earlier.
With a PLL, the bursts play on its clock, and the link stays on the board's.
"""

from dataclasses import dataclass

from amaranth.back import rtlil
from amaranth.hdl import Cat, ClockDomain, Const, DomainRenamer, Elaboratable, Instance, Module, Mux, Signal
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.data import StructLayout
from amaranth.lib.memory import Memory

from paircoder_rtl.fpga.harness.dut import MODULE, Wiring
from paircoder_rtl.fpga.harness.framing import FrameReceiver, FrameSender, UartReceiver, UartTransmitter
from paircoder_rtl.fpga.harness.protocol import BURST_VECTORS, REPEAT_BITS, Layout
from paircoder_rtl.fpga.pll import ClockSource

TOP = "paircoder_harness"
STEPPED_PACE = 3
LINK_CLOCK, PLAYER_CLOCK = "link_clock", "player_clock"
"""Names of nets. Without a PLL they are one."""
PLL_PORTS = ("reference", "passed")
_PLL = "paircoder_pll"


@dataclass(frozen=True)
class Plan:
    """Everything that shapes a harness, beyond the design."""

    wiring: Wiring
    identifier: int
    divider: int
    """Cycles of the board's clock in one bit on the UART."""
    pace: int
    """1, or at least STEPPED_PACE."""
    first_inputs: int = 0
    """Held from power-up, so that the design sees nothing that the test did not apply."""
    pll: ClockSource | None = None
    """For bursts at another rate than the board's. It is wired to PLL_PORTS."""

    @property
    def burst(self) -> bool:
        return self.pace == 1


def generate(plan: Plan) -> str:
    """The harness as RTLIL, which Yosys reads. Its ports are clk, rx and tx."""
    harness = Harness(plan)
    return rtlil.convert(harness, name=TOP, ports=[harness.clk, harness.rx, harness.tx], emit_src=False)


def pll_module(plan: Plan) -> str:
    """Verilog that goes with the harness."""
    ports = "input wire {}, output wire {}, clock, locked".format(*PLL_PORTS)
    return f"module {_PLL} ({ports});\n{plan.pll.verilog}\nendmodule\n" if plan.pll else ""


class _Vectors:
    """A stream of vectors."""

    def __init__(self, layout: Layout) -> None:
        inputs, outputs = layout.input_bits, layout.output_bits
        fields = {"tick": 1, "inputs": inputs, "expected": outputs}
        self.vector = Signal(StructLayout({**fields, "last": 1, "repeats": REPEAT_BITS, "mask": outputs}))
        self.valid = Signal()
        self.ready = Signal()


class Unpacker(Elaboratable):
    """Bytes to vectors."""

    def __init__(self, layout: Layout, source: FrameReceiver) -> None:
        self.layout, self.source = layout, source
        self.out = _Vectors(layout)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        layout, source, out = self.layout, self.source, self.out
        head, tail = Signal(8 * layout.head_bytes), Signal(8 * layout.tail_bytes)
        length = layout.head_bytes + layout.tail_bytes
        count = Signal(range(length + 1))

        m.d.comb += out.vector.eq(Cat(head[1 : 2 + layout.input_bits + layout.output_bits], tail))
        m.d.comb += out.valid.eq((count == length) | (count == layout.head_bytes) & ~head[0])
        m.d.comb += source.ready.eq(~out.valid)
        with m.If(out.valid), m.If(out.ready):
            m.d.sync += count.eq(0)
        with m.Elif(source.valid):
            m.d.sync += count.eq(count + 1)
            with m.If(count < layout.head_bytes):
                m.d.sync += head.eq(Cat(head[8:], source.data))
            with m.Else():
                m.d.sync += tail.eq(Cat(tail[8:], source.data))
        return m


class BurstBuffer(Elaboratable):
    """Fills block RAM up to a vector marked as the last, then lets all out, one in each cycle."""

    def __init__(self, layout: Layout, source: _Vectors) -> None:
        self.source = source
        self.out = _Vectors(layout)
        self.playing = Signal()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        source, out = self.source, self.out
        m.submodules.ram = ram = Memory(shape=source.vector.shape().size, depth=BURST_VECTORS, init=[])
        write, read = ram.write_port(), ram.read_port()
        address, end = Signal(range(BURST_VECTORS)), Signal(range(BURST_VECTORS))

        m.d.comb += [write.addr.eq(address), write.data.eq(source.vector), source.ready.eq(~self.playing)]
        m.d.comb += [write.en.eq(source.valid & ~self.playing), read.addr.eq(address)]
        m.d.comb += [read.en.eq(self.playing & (~out.valid | out.ready)), out.vector.eq(read.data)]
        with m.If(write.en | read.en):
            m.d.sync += address.eq(address + 1)
        with m.If(write.en & source.vector.last):
            m.d.sync += [self.playing.eq(1), end.eq(address), address.eq(0)]
        with m.If(read.en & (address == end)):
            m.d.sync += [self.playing.eq(0), address.eq(0)]
        with m.If(~out.valid | out.ready):
            m.d.sync += out.valid.eq(self.playing)
        return m


class CrossingBuffer(Elaboratable):
    """The same, but it lets them out on the clock `fast`, and fills again only when all have been judged."""

    def __init__(self, layout: Layout, source: _Vectors) -> None:
        self.source = source
        self.out = _Vectors(layout)
        self.playing = Signal()
        self.locked = Signal()
        self.player_busy = Signal()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        source, out = self.source, self.out
        m.submodules.ram = ram = Memory(shape=source.vector.shape().size, depth=BURST_VECTORS, init=[])
        write, read = ram.write_port(), ram.read_port(domain="fast")
        end = Signal.like(write.addr)
        # Each burst turns these over, one after the other.
        asked, heard, begun, done, finished = (Signal() for _ in range(5))
        locked, reading, fetched = (Signal() for _ in range(3))
        m.submodules += FFSynchronizer(self.locked, locked)
        m.submodules += FFSynchronizer(asked, heard, o_domain="fast")
        # Longer than the one for a failure, which must never arrive after the end of its burst.
        m.submodules += FFSynchronizer(done, finished, stages=4)

        m.d.comb += [self.playing.eq(asked != finished), source.ready.eq(locked & ~self.playing)]
        m.d.comb += [write.data.eq(source.vector), write.en.eq(source.valid & source.ready)]
        with m.If(write.en & source.vector.last):
            m.d.sync += [asked.eq(~asked), end.eq(write.addr), write.addr.eq(0)]
        with m.Elif(write.en):
            m.d.sync += write.addr.eq(write.addr + 1)

        m.d.comb += read.en.eq(out.ready)
        with m.If(out.ready):
            m.d.fast += [fetched.eq(reading), out.valid.eq(fetched), out.vector.eq(read.data)]
            m.d.fast += [begun.eq(heard), reading.eq((begun != heard) | reading & (read.addr != end))]
            m.d.fast += read.addr.eq(Mux(reading, read.addr + 1, 0))
        with m.If(~(reading | fetched | out.valid | self.player_busy)):
            m.d.fast += done.eq(begun)
        return m


class Player(Elaboratable):
    """Applies vectors, and keeps the first outputs that differ from what was expected."""

    def __init__(self, plan: Plan, source: _Vectors) -> None:
        self.plan, self.source = plan, source
        layout = plan.wiring.layout
        self.inputs = Signal(layout.input_bits, init=plan.first_inputs)
        self.outputs = Signal(layout.output_bits)
        # These two gate clocks, so each comes straight from a flip-flop.
        self.tick = Signal()
        self.sample = Signal()
        self.busy = Signal()
        self.judging = Signal()
        """With a PLL, a step is judged in the cycle after it."""
        self.failed = Signal()
        self.steps = Signal(32)
        self.seen = Signal(8 * layout.output_bytes)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        source, vector, pace = self.source, self.source.vector, self.plan.pace
        expected, mask, sampled = (Signal.like(self.outputs) for _ in range(3))
        repeats = Signal(REPEAT_BITS)
        wait = Signal(range(pace))
        ticking, final = Signal(), Signal()

        step_ends = self.busy & (wait == 0)
        m.d.comb += source.ready.eq(~self.busy | step_ends & final)
        m.d.sync += [self.tick.eq(0), self.sample.eq(self.busy & (wait == 2))]
        with m.If(source.ready):
            m.d.sync += self.busy.eq(source.valid)
            with m.If(source.valid):
                m.d.sync += [self.inputs.eq(vector.inputs), expected.eq(vector.expected)]
                m.d.sync += [mask.eq(vector.mask), repeats.eq(vector.repeats), final.eq(vector.repeats == 0)]
                m.d.sync += [ticking.eq(vector.tick), self.tick.eq(vector.tick & (pace == 1))]
                m.d.sync += wait.eq(pace - 1)
        with m.Elif(step_ends):
            m.d.sync += [repeats.eq(repeats - 1), final.eq(repeats == 1)]
            m.d.sync += [wait.eq(pace - 1), self.tick.eq(ticking & (pace == 1))]
        with m.Else():
            m.d.sync += [wait.eq(wait - 1), self.tick.eq(ticking & (wait == 1))]

        m.d.sampling += sampled.eq(self.outputs)
        due, wrong, got = step_ends, (sampled ^ expected) & mask, sampled
        if self.plan.pll:
            later = self.judging, Signal.like(sampled), Signal.like(sampled)
            m.d.sync += Cat(later).eq(Cat(due, wrong, got))
            due, wrong, got = later
        with m.If(due & ~self.failed):
            m.d.sync += [self.failed.eq(wrong.any()), self.seen.eq(got)]
            m.d.sync += self.steps.eq(self.steps + 1)
        return m


class Harness(Elaboratable):
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.clk = Signal(name="clk")
        self.rx = Signal(name="rx")
        self.tx = Signal(name="tx")

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan, layout = self.plan, self.plan.wiring.layout
        m.domains.sync = sync = ClockDomain(reset_less=True)
        m.domains.falling = falling = ClockDomain(reset_less=True, clk_edge="neg")
        link, clock = (Signal(name=name, attrs={"keep": 1}) for name in (LINK_CLOCK, PLAYER_CLOCK))
        m.d.comb += [sync.clk.eq(link), falling.clk.eq(link)]

        m.submodules.receiver = receiver = FrameReceiver(UartReceiver(plan.divider))
        m.submodules.unpacker = unpacker = Unpacker(layout, receiver)
        vectors, waiting = unpacker.out, ~receiver.empty | unpacker.out.valid
        if plan.pll:
            m.domains.fast = fast = ClockDomain(reset_less=True)
            m.submodules.burst = crossing = CrossingBuffer(layout, vectors)
            m.submodules.pll = Instance(
                _PLL, i_reference=self.clk, o_passed=link, o_clock=clock, o_locked=crossing.locked
            )
            player = Player(plan, crossing.out)
            m.submodules.player = DomainRenamer("fast")(player)
            m.d.comb += [fast.clk.eq(clock), crossing.player_busy.eq(player.busy | player.judging)]
            waiting, failed = waiting | crossing.playing, Signal()
            m.submodules += FFSynchronizer(player.failed, failed)
        else:
            m.d.comb += [link.eq(self.clk), clock.eq(self.clk)]
            if plan.burst:
                m.submodules.burst = burst = BurstBuffer(layout, vectors)
                vectors, waiting = burst.out, waiting | burst.playing | burst.out.valid
            m.submodules.player = player = Player(plan, vectors)
            waiting, failed = waiting | player.busy, player.failed

        # The two bytes of the offset go out at different times, and must belong together.
        received = Signal.like(receiver.received)
        flags = Cat(~waiting, failed, Const(0, 6))
        status = [Const(plan.identifier, 32), received, receiver.room, flags, player.steps, player.seen]
        m.submodules.sender = sender = FrameSender(UartTransmitter(plan.divider), status)
        with m.If(sender.starting):
            m.d.sync += received.eq(receiver.received)
        m.d.comb += [sender.request.eq(receiver.heard), receiver.uart.line.eq(self.rx)]
        m.d.comb += self.tx.eq(sender.uart.line)

        # On a clock of its own, the slow way through the design does not hide the harness's own timing.
        m.domains.sampling = sampling = ClockDomain(reset_less=True, clk_edge="neg" if plan.burst else "pos")
        m.d.comb += sampling.clk.eq(clock if plan.burst else player.sample & ~clock)
        design_clock = Signal()
        if plan.wiring.both_edges:
            m.d.falling += design_clock.eq(design_clock ^ player.tick)
        else:
            m.d.comb += design_clock.eq(player.tick & ~clock)
        m.submodules.design = Instance(
            MODULE, i_clock=design_clock, i_inputs=player.inputs, o_outputs=player.outputs
        )
        return m
