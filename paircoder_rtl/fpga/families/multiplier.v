// One output of a PLL: the reference's frequency times MULTIPLY over DIVIDE, LAG turns late.
// Its clock starts after a few equal periods, and LOCK rises only some cycles later, as on a chip: a
// synchronous reset made from LOCK needs those edges. Jitter and the VCO's range are not modelled.
module PAIRCODER_MULTIPLIER #(
    parameter integer MULTIPLY = 1,
    parameter integer DIVIDE = 1,
    parameter real LAG = 0.0
) (
    input wire source,
    input wire run,
    output reg clock,
    output wire locked
);
  real last_edge = 0.0, last_period = 0.0, period = 0.0, next_edge = 0.0;
  integer steady = 0, edges = 0;
  reg running = 1'b0;
  initial clock = 1'b0;
  assign locked = running && edges == 16;

  always @(posedge source or negedge run)
    if (!run) begin
      steady = 0;
      running = 1'b0;
    end else begin
      // A pause in the reference, as between two tests, must not change the frequency.
      if ($realtime - last_edge < 1.01 * last_period && $realtime - last_edge > 0.99 * last_period) begin
        period = ($realtime - last_edge) * DIVIDE / MULTIPLY;
        if (steady == 3) running = 1'b1;
        else steady = steady + 1;
      end
      last_period = $realtime - last_edge;
      last_edge = $realtime;
    end

  // Edges are kept in absolute time, so that rounding does not add up to drift.
  always @(posedge running) begin
    next_edge = $realtime + (1.0 + LAG) * period;
    while (running) begin
      #(next_edge - $realtime) clock = !clock;
      next_edge = next_edge + period / 2.0;
      if (edges < 16) edges = edges + 1;
    end
    clock = 1'b0;
    edges = 0;
  end
endmodule
