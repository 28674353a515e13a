"""Tell a simulation that spins at one instant from one that is only slow."""

import time
from pathlib import Path

from paircoder_rtl.sim.simulator import LARGEST_WAVEFORM, WAVEFORM
from paircoder_rtl.testkit.trace import LOOK_SECONDS, STACKS

QUIET_SECONDS = 15.0


class StallWatch:
    """Stalled: the waveform has stopped growing, and no look at the stack finds Python running."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.stalled = False
        self._progress = (0, 0)
        self._looks = 0
        self._next = 0.0

    def __call__(self) -> bool:
        if time.monotonic() < self._next:
            return False
        self._next = time.monotonic() + 0.5
        try:
            size = (self.folder / WAVEFORM).stat().st_size
            # The run can write here, and a pipe in place of the file would hang us.
            stacks = (self.folder / STACKS).read_bytes() if (self.folder / STACKS).is_file() else b""
        except OSError:
            return False
        # Counting the hook's looks, a machine that is starved or asleep makes no false alarm.
        frames = stacks.count(b"  File ") - stacks.count(b" in _keep_watch\n")
        progress, looks = (size, frames), stacks.count(b"Timeout (")
        if progress != self._progress or size >= LARGEST_WAVEFORM:
            self._progress, self._looks = progress, looks
        self.stalled = (looks - self._looks) * LOOK_SECONDS > QUIET_SECONDS
        return self.stalled
