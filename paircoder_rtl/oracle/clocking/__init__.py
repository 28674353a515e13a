"""Clock domains of a netlist, and how signals cross between them."""
