"""A CadQuery solid: validity, size, volume, views, STEP and STL."""

from paircoder_rtl.domains.base import FixedBrief
from paircoder_rtl.domains.graphics.pictures import IMAGE_MODULES, REVIEWING, PictureDomain
from paircoder_rtl.domains.needs import Needs, install_line
from paircoder_rtl.domains.running import run_runner
from paircoder_rtl.domains.workspace import BUILT, Workspace
from paircoder_rtl.pair.domain import Brief
from paircoder_rtl.verdict import Finding, StageResult


class CadDomain(FixedBrief, PictureDomain):
    needs = Needs(modules=["cadquery", *IMAGE_MODULES], install=install_line("cad", "libgl1"))
    _brief = Brief(
        artifact="a CadQuery model",
        language="python",
        file_name="model.py",
        writing="Write one script that imports cadquery and leaves the solid in a variable named "
        "`result`. Work in millimetres with Z up, and name the dimensions at the top. It is exported and "
        "drawn for you.",
        reviewing=f"{REVIEWING} Work out size and volume from the spec, and compare the measured ones.",
    )

    def build(self, work: Workspace) -> StageResult:
        report = run_runner(work, "solid")
        facts = report.facts
        if not facts:
            return StageResult.judged("build", report.findings)
        spans = dict(zip("xyz", zip(facts["low"], facts["high"], strict=True), strict=True))
        sizes = {f"size_{axis}": round(high - low, 3) for axis, (low, high) in spans.items()}
        volume = float(f"{facts['volume']:.7g}")
        pieces = f"the model is {facts['solids']} separate solids"
        return StageResult.judged(
            "build",
            [Finding(rule="in-pieces", severity="warning", message=pieces)] if facts["solids"] > 1 else [],
            summary=f"valid, {' x '.join(f'{size:g}' for size in sizes.values())} mm, {volume} mm3",
            metrics={"solids": facts["solids"], "faces": facts["faces"], "volume": volume, **sizes},
            evidence=f"{facts['faces']} faces. It spans "
            + ", ".join(
                f"{axis} {round(low, 3) + 0:g} to {round(high, 3) + 0:g}"
                for axis, (low, high) in spans.items()
            ),
            attachments=[
                *work.keep(f"{BUILT}/model.step"),
                *work.keep(f"{BUILT}/model.stl"),
                *work.keep(f"{BUILT}/views.png", "image", "isometric, top, front and right views"),
            ],
        )
