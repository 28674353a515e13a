"""Benchmarks: their readers, their graders, and the runner that compares methods."""
