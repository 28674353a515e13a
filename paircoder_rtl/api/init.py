"""`init`: write a first paircoder.toml."""

from pathlib import Path

from paircoder_rtl.config import FILE_NAME, Config
from paircoder_rtl.errors import InputError
from paircoder_rtl.gating import git, starter
from paircoder_rtl.gating.discover import make_plan
from paircoder_rtl.gating.origin import installed_action
from paircoder_rtl.gating.repository import Repository
from paircoder_rtl.option_kinds import PathLike
from paircoder_rtl.verdict import Status, Versioned


class InitResult(Versioned):
    status: Status
    written: list[Path]
    targets: list[str]
    notes: list[str]


def init(
    path: PathLike = ".", *, workflow: bool = False, action: str | None = None, force: bool = False
) -> InitResult:
    """Find the designs and tests in a folder, and write them to its paircoder.toml.

    `workflow` adds a GitHub workflow that uses `action`. No file is replaced without `force`.
    """
    root = Path(path).resolve()
    if not root.is_dir():
        raise InputError(f"{path} is not a folder. Give the repository's folder.")
    texts: dict[Path, str] = {}
    notes: list[str] = []
    if workflow or action:
        if not (action := action or installed_action()):
            notes.append(starter.NO_ORIGIN)
        inside = Path(git.prefix(root))
        top = root.parents[len(inside.parts) - 1] if inside.parts else root
        texts[top / ".github/workflows/paircoder.yml"] = starter.workflow(action, inside.as_posix())

    targets: list[str] = []
    if force or not texts or not (root / FILE_NAME).exists():
        plan = make_plan(Repository(root), Config())
        targets = list(plan.tables)
        notes += [*plan.notes, *plan.unusable.values()]
        if not targets:
            notes = [*plan.unusable.values(), f"Found no Verilog design in {root}, so nothing was written."]
            return InitResult(status="inconclusive", written=[], targets=[], notes=notes)
        texts = {root / FILE_NAME: starter.configuration(plan), **texts}

    for file in texts:
        if file.exists() and not force:
            raise InputError(f"{file} exists already. Edit it, or pass --force to replace it.")
    for file, text in texts.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8", errors="replace")
    return InitResult(status="pass", written=list(texts), targets=targets, notes=notes)
