from pathlib import Path

import pytest

from paircoder_rtl.api.gate import gate
from paircoder_rtl.errors import InputError
from paircoder_rtl.gating.baseline import Fingerprints, read_baseline, write_baseline
from paircoder_rtl.verdict import Finding
from tests.gate.support import ADDER, BENCH, COCOTB, LATCH, edit, errors, write

SAMPLE = Path(__file__).parents[1] / "formats/baseline/v1.json"
WAIVER = '[[waivers]]\nrule = "{}"\nreason = "meant"\n'


def test_the_version_1_sample_opens_whole_and_is_written_back_alike(tmp_path):
    baseline = read_baseline(SAMPLE)
    assert [(entry.target, entry.rule, entry.source) for entry in baseline] == [
        ("hold", "latch", "always@*if(en)q=d;")
    ]
    write_baseline(tmp_path / "again.json", baseline)
    assert (tmp_path / "again.json").read_text() == SAMPLE.read_text()


@pytest.mark.parametrize(
    ("text", "said"), [('{"version": 2}', "upgrade"), ("<<<<<<<", "Restore it"), ("[]", "format")]
)
def test_a_baseline_that_cannot_be_read_is_refused(tmp_path, text, said):
    with pytest.raises(InputError, match=said):
        gate(write(tmp_path, {"paircoder-baseline.json": text}))


def test_a_message_counts_without_its_positions_and_with_its_values(tmp_path):
    def entry(message):
        return Fingerprints(tmp_path).entry("a", "lint", Finding(rule="r", message=message))

    assert entry("q at a.v:3.1-4.9, line 7, $dff$12") == entry("q at a.v:30.1-40.9, line 70, $dff$99")
    assert entry("q[1] needs 8 bits") != entry("q[2] needs 8 bits") != entry("q[2] needs 9 bits")


@pytest.mark.slow
def test_a_baseline_survives_moved_lines_and_hides_nothing_new(tmp_path):
    design = write(tmp_path, {"hold.v": LATCH}) / "hold.v"
    assert gate(tmp_path, update_baseline=True).status == "pass"
    edit(design, "  always @* if", "  // A remark.\n\n     always @*  if")
    moved = gate(tmp_path)
    assert (
        moved.status,
        [a.finding.line for a in moved.targets[0].accepted if a.finding.rule == "latch"],
    ) == ("pass", [4])

    edit(design, "r = d", "if (d) r = en")
    assert errors(gate(tmp_path)) == [("latch", "hold.v", 5)]

    edit(design, "if (en) q = d", "q = d")
    swapped = gate(tmp_path)
    assert errors(swapped) == [("latch", "hold.v", 5)]
    assert "no longer occur" in swapped.notes[0]


@pytest.mark.slow
def test_a_waiver_does_not_stretch_to_a_second_finding(tmp_path):
    write(tmp_path, {"hold.v": LATCH, "paircoder.toml": WAIVER.format("latch")})
    (target,) = gate(tmp_path).targets
    assert (target.status, target.accepted[0].reason) == ("pass", "meant")
    edit(tmp_path / "hold.v", "r = d", "if (d) r = en")
    result = gate(tmp_path)
    assert result.status == "fail"
    assert "covers 1, but 2 match" in result.notes[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "files",
    [
        {"adder.v": ADDER.replace("a + b", "a + ")},
        {"adder.v": ADDER.replace("assign y = a + b", "gone u (a, b, y)")},
        {"adder.v": ADDER.replace("a + b", "a - b"), "adder_tb.v": BENCH},
        {"adder.v": ADDER, "test_adder.py": "import not_installed\n" + COCOTB},
    ],
)
def test_neither_baseline_nor_waiver_passes_what_was_not_checked(tmp_path, files):
    first = gate(write(tmp_path, files), update_baseline=True)
    assert first.status != "pass"
    waivers = "".join(WAIVER.format(rule) + "count = 99\n" for rule, _, _ in errors(first))
    assert gate(write(tmp_path, {"paircoder.toml": waivers})).status == first.status


@pytest.mark.slow
def test_an_accepted_latch_does_not_keep_the_tests_from_running(tmp_path):
    latched = ADDER.replace("endmodule", "reg q;\nalways @* if (a[0]) q = b[0];\nassign z = q;\nendmodule")
    write(tmp_path, {"adder.v": latched.replace(" y);", " y, output z);"), "adder_tb.v": BENCH})
    assert gate(tmp_path, update_baseline=True).status == "pass"
    edit(tmp_path / "adder.v", "a + b", "a - b")
    assert gate(tmp_path).targets[0].stage("simulate").status == "fail"


@pytest.mark.slow
def test_a_second_driver_can_be_accepted(tmp_path):
    write(tmp_path, {"adder.v": ADDER.replace("endmodule", "assign y = a & b;\nendmodule")})
    assert gate(tmp_path).status == "fail"
    assert gate(tmp_path, update_baseline=True).status == "pass"
