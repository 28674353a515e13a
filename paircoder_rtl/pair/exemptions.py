"""A rule of the domain's own gives way to a sentence of the spec, which the Navigator has to quote."""

import re

from paircoder_rtl.pair.fields import values
from paircoder_rtl.pair.replies import read_quotes
from paircoder_rtl.pair.seats import UnusableReplyError
from paircoder_rtl.pair.state import Run
from paircoder_rtl.verdict import Verdict


def seek(run: Run, verdict: Verdict) -> bool:
    """Returns whether a rule was lifted. Nobody is asked unless some passage could do that."""
    spec = run.authors_spec
    passages = [" ".join(part.split()) for part in (*re.split(r"\n\s*\n|(?<=\.)\s", spec), *spec.split("\n"))]
    demands = [
        demand
        for demand in run.brief.craft.demands(verdict)
        if (demand.unless, spec) not in run.demands_heard and any(map(demand.is_lifted_by, passages))
    ]
    if not demands or run.version < 2 or run.settings.method != "full":
        return False
    run.demands_heard.update((demand.unless, spec) for demand in demands)
    claims = list(dict.fromkeys(demand.unless for demand in demands))
    prompt = run.prompt("reader", "exempt", "looking a rule up in the spec", spec=spec, claims=claims)
    try:
        said = run.seats.ask(run.navigator, prompt, lambda reply: values(reply, "EXEMPT"))
    except UnusableReplyError:
        return False
    # Words that are left out could be the ones that matter.
    whole = "".join(f"QUOTE: {text}\n" for text in said if not re.search(r"\.{3}|…", text))
    quotes = [it for it in read_quotes(whole, spec) if any(demand.is_lifted_by(it) for demand in demands)]
    for quote in quotes:
        run.record.exemptions.append(quote)
        run.tell("dispute", f'A rule gives way to the spec: "{quote}"')
    return bool(quotes)
