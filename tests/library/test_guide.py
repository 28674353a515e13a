"""Every example in docs/library.md runs, and prints what its comments say."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import paircoder_rtl

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs/library.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"(?ms)^## ([^\n]+)\n(?:(?!^## ).)*?^```python\n(.*?)^```", GUIDE))


def test_no_example_and_no_public_name_is_left_out():
    assert len(EXAMPLES) == GUIDE.count("```python") > 0
    assert [name for name in paircoder_rtl.__all__ if not re.search(rf"`{name}[`(]", GUIDE)] == []


@pytest.mark.slow
@pytest.mark.parametrize("heading", EXAMPLES)
def test_the_example_runs(heading, tmp_path):
    for folder in ("examples", "testbenches"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    code = EXAMPLES[heading]
    suite = re.match(r"# (test_\w+\.py)\n", code)
    name = suite[1] if suite else "example.py"
    (tmp_path / name).write_text(code, encoding="utf-8")
    command = [sys.executable, *(["-m", "pytest"] if suite else []), name]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    if not suite:
        assert done.stdout.splitlines() == re.findall(r"print\(.*  # (.*)", code)
