import pytest

from paircoder_rtl.design import model, vectors
from paircoder_rtl.design.testbench import stage_test
from paircoder_rtl.oracle import check as oracle
from paircoder_rtl.oracle.checks import Checks
from tests.gate.support import ADDER, write

FILES = {"adder.v": ADDER, "tb/vectors/a.txt": "3 5 8", "tb/b.in": "3 5 8", "data/c.txt": "3 5 8"}
BENCH = """module tb;
  reg [3:0] a, b, sum; wire [3:0] y; integer fd, wrong = 0;
  parameter NAME = "%s";
  adder dut (a, b, y);
  initial begin
    %s
    while ($fscanf(fd, "%%d %%d %%d", a, b, sum) == 3) #1 wrong = wrong + (y !== sum);
    $display("%%0d errors", wrong);
  end
endmodule"""


def staged(root, code, data=(), **options):
    write(root, {**FILES, "tb/test_it.py": code})
    design = model.Design((root / "adder.v",), data=tuple(root / name for name in data), root=root)
    return stage_test(model.Testbench(root / "tb/test_it.py", **options), design)


@pytest.mark.parametrize(
    ("code", "brought"),
    [
        ('(HERE / "vectors").glob("*.txt")', {"vectors/a.txt"}),
        ('glob.glob(f"{HERE}/vectors/*.txt")', {"vectors/a.txt"}),
        ('HERE.rglob("*.txt")', {"vectors/a.txt"}),
        ('open(f"vectors/{name}.txt")', {"vectors/a.txt"}),
        ("HERE.iterdir()", {"b.in"}),
        ('open("b.in")', {"b.in"}),
        ('run("tb", "*", ".", "", "data", (HERE.parent / "..").name)', set()),
        ('run("tb", "data", HERE.parent.glob("*.v"))', set()),
    ],
)
def test_a_cocotb_test_brings_what_it_names_unless_it_is_generated(tmp_path, code, brought):
    test = staged(tmp_path, code)
    assert {name for name in test.sources.files if name.endswith((".txt", ".in"))} == brought
    assert test.problem is None
    assert len(staged(tmp_path, code, generated=True).sources.inputs) == 2


def test_declared_data_keeps_its_place_beside_the_test(tmp_path):
    assert "vectors/a.txt" in staged(tmp_path, "", data=["tb/vectors/a.txt"]).sources.files


@pytest.mark.parametrize(
    "code", ['(HERE.parent / "data").glob("*.txt")', 'glob("../data/*.txt")', 'glob("tb/vectors/*")']
)
def test_listed_files_that_cannot_come_along_are_reported(tmp_path, code):
    assert "would not see them" in staged(tmp_path, code).problem.message


def test_listed_files_have_a_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(vectors, "LARGEST_FILE_MB", 0)
    assert "limit of 0 MB" in staged(tmp_path, 'glob("vectors/*")').problem.message
    assert staged(tmp_path, 'print("vectors")').problem is None


@pytest.mark.parametrize(
    ("name", "opening", "said"),
    [
        ("", 'fd = $fopen("../data/c.txt", "r");', None),
        ("", 'fd = $fopen("b.in", "r");', None),
        ("b.in", 'fd = $fopen(NAME, "r");', None),
        ("", 'fd = $fopen("gone.in", "r"); if (fd)', "cannot open gone.in"),
        ("gone.in", 'fd = $fopen(NAME, "r");', "invalid file descriptor"),
        ("gone.in", 'fd = $fopen(NAME, "r"); if (!fd) $fatal(1, "could not open it");', "not open it"),
    ],
)
def test_a_file_that_a_bench_opens_is_there_or_is_named_as_the_cause(tmp_path, name, opening, said):
    write(tmp_path, {**FILES, "tb/tb.v": BENCH % (name, opening)})
    checks = Checks(
        tests=(model.Testbench(tmp_path / "tb/tb.v"),), skip=("lint", "synthesize", "netlist", "crossings")
    )
    verdict = oracle.check(model.Design((tmp_path / "adder.v",)), checks)
    assert verdict.status == ("inconclusive" if said else "pass")
    assert not said or said in verdict.stage("simulate").findings[0].message
