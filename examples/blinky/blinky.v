module blinky #(
    parameter CLK_HZ   = 12_000_000,
    parameter BLINK_HZ = 1
) (
    input  wire clk,
    input  wire rst,
    output reg  led = 1'b0
);
    localparam HALF = CLK_HZ / (2 * BLINK_HZ);
    localparam BITS = $clog2(HALF + 1);
    localparam [31:0] LAST = HALF - 1;

    reg [BITS-1:0] elapsed = 0;

    always @(posedge clk) begin
        if (rst) begin
            elapsed <= 0;
            led     <= 1'b0;
        end else if (elapsed == LAST[BITS-1:0]) begin
            elapsed <= 0;
            led     <= ~led;
        end else begin
            elapsed <= elapsed + 1'b1;
        end
    end
endmodule
