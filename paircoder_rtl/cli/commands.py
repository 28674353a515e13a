"""The commands that only hand their arguments to a function. One with more to do has a file of its name."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import paircoder_rtl as api
from paircoder_rtl.cli.options import Json
from paircoder_rtl.cli.output import finish
from paircoder_rtl.cli.pairing import finish_run, watchers

if TYPE_CHECKING:
    from paircoder_rtl.api.doctor import Diagnosis
    from paircoder_rtl.api.init import InitResult
    from paircoder_rtl.options import BenchOptions, FixOptions, GenerateOptions, VerifyOptions

RunFolder = Annotated[Path | None, Option(metavar="DIR", help="The run folder. Default: one under runs/.")]


def demo(*, out: RunFolder = None, as_json: Json = False) -> None:
    """Replay a recorded run with the real tools. Needs no model and no key."""
    from paircoder_rtl.reports.live import print_event
    from paircoder_rtl.reports.terminal import print_stage

    finish_run(api.demo(out=out, on_event=print_event, on_stage=print_stage), as_json)


def generate(*, options: "GenerateOptions", as_json: Json = False) -> None:
    """Turn a spec into a design, its test and a verdict."""
    finish_run(api.generate(**options.given, **watchers()), as_json)


def verify(*, options: "VerifyOptions", as_json: Json = False) -> None:
    """Check a design with real tools and no model."""
    from paircoder_rtl.reports.terminal import print_note, print_stage, print_verdict

    finish(api.verify(**options.given, on_stage=print_stage, on_note=print_note), as_json, print_verdict)


def fix(*, options: "FixOptions", as_json: Json = False) -> None:
    """Mend a failing design, or change one, and write a patch."""
    from paircoder_rtl.reports.live import patch_advice

    result = api.fix(**options.given, **watchers())
    finish_run(result, as_json, patch_advice(result, result.patch, result.root, result.applied))


def init(
    *,
    path: Annotated[Path, Argument(metavar="[PATH]", help="The repository's folder.")] = Path(),
    workflow: Annotated[bool, Option("--workflow", help="Also write a GitHub workflow.")] = False,
    action: Annotated[
        str | None, Option(metavar="OWNER/REPOSITORY@REF", help="Where the workflow finds our action.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace files that exist.")] = False,
    as_json: Json = False,
) -> None:
    """Find a repository's designs and tests, and write paircoder.toml."""
    finish(api.init(path, workflow=workflow, action=action, force=force), as_json, _print_init)


def _print_init(result: "InitResult") -> None:
    from paircoder_rtl.reports.terminal import printable

    lines = [f"Targets: {', '.join(result.targets)}"] if result.targets else []
    lines += [*(f"Wrote {path}" for path in result.written), *result.notes]
    if result.written:
        lines.append("Next: paircoder-rtl gate")
    print(printable("\n".join(lines)))


def bench(*, options: "BenchOptions", as_json: Json = False) -> None:
    """Measure what the pair buys with your model."""
    from paircoder_rtl.models.opening import print_notice
    from paircoder_rtl.reports.bench import bench_markdown

    result = api.bench(**options.given, notify=print_notice)
    if result.out:
        print_notice(f"results are in {result.out}")
    finish(result, as_json, lambda done: print(bench_markdown(done), end=""))


def report(
    *,
    folder: Annotated[Path, Argument(metavar="RUN_DIR", help="The folder of a run or of a benchmark.")],
    html: Annotated[
        Path | None, Option("--html", "--out", metavar="FILE", help="Default: report.html in RUN_DIR.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a run's self-contained HTML report."""
    path = api.report(folder, html=html)
    print(json.dumps({"schema": 1, "html": str(path)}) if as_json else path)


def doctor(
    *,
    install: Annotated[bool, Option("--install", help="Install the programs that verify needs now.")] = False,
    as_json: Json = False,
) -> None:
    """Show each tool's version and origin, and what is missing."""
    finish(api.doctor(install=install), as_json, _print_doctor)


def _print_doctor(diagnosis: "Diagnosis") -> None:
    print(f"{diagnosis.platform}\nCache: {diagnosis.cache}\n\nTools")
    for tool in diagnosis.tools:
        found = ", ".join(filter(None, [tool.version, tool.origin, tool.path]))
        print(f"  {tool.name:<15} {tool.state:<14} {found or f'for {tool.purpose}. {tool.remedy}'}")
    print("\nOther domains")
    for domain in diagnosis.domains:
        print(f"  {domain.name:<15} {domain.state:<14} {domain.remedy}")


def mcp(
    *,
    folder: Annotated[Path, Argument(help="The only folder whose files the server may use.")] = Path(),
    as_json: Json = False,
) -> None:
    """Serve the checks to a coding agent, over standard input and output."""
    api.mcp(folder)
