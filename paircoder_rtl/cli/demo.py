"""`paircoder-rtl demo`."""

from paircoder_rtl.cli.options import Json, MachineFlags
from paircoder_rtl.cli.pairing import Out, finish_run


def command(*, out: Out = None, machine: MachineFlags, as_json: Json = False) -> None:
    """Replay a recorded run with the real tools. Needs no model and no key."""
    from paircoder_rtl.api.demo import demo
    from paircoder_rtl.reports.live import print_event
    from paircoder_rtl.reports.terminal import print_stage

    finish_run(demo(out=out, on_event=print_event, on_stage=print_stage), as_json)
