"""Proofs that two netlists behave alike: gates from Yosys, a miter built here, and ABC as the solver."""
