"""The stages whose whole work is one function elsewhere in the oracle, imported only when it runs."""

from collections.abc import Callable
from pkgutil import resolve_name

from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.stage import Stage


def _stage(name: str, function: str, needs: tuple[str, ...], wanted: Callable[[Checks], object]) -> Stage:
    return Stage(
        name, lambda job: resolve_name(f"paircoder_rtl.oracle.{function}")(job), needs, wanted=wanted
    )


STAGES = (
    _stage(
        "mutate", "mutation.scoring:score_tests", ("simulate", "synthesize", "netlist"), lambda c: c.mutants
    ),
    _stage("coverage", "coverage:measure_coverage", ("simulate",), lambda c: c.coverage),
    _stage("equivalence", "equivalence:compare_designs", ("lint",), lambda c: c.against),
    _stage("board", "on_board:replay_on_board", ("simulate", "synthesize", "route"), lambda c: c.on_board),
)
