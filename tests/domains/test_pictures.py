import math

import pytest
from PIL import Image, ImageDraw

from paircoder_rtl.errors import InputError
from tests.domains.support import SAMPLES, outcome, verify

SVG = SAMPLES["svg"]
EMPTY_SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 90 70">{}</svg>'
ARTICLE = (
    "\\documentclass{article}\\usepackage{tikz}\\begin{document}\\tikz\\path (0,0) -- (1,1);\\end{document}"
)
PYPLOT = "import matplotlib.pyplot as plt\n"
CUBE = "import bpy\nbpy.ops.mesh.primitive_cube_add()\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("domain", "text", "rule"),
    [
        ("svg", EMPTY_SVG.format(""), "blank-picture"),
        ("svg", EMPTY_SVG.format('<rect width="90" height="70" fill="navy"/>'), "blank-picture"),
        ("svg", EMPTY_SVG.format('<circle cx="500" r="9"/>'), "blank-picture"),
        ("tikz", ARTICLE, "blank-picture"),
        ("matplotlib", PYPLOT + "plt.plot([], [])\nplt.bar([], [])\nplt.scatter([], [])\n", "empty-figure"),
        ("matplotlib", "print('saved')\nraise SystemExit(0)\n", "empty-figure"),
        (
            "cad",
            "import cadquery as cq\nbox = cq.Workplane().box(1, 1, 1)\nresult = box.cut(box)\n",
            "empty-solid",
        ),
        (
            "cad",
            "import cadquery as cq\n"
            "result = cq.Workplane().polyline([(0, 0), (9, 9), (9, 0), (0, 4)]).close().extrude(1)\n",
            "invalid-solid",
        ),
        ("blender", "import bpy\nbpy.ops.object.light_add()\n", "empty-scene"),
        ("blender", CUBE + "bpy.ops.object.camera_add(location=(0, 0, -9))\n", "nothing-in-view"),
    ],
)
def test_nothing_to_see_is_a_failure(domain, text, rule, tmp_path):
    assert outcome(verify(domain, tmp_path, text))[:3] == ("fail", rule, "artifact")


@pytest.mark.parametrize(
    ("old", "new", "rule", "line"),
    [
        ("h10v10z", "L10z", "bad-path", 3),
        ('"red"', '"url(#glow)"', "missing-id", 2),
        ("<path", '<image href="photo.png"/><path', "outside-file", 3),
        ("xmlns=", "data-ns=", "not-svg", 1),
    ],
)
def test_svg_faults_that_a_renderer_ignores(old, new, rule, line, tmp_path):
    assert outcome(verify("svg", tmp_path, SVG.edited(old, new))) == (
        "fail",
        rule,
        "artifact",
        SVG.name,
        line,
    )


@pytest.mark.slow
def test_a_target_gives_a_score_a_side_by_side_and_words(tmp_path):
    target = Image.new("RGBA", (360, 360))
    ImageDraw.Draw(target).ellipse((12, 12, 108, 108), fill="red")
    ImageDraw.Draw(target).polygon([(160, 200), (200, 200), (200, 240)], fill="black")
    target.save(tmp_path / "target.png")
    near, recoloured, far = (
        verify("svg", tmp_path, text, target=tmp_path / "target.png")
        for text in (SVG.good, SVG.edited("red", "blue"), SVG.edited('"15" r="12"', '"70" r="20"'))
    )
    assert 1 >= near.score > recoloured.score > far.score
    assert near.score > 0.98
    assert "Only the render has much blue (#0000ff)" in recoloured.evidence
    assert "Only the" not in near.evidence
    assert "top left" in recoloured.evidence
    assert "the target is red (#ff0000), the render blue (#0000ff)" in recoloured.evidence
    assert [item.path.name for item in far.attachments] == ["render.png", "side-by-side.png"]


def test_a_target_is_never_overwritten_by_the_render(tmp_path):
    Image.new("RGB", (20, 20), "teal").save(tmp_path / "render.png")
    with pytest.raises(InputError, match="would overwrite"):
        verify("svg", tmp_path, target=tmp_path / "render.png")
    assert Image.open(tmp_path / "render.png").size == (20, 20)


def test_a_target_that_is_no_picture_is_bad_input(tmp_path):
    (tmp_path / "target.png").write_text("not a picture")
    with pytest.raises(InputError, match="must be a PNG"):
        verify("svg", tmp_path, target=tmp_path / "target.png")


@pytest.mark.slow
def test_a_script_reads_its_data_and_may_clear_what_it_saved(tmp_path):
    data = tmp_path / "my data.csv"
    data.write_text("10\n30\n")
    script = PYPLOT + "plt.plot([int(n) for n in open('my data.csv')])\nplt.savefig('a.png')\nplt.clf()\n"
    verdict = verify("matplotlib", tmp_path, script, data=[data])
    assert verdict.status == "pass"
    assert "y range: 9 to 31" in verdict.evidence


@pytest.mark.slow
def test_a_bare_tikz_picture_keeps_its_line_numbers_and_has_no_shell(tmp_path):
    picture = "\\usetikzlibrary{calc}\n\\begin{tikzpicture}\n%s\\draw (0,0) -- (1,1);\n\\end{tikzpicture}\n"
    no_shell = picture % "\\ifnum\\pdfshellescape>0 \\undefined\\fi"
    assert verify("tikz", tmp_path, "\ufeff" + no_shell, name="my #1.tex").status == "pass"
    assert outcome(verify("tikz", tmp_path, picture % "\\undefined"))[3:] == ("picture.tex", 3)


@pytest.mark.slow
def test_a_solid_is_measured(tmp_path):
    metrics = verify("cad", tmp_path).stage("build").metrics
    assert [metrics[f"size_{axis}"] for axis in "xyz"] == [40, 20, 10]
    assert metrics["volume"] == pytest.approx(40 * 20 * 10 - math.pi * 25 * 10)
    assert (tmp_path / "model.step").read_text().startswith("ISO-10303-21")
