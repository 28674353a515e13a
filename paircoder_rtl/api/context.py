"""From `--context` and paircoder.toml to the files that a design may use and its seats may read."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from paircoder_rtl.config import find_config, read_config
from paircoder_rtl.design.documents import read_document
from paircoder_rtl.design.files import read_data, read_source
from paircoder_rtl.design.model import Design
from paircoder_rtl.design.outline import Outline, outline_of
from paircoder_rtl.design.readers.filelist import read_filelist
from paircoder_rtl.design.readers.project import HEADER_SUFFIXES, SOURCE_SUFFIXES, joined
from paircoder_rtl.design.sources import stage
from paircoder_rtl.domains.rtl.context import Context, Needs
from paircoder_rtl.domains.rtl.project import root_of
from paircoder_rtl.errors import InputError
from paircoder_rtl.gating.hierarchy import Hierarchy
from paircoder_rtl.gating.namesakes import Scripts
from paircoder_rtl.gating.patterns import matching_files
from paircoder_rtl.gating.repository import Repository
from paircoder_rtl.option_kinds import File, Files, Input
from paircoder_rtl.options import ContextOptions
from paircoder_rtl.pair.domain import Task
from paircoder_rtl.pair.folder import has_ledger
from paircoder_rtl.toolchain.cache import digest

MOST_FILES = 5000
LONGEST_NOTES = 20_000
_VERILOG = (*SOURCE_SUFFIXES, *HEADER_SUFFIXES)
_TEXT = (".md", ".markdown", ".txt", ".rst", ".adoc")
_STYLE = re.compile(r"(?i)style|convention|guideline|coding")
_DOCUMENT = re.compile(r"(?i)readme|contributing")
_OUTSIDE = "context"


def read_context(options: ContextOptions, own: Mapping[str, str], root: Path | None = None) -> Context | None:
    """`own` has the files that the run starts from, by their names below `root`. They are no context."""
    options = _with_configured(options)
    if not options.context:
        return None
    inputs = {path.resolve() for path in options.paths(File, Files, Input)}
    named = [joined(Path(), path) for path in options.context]
    listed = Design(())
    for path in (path for path in named if path.suffix.lower() == ".f" and path.is_file()):
        listed = listed.merged(read_filelist(path, path.parent).design)
    found = [file for path in named for file in _files_of(path)] + list(listed.files)
    found += [file for folder in listed.includes for file in _below(folder) if _is(file, HEADER_SUFFIXES)]
    paths = [path for path in dict.fromkeys(map(Path.resolve, found)) if path not in inputs]
    if len(paths) > MOST_FILES:
        raise InputError(f"the context has {len(paths):,} files, and the limit is {MOST_FILES:,}. Name less.")
    named = [path.resolve() for path in named]
    library = _Library(paths, named, root or root_of(paths or named), own, replace(listed, files=()))
    texts = {path: _text(path, path in named) for path in paths if not _is(path, _VERILOG)}
    notes = {library.name_of(p): text for p, text in texts.items() if p in named or _STYLE.search(p.stem)}
    if sum(map(len, notes.values())) > LONGEST_NOTES:
        raise InputError(
            f"the notes of the context ({', '.join(notes)}) go into every request, and hold more than "
            f"{LONGEST_NOTES:,} characters. Name the source folders and a shorter note."
        )
    sources = {library.name_of(path): text for path, text in library.texts.items()}
    return Context(
        sources=sources,
        outlines={library.name_of(path): outline for path, outline in library.outlines.items()},
        offered={library.name_of(path) for path in library.offered()},
        notes=notes,
        documents={name: text for p, text in texts.items() if (name := library.name_of(p)) not in notes},
        needs=library.needs,
        budget=options.context_budget,
        paths=list(dict.fromkeys(named)),
        digest=digest(sources, notes, listed.defines),
    )


def with_context(task: Task, context: Context | None) -> Task:
    """A run resumes only while the project's code is as it was."""
    own = {"context": context.paths, "context_digest": context.digest} if context else {}
    return replace(task, options={**task.options, **own})


def built_on(design: Design, paths: Sequence[Path]) -> Design:
    """The design with what it needs of a context, by the files' real paths."""
    own = {path.name: read_source(path) for path in design.files}
    context = read_context(ContextOptions(context=paths), own)
    assert context
    needed = context.needs(own).design
    folders = (*design.includes, *needed.includes, *(path.parent for path in needed.reused))
    return replace(
        design,
        files=(*needed.files, *design.files),
        includes=tuple(dict.fromkeys(folders)),
        defines=needed.defines | design.defines,
        reused=needed.reused,
    )


def _with_configured(options: ContextOptions) -> ContextOptions:
    if (file := find_config(Path())) is None:
        return options
    configured = read_config(file).generate.context_options
    paths = []
    for pattern in configured.given.get("context", ()):
        place = joined(file.parent, pattern)
        try:
            paths += [place] if place.is_dir() else matching_files(file.parent, [pattern])
        except InputError as error:
            raise InputError(f"{file}, [generate] context: {error}") from error
    return options.over(configured.given).but(context=[*options.context, *paths])


def _is(path: Path, suffixes: Sequence[str]) -> bool:
    return path.suffix.lower() in suffixes


def _is_text(path: Path) -> bool:
    return _is(path, _TEXT) or (
        not path.suffix and bool(_STYLE.search(path.name) or _DOCUMENT.match(path.name))
    )


def _files_of(path: Path) -> list[Path]:
    if path.is_dir():
        if files := list(_below(path)):
            return files
        raise InputError(f"--context {path} holds no Verilog and no notes.")
    if not path.is_file():
        raise InputError(f"--context {path} does not exist. Check the path.")
    if not (_is(path, (*_VERILOG, ".f", ".pdf", ".docx")) or _is_text(path)):
        raise InputError(
            f"--context takes folders, Verilog, .f lists and notes, and {path} is none of those."
        )
    return [] if _is(path, (".f",)) else [path]


def _below(folder: Path) -> Iterator[Path]:
    """As the gate sees a folder, less earlier runs, links that lead out of it, and text that is no note."""
    for path in Repository(folder).files:
        is_note = _is_text(path) and (_STYLE.search(path.stem) or _DOCUMENT.match(path.stem))
        if (is_note or _is(path, _VERILOG)) and path.name[0] != ".":
            between = path.parents[: len(path.parts) - len(folder.parts) - 1]
            if path.resolve().is_relative_to(folder.resolve()) and not any(map(has_ledger, between)):
                yield path


def _text(path: Path, is_named: bool) -> str:
    """A file that only happens to lie in a folder stops nothing."""
    try:
        return read_source(path) if _is(path, _VERILOG) else read_document(path, LONGEST_NOTES).text
    except InputError:
        if is_named:
            raise
        return ""


class _Library:
    """The Verilog of a context."""

    def __init__(
        self, paths: Sequence[Path], named: Sequence[Path], root: Path, own: Mapping[str, str], listed: Design
    ) -> None:
        self._root, self._listed, self._named = root.resolve(), listed, named
        outside = [path.parent for path in paths if not path.is_relative_to(self._root)]
        self._outer = Path(os.path.commonpath(outside)) if outside else self._root
        ours = {unit.name for text in own.values() for unit in outline_of(text).units}
        self.texts: dict[Path, str] = {}
        self.outlines: dict[Path, Outline] = {}
        for path in (path for path in paths if _is(path, _VERILOG) and self.name_of(path) not in own):
            text = _text(path, path in named)
            outline = outline_of(text, path)
            # An earlier copy of the design itself would clash with it, and show it to the test's author.
            if text.strip() and ours.isdisjoint(unit.name for unit in outline.units):
                self.texts[path], self.outlines[path] = text, outline
        self._hierarchy = partial(Hierarchy, self._root, scripts=Scripts((), str))

    def name_of(self, path: Path) -> str:
        if path.is_relative_to(self._root):
            return path.relative_to(self._root).as_posix()
        base = self._outer if path.is_relative_to(self._outer) else Path(path.anchor)
        return (_OUTSIDE / path.relative_to(base)).as_posix()

    def offered(self) -> list[Path]:
        hierarchy = self._hierarchy(self.outlines, self.outlines.__getitem__)
        for_testing = {
            path
            for path, outline in self.outlines.items()
            if outline.units and all(map(hierarchy.is_for_testing, outline.units)) and path not in self._named
        }
        return [path for path in self.outlines if path not in for_testing] or list(self.outlines)

    def needs(self, files: Mapping[str, str]) -> Needs:
        """What these files instantiate, import and include, and what that needs in turn."""
        own = {self._root / name: outline_of(text, self._root / name) for name, text in files.items()}
        declared = {unit.name for outline in own.values() for unit in outline.units}
        outlines = {
            path: outline
            for path, outline in self.outlines.items()
            if declared.isdisjoint(unit.name for unit in outline.units)
        } | own
        hierarchy = self._hierarchy(outlines, outlines.__getitem__)
        units = [it for outline in own.values() for unit in outline.units for it in hierarchy.below(unit)]
        order, folders = hierarchy.compile_order(dict.fromkeys(units)) if units else ([], [])
        compiled = tuple(path for path in order if path not in own)
        headers = [header for path in own for header in hierarchy.headers(path).values() if header not in own]
        includes = tuple(dict.fromkeys(path.resolve() for path in (*folders, *self._listed.includes)))
        design = replace(self._listed, files=(*compiled, *headers), includes=includes, root=self._root)
        read = [path.resolve() for path in stage(design).inputs] if design.files else []
        reused = tuple(path for path in dict.fromkeys(read) if path not in own)
        names = {path: self.name_of(path) for path in (*reused, *includes)}
        contents = {names[path]: read_data(path) for path in reused}
        return Needs(replace(design, files=compiled, reused=reused), names, contents)
