"""Designs with a clock `a` and a clock `b`, and how each of their signals crosses."""

PORTS = "input a, input b, input rst, input go, input take, input [3:0] d, output reg [3:0] q"


def fifo(*, gray: bool = True, stages: int = 2, words: str = "") -> str:
    def pointer(own: str, clock: str, other: str, step: str) -> str:
        code = f"{own}_next ^ ({own}_next >> 1)" if gray else f"{own}_next"
        return f"""reg [2:0] {own}_bin, {own}_code, {own}_1, {own}_2;
        wire [2:0] {own}_next = {own}_bin + {step};
        wire [2:0] {own}_seen = {own}_{["code", "1", "2"][stages]};
        always @(posedge {clock}) begin {own}_bin <= rst ? 0 : {own}_next; {own}_code <= rst ? 0 : {code}; end
        always @(posedge {other}) if (rst) {{{own}_2, {own}_1}} <= 0;
          else {{{own}_2, {own}_1}} <= {{{own}_1, {own}_code}};
        """

    return f"""wire write, read; {words} reg [3:0] ram [0:3];
    {pointer("w", "a", "b", "write")} {pointer("r", "b", "a", "read")}
    assign write = go && w_code != (r_seen ^ {6 if gray else 4}), read = take && r_code != w_seen;
    always @(posedge a) if (write) ram[w_bin[1:0]] <= d;
    always @(posedge b) if (read) q <= ram[r_bin[1:0]];"""


FLAG = """reg flag, one, two; always @(posedge a) flag <= go;
always @(posedge b) begin one <= flag; two <= one; end"""
WORD = "reg [3:0] word; always @(posedge a) if (go) word <= d;"
COUNT = "reg [3:0] n; always @(posedge a) n <= n + 1;"
STAGES = "reg [3:0] s; always @(posedge b) begin s <= {}; q <= s; end"
CLEAR = """reg flag, one, two; always @(posedge a) flag <= take;
always @(posedge b) begin one <= flag; two <= one; end"""
REQUEST = """reg flag, one, two, back, done; reg [3:0] word;
always @(posedge a) begin
  {done, back} <= {back, two};
  if (rst || done) flag <= 0; else if (go && !flag) begin flag <= 1; word <= d; end
end
always @(posedge b) {two, one} <= {one, flag};"""
UNGUARDED = {"flag": "synchronizer", "word": "unsynchronized"}

DESIGNS = {
    "gray fifo": (fifo(), {"w_code": "gray", "r_code": "gray", "ram": "memory"}),
    "fifo of registers": (
        fifo(words="(* mem2reg *)"),
        {"w_code": "gray", "r_code": "gray"} | {f"ram[{n}]": "handshake" for n in range(4)},
    ),
    "binary fifo": (fifo(gray=False), {"w_code": "binary", "r_code": "binary", "ram": "memory"}),
    "fifo with one stage": (
        fifo(stages=1),
        {"w_code": "unsynchronized", "r_code": "unsynchronized", "ram": "memory"},
    ),
    "fifo with no stage": (
        fifo(stages=0),
        {"w_code": "unsynchronized", "r_code": "unsynchronized", "ram": "memory"},
    ),
    "two flip-flops": (f"{FLAG} always @(posedge b) q <= q + two;", {"flag": "synchronizer"}),
    "first stage used": (f"{FLAG} always @(posedge b) q <= q + (one ^ two);", {"flag": "unsynchronized"}),
    "handshake": (
        f"{FLAG} {WORD} always @(posedge b) if (two) q <= word;",
        {"flag": "synchronizer", "word": "handshake"},
    ),
    "word beside a synchronizer": (
        f"{FLAG} {WORD} always @(posedge b) q <= word ^ two;",
        {"flag": "synchronizer", "word": "unsynchronized"},
    ),
    "word under a clear": (f"{CLEAR} {WORD} always @(posedge b) if (two) q <= 0; else q <= word;", UNGUARDED),
    "word under a clear made of gates": (
        f"{CLEAR} {WORD} always @(posedge b) q <= word & {{4{{two && !rst}}}};",
        UNGUARDED,
    ),
    "word under an enable that is only cleared": (
        f"""{CLEAR} {WORD} reg tick;
        always @(posedge b) if (!two) {{q, tick}} <= 0; else begin tick <= !tick; if (tick) q <= word; end""",
        UNGUARDED,
    ),
    "bit under a clear": (
        f"""{CLEAR} reg p; always @(posedge a) if (!flag) p <= !p;
        always @(posedge b) if (two) q <= 0; else if (p) q <= q + 1;""",
        {"flag": "synchronizer", "p": "unsynchronized"},
    ),
    "handshake under a clear": (
        f"""{FLAG} {WORD} reg clear, c1, c2; always @(posedge a) clear <= take;
        always @(posedge b) begin {{c2, c1}} <= {{c1, clear}};
          if (c2) q <= 0; else if (two) q <= word; end""",
        {"flag": "synchronizer", "clear": "synchronizer", "word": "handshake"},
    ),
    "word that is zero between requests": (
        f"{REQUEST} always @(posedge b) q <= two ? word : 0;",
        {"flag": "synchronizer", "two": "synchronizer", "word": "handshake"},
    ),
    "word that is zero between pulses": (
        f"{FLAG} {WORD} reg old; always @(posedge b) begin old <= two; q <= two != old ? word : 0; end",
        {"flag": "synchronizer", "word": "handshake"},
    ),
    "second flag forgotten": (
        f"""{FLAG} reg stop, busy; always @(posedge a) stop <= take;
        always @(posedge b) begin if (busy && stop) busy <= 0; else if (two) busy <= 1; q <= busy; end""",
        {"flag": "synchronizer", "stop": "unsynchronized"},
    ),
    "running count under a handshake": (
        f"{FLAG} {COUNT} always @(posedge b) if (two) q <= n;",
        {"flag": "synchronizer", "n": "unsynchronized"},
    ),
    "binary count": (COUNT + STAGES.format("n"), {"n": "binary"}),
    "gray code made on the way": (COUNT + STAGES.format("n ^ (n >> 1)"), {"n": "logic"}),
    "word through synchronizers": (WORD + STAGES.format("word"), {"word": "bus"}),
    "both edges": (f"{WORD} always @(negedge a) q <= word;", {}),
    "divided clock": (f"{COUNT} {WORD} always @(posedge n[2]) q <= word;", {}),
    "gated clock": (f"{WORD} wire g = a & take; always @(posedge g) q <= word;", {}),
}
