"""A Makefile that runs a test on the user's own files under stock cocotb."""

import os
import re
import shlex
import shutil
import sysconfig
from collections.abc import Iterable, Sequence
from pathlib import Path

from paircoder_rtl.design.model import Design, Parameters
from paircoder_rtl.design.sources import HDL_SUFFIXES, stage
from paircoder_rtl.design.values import literal
from paircoder_rtl.toolchain import programs

NAME = "Makefile"
# A prerequisite of make cannot hold a space.
_SIMPLE = r"[\w./+-]+"
_TEXT = """\
# make           runs the test
# make SET=2     at the second set of parameter values, of {count}
# make every     at each of them
SIM ?= {simulator}
SET ?= 1
TOPLEVEL_LANG = verilog
COCOTB_TOPLEVEL = {top}
COCOTB_TEST_MODULES = {module}
COCOTB_RANDOM_SEED ?= {seed}
COCOTB_HDL_TIMEUNIT = {unit}
COCOTB_HDL_TIMEPRECISION = {precision}

{sources}
COMPILE_ARGS += {reading}
ifeq ($(SIM),verilator)
COMPILE_ARGS += --timing -Wno-fatal
OVERRIDE = -G
else
OVERRIDE = -P$(COCOTB_TOPLEVEL).
{icarus}endif
{sets}
COMPILE_ARGS += $(VALUES_$(SET))

# make sees no change of a header or a parameter, so the design is compiled each time.
CUSTOM_COMPILE_DEPS += always
include $(shell cocotb-config --makefiles)/Makefile.sim

.PHONY: always every
every:
\tfor set in {numbers}; do $(MAKE) SET=$$set || exit; done
"""


def stock_files(
    design: Design, folder: Path, test: str, sets: Sequence[Parameters], simulator: str, seed: int
) -> dict[str, bytes]:
    """By name in `folder`: the Makefile, and the data that the design reads from the current folder."""
    staged = stage(design)

    def relative(paths: Iterable[Path]) -> list[str]:
        return list(dict.fromkeys(os.path.relpath(path.resolve(), folder.resolve()) for path in paths))

    files = relative(design.files)
    code = [path for path in staged.inputs if path.suffix.lower() in HDL_SUFFIXES]
    includes = relative([*design.includes, *(path.parent for path in code), design.root])
    defines = {"COCOTB_SIM": "1", **design.defines}
    unit, _, precision = "".join((design.timescale or "1ns/1ps").split()).partition("/")
    is_simple = all(re.fullmatch(_SIMPLE, name) for name in files)
    text = _TEXT.format(
        count=len(sets),
        simulator=simulator,
        top=_words([design.top or ""]),
        module=Path(test).stem,
        seed=seed,
        icarus=_our_icarus(),
        unit=unit,
        precision=precision,
        sources=f"{'VERILOG_SOURCES =' if is_simple else 'QUOTED_SOURCES ='} {_words(files)}",
        reading=_words([*(f"-I{name}" for name in includes), *(f"-D{n}={v}" for n, v in defines.items())])
        + " $(QUOTED_SOURCES)" * (not is_simple),
        sets="\n".join(
            f"VALUES_{number} ="
            + "".join(f" $(OVERRIDE){_words([f'{name}={literal(value)}'])}" for name, value in values.items())
            for number, values in enumerate(sets, 1)
        ),
        numbers=" ".join(map(str, range(1, len(sets) + 1))),
    )
    read = {path.name for path in staged.inputs if path not in code}
    data = {name: content for name, content in staged.files.items() if Path(name).name in read}
    return {**data, NAME: text.encode(errors="surrogateescape")}


def shell_line(folder: Path) -> str:
    """Runs the Makefile from this shell, which may not have our Python's programs on its PATH."""
    make = shlex.join(["make", "-C", str(folder)])
    scripts = sysconfig.get_path("scripts")
    is_ours = Path(shutil.which("cocotb-config") or "").parent == Path(scripts)
    return make if is_ours else f'PATH={shlex.quote(scripts)}:"$PATH" {make}'


def _our_icarus() -> str:
    """Most users have only the one that we installed, which is not on PATH."""
    icarus = programs.locate("iverilog")
    if icarus is None or icarus.origin == "PATH" or not re.fullmatch(_SIMPLE, str(icarus.path)):
        return ""
    folder = re.sub(f"^{re.escape(str(Path.home()))}/", "$(HOME)/", str(icarus.path.parent))
    return f"ifneq ($(wildcard {folder}),)\nICARUS_BIN_DIR ?= {folder}\nendif\n"


def _words(words: Iterable[str]) -> str:
    """For the shell, by way of make."""
    return shlex.join(words).replace("$", "$$").replace("#", "\\#").replace("\n", " ")
