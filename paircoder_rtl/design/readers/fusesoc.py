"""FuseSoC cores, resolved by FuseSoC itself. Nothing is downloaded and no generator is run."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from paircoder_rtl.design.files import read_source
from paircoder_rtl.design.model import Design, Parameters, Testbench
from paircoder_rtl.design.outline import outline_of
from paircoder_rtl.design.readers.filelist import Arguments
from paircoder_rtl.design.readers.project import Project, existing, joined
from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.toolchain.remedies import extra_line

_DESIGN_TARGETS = ("lint", "synth", "default")
_SIMULATORS = ("icarus", "verilator", "modelsim", "questa", "xsim", "vcs", "xcelium", "rivierapro")


class Cores:
    """The cores under a folder, and those of the libraries that FuseSoC is set up with."""

    def __init__(self, root: Path) -> None:
        try:
            from fusesoc.config import Config
            from fusesoc.coremanager import CoreManager
            from fusesoc.librarymanager import Library
        except ImportError as error:
            raise UnavailableError(
                f".core files are not read without the [fusesoc] extra. To install: {extra_line('fusesoc')}"
            ) from error
        # Its warnings are about every core that it meets; those that matter are raised below.
        logging.getLogger("fusesoc").addHandler(logging.NullHandler())
        self._root = root
        own = root / "fusesoc.conf"
        config = Config(str(own) if own.is_file() else None)
        self._manager = CoreManager(config)
        for library in (*config.libraries, Library("repository", str(root))):
            if Path(library.location).is_dir():
                self._manager.add_library(library, config.ignored_dirs)

    def read(self, path: Path, target: str | None = None) -> Project:
        """One target as the design, and the core's simulation targets as its tests."""
        core = self._core(path)
        targets = core.get_data({}).targets
        if target is None:
            usual = [name for name in _DESIGN_TARGETS if name in targets]
            target = next(
                (name for name in usual if targets[name].toplevel), usual[-1] if usual else "default"
            )
        if target not in targets:
            raise InputError(f"{path} has no target '{target}'; it has {', '.join(targets) or 'none'}")
        project = self._target(core, target, path)
        tests, left_out, read = [], [], list(project.read)
        for name in targets:
            if name in (target, *_DESIGN_TARGETS):
                continue
            tool, flow = _tool(core, name), targets[name].flow
            if flow not in (None, "", "sim") or tool not in (None, *_SIMULATORS):
                left_out.append(f"target {name} of {path.name} is not run: it is for {tool or flow}")
                continue
            try:
                simulated = self._target(core, name, path)
            except UnavailableError as error:
                left_out.append(str(error))
                read += [joined(path.parent, file["name"]) for file in core.get_files(_flags(core, name))]
                continue
            if bench := _bench(simulated.design, project.design):
                tests.append(bench)
            else:
                left_out.append(f"target {name} of {path.name} is not run: it has no Verilog bench")
        return replace(project, tests=tuple(tests), left_out=tuple(left_out), read=tuple(read))

    def _core(self, path: Path) -> Any:
        for core in self._manager.get_cores().values():
            if joined(Path(), core.core_file) == path:
                return core
        reasons = [reason for file, reason in self._manager.parse_errors if joined(Path(), file) == path]
        reason = reasons[0] if reasons else "it must start with 'CAPI=2:' and have a name of its own"
        raise InputError(f"FuseSoC cannot read {path}: {reason.strip()}")

    def _target(self, top_core: Any, target: str, path: Path) -> Project:
        from fusesoc.coremanager import DependencyError

        flags = _flags(top_core, target)
        what = f"target {target} of {path.name}"
        entries: list[tuple[Path, dict[str, Any]]] = []
        settings: dict[str, Any] = {}
        try:
            cores = self._manager.get_depends(top_core.name, flags)
            for core in cores:
                own = flags | {"is_toplevel": core.name == top_core.name}
                if core.get_ttptttg(own):
                    raise UnavailableError(f"{what} is not read: it runs a generator")
                if core.provider and core.cache_status() != "downloaded":
                    raise UnavailableError(f"{what} is not read: run `fusesoc fetch {core.name}` first")
                entries += [(Path(core.files_root), entry) for entry in core.get_files(own)]
                settings |= core.get_parameters(own, settings)
            top = top_core.get_toplevel(flags) if top_core.get_target(flags).toplevel else ""
        except DependencyError as error:
            known = {core.name.name for core in self._manager.get_cores().values()}
            wanted = [str(name) for name in top_core.get_depends(flags) if name.name not in known]
            missing = ", ".join(wanted) or "a core that it depends on"
            raise UnavailableError(f"{what} is not read: no FuseSoC library here holds {missing}") from error
        except (SyntaxError, RuntimeError, ValueError) as error:
            raise InputError(f"FuseSoC cannot read {path}: {error}") from error

        files, includes, data, waivers = [], [], [], []
        for folder, entry in entries:
            kind = entry.get("file_type", "").lower()
            if kind.startswith("vhdl"):
                raise UnavailableError(f"{what} is not read: it holds VHDL")
            if entry.get("is_include_file"):
                includes.append(joined(folder, entry.get("include_path") or Path(entry["name"]).parent))
            elif kind.startswith(("verilogsource", "systemverilogsource")):
                files.append(existing(folder, entry["name"], path))
            elif kind == "vlt":
                waivers.append(existing(folder, entry["name"], path))
            elif entry.get("copyto"):
                data.append(existing(folder, entry["name"], path))
        defines, parameters = _values(settings)
        arguments = Arguments(self._root)
        arguments.take(_arguments(top_core, flags), path.parent, path)
        design = Design(
            tuple(dict.fromkeys(files)),
            top.split()[0] if top.strip() else None,
            tuple(dict.fromkeys(includes)),
            arguments.defines | defines,
            parameters,
            tuple(data),
            self._root,
        )
        read = tuple(joined(Path(), core.core_file) for core in cores)
        return Project(design, waiver_files=tuple(waivers), read=read)


def _flags(core: Any, target: str) -> dict[str, Any]:
    """Cores offer their lint waivers to Verilator only."""
    tool = _tool(core, target) or "verilator"
    return {**core.get_flags(target), "tool": tool, "target": target, "is_toplevel": True}


def _tool(core: Any, target: str) -> str | None:
    """A target names it in `default_tool`, or among its `flow_options`."""
    tool: str | None = core.get_flow_options({"target": target, "is_toplevel": True}).get("tool")
    return tool or core.get_flags(target).get("tool")


def _arguments(core: Any, flags: dict[str, Any]) -> list[str]:
    """Those of `iverilog_options`, `verilator_options` and their like that define macros."""
    options = core.get_tool_options(flags) | core.get_flow_options(flags)
    given = [word for key, words in options.items() if key.endswith("_options") for word in words or ()]
    return [word for word in " ".join(map(str, given)).split() if word.startswith(("-D", "+define+"))]


def _values(settings: dict[str, Any]) -> tuple[dict[str, str], Parameters]:
    defines: dict[str, str] = {}
    parameters: Parameters = {}
    for name, setting in settings.items():
        value = setting.get("default")
        if value is None:
            continue
        spelled = f'"{value}"' if isinstance(value, str) else int(value) if isinstance(value, bool) else value
        if setting["paramtype"] == "vlogparam":
            parameters[name] = spelled
        elif setting["paramtype"] == "vlogdefine" and value is not False:
            defines[name] = value if isinstance(value, str) else str(spelled)
    return defines, parameters


def _bench(simulated: Design, design: Design) -> Testbench | None:
    """A top with ports is driven from outside, by C++ or Python, so it is no bench."""
    extra = [path for path in simulated.files if path not in design.files]
    for path in extra:
        if any(
            unit.name == simulated.top and not unit.has_ports for unit in outline_of(read_source(path)).units
        ):
            return Testbench(
                path,
                sources=tuple(other for other in extra if other != path),
                top=simulated.top,
                parameter_sets=(simulated.parameters,) if simulated.parameters else (),
                includes=simulated.includes + tuple(dict.fromkeys(file.parent for file in simulated.data)),
                defines=simulated.defines,
            )
    return None
