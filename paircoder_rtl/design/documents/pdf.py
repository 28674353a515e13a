"""A PDF's text, laid out as on the page so that a table keeps its columns."""

import io
import logging
import math
import re
import unicodedata
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import pypdf

from paircoder_rtl.design.documents import Document
from paircoder_rtl.errors import InputError

MOST_PAGES = 300
# A scanner may stamp a page number or its own name on the picture.
_LONGEST_STAMP = 40
# Only these: full compatibility folding would turn 2⁸ into 28.
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}

# It would print a line for each flaw that it reads past.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class _Piece:
    """Text of one size on one baseline, without its spaces."""

    text: str
    baseline: float
    size: float


def read_pdf(path: Path, content: bytes, longest: int) -> Document:
    texts: list[str] = []
    scanned, pictures = [], 0
    try:
        pages = pypdf.PdfReader(io.BytesIO(content)).pages
        if len(pages) > MOST_PAGES:
            raise InputError(f"{path} has more than the limit of {MOST_PAGES} pages. Keep those of the spec.")
        for number, page in enumerate(pages, 1):
            texts.append(_text_of(page))
            if page.images and _ink(texts[-1]) <= _LONGEST_STAMP:
                scanned.append(number)
            else:
                pictures += len(page.images)
            if sum(map(len, texts)) > longest:
                break
    except InputError:
        raise
    except pypdf.errors.FileNotDecryptedError as error:
        raise InputError(f"{path} needs a password. Save a copy that has none.") from error
    except Exception as error:  # a damaged file raises errors of every kind
        raise InputError(f"{path} is a damaged PDF: {error}. Export it again.") from error
    if not any(text for number, text in enumerate(texts, 1) if number not in scanned):
        raise InputError(
            f"{path} holds no text: it is a scan or a drawing. Run OCR on it, for example with ocrmypdf, "
            "and check the result, or give the spec as text."
        )
    unread = [f"the scanned page(s) {', '.join(map(str, scanned))}"] * bool(scanned)
    unread += [f"{pictures} picture(s)"] * bool(pictures)
    return Document("\n\n".join(filter(None, texts)) + "\n", tuple(unread))


def _text_of(page: pypdf.PageObject) -> str:
    if (drawing := page.get_contents()) is None:
        return ""
    plain, pieces = _pieces_of(page)
    # The layout would move raised text to a line of its own.
    drawing.operations = [step for step in drawing.operations if step[1] != b"Ts"]
    page[pypdf.generic.NameObject("/Contents")] = drawing
    laid_out = page.extract_text(extraction_mode="layout", layout_mode_strip_rotated=False)
    # The layout leaves out the text of embedded forms. Columns matter less than words.
    text = laid_out if _ink(laid_out) >= _ink(plain) else plain
    text = _with_exponents(text, pieces).translate(_LIGATURES).replace("\0", "")
    return re.sub(r"\n{3,}", "\n\n", text).strip("\n").rstrip().encode(errors="replace").decode()


def _pieces_of(page: pypdf.PageObject) -> tuple[str, list[_Piece]]:
    pieces: list[_Piece] = []
    rise = shown_rise = 0.0

    def operator(name: bytes, operands: Any, *matrices: Any) -> None:
        nonlocal rise, shown_rise
        if name == b"Ts":
            rise = float(operands[0])
        elif name in (b"Tj", b"TJ"):
            shown_rise = rise

    def shown(text: str, outer: Any, inner: Any, font: Any, size: float) -> None:
        if text.strip():
            _, _, across, up, _, baseline = pypdf.mult(inner, outer)
            place = round(baseline + shown_rise * up, 1), round(size * math.hypot(across, up), 1)
            goes_on = pieces and (pieces[-1].baseline, pieces[-1].size) == place
            pieces.append(_Piece((pieces.pop().text if goes_on else "") + "".join(text.split()), *place))

    return page.extract_text(visitor_operand_before=operator, visitor_text=shown), pieces


def _with_exponents(text: str, pieces: list[_Piece]) -> str:
    """A small raised 8 after a 2 is 2^8, and a lowered one is an index. Extracted, both are 28."""
    done = 0
    for before, piece in pairwise(pieces):
        height = (piece.baseline - before.baseline) / (before.size or 1)
        if piece.size < 0.85 * before.size and 0.05 < abs(height) < 0.7:
            # The words before it tell it from a real 28.
            lead, small = _spaced(before.text[-30:]), _spaced(piece.text)
            place = re.compile(rf"({lead})\s*{small}")
            if found := place.search(text, done) or place.search(text):
                marked = piece.text if piece.text.isalnum() else f"({piece.text})"
                head = text[: found.end(1)] + ("^" if height > 0 else "_") + marked
                text, done = head + text[found.end() :], len(head)
    return text


def _spaced(text: str) -> str:
    return r"\s*".join(map(re.escape, text))


def _ink(text: str) -> int:
    return len("".join(text.split()))
