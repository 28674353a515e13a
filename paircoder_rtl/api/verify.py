"""Check an artifact with real tools and no model."""

import tempfile
from dataclasses import replace
from pathlib import Path

from paircoder_rtl.api.options import choose, design_from
from paircoder_rtl.design.files import read_source
from paircoder_rtl.errors import InputError
from paircoder_rtl.option_kinds import takes
from paircoder_rtl.options import VerifyOptions
from paircoder_rtl.oracle.check import check
from paircoder_rtl.toolchain.cache import cache_dir
from paircoder_rtl.verdict import Verdict


@takes(VerifyOptions)
def verify(options: VerifyOptions) -> Verdict:
    """Judge `files`, with `tests` if there are any. Bad input raises InputError.

    Waveforms and built files go to `out`, or else stay in the cache; the verdict's attachments name them.
    """
    sources, html, root = options.files, options.html, Path()
    if options.domain.lower() == "rtl":
        chosen = choose(sources, options)
        options, design = chosen.options, chosen.design
        checks = replace(
            chosen.checks, against=design_from(options.against, options) if options.against else None
        )
        verdict = check(
            design,
            checks,
            out=options.out,
            cache=options.cache,
            on_stage=options.on_stage,
            on_note=options.on_note,
        )
        chosen.note_in(verdict)
        sources, root = design.files, design.root
    else:
        verdict = _verify_artifact(options)
    if html:
        from paircoder_rtl.reports.html.page import write_html

        write_html(verdict, html, root=root, files=(*sources, *options.tests))
    return verdict


def _verify_artifact(options: VerifyOptions) -> Verdict:
    from paircoder_rtl.domains.base import ToolDomain
    from paircoder_rtl.domains.registry import load_domain
    from paircoder_rtl.pair.domain import Candidate, Task, Test

    verifier, sources, out = load_domain(options.domain), options.files, options.out
    if not sources:
        raise InputError("name the files to check.")
    if len({path.name for path in sources}) < len(sources):
        raise InputError("two of the files have the same name. Rename one.")
    parent = out or cache_dir() / "artifacts"
    parent.mkdir(parents=True, exist_ok=True)
    task = Task(
        spec="",
        out=out or Path(tempfile.mkdtemp(prefix=f"{options.domain}-", dir=parent)),
        target=options.target,
        data=options.data,
        seed=options.seed,
        timeout=options.given.get("timeout"),
        generated=False,
        on_stage=options.on_stage,
    )
    candidate = Candidate(files={path.name: read_source(path) for path in sources})
    verdict = verifier.verify(
        task, candidate, [Test(name=path.name, text=read_source(path), path=path) for path in options.tests]
    )
    if options.html and isinstance(verifier, ToolDomain):
        verdict.tools = verifier.needs.versions()
    return verdict
