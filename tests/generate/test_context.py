"""A design in the user's project. All replies are scripted."""

import pytest

from paircoder_rtl import InputError, fix, generate
from paircoder_rtl.api.context import built_on, read_context
from paircoder_rtl.design.interfaces import interface_of
from paircoder_rtl.design.model import Design
from paircoder_rtl.domains.rtl import RtlDomain, Setup
from paircoder_rtl.models.transcript import read_transcript
from paircoder_rtl.options import ContextOptions
from paircoder_rtl.pair.domain import Candidate, Task
from paircoder_rtl.pair.replies import MalformedReplyError
from paircoder_rtl.pair.shelf import Reading
from tests.generate.support import ACCEPT, TEST, edit, python, scripted, verilog

STORE = """`include "zero.vh"
// Copyright nobody
// (this block is the licence)

// A register with a clear.
module store #(parameter W = 3) (input clk, input rst, input [W-1:0] d, output reg [W-1:0] q);
    wire [W-1:0] inner_secret = rst ? `ZERO : d;
    always @(posedge clk) q <= inner_secret;
    initial $display("store");
endmodule
module unused (input a, output y); assign y = a; endmodule
"""
TALLY = """module tally #(parameter WIDTH = 3) (input clk, input rst, input up, output [WIDTH-1:0] count);
    store #(.W(WIDTH)) held (.clk(clk), .rst(rst), .d(up ? count + 1'b1 : count), .q(count));
endmodule
"""
COPY = "module store #(parameter W = 3) (input clk, rst, input [W-1:0] d, output [W-1:0] q);\nendmodule\n"


@pytest.fixture
def project(here):
    files = {
        "my rtl/store.v": STORE.replace("\n", "\r\n"),
        "my rtl/inc/zero.vh": "`define ZERO 0\n",
        "my rtl/broken.v": "module broken (input a; endmodule\n",
        "my rtl/STYLE.md": "Indent by four spaces.\n",
        "my rtl/passwords.txt": "hunter2\n",
        "outside.v": "module outside (input hunter2); endmodule\n",
        "spec.md": "Write a module `tally` that counts while `up` is high, in a `store`; `rst` clears it.\n",
    }
    ports = ", ".join(f"input [7:0] port_{n}" for n in range(30))
    files |= {f"my rtl/part_{n}.v": f"module part_{n} ({ports});\nendmodule\n" for n in range(200)}
    for name, text in files.items():
        (here / name).parent.mkdir(parents=True, exist_ok=True)
        (here / name).write_bytes(text.encode())
    (here / "my rtl/link.v").symlink_to(here / "outside.v")
    return here


def context_of(*paths, **more):
    return read_context(ContextOptions(context=paths, **more), {})


@pytest.mark.slow
def test_a_design_reuses_one_of_200_modules_and_only_its_own_code_is_mutated(project):
    a = ["READ FILE: store.v\nREAD FILE: ../outside.v", verilog(TALLY + COPY)]
    record = generate("spec.md", context="my rtl", model=scripted(project, a, [ACCEPT], [python(TEST)]))
    assert (record.status, record.rounds, record.files) == ("pass", 1, ["tally.v"])
    assert (record.out / "tally.v").read_text() == TALLY
    assert "own store was left out" in record.verdict.evidence
    assert [path.name for path in record.reused] == ["store.v", "zero.vh"]
    mutated = record.verdict.stage("mutate").metrics
    assert mutated["killed"] > 5 and mutated["kill_rate"] == 1

    first, second, tester, _ = (
        it.messages[1].text for it in read_transcript(record.out / "transcript.jsonl")
    )
    assert "output reg [W-1:0] q" in first and "four spaces" in first and "part_199" in first
    assert len(first) < 14_000 and ["inner_secret" in it for it in (first, second, tester)] == [0, 1, 0]
    assert "hunter2" not in first + second and "../outside.v is not in the context" in second
    assert record.sent["my rtl/store.v"] == "whole" and record.sent["my rtl/part_99.v"] == "name"

    design = built_on(Design((record.out / "tally.v",)), record.options["context"])
    assert [path.name for path in design.files] == ["store.v", "tally.v"]


@pytest.mark.slow
def test_no_mutant_falls_in_a_reused_module(project):
    wiring = TALLY.replace("up ? count + 1'b1 : count", "{WIDTH{up}}")
    test = TEST.replace("(count + up) % 2 ** int(dut.WIDTH.value)", "7 * up")
    model = scripted(project, [verilog(wiring)], [ACCEPT], [python(test)])
    record = generate("spec.md", context="my rtl", model=model)
    assert record.status == "pass" and "no mutant changes an output" in " ".join(record.verdict.not_checked)


@pytest.mark.slow
def test_fix_takes_its_context_from_the_configuration_and_patches_only_its_files(project):
    (project / "paircoder.toml").write_text('[generate]\ncontext = "my rtl"\n')
    (project / "my rtl/tally.v").write_text(TALLY.replace("up ?", "!up ?"))
    (project / "test_tally.py").write_text(TEST)
    line = TALLY.split("\n")[1]
    b = ["CULPRIT: design\nFAULT: up is inverted", edit(line.replace("up ?", "!up ?"), line)]
    result = fix("my rtl/tally.v", tests="test_tally.py", model=scripted(project, [ACCEPT], b), apply=True)
    assert result.applied and (project / "my rtl/tally.v").read_text() == TALLY
    assert result.patch.read_text().count("diff --git") == 1


def test_reading_stops_at_the_budget(project):
    reading = Reading(context_of("my rtl", context_budget=len(STORE) + 10), {}, lambda text: None)
    assert reading.open(["store"], "driver") == []
    assert "more than are left" in reading.open(["part_1.v"], "driver")[0]
    assert all("not in the context" in it for it in reading.open(["passwords.txt", "link.v"], "driver"))


def test_another_module_under_a_name_of_the_project_is_refused(project):
    with pytest.raises(MalformedReplyError, match="give yours another name"):
        context_of("my rtl").without_copies({"t.v": "module store (input a); endmodule"}, ())


@pytest.mark.parametrize(("path", "cause"), [("nowhere", "does not exist"), ("key.pem", "none of those")])
def test_a_bad_context_is_refused_before_any_call(here, path, cause):
    (here / "key.pem").write_text("secret")
    with pytest.raises(InputError, match=cause):
        generate("spec.md", context=path, model=scripted(here, ["unused"]))


def test_an_interface_has_ports_and_comments_and_no_body():
    assert interface_of(STORE).startswith("// A register with a clear.\nmodule store #(parameter W = 3) (")
    old_style = """module m (a, y);
        parameter N = 2;  // lanes
        input [N-1:0] a; output y;
        function f; input hidden; f = hidden; endfunction
        assign y = f(a[0]);
    endmodule"""
    expected = "module m (a, y);\nparameter N = 2; // lanes\ninput [N-1:0] a;\noutput y;\nendmodule"
    assert interface_of(old_style) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("relay r (.a(a), .b(b), .d(d), .q(q));", "pass"),
        ("wire x; flop u (a, d, x); flop v (b, x, q);", "fail"),
        ("needy n (.d(d), .q(q));", "inconclusive"),
    ],
)
def test_a_design_answers_for_how_it_uses_a_module_and_not_for_the_module(here, body, status):
    ports = "input a, input b, input d, output"
    relay = "reg x; always @(posedge a) x <= d; always @(posedge b) q <= x;"
    (here / "relay.v").write_text(f"module relay ({ports} reg q); {relay} endmodule")
    flop = "module flop (input c, input d, output reg q); always @(posedge c) q <= d; endmodule"
    (here / "flop.v").write_text(flop)
    (here / "needy.v").write_text("module needy (input d, output q); absent u (d, q); endmodule")
    design = Candidate(files={"top.v": f"module top ({ports} q); {body} endmodule"})
    verdict = RtlDomain(Setup(context=context_of("."))).verify(Task("", here), design, [])
    assert verdict.status == status
