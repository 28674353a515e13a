"""What the domains that make a picture share: it must show something, and may have a target."""

from collections.abc import Sequence

from paircoder_rtl.domains.base import Step, ToolDomain
from paircoder_rtl.domains.workspace import BUILT, Workspace
from paircoder_rtl.pair.domain import Task, Test
from paircoder_rtl.verdict import Attachment, StageResult

IMAGE_MODULES = ("PIL", "skimage")
REVIEWING = (
    "Hold the render and the tools' report against each thing that the spec asks for, and against the "
    "target if there is one. A missing, clipped, overlapping or misplaced element is a fault, and so is a "
    "wrong colour, count or label. Taste is not."
)


class PictureDomain(ToolDomain):
    """A domain whose `build` leaves a PNG at `self.render`, inside the work folder."""

    render = f"{BUILT}/render.png"
    _takes_target = True

    def _check_inputs(self, task: Task) -> None:
        super()._check_inputs(task)
        if task.target and not self.needs.missing():
            from paircoder_rtl.domains.graphics import images

            images.read_target(task.target)

    def _steps(self, task: Task, tests: Sequence[Test]) -> list[Step]:
        return [*super()._steps(task, tests), ("picture", self._picture)]

    def _picture(self, work: Workspace) -> StageResult:
        from paircoder_rtl.domains.graphics import images

        path = work.product(self.render)
        picture = images.read_render(path) if path else None
        if picture is None:
            return StageResult.judged("picture", [work.fault("no-picture", "no readable picture was made")])
        kept = work.keep(self.render, "image", "the render")
        if images.is_blank(picture):
            blank = work.fault("blank-picture", "the picture is blank: on a white page it is one flat colour")
            return StageResult.judged("picture", [blank], attachments=kept)
        stage = StageResult(
            name="picture",
            status="pass",
            summary=f"{picture.width} x {picture.height} pixels",
            metrics={"width": picture.width, "height": picture.height},
            evidence=images.describe(picture),
            not_checked=["No tool judged whether the picture shows what the spec asks for."],
            attachments=kept,
        )
        if work.task.target:
            target = images.read_target(work.task.target)
            score = images.similarity(picture, target)
            both = work.destination("side-by-side.png")
            images.side_by_side(target, picture).save(both)
            stage.summary += f", similarity to the target {score:.3f} of 1"
            stage.metrics["score"] = score
            stage.evidence = images.differences(picture, target)
            stage.not_checked = ["The similarity ranks candidates. It has no pass mark."]
            stage.attachments.append(
                Attachment(kind="image", path=both, caption="the target (left) beside the render (right)")
            )
        return stage
