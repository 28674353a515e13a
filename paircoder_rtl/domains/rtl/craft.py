"""What the loop may ask about Verilog as text."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from paircoder_rtl.design.outline import outline_of
from paircoder_rtl.design.sections import one_file_each
from paircoder_rtl.domains.rtl import assembly, cocotb_text, rules
from paircoder_rtl.domains.rtl.context import Context
from paircoder_rtl.domains.rtl.demands import demands
from paircoder_rtl.pair.craft import Craft, Demand
from paircoder_rtl.pair.replies import MalformedReplyError
from paircoder_rtl.verdict import Verdict


@dataclass(frozen=True)
class RtlCraft(Craft):
    spec: str
    top: str | None = None
    given: Mapping[str, str] = field(default_factory=dict)
    editing: bool = False
    root: Path | None = None
    """Where the user's files are."""
    context: Context | None = None

    def assembled(self, reply: str, files: Mapping[str, str]) -> dict[str, str] | None:
        if not self.editing:
            return assembly.bundled(reply, files, self.top, self.spec)
        after = assembly.patched(reply, files, self.given)
        for name in (after or {}).keys() - files.keys():
            if self.root and not is_free(self.root, name):
                raise MalformedReplyError(f"{name} exists, and is not yours to change. Take another name.")
        return after

    def tidied(self, files: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
        quiet, calls = rules.without_printing(files, self.given)
        note = f"Taken out of the design, since it is not hardware: {', '.join(calls)}."
        return quiet, [note] * bool(calls)

    def own(self, files: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
        if self.context is None:
            return dict(files), []
        ours = {unit.name for text in self.given.values() for unit in outline_of(text).units}
        # The spec may ask for a new version of a module that the project has.
        return self.context.without_copies(files, {*ours, self.top or Path(next(iter(files))).stem})

    def built_on(self, files: Mapping[str, str]) -> list[Path]:
        return list(self.context.needs(files).design.reused) if self.context and files else []

    def by_part(self, files: Mapping[str, str]) -> dict[str, str]:
        parts = [] if self.editing else [one_file_each(name, text) for name, text in files.items()]
        return {f"rtl/{name}": text for part in parts for name, text in part.items()}

    def examples(self, test: str) -> list[str]:
        return cocotb_text.examples(test)

    def cases(self, test: str) -> list[str]:
        return cocotb_text.cases(test)

    def carried(self, old: str, new: str, retired: Collection[str]) -> tuple[str, list[str]]:
        return cocotb_text.carried(old, new, retired)

    def demands(self, verdict: Verdict) -> list[Demand]:
        return list(demands(verdict))


def is_free(root: Path, name: str) -> bool:
    """Whether a new file may go there, without replacing one or leaving the project through a link."""
    path = root / name
    is_taken = path.exists() or path.is_symlink() or any(map(Path.is_file, path.parents))
    return not is_taken and path.resolve().is_relative_to(root.resolve())
