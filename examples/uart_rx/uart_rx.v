module uart_rx #(
    parameter CLK_HZ = 12_000_000,
    parameter BAUD   = 115_200
) (
    input  wire       clk,
    input  wire       rst,
    input  wire       rx,
    output reg  [7:0] data = 0,
    output reg        valid = 1'b0,
    output reg        error = 1'b0
);
    localparam BITS = $clog2(CLK_HZ / BAUD);
    localparam [31:0] WHOLE = CLK_HZ / BAUD - 1;
    localparam [31:0] HALF = CLK_HZ / BAUD / 2 - 1;
    localparam [1:0] IDLE = 0, START = 1, DATA = 2, STOP = 3;

    reg [1:0]      state = IDLE;
    reg [BITS-1:0] left = 0;
    reg [2:0]      received = 0;
    reg [1:0]      synchronizer = 2'b11;
    reg            line_before = 1'b1;

    wire line   = synchronizer[1];
    wire middle = left == 0;

    always @(posedge clk) begin
        synchronizer <= {synchronizer[0], rx};
        line_before  <= line;
        left         <= state == IDLE ? HALF[BITS-1:0] : middle ? WHOLE[BITS-1:0] : left - 1'b1;
        valid        <= 1'b0;
        error        <= 1'b0;
        if (rst) begin
            state <= IDLE;
        end else begin
            case (state)
                IDLE: if (line_before && !line) state <= START;
                START:
                if (middle) begin
                    received <= 0;
                    state    <= line ? IDLE : DATA;
                end
                DATA:
                if (middle) begin
                    data     <= {line, data[7:1]};
                    received <= received + 1'b1;
                    if (received == 7) state <= STOP;
                end
                STOP:
                if (middle) begin
                    valid <= line;
                    error <= !line;
                    state <= IDLE;
                end
            endcase
        end
    end
endmodule
