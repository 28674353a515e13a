"""cocotb Makefiles. GNU make works out the variables, in the sandbox, against an empty Makefile.sim."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

from paircoder_rtl.design.files import read_source
from paircoder_rtl.design.model import Testbench
from paircoder_rtl.design.readers.filelist import Arguments
from paircoder_rtl.design.readers.project import Project, joined
from paircoder_rtl.errors import InputError
from paircoder_rtl.toolchain import programs, sandbox
from paircoder_rtl.toolchain.catalog import ProgramSpec
from paircoder_rtl.toolchain.scratch import temporary_folder

MAKE = ProgramSpec("make", "reads cocotb Makefiles", minimum="3.81", package="make=4.4.1")

_VARIABLES = {
    "sources": "$(VERILOG_SOURCES) $(VHDL_SOURCES)",
    "arguments": "$(COMPILE_ARGS) $(EXTRA_ARGS) $(addprefix -I,$(VERILOG_INCLUDE_DIRS))",
    "top": "$(or $(COCOTB_TOPLEVEL),$(TOPLEVEL))",
    "modules": "$(or $(COCOTB_TEST_MODULES),$(MODULE))",
    "cases": "$(or $(COCOTB_TESTCASE),$(TESTCASE))",
    "filter": "$(COCOTB_TEST_FILTER)",
    "plusargs": "$(COCOTB_PLUSARGS) $(PLUSARGS) $(SIM_ARGS)",
    "python_path": "$(PYTHONPATH)",
    "timescale": "$(or $(COCOTB_HDL_TIMEUNIT),1ns)/$(or $(COCOTB_HDL_TIMEPRECISION),1ps)",
    "simulator": "$(SIM)",
    "assigned": "$(foreach v,$(.VARIABLES),$(if $(filter file override,$(origin $v)),$v))",
}
_NOT_FOR_THE_TEST = re.compile(
    r"MAKE\w*|MFLAGS|SHELL|(PYTHON|LD_LIBRARY_)?PATH|(COCOTB|GPI|PYGPI)_(?!RESOLVE_X)\w+"
)


def is_cocotb_makefile(text: str) -> bool:
    text = re.sub(r"#.*", "", text)
    return bool(
        re.search(r"TOPLEVEL\s*[:?]*=", text) and re.search(r"Makefile\.sim|\bMODULE\b|COCOTB_", text)
    )


def included_by(text: str) -> list[str]:
    """The names, without their folders, of the makefiles that this one includes."""
    lines = re.findall(r"(?m)^ *[-s]?include[ \t]+([^#\n]*)", text)
    return [word.rpartition("/")[2] for line in lines for word in line.split()]


def read_makefile(path: Path, root: Path) -> Project:
    values, exported = _evaluate(path, root)
    folder = path.parent
    arguments = Arguments(root, top=values["top"].strip() or None, timescale=values["timescale"])
    arguments.take(_split(f"{values['sources']} {values['arguments']}", path), folder, path)
    design = arguments.design()
    modules = re.findall(r"[\w.-]+", values["modules"])
    if not (design.files and design.top and modules):
        raise InputError(f"{path} must set VERILOG_SOURCES, COCOTB_TOPLEVEL and COCOTB_TEST_MODULES")
    python_path = [joined(folder, name) for name in values["python_path"].strip().split(":") if name]
    folders = tuple(place for place in dict.fromkeys([folder, *python_path]) if place.is_dir())
    selection = {"COCOTB_TESTCASE": values["cases"].strip(), "COCOTB_TEST_FILTER": values["filter"].strip()}
    test = Testbench(
        path,
        top=design.top,
        environment=exported | {name: value for name, value in selection.items() if value},
        python_path=folders,
        plusargs=tuple(word for word in _split(values["plusargs"], path) if word.startswith("+")),
    )
    return Project(
        design,
        tests=tuple(replace(test, path=_module_file(module, folders, path)) for module in modules),
        simulator="verilator" if values["simulator"].strip().lower() == "verilator" else None,
        waiver_files=tuple(arguments.waiver_files),
        read=(path, *arguments.read),
    )


def _evaluate(path: Path, root: Path) -> tuple[dict[str, str], dict[str, str]]:
    """The values of `_VARIABLES`, and what the Makefile exports to the test."""
    with temporary_folder() as work:
        scratch = str(work)
        for name in ("Makefile.sim", "Makefile.inc"):
            (work / name).touch()
        (work / "cocotb-config").write_text(f"#!/bin/sh\necho {shlex.quote(scratch)}\n")
        (work / "cocotb-config").chmod(0o755)
        # A copy, because make takes a BOM or a carriage return for part of a name.
        text = read_source(path).replace("$(MAKEFILE_LIST)", path.name)
        text = re.sub(r"\$\(shell .*cocotb_tools\.config --makefiles\)", scratch, text)
        probe = "".join(f"\t$(info @{name}={value})\n" for name, value in _VARIABLES.items())
        (work / path.name).write_text(f"{text}\n\npaircoder-probe:\n{probe}\t@env\n", encoding="utf-8")
        make = programs.require(MAKE)
        outcome = sandbox.run(
            [make, "-s", "-C", path.parent, "-f", work / path.name, "PWD=.", "CURDIR=.", "paircoder-probe"],
            work,
            readable=(root, path.parent),
            env={"PATH": f"{scratch}:/usr/bin:/bin"},
            limits=sandbox.Limits(seconds=60),
        )
    if not outcome.ok:
        reason = outcome.output.replace(scratch, str(path.parent)).strip()[-400:] or "it did not finish"
        raise InputError(f"make cannot read {path}: {reason}")
    values = dict.fromkeys(_VARIABLES, "") | dict(re.findall(r"(?m)^@(\w+)=(.*)$", outcome.output))
    assigned = {name for name in values["assigned"].split() if not _NOT_FOR_THE_TEST.fullmatch(name)}
    exported = {
        name: value for name, value in re.findall(r"(?m)^(\w+)=(.*)$", outcome.output) if name in assigned
    }
    return values, dict(sorted(exported.items()))


def _split(text: str, path: Path) -> list[str]:
    """Into words as the shell would, but keeping whole a space in the name of a folder above the Makefile."""
    for folder in path.parents:
        text = text.replace(str(folder), str(folder).replace(" ", "\0"))
    try:
        return [word.replace("\0", " ") for word in shlex.split(text)]
    except ValueError as error:
        raise InputError(f"{path}: a quote is left open in {text.strip()[:200]}") from error


def _module_file(module: str, folders: tuple[Path, ...], makefile: Path) -> Path:
    name = f"{module.replace('.', '/')}.py"
    for folder in folders:
        if (folder / name).is_file():
            return folder / name
    raise InputError(
        f"{makefile} names the test module {module}, but {name} is not beside it or on its PYTHONPATH"
    )
