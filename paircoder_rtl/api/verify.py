"""Check an artifact with real tools and no model."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Unpack

from paircoder_rtl.api.options import PathLike, RtlOptions, checks_from, design_from, paths
from paircoder_rtl.design.files import read_source
from paircoder_rtl.design.model import Testbench
from paircoder_rtl.errors import InputError
from paircoder_rtl.oracle.check import check
from paircoder_rtl.toolchain.cache import cache_dir
from paircoder_rtl.verdict import StageListener, Verdict

_FOR_EVERY_DOMAIN = {"data", "seed", "timeout", "cache"}


def verify(
    files: PathLike | Sequence[PathLike],
    *,
    tests: PathLike | Sequence[PathLike] = (),
    against: PathLike | Sequence[PathLike] = (),
    domain: str = "rtl",
    target: PathLike | None = None,
    out: PathLike | None = None,
    html: PathLike | None = None,
    on_stage: StageListener | None = None,
    on_note: Callable[[str], None] | None = None,
    **options: Unpack[RtlOptions],
) -> Verdict:
    """Judge `files`, with `tests` if there are any. Bad input raises InputError.

    Waveforms and built files go to `out`, or else stay in the cache; the verdict's attachments name them.
    """
    sources, test_files, older = paths(files), paths(tests), paths(against)
    folder = Path(out) if out else None
    if html and Path(html).resolve() in {path.resolve() for path in (*sources, *test_files, *older)}:
        raise InputError(f"--html {html} would overwrite one of the inputs. Name another file.")
    if domain.lower() == "rtl":
        if target:
            raise InputError("--target is for domains that draw a picture, not for RTL.")
        design = design_from(sources, options)
        old = design_from(older, options) if older else None
        checks = checks_from(options, [Testbench(path) for path in test_files], against=old)
        verdict = check(
            design, checks, out=folder, cache=options.get("cache", True), on_stage=on_stage, on_note=on_note
        )
        sources = design.files
    else:
        for name in sorted(options.keys() - _FOR_EVERY_DOMAIN) + ["against"] * bool(older):
            raise InputError(f"the option {name} is for RTL, not for the {domain} domain.")
        verdict = _verify_artifact(
            domain, sources, test_files, paths(target or ()), folder, on_stage, options
        )
    if html:
        from paircoder_rtl.reports.html import write_html

        write_html(verdict, Path(html), files=(*sources, *test_files))
    return verdict


def _verify_artifact(
    domain: str,
    sources: Sequence[Path],
    tests: Sequence[Path],
    target: Sequence[Path],
    out: Path | None,
    on_stage: StageListener | None,
    options: RtlOptions,
) -> Verdict:
    from paircoder_rtl.domains.registry import load_domain
    from paircoder_rtl.pair.domain import Candidate, Task, Test

    verifier, checks = load_domain(domain), checks_from(options)
    if len({path.name for path in sources}) < len(sources):
        raise InputError("two of the files have the same name. Rename one.")
    parent = out or cache_dir() / "artifacts"
    parent.mkdir(parents=True, exist_ok=True)
    task = Task(
        spec="",
        out=out or Path(tempfile.mkdtemp(prefix=f"{domain}-", dir=parent)),
        target=next(iter(target), None),
        data=paths(options.get("data", ())),
        seed=checks.seed,
        timeout=options.get("timeout"),
        generated=False,
        on_stage=on_stage,
    )
    candidate = Candidate(files={path.name: read_source(path) for path in sources})
    return verifier.verify(
        task, candidate, [Test(name=path.name, text=read_source(path), path=path) for path in tests]
    )
