"""Where in the source a cell or a wire comes from."""

import re
from dataclasses import dataclass

Place = tuple[str, int]
"""A staged file and a line of it."""

# src/fifo.v:9.19-9.19|src/fifo.v:7.7-12.14|/usr/share/yosys/ice40/ff_map.v:2.1-2.9
# cell $and$src/top.v:3$1, but not $auto$proc_dlatch.cc:543:proc_dlatch$2, which is a line of Yosys
_SPAN = re.compile(r"(?<![^\s|$])(?:\./)*([\w.][\w./-]*)(?<!\.cc):([1-9]\d*)(?:\.(\d+))?(?:-(\d+)\.(\d+))?")


@dataclass(frozen=True)
class Span:
    file: str
    line: int
    column: int
    end_line: int
    end_column: int

    @property
    def place(self) -> Place:
        return self.file, self.line


def spans_in(text: str) -> list[Span]:
    """Those of a `src` attribute or a message. Yosys's own libraries, at absolute paths, are left out."""
    return [
        Span(file, int(line), int(column or 0), int(end_line or line), int(end_column or column or 0))
        for file, line, column, end_line, end_column in _SPAN.findall(text)
    ]


class Placed:
    attributes: dict[str, str]

    @property
    def span(self) -> Span | None:
        """The narrowest: the multiplexer of a `case` knows both its branch and the whole statement."""
        spans = spans_in(self.attributes.get("src", ""))
        return min(spans, key=lambda span: span.end_line - span.line, default=None)

    @property
    def place(self) -> Place | None:
        span = self.span
        return span.place if span else None
