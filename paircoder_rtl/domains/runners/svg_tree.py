"""Parse an SVG file, and find the faults that a renderer passes over in silence."""

import re
from collections import Counter
from xml.parsers import expat

from paircoder_rtl.domains.runners import journal

_NAMESPACE = "http://www.w3.org/2000/svg"
_URL = re.compile(r"""url\(\s*['"]?([^'")\s]+)""")
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_FLAG = "[01]"
_OPERANDS = {
    letter: re.compile(r"(?:{})++[\s,]*".format("".join(rf"[\s,]*(?>{part})" for part in parts)))
    for letters, parts in {
        "hv": [_NUMBER],
        "mlt": [_NUMBER] * 2,
        "sq": [_NUMBER] * 4,
        "c": [_NUMBER] * 6,
        "a": [_NUMBER] * 3 + [_FLAG] * 2 + [_NUMBER] * 2,
    }.items()
    for letter in letters
} | {"z": re.compile(r"[\s,]*")}


def bad_path_command(data: str) -> str | None:
    """The first command of a `d` attribute that is wrong. Renderers drop it and all that follows."""
    lead, *commands = re.split(r"(?=[A-DF-Za-df-z])", data.strip())
    if data.strip() == "none":
        return None
    if lead or (commands and commands[0][0] not in "Mm"):
        return lead or commands[0]
    for command in commands:
        operands = _OPERANDS.get(command[0].lower())
        if operands is None or not operands.fullmatch(command[1:]):
            return command
    return None


class Reader:
    def __init__(self) -> None:
        self.parser = expat.ParserCreate("utf-8", " ")
        self.parser.StartElementHandler = self.element
        self.elements: Counter[str] = Counter()
        self.ids: set[str] = set()
        self.links: dict[str, int] = {}

    def element(self, name: str, attributes: dict[str, str]) -> None:
        line = self.parser.CurrentLineNumber
        namespace, _, tag = name.rpartition(" ")
        if not self.elements and name != f"{_NAMESPACE} svg":
            journal.fault("not-svg", f'the root element must be <svg xmlns="{_NAMESPACE}">', line)
        self.elements[tag] += 1
        self.ids.add(attributes.get("id", ""))
        if namespace != _NAMESPACE:
            return
        if tag == "path" and (command := bad_path_command(attributes.get("d", ""))):
            journal.fault("bad-path", f"the path data is wrong at {command.strip()[:60]!r}", line)
        for key, value in attributes.items():
            is_link = key.rpartition(" ")[2] == "href" and tag != "a"
            for link in [value] if is_link else _URL.findall(value):
                self.links.setdefault(link, line)

    def check_links(self) -> None:
        for link, line in self.links.items():
            if link.startswith("#"):
                if link[1:] not in self.ids:
                    journal.fault("missing-id", f"no element has the id {link[1:]!r}", line)
            elif not link.startswith("data:") and link not in {path.name for path in journal.WORK.iterdir()}:
                journal.fault("outside-file", f"{link[:100]} is neither embedded nor a data file", line)


def main() -> None:
    journal.begin()
    reader = Reader()
    try:
        reader.parser.Parse((journal.WORK / journal.ARTIFACT[0]).read_bytes(), True)
    except expat.ExpatError as error:
        journal.fault(
            "syntax", f"{expat.ErrorString(error.code)}, at column {error.offset + 1}", error.lineno
        )
        return
    reader.check_links()
    journal.note("done", elements=reader.elements)
