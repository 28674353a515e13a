"""The flags and the ending that `generate`, `fix` and `demo` share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn, cast

from typer import Exit, Option

from paircoder_rtl.cli.options import RtlFlags

if TYPE_CHECKING:
    from paircoder_rtl.api.pairing import PairOptions
    from paircoder_rtl.pair.record import RunRecord

Out = Annotated[Path | None, Option(metavar="DIR", help="The run folder. Default: one under runs/.")]
_ONLY_IN_THE_FOLDER = {"attempts", "history", "test_changes", "spec", "identity"}


@dataclass
class PairFlags:
    model: Annotated[
        str | None, Option(metavar="M", help="PROVIDER/NAME, local, manual:DIR or replay:FILE.")
    ] = None
    navigator_model: Annotated[
        str | None, Option(metavar="M", help="Another model for the second seat and the test.")
    ] = None
    api_base: Annotated[str | None, Option(metavar="URL", help="An OpenAI-compatible server.")] = None
    rounds: Annotated[int | None, Option(metavar="N", help="The most reviews. Default: 4.")] = None
    switch: Annotated[
        str | None, Option(metavar="POLICY", help="fixed:K, errors:N/W or never. Default: errors:1/0.")
    ] = None
    method: Annotated[str | None, Option(metavar="NAME", help="full, or paper for the published loop.")] = (
        None
    )
    max_tokens: Annotated[int | None, Option(metavar="N", help="Stop after this many tokens.")] = None
    max_cost: Annotated[float | None, Option(metavar="USD", help="Stop after spending this much.")] = None
    max_seconds: Annotated[float | None, Option(metavar="S", help="Ask nothing more after this long.")] = None
    answers: Annotated[
        list[str] | None, Option("--answer", metavar="TEXT", help="Answer the run's open question.")
    ] = None
    out: Out = None
    fresh: Annotated[bool, Option("--fresh", help="Start again instead of resuming the folder's run.")] = (
        False
    )

    def options(self, rtl: RtlFlags) -> "PairOptions":
        from paircoder_rtl.reports.live import ask_at_terminal, print_event
        from paircoder_rtl.reports.terminal import print_stage

        given: dict[str, Any] = {name: value for name, value in vars(self).items() if value is not None}
        watchers = {"on_event": print_event, "on_stage": print_stage, "ask": ask_at_terminal}
        return cast("PairOptions", {**rtl.options(), **given, **watchers})


def finish_run(record: "RunRecord", as_json: bool, closing: str = "") -> NoReturn:
    from paircoder_rtl.reports.live import print_run
    from paircoder_rtl.verdict import EXIT_CODES

    if as_json:
        print(record.model_dump_json(exclude=_ONLY_IN_THE_FOLDER, ensure_ascii=True))
    else:
        print_run(record, closing)
    raise Exit(EXIT_CODES[record.status])
