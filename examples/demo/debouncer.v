module debouncer #(
    parameter STABLE = 5
) (
    input  wire clk,
    input  wire rst,
    input  wire noisy,
    output reg  clean,
    output reg  pressed
);
    localparam BITS = $clog2(STABLE);
    localparam integer LAST = STABLE - 1;

    reg [BITS-1:0] count;

    always @(posedge clk) begin
        pressed <= 1'b0;
        if (rst) begin
            count <= 0;
            clean <= 1'b0;
        end else if (noisy != clean) begin
            if (count == LAST[BITS-1:0]) begin
                count   <= 0;
                clean   <= noisy;
                pressed <= noisy;
            end else begin
                count <= count + 1'b1;
            end
        end
    end
endmodule
