module fifo #(
    parameter WIDTH = 8,
    parameter DEPTH = 16
) (
    input  wire                       clk,
    input  wire                       rst,
    input  wire                       in_valid,
    output wire                       in_ready,
    input  wire [WIDTH-1:0]           in_data,
    output wire                       out_valid,
    input  wire                       out_ready,
    output wire [WIDTH-1:0]           out_data,
    output reg  [$clog2(DEPTH+1)-1:0] level
);
    localparam INDEX_BITS = $clog2(DEPTH);
    localparam LEVEL_BITS = $clog2(DEPTH + 1);
    localparam [31:0] LAST = DEPTH - 1;
    localparam [31:0] FULL = DEPTH;

    reg [WIDTH-1:0] words[0:DEPTH-1];
    reg [INDEX_BITS-1:0] oldest, vacant;

    wire push = in_valid && in_ready;
    wire pop  = out_valid && out_ready;

    assign in_ready  = level != FULL[LEVEL_BITS-1:0];
    assign out_valid = level != 0;
    assign out_data  = words[oldest];

    always @(posedge clk) begin
        if (push) words[vacant] <= in_data;
    end

    always @(posedge clk) begin
        if (rst) begin
            oldest <= 0;
            vacant <= 0;
            level  <= 0;
        end else begin
            if (push) vacant <= vacant == LAST[INDEX_BITS-1:0] ? 0 : vacant + 1'b1;
            if (pop) oldest <= oldest == LAST[INDEX_BITS-1:0] ? 0 : oldest + 1'b1;
            if (push != pop) level <= push ? level + 1'b1 : level - 1'b1;
        end
    end
endmodule
