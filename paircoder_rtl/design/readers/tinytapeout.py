"""Tiny Tapeout's info.yaml, with the `tb` wrapper and cocotb test in its test folder."""

import re
from dataclasses import replace
from pathlib import Path

from paircoder_rtl.design.files import read_source
from paircoder_rtl.design.model import Design, Testbench
from paircoder_rtl.design.readers.makefile import is_cocotb_makefile, read_makefile
from paircoder_rtl.design.readers.project import Project, existing
from paircoder_rtl.errors import InputError


def is_tiny_tapeout(text: str) -> bool:
    return bool(re.search(r"(?m)^\s+source_files\s*:", text))


def read_tiny_tapeout(path: Path, root: Path) -> Project:
    import yaml

    try:
        document = yaml.safe_load(read_source(path))
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error
    table = document.get("project") if isinstance(document, dict) else None
    top, names = (
        (table.get("top_module"), table.get("source_files")) if isinstance(table, dict) else (None, None)
    )
    if not (top and isinstance(top, str) and names and isinstance(names, list)):
        raise InputError(f"{path} needs project.top_module and a list under project.source_files")
    source = path.parent / "src"
    files = tuple(existing(source, str(name), path) for name in names)
    project = Project(Design(files, top, includes=(source,), root=root), read=(path,))

    # The first shuttles kept the test in src.
    for folder in (path.parent / "test", source):
        if (folder / "Makefile").is_file() and is_cocotb_makefile(read_source(folder / "Makefile")):
            made = read_makefile(folder / "Makefile", root)
            tests = made.tests_beside(project.design)
            return replace(project, tests=tests, simulator=made.simulator, read=(path, *made.read))
        if (folder / "test.py").is_file() and (folder / "tb.v").is_file():
            return replace(project, tests=(Testbench(folder / "test.py", (folder / "tb.v",), "tb"),))
    return project
