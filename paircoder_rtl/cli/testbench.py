"""`paircoder-rtl testbench`."""

from typing import TYPE_CHECKING

from paircoder_rtl.cli.options import Json
from paircoder_rtl.cli.pairing import finish_run, watchers

if TYPE_CHECKING:
    from paircoder_rtl.options import TestbenchOptions


def command(*, options: "TestbenchOptions", as_json: Json = False) -> None:
    """Write a strong cocotb test for a design that exists, from its spec and its ports."""
    from paircoder_rtl.api.testbench import testbench
    from paircoder_rtl.sim.makefile import shell_line

    record = testbench(**options.given, **watchers())
    closing = f"Your design is unchanged: {record.reason}."
    if record.test:
        closing += f"\nUnder stock cocotb: {shell_line(record.out)}"
    finish_run(record, as_json, closing)
