"""The checks on a design: one module per stage, and the chain that runs them."""
