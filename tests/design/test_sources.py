from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paircoder_rtl import InputError, verify
from paircoder_rtl.design import files
from paircoder_rtl.design.model import Design
from paircoder_rtl.design.sources import stage
from paircoder_rtl.design.values import checked_parameters, literal

ROM = """`include "sub\\Defs.VH" // caf\xe9
module rom(input clk, input [1:0] a, output reg [`WIDTH-1:0] q);
  reg [`WIDTH-1:0] words [0:3];
  initial $readmemh("../data/my words.hex", words);
  always @(posedge clk) q <= words[a] ^ `MASK;
endmodule"""


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def test_files_as_people_save_them_give_the_same_verdict(tmp_path):
    folder = tmp_path / "my 'project'; $(x)"
    source = write(
        folder / "rtl" / "-ROM v2.V", b"\xef\xbb\xbf" + ROM.replace("\n", "\r\n").encode("latin-1")
    )
    header = write(folder / "inc" / "sub" / "defs.vh", b"\xef\xbb\xbf`define WIDTH 2\r\n")
    write(folder / "data" / "my words.hex", b"\xef\xbb\xbf1\r\n2\r\n3\r\n0\r\n")

    def run():
        return verify(source, includes=[folder / "inc"], defines={"MASK": "1"})

    assert run().stage("synthesize").metrics["flip_flops"] == 2
    assert run().cached
    header.write_text("\n`define WIDTH 2 )\n")
    failed = run()
    assert (failed.status, failed.cached, failed.findings[0].file) == ("fail", False, source.as_posix())


def test_headers_of_one_name_in_two_folders_stay_apart(tmp_path):
    sources = [write(tmp_path / name / "unit.v", b'`include "defs.vh"') for name in "ab"]
    for name in "ab":
        write(tmp_path / name / "defs.vh", name.encode())
    staged = stage(Design(tuple(sources)))
    assert [staged.text(staged.text(name).split('"')[1]).strip() for name in staged.order[1:]] == ["a", "b"]


def test_generated_code_brings_in_no_file_from_outside_its_folder(tmp_path):
    secret = write(tmp_path / "secret.hex", b"5ec2e7")
    header = write(tmp_path / "secret.vh", b"5ec2e7")
    text = (
        f'`include "{header}"\n`include "../secret.vh"\n'
        '$readmemh("../secret.hex", m); $readmemh("secret.hex", m);'
    )
    source = write(tmp_path / "work" / "top.v", f'{text} $readmemh("{secret}", m);'.encode())
    assert stage(Design((source,), root=tmp_path), confined=True).inputs == [source]


def test_what_is_not_a_source_is_refused_with_its_cause(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="UTF-16"):
        stage(Design((write(tmp_path / "wide.v", "module m; endmodule".encode("utf-16")),)))
    with pytest.raises(InputError, match="not Verilog"):
        stage(Design((write(tmp_path / "unit.vhd", b"entity"),)))
    with pytest.raises(InputError, match="single line"):
        stage(Design((Path(__file__),), defines={"A": "1\n`include"}))
    monkeypatch.setattr(files, "LARGEST_FILE_MB", 1)
    with pytest.raises(InputError, match="limit of 1 MB"):
        stage(Design((write(tmp_path / "large.v", b" " * (2**20 + 1)),)))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(
        st.sampled_from(['"', "\\", "\n", "//", "/*", "*/", "`include ", "$readmemh(", "a.hex", "é", " "])
    )
)
def test_staging_keeps_every_line_where_it_was(tmp_path_factory, pieces):
    text = "".join(pieces)
    staged = stage(Design((write(tmp_path_factory.getbasetemp() / "lines.v", text.encode()),)))
    assert staged.text("src/lines.v") == text + "\n"
    assert list(map(len, staged.code()["src/lines.v"].split("\n"))) == list(map(len, f"{text}\n".split("\n")))


@pytest.mark.parametrize(
    ("typed", "verilog"),
    [
        ("8", "8"),
        ("-3", "-3"),
        ("12_000_000", "12000000"),
        ("12e6", "12000000"),
        ("0x1F", "31"),
        ("1.5", "1.5"),
        ("8'hFF", "8'hFF"),
        ('"a b"', '"a b"'),
        (2**32, "34'sh100000000"),
        (True, "1"),
    ],
)
def test_parameter_values(typed, verilog):
    assert literal(checked_parameters({"N": typed})["N"]) == verilog


@pytest.mark.parametrize("typed", ["", "1; shell ls", "1)) x(", '"a"; "b"', '"a\nb"', "nan", "wide"])
def test_a_parameter_value_cannot_be_a_command(typed):
    with pytest.raises(InputError, match="parameter N"):
        checked_parameters({"N": typed})
