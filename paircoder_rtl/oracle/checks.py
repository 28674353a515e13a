"""What the oracle is asked to check."""

from dataclasses import field

from paircoder_rtl.design.model import Design, Testbench
from paircoder_rtl.options import DEFAULT_MUTANTS, CheckOptions, RtlOptions


class Checks(CheckOptions):
    """The user's options, with what a command works out for itself."""

    tests: tuple[Testbench, ...] = ()
    generated: bool = False
    """A model wrote the design: it runs only in isolation, and is held to stricter rules."""
    against: Design | None = None
    may_settle_x: bool = False
    """The design may give 0 where the one that it is compared against gives x."""
    proves_buses: bool = False
    """Without `formal` too, the rules of standard buses are proved, and only a counterexample counts."""
    counts_roughly: bool = False
    """Nobody will read the generic counts, whose mapping can take longer than all else."""
    clocks: dict[str, float] = field(default_factory=dict)
    """MHz by clock port; the key "" stands for every clock."""

    @property
    def solver_seconds(self) -> float:
        return max(self.timeout / 5, min(self.timeout, 10))

    @classmethod
    def asked(cls, options: RtlOptions) -> "Checks":
        checks = cls.of(CheckOptions.of(options), clocks=options.clock)
        return checks if options.min_kill is None else checks.over({"mutants": DEFAULT_MUTANTS})
