"""The parts of a search that need no tool."""

import random

import pytest

from paircoder_rtl.design.handshakes import channels
from paircoder_rtl.design.model import Port
from paircoder_rtl.design.tokens import tokens
from paircoder_rtl.optimizing.bystanders import disturbed, without_outsiders
from paircoder_rtl.optimizing.figures import Aim, Figures, median_and_spread
from paircoder_rtl.optimizing.parameters import other_values
from paircoder_rtl.optimizing.rewrites import rewritten, with_comments_of
from paircoder_rtl.pair.replies import MalformedReplyError
from paircoder_rtl.pair.search import read_hypotheses
from tests.optimize.support import MIX, PIPELINED_MIX


def placed(*mhz, **others):
    median, spread = median_and_spread(list(mhz))
    return Figures(fmax_mhz=median, spread_mhz=spread, **{"area": 0.1, **others})


def test_a_lucky_seed_is_no_gain():
    original = placed(100, 103, 97)
    assert not Aim().is_better(placed(140, 101, 99), original)
    assert not Aim().is_better(placed(104, 105, 103), original)
    assert Aim().is_better(placed(110, 112, 109), original)


def test_speed_is_the_time_that_the_test_takes():
    original = placed(100, cycles=1000)
    assert Aim().gain(placed(180, cycles=2000), original) == pytest.approx(0.9)
    assert not Aim().is_better(placed(180, cycles=2000), original)


def test_an_idle_test_does_not_hide_a_halved_rate():
    original, halved = (
        placed(100, cycles=1000, traffic_cycles=50),
        placed(150, cycles=1010, traffic_cycles=100),
    )
    assert [finding.rule for finding in Aim().too_slow(halved, original)] == ["too-slow"]


def test_the_smallest_design_must_meet_the_clock():
    aim = Aim("area", has_clock=True)
    assert not aim.is_better(placed(40, area=0.01, meets_clock=False), placed(60))
    assert aim.is_better(placed(60, area=0.2), placed(40, meets_clock=False))


@pytest.mark.parametrize(
    ("inputs", "outputs", "expected"),
    [
        (
            "s_axis_tvalid s_axis_tdata m_axis_tready mode",
            "s_axis_tready m_axis_tvalid m_axis_tdata",
            [
                ("s_axis_tvalid", "s_axis_tready", ["s_axis_tdata"]),
                ("m_axis_tvalid", "m_axis_tready", ["m_axis_tdata"]),
            ],
        ),
        (
            "valid_in data_in ready_in",
            "ready_out valid_out data_out",
            [("valid_in", "ready_out", ["data_in"]), ("valid_out", "ready_in", ["data_out"])],
        ),
        ("i_Vld i_x", "o_Vld o_y", [("i_Vld", None, ["i_x"]), ("o_Vld", None, ["o_y"])]),
        ("a b", "invalid y", []),
    ],
)
def test_handshakes_are_found_by_name_and_direction(inputs, outputs, expected):
    ports = [
        Port(name=name, direction=direction, width=1)
        for direction, names in (("input", inputs), ("output", outputs))
        for name in names.split()
    ]
    assert [(it.valid, it.ready, it.payload) for it in channels(ports)] == expected


@pytest.mark.parametrize(
    ("value", "first"), [(8, 16), (5, 6), (0, 1), (1, 0), ("32'h0", "32'd256"), ("1'b1", "1'd0")]
)
def test_the_other_value_of_a_parameter(value, first):
    assert other_values(value)[0] == first


def test_a_block_replaces_only_its_modules_where_the_file_holds_others_that_are_needed():
    top, leaf = "module top; leaf u(); endmodule\n", "module leaf; endmodule\n"
    new_leaf, helper = "module leaf; helper h(); endmodule\n", "module helper; endmodule\n"
    files = rewritten({"a.v": f"// header\n{top}{leaf}", "b.v": "// none\n"}, [new_leaf, helper], "top")
    assert files == {"a.v": f"// header\n{top}{new_leaf}\n{helper}", "b.v": "// none\n"}
    with pytest.raises(MalformedReplyError):
        rewritten(files, ["assign y = a;"], "top")


def test_modules_outside_the_design_are_hidden_kept_and_not_to_be_changed():
    text = "module top; own a(); both b(); endmodule\nmodule own; endmodule\nmodule both; endmodule\n"
    other = "module other; top t(); both b(); endmodule\n"
    files = {"a.v": text + other}
    assert "top t" not in without_outsiders(files, "top")["a.v"]
    changed = rewritten(files, [text.replace("own;", "own; wire w;").replace("top;", "top; wire w;")], "top")
    assert changed["a.v"].endswith(other)
    assert disturbed(files, changed, "top") == []
    for wrong, name in ((text, "other"), (text.replace("both;", "both; wire w;") + other, "both")):
        [finding] = disturbed(files, {"a.v": wrong}, "top")
        assert finding.message.startswith(name)


@pytest.mark.parametrize("seed", range(40))
def test_putting_comments_back_never_changes_the_code(seed):
    rng = random.Random(seed)

    def commented(text):
        marks = ["", "", "", " // beside", "\n// above", " /* two\nlines */", "\n/*\nwire dead;\n*/", "\n"]
        return "\n".join(line + rng.choice(marks) for line in text.split("\n"))

    rewrite = commented(PIPELINED_MIX) if seed % 2 else PIPELINED_MIX
    restored = with_comments_of("// header\n" + commented(MIX), rewrite)
    assert [word for _, word in tokens(restored)] == [word for _, word in tokens(rewrite)]


@pytest.mark.parametrize("seed", range(20))
def test_hypotheses_are_read_under_any_heading(seed):
    rng = random.Random(seed)
    headings = ["HYPOTHESIS:", "**Hypothesis 2:**", "## HYPOTHESIS:", "1. **HYPOTHESIS**:", "- hypothesis:"]
    texts = [f"idea {number}\nand its cost" for number in range(rng.randint(1, 4))]
    parts = [rng.choice(headings) + rng.choice(" \n") + text for text in texts]
    assert read_hypotheses("\n\n".join(["The path is long.", *parts])) == texts


def test_a_navigator_may_be_done():
    assert read_hypotheses("DONE: it is one adder") == []
