"""A TikZ picture, compiled by pdfLaTeX with shell escape off."""

import re

from paircoder_rtl.domains.base import FixedBrief
from paircoder_rtl.domains.graphics.pictures import IMAGE_MODULES, REVIEWING, PictureDomain
from paircoder_rtl.domains.needs import Needs, install_line
from paircoder_rtl.domains.running import absent_package
from paircoder_rtl.domains.workspace import BUILT, Workspace
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.pair.domain import Brief
from paircoder_rtl.verdict import Finding, StageResult

_PACKAGES = "texlive-pictures texlive-latex-extra poppler-utils"
_PROMISED = ("standalone.cls", "tikz.sty", "pgfplots.sty", "amsmath.sty")
_COPY = "paircoder-source.tex"  # TeX cannot open every name that a user can give
_PDF = f"{BUILT}/picture.pdf"
# A page number would make an empty page look drawn on.
_UNNUMBERED = r"\AtBeginDocument{\pagestyle{empty}}"
_PREAMBLE = r"\documentclass[tikz,border=4pt]{standalone}"
_TEX_SETTINGS = {"openin_any": "p", "openout_any": "p", "max_print_line": "10000"}
# ./picture.tex:4: Undefined control sequence.
# l.4 \drw
_ERROR = re.compile(r"^(?:(\S+):(\d+): |! )(.+)$", re.MULTILINE)
_CONTEXT = re.compile(r"^l\.(\d+) (.*)$", re.MULTILINE)


class TikzDomain(FixedBrief, PictureDomain):
    needs = Needs(
        modules=IMAGE_MODULES, programs=["pdflatex", "pdftoppm"], install=install_line("tikz", _PACKAGES)
    )
    _brief = Brief(
        artifact="a TikZ picture",
        language="latex",
        file_name="picture.tex",
        writing=f"Write one whole document for pdfLaTeX that begins `{_PREAMBLE}` and holds one picture. "
        "Use only TikZ, its libraries, pgfplots and amsmath. Shell escape is off.",
        reviewing=REVIEWING,
    )

    def build(self, work: Workspace) -> StageResult:
        work.write(_COPY, _whole(work.candidate.text.removeprefix("\ufeff")))
        outcome = work.run(
            "pdflatex",
            *("-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "-file-line-error"),
            *(f"-output-directory={BUILT}", "-jobname=picture", rf"{_UNNUMBERED}\input{{{_COPY}}}"),
            env=_TEX_SETTINGS,
        )
        if not outcome.ok:
            return StageResult.judged("build", [_error(work, outcome.output) or work.failure(outcome)])
        if "No pages of output" in outcome.output:
            return StageResult.judged("build", [work.fault("blank-picture", "the document has no page")])
        page = work.run(
            "pdftoppm", "-png", "-singlefile", "-scale-to", "1000", _PDF, self.render.removesuffix(".png")
        )
        pages = re.search(r"\((\d+) pages", outcome.output)
        return StageResult.judged(
            "build",
            [] if page.ok else [work.failure(page)],
            not_checked=[f"Only the first of {pages[1]} pages was rendered."] if pages else [],
            attachments=work.keep(_PDF),
        )


def _whole(text: str) -> str:
    """A bare picture is made a document, with every line keeping its number."""
    if re.search(r"^[^%\n]*\\documentclass", text, re.MULTILINE):
        return text
    opened, pictures = re.subn(
        r"(?m)^([^%\n]*?)(?=\\begin\{tikzpicture\})", r"\1\\begin{document}", text, count=1
    )
    return _PREAMBLE + (opened if pictures else rf"\begin{{document}}{text}") + "\n\\end{document}\n"


def _error(work: Workspace, log: str) -> Finding | None:
    if "I can't find the format file" in log:
        raise UnavailableError(f"LaTeX is not set up. To install: {TikzDomain.needs.install}")
    error = _ERROR.search(log)
    if error is None:
        return None
    file, line, message = error.groups()
    if absent := re.search(r"File `(.+)\.(sty|cls)' not found", message):
        if f"{absent[1]}.{absent[2]}" in _PROMISED:
            raise UnavailableError(f"LaTeX lacks {absent[1]}. To install: {TikzDomain.needs.install}")
        return absent_package(work, work.fault("compile", message, _line_with(work, absent[1])))
    context = _CONTEXT.search(log, error.end())
    if file and file.endswith(_COPY):
        near = f" At: {context[2].strip()}" if context else ""
        return work.fault("compile", message + near, int(line))
    if "Emergency stop" in message or "File ended" in message:
        last = len(work.candidate.text.splitlines())
        return work.fault("compile", f"{message} Is a brace, a semicolon or an \\end missing?", last or None)
    return work.fault("compile", f"in {file}: {message}" if file else message)


def _line_with(work: Workspace, text: str) -> int | None:
    return next(
        (number for number, line in enumerate(work.candidate.text.split("\n"), 1) if text in line), None
    )
