"""A spec as text, whether it was saved as text, as PDF or by Word."""

from dataclasses import dataclass
from pathlib import Path

from paircoder_rtl.design.files import read_data, read_source
from paircoder_rtl.errors import InputError

_OLD_OFFICE, _RICH_TEXT = b"\xd0\xcf\x11\xe0", b"{\\rtf"


@dataclass(frozen=True)
class Document:
    text: str
    unread: tuple[str, ...] = ()
    """What it holds that is not in the text, as in "2 picture(s)"."""


def read_document(path: Path, longest: int) -> Document:
    """The content tells the format. Reading may stop once the text is longer than `longest`."""
    content = read_data(path)
    if content.startswith((_OLD_OFFICE, _RICH_TEXT)):
        raise InputError(
            f"{path} is in one of Word's old formats, or has a password. Save it as a plain .docx or as PDF."
        )
    if content.startswith(b"PK\3\4"):
        from paircoder_rtl.design.documents.word import read_word

        return read_word(path, content)
    if content.startswith(b"%PDF-") or (path.suffix.lower() == ".pdf" and b"%PDF-" in content[:1024]):
        from paircoder_rtl.design.documents.pdf import read_pdf

        return read_pdf(path, content, longest)
    return Document(read_source(path))
