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

PAIRS = {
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
