"""A self-contained copy of a test: its file, the modules that it imports and the data that it names."""

import ast
import re
import sys
import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path

from paircoder_rtl.design.files import read_data, read_source
from paircoder_rtl.design.model import Design, Parameters, Testbench
from paircoder_rtl.design.sources import Sources, stage
from paircoder_rtl.design.values import checked_parameters
from paircoder_rtl.design.vectors import data_of
from paircoder_rtl.errors import InputError
from paircoder_rtl.verdict import Finding

MOST_PARAMETER_SETS = 32
_ONLY_DRIVE = sys.stdlib_module_names - {"unittest"} | {"cocotb"}


@dataclass
class StagedTest:
    test: Testbench
    sources: Sources
    """The design, the Verilog that only this test adds, and the test's Python and data."""
    origin: str
    module: str = ""
    """The name under which cocotb imports it."""
    parameter_sets: list[Parameters] = field(default_factory=list)
    may_check: bool = False
    """False where no line of it could ever fail."""
    problem: Finding | None = None
    """Why it cannot run at all."""
    trees: dict[str, ast.Module] = field(default_factory=dict, repr=False)
    """Of the test and of the user's modules that it imports."""
    left_out: list[str] = field(default_factory=list)
    """Where the design has assertions that no simulator takes, which were cut from `sources`."""

    @property
    def name(self) -> str:
        return self.test.path.name

    def finding(self, rule: str, message: str, line: int | None = None, staged: str | None = None) -> Finding:
        file = self.sources.origins.get(staged or "", self.origin)
        return Finding(rule=rule, blame="test", message=message, file=file, line=line, test=self.name)


def stage_test(test: Testbench, design: Design, *, confined: bool = False) -> StagedTest:
    if test.path.suffix.lower() not in (".py", ".v", ".sv"):
        raise InputError(f"{test.path} is neither a cocotb test (.py) nor a Verilog bench (.v, .sv).")
    whole = replace(
        design,
        files=(*design.files, *test.sources, *(() if test.is_cocotb else (test.path,))),
        includes=(*design.includes, *test.includes),
        timescale=test.timescale or design.timescale,
        defines={**({"COCOTB_SIM": "1"} if test.is_cocotb else {}), **design.defines, **test.defines},
    )
    staged = StagedTest(test, stage(whole, confined=confined), design.shown(test.path))
    declared: object = list(test.parameter_sets)
    if test.is_cocotb:
        stem = re.sub(r"\W", "_", test.path.stem, flags=re.ASCII)
        # `test.py` or `random.py` would lose to the standard library's module, or shadow it.
        staged.module = (
            stem if stem.isidentifier() and stem not in {*_ONLY_DRIVE, "test"} else f"cocotb_{stem}"
        )
        tree = _stage_python(staged, test.path, f"{staged.module}.py", design)
        declared = declared or (_declared_sets(staged, tree) if tree else [])
    if not test.generated:
        _stage_data(staged, design)
    try:
        staged.parameter_sets = _parameter_sets(declared, design.parameters, test.own_values)
    except InputError as error:
        staged.problem = staged.finding("test-parameters", str(error))
    return staged


def _parameter_sets(declared: object, overrides: Parameters, own: tuple[str, ...]) -> list[Parameters]:
    sets = [declared] if isinstance(declared, dict) else declared
    if not isinstance(sets, list | tuple) or not all(isinstance(values, dict) for values in sets):
        raise InputError('PARAMETERS must be a list of dictionaries, such as [{"WIDTH": 4}, {"WIDTH": 9}].')
    if len(sets) > MOST_PARAMETER_SETS:
        raise InputError(f"a test may run at no more than {MOST_PARAMETER_SETS} parameter sets.")
    merged = [
        checked_parameters(values | overrides | {name: values[name] for name in own if name in values})
        for values in sets or [{}]
    ]
    return [values for index, values in enumerate(merged) if values not in merged[:index]]


def _declared_sets(staged: StagedTest, tree: ast.Module) -> object:
    declared: object = []
    for statement in tree.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            if any(isinstance(target, ast.Name) and target.id == "PARAMETERS" for target in targets):
                try:
                    declared = ast.literal_eval(statement.value)
                except (ValueError, TypeError):
                    message = "PARAMETERS is read before the test runs, so it must hold only literal values."
                    staged.problem = staged.finding("test-parameters", message, statement.lineno)
    return declared


def _stage_python(staged: StagedTest, path: Path, name: str, design: Design) -> ast.Module | None:
    text = read_source(path)
    staged.sources.files[name] = text.encode()
    staged.sources.origins[name] = design.shown(path)
    staged.sources.inputs.append(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, RecursionError, MemoryError) as error:
        if name == f"{staged.module}.py":
            message = f"the test is not valid Python: {getattr(error, 'msg', 'it is nested too deeply')}"
            staged.problem = staged.finding("test-broken", message, getattr(error, "lineno", None))
        return None
    staged.trees[name] = tree
    for node in ast.walk(tree):
        staged.may_check |= isinstance(node, ast.Assert | ast.Raise)
        if isinstance(node, ast.Import | ast.ImportFrom):
            for module in _imported(node, name):
                if not _stage_module(staged, module, design) and module.split("/")[0] not in _ONLY_DRIVE:
                    staged.may_check = True
        elif isinstance(node, ast.Name | ast.Attribute):
            staged.may_check |= (node.id if isinstance(node, ast.Name) else node.attr) == "with_timeout"
    return tree


def _imported(node: ast.Import | ast.ImportFrom, importer: str) -> list[str]:
    """Every module that the statement might load, as a path without its suffix."""
    if isinstance(node, ast.Import):
        dotted = [alias.name.split(".") for alias in node.names]
    else:
        package = importer.split("/")[: -node.level] if node.level else []
        dotted = [
            [*package, *filter(None, (node.module or "").split(".")), alias.name] for alias in node.names
        ]
    return ["/".join(parts[:length]) for parts in dotted for length in range(1, len(parts) + 1)]


def _stage_module(staged: StagedTest, module: str, design: Design) -> bool:
    """Whether the import is of the user's own code. A generated test has none."""
    folders = () if staged.test.generated else (staged.test.path.parent, *staged.test.python_path)
    for folder in folders:
        for name in (f"{module}.py", f"{module}/__init__.py"):
            if (folder / name).is_file() and name not in staged.sources.files:
                _stage_python(staged, folder / name, name, design)
    package = module.split("/")[0]
    return any((folder / package).is_dir() or (folder / f"{package}.py").is_file() for folder in folders)


def _stage_data(staged: StagedTest, design: Design) -> None:
    sources = staged.sources
    data = data_of(staged.trees.values(), staged.test.path.parent, design.data)
    for name, path in data.files.items():
        if name not in sources.files:
            sources.files[name] = read_data(path)
            sources.inputs.append(path)
    if data.left_out:
        path, reason = data.left_out
        message = f"the test lists files such as {design.shown(path)}, and would not see them: {reason}"
        staged.problem = staged.problem or staged.finding("missing-file", message)
        # So that neither the cache nor a remote worker passes the test without them.
        sources.files["_left_out"] = message.encode()
        sources.inputs.append(path)
