"""One self-contained HTML page for a verdict, a run, a gate result or a benchmark."""

from paircoder_rtl.reports.html.page import write_html

__all__ = ["write_html"]
