"""Domains whose artifact is judged as a picture."""
