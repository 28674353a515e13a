"""An SVG drawing, parsed strictly and rendered by librsvg."""

from paircoder_rtl.domains.base import FixedBrief
from paircoder_rtl.domains.graphics.pictures import IMAGE_MODULES, REVIEWING, PictureDomain
from paircoder_rtl.domains.needs import Needs, install_line
from paircoder_rtl.domains.running import run_runner
from paircoder_rtl.domains.workspace import Workspace
from paircoder_rtl.pair.domain import Brief
from paircoder_rtl.verdict import StageResult

_SIZE = ("--width=800", "--height=800", "--keep-aspect-ratio")


class SvgDomain(FixedBrief, PictureDomain):
    needs = Needs(
        modules=IMAGE_MODULES, programs=["rsvg-convert"], install=install_line("svg", "librsvg2-bin")
    )
    _brief = Brief(
        artifact="an SVG drawing",
        language="svg",
        file_name="drawing.svg",
        writing="Write one well-formed SVG file with xmlns and a viewBox. Use no script, animation, "
        "foreignObject or outside file. It is shown on white.",
        reviewing=REVIEWING,
    )

    def build(self, work: Workspace) -> StageResult:
        report = run_runner(work, "svg_tree")
        if report.findings:
            return StageResult.judged("build", report.findings)
        outcome = work.run(
            "rsvg-convert", *_SIZE, "--background-color=white", "-o", self.render, f"./{work.main}"
        )
        elements = report.facts["elements"]
        return StageResult.judged(
            "build",
            [] if outcome.ok else [work.failure(outcome)],
            metrics={"elements": sum(elements.values())},
            evidence="Elements: " + ", ".join(f"{count} {tag}" for tag, count in elements.items()),
        )
