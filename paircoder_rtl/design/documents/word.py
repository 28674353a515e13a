"""A Word file as Markdown. It goes by way of mammoth's HTML, since its own Markdown loses tables."""

import io
import re
import zipfile
from itertools import product
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

import mammoth

from paircoder_rtl.design.documents import Document
from paircoder_rtl.design.files import LARGEST_FILE_MB
from paircoder_rtl.errors import InputError

_MOST_COLUMNS = 64  # Word's own limit is 63


def read_word(path: Path, content: bytes) -> Document:
    try:
        parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
        if sum(part.file_size for part in parts if part.filename.endswith(".xml")) > LARGEST_FILE_MB << 20:
            raise InputError(f"{path} unpacks to more than the limit of {LARGEST_FILE_MB} MB.")
        unopened = mammoth.images.img_element(lambda image: {})
        html = mammoth.convert_to_html(
            io.BytesIO(content), convert_image=unopened, include_embedded_style_map=False
        )
        body = fromstring(f"<body>{html.value}</body>")
        text = re.sub(r"\n{3,}", "\n\n", _markdown(body)).strip()
    except InputError:
        raise
    except Exception as error:  # a damaged file raises errors of every kind
        raise InputError(
            f"{path} is damaged, or is no Word file: {error}. Save it as .docx, as PDF or as text."
        ) from error
    pictures = len(body.findall(".//img"))
    if pictures and not "".join(body.itertext()).strip():
        raise InputError(f"{path} holds pictures and no text, as a scan does. Give the spec as text.")
    unread = [f"{pictures} picture(s)"] * bool(pictures)
    # An unrecognised element was ignored: {http://schemas.openxmlformats.org/officeDocument/2006/math}oMath
    unread += ["its equations"] * any("oMath" in warning.message for warning in html.messages)
    return Document(text + "\n", tuple(unread))


def _markdown(element: Element) -> str:
    tag = element.tag
    if tag == "table":
        return _table(element)
    if tag in ("ul", "ol"):
        items = (_markdown(item).strip().replace("\n", "\n   ") for item in element)
        lines = (f"{f'{number}.' if tag == 'ol' else '-'} {item}\n" for number, item in enumerate(items, 1))
        return f"\n{''.join(lines)}\n"
    text = (element.text or "") + "".join(_markdown(child) + (child.tail or "") for child in element)
    if tag in ("sup", "sub") and text.strip():
        return ("^" if tag == "sup" else "_") + (text if text.isalnum() else f"({text})")
    if re.fullmatch(r"h\d", tag):
        return f"{'#' * int(tag[1])} {text}\n\n"
    return {"p": f"{text}\n\n", "br": "\n", "s": f"~~{text}~~", "img": "[picture]"}.get(tag, text)


def _table(table: Element) -> str:
    """A merged cell is repeated in each place that it covers, so every value stays under its heading."""
    rows = table.findall("tr") + table.findall("*/tr")
    grid: list[dict[int, str]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in grid[number]:
                column += 1
            text = " ".join(_markdown(cell).split()).replace("|", "\\|")
            tall, wide = int(cell.get("rowspan", 1)), min(int(cell.get("colspan", 1)), _MOST_COLUMNS)
            for covered, step in product(grid[number : number + tall], range(wide)):
                covered[column + step] = text
    width = max((column + 1 for cells in grid for column in cells), default=0)
    lines = [[cells.get(column, "") for column in range(width)] for cells in grid]
    lines.insert(1, ["---"] * width)
    return "\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines) + "\n"
