"""What Yosys makes of a design: one model of cells, source places, logic cones, clocks and resets."""
