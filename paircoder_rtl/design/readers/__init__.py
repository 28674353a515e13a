"""Readers for other tools' project files, one module each."""
