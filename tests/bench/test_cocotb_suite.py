"""A user's own blocks, graded by their cocotb tests."""

import pytest

from paircoder_rtl import InputError, UnavailableError, bench
from paircoder_rtl.benchmarking.grading import rejection
from paircoder_rtl.benchmarking.suites import read_problems
from tests.gate.support import write

RIGHT = "module invert(input i, output o); assign o = ~i; endmodule\n"
GRADER = """import cocotb
from cocotb.triggers import Timer
from model import inverse


@cocotb.test()
async def inverts(dut):
    for bit in (0, 1):
        dut.i.value = bit
        await Timer(1, "ns")
        assert int(dut.o.value) == inverse(bit)
"""


@pytest.fixture
def blocks(tmp_path):
    files = {
        "spec.md": "Invert i.",
        "grade.py": GRADER,
        "model.py": "inverse = lambda b: 1 - b",
        "draft.v": RIGHT,
    }
    return write(tmp_path / "my blocks", {f"logic/invert/{name}": text for name, text in files.items()})


def test_the_loop_is_given_the_spec_alone(blocks):
    [problem] = read_problems("cocotb", blocks)
    assert (problem.name, problem.spec, problem.reference) == ("invert", "Invert i.", RIGHT)
    assert set(problem.grader) == {"grade.py", "model.py"}
    (blocks / "logic/invert/spec.md").unlink()
    with pytest.raises(InputError, match=r"spec\.md"):
        read_problems("cocotb", blocks)


@pytest.mark.slow
def test_the_reference_passes(blocks):
    result = bench("cocotb", blocks, references=True)
    assert (result.status, result.passed, result.total) == ("pass", 1, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("solution", "said"),
    [
        (RIGHT.replace("~", ""), "inverts"),
        (RIGHT.replace("~i;", "i; initial $finish;"), "inverts"),
        (RIGHT.replace("assign o = ~i;", ""), "X or Z"),
        ("module invert(input i, output q); assign q = ~i; endmodule", "inverts"),
        (RIGHT.replace("~i", "~"), "does not compile"),
        (RIGHT.replace("assign", 'integer f = $fopen("grade.py", "r"); assign'), "$fopen"),
    ],
)
def test_a_wrong_solution_is_rejected(blocks, solution, said):
    assert said in rejection("cocotb", *read_problems("cocotb", blocks), solution, 120)


@pytest.mark.slow
def test_a_grader_that_does_not_load_fails_no_solution(blocks):
    (blocks / "logic/invert/model.py").write_text("import a_package_that_is_absent")
    with pytest.raises(UnavailableError, match="--python"):
        rejection("cocotb", *read_problems("cocotb", blocks), RIGHT, 120)
