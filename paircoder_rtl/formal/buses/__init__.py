"""The rules of each bus, one file for each, and the checker that is made of them."""
