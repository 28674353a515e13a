import json

import pytest

from paircoder_rtl.api.init import init
from paircoder_rtl.cli.main import run
from paircoder_rtl.errors import InputError
from paircoder_rtl.gating.change import Tree
from paircoder_rtl.pair.folder import open_folder
from tests.gate.support import (
    ADDER,
    BENCH,
    COCOTB,
    LATCH,
    SIMULATOR_RULES,
    TOP,
    WRAPPER,
    commit,
    names,
    targets,
    write,
)

PLAIN = {"rtl/adder.v": ADDER, "rtl/top.v": TOP, "tb/adder_tb.v": BENCH, "tb/test_top.py": COCOTB}


def summary(root):
    return {
        name: (
            target.design.top,
            names(target.design.files),
            names(test.path for test in target.checks.tests),
        )
        for name, target in targets(root).items()
    }


def test_tops_and_tested_modules_become_targets(tmp_path):
    assert summary(write(tmp_path, PLAIN)) == {
        "top": ("top", ["adder.v", "top.v"], ["test_top.py"]),
        "adder": ("adder", ["adder.v"], ["adder_tb.v"]),
    }


def test_init_writes_what_the_gate_would_find_and_keeps_finding(tmp_path):
    found = summary(write(tmp_path, PLAIN))
    assert init(tmp_path).targets == list(found)
    assert summary(tmp_path) == found
    with pytest.raises(InputError, match="--force"):
        init(tmp_path)
    write(tmp_path, {"rtl/hold.v": LATCH, "tb/test_adder.py": COCOTB})
    assert set(summary(tmp_path)) == {"top", "adder", "hold"}
    assert summary(tmp_path)["adder"][2] == ["adder_tb.v", "test_adder.py"]


def test_init_with_nothing_to_find_writes_nothing(tmp_path, capsys):
    assert run(["init", str(tmp_path), "--json"]) == 3
    assert json.loads(capsys.readouterr().out)["written"] == []
    assert not list(tmp_path.iterdir())


def test_packages_macro_files_and_headers_are_found_and_ordered(tmp_path):
    files = {
        "a/user.sv": '`include "bus/width.svh"\nmodule user import types::*; (input [`W:`LOW] a); endmodule',
        "z/types.sv": "package types; endpackage",
        "z/macros.v": "`define LOW 0",
        "include/bus/width.svh": "`define W 3",
    }
    design = targets(write(tmp_path, files))["user"].design
    assert (names(design.files), names(design.includes)) == (["macros.v", "types.sv", "user.sv"], ["include"])


def test_of_two_modules_with_one_name_the_nearer_is_used(tmp_path):
    files = {f"{board}/{name}": text for board in "ab" for name, text in (("top.v", TOP), ("adder.v", ADDER))}
    found = targets(write(tmp_path, files))
    assert {name: {path.parent.name for path in t.design.files} for name, t in found.items()} == {
        "a/top": {"a"},
        "b/top": {"b"},
    }


def test_a_makefiles_wrapper_is_simulated_and_not_synthesized(tmp_path):
    makefile = (
        f"VERILOG_SOURCES = $(wildcard ../rtl/*.v) tb.v\nTOPLEVEL = tb\nMODULE = checks\n{SIMULATOR_RULES}"
    )
    write(
        tmp_path,
        {
            "rtl/adder.v": ADDER,
            "rtl/top.v": TOP,
            "t/tb.v": WRAPPER,
            "t/checks.py": COCOTB,
            "t/Makefile": makefile,
        },
    )
    assert summary(tmp_path) == {"top": ("top", ["adder.v", "top.v"], ["checks.py"])}
    (test,) = targets(tmp_path)["top"].checks.tests
    assert (test.top, names(test.sources)) == ("tb", ["tb.v"])


def test_a_list_lends_its_defines_to_each_of_its_tops(tmp_path):
    write(tmp_path, {"adder.v": ADDER, "hold.v": LATCH, "all.f": "+define+FAST\nadder.v\nhold.v"})
    assert {name: t.design.defines for name, t in targets(tmp_path).items()} == {
        "adder": {"FAST": "1"},
        "hold": {"FAST": "1"},
    }


def test_a_list_that_ends_in_a_bench_is_a_design_and_its_test(tmp_path):
    write(tmp_path, {"adder.v": ADDER, "check.v": BENCH, "sim.f": "adder.v\ncheck.v"})
    assert summary(tmp_path) == {"adder": ("adder", ["adder.v"], ["check.v"])}


def test_ignored_excluded_and_submodule_files_are_no_targets_but_may_be_used(tmp_path):
    files = {
        ".gitignore": "out/",
        "out/hold.v": LATCH,
        "old/hold.v": LATCH,
        "paircoder.toml": '[gate]\nexclude = ["old/"]',
        "top.v": TOP,
    }
    commit(write(tmp_path, files))
    commit(write(tmp_path / "ip", {"adder.v": ADDER, "adder_tb.v": BENCH, "hold.v": LATCH}))
    assert summary(tmp_path) == {"top": ("top", ["adder.v", "top.v"], [])}


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("tb/gone_tb.v", BENCH.replace("adder", "gone"), "no file declares"),
        ("tb/test_what.py", COCOTB, "cannot tell which module"),
        ("rtl/wide.v", "\0".join(LATCH), "UTF-8"),
        ("files.f", "rtl/gone.v", "gone.v"),
    ],
)
def test_what_should_be_checked_and_cannot_be_is_not_dropped(tmp_path, name, text, said):
    plan = Tree.read(write(tmp_path, {"rtl/adder.v": ADDER, "rtl/hold.v": LATCH, name: text})).plan
    assert said in plan.unusable[name]


def test_a_run_folder_under_runs_is_noted_and_one_placed_elsewhere_is_checked(tmp_path):
    for folder, name, text in (("runs/spec-1", "hold.v", LATCH), ("kept", "adder.v", ADDER)):
        with open_folder(tmp_path / folder) as run_folder:
            run_folder.write(name, text.encode())
    plan = Tree.read(write(tmp_path, {"runs/mine/top.v": TOP})).plan
    assert [names(target.design.files) for target in plan.targets] == [["adder.v", "top.v"]]
    assert [note.split(": ")[1] for note in plan.notes] == ["runs/spec-1"]


def test_named_targets_turn_discovery_off_and_the_rest_is_mentioned(tmp_path):
    plan = Tree.read(write(tmp_path, {**PLAIN, "paircoder.toml": '[targets.a]\ntop = "adder"'})).plan
    assert [target.name for target in plan.targets] == ["a"]
    assert "No target checks rtl/top.v" in plan.notes[0]


@pytest.mark.parametrize(("name", "board"), [("icebreaker.pcf", "icebreaker"), ("icesugar_mega.pcf", None)])
def test_constraints_go_to_the_top_whose_ports_they_place(tmp_path, name, board):
    pins = "".join(f"set_io {port} {pin}\n" for pin, port in enumerate(("en", "d", "q", "r"), 2))
    tables = Tree.read(write(tmp_path, {"hold.v": LATCH, "adder.v": ADDER, name: pins})).plan.tables
    assert (tables["hold"]["constraints"], tables["hold"].get("board")) == (name, board)
    assert "constraints" not in tables["adder"]


def test_a_myhdl_bench_is_mentioned_and_not_run(tmp_path):
    plan = Tree.read(
        write(tmp_path, {"adder.v": ADDER, "t.v": BENCH.replace("$finish", "$from_myhdl(a)")})
    ).plan
    assert plan.targets[0].checks.tests == ()
    assert "MyHDL" in plan.notes[0]


def test_a_bench_gets_its_helper_module_and_the_header_beside_it(tmp_path):
    files = {
        "adder.v": ADDER,
        "tb/common.v": '`include "check.vh"\n' + BENCH,
        "tb/macros/check.vh": "",
        "tb/fast_tb.v": "module fast_tb; adder_tb inner (); endmodule",
    }
    (test,) = targets(write(tmp_path, files))["adder"].checks.tests
    assert (test.top, names(test.sources), names(test.includes)) == ("fast_tb", ["common.v"], ["macros"])


def test_a_design_of_one_file_may_grow_after_init(tmp_path):
    init(write(tmp_path, {"rtl/top.v": ADDER.replace("adder", "top")}))
    write(tmp_path, {"rtl/top.v": TOP, "rtl/adder.v": ADDER})
    assert summary(tmp_path) == {"top": ("top", ["adder.v", "top.v"], [])}


THROUGH_MACRO = BENCH.replace("adder dut", "`DUT dut")
CLOCKED = BENCH.replace("adder_tb;", "adder_tb (input clk);")


@pytest.mark.parametrize(
    ("text", "runs", "said"),
    [
        (BENCH.replace("adder_tb;", "tb"), 1, ""),
        (BENCH.replace("adder_tb;", "check (output done); task t; input a; endtask"), 1, ""),
        ("`define DUT adder\n" + THROUGH_MACRO, 1, ""),
        (BENCH + BENCH.replace("adder_tb", "second"), 2, ""),
        (THROUGH_MACRO, 0, "cannot tell which module"),
        (CLOCKED, 0, "inputs that nothing drives"),
    ],
    ids=["syntax error", "output", "macro", "two in a file", "undefined macro", "input"],
)
@pytest.mark.parametrize("name", ["adder_tb.v", "tb/adder_tb.v"])
def test_a_bench_is_run_or_reported(tmp_path, name, text, runs, said):
    plan = Tree.read(write(tmp_path, {"rtl/adder.v": ADDER, name: text})).plan
    assert [(target.name, len(target.checks.tests)) for target in plan.targets] == [("adder", runs)]
    assert said in plan.unusable[name] if said else not plan.unusable


def test_wrappers_and_models_are_not_benches(tmp_path):
    files = {
        "test/tb.v": WRAPPER,
        "test/tb_clocked.v": CLOCKED,
        "sim/tb_shell.v": TOP.replace("top", "tb_shell"),
        "sim/tb_clock.v": "module tb_clock (output reg clk); initial #99 $finish; endmodule",
        "sim/tb_dump.v": "module tb_dump; initial $dumpvars; endmodule",
        "sim/model.v": TOP.replace("top", "model").replace("endmodule", "initial $display; endmodule"),
    }
    write(tmp_path, {"rtl/adder.v": ADDER, "rtl/top.v": TOP, "test/test_top.py": COCOTB, **files})
    assert summary(tmp_path) == {"top": ("top", ["adder.v", "top.v"], ["test_top.py"])}
    assert not Tree.read(tmp_path).plan.unusable


def test_a_bench_that_checks_through_a_macro_is_no_wrapper(tmp_path):
    bench = '`include "check.vh"\n' + WRAPPER.replace("endmodule", "initial `CHECK endmodule")
    files = {"t/tb.v": bench, "t/check.vh": "`define CHECK $error;", "t/test_top.py": COCOTB}
    write(tmp_path, {"adder.v": ADDER, "top.v": TOP, **files})
    assert summary(tmp_path)["top"][2] == ["test_top.py", "tb.v"]
