"""A script for headless Blender: what the scene holds, and a render."""

from paircoder_rtl.domains.base import FixedBrief
from paircoder_rtl.domains.graphics.pictures import IMAGE_MODULES, REVIEWING, PictureDomain
from paircoder_rtl.domains.needs import Needs, find_program, install_line
from paircoder_rtl.domains.running import GRACE_SECONDS, RUNNERS, read_report, runner_environment
from paircoder_rtl.domains.workspace import BUILT, Workspace
from paircoder_rtl.pair.domain import Brief
from paircoder_rtl.verdict import Finding, StageResult


class BlenderDomain(FixedBrief, PictureDomain):
    needs = Needs(modules=IMAGE_MODULES, programs=["blender"], install=install_line("blender", "blender"))
    _brief = Brief(
        artifact="a Blender script",
        language="python",
        file_name="scene.py",
        writing="Write one bpy script for Blender 3.4 and later. The scene starts empty, with no "
        "cube, camera, light or world. Colour materials through the Principled BSDF's Base Color. Add a "
        "camera and lights. Do not render or save: that is done for you, with Cycles.",
        reviewing=f"{REVIEWING} Check sizes and places in the list of objects. Grain is no fault.",
    )

    def build(self, work: Workspace) -> StageResult:
        blender = find_program("blender")
        # The build from blender.org keeps its libraries and its Python beside the program.
        home = [blender.path.resolve().parent] if blender else []
        outcome = work.run(
            "blender",
            *("--background", "--factory-startup", "-noaudio", "--python", str(RUNNERS / "scene.py")),
            # A packaged Blender takes the first Python on PATH for its own.
            env=runner_environment(work) | {"PATH": "/usr/bin:/bin"},
            readable=[folder for folder in home if (folder / "blender.desktop").exists()],
            seconds=work.seconds + GRACE_SECONDS,
            memory_mb=None,
        )
        report = read_report(work, outcome)
        facts = report.facts
        if not facts:
            return StageResult.judged("build", report.findings)
        doubts = {f"{name} is outside the camera's view": "out-of-view" for name in facts["unseen"]}
        doubts |= {
            f"the script made none, so {item} was added for the render": "added" for item in facts["added"]
        }
        return StageResult.judged(
            "build",
            [Finding(rule=rule, severity="warning", message=message) for message, rule in doubts.items()],
            summary=f"objects: {facts['objects']}, lights: {facts['lights']}",
            metrics={"objects": facts["objects"], "lights": facts["lights"]},
            evidence="\n".join(facts["listing"]),
            attachments=work.keep(f"{BUILT}/scene.blend"),
        )
