"""Finding domains, what they need installed, and the plug-in of docs/new-domain.md."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from paircoder_rtl import domains
from paircoder_rtl.domains.registry import domain_names, load_domain, readiness
from paircoder_rtl.errors import InputError
from tests.domains.support import SAMPLES, outcome, verify

ROOT = Path(__file__).parents[2]


def test_every_domain_is_registered():
    assert set(domain_names()) >= {"rtl", *SAMPLES}
    assert type(load_domain("SVG")).__name__ == "SvgDomain"


def test_a_mistyped_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean tikz"):
        load_domain("tiks")


def test_asking_what_is_missing_imports_nothing_heavy():
    script = (
        "import sys\nfrom paircoder_rtl.domains.registry import readiness\n"
        f"assert not any(readiness(name)[0] for name in {list(SAMPLES)})\n"
        "heavy = {'numpy', 'PIL', 'skimage', 'matplotlib', 'cadquery', 'playwright', 'pytest'}\n"
        "print(sorted(heavy & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


@pytest.mark.parametrize(
    ("domain", "program"),
    [
        ("cpp", "g++"),
        ("web", "chromium"),
        ("svg", "rsvg-convert"),
        ("tikz", "pdflatex"),
        ("blender", "blender"),
    ],
)
def test_a_missing_toolchain_is_inconclusive(domain, program, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    verdict = verify(domain, tmp_path, SAMPLES[domain].broken)
    assert outcome(verdict)[:3] == ("inconclusive", "tool-unavailable", "tool")
    missing, install = readiness(domain)
    assert program in missing
    assert install in verdict.evidence


def test_inputs_that_a_domain_cannot_use_are_refused(tmp_path):
    with pytest.raises(InputError, match="--test"):
        verify("svg", tmp_path, test="assert False")
    with pytest.raises(InputError, match="--target"):
        verify("python", tmp_path, target=tmp_path)
    with pytest.raises(InputError, match=r"absent\.csv"):
        verify("matplotlib", tmp_path, data=[tmp_path / "absent.csv"])
    with pytest.raises(InputError, match="leads out"):
        verify("python", tmp_path, name="../solution.py")


def test_every_public_name_resolves():
    assert all(getattr(domains, name).__name__ == name for name in domains.__all__)


def test_the_guide_shows_the_example_as_it_is():
    example = (ROOT / "examples/plugin/paircoder_graphviz.py").read_text()
    assert example in (ROOT / "docs/new-domain.md").read_text()


@pytest.mark.slow
def test_the_example_plugin_installs_from_outside_the_package(tmp_path, monkeypatch):
    source = shutil.copytree(ROOT / "examples/plugin", tmp_path / "source")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=source, check=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")  # all there is to installing a pure wheel
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))

    def judged(text):
        (tmp_path / "graph.dot").write_text(text)
        command = [
            Path(sys.executable).with_name("paircoder-rtl"),
            "verify",
            "--domain",
            "graphviz",
            "--json",
        ]
        return json.loads(subprocess.run([*command, "graph.dot"], cwd=tmp_path, capture_output=True).stdout)

    assert judged("digraph { a -> b }")["status"] == "pass"
    broken = judged("digraph {\n  a -> -> b\n}")
    assert (broken["status"], broken["stages"][0]["findings"][0]["line"]) == ("fail", 2)


@pytest.mark.parametrize("domain", SAMPLES)
def test_an_empty_file_fails(domain, tmp_path):
    assert outcome(verify(domain, tmp_path, "\ufeff\r\n"))[:3] == ("fail", "empty-file", "artifact")
