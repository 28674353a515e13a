"""Both sides of each bus, right as they stand. Each `@` becomes a prefix, so that many fit one module."""

import re

AXIL_SLAVE = """input @awvalid, input @awaddr, output @awready, input @wvalid, input @wdata, output @wready,
output reg @bvalid, input @bready, input @arvalid, input @araddr, output @arready,
output reg @rvalid, output reg @rdata, input @rready;
assign @awready = @awvalid && @wvalid && !@bvalid, @wready = @awready, @arready = !@rvalid;
always @(posedge clk) begin
  @bvalid <= !rst && (@awready || @bvalid && !@bready);
  @rvalid <= !rst && (@arvalid && @arready || @rvalid && !@rready);
  if (!@rvalid) @rdata <= @araddr;
end"""
AXIL_MASTER = """output reg @awvalid, output reg @awaddr, input @awready, output reg @wvalid, input @wready,
input @bvalid, output @bready;
reg @busy; assign @bready = 1;
always @(posedge clk) if (rst) {@awvalid, @wvalid, @busy, @awaddr} <= 0;
  else if (!@busy) {@awvalid, @wvalid, @busy} <= 7;
  else begin if (@awready) @awvalid <= 0; if (@wready) @wvalid <= 0; if (@bvalid) {@busy, @awaddr} <= {1'b0, !@awaddr}; end"""  # noqa: E501
SOURCE = """output reg @tvalid, output reg [15:0] @tdata, output [1:0] @tkeep, input @tready;
assign @tkeep = 1;
always @(posedge clk) begin
  @tvalid <= !rst;
  if (!@tvalid || @tready) @tdata[7:0] <= ~@tdata[7:0];
  @tdata[15:8] <= ~@tdata[15:8];
end"""
CLASSIC_SLAVE = """input @cyc, input @stb, output reg @ack;
always @(posedge clk) @ack <= !rst && @cyc && @stb && !@ack;"""
CLASSIC_MASTER = """output @cyc, output reg @stb, output reg @adr, input @ack;
assign @cyc = @stb;
always @(posedge clk) begin @stb <= !rst && !@ack; if (@ack) @adr <= !@adr; end"""
PIPELINED_SLAVE = """input @cyc, input @stb, output reg @stall, output reg @ack;
always @(posedge clk) begin @stall <= !rst && !@stall; @ack <= !rst && @cyc && @stb && !@stall; end"""
PIPELINED_MASTER = """output reg @cyc, output reg @stb, input @stall, input @ack;
always @(posedge clk) if (rst || @ack) {@cyc, @stb} <= 0; else if (!@cyc) {@cyc, @stb} <= 3;
  else if (!@stall) @stb <= 0;"""
APB_SLAVE = """input @psel, input @penable, input @pwrite, output reg @pready;
always @(posedge clk) @pready <= !rst && @psel && @penable && !@pready;"""
APB_MASTER = """output reg @psel, output reg @penable, output reg @paddr, input @pready;
always @(posedge clk) begin
  @psel <= !rst; @penable <= !rst && @psel && !(@penable && @pready);
  if (@penable && @pready) @paddr <= !@paddr;
end"""
STAGE = """input @s_tvalid, output @s_tready, input @s_tdata, output reg @m_tvalid, input @m_tready,
output reg @m_tdata;
assign @s_tready = !@m_tvalid || @m_tready;
always @(posedge clk) if (rst) @m_tvalid <= 0; else if (@s_tready) {@m_tvalid, @m_tdata} <= {@s_tvalid, @s_tdata};"""  # noqa: E501


def changed(part: str, old: str, new: str) -> str:
    assert old in part
    return part.replace(old, new)


def top(parts: dict[str, str], ports: str = "input clk, input rst") -> str:
    named = [
        re.sub(r"@(?=\w)", prefix and f"{prefix}_", part).partition(";") for prefix, part in parts.items()
    ]
    header = ", ".join([ports, *(each[0] for each in named)])
    return f"module top({header});\n" + "\n".join(each[2] for each in named) + "\nendmodule\n"
