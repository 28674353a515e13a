"""Run a CadQuery script, then measure, export and draw the solid that it leaves."""

from typing import Any

import cadquery as cq

from paircoder_rtl.domains.runners import journal, views

_NO_VOLUME = 1e-9


def _shapes(result: object) -> list[Any]:
    if isinstance(result, cq.Assembly):
        return [result.toCompound()]
    if isinstance(result, cq.Workplane):
        return [shape for shape in result.vals() if isinstance(shape, cq.Shape)]
    return [result] if isinstance(result, cq.Shape) else []


def _export(solids: list[Any]) -> None:
    shape = cq.Compound.makeCompound(solids)
    box = shape.BoundingBox()  # before meshing, which loosens it
    shape.exportStep(str(journal.BUILT / "model.step"))
    shape.exportStl(str(journal.BUILT / "model.stl"), tolerance=0.01, angularTolerance=0.2)
    meshes = [face.tessellate(box.DiagonalLength / 500, 0.2) for face in shape.Faces()]
    views.draw([([point.toTuple() for point in points], triangles) for points, triangles in meshes])
    journal.note(
        "done",
        solids=len(solids),
        faces=len(meshes),
        volume=sum(solid.Volume() for solid in solids),
        low=[box.xmin, box.ymin, box.zmin],
        high=[box.xmax, box.ymax, box.zmax],
    )


def main() -> None:
    shown: list[object] = []
    journal.begin()
    names = journal.run_artifact(show_object=lambda result, *_, **__: shown.append(result))
    if names is None:
        return
    results = [names["result"]] if "result" in names else shown
    solids = [solid for result in results for shape in _shapes(result) for solid in shape.Solids()]
    if not results:
        journal.fault("no-result", "the script must leave its solid in a variable named `result`")
    elif not solids or any(abs(solid.Volume()) < _NO_VOLUME for solid in solids):
        journal.fault("empty-solid", "`result` holds no solid with any volume")
    elif not all(solid.isValid() and solid.Volume() > 0 for solid in solids):
        journal.fault("invalid-solid", "the solid is not valid: its faces cross, or do not close it")
    else:
        _export(solids)
