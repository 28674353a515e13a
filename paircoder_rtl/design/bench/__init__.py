"""What a plain Verilog bench can say, and which of the design's outputs can make it say that."""
