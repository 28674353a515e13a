"""Plain benches in many styles and languages, around one small design. Each names a fault that it catches."""

DESIGN = """\
module unit(input clk, rst, input [3:0] a, b, output [4:0] sum, output big, done, output reg [2:0] count);
  assign sum = a + b;
  assign big = a > 7;
  assign done = count == 5;
  always @(posedge clk) if (rst) count <= 0; else if (!done) count <= count + 1;
endmodule
"""
FAULTS = {
    "carry": ("a + b", "{1'b0, a + b}"),
    "every sum": ("a + b", "a + b + 1"),
    "flag": ("a > 7", "a <= 7"),
    "stall": ("count == 5", "count == 5 && 0"),
    "no reset": ("if (rst) count <= 0; else ", ""),
}


def bench(body, more=""):
    return f"""module tb;
  reg clk = 0, rst = 1; reg [3:0] a = 0, b = 0; reg [4:0] want = 0; integer i, n = 0, e = 0;
  wire [4:0] sum; wire big, done; wire [2:0] count;
  unit dut(.clk(clk), .rst(rst), .a(a), .b(b), .sum(sum), .big(big), .count(count), .done(done));
  always #5 clk = !clk;
  {more}
  initial begin
    #12 rst = 0;
    {body}
    $finish;
  end
endmodule
"""


def each(check, then="", more="", first=""):
    loop = f"for (i = 1; i <= 10; i = i + 1) begin a = i; b = i + 1; want = 2 * i + 1; #10; {check} end"
    return bench(f"{first} {loop} {then}", more)


COUNTED = "if (sum !== want) e = e + 1;"
VERDICT = 'if (e == 0) $display("gut"); else $display("schlecht");'
ENGLISH = 'if (e == 0) $display("PASS"); else $display("FAIL");'
SOME_ZERO = "if (i < 3) {a, b, want} = 0; #1;"
DONE = '$display("Simulation finished successfully");'

BENCHES = {
    "German": ("carry", each('if (sum !== want) $display("Summe %0d ist falsch", sum);', DONE)),
    "Japanese": ("carry", each('if (sum == want) $display("正解 %0d", i); else $display("不正解 %0d", i);')),
    "all wrong": ("every sum", each('if (sum === want) $display("si"); else $display("no");')),
    "only praise": ("carry", each('if (sum === want) $display("bien %0d", i);')),
    "verdict": ("carry", each(COUNTED, VERDICT)),
    "tally": ("carry", each("n = n + (sum === want);", '$display("%0d von 10", n);')),
    "tally in a ternary": ("carry", each("e = sum == want ? e : e + 1;", '$display("Fehler: %0d", e);')),
    "limit and tally": ("carry", each(COUNTED + " if (e > 5) $finish;", '$display("%0d erreurs", e);')),
    "column": (
        "carry",
        each('$display("%d %d %b", a, sum, sum === want);', first='$display("a sum Error");'),
    ),
    "task": (
        "carry",
        each(
            "same(sum, want);", DONE, 'task same(input [4:0] x, y); if (x !== y) $display("%d?", x); endtask'
        ),
    ),
    "function": (
        "carry",
        each("if (!eq(sum, want)) e++;", VERDICT, "function eq(input [4:0] x, y); eq = x === y; endfunction"),
    ),
    "macro": (
        "carry",
        '`define SAME(x, y) \\\n if ((x) !== (y)) begin $display("hm %d", x + 4\'d1); end\n'
        + each("`SAME(sum,\n want)", DONE),
    ),
    "case": ("carry", each('case (sum) want: ; default: $display("nanu"); endcase', DONE)),
    "case of a comparison": (
        "carry",
        each('case (sum === want) 1: $display("+"); 0: $display("-"); endcase'),
    ),
    "exclusive or": ("carry", each('if (|(sum ^ want)) $display("anders");', DONE)),
    "tolerance": (
        "carry",
        each('n = sum; n = n - want; if (n < 0) n = -n; if (n > 1) $display("zu weit");', DONE),
    ),
    "range": ("carry", each('if (sum < want || sum > want) $display("daneben");', DONE)),
    "wire": ("carry", each("if (bad) e++;", VERDICT, "wire bad = sum !== want;")),
    "one bit": ("flag", each('if (big !== (i > 7)) $display("nee");', DONE)),
    "constant": ("carry", bench('a = 9; b = 8; #1 if (sum !== 17) $display("oops");' + DONE)),
    "constant tally": (
        "carry",
        bench('a = 9; b = 8; #1 if (sum === 17) n++; b = 0; #1 if (sum === 9) n++; $display("%0d/2", n);'),
    ),
    "flag among comparisons": ("flag", each(COUNTED, 'if (!big) e++; $display("Fehler: %0d", e);')),
    "flag in a task": (
        "flag",
        each("ok(sum === want);", "ok(big);", 'task ok(input c); if (!c) $display("mal"); endtask'),
    ),
    "flag and words": ("flag", bench('a = 9; #1 if (!big) $display("ERROR: too small");' + DONE)),
    "forbidden value": ("flag", each(COUNTED, "a = 0; #1 if (big == 1) e++;" + VERDICT)),
    "must differ": ("carry", bench("a = 9; b = 8; want = 1; #1 if (sum === want) e++;" + ENGLISH)),
    "assertion": ("carry", each("assert (sum == want);")),
    "assertion that displays": ("carry", each('assert (sum == want) else $display("hoppla");', DONE)),
    "assertion that warns": ("carry", each('assert (sum == want) else $warning("hoppla");', DONE)),
    "stop": ("carry", each("if (sum !== want) $stop;", '$display("fertig");')),
    "early exit": (
        "carry",
        each('if (sum !== want) begin $display("x"); $finish; end', '$display("Error test over");'),
    ),
    "log file": (
        "carry",
        each('if (sum !== want) $fdisplay(n, "anders");', DONE, first='n = $fopen("log.txt", "w");'),
    ),
    "file of values": (
        "carry",
        each(
            'n = $fscanf(e, "%d", v); if (sum !== v) $display("%d <> %d", sum, v);',
            DONE,
            "integer v;",
            'e = $fopen("sums.txt", "r");',
        ),
    ),
    "guarded monitor": ("carry", each("", VERDICT, "always @(negedge clk) if (done && sum !== want) e++;")),
    "counting monitor": (
        "carry",
        each("", '$display("%0d/10", n);', "always @(negedge clk) if (!rst && sum === want) n++;"),
    ),
    "checker module": (
        "carry",
        each("", DONE, "judge j(clk, sum, want);")
        + "module judge(input c, input [4:0] x, y); always @(posedge c) "
        'if (x !== y) $display("ei"); endmodule',
    ),
    "inner signal": ("carry", each('if (dut.sum !== want) $strobe("anders %d", i);', DONE)),
    "search": (
        "carry",
        each("n = 0; for (int k = 0; k < 4; k++) if (sum == want + k) n = 1; if (!n) e++;", VERDICT),
    ),
    "pieces of a line": (
        "carry",
        each('$write("%0d: ", i); if (sum === want) $write("ja"); else $write("nein"); $display;'),
    ),
    "titles": (
        "carry",
        each(
            COUNTED,
            ENGLISH,
            "task say(input string s); $display(s); endtask",
            'say("Error injection"); $display("Timeout: 5"); $display("FAILED  PASSED");',
        ),
    ),
    "one task for all lines": (
        "carry",
        each(
            'if (sum !== want) say("anders");',
            "",
            "task say(input string s); $display(s); endtask",
            'say("Error test");',
        ),
    ),
    "state names": (
        "carry",
        each(COUNTED + ' case (count) 1: $display("in IDLE"); 2: $display("in ERROR"); endcase', VERDICT),
    ),
    "logs a checked flag": (
        "carry",
        each(COUNTED + ' if (big !== (i > 7)) e++; if (big) $display("overflow error raised");', VERDICT),
    ),
    "logs events": (
        "carry",
        each(
            COUNTED,
            VERDICT,
            'always @(posedge clk) begin if (count == 3) $display("3"); if (done) $display("%d", sum); end',
        ),
    ),
    "logs a level that it checks": (
        "carry",
        each(SOME_ZERO + COUNTED + ' if (sum != 0) $display("Stand %0d", sum);', VERDICT),
    ),
    "logs a handshake": (
        "carry",
        each(
            "",
            VERDICT,
            'always @(negedge clk) begin if (done) $display("da"); if (done && sum !== want) e++; end',
        ),
    ),
    "logs a flag that it expects": (
        "carry",
        each(COUNTED + ' if (big) $display("gross");', "if (!big) e++;" + VERDICT),
    ),
    "logs in everyday words": (
        "carry",
        each(COUNTED, VERDICT, 'always @(posedge done) $display("[%0t] done, sum=%h", $time, sum);'),
    ),
    "logs changes": (
        "carry",
        each(
            COUNTED,
            VERDICT,
            "reg [2:0] last; always @(posedge clk) begin last <= count; "
            'if (count !== last) $display("neu"); end',
        ),
    ),
    "monitors": ("carry", each(COUNTED, VERDICT, first='$monitor("sum=%d error=%b", sum, big);')),
    "expected error": (
        "flag",
        bench('a = 9; #1 if (big === 1) $display("Error detected"); else $display("FAIL: no error");'),
    ),
    "error that is wanted": (
        "flag",
        bench('a = 9; #1 if (big) $display("error flag raised"); else e++;' + ENGLISH),
    ),
    "flag in a macro": (
        "flag",
        '`define HOLDS(c) if (!(c)) $display("verletzt");\n' + bench("a = 9; #1 `HOLDS(big)" + DONE),
    ),
    "monitor of a rule": (
        "flag",
        bench(
            "#99 if (sum !== want) e++;" + VERDICT, 'always @(posedge clk) if (big && done) $display("ei");'
        ),
    ),
    "check under a handshake": ("carry", each("#50 if (done == 1) e = sum == want ? e : e + 1;", VERDICT)),
    "handshake in the condition": ("carry", each("#50 if (done == 1 && sum !== want) e++;", VERDICT)),
    "handshake with no short cut": ("carry", each("#50 if ((done == 1) & (sum !== want)) e++;", VERDICT)),
    "handshake before a constant": (
        "carry",
        each("a = 8; b = i > 5 ? 8 : 0; #50 if (done == 1 && |sum !== 1'b1) e++;", VERDICT),
    ),
    "two that must both differ": (
        "every sum",
        bench("#1 e = sum != 0 && dut.sum != 0 ? e + 1 : e;" + VERDICT),
    ),
    "fault late in a long run": (
        "carry",
        bench(
            "for (i = 0; i < 17000; i++) begin {a, b} = i < 16999 ? 0 : 255; want = a + b; #1 "
            + COUNTED
            + " end "
            + VERDICT
        ),
    ),
    "exit code": ("carry", each(COUNTED, "$finish_and_return(e);")),
    "silent watchdog": (
        "stall",
        bench('wait (done); if (count !== 5) $display("falsch");', "initial #900 $finish;"),
    ),
    "watchdog in French": (
        "stall",
        bench(
            "if (sum !== 0) e++; while (!done) @(posedge clk);" + VERDICT,
            'initial begin #900 $display("trop long"); $finish; end',
        ),
    ),
    "watchdog with the verdict": (
        "stall",
        bench(
            "if (sum !== want) e++; @(posedge done) if (count !== 5) e++; #999;",
            f"initial begin #900 {VERDICT} $finish; end",
        ).replace("#999;\n    $finish;", ""),
    ),
    "watchdog in a fork": (
        "stall",
        bench(
            "fork begin wait (done); if (count !== 5) e++; end #900; join_any if (sum !== 0) e++;" + VERDICT
        ),
    ),
    "liveness": (
        "stall",
        bench('wait (done); $display("PASS");', 'initial begin #900 $display("TIMEOUT"); $finish; end'),
    ),
    "check that never runs": (
        "stall",
        bench(
            "if (big !== 0) e++; #200;" + ENGLISH, "always @(posedge clk) if (done) if (sum !== want) e++;"
        ),
    ),
    "alarm that stays quiet": (
        "flag",
        bench(
            "#50 if (sum !== want) e++;" + VERDICT,
            'initial begin wait (big); $display("ERROR: big"); $finish; end',
        ),
    ),
    "X slips through": ("no reset", bench("if (count != 0) e++; if (sum != 0) e++;" + ENGLISH)),
    "X before reset": (
        "no reset",
        bench("#2;" + ENGLISH, "always @(posedge clk or negedge rst) if (count != want) e++;"),
    ),
}

CHECK_NOTHING = {
    "table": each('$display("%d + %d = %d", a, b, sum);', DONE, first='$display("a b sum Error");'),
    "table of both": each('$display("expected %d got %d", want, sum);', '$display("PASS");'),
    "table after a handshake": bench('wait (done); $display("%d", count);' + DONE),
    "count never read": each(COUNTED, '$display("PASS");'),
    "count cleared": each(COUNTED, "e = 0;" + ENGLISH),
    "compares the wrong things": each("if (want !== a + b + 0) e++;", ENGLISH),
    "compares with itself": each("if (sum !== sum) e++;", '$display("%0d", e);' + DONE),
}
