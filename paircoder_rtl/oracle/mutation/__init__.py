"""Mutants of a netlist: choosing them, building them into one simulation, and judging a test by them."""
