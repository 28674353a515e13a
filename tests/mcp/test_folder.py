"""Each way in which a project can name a file beside the served folder."""

import pytest

from paircoder_rtl.cli.main import run
from paircoder_rtl.mcp_server.folder import RESULTS, Folder

PRIVATE = "not_for_the_agent"
ROM = """module rom(input a, output [7:0] q);
  reg [7:0] m [0:1]; initial $readmemh("{}", m); assign q = m[a];
endmodule"""


@pytest.fixture(autouse=True)
def neighbour(project):
    folder = project.parent / "neighbour"
    folder.mkdir()
    for name in ("other.v", "other.vh", "other.hex", "other.f", "other.vcd", "other.toml", "helper.py"):
        (folder / name).write_text(f"{PRIVATE}.v\n")
    for name in ("other.v", "other.hex", "helper.py"):
        (project / name).symlink_to(folder / name)
    (project / "linked").symlink_to(folder)
    (project / "includes.v").write_text('`include "../neighbour/other.vh"\nmodule m; endmodule\n')
    (project / "rom.v").write_text(ROM.format("../neighbour/other.hex"))
    (project / "linked_rom.v").write_text(ROM.format("other.hex"))
    (project / "lists.f").write_text("../neighbour/other.v\n")
    (project / "nests.f").write_text("-f ../neighbour/other.f\n")
    (project / "test_imports.py").write_text("import helper\n" + (project / "test_adder.py").read_text())
    return folder


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("verify_design", {"files": ["../neighbour/other.v"]}),
        ("verify_design", {"files": ["../neighbour/absent.v"]}),
        ("verify_design", {"files": ["other.v"]}),
        ("verify_design", {"files": ["linked/other.v"]}),
        ("verify_design", {"files": ["includes.v"]}),
        ("verify_design", {"files": ["rom.v"]}),
        ("verify_design", {"files": ["linked_rom.v"]}),
        ("verify_design", {"files": ["lists.f"]}),
        ("verify_design", {"files": ["nests.f"]}),
        ("verify_design", {"files": ["adder.v"], "includes": ["linked"]}),
        ("verify_design", {"files": ["adder.v"], "tests": ["test_imports.py"]}),
        ("check_equivalence", {"files": ["adder.v"], "against": ["other.v"]}),
        ("check_equivalence", {"files": ["adder.v"], "against": ["includes.v"]}),
        ("time_design", {"files": ["adder.v"], "board": "linked/other.toml"}),
        ("query_waveform", {"path": "linked/other.vcd"}),
    ],
)
def test_a_file_outside_is_refused_and_never_quoted(call, tool, arguments):
    result = call(tool, **arguments)
    assert result.is_error
    assert "lies outside" in result.content[0].text
    assert PRIVATE not in result.model_dump_json()


@pytest.mark.slow
def test_a_running_test_cannot_open_a_file_outside(call, project, neighbour):
    opens = f"    assert open({str(neighbour / 'other.v')!r}).read() == ''\n"
    (project / "test_opens.py").write_text((project / "test_adder.py").read_text() + opens)
    result = call("verify_design", files=["adder.v"], tests=["test_opens.py"])
    assert result.structured_content["status"] == "inconclusive"
    assert PRIVATE not in result.model_dump_json()


def test_results_do_not_follow_a_link_out(call, project, neighbour):
    before = set(neighbour.iterdir())
    (project / RESULTS.parent).symlink_to(neighbour)
    assert call("verify_design", files=["adder.v"]).is_error
    assert set(neighbour.iterdir()) == before


def test_old_results_make_way(project):
    for _ in range(30):
        with Folder(project).confined() as out:
            (out / "wave.vcd").touch()
    assert len(list((project / RESULTS).glob("run-*"))) == 20
    assert (out / "wave.vcd").exists()


def test_the_home_folder_is_not_served(project, monkeypatch, capsys):
    monkeypatch.setenv("HOME", str(project))
    assert run(["mcp"]) == 2
    assert "whole home folder" in capsys.readouterr().err
