"""The checkers that a design gets without having written any."""

from paircoder_rtl.design.checkers import Checker
from paircoder_rtl.oracle.job import Job


def bus_checkers(job: Job) -> list[Checker]:
    return []


def bus_count(job: Job) -> int:
    """Every check asks this, so it reads no more than the ports."""
    return 0
