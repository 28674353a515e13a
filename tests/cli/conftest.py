import importlib.util
import json
import sysconfig
import venv
from pathlib import Path

import pytest

from paircoder_rtl.cli.main import run


@pytest.fixture
def here(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def command(capsys):
    """Gives a command line's exit code and its JSON."""
    return lambda line: (run([*line.split(), "--json"]), json.loads(capsys.readouterr().out))


@pytest.fixture(scope="session")
def own_python(tmp_path_factory):
    """An environment with cocotb and the package `golden`, and without ours."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    ours = Path(importlib.util.find_spec("cocotb").origin).parents[1]
    for pattern in (
        "cocotb*",
        "pygpi",
        "find_libpython",
        "*pytest",
        "py.py",
        "pluggy",
        "iniconfig",
        "packaging",
        "pygments",
    ):
        for package in ours.glob(pattern):
            (packages / package.name).symlink_to(package)
    (packages / "golden.py").write_text("def inverse(bit):\n    return 1 - bit\n")
    return folder / "bin/python"
