"""From a command's options to what the oracle takes."""

from collections.abc import Sequence
from pathlib import Path

from paircoder_rtl.design.model import Design
from paircoder_rtl.options import DesignOptions


def design_from(files: Sequence[Path], options: DesignOptions) -> Design:
    design = Design(tuple(files), **{name: getattr(options, name) for name in DesignOptions.declared()})
    if any(path.suffix.lower() == ".f" for path in design.files):
        from paircoder_rtl.design.readers.filelist import expand_lists

        return expand_lists(design)
    return design
