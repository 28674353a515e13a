"""One self-contained HTML page for a verdict, a run, a gate result or a benchmark."""
