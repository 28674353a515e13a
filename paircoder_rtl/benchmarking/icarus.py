"""Running a solution under an official Verilog testbench, in a way that the solution cannot sway."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from paircoder_rtl.benchmarking.problem import RejectedError
from paircoder_rtl.design.outline import outline_of
from paircoder_rtl.design.tokens import edited, tokens
from paircoder_rtl.sim import simulator
from paircoder_rtl.toolchain import sandbox
from paircoder_rtl.toolchain.catalog import CATALOG, ProgramSpec
from paircoder_rtl.toolchain.executor import Files, unpack

ICARUS_13 = replace(CATALOG["iverilog"], purpose="grading RTLLM and CVDP", minimum="13.0")
SOLUTION = "solution.sv"
ENDED = "the solution ends the simulation itself"

_ENDING = ("$finish_and_return", "$finish", "$stop", "$fatal", "$exit")
_HARMLESS = re.compile(
    r"\$(?:(?:un)?signed|clog2|bits|size|left|right|high|low|increment|(?:unpacked_)?dimensions|cast|unit"
    r"|count(?:ones|bits)|onehot0?|isunknown|past|rose|fell|stable|(?:real|s)?time|timeformat|u?random(?:_range)?"
    r"|(?:display|write|monitor|strobe)[bho]?|sformatf?|error|warning|info|dump\w+|setup|hold|setuphold|width"
    r"|itor|rtoi|realtobits|bitstoreal|ln|log10|exp|sqrt|pow|floor|ceil|abs|min|max|hypot|a?(?:sin|cos|tan)[h2]?)"
)


def screen(solution: str, icarus: ProgramSpec, work: Path, seconds: float, context: Files) -> str:
    """The solution with its macros expanded, once it is known to touch nothing but its own ports.

    It is compiled with no testbench in the folder, so a name that reaches into one does not resolve.
    `context` is the Verilog that the problem hands out.
    """
    unpack({**context, SOLUTION: solution.encode(errors="replace")}, work)
    _build(icarus, ["-E", "-o", "expanded.sv", SOLUTION], work, seconds, "does not compile")
    text = (work / "expanded.sv").read_text(encoding="utf-8", errors="replace")
    endings = []
    for (start, word), (after, following) in pairwise([*tokens(text), (len(text), "")]):
        if word in _ENDING and following == "(":
            endings.append((start, after + 1, f'$display("{ENDED}",'))
        elif word in _ENDING:
            endings.append((start, start + len(word), f'$display("{ENDED}")'))
        elif word in ("force", "`define", "`include") or (
            word[0] == "$" and word[1:] and not _HARMLESS.fullmatch(word)
        ):
            raise RejectedError(f"uses {word}, which could reach the testbench or its files")
    text = edited(text, endings) + "\n`default_nettype wire\n"
    (work / SOLUTION).write_text(text, encoding="utf-8")
    _build(icarus, ["-t", "null", SOLUTION, *context], work, seconds, "does not compile alone")
    return text


def simulate(
    solution: str,
    icarus: ProgramSpec,
    bench: Files,
    order: Sequence[str],
    phrase: str,
    work: Path,
    seconds: float,
    fatal: str = "",
) -> list[str]:
    """What follows `phrase` on each line where the testbench printed it. No line may hold `fatal`.

    The testbench prints a secret in place of the phrase, so that the solution cannot print it too.
    """
    screen(solution, icarus, work, seconds, {})
    secret = secrets.token_hex(8)
    sources = {name: bench[name].decode("utf-8-sig", "replace").replace(phrase, secret) for name in order}
    unpack({**bench, **{name: text.encode() for name, text in sources.items()}}, work)
    tops = [word for top in outline_of("\n".join(sources.values())).tops for word in ("-s", top)]
    build = _build(icarus, [*tops, SOLUTION, *order], work, seconds, "does not compile with the testbench")
    # test.sv:7: warning: input port a is coerced to inout.
    if driven := re.search(r"input port (\S+) is coerced to inout", build.warnings):
        raise RejectedError(f"drives its input {driven[1]}")
    outcome = build.run(seconds, stop_fails=False)
    if not outcome.ok:
        raise _rejected(outcome, seconds, "stops the simulator")
    output = outcome.output
    if ENDED in output:
        raise RejectedError(ENDED)
    if fatal and fatal in output:
        raise RejectedError(f"the run prints {fatal}")
    if phrase in output:
        raise RejectedError("prints the testbench's own message")
    if not (results := re.findall(f"{secret}(.*)", output)):
        lines = [line for line in output.splitlines() if line.strip() and "$finish" not in line]
        raise RejectedError(f"the testbench says: {lines[-1].strip('= ') if lines else 'nothing'}")
    return results


def _build(
    icarus: ProgramSpec, arguments: Sequence[str], work: Path, seconds: float, failure: str
) -> simulator.Build:
    try:
        return simulator.icarus(work, arguments, sandbox.Limits(seconds), icarus)
    except simulator.BuildError as error:
        raise _rejected(error.outcome, seconds, failure) from None


def _rejected(outcome: sandbox.Outcome, seconds: float, failure: str) -> RejectedError:
    if outcome.timed_out or outcome.overflowed:
        return RejectedError(f"runs past {seconds:g} s" if outcome.timed_out else "prints without end")
    errors = [line for line in outcome.output.splitlines() if re.search("error|sorry", line)]
    return RejectedError(f"{failure}: {errors[0] if errors else outcome.output}")
