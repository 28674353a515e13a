import re
import tracemalloc

import pytest

from paircoder_rtl.bundled import bundled
from paircoder_rtl.debug.account import Account
from paircoder_rtl.debug.explain import TEXT_LIMIT, explain
from paircoder_rtl.design.model import Design, Port
from paircoder_rtl.design.sources import stage
from paircoder_rtl.sim.vcd import write_vcd
from paircoder_rtl.testkit.trace import Case
from tests.debug.support import failed, simulated

COUNTER = """module dut(input c, input e, output reg [7:0] q = 0);
  always @(posedge c)
    if (e && q <= 254) q <= q + 1;
endmodule
"""
PORTS = [
    Port(name="c", direction="input", width=1),
    Port(name="e", direction="input", width=1),
    Port(name="q", direction="output", width=8),
]


def by_hand(folder, vcd, end, **evidence):
    (folder / "dut.v").write_text(COUNTER)
    sources = stage(Design((folder / "dut.v",), root=folder))
    case = Case("on_board", "failed", end=end, evidence=evidence)
    return explain(vcd, top="dut", ports=PORTS, case=case, sources=sources, netlist=None, work=folder)


def counting(path, cycles):
    steps = ((5 * n, {"c": n % 2, "e": 1, "q": (n + 1) // 2 % 256}) for n in range(2 * cycles))
    write_vcd(path, "dut", {"c": 1, "e": 1, "q": 8}, steps)
    return path


def test_a_case_built_by_hand_needs_no_netlist(tmp_path):
    found = by_hand(tmp_path, counting(tmp_path / "w.vcd", 30), 200, signal="q", expected=9, actual=20)
    assert "at 200 ns: q is 20 (0x14), expected 9." in found.text
    assert re.search(r"-1 +1 +13\n> +0 +1 +14 +9\n", found.text)
    assert (found.file, found.line) == ("dut.v", 3)


def test_no_waveform_and_no_evidence_makes_it_raise(tmp_path):
    whole = counting(tmp_path / "w.vcd", 6).read_bytes()
    for length in range(0, len(whole), 7):
        (tmp_path / "cut.vcd").write_bytes(whole[:length])
        assert by_hand(tmp_path, tmp_path / "cut.vcd", 50, signal="q", expected=9).text
    assert "missing" in by_hand(tmp_path, tmp_path / "absent.vcd", 50).text
    for odd in (
        {"signal": ["q"]},
        {"signal": "q", "expected": {}, "actual": "?", "samples": [[1], 2], "time": -4},
    ):
        assert by_hand(tmp_path, tmp_path / "w.vcd", 50, **odd).text.startswith("First failure")


def test_a_cut_off_waveform_is_not_passed_off_as_the_lead_up(tmp_path):
    found = by_hand(tmp_path, counting(tmp_path / "w.vcd", 30), 90_000, signal="q", expected=9, actual=20)
    assert "ends at 295 ns" in found.text
    assert "Pattern" not in found.text


@pytest.mark.slow
def test_memory_does_not_grow_with_the_run(tmp_path):
    peaks = []
    for cycles in (20_000, 160_000):
        vcd = counting(tmp_path / "w.vcd", cycles)
        tracemalloc.start()
        found = by_hand(tmp_path, vcd, 10 * cycles - 10, signal="q", expected=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert f"q is {(cycles - 1) % 256} " in found.text
    assert peaks[1] < 2 * peaks[0]


@pytest.mark.slow
def test_a_plain_assert_on_a_combinational_design_shows_only_its_cone(tmp_path):
    found = failed(
        tmp_path,
        """
        module half(input [3:0] p, q, output reg [4:0] s);
            always @*
                if (p > 8) s = p - q;
                else s = p + q;
        endmodule
        module dut(input [3:0] a, b, other, output [4:0] total, output [3:0] copy);
            half u(a, b, total);
            assign copy = other;
        endmodule
        """,
        """
        for a in range(16):
            dut.a.value, dut.b.value, dut.other.value = a, 2, a
            await Timer(1, "ns")
            first, second = int(dut.total.value), int(dut.copy.value)
            assert second == a
            assert first == a + 2
        """,
    )
    assert "total is 7, expected 11 (0xb)" in found.text
    assert list(found.columns) == ["a", "b", "total", "expected"]
    assert found.columns["a"][-3:] == ["7", "8", "9"]
    assert ("dut.sv", 3) in [(finding.file, finding.line) for finding in found.verdict.findings]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("logic", "cause"),
    [
        ("reg [3:0] s; always @(posedge clk) s <= s + a;", "s is X from power-up"),
        ("wire [3:0] s = a ^ b;", "the input b is not 0 or 1"),
        ("wire [3:0] s;", "nothing drives s"),
        ("reg [3:0] m[0:15]; always @(posedge clk) m[0] <= a; wire [3:0] s = m[a];", "m[3] is read, but"),
        (
            "reg [3:0] m[0:15]; always @(posedge clk) m[~a] <= a; wire [3:0] s = m[a];",
            "m[3] is read, but was",
        ),
        ("reg [3:0] n = 3; always @(posedge clk) n <= n - 1; wire [3:0] s = a / n;", "division by zero"),
    ],
)
def test_an_x_is_followed_to_where_it_began(tmp_path, logic, cause):
    design = f"""
    module dut(input clk, input [3:0] a, b, output reg [3:0] y = 0);
        {logic}
        reg [3:0] middle = 0;
        always @(posedge clk) begin middle <= s; y <= y | middle; end
    endmodule
    """
    found = failed(tmp_path, design, 'tb = Bench(dut, "clk")\nawait tb.tick(9, a=3)\nint(dut.y.value)')
    [note] = [note for note in found.account.notes if note.startswith("Where the X began")]
    assert cause in note
    assert "middle -> y" in note
    assert found.account.pattern is None


@pytest.mark.slow
def test_a_state_machine_is_named_and_gtkwave_gets_a_view(tmp_path):
    design = (bundled("examples") / "uart_tx/uart_tx.v").read_text().replace("sent == 7", "sent == 6")
    verdict = simulated(tmp_path, design, (bundled("testbenches") / "test_uart_tx.py").read_text())
    account = Account.model_validate(verdict.stage("simulate").details["failures"][0])
    assert re.search(r"START -> DATA at \d+ ns, DATA -> STOP at \d+ ns, STOP -> IDLE", verdict.evidence)
    [driver] = [finding for finding in verdict.findings if finding.rule == "failing-driver"]
    assert "{shifter, tx} <=" in design.splitlines()[driver.line - 1]
    waveform = next(kept.path for kept in verdict.attachments if kept.kind == "waveform")
    view = waveform.with_suffix(".gtkw").read_text()
    # GTKWave finds the waveform by where these two lie relative to each other.
    assert re.match(rf'\[dumpfile] "(.*)/{waveform.name}"\n\[savefile] "\1/{waveform.stem}.gtkw"', view)
    assert "\nuart_tx.state[1:0]\n" in view
    assert re.search(rf"(?m)^\*\S+ {account.time} ", view)


@pytest.mark.slow
def test_wide_buses_and_long_names_stay_within_the_limit(tmp_path):
    names = [f"{'a_very_long_name_' * 5}{index}" for index in range(30)]
    design = f"""module dut(input [511:0] {", ".join(names)}, output [511:0] y);
    assign y = {" ^ ".join(names)}; endmodule"""
    body = f"""
        tb = Bench(dut)
        for _ in range(20):
            await tb.drive(**{{name: random.getrandbits(512) for name in {names}}})
        tb.expect(y=1)
    """
    found = failed(tmp_path, design, body)
    assert len(found.text) <= TEXT_LIMIT + 300
    assert "Driven by" in found.text


@pytest.mark.slow
def test_source_lines_of_a_design_that_only_the_slang_front_end_reads(tmp_path):
    design = """
    module dut(input clk, output logic [3:0] q = 0);
        always_ff @(posedge clk)
            q <= q ==? 4'b001? ? q + 4'd2 : q + 4'd1;
    endmodule
    """
    found = failed(tmp_path, design, 'tb = Bench(dut, "clk")\nawait tb.tick(3)\ntb.expect(q=3)')
    assert [line.line for line in found.account.lines] == [3]


def test_the_failing_row_leads_to_the_next_and_keeps_what_the_output_follows(tmp_path):
    design = """
        module dut(input clk, input rst, input [7:0] d, input [7:0] offset, output [7:0] y);
          reg [7:0] held;
          always @(posedge clk) held <= rst ? 0 : d;
          assign y = held + offset;
        endmodule
    """
    test = """
        tb = Bench(dut, "clk")
        await tb.reset("rst", 1, d=0, offset=0)
        stimulus = [{"d": n, "offset": 16 * n} for n in range(1, 10)]
        await tb.follow(lambda d, offset: {"y": d + offset + (d == 3)}, stimulus)
    """
    table = failed(tmp_path, design, test).account.table
    onward = {column.name: column.values[table.failing :][:2] for column in table.columns}
    assert (onward["d"][0], onward["held"]) == ("4", ["3", "4"])
    assert (onward["offset"][0], onward["y"][0]) == ("30", "33")
