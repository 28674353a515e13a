"""apio.ini: every Verilog file under its folder is the design, except the `*_tb` benches."""

import configparser
from pathlib import Path

from paircoder_rtl.design.files import read_source
from paircoder_rtl.design.model import Design, Testbench
from paircoder_rtl.design.readers.project import SOURCE_SUFFIXES, Project, existing
from paircoder_rtl.errors import InputError


def read_apio(path: Path, root: Path, environment: str | None = None) -> Project:
    options, others = _options(path, environment)
    folder = path.parent
    found = [
        file
        for file in sorted(folder.rglob("*"))
        if not any(part.startswith((".", "_build")) for part in file.relative_to(folder).parts)
        and file.is_file()
    ]
    verilog = [file for file in found if file.suffix.lower() in SOURCE_SUFFIXES]
    benches = [file for file in verilog if file.stem.lower().endswith("_tb")]
    files = tuple(file for file in verilog if file not in benches)
    if not files:
        raise InputError(f"there is no Verilog file in the folder of {path}")
    pairs = (line.strip().partition("=") for line in options.get("defines", "").splitlines() if line.strip())
    defines = {name.strip(): text.strip() if equals else "1" for name, equals, text in pairs}
    if named := options.get("constraint-file"):
        pinouts = [existing(folder, named, path)]
    else:
        pinouts = [file for file in found if file.parent == folder]
    pinouts = [file for file in pinouts if file.suffix.lower() in (".pcf", ".lpf", ".cst")]
    top = options.get("top-module", "").strip("\"'") or None
    return Project(
        Design(files, top, includes=(folder,), defines=defines, root=root),
        # `apio test` defines APIO_SIM as 0. Benches written for older releases name their dump by VCD_OUTPUT.
        tests=tuple(Testbench(bench, defines={"APIO_SIM": "0", "VCD_OUTPUT": "dump"}) for bench in benches),
        board=options.get("board"),
        constraints=pinouts[0] if len(pinouts) == 1 else None,
        read=(path,),
        left_out=tuple(
            f"environment {name} of {path.name} is not checked: give it a target with project_target"
            for name in others
            if not environment
        ),
    )


def _options(path: Path, environment: str | None) -> tuple[dict[str, str], list[str]]:
    """Those of one environment, and the names of the others."""
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=(";", "#"))
    try:
        parser.read_string(read_source(path), source=str(path))
    except configparser.Error as error:
        raise InputError(f"{path} is not a valid INI file: {error}") from error
    sections = {name.lower(): dict(parser[name]) for name in parser.sections()}
    environments = {
        name[4:] or "default": table for name, table in sections.items() if name[:4] in ("env", "env:")
    }
    if not environments:
        raise InputError(f"{path} has no [env:NAME] section")
    chosen = environment or sections.get("apio", {}).get("default-env") or next(iter(environments))
    if chosen.lower() not in environments:
        raise InputError(f"{path} has no environment '{chosen}'; it has {', '.join(environments)}")
    options = sections.get("common", {}) | environments.pop(chosen.lower())
    return options, list(environments)
