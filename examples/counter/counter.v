module counter #(
    parameter WIDTH = 8
) (
    input  wire             clk,
    input  wire             rst,
    input  wire             load,
    input  wire [WIDTH-1:0] value,
    input  wire             enable,
    input  wire             down,
    output reg  [WIDTH-1:0] count,
    output reg              wrapped
);
    always @(posedge clk) begin
        wrapped <= 1'b0;
        if (rst) begin
            count <= 0;
        end else if (load) begin
            count <= value;
        end else if (enable) begin
            count   <= down ? count - 1'b1 : count + 1'b1;
            wrapped <= down ? ~|count : &count;
        end
    end
endmodule
