"""The entry point: assemble the commands, and turn errors into exit codes."""

import importlib
import io
import json
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from paircoder_rtl.cli import commands
from paircoder_rtl.cli.options import with_flags
from paircoder_rtl.cli.output import InterruptedAfterOutputError
from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.toolchain import stamp

COMMANDS = (
    *("demo", "generate", "verify", "testbench", "fix", "optimize", "flash", "init", "gate"),
    *("bench", "report", "boards", "doctor", "mcp"),
)
_RUN_NO_TOOL = ("report", "boards")
_INTERRUPTED = 130


def main() -> None:
    # A plain `kill` should clean up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    sys.exit(run(sys.argv[1:]))


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit code."""
    as_json = "--json" in arguments
    stamped = stamp.arguments.set(tuple(arguments))
    try:
        command = typer.main.get_command(_application(arguments))
        code = command.main(list(arguments) or ["--help"], "paircoder-rtl", standalone_mode=False)
        if code == _INTERRUPTED:  # typer has turned Ctrl-C into this code
            raise KeyboardInterrupt
        return code if isinstance(code, int) else 0
    except InputError as error:
        return _report(str(error), 2, as_json)
    except UnavailableError as error:
        return _report(str(error), 3, as_json)
    except OSError as error:
        return _report(f"{error.filename}: {error.strerror}" if error.filename else str(error), 2, as_json)
    except (KeyboardInterrupt, typer.Abort):
        return _report("interrupted", _INTERRUPTED, as_json)
    except InterruptedAfterOutputError:
        return _report("interrupted", _INTERRUPTED, as_json=False)
    except Exception as error:
        # Usage errors belong to typer's private copy of click, so they are known by their shape.
        if hasattr(error, "format_message"):
            return _report(f"{error.format_message()} See --help.", 2, as_json)
        import traceback

        # Python's own exit code for a crash is 1, which would blame the design.
        traceback.print_exc()
        return _report(f"a fault in paircoder-rtl itself, not in your design: {error!r}", 3, as_json)
    finally:
        stamp.arguments.reset(stamped)


def _application(arguments: Sequence[str]) -> typer.Typer:
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback(context_settings={"help_option_names": ["-h", "--help"]})(_root)
    chosen = [name for name in arguments[:1] if name in COMMANDS]
    for name in chosen or COMMANDS:
        command = (
            getattr(commands, name, None) or importlib.import_module(f"paircoder_rtl.cli.{name}").command
        )
        if chosen:
            app.command(name)(with_flags(command, runs_tools=name not in _RUN_NO_TOOL))
        else:
            # Only the summary is shown, and building every flag would double the time of --help.
            app.command(name, help=command.__doc__)(lambda: None)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"paircoder-rtl {version('paircoder-rtl')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """From a written spec to verified Verilog.

    Exit codes: 0 pass, 1 the design is at fault, 2 bad usage or input, 3 inconclusive.
    """


def _report(message: str, code: int, as_json: bool) -> int:
    print(f"paircoder-rtl: {message}", file=sys.stderr)
    if as_json:
        status = {"status": "inconclusive"} if code == 3 else {}
        print(json.dumps({"schema": 1, **status, "error": message}))
    return code
