"""From a place in a JavaScript bundle back to the line that it came from."""

import json
from string import ascii_lowercase, ascii_uppercase, digits

_BASE64 = {letter: value for value, letter in enumerate(ascii_uppercase + ascii_lowercase + digits + "+/")}


class SourceMap:
    def __init__(self, text: str) -> None:
        data = json.loads(text)
        self._lines: list[list[tuple[int, str, int]]] = []
        source = line = 0
        for group in data["mappings"].split(";"):
            column, segments = 0, []
            for numbers in map(_numbers, filter(None, group.split(","))):
                column += numbers[0]
                if len(numbers) > 1:
                    source, line = source + numbers[1], line + numbers[2]
                    segments.append((column, data["sources"][source], line + 1))
            self._lines.append(segments)

    def origin(self, line: int, column: int) -> tuple[str, int] | None:
        """The source's name and line. All three numbers count from 1."""
        segments = self._lines[line - 1] if 0 < line <= len(self._lines) else []
        before = [segment for segment in segments if segment[0] < column] or segments[:1]
        return before[-1][1:] if before else None


def _numbers(segment: str) -> list[int]:
    """Five bits a letter, lowest first. The sixth says that more follow; the lowest of all is the sign."""
    numbers, value, shift = [], 0, 0
    for letter in segment:
        value |= (_BASE64[letter] & 31) << shift
        shift += 5
        if not _BASE64[letter] & 32:
            numbers.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    return numbers
