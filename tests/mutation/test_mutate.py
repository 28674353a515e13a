import json

import pytest

from paircoder_rtl.cli.main import run
from paircoder_rtl.design.model import Testbench as Bench
from paircoder_rtl.formal.circuit import Circuit
from paircoder_rtl.oracle.mutation import proofs, runs
from paircoder_rtl.oracle.mutation.mutants import choose
from paircoder_rtl.oracle.mutation.original import originals
from paircoder_rtl.oracle.mutation.scoring import score_tests
from tests.formal.support import design
from tests.mutation.support import COUNTER, COUNTS, cocotb_test, simulated


def judged(folder, source, test, mutants=40, **checks):
    return score_tests(simulated(folder, source, test, mutants=mutants, **checks))


def test_a_strong_test_passes_and_every_mutant_is_counted_once(tmp_path):
    result = judged(tmp_path, COUNTER, COUNTS, min_kill=0.9)
    assert result.status == "pass"
    assert (
        sum(result.metrics[name] for name in ("killed", "survived", "equivalent", "crashed", "timed_out"))
        == 40
    )


@pytest.mark.slow
def test_a_weak_test_is_blamed_and_its_survivors_come_with_inputs_that_expose_them(tmp_path):
    weak = COUNTS.replace("        assert dut.done.value == (count == last)\n", "")
    result = judged(tmp_path, COUNTER, weak, min_kill=0.9)
    assert result.status == "inconclusive"
    assert [(each.rule, each.blame, each.test) for each in result.errors] == [
        ("weak-test", "test", "test_top.py")
    ]
    survivor = next(each for each in result.details["survivors"] if each["line"] == 6)
    assert (survivor["file"], survivor["source"]) == ("top.v", "assign done = q == LAST;")
    assert survivor["output"] == "done" and "top.v:6" in result.evidence

    directed = ""
    for each in result.details["survivors"]:
        steps = [{name: int(value, 0) for name, value in step.items()} for step in each["exposed_by"]]
        directed += f"""
    for step in {steps}:
        await tick(dut, **step)
        assert dut.done.value == (dut.q.value == last)"""
    assert judged(tmp_path, COUNTER, weak + directed).metrics["survived"] == 0


@pytest.mark.slow
def test_a_test_with_no_assertion_kills_none_though_mutants_crash_and_hang_it(tmp_path):
    idle = """
    await tick(dut, rst=1, en=0)
    dut.rst.value, dut.en.value = 0, 1
    Clock(dut.clk, 100, "ns").start()
    print(int(dut.q.value))
    await RisingEdge(dut.done)
"""
    result = judged(tmp_path, COUNTER, idle, mutants=100)
    assert (result.status, result.metrics["killed"], result.errors[0].blame) == ("inconclusive", 0, "test")
    assert result.metrics["crashed"] > 0 and result.metrics["timed_out"] > 0


@pytest.mark.slow
def test_only_mutants_that_change_no_output_are_set_aside(tmp_path):
    source = "module top(input a, b, output q);\n  assign q = a | (a & b);\nendmodule\n"
    exhaustive = """
    for a, b in (0, 0), (0, 1), (1, 0), (1, 1):
        dut.a.value, dut.b.value = a, b
        await Timer(1, "ns")
        assert dut.q.value == a
"""
    metrics = judged(tmp_path, source, exhaustive).metrics
    # Of 17: the `&` at 0, its `a` at 0, its `b` at 0, at 1 or inverted.
    assert (metrics["killed"], metrics["survived"], metrics["equivalent"]) == (12, 0, 5)


TWO_TABLES = """module top(input clk, we, input [7:0] address, input [7:0] d, output reg [7:0] q, r);
  reg [7:0] first [0:255], second [0:255];
  wire [7:0] unchanged = d | (d & address);
  always @(posedge clk) begin
    if (we) first[address] <= unchanged;
    if (we) second[d] <= address;
    q <= first[address];
    r <= second[address];
  end
endmodule
"""


@pytest.mark.slow
def test_a_mutant_that_writes_the_same_is_set_aside_without_opening_the_memory(tmp_path, monkeypatch):
    writes = (
        "    for _ in 1, 2:\n        await tick(dut, we=1, address=1, d=1)\n    assert dut.q.value == 1\n"
    )
    (original,), _ = originals(simulated(tmp_path, TWO_TABLES, writes))
    sites = original.sites
    [gate] = [site for site in sites.cells if sites.cells[site].type == "$and" and site.pin == "Y"]
    harmless, harmful = (
        [each for each in sites.changes(gate) if each.change == change] for change in ("zero", "one")
    )
    lower, closed = Circuit.lower, []
    monkeypatch.setattr(Circuit, "lower", lambda *given: closed.append(set(given[3])) or lower(*given))

    assert proofs.examine(sites, harmless, tmp_path, 60) == dict.fromkeys(harmless, "equivalent")
    assert closed == [{"first", "second"}]
    assert proofs.examine(sites, harmful[:1], tmp_path, 5).get(harmful[0]) != "equivalent"


STORE = """module top(input clk, we, input [1:0] address, input [2:0] d, output reg [2:0] q, seen);
  reg [2:0] words [0:3];
  initial seen = 0;
  always @(posedge clk) begin
    if (we) words[address] <= d;
    q <= words[address];
    if (we) seen <= seen | d;
  end
endmodule
"""
STORES = """
    await tick(dut, we=0, address=0, d=0)
    assert not dut.q.value.is_resolvable and dut.seen.value == 0
    words = {}
    for step in range(600):
        we, address, d = random.getrandbits(1), random.randrange(3), random.randrange(8 if step > 500 else 4)
        await tick(dut, we=we, address=address, d=d)
        assert address not in words or int(dut.q.value) == words[address]
        words |= {address: d} if we else {}
"""


@pytest.mark.slow
def test_forking_agrees_with_one_plain_run_for_each_mutant(tmp_path):
    """The test checks the power-up state, so anything left by the mutant before would show as a kill."""
    job = simulated(tmp_path, STORE, STORES)
    (original,), _ = originals(job)
    mutants, test = choose([original.sites], 24, seed=1), job.runs[0]
    made = runs.build(job, original, test, mutants, zeroed=False)
    fast = runs.forked(job, original, test, made, len(mutants))
    assert fast == runs.plain(job, original, test, made, len(mutants))
    assert {"killed", "survived", "crashed"} <= set(fast)


NESTED = """module top #(parameter N = 2) (input clk, rst, input [3:0] d, output [3:0] q);
  localparam TWICE = 2 * N;
  wire [3:0] chain [0:N];
  assign chain[0] = d, q = chain[N];
  for (genvar i = 0; i < N; i = i + 1) begin : lane
    stage part(clk, rst, chain[i], chain[i + 1]);
  end
  stage #(.STEP(3)) spare(clk, rst, d, );
endmodule
module stage #(parameter STEP = 1) (input clk, rst, input [3:0] d, output [3:0] q);
  reg [3:0] held;
  always @(posedge clk) held <= rst ? 0 : d + STEP;
  assign q = held;
endmodule
"""
REACHES_IN = """
    n = int(dut.N.value)
    assert dut.TWICE.value == 2 * n and dut.spare.STEP.value == 3
    for d in range(16):
        await tick(dut, rst=1, d=d)
        assert dut.q.value == 0
        for _ in range(n):
            await tick(dut, rst=0)
        assert dut.lane[0].part.held.value == (d + 1) % 16 and dut.spare.held.value == (d + 3) % 16
        assert dut.q.value == (d + n) % 16
    dut.lane[n - 1].part.held.value = 9
    await Timer(1, "ns")
    assert dut.q.value == 9

PARAMETERS = [{"N": 1}, {"N": 3}]
"""


@pytest.mark.slow
def test_a_test_may_read_parameters_and_inner_signals_at_several_parameter_sets(tmp_path):
    result = judged(tmp_path, NESTED, REACHES_IN, min_kill=0.9)
    assert result.status == "pass", result.findings


@pytest.mark.slow
def test_a_design_that_leaves_x_by_a_default_branch_is_mutated_from_zeros(tmp_path):
    source = """module top(input clk, output reg [1:0] q);
  always @(posedge clk) case (q) 1: q <= 2; 2: q <= 3; default: q <= 1; endcase
endmodule
"""
    test = """
    for expected in 1, 2, 3, 1:
        await tick(dut)
        assert dut.q.value == expected
"""
    assert judged(tmp_path, source, test).metrics["kill_rate"] > 0.9


@pytest.mark.slow
def test_nothing_is_counted_if_the_unmutated_netlist_fails(tmp_path):
    source = "module top(input a, output q);\n  assign #3 q = !a;\nendmodule\n"
    test = """
    dut.a.value = 0
    await Timer(1, "ns")
    assert not dut.q.value.is_resolvable
"""
    result = judged(tmp_path, source, test)
    assert (result.status, result.errors[0].rule, result.metrics) == ("inconclusive", "unmutated-netlist", {})


@pytest.mark.slow
def test_a_plain_verilog_bench_is_judged_too(tmp_path):
    (tmp_path / "tb.v").write_text("""module tb;
  reg clk = 0, rst = 1; wire [3:0] q; integer i, errors = 0;
  top #(4) it(clk, rst, 1'b1, q, );
  initial begin
    for (i = 0; i < 40; i = i + 1) begin
      #5 clk = 1; #5 clk = 0; rst = 0;
      if (q !== i % 15) errors = errors + 1;
    end
    if (errors) $display("FAIL"); else $display("PASS");
    $finish;
  end
endmodule
""")
    result = judged(tmp_path, COUNTER, Bench(tmp_path / "tb.v"), mutants=20)
    assert result.metrics["killed"] > 5
    assert "done" in {each["output"] for each in result.details["survivors"]}


@pytest.mark.slow
def test_from_the_command_line(tmp_path, capsys):
    source = design(tmp_path, "\ufeff" + COUNTER.replace("\n", "\r\n"), "my top.v").files[0]
    test = cocotb_test(tmp_path, COUNTS.replace("range(120)", "range(2)")).path
    assert (
        run(["verify", str(source), "--test", str(test), "--mutants", "30", "--min-kill", "0.9", "--json"])
        == 3
    )
    stage = next(each for each in json.loads(capsys.readouterr().out)["stages"] if each["name"] == "mutate")
    assert stage["status"] == "inconclusive" and stage["metrics"]["survived"] > 3
