module alu #(
    parameter WIDTH = 8
) (
    input  wire [2:0]       op,
    input  wire [WIDTH-1:0] a,
    input  wire [WIDTH-1:0] b,
    output reg  [WIDTH-1:0] y,
    output reg              carry,
    output wire             zero
);
    assign zero = y == 0;

    always @* begin
        carry = 1'b0;
        case (op)
            3'd0: {carry, y} = {1'b0, a} + {1'b0, b};
            3'd1: {carry, y} = {1'b0, a} - {1'b0, b};
            3'd2: y = a & b;
            3'd3: y = a | b;
            3'd4: y = a ^ b;
            3'd5: {carry, y} = {a, 1'b0};
            3'd6: {y, carry} = {a[WIDTH-1], a};
            3'd7: y = {{WIDTH - 1{1'b0}}, $signed(a) < $signed(b)};
        endcase
    end
endmodule
