"""From a written spec to verified Verilog."""
