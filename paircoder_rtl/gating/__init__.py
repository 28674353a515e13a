"""Checks over a repository: find its targets, run the oracle on each, and judge what is new."""
