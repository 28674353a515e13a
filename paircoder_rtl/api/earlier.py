"""What `generate --update` takes from the run that it follows."""

import difflib
from collections.abc import Iterator
from pathlib import Path

from paircoder_rtl.design.files import read_source
from paircoder_rtl.errors import InputError
from paircoder_rtl.options import GenerateOptions, RtlOptions
from paircoder_rtl.pair.assumptions import understood
from paircoder_rtl.pair.domain import Candidate
from paircoder_rtl.pair.record import RECORD_NAME, Question, RunRecord, read_record
from paircoder_rtl.pair.settings import Earlier

# These touch hardware or run a program, so a file in a folder cannot ask for them.
_NEVER_KEPT = ("on_board", "board_mode", "uart_pins", "python")


def read_earlier(folder: Path, spec: str, options: GenerateOptions) -> tuple[Earlier, GenerateOptions]:
    """With the options of that run under those given now."""
    if options.draft or options.draft_test or options.method == "paper":
        raise InputError(
            "--update starts from the run's design and test: drop --draft, --draft-test and --method."
        )
    if not (folder / RECORD_NAME).is_file():
        raise InputError(f"--update {folder} is no run folder: it has no {RECORD_NAME}.")
    if options.out and options.out.resolve() == folder.resolve():
        raise InputError(f"--update leaves {folder} as it is. Choose another --out, or give none.")
    record = read_record(folder)
    if record.result is None:
        raise InputError(f"the run in {folder} left no design to update. Run generate without --update.")
    if len(record.result.files) > 1 or "/" in record.result.name:
        raise InputError(f"the run in {folder} works on files of yours. Change them with `fix --change`.")
    if options.given.get("domain", record.domain).lower() != record.domain:
        raise InputError(f"the run in {folder} is of the {record.domain} domain. Drop --domain.")

    # The user may have changed the spec as it was understood, which holds the decisions already.
    whole = understood(record)
    before = min(record.spec, whole, key=lambda text: len(list(_difference(text, spec))))
    if before.split() == spec.split():
        raise InputError(f"the spec is that of the run in {folder}, so there is nothing to update.")
    decided = [*record.answered, *record.defaults]
    files = {name: _as_it_is_now(folder, name, text) for name, text in record.result.files.items()}
    tested = record.test and record.test_changes
    earlier = Earlier(
        folder=folder.resolve(),
        spec=before,
        new_spec=spec,
        difference="\n".join(list(_difference(before, spec))[2:]),
        design=Candidate(files=files),
        test=_as_it_is_now(folder, record.test or "", record.test_changes[-1].text) if tested else None,
        decisions=[] if before == whole else [_as_default(question) for question in decided],
        assumptions=[] if before == whole else _without(record.assumptions, decided),
    )
    return earlier, _inherited(options, record)


def _difference(before: str, after: str) -> Iterator[str]:
    old, new = ([line.rstrip() for line in text.strip().split("\n")] for text in (before, after))
    return difflib.unified_diff(old, new, n=1, lineterm="")


def _as_it_is_now(folder: Path, name: str, recorded: str) -> str:
    """The user's own edits to the result are kept."""
    path = folder / name
    return read_source(path) if path.is_file() and path.resolve().parent == folder.resolve() else recorded


def _as_default(question: Question) -> Question:
    """An old answer no longer overrides the spec: it holds only where the new one is open."""
    taken = question.answer or question.default
    return Question(
        question=question.question, default=taken, options=[*dict.fromkeys([taken, *question.options])]
    )


def _without(assumptions: list[str], decided: list[Question]) -> list[str]:
    return [text for text in assumptions if all(text != question.as_assumption for question in decided)]


def _inherited(options: GenerateOptions, record: RunRecord) -> GenerateOptions:
    names = {*RtlOptions.declared(), "context"} - set(_NEVER_KEPT)
    kept = {name: value for name, value in record.options.items() if name in names}
    if options.board and options.board != kept.get("board"):
        kept = {
            name: it for name, it in kept.items() if name not in ("clock", "pins", "constraints", "build")
        }
    options = options.over({"domain": record.domain, "tests": record.user_tests, **kept})
    options.check()
    return options
