"""Pairs of small designs, old then new, with what the prover must say of each."""

CLOCKED = "input clk, input rst, input en, input [3:0] d, output [3:0] q"
TWO_CLOCKS = f"{CLOCKED}, input other"
WORDS = "input [31:0] a, input [31:0] b, output [31:0] q"
PADS = "input en, input d, inout p, output q"
MEMORY = "input clk, input we, input [{top}:0] wa, input [{top}:0] ra, input [3:0] d, output reg [3:0] q"


def register(process: str, declaration: str = "reg [3:0] r;") -> str:
    return f"{declaration} always {process} assign q = r;"


def machine(*codes: str) -> str:
    a, b, c = codes
    return f"""reg [2:0] s; reg [3:0] held; assign q = s == {c} ? held : 0;
    always @(posedge clk) if (rst) begin s <= {a}; held <= 0; end else case (s)
      {a}: if (en) begin s <= {b}; held <= d; end
      {b}: s <= {c};
      default: s <= {a};
    endcase"""


def memory(name: str = "m", last: int = 3, data: str = "d") -> str:
    return f"""reg [3:0] {name} [0:{last}];
    always @(posedge clk) begin if (we) {name}[wa] <= {data}; q <= {name}[ra]; end"""


def divided(bit: int) -> str:
    return f"""reg [1:0] n = 0; always @(posedge clk) n <= n + 1; reg [3:0] r = 0;
    always @(posedge n[{bit}]) r <= d; assign q = r;"""


SYNCHRONOUS = register("@(posedge clk) if (rst) r <= 0; else r <= d;")
ASYNCHRONOUS = register("@(posedge clk or posedge rst) if (rst) r <= 0; else r <= d;")
FALLING = register("@(negedge clk) if (rst) r <= 0; else r <= d;")
LATCH = register("@* if (en) r = d;")
KEPT = "part u(d, q); endmodule (* keep_hierarchy *) module part(input [3:0] a, output [3:0] y);"
SMALL, LARGE = MEMORY.format(top=1), MEMORY.format(top=11)


def timer(start: int, step: str, end: int, shown: str = "n == {end}") -> str:
    return f"""reg [23:0] n; assign q = {shown.format(end=end)};
    always @(posedge clk) if (rst || (en && n == {end})) n <= {start}; else if (en) n <= n {step} 1;"""


def flagged(before_last: int) -> str:
    return f"""reg [23:0] n; reg last; assign q = last;
    always @(posedge clk) if (rst || (en && last)) {{n, last}} <= 0;
      else if (en) begin n <= n + 1; last <= n == {before_last}; end"""


def product(load: str) -> str:
    return f"""reg v; reg [15:0] x, y; reg [31:0] p; assign q = p;
    always @(posedge clk) begin v <= en && !rst; if ({load}) {{x, y}} <= a; if (v) p <= x * y; end"""


def store(name: str = "m", word: str = "d", idle: str = "wa", read: str = "q <= {name}[ra];") -> str:
    return f"""reg [3:0] {name} [0:63];
    always @(posedge clk) begin if (we) {name}[we ? wa : {idle}] <= {word}; {read.format(name=name)} end"""


def boxed(parameters: str, default: str = "1", before: str = "") -> str:
    return f"""line {parameters} u(clk, d[0], q[0]); assign q[3:1] = 0; endmodule
    {before}
    (* blackbox *) module line #(parameter N = {default}) (input clk, input d, output q);"""


POINTERS = """reg [11:0] w, r; wire put = en && !n[11], get = d[0] && w != r; assign q = {w == r, n[11]};
always @(posedge clk) begin w <= rst ? 0 : w + put; r <= rst ? 0 : r + get; end"""
COMPUTED = f"wire [11:0] n; {POINTERS} assign n = w - r;"
COUNTED = f"reg [11:0] n; {POINTERS} always @(posedge clk) n <= rst ? 0 : n + put - get;"
TIMER, MEDIUM = timer(0, "+", 9_999_999), MEMORY.format(top=5)
PRODUCT = "input clk, input rst, input en, input [31:0] a, output [31:0] q"
STAGES = "reg v; wire go = !v || en; always @(posedge clk) v <= !rst && d[0]; reg [3:0] a, b;"
COPIES = "reg [3:0] a, b; always @(posedge clk) if (en) begin a <= d; b <= d; end"

CRC = """reg [31:0] r; integer i; assign q = r;
always @* begin r = {}; for (i = 0; i < 32; i = i + 1) r = r >> 1 ^ (r[0] {} ? 32'hEDB88320 : 0); end"""
TERMS = "wire [31:0] c = {a[6:0], a[31:7]}, d = a & b, e = b ^ b << 3; assign q = "
AFTER = "reg [15:0] x, y; wire [31:0] p = x * y; always @(posedge clk) if (en || rst) {x, y} <= a;"
BEFORE = "reg [31:0] p; always @(posedge clk) if (en || rst) p <= a[31:16] * a[15:0];"

AT_RESET = "always @(posedge clk or posedge rst) if (rst)"
CLEARED_AFTER = f"""reg [15:0] x, y; wire [31:0] p = x * y; assign q = p;
{AT_RESET} {{x, y}} <= 0; else if (en) {{x, y}} <= a;"""
CLEARED_BEFORE = f"reg [31:0] p; assign q = p; {AT_RESET} p <= 0; else if (en) p <= a[31:16] * a[15:0];"

PAIRS = {
    "five terms in another order": (
        "complete",
        WORDS,
        TERMS + "a + b + c - d + e;",
        TERMS + "(e - d) + (b + (c + a));",
    ),
    "five terms with a sign moved": (
        "refuted",
        WORDS,
        TERMS + "a + b + c - d + e;",
        TERMS + "e - (d + b) + (c + a);",
    ),
    "terms in another order, and a carry lost": (
        "refuted",
        WORDS,
        "assign q = a[7:0] + b[7:0] + a[15:8];",
        "wire [7:0] s = a[15:8] + b[7:0]; assign q = s + a[7:0];",
    ),
    "factors turned round": ("complete", WORDS, "assign q = a * b[19:0];", "assign q = b[19:0] * a;"),
    "CRC unrolled another way": ("complete", WORDS, CRC.format("a ^ b", ""), CRC.format("a", "^ b[i]")),
    "multiplier moved after its register": (
        "complete",
        PRODUCT,
        BEFORE + "assign q = p;",
        AFTER + "assign q = p;",
    ),
    "multiplier moved before its register": (
        "complete",
        PRODUCT,
        AFTER + "assign q = p;",
        BEFORE + "assign q = p;",
    ),
    "multiplier moved before a register with an asynchronous reset": (
        "complete",
        PRODUCT,
        CLEARED_AFTER,
        CLEARED_BEFORE,
    ),
    "multiplier moved after a register with an asynchronous reset": (
        "complete",
        PRODUCT,
        CLEARED_BEFORE,
        CLEARED_AFTER,
    ),
    "logic moved across an asynchronous reset, and a rare operand lost": (
        "refuted",
        PRODUCT,
        CLEARED_AFTER.replace("x * y", "x + y"),
        CLEARED_BEFORE.replace("a[31:16] * a[15:0]", "a == 32'h1234ABCD ? 0 : a[31:16] + a[15:0]"),
    ),
    "logic moved across a reset that is no longer asynchronous": (
        "refuted",
        PRODUCT,
        CLEARED_AFTER,
        CLEARED_BEFORE.replace(" or posedge rst", ""),
    ),
    "multiplier moved, and a rare operand lost": (
        "refuted",
        PRODUCT,
        BEFORE.replace("a[31:16] * a[15:0]", "a[19:16] * a[3:0]") + "assign q = p;",
        AFTER.replace("<= a", "<= a == 32'h1234ABCD ? 0 : a & 32'hF000F") + "assign q = p;",
    ),
    "comparison made a flag": ("complete", CLOCKED, TIMER, flagged(9_999_998)),
    "fill level put in a register": ("complete", CLOCKED, COMPUTED, COUNTED),
    "fill level taken out of its register": ("complete", CLOCKED, COUNTED, COMPUTED),
    "counter reversed": ("complete", CLOCKED, TIMER, timer(9_999_999, "-", 0)),
    "operands loaded while they are not in use": ("complete", PRODUCT, product("en"), product("1")),
    "operands not loaded in one rare case": (
        "refuted",
        PRODUCT,
        product("en"),
        product("a != 32'h1234ABCD"),
    ),
    "logic moved across a register that a long reset flushes": (
        "complete",
        CLOCKED,
        f"{STAGES} always @(posedge clk) if (go) begin a <= d; b <= a + 1; end assign q = b;",
        f"{STAGES} always @(posedge clk) if (go) begin a <= d + 1; b <= a; end assign q = b;",
    ),
    "register with no reset duplicated": (
        "complete",
        CLOCKED,
        register("@(posedge clk) if (en) r <= d;"),
        f"{COPIES} assign q = rst ? a : b;",
    ),
    "new register that nothing sets": (
        "unknown",
        CLOCKED,
        SYNCHRONOUS,
        "reg armed; always @(posedge clk) armed <= armed & en;"
        + SYNCHRONOUS.replace("q = r", "q = armed ? 0 : r"),
    ),
    "reset dropped from a later stage": (
        "refuted",
        CLOCKED,
        "reg [3:0] a, b; always @(posedge clk) {a, b} <= rst ? 0 : {d, a}; assign q = b;",
        "reg [3:0] a, b; always @(posedge clk) {a, b} <= {rst ? 4'd0 : d, a}; assign q = b;",
    ),
    "memory given another address while it is not written": ("complete", MEDIUM, store(), store(idle="0")),
    "memory that holds its words inverted, and so starts otherwise": (
        "refuted",
        MEDIUM,
        store(),
        store(word="~d", read="q <= ~{name}[ra];"),
    ),
    "memory written wrongly at one address": ("refuted", MEDIUM, store(), store(word="wa == 41 ? 0 : d")),
    "x kept in another order": (
        "complete",
        CLOCKED,
        "assign q[1:0] = en ? d : 2'bx;\nassign q[3:2] = rst ? d : 2'bx;",
        "assign q[3:2] = rst ? d : 2'bx;\nassign q[1:0] = en ? d : 2'bx;",
    ),
    "parallel_case on items that overlap": (
        "refuted",
        CLOCKED,
        register("@* r = d[0] || d[1] ? {2'b0, d[1:0]} : 4;"),
        register("@* (* parallel_case *) case (1'b1) d[0]: r = 1; d[1]: r = 2; default: r = 4; endcase"),
    ),
    "black box with its parameter spelled otherwise": ("complete", CLOCKED, boxed(""), boxed("#(.N(3 - 2))")),
    "black box with another parameter": ("unknown", CLOCKED, boxed("#(2)"), boxed("#(3)")),
    "black box with another real parameter": ("unknown", CLOCKED, boxed("#(2.5)"), boxed("#(2.25)")),
    "black box with another default in a macro": (
        "unknown",
        CLOCKED,
        boxed("", "`N", "`define N 1.5"),
        boxed("", "`N", "`define N 2.5"),
    ),
    "sum rearranged": ("complete", WORDS, "assign q = a + b;", "assign q = (a ^ b) + ((a & b) << 1);"),
    "one input in four billion": ("refuted", WORDS, "assign q = a;", "assign q = a == 32'hDEADBEEF ? 0 : a;"),
    "states encoded anew": ("complete", CLOCKED, machine("0", "1", "2"), machine("1", "2", "4")),
    "register stored inverted": (
        "complete",
        CLOCKED,
        SYNCHRONOUS,
        "reg [3:0] n; always @(posedge clk) n <= rst ? 15 : ~d; assign q = ~n;",
    ),
    "pipeline with no reset renamed": (
        "complete",
        CLOCKED,
        "reg [3:0] a, b; always @(posedge clk) begin a <= d; b <= a; end assign q = b;",
        "reg [3:0] y, x; always @(posedge clk) y <= d;\nalways @(posedge clk) x <= y; assign q = x;",
    ),
    "counter with no reset changed": (
        "refuted",
        CLOCKED,
        register("@(posedge clk) r <= r + 1;"),
        register("@(posedge clk) r <= r + 2;"),
    ),
    "differs only from a state that is not zero": (
        "unknown",
        CLOCKED,
        register("@(posedge clk) r <= r;"),
        register("@(posedge clk) r <= r << 1;"),
    ),
    "initial value changed": (
        "refuted",
        CLOCKED,
        register("@(posedge clk) if (en) r <= d;", "reg [3:0] r = 0;"),
        register("@(posedge clk) if (en) r <= d;", "reg [3:0] r = 1;"),
    ),
    "late difference": (
        "refuted",
        CLOCKED,
        "reg [7:0] n; always @(posedge clk) n <= rst ? 0 : n + 1; assign q = n[3:0];",
        "reg [7:0] n; always @(posedge clk) n <= rst ? 0 : n + 1; assign q = n == 200 ? 0 : n[3:0];",
    ),
    "reset made synchronous": ("refuted", CLOCKED, ASYNCHRONOUS, SYNCHRONOUS),
    "reset pulse between edges": (
        "refuted",
        CLOCKED,
        ASYNCHRONOUS,
        "reg [3:0] r; always @(posedge clk) r <= rst ? 0 : d; assign q = rst ? 0 : r;",
    ),
    "asynchronous reset kept": ("complete", CLOCKED, ASYNCHRONOUS, ASYNCHRONOUS.replace("<= d", "<= ~(~d)")),
    "other edge": ("refuted", CLOCKED, SYNCHRONOUS, FALLING),
    "falling edge kept": ("complete", CLOCKED, FALLING, "wire n = !clk;" + SYNCHRONOUS.replace("clk", "n")),
    "other clock": ("refuted", TWO_CLOCKS, SYNCHRONOUS, SYNCHRONOUS.replace("clk", "other")),
    "clock as data": ("refuted", CLOCKED, SYNCHRONOUS, SYNCHRONOUS.replace("q = r", "q = clk ? r : 0")),
    "enable made a gated clock": (
        "refuted",
        CLOCKED,
        register("@(posedge clk) if (en) r <= d;"),
        "wire g = clk & en;" + register("@(posedge g) r <= d;"),
    ),
    "enable made a glitch-free gated clock": (
        "complete",
        CLOCKED,
        register("@(posedge clk) if (en) r <= d;"),
        "reg l; always @* if (!clk) l = en; wire g = clk & l;" + register("@(posedge g) r <= d;"),
    ),
    "divided clock kept": ("complete", CLOCKED, divided(1), divided(1).replace("n + 1", "n - 3")),
    "divided clock changed": ("refuted", CLOCKED, divided(1), divided(0)),
    "latch kept": ("complete", CLOCKED, LATCH, register("@* if (!(!en)) r = ~(~d);")),
    "latch made a flip-flop": ("refuted", CLOCKED, LATCH, register("@(posedge en) r <= d;")),
    "memory renamed": ("complete", SMALL, memory(), memory("ram")),
    "memory a word short": ("refuted", SMALL, memory(), memory(last=2)),
    "large memory kept": ("complete", LARGE, memory(last=4095), memory("ram", 4095, "~(~d)")),
    "large memory fed otherwise": ("unknown", LARGE, memory(last=4095), memory(last=4095, data="d + 1")),
    "x kept": ("complete", CLOCKED, "assign q = en ? d : 4'bx;", "assign q = !en ? 4'bx : d;"),
    "x brought in": ("refuted", CLOCKED, "assign q = en ? d : 0;", "assign q = en ? d : 4'bx;"),
    "x filled in": ("unknown", CLOCKED, "assign q = en ? d : 4'bx;", "assign q = d;"),
    "index past the end": (
        "refuted",
        CLOCKED,
        "assign q = d < 4 ? d[d[1:0]] : 0;",
        "assign q = {3'b0, d[d]};",
    ),
    "output left undriven": ("refuted", CLOCKED, "assign q = 0;", "assign q[2:0] = 0;"),
    "pad kept": ("complete", PADS, "assign p = en ? d : 1'bz, q = p;", "assign p = !en ? 1'bz : d, q = p;"),
    "pad always driven": ("refuted", PADS, "assign p = en ? d : 1'bz, q = 0;", "assign p = en & d, q = 0;"),
    "change inside a module that keeps its hierarchy": (
        "refuted",
        CLOCKED,
        f"{KEPT} assign y = a;",
        f"{KEPT} assign y = ~a;",
    ),
}
