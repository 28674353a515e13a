"""A seat may not pass a proof by changing what is to be proved."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from paircoder_rtl.design.statements import Statements
from paircoder_rtl.verdict import Finding, Verdict, clip

RULE = "assertion-changed"
_MAY_STATE = re.compile(r"assert|assume|cover|restrict|FORMAL")


def changed(
    files: Mapping[str, str], given: Mapping[str, str], *, may_reword: bool, guards_proofs: bool = False
) -> list[Finding]:
    """With `may_reword`, the behaviour is meant to change, so an assertion may follow it, with a warning.

    With `guards_proofs`, a new assumption would bind the rules of the buses too.
    """
    before, after = (Counter(_pieces(each)) for each in (given, files))
    # Where the user has nothing to prove, there is nothing to hide from.
    if before == after or not (before or guards_proofs):
        return []
    lost, added = before - after, after - before
    counts = [Counter(kind for kind, _ in each.elements()) for each in (before, after)]
    findings = []
    for kind, text in lost:
        is_reworded = may_reword and counts[1][kind] >= counts[0][kind]
        message = f"`{clip(text, 200)}` was reworded; check that it still says what you mean"
        if not is_reworded:
            message = f"`{clip(text, 200)}` is the user's, and must stay as it is. Mend the design instead."
        findings.append(Finding(rule=RULE, severity="warning" if is_reworded else "error", message=message))
    for kind, text in added:
        # More assertions can only make a proof harder to pass.
        if kind in ("assume", "hidden") and counts[1][kind] > counts[0][kind]:
            message = f"`{clip(text, 200)}` is new, and could hide a fault from the proofs. Take it out."
            findings.append(Finding(rule=RULE, message=message))
    return findings


def stated(verdict: Verdict) -> int | None:
    """How many of the design's own assertions and covers the prover found, if it ran."""
    stage = verdict.stage("formal")
    if stage is None or not stage.details:
        return None
    from paircoder_rtl.formal.results import Formal

    return sum(not it.checker and it.kind != "assume" for it in stage.read(Formal).properties)


def _pieces(files: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each one's kind and its words, whatever their layout."""
    for source in filter(_MAY_STATE.search, files.values()):
        statements = Statements(source)
        for kind, extent in statements.stating():
            yield kind, statements.words(extent)
        for extent in statements.switched_by("FORMAL"):
            yield "hidden", statements.words(extent)
