"""The whole loop with no model: recorded replies, and tools that really run."""

from pathlib import Path

from paircoder_rtl.api.generate import generate
from paircoder_rtl.api.pairing import RUNS
from paircoder_rtl.bundled import bundled
from paircoder_rtl.option_kinds import PathLike
from paircoder_rtl.pair.events import Event, Listener
from paircoder_rtl.pair.record import RECORD_NAME, TRANSCRIPT_NAME, RunRecord, read_record
from paircoder_rtl.verdict import StageListener

_NOTICE = (
    "This is a replay: the seats' replies come from an unedited recording, and every tool runs now.\n"
    "The run starts from a given draft of a button debouncer, with a fault put in on purpose."
)


def demo(
    *, out: PathLike | None = None, on_event: Listener | None = None, on_stage: StageListener | None = None
) -> RunRecord:
    """Replay a run in which the test catches a fault, the roles switch and the fix passes."""
    example = bundled("examples") / "demo"
    folder = Path(out or RUNS / "demo")
    spec = example / "spec.md"
    # Only an earlier demo is discarded. Any other run in the folder is refused, as by `generate`.
    again = (folder / RECORD_NAME).exists() and read_record(folder).spec == spec.read_text(encoding="utf-8")
    if on_event:
        on_event(Event("note", _NOTICE))
    return generate(
        spec,
        draft=example / "debouncer.v",
        model=f"replay:{example / TRANSCRIPT_NAME}",
        # Whatever a paircoder.toml says, the replay must take the recorded path.
        rounds=4,
        switch="errors:1/0",
        max_tokens=10**9,
        max_seconds=10**9,
        cache=False,
        out=folder,
        fresh=again and read_record(folder).models["seat-a"].startswith("replay:"),
        on_event=on_event,
        on_stage=on_stage,
    )
