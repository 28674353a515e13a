"""What `generate`, `fix` and `demo` share: their options, their models and their run folder."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from paircoder_rtl.config import load_config
from paircoder_rtl.design.documents import read_document
from paircoder_rtl.design.files import read_source
from paircoder_rtl.errors import InputError
from paircoder_rtl.models.choice import choose_model
from paircoder_rtl.models.opening import open_model
from paircoder_rtl.models.seat import Model
from paircoder_rtl.models.tuning import tuned, with_configured
from paircoder_rtl.option_kinds import File, Files, Input, Places, existing
from paircoder_rtl.options import PairOptions, RtlOptions
from paircoder_rtl.pair.domain import LONGEST_TEXT, Domain, Task, Test
from paircoder_rtl.pair.events import Event, Listener
from paircoder_rtl.pair.folder import RUNS_NAME, RunFolder
from paircoder_rtl.pair.record import RunRecord
from paircoder_rtl.pair.run import identity, run_pair
from paircoder_rtl.pair.settings import Settings, Start

RUNS = Path(RUNS_NAME)
_LIMITS = {"rounds", "switch", "max_tokens", "max_cost", "max_seconds"}


@dataclass(frozen=True)
class Pair:
    driver: Model
    navigator: Model


Taken = TypeVar("Taken", bound=RtlOptions)


def anchored(options: Taken) -> Taken:
    """With paths that hold from any folder."""
    paths: dict[str, object] = {}
    for name, value in RtlOptions.of(options).given.items():
        if isinstance(options.declared()[name], Places):
            paths[name] = [path.absolute() for path in getattr(options, name)]
        elif name in ("constraints", "board") and value and Path(value).is_file():
            paths[name] = str(Path(value).absolute())
    return options.but(**paths)


def settings_from(options: PairOptions) -> Settings:
    given = options.over(load_config(Path()).generate.options.given).given
    return Settings(
        method="paper" if options.method == "paper" else "full",
        fresh=options.fresh,
        guidance=options.guidance,
        guide=options.guide,
        strength=max(Settings.strength, options.min_kill or 0),
        **{name: given[name] for name in _LIMITS if given.get(name) is not None},
    )


def task_from(spec: str, options: PairOptions, target: Path | None = None) -> Task:
    """Its folder is chosen when it runs."""
    rtl = anchored(RtlOptions.of(options))
    return Task(
        spec=spec,
        out=Path(),
        target=target and target.absolute(),
        data=rtl.data,
        seed=rtl.seed,
        timeout=rtl.given.get("timeout"),
        options={name: value for name, value in rtl.given.items() if name not in ("cache", "timeout")},
        on_stage=options.on_stage,
    )


def read_text(file: Path, what: str) -> str:
    existing([file])
    return _usable(read_source(file), file, what)


def read_spec(file: Path, listener: Listener | None = None) -> str:
    """From a text, PDF or Word file."""
    existing([file])
    document = read_document(file, LONGEST_TEXT)
    if document.unread and listener:
        unread = " and ".join(document.unread)
        listener(Event("note", f"No model sees {unread} of {file}. Put in words what they decide."))
    return _usable(document.text, file, "spec")


def _usable(text: str, file: Path, what: str) -> str:
    if not text.strip():
        raise InputError(f"the {what} {file} is empty.")
    if len(text) > LONGEST_TEXT:
        raise InputError(
            f"the {what} {file} is longer than the limit of {LONGEST_TEXT:,} characters. Split it."
        )
    return text


def read_tests(tests: Sequence[Path]) -> list[Test]:
    files = dict.fromkeys(path.absolute() for path in tests)
    return [Test(name=path.name, text=read_source(path), path=path) for path in files]


@contextmanager
def open_pair(options: PairOptions) -> Iterator[Pair]:
    configured = load_config(Path()).generate.options
    api_base = options.api_base or configured.api_base
    driver = choose_model(options.model or configured.model, api_base=api_base)
    # A model named on the command line takes both seats, whatever the configuration says of the second.
    second = None if options.model else configured.navigator_model
    navigator = options.navigator_model or second or driver
    with ExitStack() as stack:
        models = {
            name: stack.enter_context(open_model(name, api_base=api_base))
            for name in dict.fromkeys((driver, navigator))
        }
        asked = with_configured(options, configured)
        yield Pair(tuned(models[driver], "driver", asked), tuned(models[navigator], "navigator", asked))


def default_folder(stem: str, task: Task, settings: Settings, start: Start, domain: str, pair: Pair) -> Path:
    """The same request gets the same folder, and so resumes."""
    digest = identity(task, settings, start, domain, pair.driver.name, pair.navigator.name)
    return RUNS / f"{stem[:60]}-{digest[:8]}"


def run_with_report(
    domain: Domain, name: str, task: Task, pair: Pair, settings: Settings, start: Start, options: PairOptions
) -> RunRecord:
    from paircoder_rtl.api.report import write_run_report

    RunFolder(task.out).refuse_as_inputs(options.paths(File, Files, Input))
    listener: Callable[[Event], None] = options.on_event or (lambda event: None)
    record = run_pair(
        domain,
        task,
        pair.driver,
        pair.navigator,
        settings,
        start,
        domain_name=name,
        listener=listener,
        ask=options.ask,
    )
    # A report of the user's own making stays as it is.
    with suppress(InputError):
        write_run_report(record)
    return record
