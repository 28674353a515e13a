module block_distance (
    input  wire        clk,
    input  wire        rst,
    input  wire        in_valid,
    input  wire [63:0] a,
    input  wire [63:0] b,
    output reg         out_valid,
    output reg  [10:0] distance
);
    reg [7:0]  x, y, difference;
    reg [10:0] sum;
    integer i;

    always @* begin
        sum = 0;
        for (i = 0; i < 8; i = i + 1) begin
            x = a[8*i +: 8];
            y = b[8*i +: 8];
            difference = x > y ? x - y : y - x;
            sum = sum + {3'b000, difference};
        end
    end

    always @(posedge clk) begin
        out_valid <= in_valid && !rst;
        distance  <= sum;
    end
endmodule
