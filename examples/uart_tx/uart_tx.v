module uart_tx #(
    parameter CLK_HZ = 12_000_000,
    parameter BAUD   = 115_200
) (
    input  wire       clk,
    input  wire       rst,
    input  wire       valid,
    output wire       ready,
    input  wire [7:0] data,
    output reg        tx = 1'b1
);
    localparam BITS = $clog2(CLK_HZ / BAUD);
    localparam [31:0] LAST = CLK_HZ / BAUD - 1;
    localparam [1:0] IDLE = 0, START = 1, DATA = 2, STOP = 3;

    reg [1:0]      state = IDLE;
    reg [BITS-1:0] elapsed = 0;
    reg [2:0]      sent = 0;
    reg [7:0]      shifter = 0;

    wire bit_done = elapsed == LAST[BITS-1:0];

    assign ready = state == IDLE;

    always @(posedge clk) begin
        elapsed <= ready || bit_done ? 0 : elapsed + 1'b1;
        if (rst) begin
            state <= IDLE;
            tx    <= 1'b1;
        end else begin
            case (state)
                IDLE:
                if (valid) begin
                    shifter <= data;
                    tx      <= 1'b0;
                    state   <= START;
                end
                START:
                if (bit_done) begin
                    {shifter, tx} <= {1'b1, shifter};
                    sent          <= 0;
                    state         <= DATA;
                end
                DATA:
                if (bit_done) begin
                    {shifter, tx} <= {1'b1, shifter};
                    sent          <= sent + 1'b1;
                    if (sent == 7) state <= STOP;
                end
                STOP: if (bit_done) state <= IDLE;
            endcase
        end
    end
endmodule
