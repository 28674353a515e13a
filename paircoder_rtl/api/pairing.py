"""What `generate`, `fix` and `demo` share: their options, their models and their run folder."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, cast

from paircoder_rtl.api.options import PathLike, RtlOptions, paths
from paircoder_rtl.config import load_config
from paircoder_rtl.design.files import read_source
from paircoder_rtl.errors import InputError
from paircoder_rtl.models.choice import choose_model
from paircoder_rtl.models.opening import open_model
from paircoder_rtl.models.seat import Model
from paircoder_rtl.pair.domain import Domain, Task, Test
from paircoder_rtl.pair.events import Event, Listener
from paircoder_rtl.pair.record import RunRecord
from paircoder_rtl.pair.run import identity, run_pair
from paircoder_rtl.pair.settings import Ask, Settings, Start
from paircoder_rtl.verdict import StageListener

RUNS = Path("runs")
LONGEST_TEXT = 400_000
"""Characters of a spec, or of the files to edit: about what the largest contexts hold beside the rest."""
_CONFIGURED = ("rounds", "switch", "max_tokens", "max_cost", "max_seconds")


class PairOptions(RtlOptions, total=False):
    model: str | None
    navigator_model: str | None
    api_base: str | None
    method: Literal["full", "paper"]
    rounds: int | None
    switch: str | None
    max_tokens: int | None
    max_cost: float | None
    max_seconds: float | None
    answers: Sequence[str]
    fresh: bool
    out: PathLike | None
    on_event: Listener | None
    on_stage: StageListener | None
    ask: Ask | None


@dataclass(frozen=True)
class Pair:
    driver: Model
    navigator: Model


def rtl_options(options: PairOptions) -> RtlOptions:
    """The options that the oracle takes, with paths that hold from any folder."""
    own = PairOptions.__annotations__.keys() - RtlOptions.__annotations__.keys()
    rtl: dict[str, Any] = {name: value for name, value in options.items() if name not in own}
    for name in rtl.keys() & {"includes", "data"}:
        rtl[name] = [Path(path).absolute() for path in rtl[name]]
    for name in ("constraints", "board"):
        if rtl.get(name) and Path(rtl[name]).is_file():
            rtl[name] = str(Path(rtl[name]).absolute())
    return cast(RtlOptions, rtl)


def settings_from(options: PairOptions) -> Settings:
    method = options.get("method", "full")
    if method not in ("full", "paper"):
        raise InputError(f"--method is full or paper, not {method!r}.")
    configured = load_config(Path()).generate.model_dump(exclude_none=True)
    given = configured | {name: value for name, value in options.items() if value is not None}
    chosen: dict[str, Any] = {name: given[name] for name in _CONFIGURED if name in given}
    strength = max(Settings.strength, options.get("min_kill") or 0)
    return Settings(method=method, fresh=options.get("fresh", False), strength=strength, **chosen)


def task_from(spec: str, options: PairOptions, target: PathLike | None = None) -> Task:
    """Its folder is chosen when it runs."""
    rtl = rtl_options(options)
    return Task(
        spec=spec,
        out=Path(),
        target=paths(target)[0].absolute() if target else None,
        data=paths(rtl.get("data", ())),
        seed=rtl.get("seed", Task.seed),
        timeout=rtl.get("timeout"),
        options={name: value for name, value in rtl.items() if name not in ("cache", "timeout")},
        on_stage=options.get("on_stage"),
    )


def read_text(path: PathLike, what: str) -> str:
    [file] = paths(path)
    text = read_source(file)
    if not text.strip():
        raise InputError(f"the {what} {file} is empty.")
    if len(text) > LONGEST_TEXT:
        raise InputError(
            f"the {what} {file} is longer than the limit of {LONGEST_TEXT:,} characters. Split it."
        )
    return text


def read_tests(tests: PathLike | Sequence[PathLike]) -> list[Test]:
    files = dict.fromkeys(path.absolute() for path in paths(tests))
    return [Test(name=path.name, text=read_source(path), path=path) for path in files]


@contextmanager
def open_pair(options: PairOptions) -> Iterator[Pair]:
    configured = load_config(Path()).generate
    api_base = options.get("api_base") or configured.api_base
    driver = choose_model(options.get("model") or configured.model, api_base=api_base)
    # A model named on the command line takes both seats, whatever the configuration says of the second.
    second = None if options.get("model") else configured.navigator_model
    navigator = options.get("navigator_model") or second or driver
    with ExitStack() as stack:
        models = {
            name: stack.enter_context(open_model(name, api_base=api_base))
            for name in dict.fromkeys((driver, navigator))
        }
        yield Pair(models[driver], models[navigator])


def default_folder(stem: str, task: Task, settings: Settings, start: Start, domain: str, pair: Pair) -> Path:
    """The same request gets the same folder, and so resumes."""
    digest = identity(task, settings, start, domain, pair.driver.name, pair.navigator.name)
    return RUNS / f"{stem[:60]}-{digest[:8]}"


def run_with_report(
    domain: Domain, name: str, task: Task, pair: Pair, settings: Settings, start: Start, options: PairOptions
) -> RunRecord:
    from paircoder_rtl.api.report import write_run_report

    listener: Callable[[Event], None] = options.get("on_event") or (lambda event: None)
    record = run_pair(
        domain,
        task,
        pair.driver,
        pair.navigator,
        settings,
        start,
        domain_name=name,
        listener=listener,
        ask=options.get("ask"),
    )
    # A report of the user's own making stays as it is.
    with suppress(InputError):
        write_run_report(record)
    return record
