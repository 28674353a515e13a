import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from paircoder_rtl.sim import vcd as vcd_module
from paircoder_rtl.sim.vcd import Change, Vcd, VcdError, write_vcd

SAMPLE = """$date
 bad day $var 1
$end
$timescale
\t1ps
$end
$scope module TOP $end
 $scope module dut $end
  $var wire 1 ! clk $end
  $var reg 4 $ data [3:0] $end
  $var real 1 r level $end
  $scope module inner $end
   $var wire 4 $ \\mem[0] [3:0] $end
  $upscope $end
 $upscope $end
$upscope $end
$enddefinitions $end
$comment Show the values. $end
#0
$dumpvars
0!
bx $
r1.5 r
$end
#1500
1!
b1 $
#2000
bZ0 $
#3000
b10 $
"""
QUICK = settings(
    derandomize=True,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.mark.parametrize("saved", [SAMPLE, SAMPLE.replace("\n", "\r\n"), "\ufeff" + SAMPLE])
def test_names_lose_their_range_and_values_are_padded(tmp_path, saved):
    path = tmp_path / "a b.vcd"
    path.write_bytes(saved.encode())
    vcd = Vcd(path)
    signals = vcd.scope("dut")
    assert list(signals) == ["clk", "data", "level", "inner.mem[0]"]
    assert list(vcd.steps(signals, end=2000)) == [
        (0, {"clk": "0", "data": "xxxx", "inner.mem[0]": "xxxx", "level": "1.5"}),
        (1500, {"clk": "1", "data": "0001", "inner.mem[0]": "0001"}),
        (2000, {"data": "zzz0", "inner.mem[0]": "zzz0"}),
    ]
    assert (vcd.end_time, vcd.time_text(1500), vcd.time_text(3000)) == (3000, "1.5 ns", "3 ns")


def test_a_file_cut_off_anywhere_is_refused_or_reads_a_true_prefix(tmp_path):
    path = tmp_path / "cut.vcd"
    path.write_text(SAMPLE)
    whole = dict(Vcd(path).steps(Vcd(path).scope("dut")))
    for length in range(len(SAMPLE)):
        path.write_text(SAMPLE[:length])
        if "$enddefinitions" not in SAMPLE[:length]:
            with pytest.raises(VcdError, match="cut off"):
                Vcd(path)
            continue
        for time, values in Vcd(path).steps(Vcd(path).scope("dut")):
            assert values.items() <= whole[time].items()


def test_missing_and_damaged_files_name_the_cause(tmp_path):
    with pytest.raises(VcdError, match="No such file"):
        Vcd(tmp_path / "absent.vcd")
    path = tmp_path / "damaged.vcd"
    path.write_text(SAMPLE + "b1 2 3\n")
    with pytest.raises(VcdError, match="damaged"):
        list(Vcd(path).steps(Vcd(path).scope("dut")))


@QUICK
@given(
    st.lists(
        st.tuples(st.sampled_from("01x"), st.text("01xz", min_size=3, max_size=3)), min_size=1, max_size=40
    ),
    st.integers(1, 400),
    st.integers(8, 200),
)
def test_seeking_agrees_with_what_was_written(tmp_path, monkeypatch, rows, moment, slice_bytes):
    monkeypatch.setattr(vcd_module, "_SLICE_BYTES", slice_bytes + 40)
    written = [(10 * index, {"a": a, "u.b": b}) for index, (a, b) in enumerate(rows)]
    write_vcd(tmp_path / "w.vcd", "top", {"a": 1, "u.b": 3}, written)
    vcd = Vcd(tmp_path / "w.vcd")
    signals = vcd.scope("top")
    held = {}
    for time, values in vcd.steps(signals, moment):
        held |= values
        assert held == written[min(time // 10, len(rows) - 1)][1]
    assert held == written[-1][1]
    changes = [
        Change(time, values["u.b"])
        for index, (time, values) in enumerate(written)
        if time <= moment and (index == 0 or values["u.b"] != rows[index - 1][1])
    ]
    assert vcd.last_changes(signals, moment, 3)["u.b"] == changes[-3:]


def test_importing_the_reader_leaves_broken_pipes_as_exceptions():
    code = "import signal, paircoder_rtl.sim.vcd; print(signal.getsignal(signal.SIGPIPE) == signal.SIG_IGN)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True\n"
