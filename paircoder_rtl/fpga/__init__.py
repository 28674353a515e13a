"""Boards, constraints, the on-chip harness and programmers."""
