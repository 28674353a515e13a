"""Replies of several blocks and edits, and designs of several modules."""

import pytest

from paircoder_rtl.design.outline import outline_of
from paircoder_rtl.design.sections import one_file_each
from paircoder_rtl.domains.rtl.craft import RtlCraft
from paircoder_rtl.pair.replies import MalformedReplyError
from tests.generate.support import edit, verilog

CRAFT = RtlCraft("Module inc gives the successor of a.")
ADD = "// Adds.\nmodule add4 (input [3:0] a, b, output [3:0] y);\n  assign y = a + b;\nendmodule\n"
USE = "  add4 u (.a(a), .b(4'd1), .y(y));"
INC = f"module inc (input [3:0] a, output [3:0] y);\n{USE}\nendmodule\n"
ALONE = INC.replace(USE, "  assign y = a + 1;")
BENCH = "module tb;\n  reg [3:0] a;\n  inc dut (.a(a), .y());\n  initial $finish;\nendmodule\n"
USAGE = "module example (input [3:0] a, output [3:0] y);\n  inc i (.a(a), .y(y));\nendmodule\n"
BOTH = {"inc.v": f"{ADD}\n{INC}"}


def blocks(*texts):
    return "\n\nAnd:\n".join(map(verilog, texts))


def new_file(name, text):
    return f"<<<<<<< SEARCH {name}\n=======\n{text}>>>>>>> REPLACE\n"


@pytest.mark.parametrize(
    "reply",
    [
        blocks(ADD, INC),
        blocks(ADD, INC, BENCH, USAGE),
        blocks(ADD.replace("+", "-"), ADD, INC),
        blocks(ADD, INC.replace("inc", "first_try"), INC),
        blocks(f"{ADD}\n{INC}\n{BENCH}", "module inc (...);\nendmodule\n"),
        new_file("add4.v", ADD) + new_file("inc.v", INC),
    ],
)
def test_the_blocks_of_a_reply_make_one_design(reply):
    assert CRAFT.assembled(reply, {}) == BOTH


def test_a_revision_brings_only_what_changes():
    minus = ADD.replace("+", "-")
    assert CRAFT.assembled(blocks(minus), BOTH) == {"inc.v": f"{INC}\n{minus}"}
    assert CRAFT.assembled(blocks(ALONE), BOTH) == {"inc.v": ALONE}
    assert list(CRAFT.assembled(blocks(INC.replace("inc", "succ")), BOTH)) == ["succ.v"]
    unused = edit(USE, "  assign y = a + 1;")
    assert CRAFT.assembled(unused, BOTH) == {"inc.v": ALONE}
    assert CRAFT.assembled(unused + "DELETE FILE: add4.v", BOTH) == {"inc.v": ALONE}
    for addition in (blocks(ADD), new_file("add4.v", ADD), "add4.v\n" + new_file("", ADD)):
        reply = edit("  assign y = a + 1;", USE) + addition
        assert CRAFT.assembled(reply, {"inc.v": ALONE}) == {"inc.v": f"{INC}\n{ADD}"}


def test_a_header_or_a_package_in_a_block_of_its_own_comes_before_its_use():
    top = ALONE.replace("a + 1", "a + `STEP")
    named = "`step.vh`:\n" + blocks("`define STEP 1\n", f'`include "step.vh"\n{top}')
    assert CRAFT.assembled(named, {}) == {"inc.v": f"`define STEP 1\n{top}"}
    assert CRAFT.assembled(blocks(top, "`define STEP 1\n"), {}) == {"inc.v": f"`define STEP 1\n\n{top}"}
    package = "package p;\n  localparam STEP = 1;\nendpackage\n"
    [text] = CRAFT.assembled(blocks(ALONE.replace("a + 1", "a + p::STEP"), package), {}).values()
    assert [unit.name for unit in outline_of(text).units] == ["p", "inc"]


def test_a_fix_may_add_a_file_and_take_back_only_its_own(tmp_path):
    given = {"rtl/inc.v": ALONE}
    craft = RtlCraft("", given=given, editing=True, root=tmp_path)
    change, after = edit("  assign y = a + 1;", USE), {"rtl/inc.v": INC, "rtl/add4.v": ADD}
    for reply in (change + blocks(ADD, BENCH), change + new_file("add4.v", ADD), blocks(INC, ADD)):
        assert craft.assembled(reply, given) == after
    assert list(craft.assembled("DELETE FILE: add4.v", after)) == ["rtl/inc.v"]
    (tmp_path / "rtl").mkdir()
    (tmp_path / "rtl" / "taken.v").write_text("mine")
    names = ("taken.v", "../up.v", "/abs.v", ".git/hooks/x.v", "test_inc.py")
    for reply in ("DELETE FILE: inc.v", *(change + new_file(name, ADD) for name in names)):
        with pytest.raises(MalformedReplyError):
            craft.assembled(reply, given)


def test_printing_is_taken_out_and_the_code_around_it_keeps_its_meaning():
    source = 'initial $display("a;");\nalways @* begin\n  if (a) $write(f(1)); else y = 1;\n  $finish;\nend\n'
    files, [note] = CRAFT.tidied({"m.v": source})
    assert files == {"m.v": "always @* begin\n  if (a) begin end else y = 1;\nend\n"}
    assert "$display, $write, $finish" in note
    assert RtlCraft("", given={"m.v": source}).tidied({"m.v": source}) == ({"m.v": source}, [])


def test_each_module_gets_a_file_with_all_that_it_needs():
    head, tail = "`timescale 1ns/1ps\n`default_nettype none", "`default_nettype wire"
    files = one_file_each("inc.v", f"{head}\n`define W 4\n{ADD}(* keep *)\n{INC}{tail}\n")
    assert files == {
        "inc_defs.vh": "`ifndef INC_DEFS_VH\n`define INC_DEFS_VH\n`define W 4\n`endif\n",
        "add4.v": f'{head}\n`include "inc_defs.vh"\n\n{ADD}\n{tail}\n',
        "inc.v": f'{head}\n`include "inc_defs.vh"\n\n(* keep *)\n{INC}\n{tail}\n',
    }


@pytest.mark.parametrize(
    "source",
    [
        f"`ifdef A\n{ADD}`endif\n{INC}",
        f"`ifndef G\n`define G\n{ADD}{INC}`endif\n",
        f"`define W 1\n{ADD}`undef W\n{INC}",
        ADD.replace("add4", "\\../x ") + INC,
    ],
)
def test_a_file_that_would_change_by_being_cut_stays_whole(source):
    assert one_file_each("inc.v", source) == {"inc.v": source}
