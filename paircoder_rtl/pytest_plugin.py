"""A pytest fixture that puts the oracle in a user's own suite."""
