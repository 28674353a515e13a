"""One run for all mutants must say what a run for each says, on Icarus."""

from concurrent.futures import Future

import pytest

from paircoder_rtl.oracle.mutation import lanes, runs
from paircoder_rtl.oracle.mutation.mutants import choose
from paircoder_rtl.oracle.mutation.original import originals
from paircoder_rtl.oracle.stages import netlist
from paircoder_rtl.testkit.trace import reads
from paircoder_rtl.verdict import StageResult
from tests.mutation.support import COUNTER, COUNTS, simulated

pytestmark = pytest.mark.slow


def trial(folder, source, test, count):
    job = simulated(folder, source, test)
    (original,), _ = originals(job)
    return job, original, job.runs[0], choose([original.sites], count, seed=1)


def both_ways(folder, source, test, count):
    arguments = trial(folder, source, test, count)
    return lanes.judge(*arguments), runs.on_icarus(*arguments)


OPERATORS = [
    "+",
    "-",
    "*",
    "/",
    "%",
    "&",
    "|",
    "^",
    "~^",
    "<<",
    ">>",
    ">>>",
    "<",
    "<=",
    ">",
    ">=",
    "==",
    "!=",
]
EXPRESSIONS = [
    *(f"a {operator} b" for operator in (*OPERATORS, "&&", "||")),
    *(f"$signed(a) {operator} $signed(b)" for operator in OPERATORS),
    *(f"{operator}a" for operator in ("-", "~", "!", "&", "|", "^", "~^")),
    *("-$signed(b)", "b[0] ? a : b", "a[b]", "a[b +: 2]", "a[$signed(b) +: 3]", "a << {b, a}"),
]
CALCULATOR = f"""module top(input [4:0] a, input [2:0] b, output [{6 * len(EXPRESSIONS) - 1}:0] q);
{"".join(f"  assign q[{6 * n} +: 6] = {each};{chr(10)}" for n, each in enumerate(EXPRESSIONS))}endmodule
"""
STORAGE = """module top(input clk, rst_n, input [4:0] a, input [2:0] b, output [0:21] q);
  reg [4:0] words [2:6];
  reg [4:0] held, late, slow = 9, cleared;
  reg half = 0;
  initial words[3] = 17;
  always @(posedge clk) begin
    words[b] <= a;
    words[a[2:0]][1:0] <= b[1:0];
    held <= words[b ^ 3'd1];
    half <= !half;
  end
  always @(negedge clk) late <= held;
  always @(posedge half) slow <= held;
  always @(posedge clk or negedge rst_n) if (!rst_n) cleared <= 5; else cleared <= a;
  assign q = {words[a[2:0]][1:0], held, late, slow, cleared};
endmodule
"""
SHAKES = """
    rng = random.Random(1)
    for step in range(300):
        for name in {}:
            digits = "01" * 4 + "X" * (step % 5 == 0)
            dut[name].value = "".join(rng.choices(digits, k=len(dut[name])))
            await Timer(1, "ns")
        seen = str(dut.q.value).lower()
"""


@pytest.mark.parametrize(
    ("source", "inputs"),
    [(CALCULATOR, ["a", "b"]), (STORAGE, ["a", "b", "clk", "rst_n"])],
    ids=["logic", "state"],
)
def test_every_bit_and_every_x_is_as_on_icarus(tmp_path, source, inputs):
    test = SHAKES.format(inputs)
    values = [read.value for read, _ in reads(simulated(tmp_path, source, test).runs[0].reads)]
    assert any("x" in value for value in values)
    fast, slow = both_ways(tmp_path, source, f"{test}        assert seen == {values}[step]\n", 60)
    assert fast == slow and "killed" in fast.values()


SERVER = """module top(input clk, rst, request, input [3:0] d, output reg ack, output reg [3:0] q);
  reg [2:0] waited;
  always @(posedge clk) begin
    waited <= rst || !request || ack ? 3'd0 : waited + 3'd1;
    ack <= !rst && waited == 3'd2;
    q <= d + 4'd3;
  end
endmodule
"""
ASKS = """
    from cocotb.triggers import FallingEdge, ReadOnly, with_timeout
    Clock(dut.clk, 100, "ns").start(start_high=False)
    dut.rst.value, dut.request.value = 1, 0
    await RisingEdge(dut.clk)
    await RisingEdge(dut.clk)
    dut.rst.value = 0
    for turn in range(12):
        d = random.randrange(8 if turn < 9 else 16)
        dut.request.value, dut.d.value = 1, d
        {}
        assert dut.q.value == (d + 3) % 16
        await FallingEdge(dut.clk)
        dut.request.value = 0
        await RisingEdge(dut.clk)
        await RisingEdge(dut.clk)
"""


@pytest.mark.parametrize(
    "waiting",
    [
        "await RisingEdge(dut.clk)\n        while not dut.ack.value: await RisingEdge(dut.clk)",
        'await with_timeout(RisingEdge(dut.ack), 2, "us"); await ReadOnly()',
    ],
    ids=["polls", "waits"],
)
def test_a_test_that_reacts_to_the_design_follows_each_mutant(tmp_path, waiting):
    """Some mutants answer late and pass, some never answer, and the random numbers go on after a fork."""
    fast, slow = both_ways(tmp_path, SERVER, ASKS.format(waiting), 50)
    assert fast == slow
    assert set(fast.values()) >= {"killed", "survived"}
    assert ("timed_out" in fast.values()) == ("with_timeout" not in waiting)


def test_more_mutants_than_lanes(tmp_path, monkeypatch):
    monkeypatch.setattr(lanes, "_MOST_MUTANTS", 7)
    fast, slow = both_ways(tmp_path, COUNTER, COUNTS, 12)
    assert fast == slow


def test_with_no_c_compiler_icarus_gives_the_same_outcomes(tmp_path, monkeypatch):
    arguments = trial(tmp_path, COUNTER, COUNTS, 6)
    compiled = lanes.judge(*arguments)
    monkeypatch.setattr(lanes, "_compiler", lambda: None)
    assert not lanes.judge(*arguments)
    assert runs.judge(*arguments) == compiled and "killed" in compiled.values()


def test_an_inner_signal_that_is_read_only_to_explain_a_failure_leaves_that_mutant_to_icarus(tmp_path):
    test = ASKS.format("await Timer(1, 'us')").replace("% 16\n", "% 16, dut.waited.value\n")
    arguments = trial(tmp_path, SERVER, test, 12)
    assert set(lanes.judge(*arguments).values()) == {"survived"}
    assert set(runs.judge(*arguments).values()) == {"survived", "killed"}


@pytest.mark.parametrize(
    "opening",
    [
        "kept = open(__file__)",
        "open('log.txt', 'w').close()",
        "import os; os.pipe()",
        "import threading, time; threading.Thread(target=time.sleep, args=[0.3], daemon=True).start()",
    ],
    ids=["reads", "writes", "pipe", "thread"],
)
def test_a_test_that_cannot_be_forked_halfway_is_left_to_icarus(tmp_path, opening):
    fast, slow = both_ways(tmp_path, COUNTER, f"    {opening}{COUNTS}", 3)
    assert not fast and "killed" in slow.values()


QUEUE = """module top #(parameter W = 4) (
    input clk, rst, input [1:0] at, input [W-1:0] d, output reg [W-1:0] q);
  reg [W-1:0] words [0:3];
  always @(posedge clk) begin
    words[at] <= d;
    case (at) 0: q <= words[3]; 1: q <= words[0]; 2: q <= words[1]; 3: q <= words[2]; endcase
    if (rst) q <= 0;
`ifdef SYNTHESIS
    if (d == WRONG) q <= 1;
`endif
  end
endmodule
"""
DELAYS = """
    await tick(dut, rst=1, at=3, d=0)
    for step in range(2 ** int(dut.W.value) - 1):
        await tick(dut, rst=0, at=step % 4, d=step + 1)
        assert dut.q.value == step
"""


@pytest.mark.parametrize(("wrong", "status"), [("0", "pass"), ("9", "fail")])
def test_the_netlist_stage_takes_only_a_pass_from_the_lanes(tmp_path, wrong, status):
    job = simulated(tmp_path, QUEUE.replace("WRONG", wrong), DELAYS, mutants=1)
    job.results["simulate"] = Future()
    job.results["simulate"].set_result(StageResult(name="simulate", status="pass", summary=""))
    assert lanes.passes_on_netlist(job, job.tests[0], {}) == (status == "pass")
    assert netlist.run(job).status == status
