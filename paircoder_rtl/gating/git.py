"""Questions for git. Nothing here writes to the working tree, the index or the repository."""

import os
import subprocess
from pathlib import Path

from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.toolchain.scratch import temporary_folder

# A hook inherits these, and they would point our commands at the commit that is being made.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
_DEEPEN = (
    "This is a shallow clone. Fetch the history with `git fetch --unshallow`; in GitHub Actions give "
    "actions/checkout `fetch-depth: 0`, and in GitLab set `GIT_DEPTH: 0`."
)


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}


def _run(folder: Path, *arguments: str, **variables: str) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env={**environment(), "GIT_OPTIONAL_LOCKS": "0", **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except FileNotFoundError as error:
        raise UnavailableError("git is not on PATH: install it") from error


def _ask(folder: Path, *arguments: str) -> str | None:
    try:
        done = _run(folder, *arguments)
    except UnavailableError:
        return None
    return os.fsdecode(done.stdout).removesuffix("\n") if done.returncode == 0 else None


def prefix(folder: Path) -> str:
    """The folder's path inside its repository, ending in a slash; empty at the top or outside one."""
    return _ask(folder, "rev-parse", "--show-prefix") or ""


def published(clone: Path, commit: str) -> tuple[str, str] | None:
    """The address that a clone came from, and the newest ancestor of `commit` that is known to be there."""
    if not (clone / ".git").exists():
        return None
    url = _ask(clone, "config", "--get", "remote.origin.url")
    branches = (_ask(clone, "for-each-ref", "--format=%(objectname)", "refs/remotes/origin") or "").split()
    shared = _ask(clone, "merge-base", commit, *branches) if branches else None
    return (url, shared) if url and shared else None


def ignored(folder: Path) -> set[Path]:
    """The untracked files and folders below `folder` that git is told to ignore."""
    if _ask(folder, "check-ignore", ".") is not None:
        return set()
    names = _ask(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory") or ""
    return {folder / name for name in names.split("\0") if name}


def merge_base(folder: Path, reference: str) -> str:
    """Where this branch left `reference`, so that the work of others does not count as our change."""
    inside = _run(folder, "rev-parse", "--is-shallow-repository")
    if inside.returncode:
        raise InputError(f"--base needs a git repository at {folder}: {os.fsdecode(inside.stderr).strip()}")
    shallow = inside.stdout.strip() == b"true"
    commit = _ask(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{reference}^{{commit}}")
    if not commit:
        remedy = _DEEPEN if shallow else "Check its name, or fetch it; a CI clone often has only origin/NAME."
        raise InputError(f"--base {reference} is not a commit that git knows here. {remedy}")
    shared = _ask(folder, "merge-base", commit, "HEAD")
    if not shared:
        raise InputError(f"--base {reference} and HEAD have no commit in common. {_DEEPEN * shallow}".strip())
    return shared


def export(folder: Path, commit: str, destination: Path) -> Path:
    """Write out the whole repository as of `commit`, and return what stands for `folder` in the copy."""
    top = Path(_ask(folder, "rev-parse", "--show-toplevel") or folder)
    _export_tree(top, commit, destination)
    return destination / prefix(folder)


def _export_tree(top: Path, commit: str, destination: Path) -> None:
    """Through an index of our own, because `git archive` leaves out what is marked export-ignore."""
    destination.mkdir(parents=True, exist_ok=True)
    with temporary_folder() as scratch:
        variables = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_LFS_SKIP_SMUDGE": "1"}
        plain = [f"core.{feature}=false" for feature in ("splitIndex", "sparseCheckout", "fsmonitor")]
        for step in (("read-tree", commit), ("checkout-index", "--all", f"--prefix={destination}/")):
            done = _run(top, *(word for setting in plain for word in ("-c", setting)), *step, **variables)
            if done.returncode:
                reason = os.fsdecode(done.stderr).strip()[:400]
                raise InputError(f"git cannot read commit {commit[:12]} of {top}; fetch it again: {reason}")
    # Marks the top of a repository or a submodule, as in a checkout.
    (destination / ".git").touch()
    for entry in (_ask(top, "ls-tree", "-r", "-z", commit) or "").split("\0"):
        if entry.startswith("160000"):
            details, name = entry.split("\t", 1)
            pinned = details.split()[2]
            if (top / name / ".git").exists() and _ask(top / name, "cat-file", "-t", pinned):
                _export_tree(top / name, pinned, destination / name)
