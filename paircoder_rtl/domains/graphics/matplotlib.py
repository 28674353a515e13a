"""A matplotlib script, run on the user's data files."""

from paircoder_rtl.domains.base import FixedBrief
from paircoder_rtl.domains.graphics.pictures import IMAGE_MODULES, REVIEWING, PictureDomain
from paircoder_rtl.domains.needs import Needs, install_line
from paircoder_rtl.domains.running import run_runner
from paircoder_rtl.domains.workspace import BUILT, Workspace
from paircoder_rtl.pair.domain import Brief
from paircoder_rtl.verdict import StageResult


class MatplotlibDomain(FixedBrief, PictureDomain):
    needs = Needs(modules=["matplotlib", *IMAGE_MODULES], install=install_line("matplotlib"))
    _brief = Brief(
        artifact="a matplotlib script",
        language="python",
        file_name="figure.py",
        writing="Write one script that draws one figure, with only matplotlib, numpy and the standard "
        "library. The figure is saved for you. Read the data from its files, and never invent or copy "
        "values.",
        reviewing=f"{REVIEWING} Check that the script plots the right columns, in the right units.",
    )

    def build(self, work: Workspace) -> StageResult:
        report = run_runner(work, "figure", env={"MPLBACKEND": "agg"})
        axes = report.facts.get("axes", [])
        return StageResult.judged(
            "build",
            report.findings,
            metrics={"axes": len(axes)},
            evidence="\n".join(f"Axes {number}: {facts}" for number, facts in enumerate(axes[:12], 1)),
            attachments=work.keep(f"{BUILT}/figure.pdf"),
        )
