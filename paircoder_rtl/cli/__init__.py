"""Argument handling. Modules here import nothing heavy until their command runs."""
