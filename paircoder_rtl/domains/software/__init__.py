"""Domains whose artifact is a program."""
