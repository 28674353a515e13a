"""A design: its sources, ports and parameters."""
