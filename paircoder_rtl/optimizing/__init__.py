"""Make a design faster or smaller, and show that it is still the same."""
