"""Compile a Python artifact, and import it unless that would wait for input."""

import re

from paircoder_rtl.domains.runners import journal

_READS_INPUT = re.compile(r"\b(stdin|argv|argparse|fileinput)\b|\binput\b|\b(open|read)\(0")


def main() -> None:
    journal.begin()
    texts = {name: (journal.WORK / name).read_text(encoding="utf-8") for name in journal.ARTIFACT}
    try:
        for name, text in texts.items():
            if name == journal.ARTIFACT[0] or name.endswith(".py"):
                compile(text, name, "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        journal.blame_artifact(error)
        return
    text = texts[journal.ARTIFACT[0]]
    importable = "__main__" in text or not _READS_INPUT.search(text)
    if not importable or journal.run_artifact("artifact") is not None:
        journal.note("done", imported=importable)
