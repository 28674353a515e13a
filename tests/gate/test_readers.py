import contextlib
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paircoder_rtl.design.model import Design
from paircoder_rtl.design.outline import outline_of
from paircoder_rtl.design.readers.apio import read_apio
from paircoder_rtl.design.readers.filelist import expand_lists, read_filelist
from paircoder_rtl.design.readers.fusesoc import Cores
from paircoder_rtl.design.readers.makefile import read_makefile
from paircoder_rtl.design.readers.tinytapeout import read_tiny_tapeout
from paircoder_rtl.errors import InputError, UnavailableError
from tests.gate.support import ADDER, BENCH, COCOTB, SIMULATOR_RULES, TOP, WRAPPER, names, write

RTL = {"rtl/adder.v": ADDER, "rtl/top.v": TOP, "inc/defs.vh": ""}


@pytest.mark.parametrize(
    "text",
    [
        "// plus\n+incdir+../inc\n+define+FAST+W=8\n../rtl/top.v\n../rtl/adder.v\n",
        "# dash\n-I../inc -DFAST -D W=8 -Wall --timescale 1ns/1ps\n"
        "../rtl/top.v /* two\nlines */ -v ../rtl/adder.v\n",
        "\ufeff+incdir+inc\r\n+define+FAST\r\n+define+W=8\r\nrtl\\top.v // from the root\r\nrtl\\adder.v\r\n",
        "+incdir+${HERE}/inc +define+FAST+W=8\n$HERE/rtl/top.v\n-y $(HERE)/rtl +libext+.v\n",
        "-f sim/from_root.f\n-F rtl/beside.f\n-f sim/files.f\n",
    ],
)
def test_every_spelling_of_a_list_gives_one_design(tmp_path, monkeypatch, text):
    root = tmp_path / "my chip"
    monkeypatch.setenv("HERE", str(root))
    nested = {"sim/from_root.f": "-I inc\n-DFAST\n-DW=8\nrtl/top.v", "rtl/beside.f": "adder.v"}
    write(root, {**RTL, **nested, "sim/files.f": text})
    design = read_filelist(root / "sim/files.f", root).design
    assert design.files == (root / "rtl/top.v", root / "rtl/adder.v")
    assert design.includes[0] == root / "inc"
    assert design.defines == {"FAST": "1", "W": "8"}


def test_a_list_expands_among_other_files_and_yields_to_them(tmp_path):
    text = 'my rtl/adder.v\n--top-module adder\n-GWIDTH=9\n+define+A=1+B="x+y"\n'
    write(tmp_path, {"my rtl/adder.v": ADDER, "top.v": TOP, "a.f": text})
    design = expand_lists(Design((tmp_path / "a.f", tmp_path / "top.v"), defines={"A": "2"}, root=tmp_path))
    assert (names(design.files), design.top) == (["adder.v", "top.v"], "adder")
    assert (design.defines, design.parameters) == ({"A": "2", "B": '"x+y"'}, {"WIDTH": 9})


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("gone.v", "names gone.v"),
        ("$NOT_SET_HERE/a.v", "NOT_SET_HERE"),
        ("a.vhd", "only Verilog"),
        ("-f", "needs a value"),
        ("", "no Verilog"),
    ],
)
def test_a_bad_list_is_explained(tmp_path, text, said):
    with pytest.raises(InputError, match=said):
        read_filelist(write(tmp_path, {"a.f": text}) / "a.f", tmp_path)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from(
            [
                *'-+"\\/*#$=(); \n',
                "-f",
                "-y",
                "+incdir+",
                "a.v",
                "a.f",
                "module ",
                "endmodule",
                "x",
                "`include ",
            ]
        )
    )
)
def test_any_text_is_read_or_refused(tmp_path_factory, pieces):
    root = write(tmp_path_factory.getbasetemp() / "any-text", {"a.f": "".join(pieces), "a.v": ADDER})
    with contextlib.suppress(InputError):
        assert all(path.is_file() for path in read_filelist(root / "a.f", root).design.files)
    assert all(unit.name in "".join(pieces) for unit in outline_of("".join(pieces), root).units)


def test_an_outline_sees_every_branch_and_no_comment(tmp_path):
    text = """// module ghost; endmodule
    module a import p::*; #(parameter N = (1)) (input clock);
      `ifdef X  fast u (); `else slow #(2) u [1:0] (); `endif
      always @(posedge clock or posedge r) begin : label if (x) $display("other u ("); end
    endmodule
    module bench #(parameter N = 1) (); a dut (); endmodule"""
    first, second = outline_of(text, tmp_path).units
    assert (first.name, first.has_ports, first.instances) == ("a", True, ("fast", "slow"))
    assert (second.name, second.has_ports, second.instances) == ("bench", False, ("a",))


MAKEFILE = f"""\
SIM ?= icarus
SRC = $(shell pwd)/../rtl
ifeq ($(GATES),yes)
VERILOG_SOURCES = netlist.v
else
VERILOG_SOURCES += $(addprefix $(SRC)/,adder.v) $(PWD)/../rtl/top.v
endif
TOPLEVEL = adder
MODULE = test_adder
TESTCASE = adds
PLUSARGS += -fst +short
export PARAM_WIDTH ?= 6
export PARAM_NAME ?= "\\"A\\""
COMPILE_ARGS += -DSIM
COMPILE_ARGS += $(foreach v,$(filter PARAM_%,$(.VARIABLES)),-P adder.$(subst PARAM_,,$(v))=$($(v)))
IGNORED := $(shell touch made-by-make)
{SIMULATOR_RULES}"""


@pytest.mark.parametrize("text", [MAKEFILE, "\ufeff" + MAKEFILE.replace("\n", "\r\n")])
def test_make_works_out_a_cocotb_makefile_and_writes_nothing(tmp_path, text):
    root = write(tmp_path / "my chip", {**RTL, "test/Makefile": text, "test/test_adder.py": COCOTB})
    project = read_makefile(root / "test/Makefile", root)
    (test,) = project.tests
    assert project.design.files == (root / "rtl/adder.v", root / "rtl/top.v")
    assert (project.design.parameters, project.design.defines) == ({"NAME": '"A"', "WIDTH": 6}, {"SIM": "1"})
    assert (test.path.name, test.top, test.plusargs) == ("test_adder.py", "adder", ("+short",))
    assert (test.environment["PARAM_WIDTH"], test.environment["COCOTB_TESTCASE"]) == ("6", "adds")
    assert not list(root.rglob("made-by-make"))


def test_tiny_tapeout_keeps_the_makefiles_defines_for_simulation(tmp_path):
    files = {
        "info.yaml": "project:\n  top_module: top\n  source_files: [top.v, adder.v]\n",
        "src/top.v": TOP,
        "src/adder.v": ADDER,
        "test/tb.v": WRAPPER,
        "test/test.py": COCOTB,
        "test/Makefile": "VERILOG_SOURCES = ../src/top.v ../src/adder.v $(PWD)/tb.v\nCOMPILE_ARGS += -DSIM\n"
        f"COCOTB_TOPLEVEL = tb\nCOCOTB_TEST_MODULES = test\n{SIMULATOR_RULES}",
    }
    project = read_tiny_tapeout(write(tmp_path, files) / "info.yaml", tmp_path)
    (test,) = project.tests
    assert (project.design.top, project.design.defines) == ("top", {})
    assert (test.top, names(test.sources), test.defines) == ("tb", ["tb.v"], {"SIM": "1"})


def test_apio_takes_the_default_environment_over_the_common_section(tmp_path):
    ini = "[apio]\ndefault-env = b\n[common]\ntop-module = 'top' ; chip\n"
    ini += "[env:a]\n[env:b]\nboard = icebreaker\ndefines =\n  N=12/4\n  FAST\n"
    write(tmp_path, {**RTL, "apio.ini": ini, "rtl/adder_tb.v": BENCH, "_build/old.v": TOP, "pins.pcf": ""})
    project = read_apio(tmp_path / "apio.ini", tmp_path)
    assert (project.design.top, names(project.design.files)) == ("top", ["adder.v", "top.v"])
    assert (project.design.defines, project.board) == ({"N": "12/4", "FAST": "1"}, "icebreaker")
    assert (project.constraints.name, project.tests[0].defines["APIO_SIM"]) == ("pins.pcf", "0")
    with pytest.raises(InputError, match="no environment 'c'; it has a, b"):
        read_apio(tmp_path / "apio.ini", tmp_path, "c")


CORES = {
    "lib/adder.core": "CAPI=2:\nname: ::adder:1\nfilesets:\n  rtl: "
    "{files: [../rtl/adder.v], file_type: verilogSource}\n"
    "targets:\n  default: {filesets: [rtl]}\n",
    "top.core": """\
CAPI=2:
name: ::top:1
filesets:
  rtl:
    files:
      - rtl/top.v
      - inc/defs.vh: {is_include_file: true}
      - "tool_verilator? (lint.vlt)": {file_type: vlt}
    file_type: verilogSource
    depend: [adder]
  bench: {files: [adder_tb.v], file_type: verilogSource}
  elsewhere: {depend: [not_here]}
targets:
  default: {filesets: [rtl], toplevel: top, parameters: [FAST=true, MODE=quick]}
  sim: {filesets: [rtl, bench], toplevel: adder_tb, default_tool: icarus}
  big: {filesets: [rtl, bench, elsewhere], toplevel: adder_tb, default_tool: icarus}
parameters:
  FAST: {datatype: bool, paramtype: vlogdefine}
  MODE: {datatype: str, paramtype: vlogparam}
""",
}


@pytest.mark.slow
def test_fusesoc_resolves_dependencies_and_says_what_it_left_out(tmp_path):
    write(tmp_path, {**RTL, **CORES, "adder_tb.v": BENCH, "lint.vlt": ""})
    project = Cores(tmp_path).read(tmp_path / "top.core")
    design = project.design
    assert (names(design.files), names(design.includes), design.top) == (["adder.v", "top.v"], ["inc"], "top")
    assert (design.defines, design.parameters) == ({"FAST": "1"}, {"MODE": '"quick"'})
    assert ([test.top for test in project.tests], names(project.waiver_files)) == (["adder_tb"], ["lint.vlt"])
    assert "big" in project.left_out[0]
    assert "not_here" in project.left_out[0]


def test_without_fusesoc_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "fusesoc.config", None)
    with pytest.raises(UnavailableError, match=r"\[fusesoc\] extra"):
        Cores(tmp_path)
