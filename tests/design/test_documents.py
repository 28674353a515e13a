import io
import random
import zipfile

import pypdf
import pytest

from paircoder_rtl.api.pairing import read_spec
from paircoder_rtl.errors import InputError

OFFICE = "http://schemas.openxmlformats.org"
PICTURE = "BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"


def at(x, y, text, size=12):
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET "


def pdf(*pages, password=None):
    name, table = pypdf.generic.NameObject, pypdf.generic.DictionaryObject
    font = table({name("/Subtype"): name("/Type1"), name("/BaseFont"): name("/Courier")})
    writer, file = pypdf.PdfWriter(), io.BytesIO()
    for drawing in pages:
        page, stream = writer.add_blank_page(612, 792), pypdf.generic.ContentStream(None, None)
        page[name("/Resources")] = table({name("/Font"): table({name("/F"): font})})
        stream.set_data(drawing.encode())
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(file)
    return file.getvalue()


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def cell(text, style=""):
    return f"<w:tc><w:tcPr>{style}</w:tcPr><w:p>{run(text)}</w:p></w:tc>"


def docx(body, part="word/document.xml"):
    spaces = f'xmlns:w="{OFFICE}/wordprocessingml/2006/main" xmlns:m="{OFFICE}/officeDocument/2006/math"'
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(part, f"<w:document {spaces}><w:body>{body}</w:body></w:document>")
    return file.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, name="My Spec.BIN"):
        (tmp_path / name).write_bytes(content)
        return read_spec(tmp_path / name, lambda event: read.notes.append(event.text))

    read.notes = []
    return read


@pytest.mark.parametrize("password", [None, ""])
def test_a_table_in_a_pdf_keeps_its_empty_cells(read, password):
    rows = [("port", "reset", "width"), ("count", "", "8"), ("done", "0", "1")]
    page = "".join(
        at(72 + 100 * x, 700 - 20 * y, text) for y, row in enumerate(rows) for x, text in enumerate(row)
    )
    head, count, done = read(pdf(page, password=password)).splitlines()
    assert (count.index("8"), done.index("0")) == (head.index("width"), head.index("reset"))
    assert read.notes == []


@pytest.mark.parametrize(
    "power",
    [
        at(72, 680, "It wraps at 2") + at(165.6, 684, "8", size=8) + at(172, 680, " counts."),
        "BT /F 12 Tf 72 680 Td (It wraps at 2) Tj /F 8 Tf 4 Ts (8) Tj /F 12 Tf 0 Ts ( counts.) Tj ET",
    ],
)
def test_an_exponent_in_a_pdf_is_no_digit(read, power):
    text = read(pdf(at(72, 700, "It has 28 pins.") + power))
    assert " ".join(text.split()) == "It has 28 pins. It wraps at 2^8 counts."


def test_an_exponent_in_several_fonts_is_one_exponent(read):
    power = at(72, 680, "2") + at(79.2, 684, "N", size=8) + at(84, 684, "-1", size=8)
    assert read(pdf(power)).strip() == "2^(N-1)"


def test_the_user_is_told_of_scanned_pages(read):
    assert "counter" in read(pdf(at(72, 700, "A counter."), PICTURE))
    assert "scanned page(s) 2 of" in read.notes[0]


def test_word_keeps_merged_cells_exponents_and_what_was_struck_out(read):
    raised, merged = '<w:vertAlign w:val="superscript"/>', '<w:vMerge w:val="restart"/>'
    rows = [
        cell("register") + cell("bits", '<w:gridSpan w:val="2"/>'),
        cell("CTRL", merged) + cell("a|b") + cell(""),
        cell("", "<w:vMerge/>") + cell("") + cell("go"),
    ]
    words = run("q &lt;= 2") + run("N-1", raised) + run(" always", "<w:strike/>") + "<m:oMath/>"
    table = "".join(f"<w:tr>{row}</w:tr>" for row in rows)
    assert read(docx(f"<w:p>{words}</w:p><w:tbl>{table}</w:tbl>")).splitlines() == [
        "q <= 2^(N-1)~~ always~~",
        "",
        "| register | bits | bits |",
        "| --- | --- | --- |",
        "| CTRL | a\\|b |  |",
        "| CTRL |  | go |",
    ]
    assert "its equations" in read.notes[0]


def test_text_is_text_whatever_its_name(read):
    assert read(b"\xef\xbb\xbfA counter.\r\n", "spec.pdf") == "A counter.\n"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (pdf(PICTURE), "scan.*OCR"),
        (pdf(PICTURE + " " + at(72, 20, "Scanned, page 1")), "scan.*OCR"),
        (pdf(at(72, 700, "A counter."), password="secret"), "needs a password"),
        (pdf(*[""] * 301), "limit of 300 pages"),
        (b"%PDF-1.4\nnothing", "damaged PDF"),
        (docx("", part="content.xml"), "no Word file"),
        (docx(""), "is empty"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "old formats"),
        (bytes(512), "binary"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_says_why(read, content, words):
    with pytest.raises(InputError, match=words):
        read(content)


@pytest.mark.parametrize(
    "whole", [pdf(at(72, 700, "A")), docx(f"<w:p>{run('A')}</w:p>")], ids=["pdf", "word"]
)
def test_a_damaged_document_is_read_or_refused(read, whole):
    rng, refused = random.Random(1), 0
    for _ in range(60):
        content = bytearray(whole)
        for _ in range(4):
            content[rng.randrange(5, len(content))] = rng.randrange(256)
        try:
            assert read(content).strip()
        except InputError:
            refused += 1
    assert refused
