"""A test on the chip: recorded vectors, the gateware that plays them, and the link between."""
