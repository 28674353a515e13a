"""Each option, declared once. Its flag, argument, paircoder.toml key, cache key and MCP argument follow.

`toml=True` makes a key of `[defaults]` and `[targets.NAME]`, or of `[generate]` for a pair's option.
Nothing that touches hardware or leaves the sandbox may have `mcp`.
"""

import difflib
import math
from collections.abc import Callable
from dataclasses import KW_ONLY
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from paircoder_rtl import outputs
from paircoder_rtl.errors import InputError
from paircoder_rtl.option_kinds import (
    BySeat,
    Clocks,
    File,
    Files,
    Folder,
    Input,
    Macros,
    Options,
    Pairs,
    Place,
    Places,
    Program,
    Report,
    Rule,
    Switch,
    TwoPins,
    Value,
    Words,
    existing,
)

if TYPE_CHECKING:
    from paircoder_rtl.gating.result import TargetVerdict
    from paircoder_rtl.pair.events import Listener
    from paircoder_rtl.pair.settings import Ask, Guide
    from paircoder_rtl.verdict import StageListener

DEFAULT_MUTANTS = 100
"""Where a share must be killed, and no number is given."""
MOST_MUTANTS = 10_000
_ABOVE_0: Rule = (lambda value: 0 < value < math.inf, "must be above 0")
_JUDGE = ("judge_rewrite",)
_NOT_BLANK: Rule = (lambda texts: all(map(str.strip, texts)), "needs some text that the bench prints")
_SEED: Rule = (lambda seed: 0 <= seed < 2**31, "is a whole number from 0 to 2147483647")
SEATS = {"driver": ("seat-a", "witness"), "navigator": ("seat-b", "tester")}
"""Those of --model, and those of --navigator-model."""
_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


def _by_seat(allowed: Callable[[Any], bool], words: str) -> Rule:
    names = [name for side, seats in SEATS.items() for name in (side, *seats)]
    return (
        lambda given: all(seat in ("", *names) and allowed(value) for seat, value in given.items()),
        f"is {words}, for every seat or for one of {', '.join(names)}",
    )


class DesignOptions(Options):
    """How to read the sources. Each is the field of `Design` with its name."""

    top: Value[str | None] = Value("MODULE", "The top module, if there are several.", toml=True, mcp=True)
    includes: Places = Places("DIR", "An include folder.", flags="-I --include", toml=True, mcp=True)
    defines: Macros = Macros("NAME[=VALUE]", "A macro.", flags="-D --define", toml=True, mcp=True)
    parameters: Pairs[int | float | str] = Pairs(
        "NAME=VALUE", "Override a parameter of the top.", flags="--param", toml=True, mcp=True
    )
    data: Files = Files("FILE", "A file that the artifact reads.", toml=True, any_domain=True)


class PythonOptions(Options):
    python: Program = Program("EXE", "The Python that runs cocotb tests, with their packages.", toml=True)


class CheckOptions(PythonOptions):
    """What the oracle is asked. A stage reads each as `job.checks.NAME`, and each is in the cache key."""

    simulator: Value[Literal["icarus", "verilator"] | None] = Value(
        "NAME", "icarus or verilator. Default: whichever takes the code.", toml=True
    )
    pass_lines: Words = Words(
        "TEXT", "A bench passes by printing this.", flags="--pass-line", rule=_NOT_BLANK, toml=True, mcp=True
    )
    fail_lines: Words = Words(
        "TEXT", "A bench fails by printing this.", flags="--fail-line", rule=_NOT_BLANK, toml=True, mcp=True
    )
    seed: Value[int] = Value(
        "N",
        "Seeds tests, mutants and placement.",
        default=1,
        rule=_SEED,
        toml=True,
        mcp=True,
        any_domain=True,
    )
    timeout: Value[float] = Value(
        "S", "Seconds for each tool run.", default=300.0, rule=_ABOVE_0, toml=True, mcp=True, any_domain=True
    )
    skip: Words = Words("STAGE", "Left out, and listed as not checked.", flags="", argument=False, toml=True)
    allow_latches: Words = Words(
        "GLOB", "A signal or module meant as a latch.", flags="--allow-latch", toml=True
    )
    simulation_only: Words = Words("MODULE", "A module that synthesis leaves out.", toml=True)
    related_clocks: Words = Words(
        "CLK,CLK",
        "Clocks with a fixed phase, between which nothing needs a synchronizer. Repeatable.",
        rule=(
            lambda groups: all(len(group.replace(",", " ").split()) > 1 for group in groups),
            "takes two or more clocks in each group, as in clk,clk_2x",
        ),
        toml=True,
    )
    waiver_files: Files = Files("FILE", "A Verilator .vlt file.", flags="", toml=True)

    mutants: Value[int] = Value(
        "N",
        "Test the test with N mutants.",
        default=0,
        rule=(lambda count: 0 <= count <= MOST_MUTANTS, f"is a number from 0 to {MOST_MUTANTS}"),
        toml=True,
    )
    min_kill: Value[float | None] = Value(
        "SHARE",
        "The share of mutants, 0 to 1, that the test must kill.",
        rule=(lambda share: 0 <= share <= 1, "is a share from 0 to 1, such as 0.9"),
        mcp=("score_test", *_JUDGE),
    )
    coverage: Switch = Switch("", "Line and toggle coverage, through Verilator.")
    formal: Switch = Switch(
        "", "Prove the design's assertions and the rules of its buses.", toml=True, mcp=True
    )

    buses: Pairs[str] = Pairs(
        "NAME=KIND", "Name a bus, as in cmd=axi-stream, or disown one with none.", flags="--bus", toml=True
    )
    bus_wait: Value[int | None] = Value(
        "CYCLES",
        "The longest that a bus may keep a request waiting. Default: a warning past 32.",
        rule=(lambda cycles: 0 <= cycles <= 1_000_000, "is a number from 0 to 1000000"),
        toml=True,
    )

    board: Value[str | None] = Value("B", "Place and route for this board or board file.", toml=True)
    pins: Pairs[str] = Pairs("PORT=RESOURCE", "Connect a port to the board.", flags="--pin", toml=True)
    constraints: File = File("FILE", "Your own .pcf, .lpf or .cst file.", toml=True)
    build: Pairs[int | str] = Pairs(
        "NAME=VALUE", "A setting for Yosys or nextpnr, such as seed=7.", toml=True
    )
    on_board: Value[str | None] = Value("WHERE", "Run the test on the chip: virtual, or a serial port.")
    board_mode: Value[Literal["auto", "stepped", "burst"]] = Value(
        "MODE", "stepped or burst.", default="auto"
    )
    uart_pins: TwoPins = TwoPins(
        "RX,TX",
        "Pins for the link, on a board with no UART bridge.",
        rule=(lambda pins: len(pins) == 2, "takes two pins, as RX,TX"),
    )


class CacheOptions(Options):
    cache: Switch = Switch("", "Run every tool again.", default=True, flags="--no-cache", any_domain=True)


class RtlOptions(DesignOptions, CheckOptions, CacheOptions):
    clock: Clocks = Clocks(
        "[PORT=]MHZ",
        "The clock to meet.",
        rule=(
            lambda mhz: all(0 < one <= 2000 for one in mhz.values()),
            "is in MHz, above 0 and at most 2000",
        ),
        toml=True,
    )

    def check(self) -> None:
        super().check()
        if self.min_kill and self.given.get("mutants") == 0:
            raise InputError("--min-kill needs --mutants above 0.")
        where = self.on_board
        if where is None:
            for name in filter(self.given.get, ("board_mode", "uart_pins")):
                flag = self.declared()[name].label
                raise InputError(f"{flag} needs --on-board, with `virtual` or a serial port.")
        elif not where.strip():
            raise InputError("--on-board takes `virtual` or a serial port, and was given nothing.")
        elif where.isalpha() and where.lower() != "virtual" and not Path(where).exists():
            for close in difflib.get_close_matches(where.lower(), ["virtual"]):
                raise InputError(f"--on-board {where} is not a serial port. Did you mean `{close}`?")


class TestedOptions(RtlOptions):
    """Of every command that judges one design."""

    tests: Files = Files("FILE", "A cocotb test or a Verilog bench. Repeatable.", flags="--test")
    on_stage: "StageListener | None" = None


class TargetOptions(TestedOptions):
    """Of every command that starts from a design of the user's."""

    target: Place = Place("NAME", "Take the design and its settings from this target of paircoder.toml.")


class DomainOptions(Options):
    domain: Value[str] = Value("D", "The kind of artifact.", default="rtl")
    target: Place = Place("IMAGE", "A picture to match.")

    def check(self) -> None:
        super().check()
        if self.domain.lower() == "rtl":
            return
        existing([self.target] if self.target else [])
        for_rtl = {name for name, option in RtlOptions.declared().items() if not option.any_domain}
        for name in sorted(filter(self.given.get, {*for_rtl, "against"})):
            raise InputError(f"the option {name} is for RTL, not for the {self.domain} domain.")


class HtmlOptions(Options):
    html: Report = Report(outputs.HTML, "Also write a self-contained report.")


class ModelOptions(Options):
    model: Value[str | None] = Value("M", "PROVIDER/NAME, local, manual:DIR or replay:FILE.", toml=True)
    navigator_model: Value[str | None] = Value(
        "M", "Another model for the second seat and the test.", toml=True
    )
    api_base: Value[str | None] = Value("URL", "An OpenAI-compatible server.", toml=True)
    effort: BySeat[str] = BySeat(
        "[SEAT=]LEVEL",
        "How hard the model reasons, such as low or tester=high. Repeatable.",
        rule=_by_seat(_EFFORTS.__contains__, f"one of {', '.join(_EFFORTS)}"),
        toml=True,
    )
    temperature: BySeat[float] = BySeat(
        "[SEAT=]NUMBER",
        "The sampling temperature. Repeatable.",
        rule=_by_seat(lambda number: 0 <= number <= 2, "from 0 to 2"),
        toml=True,
    )


class LoopOptions(ModelOptions):
    """The models and limits of a run."""

    rounds: Value[int | None] = Value(
        "N", "The most reviews. Default: 4.", rule=(lambda n: n >= 0, "cannot be below 0"), toml=True
    )
    switch: Value[str | None] = Value(
        "POLICY", "fixed:K, errors:N/W or never. Default: errors:1/0.", toml=True
    )
    method: Value[Literal["ours", "full", "paper"]] = Value(
        "NAME", "full (or ours), or paper for the published loop.", default="full"
    )
    max_tokens: Value[int | None] = Value("N", "Stop after this many tokens.", rule=_ABOVE_0, toml=True)
    max_cost: Value[float | None] = Value("USD", "Stop after spending this much.", rule=_ABOVE_0, toml=True)
    max_seconds: Value[float | None] = Value(
        "S", "Ask nothing more after this long.", rule=_ABOVE_0, toml=True
    )
    answers: Words = Words("TEXT", "Answer the run's open questions, in order.", flags="--answer")
    guidance: Words = Words("TEXT", "Tell the seats this from the next round on. It resumes the run.")
    out: Place = Place("DIR", "The run folder. Default: one under runs/.")
    fresh: Switch = Switch("", "Start again instead of resuming the folder's run.")
    on_event: "Listener | None" = None
    ask: "Ask | None" = None
    guide: "Guide | None" = None


class PairOptions(LoopOptions, TestedOptions):
    """Of every command that puts the pair to work on one design."""


class ContextOptions(Options):
    """The project that a design is for."""

    context: Places = Places(
        "PATH", "Sources, packages, headers or style notes to build on. Repeatable.", toml=True
    )
    context_budget: Value[int] = Value(
        "N",
        "Characters of the context that seats may ask to read.",
        default=80_000,
        rule=(lambda count: count >= 0, "cannot be below 0"),
        toml=True,
    )


class GoalOptions(Options):
    """What a search seeks."""

    goal: Value[Literal["fmax", "area"] | None] = Value("GOAL", "fmax or area: what to optimize.", mcp=_JUDGE)
    max_size: Value[float | None] = Value(
        "RATIO", "The most area, as a multiple of the original's.", rule=_ABOVE_0, mcp=_JUDGE
    )
    min_speed: Value[float | None] = Value(
        "SHARE",
        "The least speed, as a share of the original's. Default: 0.9 for area with no --clock.",
        rule=(lambda share: 0 <= share < math.inf, "cannot be below 0"),
        mcp=_JUDGE,
    )
    limits: Pairs[int | str] = Pairs("RESOURCE=N", "The most of a resource, as in DP16KD=2.", flags="--limit")
    hypotheses: Value[int] = Value(
        "N", "Rewrites in a round.", default=2, rule=(lambda count: 1 <= count <= 8, "is from 1 to 8")
    )
    tune: Switch = Switch("", "After the source, search the tools' settings too.")


class ExecutorOptions(Options):
    jobs: Value[int | None] = Value("N", "Jobs at a time. Default: one for each core.")
    scheduler: Value[str | None] = Value("ADDRESS", "Run the tools on a Dask cluster.")


class MachineOptions(Options):
    """Flags of every command that runs a tool. A program sets the variables that docs/install.md names."""

    no_install: Switch = Switch("", "Never download a missing program.")
    no_isolation: Switch = Switch("", "Run generated code even where no sandbox works.")


# The commands. What stands before KW_ONLY is an argument by position.


class VerifyOptions(DomainOptions, TargetOptions, HtmlOptions, kw_only=False):
    files: Files = Files("FILE...", "Source files, or a .f list.")
    _: KW_ONLY
    target: Place = Place("NAME", "A target of paircoder.toml. In another domain, a picture to match.")
    against: Files = Files("FILE", "Prove equivalence to this design. Repeatable.")
    out: Folder = Folder("DIR", "Keep waveforms and built files here.")
    on_note: Callable[[str], None] | None = None


class GenerateOptions(DomainOptions, GoalOptions, ContextOptions, PairOptions, kw_only=False):
    spec: Input = Input("SPEC", "A text, PDF or Word file that says what to build.", required=True)
    _: KW_ONLY
    draft: File = File("FILE", "Start from this first draft.")
    draft_test: File = File("FILE", "Start from this test, which the seats may dispute.")
    update: Place = Place("RUN_DIR", "Change this run's design and test to suit a changed spec.")
    asking: Value[Literal["first", "later", "never"] | None] = Value(
        "WHEN",
        "Questions on the spec: first, later (as assumptions) or never. Default: first at a terminal.",
        flags="--ask",
    )
    board_top: Value[str | None] = Value("WORDS", "Also write a top for --board, wired as these words say.")


class FixOptions(ContextOptions, PairOptions, TargetOptions, kw_only=False):
    files: Files = Files("FILE...", "Source files, or a .f list.")
    _: KW_ONLY
    change: Value[str | None] = Value(
        "WORDS",
        "A change to make.",
        rule=(lambda words: bool(words.strip()), "needs words that say what to change"),
    )
    spec: File = File("FILE", "What the design should do.")
    new_ports: Switch = Switch("", "Let the change add ports.")
    apply: Switch = Switch("", "Change the files, if the result passes.")


class TestbenchOptions(PairOptions, TargetOptions, kw_only=False):
    spec: Input = Input("SPEC", "A text, PDF or Word file that says what the design does.", required=True)
    files: Files = Files("FILE...", "Source files, or a .f list.")
    _: KW_ONLY
    plain: Switch = Switch("", "Write a test that imports nothing of paircoder-rtl.")
    draft_test: File = File("FILE", "Start from this test.")
    rounds: Value[int | None] = Value("N", "The most disputes, and strengthenings. Default: 4.")

    @classmethod
    def unused(cls) -> tuple[str, ...]:
        return ("switch", "method", "guidance")


class OptimizeOptions(
    GoalOptions, ContextOptions, PairOptions, TargetOptions, ExecutorOptions, kw_only=False
):
    files: Files = Files("FILE...", "Source files, or a .f list.")
    _: KW_ONLY
    latency: Value[Literal["fixed", "free"]] = Value(
        "KIND", "fixed: every cycle stays, by proof. free: as the test allows.", default="fixed", mcp=_JUDGE
    )
    spec: File = File("FILE", "What the design does. A test is written from it.")
    draft_test: File = File("FILE", "Start that test from this one.")
    keep: Words = Words("MODULE", "Leave this module alone. Repeatable.", mcp=_JUDGE)
    rounds: Value[int | None] = Value(
        "N", "The most rounds. 0 needs no model. Default: 4.", rule=(lambda n: n >= 0, "cannot be below 0")
    )
    apply: Switch = Switch("", "Change the files, if the result passes.")

    @classmethod
    def unused(cls) -> tuple[str, ...]:
        return ("on_board", "board_mode", "uart_pins", "coverage", "formal", "answers", "switch")


class FlashOptions(TargetOptions, kw_only=False):
    files: Places = Places("RUN_DIR | FILE...", "A run folder, or source files.")
    _: KW_ONLY
    dry_run: Switch = Switch("", "Build, and print the programmer's command.")
    force: Switch = Switch("", "Load a design that would be refused.")
    write_flash: Switch = Switch("", "Write flash even where SRAM can be loaded.")
    serial: Value[str | None] = Value("TEXT", "The USB serial number of the board to use.")
    self_test: Switch = Switch("", "Test your board with our own designs.", argument=False)
    out: Folder = Folder("DIR", "Keep the bitstream here.")
    notify: Callable[[str], None] = lambda text: None


class GateOptions(HtmlOptions, PythonOptions, ExecutorOptions, CacheOptions, kw_only=False):
    path: Input = Input("[PATH]", "The repository's folder, or one inside it.", default=".")
    _: KW_ONLY
    base: Value[str | None] = Value("REF", "Check only what changed since this git reference, and compare.")
    only: Words = Words("NAME", "Check only this target. Repeatable.")
    update_baseline: Switch = Switch("", "Accept today's findings, so that only new ones fail.")
    junit: Report = Report(outputs.JUNIT, "Write JUnit XML.")
    sarif: Report = Report(outputs.SARIF, "Write SARIF 2.1.0.")
    markdown: Report = Report(outputs.SUMMARY, "Write a summary in Markdown.")
    artifacts: Folder = Folder("DIR", "Keep failing waveforms and logs here.")
    on_target: "Callable[[TargetVerdict], None] | None" = None


class BenchOptions(ModelOptions, PythonOptions, ExecutorOptions, HtmlOptions, kw_only=False):
    suite: Value[str] = Value(
        "SUITE", "rtllm, verilog-eval, cvdp, humaneval, or cocotb for your own.", required=True
    )
    data: Input = Input("DATA_DIR", "The suite, in its upstream layout.", required=True)
    _: KW_ONLY
    solutions: Place = Place("DIR", "Grade files named after their problems.")
    references: Switch = Switch("", "Grade the suite's own answers.")
    methods: Words = Words(
        "NAME",
        "one-call, self-refine, paper or ours (or full). Repeatable.",
        default="ours",
        flags="--method",
    )
    switches: Words = Words("POLICY", "A switching policy to try. Repeatable.", flags="--switch")
    problems: Words = Words("GLOB", "Only these problems. Repeatable.", flags="--problem")
    samples: Value[int] = Value("N", "First drafts for each problem, for pass@k.", default=1, rule=_ABOVE_0)
    rounds: Value[int] = Value("N", "Rounds for each method.", default=4)
    max_tokens: Value[int | None] = Value("N", "Tokens for each method on each problem.")
    seed: Value[int] = Value("N", "Seeds tests and mutants.", default=1)
    timeout: Value[float] = Value("S", "Seconds for each tool run.", default=60, rule=_ABOVE_0)
    concurrency: Value[int] = Value("N", "Model calls at once.", default=8, rule=_ABOVE_0)
    out: Place = Place("DIR", "The results folder. Default with a model: bench-SUITE.")
    notify: Callable[[str], None] = lambda line: None
