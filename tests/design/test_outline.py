import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paircoder_rtl.design.outline import outline_of, with_module_renamed, without_modules
from paircoder_rtl.design.tokens import renamed, tokens

PIECES = [
    *["module", "endmodule", "import", "input", "function", "`define", "`include", "a", "b", "\\a.b"],
    *["(", ")", "[", "]", "#", ";", ":", ",", '"', "/*", "*/", "//", "\n", " ", "\\", "é", "\0", "`"],
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map(" ".join))
def test_any_text_has_an_outline_whose_places_are_right(text):
    assert all(text.startswith(word, start) for start, word in tokens(text))
    units = outline_of(text).units
    for unit in units:
        assert text.startswith("module", unit.span[0])
        assert unit.has_ports or not unit.ports
        assert all(name in text for name in unit.instances)
    blanked = without_modules(text, [unit.name for unit in units])
    assert list(map(len, blanked.split("\n"))) == list(map(len, text.split("\n")))


@pytest.mark.parametrize(
    "text",
    [
        "module m #(parameter N = 2) (input [N-1:0] a, b, output reg q = N, inout p::t c [2]); endmodule",
        "module m (a, b, q, c); function f(input x); endfunction input a, b; output q; inout c; endmodule",
        "module m (input a, (* keep *) input b, // input ghost,\n output q, inout \\c ); endmodule",
    ],
)
def test_ports_in_every_style(text):
    assert outline_of(text).units[0].ports == {"a": "input", "b": "input", "q": "output", "c": "inout"}


def test_labels_functions_and_macro_names_are_no_instances():
    text = """module m; function word_t f(x); endfunction checker c ();
    initial begin : run go(1); `ifdef SLOW #5; `endif end endmodule"""
    assert outline_of(text).units[0].instances == ("checker",)


def test_edits_pass_over_comments_and_strings():
    text = '// é module a\nmodule a; initial $display("a"); endmodule : a\nmodule b; a u (); endmodule'
    assert outline_of(without_modules(text, ["a"])).modules == ["b"]
    moved = with_module_renamed(text, "a", "c")
    assert moved == text.replace("module a;", "module c;").replace(" : a", "")
    assert renamed(moved, "a", "d") == moved.replace("a u", "d u")
