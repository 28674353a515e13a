"""What shapes cannot tell: codes that jump, bits that meet again, and resets from another clock."""

import pytest

from paircoder_rtl.errors import InputError
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.stages import crossings
from tests.formal.clocked import COUNT, PORTS, STAGES
from tests.formal.support import design, job_of, module


def gray(following, width=4, start="", edge=""):
    return f"""reg [{width - 1}:0] n, code, s, t; wire [{width - 1}:0] next = {following};
    always @(posedge a {edge}) {start} begin n <= next; code <= next ^ (next >> 1); end
    always @(posedge b) begin {{t, s}} <= {{s, code}}; q <= t ^ (t >> 4) ^ (t >> 8); end"""


def pair(source, use="q <= x2 & y2"):
    return f"""reg x, y, x1, x2, y1, y2; always @(posedge a) begin {source} end
    always @(posedge b) begin {{x2, x1, y2, y1}} <= {{x1, x, y1, y}}; {use}; end"""


def table(third):
    steps = f"case (c) 0: c <= 1; 1: c <= 3; 3: c <= {third}; default: c <= 0; endcase"
    return f"reg [3:0] c = 0; always @(posedge a) if (go) {steps} " + STAGES.format("c")


def released(stages, reset):
    return f"""reg r; reg [1:0] s; always @(posedge a) r <= go;
    always @(posedge b or posedge r) if (r) s <= 3; else s <= {stages};
    always @(posedge b or posedge {reset}) if ({reset}) q <= 0; else q <= q + 1;"""


JUMP, APART, RESET = "multi-bit-crossing", "reconverging-crossing", "reset-crossing"
CLEARED = "if ({}) {{n, code}} <= 0; else"
DESIGNS = {
    "gray count under an enable": (gray("n + go"), None),
    "up and down": (gray("go ? n + 1 : n - 1"), None),
    "wrap between mirrored values": (
        gray("n == 12 ? 3 : n + 1", start="if (rst) {n, code} <= 8'h32; else"),
        None,
    ),
    "reset that a flip-flop delays": (
        "reg late_rst; always @(posedge a) late_rst <= take;"
        + gray("n + 1", start=CLEARED.format("late_rst")),
        None,
    ),
    "asynchronous reset of any name": (
        gray("n + 1", start=CLEARED.format("!take"), edge="or negedge take"),
        None,
    ),
    "step of two": (gray("n + 2"), JUMP),
    "late wrap": (gray("n == 2999 ? 0 : n + go", 12), JUMP),
    "wrap by a flag named as a reset": (
        "reg n_rst; "
        + gray("n + 1", start=CLEARED.format("n_rst"))
        + " always @(posedge a) n_rst <= n == 8;",
        JUMP,
    ),
    "load": (gray("take ? d : n + 1", start=CLEARED.format("rst")), JUMP),
    "table that is a gray code": (table(2), None),
    "table that is none": (table(0), JUMP),
    "toggles in one vector": ("reg [3:0] t; always @(posedge a) t <= t ^ d;" + STAGES.format("t"), None),
    "bits that swap": (pair("x <= go; y <= !go;"), APART),
    "bits that take turns": (pair("x <= !y; y <= x;"), None),
    "bits that never meet": (pair("x <= go; y <= !go;", "q <= {x2, y2}"), None),
    "one bit synchronized twice": (pair("x <= go;").replace("y1, y}", "y1, x}"), APART),
    "two handshakes": (
        "reg [1:0] xb, yb; always @(posedge a) {xb, yb} <= {xb[0], x2, yb[0], y2};"
        + pair("if (xb[1] == x) x <= x ^ go; if (yb[1] == y) y <= y ^ take;"),
        None,
    ),
    "reset used as it comes": (released("s << 1", "r"), RESET),
    "reset through one flip-flop": (released("0", "s[0]"), RESET),
    "reset through two": (released("s << 1", "s[1]"), None),
}


def checked(folder, body, **checks):
    return crossings.run(job_of(design(folder, module(PORTS, body)), Checks(**checks)))


@pytest.mark.slow
@pytest.mark.parametrize("name", DESIGNS)
def test_only_what_can_go_wrong_is_reported(tmp_path, name):
    body, rule = DESIGNS[name]
    result = checked(tmp_path, body)
    assert [each.rule for each in result.findings] == [rule] * bool(rule)
    assert len(result.not_checked) == 1


def test_a_jump_is_shown_and_fails_generated_code(tmp_path):
    result = checked(tmp_path, gray("n == 9 ? 0 : n + 1"), generated=True)
    assert (result.status, result.metrics["unsynchronized"]) == ("fail", 1)
    assert "from 1101 to 0000" in result.findings[0].message
    assert [(each["kind"], each["proof"]) for each in result.details["crossings"]] == [("jumping", "refuted")]


def test_the_code_of_an_input_is_left_to_its_sender(tmp_path):
    result = checked(tmp_path, "reg [3:0] c; always @(posedge a) c <= d ^ (d >> 1);" + STAGES.format("c"))
    assert result.findings == []
    assert "`c` can change two bits at once" in result.not_checked[1]


@pytest.mark.parametrize(
    ("group", "rules"), [("b, a", []), ("a,c", ["unknown-clock", "binary-counter-crossing"])]
)
def test_related_clocks_are_one_domain(tmp_path, group, rules):
    result = checked(tmp_path, COUNT + STAGES.format("n"), related_clocks=[group])
    assert [each.rule for each in result.findings] == rules
    assert result.details["clocks"] == (["a", "b"] if rules else ["a+b"])


def test_one_clock_is_no_group():
    with pytest.raises(InputError, match="--related-clocks takes two or more"):
        Checks(related_clocks=["a"]).check()
