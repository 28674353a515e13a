"""Assertions, from pyslang's syntax tree to Verilog that Yosys reads. `probe.py` runs in the sandbox."""
