"""Designs whose labels say how each property must end: `proved_...`, or `failed3_...` at step 3."""

import re

from paircoder_rtl.formal.results import Formal
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.formal import reporting
from paircoder_rtl.oracle.formal.proving import prove
from tests.formal.support import design, job_of

_LABEL = re.compile(
    r"\b((proved|failed|vacuous|reached|unreachable|unsupported|unknown|bounded)(\d*)_\w+)\s*:"
)


def proofs_of(folder, text, checkers=(), seconds=60, **checks):
    job = job_of(design(folder, text, "top.sv"), Checks(formal=True, **checks))
    return job, prove(job, checkers, seconds, own=True)


def stage_of(folder, text, checkers=(), **checks):
    return reporting.report(*proofs_of(folder, text, checkers, **checks), asked=True)


def outcomes(stage):
    return {each.name: each.outcome for each in stage.read(Formal).properties}


def wrong_labels(proofs, *texts):
    """Each label whose instances did not all end as it says."""
    assert not proofs.troubles
    wrong = {}
    for label, outcome, depth in _LABEL.findall("\n".join(texts)):
        results = [each.result for each in proofs.decided if each.result.label == label]
        got = {(each.outcome, each.depth if depth else None) for each in results}
        if got != {(outcome, int(depth) if depth else None)}:
            wrong[label] = [(each.outcome, each.depth, each.reason) for each in results]
    return wrong
