"""Finding domains by name, through entry points. Only the one that is asked for is imported."""

from difflib import get_close_matches
from importlib.metadata import entry_points

from paircoder_rtl.domains.needs import Needs
from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.pair.domain import Domain

GROUP = "paircoder_rtl.domains"


def domain_names() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def load_domain(name: str) -> Domain:
    entries = {entry.name.lower(): entry for entry in entry_points(group=GROUP)}
    entry = entries.get(name.lower())
    if entry is None:
        close = get_close_matches(name.lower(), entries, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise InputError(
            f"There is no domain named {name!r}.{hint} Choose from: {', '.join(sorted(entries))}."
        )
    try:
        domain: Domain = entry.load()()
    except Exception as error:  # a plug-in may fail in any way while it loads
        raise UnavailableError(
            f"The domain {name} could not be loaded from {entry.value}: {error}"
        ) from error
    return domain


def readiness(name: str) -> tuple[list[str], str]:
    """What a domain lacks, and the line that installs it. It imports none of the domain's heavy packages."""
    try:
        needs: Needs = getattr(load_domain(name), "needs", Needs())
    except UnavailableError as error:
        return [str(error)], ""
    return needs.missing(), needs.install
