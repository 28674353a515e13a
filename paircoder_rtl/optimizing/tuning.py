"""The search with no model: options of Yosys and nextpnr first, and then a seed."""

from collections.abc import Callable
from dataclasses import replace

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.fpga.boards import load_board
from paircoder_rtl.fpga.settings import BuildSettings, worth_trying
from paircoder_rtl.optimizing import inspection
from paircoder_rtl.optimizing.figures import Figures
from paircoder_rtl.optimizing.goal import ChipGoal
from paircoder_rtl.optimizing.guard import Guarded
from paircoder_rtl.optimizing.result import Tuned
from paircoder_rtl.optimizing.workbench import Workbench
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.pair.domain import Candidate
from paircoder_rtl.pair.record import Standing


def tune(
    goal: ChipGoal,
    workbench: Workbench,
    checks: Checks,
    candidate: Candidate,
    guarded: Guarded | None,
    tell: Callable[[str], None],
) -> tuple[Tuned, Figures]:
    """Each option stays if it adds to those before it. The figures are those of fresh seeds."""
    assert checks.board
    aim, measurer, family = goal.aim, goal.measurer, load_board(checks.board).family

    def figures(settings: BuildSettings, seeds: list[int], leader: Standing | None = None) -> Figures:
        def is_promising(first: Figures) -> bool:
            return leader is None or goal.is_promising(first, leader)

        measured = measurer.measure(candidate, guarded, seeds, settings, is_promising)
        return measured.read(Figures) if measured.status == "pass" else Figures()

    def standing(found: Figures) -> Standing:
        allowed = not aim.too_slow(found, goal.before)
        return aim.standing(found, goal.before) if allowed else Standing(score=0, meets=False)

    best = given = replace(BuildSettings.parse(checks.build, family), seed=None)
    leader = standing(figures(best, measurer.search_seeds))
    for option in worth_trying(family, aim.goal):
        if goal.is_reached(leader):
            break
        settings = BuildSettings.parse(best.as_option() | option.as_option(), family)
        try:
            found = figures(settings, measurer.search_seeds, leader)
        except UnavailableError as error:
            tell(f"{settings}: {error}")
            continue
        tell(f"{settings}: {found}")
        if found.fmax_mhz and standing(found).beats(leader):
            best, leader = settings, standing(found)
    confirmed = plain = figures(given, measurer.fresh_seeds)
    if best != given:
        confirmed = figures(best, measurer.fresh_seeds)
        if not standing(confirmed).beats(standing(plain)):
            tell(f"{best}: no gain on fresh seeds")
            best, confirmed = given, plain
    seeds = figures(best, measurer.search_seeds).seeds | confirmed.seeds
    return _best_seed(workbench, checks, candidate, best, seeds or {checks.seed: 0}), confirmed


def _best_seed(
    workbench: Workbench,
    checks: Checks,
    candidate: Candidate,
    settings: BuildSettings,
    seeds: dict[int, float],
) -> Tuned:
    """As `verify` builds it. On the board's pins a design is another circuit, where other seeds are lucky."""

    def routed(seed: int) -> Tuned:
        build = replace(settings, seed=seed)
        asked = inspection.only(replace(checks, build=build.as_option()), "route")
        verdict = workbench.run(inspection.judge, candidate, asked, (), {}, workbench.cache)
        mhz = next((float(it.metrics["fmax_mhz"]) for it in verdict.stages if "fmax_mhz" in it.metrics), None)
        return Tuned(
            build=build.as_option(), flags=str(build), fmax_mhz=mhz, meets_clock=verdict.status == "pass"
        )

    first = max(seeds, key=seeds.__getitem__)
    found = [routed(first)]
    if abs((found[0].fmax_mhz or 0) - seeds[first]) > 0.1:
        found += [routed(seed) for seed in seeds if seed != first]
    return max(found, key=lambda it: (it.meets_clock, it.fmax_mhz or 0))
