"""One small artifact for each domain, an edit that breaks it, and the line of that edit."""

from dataclasses import dataclass

from paircoder_rtl import domains
from paircoder_rtl.domains.registry import load_domain


@dataclass(frozen=True)
class Sample:
    name: str
    good: str
    edit: tuple[str, str]
    line: int
    products: tuple[str, ...] = ()
    test: str = ""
    test_name: str = "test_solution.py"

    @property
    def broken(self):
        return self.edited(*self.edit)

    def edited(self, old, new):
        assert old in self.good
        return self.good.replace(old, new)


SAMPLES = {
    "python": Sample(
        "solution.py",
        "def mean(values):\n    total = sum(values)\n    return total / len(values)\n",
        ("sum(", "summ("),
        2,
        test="from solution import mean\n\ndef test_mean():\n    assert mean([1, 2, 6]) == 3\n",
    ),
    "cpp": Sample(
        "solution.cpp",
        "int total(const int* values, int count) {\n    int sum = 0;\n"
        "    for (int i = 0; i < count; ++i) sum += values[i];\n    return sum;\n}\n",
        ("i < count", "i <= count"),
        3,
        ("solution.o",),
        '#include "check.hpp"\n#include "solution.cpp"\n'
        "TEST(adds) {\n    int values[] = {1, 2, 6};\n    CHECK_EQ(total(values, 3), 9);\n}\n",
        "test_solution.cpp",
    ),
    "web": Sample(
        "index.html",
        '<!doctype html>\n<button id="add">Add</button> <output id="count">0</output>\n<script>\n'
        'const count = document.getElementById("count");\n'
        'document.getElementById("add").onclick = () => { count.value = +count.value + 1; };\n</script>\n',
        ('ById("add")', 'ById("plus")'),
        5,
        ("render.png",),
        "from playwright.sync_api import expect\n\ndef test_adds(page):\n"
        '    page.get_by_role("button", name="Add").click()\n'
        '    expect(page.locator("#count")).to_have_text("1")\n',
        "test_page.py",
    ),
    "matplotlib": Sample(
        "figure.py",
        "import matplotlib.pyplot as plt\nplt.plot([1, 2, 3], [1, 4, 9])\nplt.close()\n",
        ("[1, 4, 9]", "[1, 4]"),
        2,
        ("render.png", "figure.pdf"),
    ),
    "svg": Sample(
        "drawing.svg",
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 90 90">\n'
        '<circle cx="15" cy="15" r="12" fill="red"/>\n<path d="M40 50h10v10z"/>\n</svg>\n',
        ('r="12"', "r=12"),
        2,
        ("render.png",),
    ),
    "tikz": Sample(
        "picture.tex",
        "\\documentclass[tikz,border=4pt]{standalone}\n\\begin{document}\n\\begin{tikzpicture}\n"
        "\\draw[blue] (0,0) circle (1) node {$x^2$};\n\\end{tikzpicture}\n\\end{document}\n",
        ("\\draw", "\\drw"),
        4,
        ("render.png", "picture.pdf"),
    ),
    "cad": Sample(
        "model.py",
        "import cadquery as cq\nresult = cq.Workplane().box(40, 20, 10)\n"
        "result = result.faces('>Z').workplane().hole(10)\n",
        (".hole(10)", ".drill(10)"),
        3,
        ("render.png", "views.png", "model.step", "model.stl"),
    ),
    "blender": Sample(
        "scene.py",
        "import bpy\nbpy.ops.mesh.primitive_monkey_add(size=2)\n",
        ("size=2", "radius=2"),
        2,
        ("render.png", "scene.blend"),
    ),
}


def verify(domain, out, text=None, test=None, *, name=None, test_name=None, spec="", **settings):
    sample = SAMPLES[domain]
    candidate = domains.Candidate(files={name or sample.name: sample.good if text is None else text})
    tests = [] if test is None else [domains.Test(name=test_name or sample.test_name, text=test)]
    return load_domain(domain).verify(domains.Task(spec=spec, out=out, **settings), candidate, tests)


def outcome(verdict):
    """The status, then the first error's rule, blame, file and line."""
    errors = [finding for finding in verdict.findings if finding.severity == "error"]
    assert errors, verdict.evidence
    return verdict.status, errors[0].rule, errors[0].blame, errors[0].file, errors[0].line
