"""The tools. None takes `on_board` or reaches `flash`, so none can open a serial port or a programmer."""

import contextlib
import functools
import inspect
from collections.abc import Awaitable, Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from paircoder_rtl.api.judge import Judgement, judge_rewrite
from paircoder_rtl.api.verify import verify
from paircoder_rtl.errors import InputError, PaircoderError
from paircoder_rtl.fpga.boards import board_files
from paircoder_rtl.mcp_server import waveform
from paircoder_rtl.mcp_server.folder import Folder
from paircoder_rtl.mcp_server.progress import with_progress
from paircoder_rtl.option_kinds import Place, Places
from paircoder_rtl.options import MOST_MUTANTS, OptimizeOptions, RtlOptions, VerifyOptions
from paircoder_rtl.toolchain import sandbox
from paircoder_rtl.verdict import Record, StageListener, Verdict

_INSTRUCTIONS = """Checks Verilog and SystemVerilog with real tools. Paths are relative to {root}, and nothing
outside it can be read. A status is pass, fail (the design is at fault) or inconclusive (no pass: a test or
a tool is). Read `evidence` for the cause, and tell the user what `not_checked` lists."""
_MOST_FINDINGS = 40
_MOST_SECONDS = 3600

Files = Annotated[list[str], Field(min_length=1, description="Verilog sources, or a .f list.")]
Tests = Annotated[list[str], Field(description="cocotb 2 tests (.py) or Verilog benches (.v, .sv).")]
Board = Annotated[str, Field(description="A name from list_boards, or a board's .toml file.")]
Megahertz = Annotated[
    float | dict[str, float] | None, Field(description="For all clocks or by port; else the board's.")
]
Request = Context[Any, Any]


class Tools:
    """Each docstring is what the agent is told of the tool."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    async def verify_design(
        self,
        request: Request,
        files: Files,
        tests: Tests = [],  # noqa: B006 - the schema's default, never changed
        **options: Any,
    ) -> Verdict:
        """Lint, simulate and synthesize a design, and run the tests on its netlist too.

        Without a test, behaviour is not checked. A failure comes with a cycle table and a waveform.
        """
        return await self._verify(request, files=files, tests=tests, **options)

    async def score_test(
        self,
        request: Request,
        files: Files,
        tests: Annotated[Tests, Field(min_length=1)],
        mutants: Annotated[int, Field(ge=1, le=MOST_MUTANTS)] = 100,
        **options: Any,
    ) -> Verdict:
        """Plant faults in a design that passes its tests, and count those that the tests catch.

        The `mutate` stage has killed, survived and equivalent, and the source line of each survivor.
        """
        return await self._verify(request, files=files, tests=tests, mutants=mutants, **options)

    async def check_equivalence(
        self,
        request: Request,
        files: Files,
        against: Annotated[Files, Field(description="The sources of the design to compare with.")],
        **options: Any,
    ) -> Verdict:
        """Prove that two designs behave alike, or find inputs on which they differ.

        The `equivalence` stage's proof is complete, bounded, refuted or unknown. Only complete is a pass.
        """
        return await self._verify(request, files=files, against=against, **options)

    async def time_design(
        self,
        request: Request,
        files: Files,
        board: Board,
        clock_mhz: Megahertz = None,
        **options: Any,
    ) -> Verdict:
        """Place and route a design for a board: resource use, Fmax and the critical path."""
        return await self._verify(request, files=files, board=board, clock=clock_mhz, **options)

    async def judge_rewrite(
        self,
        request: Request,
        files: Annotated[Files, Field(description="The original's sources, or a .f list.")],
        rewrites: Annotated[
            dict[str, str],
            Field(
                description="For each changed file, the path of its new version. Empty: measure the original."
            ),
        ],
        board: Board,
        tests: Tests = [],  # noqa: B006 - the schema's default, never changed
        clock_mhz: Megahertz = None,
        **options: Any,
    ) -> Judgement:
        """Is a rewrite for speed or area still the same design, and better beyond the noise of placement?

        It is guarded by proof, or by tests that kill 90% of mutants, then placed with several seeds. Keep it
        only if `better` is true. `evidence` says why it was refused, or where the next gain may lie.
        """

        def work(on_stage: StageListener) -> Judgement:
            asked = OptimizeOptions(files=files, board=board, tests=tests, clock=clock_mhz, **options)
            self._admit(asked)
            with self._folder.confined() as out:
                return judge_rewrite(
                    asked,
                    {Path(old): self._folder.admit(new) for old, new in rewrites.items()},
                    out.absolute(),
                )

        with _as_tool_errors():
            return await with_progress(work, request.report_progress)

    def list_boards(self) -> list[str]:
        """The names that time_design takes."""
        return list(board_files())

    def query_waveform(
        self,
        path: Annotated[str, Field(description="A VCD file, such as a verdict's attachment.")],
        signals: Annotated[
            list[str] | None, Field(description="Names or globs: q, u_fifo.count, wr_*.")
        ] = None,
        start: Annotated[str, Field(description="A time with its unit: 120 ns.")] = "0",
        end: str | None = None,
        rows: Annotated[int, Field(ge=1, le=waveform.MOST_ROWS)] = 100,
    ) -> waveform.Window:
        """The values of signals at `start`, then each change up to `end`. With no signals, their names."""
        with _as_tool_errors():
            return waveform.query(self._folder.admit(path), signals or [], start, end, rows)

    async def _verify(self, request: Request, **options: Any) -> Verdict:
        def work(on_stage: StageListener) -> Verdict:
            self._admit(VerifyOptions(**options))
            with self._folder.confined() as out:
                return verify(out=out, on_stage=on_stage, **options)

        with _as_tool_errors():
            verdict = await with_progress(work, request.report_progress)
        return _for_an_agent(verdict)

    def _admit(self, asked: RtlOptions) -> None:
        # What an agent wrote is generated code, whatever the file is called.
        sandbox.require_isolation()
        if asked.timeout > _MOST_SECONDS:
            raise InputError(f"timeout is at most {_MOST_SECONDS} seconds.")
        board = [Path(asked.board)] if asked.board and asked.board.lower().endswith(".toml") else []
        for path in (*asked.paths(Place, Places), *board):
            self._folder.admit(path)


def _with_options(tool: Callable[..., Awaitable[Record]]) -> Callable[..., Awaitable[Record]]:
    """The tool, with an argument in place of `**options` for each option that is declared for it."""

    @functools.wraps(tool)
    async def offered(**arguments: Any) -> Record:
        return await tool(**{name: value for name, value in arguments.items() if value is not None})

    signature = inspect.signature(tool)
    *own, _ = signature.parameters.values()
    refused = OptimizeOptions.unused() if tool.__name__ == "judge_rewrite" else ()
    declared = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=option.default or None,
            annotation=Annotated[option.plain | None, Field(description=option.help)],
        )
        for name, option in OptimizeOptions.declared().items()
        if (option.mcp is True or tool.__name__ in (option.mcp or ())) and name not in refused
    ]
    offered.__signature__ = signature.replace(parameters=[*own, *declared])  # type: ignore[attr-defined]
    return offered


def _for_an_agent(verdict: Verdict) -> Verdict:
    """Without what only the HTML report draws, or what the verdict's own evidence repeats."""
    stages = []
    for stage in verdict.stages:
        findings = sorted(stage.findings, key=lambda finding: finding.severity != "error")
        left_out = len(findings) - _MOST_FINDINGS
        summary = stage.summary + (f" ({left_out} more findings are left out)" if left_out > 0 else "")
        update = {"details": {}, "evidence": "", "findings": findings[:_MOST_FINDINGS], "summary": summary}
        stages.append(stage.model_copy(update=update))
    return verdict.model_copy(update={"stages": stages})


@contextlib.contextmanager
def _as_tool_errors() -> Iterator[None]:
    """The SDK hides the message of any other exception from the agent."""
    try:
        yield
    except (PaircoderError, OSError) as error:
        raise ToolError(str(error)) from error


def build_server() -> MCPServer[None]:
    """A server that is confined to the working folder."""
    folder = Folder(Path.cwd())
    server: MCPServer[None] = MCPServer(
        "paircoder-rtl",
        version=version("paircoder-rtl"),
        instructions=_INSTRUCTIONS.format(root=folder.root),
        log_level="WARNING",
    )
    tools = Tools(folder)
    for check in (
        tools.verify_design,
        tools.score_test,
        tools.check_equivalence,
        tools.time_design,
        tools.judge_rewrite,
    ):
        server.add_tool(
            _with_options(check), annotations=ToolAnnotations(destructive_hint=False, open_world_hint=False)
        )
    for query in (tools.query_waveform, tools.list_boards):
        server.add_tool(query, annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))
    return server
