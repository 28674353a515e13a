"""Namesakes, other tools' project files, and what the gate says that it left out."""

import json

import pytest

from paircoder_rtl import gate
from paircoder_rtl.cli.main import run
from paircoder_rtl.design.readers.filelist import read_filelist
from paircoder_rtl.errors import InputError
from paircoder_rtl.gating.change import Tree
from paircoder_rtl.reports import gate_terminal
from tests.gate.support import (
    ADDER,
    BENCH,
    COCOTB,
    LATCH,
    SIMULATOR_RULES,
    TOP,
    WRAPPER,
    names,
    targets,
    write,
)

MOCK = ADDER.replace("a + b", "8")
STUB = ADDER.replace("  assign y = a + b;\n", "")
XILINX = ADDER.replace("assign y = a + b", "CARRY4 chain (.S(a), .DI(b), .O(y))")
TOP_BENCH = BENCH.replace("adder", "top")
FAR = "shared/ip/math/adder.v"


def plan_of(root, files, scope=None):
    return Tree.read(write(root, files), scope and root / scope).plan


def sources(target):
    return {path.relative_to(target.design.root).as_posix() for path in target.design.files}


def makefile(files, top="adder", more=""):
    return f"VERILOG_SOURCES = {files}\nTOPLEVEL = {top}\nMODULE = checks\n{more}\n{SIMULATOR_RULES}"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("chip/tests/adder.v", MOCK),
        ("chip/adder_fake.v", MOCK),
        ("chip/Mocks/adder.v", MOCK),
        ("chip/shells/adder.v", STUB),
        ("chip/arty/adder.v", XILINX),
        ("chip/adder_7series.v", XILINX),
    ],
)
def test_a_substitute_never_wins_by_being_nearer(tmp_path, name, text):
    plan = plan_of(tmp_path, {"chip/top.v": TOP, name: text, FAR: ADDER})
    assert sources(plan.targets[0 if plan.targets[0].name == "top" else 1]) == {"chip/top.v", FAR}
    assert any(FAR in note and name in note for note in plan.notes)
    # Another vendor's version is hardware too, so it is a target and cannot be overlooked.
    assert len(plan.targets) == 1 + (text == XILINX)


def test_an_unwritten_module_is_not_replaced_by_another_projects(tmp_path):
    found = targets(write(tmp_path, {"lab/top.v": TOP, "lab/adder.v": STUB, "solution/adder.v": ADDER}))
    assert sources(found["top"]) == {"lab/top.v", "lab/adder.v"}


@pytest.mark.parametrize(
    ("script", "text"),
    [
        (
            "syn/build.tcl",
            "# read_verilog ../chip/v1/adder.v\nread_verilog ../chip/top.v ../shared/ip/math/adder.v",
        ),
        ("Makefile", "FILES = $(CHIP)/top.v $(IP)/math/*.v\n"),
        (
            "chip.qsf",
            "set_global_assignment -name VERILOG_FILE chip\\top.v\r\nVERILOG_FILE shared\\ip\\math\\adder.v",
        ),
    ],
)
def test_the_projects_own_files_decide_between_two_real_modules(tmp_path, script, text):
    files = {"chip/top.v": TOP, "chip/v1/adder.v": ADDER.replace("a + b", "b + a"), FAR: ADDER}
    assert sources(targets(write(tmp_path, files))["top"]) == {"chip/top.v", "chip/v1/adder.v"}
    assert sources(targets(write(tmp_path, {script: text}))["top"]) == {"chip/top.v", FAR}


@pytest.mark.parametrize(
    "test",
    [
        {"test/top_tb.v": TOP_BENCH, "test/run.sh": "iverilog top_tb.v ../top.v eight.v"},
        {"test/checks.py": COCOTB, "test/Makefile": makefile("../top.v eight.v", "top")},
    ],
)
def test_a_test_built_with_a_mock_runs_with_it_and_the_real_design_is_checked_too(tmp_path, test):
    mocked, real = plan_of(tmp_path, {"top.v": TOP, FAR: ADDER, "test/eight.v": MOCK, **test}).targets
    assert (sources(mocked), len(mocked.checks.tests)) == ({"top.v", "test/eight.v"}, 1)
    assert "synthesize" in mocked.checks.skip
    assert (sources(real), real.checks.tests, real.checks.skip) == ({"top.v", FAR}, (), ())


def test_a_list_for_lint_lends_no_stub_to_the_design(tmp_path):
    files = {"top.v": TOP, FAR: ADDER, "x/adder.v": STUB, "lint.f": "--top top top.v x/adder.v"}
    (target,) = plan_of(tmp_path, files | {"top_tb.v": TOP_BENCH}).targets
    assert (sources(target), len(target.checks.tests)) == ({"top.v", FAR}, 1)


@pytest.mark.parametrize("more", [{}, {"all.f": "-s top top.v cells.v"}])
def test_a_stub_of_a_primitive_gives_way_to_the_real_cell(tmp_path, more):
    cell = "module SB_CARRY (CO, I0, I1, CI); input I0, I1, CI; output CO; endmodule"
    top = "module top (input a, b, output y); SB_CARRY c (y, a, b, a); endmodule"
    (target,) = plan_of(tmp_path, {"top.v": top, "cells.v": cell, **more}).targets
    assert sources(target) == {"top.v"}


def test_a_top_that_the_preprocessor_drops_is_listed_and_what_it_uses_is_checked(tmp_path):
    files = {
        "top.v": f"`ifdef LATER\n{TOP}`endif\n",
        "adder.v": f"`ifdef FAST\n{ADDER}`else\n{ADDER}`endif\n",
        "hold.v": f"`ifndef HOLD\n`define HOLD\n{LATCH}`endif\n",
    }
    plan = plan_of(tmp_path, files)
    assert sorted(plan.tables) == ["adder", "hold"]
    assert [note.split(":")[1] for note in plan.notes] == [" top of top.v"]
    defined = {"paircoder.toml": '[defaults]\ndefines = { LATER = "1" }'}
    assert sorted(plan_of(tmp_path, defined).tables) == ["hold", "top"]


def test_other_languages_proofs_and_benches_are_listed(tmp_path):
    others = {"a/old.VHDL": "", "a/safe.sby": "", "a/main.cpp": '#include "verilated.h"'}
    notes = plan_of(tmp_path, {"adder.v": ADDER, "tool.cpp": "int main() {}", **others}).notes
    assert [note.split(": ")[:2] for note in notes] == [["Not checked", name] for name in others]


def test_an_unknown_apio_board_and_other_environments_are_listed(tmp_path):
    ini = "[env:one]\nboard = home-made\ntop-module = adder\n[env:two]\nboard = icestick\n"
    notes = "\n".join(plan_of(tmp_path, {"adder.v": ADDER, "apio.ini": ini}).notes)
    assert "we know no board 'home-made'" in notes
    assert "environment two of apio.ini is not checked" in notes


def test_every_fusesoc_target_is_run_or_listed(tmp_path):
    core = """CAPI=2:
name: ::adder:1
filesets:
  rtl: {files: [adder.v], file_type: verilogSource}
  tb: {files: [adder_tb.v], file_type: verilogSource}
targets:
  default: {filesets: [rtl], toplevel: adder}
  quick:
    flow: sim
    flow_options: {tool: icarus, iverilog_options: [-g2012, -DQUICK=2]}
    filesets: [rtl, "tool_icarus? (tb)"]
    toplevel: adder_tb
  any_tool: {filesets: [rtl, tb], toplevel: adder_tb}
  board: {flow: icestorm, filesets: [rtl], toplevel: adder}
"""
    plan = plan_of(tmp_path, {"adder.v": ADDER, "adder_tb.v": BENCH, "adder.core": core})
    assert [test.defines for test in plan.targets[0].checks.tests] == [{"QUICK": "2"}, {}]
    assert plan.notes == ["target board of adder.core is not run: it is for icestorm"]


@pytest.mark.parametrize(
    "files",
    [
        {"t/run.make": makefile("../rtl/add*.v", more="COMPILE_ARGS = -DON")},
        {"t/Makefile": "include ../all.mk\n", "all.mk": makefile("../rtl/*.v", more="COMPILE_ARGS = -DON")},
    ],
)
def test_a_makefile_is_read_whatever_its_name_and_however_it_is_split(tmp_path, files):
    plan = plan_of(tmp_path, {"rtl/adder.v": ADDER, "t/checks.py": COCOTB, **files})
    (target,) = plan.targets
    assert (target.design.defines, names(target.design.files)) == ({"ON": "1"}, ["adder.v"])
    assert (len(target.checks.tests), plan.unusable, plan.notes) == (1, {}, [])


@pytest.mark.slow
@pytest.mark.parametrize(("unit", "status"), [("10ps", "pass"), ("1ns", "fail")])
def test_a_makefiles_time_unit_scales_the_delays(tmp_path, unit, status):
    files = {
        "adder.v": ADDER.replace("assign", "assign #5"),
        "checks.py": COCOTB,
        "Makefile": makefile("adder.v", more=f"COCOTB_HDL_TIMEUNIT = {unit}"),
    }
    assert gate(write(tmp_path, files)).status == status


def test_a_module_that_only_the_tests_makefile_lists_joins_the_design(tmp_path):
    files = {
        "info.yaml": "project:\n  top_module: top\n  source_files: [top.v]\n",
        "src/top.v": TOP,
        "hard/adder.v": ADDER,
        "test/tb.v": WRAPPER,
        "test/checks.py": COCOTB,
        "test/Makefile": makefile("../src/top.v ../hard/adder.v tb.v", "tb"),
    }
    (target,) = plan_of(tmp_path, files).targets
    assert sources(target) == {"src/top.v", "hard/adder.v"}
    assert names(target.checks.tests[0].sources) == ["tb.v"]


@pytest.mark.parametrize(
    "flags",
    [
        "-pvalue+adder.WIDTH=6 -timescale=10ns/1ns --top-module=adder",
        "-gWIDTH=6 -g2012 +timescale+10ns/1ns -top adder --Mdir build/obj -o sim.out",
        "-defparam adder.WIDTH=6 --timescale 10ns/1ns -s adder --future-flag some/value.txt --trace",
    ],
)
def test_a_flags_value_is_never_a_source(tmp_path, flags):
    write(tmp_path, {"adder.v": ADDER, "hold.vlog": LATCH, "a.f": f"{flags} adder.v -quiet hold.vlog"})
    design = read_filelist(tmp_path / "a.f", tmp_path).design
    assert (design.parameters, design.timescale, design.top) == ({"WIDTH": 6}, "10ns/1ns", "adder")
    assert names(design.files) == ["adder.v", "hold.vlog"]


@pytest.mark.parametrize("configuration", ["", '[targets.hold]\nfiles = ["hold.v"]'])
def test_a_folder_is_checked_for_what_is_in_it(tmp_path, configuration):
    files = {"app/top.v": TOP, "lib/adder.v": ADDER, "hold.v": LATCH, "paircoder.toml": configuration}
    assert [target.name for target in plan_of(tmp_path, files, "lib").in_scope] == ["adder"]
    assert [target.name for target in plan_of(tmp_path, files, "app").in_scope] == ["top"]
    with pytest.raises(InputError, match=r"No target checks lib/adder\.v"):
        plan_of(tmp_path, {"paircoder.toml": "[gate]\ndiscover = false\n" + configuration}, "lib")


@pytest.mark.slow
def test_an_interrupted_gate_reports_what_finished_and_writes_no_baseline(tmp_path, monkeypatch, capsys):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(gate_terminal, "print_progress", interrupt)
    write(tmp_path, {"adder.v": ADDER, "other.v": MOCK.replace("adder", "other")})
    junit = tmp_path / "report.xml"
    flags = ["--jobs", "1", "--update-baseline", "--junit", str(junit), "--json"]
    assert run(["gate", str(tmp_path), *flags]) == 130
    result = json.loads(capsys.readouterr().out)
    assert (result["status"], result["error"]) == ("inconclusive", "interrupted")
    assert [(t["name"], t["status"]) for t in result["targets"]] == [
        ("adder", "pass"),
        ("other", "inconclusive"),
    ]
    assert "interrupted before this target finished" in junit.read_text()
    assert not (tmp_path / "paircoder-baseline.json").exists()


def test_a_core_that_another_depends_on_keeps_its_own_simulation(tmp_path):
    core = """CAPI=2:
name: ::{0}:1
filesets:
  rtl: {{files: [{0}.v], file_type: verilogSource, depend: [{1}]}}
  tb: {{files: [{0}_tb.v], file_type: verilogSource}}
targets:
  default: {{filesets: [rtl], toplevel: {0}}}
  sim: {{filesets: [rtl, tb], toplevel: adder_tb, flow_options: {{iverilog_options: [-DOWN]}}}}
"""
    files = {"a/top.v": TOP, "a/top_tb.v": BENCH, "a/top.core": core.format("top", "adder")}
    files |= {"b/adder.v": ADDER, "b/adder_tb.v": BENCH, "b/adder.core": core.format("adder", "")}
    (test,) = targets(write(tmp_path, files))["adder"].checks.tests
    assert test.defines == {"OWN": "1"}


def test_a_module_included_only_for_an_editor_is_still_compiled(tmp_path):
    files = {"top.v": f'`ifdef EDITOR\n`include "adder.v"\n`endif\n{TOP}', "adder.v": ADDER}
    assert sources(targets(write(tmp_path, files))["top"]) == {"top.v", "adder.v"}
    defined = {"paircoder.toml": '[defaults]\ndefines = { EDITOR = "1" }'}
    assert sources(targets(write(tmp_path, defined))["top"]) == {"top.v"}


@pytest.mark.parametrize(("signal", "top"), [("y", None), ("spare", "tb")])
def test_a_cocotb_test_goes_to_the_module_that_has_its_signals(tmp_path, signal, top):
    wrapper = "module tb; wire [3:0] a, b, y; wire spare; adder u (a, b, y); endmodule"
    files = {
        "adder.v": ADDER,
        "tb/tb.v": wrapper,
        "tb/test_adder.py": COCOTB.replace("dut.y", f"dut.{signal}"),
    }
    (test,) = targets(write(tmp_path, files))["adder"].checks.tests
    assert test.top == top
