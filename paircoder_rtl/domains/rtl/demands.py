"""Our own rules that a spec can answer. The Navigator judges a quote; this keeps it to the subject."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from paircoder_rtl.domains.rtl.rules import mentions
from paircoder_rtl.pair.craft import Demand
from paircoder_rtl.verdict import Finding, Record, StageResult, Verdict

_RELATED = (
    r"\b(?:synchronous|related|(?:phase|edge)[- ]?(?:aligned|locked)|aligned|in phase|derived|divided"
    r"|(?:same|one|common|single) (?:pll|mmcm|source|oscillator))\b(?!(?: active[- ]\w+)? (?:reset|clear))"
)
_UNRELATED = (
    rf"\b(?:asynchronous|unrelated|independent)\b(?! reset)|(?:\bnot|n't|\bnever) (?:\w+ ){{0,3}}{_RELATED}"
)
_FIXED = r"\b(?:fixed|always|constant|only|never|must (?:be|stay|remain)|not|cannot|hard-?coded)\b"
_UNSAFE = ("unsynchronized-crossing", "binary-counter-crossing")


class Untried(Record):
    untried: list[str] = []
    """The parameter of each `one-parameter-value` finding."""


class Crossing(Record):
    signal: str
    receiver: str
    source: str
    destination: str
    file: str | None
    line: int | None
    safe: bool


class Crossings(Record):
    clocks: list[str] = []
    crossings: list[Crossing] = []


def demands(verdict: Verdict) -> Iterator[Demand]:
    if stage := verdict.stage("crossings"):
        for finding, crossings in unsafe_crossings(stage):
            clocks = sorted({clock for it in crossings for clock in (it.source, it.destination)})
            lifts = partial(_relates, clocks, len(clocks) == len(stage.read(Crossings).clocks))
            yield Demand(finding, f"the clocks {' and '.join(clocks)} are synchronous to each other", lifts)
    if stage := verdict.stage("qualify"):
        findings = [finding for finding in stage.findings if finding.rule == "one-parameter-value"]
        for finding, name in zip(findings, stage.read(Untried).untried, strict=False):
            if finding.severity == "error":
                yield Demand(finding, f"the parameter {name} has one fixed value", partial(_fixes, name))


def unsafe_crossings(stage: StageResult) -> Iterator[tuple[Finding, list[Crossing]]]:
    """Each error, with all the crossings on its line."""
    for finding in (error for error in stage.errors if error.rule in _UNSAFE):
        listed = stage.read(Crossings).crossings
        if here := [
            it for it in listed if not it.safe and (it.file, it.line) == (finding.file, finding.line)
        ]:
            yield finding, here


def _relates(clocks: Sequence[str], are_all: bool, quote: str) -> bool:
    plural = r"(?i)\b(?:clocks|domains)\b" if are_all else r"(?i)\ball (?:\w+ ){0,2}(?:clocks|domains)\b"
    is_about_them = all(mentions(quote, clock) for clock in clocks) or bool(re.search(plural, quote))
    words = re.sub(r"[*`]", "", quote.lower())
    return is_about_them and bool(re.search(_RELATED, words)) and not re.search(_UNRELATED, words)


def _fixes(name: str, quote: str) -> bool:
    words = quote.lower()
    is_denied = re.search(r"\b(?:not|never) (?:be )?(?:fixed|constant|hard)", words)
    return mentions(quote, name) and bool(re.search(_FIXED, words)) and not is_denied
