"""A GTKWave save file that opens a waveform at its failure."""

import math
from pathlib import Path

from vcd.gtkw import GTKWColor, GTKWSave

from paircoder_rtl.debug.explain import Explanation

_PIXELS = 700


def write_view(vcd: Path, explanation: Explanation) -> Path | None:
    """Write `<name>.gtkw` beside `vcd`, with the cycle table's signals. None if there is no table."""
    if (account := explanation.account) is None:
        return None
    path = vcd.with_suffix(".gtkw")
    with path.open("w", encoding="utf-8") as file:
        view = GTKWSave(file)
        # With both names GTKWave finds the waveform after the folder has been moved.
        view.dumpfile(str(vcd))
        view.savefile(str(path.absolute()))
        view.timestart(account.first_time)
        view.size(1200, 700)
        # GTKWave draws 2 ** -zoom time steps in every 200 pixels.
        steps_in_view = max(account.time - account.first_time, 1) * 1.25
        view.zoom_markers(-math.log2(steps_in_view * 200 / _PIXELS), account.time)
        for name in account.traces:
            failing = account.table and account.table.columns[-1].role and name == account.traces[-1]
            view.trace(name, color=GTKWColor.red if failing else None)
    return path
