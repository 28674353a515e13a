"""The action, the workflows, the pre-commit hook and the GitLab snippet."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from paircoder_rtl.api.init import init
from paircoder_rtl.gating import origin, starter
from paircoder_rtl.gating.change import Tree
from paircoder_rtl.gating.git import environment
from paircoder_rtl.toolchain import programs
from paircoder_rtl.toolchain.catalog import ProgramSpec
from tests.gate.support import ADDER, LATCH, commit, git, write

ROOT = Path(__file__).parents[2]
ACTIONLINT = ProgramSpec("actionlint", "checking workflows", ("-version",), "1.7", "actionlint=1.7.12")
STEPS = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]

pytestmark = pytest.mark.slow


def shell(argv, folder, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    given = {**environment(), "PATH": path, **{name: str(value) for name, value in variables.items()}}
    return subprocess.run(
        argv, cwd=folder, env=given, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def test_actionlint_accepts_the_action_and_every_workflow(tmp_path):
    shutil.copytree(ROOT / ".github", tmp_path / ".github")
    shutil.copy(ROOT / "action.yml", tmp_path)
    commit(write(tmp_path, {"hw/adder.v": ADDER}))
    assert tmp_path / ".github/workflows/paircoder.yml" in init(tmp_path / "hw", action="./").written
    # actionlint reads an action's metadata but not its steps, so they are also given to it as a workflow.
    inputs = {
        name: {"type": "string"} for name in yaml.safe_load((ROOT / "action.yml").read_text())["inputs"]
    }
    as_workflow = {
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": STEPS}},
    }
    write(tmp_path, {".github/workflows/steps.yml": yaml.safe_dump(as_workflow)})
    elsewhere = starter.workflow("https://git.example/tools/paircoder-rtl.git@v1", ".")
    write(tmp_path, {".github/workflows/elsewhere.yml": elsewhere})
    actionlint = [programs.require(ACTIONLINT).path]
    done = shell(actionlint, tmp_path)
    assert done.returncode == 0, done.stdout

    write(tmp_path, {"action.yml": (ROOT / "action.yml").read_text().replace("\n  path:\n", "\n  folder:\n")})
    assert 'input "path" is not defined' in shell(actionlint, tmp_path).stdout


@pytest.mark.parametrize("base", ["", "main"])
def test_the_actions_gate_step_runs_as_written(tmp_path, base):
    root = write(commit(write(tmp_path / "chip", {"README.md": "words"})), {"my hw/hold.v": LATCH})
    (tmp_path / "paircoder-venv").mkdir()
    (tmp_path / "paircoder-venv/bin").symlink_to(Path(sys.executable).parent)
    (script,) = [step["run"] for step in STEPS if step.get("id") == "gate"]
    reports = tmp_path / "reports"
    # As an earlier setup-python leaves it: another build of our Python's library comes first.
    write(tmp_path, {f"other/libpython3.{sys.version_info.minor}.so.1.0": "not this one"})
    runner = {"PYTHON": f"{sys.base_prefix}/bin/python", "LD_LIBRARY_PATH": tmp_path / "other"}
    given = {"RUNNER_TEMP": tmp_path, "FOLDER": "my hw", "BASE": base, "REPORTS": reports}
    done = shell(["bash", "-ec", script], root, **runner, **given)
    assert done.returncode == 1, done.stdout
    assert {"junit.xml", "gate.sarif", "gate.html"} <= {path.name for path in reports.iterdir()}


def test_the_gitlab_job_writes_the_report_that_it_declares(tmp_path):
    job = yaml.safe_load((ROOT / "examples/gitlab-ci.yml").read_text())["rtl-gate"]
    write(commit(write(tmp_path, {"README.md": "words"})), {"adder.v": ADDER})
    done = shell(["sh", "-ec", job["script"][-1]], tmp_path, CI_MERGE_REQUEST_DIFF_BASE_SHA="main")
    assert done.returncode == 0, done.stdout
    assert (tmp_path / job["artifacts"]["reports"]["junit"]).is_file()


def installed_from(monkeypatch, **record):
    stand_in = SimpleNamespace(read_text=lambda name: json.dumps(record) if record else None)
    monkeypatch.setattr(origin, "distribution", lambda name: stand_in)


@pytest.mark.parametrize(
    ("url", "action"),
    [
        ("https://github.com/some/copy.git", "some/copy@abc"),
        ("ssh://git@github.com/some/copy", "some/copy@abc"),
        ("https://github.com/some/copy/archive/refs/tags/v1.2.tar.gz", "some/copy@v1.2"),
        ("https://me:secret@git.example:8443/some/copy.git", "https://git.example:8443/some/copy.git@abc"),
        ("https://github.com.example/some/copy", "https://github.com.example/some/copy@abc"),
    ],
)
def test_the_action_is_where_this_copy_came_from(monkeypatch, url, action):
    installed_from(monkeypatch, url=url, vcs_info={"commit_id": "abc"})
    assert origin.installed_action() == action


def test_an_install_from_a_clone_names_a_commit_that_was_pushed(tmp_path, monkeypatch):
    clone, chip = (
        commit(write(tmp_path / "my clone", {"a": ""})),
        write(tmp_path / "chip", {"adder.v": ADDER}),
    )
    for record in ({}, {"url": clone.as_uri()}):
        installed_from(monkeypatch, **record)
        result = init(chip, workflow=True)
        assert result.status == "pass" and "init --action with OWNER/REPOSITORY@REF" in result.notes[0]
        assert f'"::error::{result.notes[0]}"\n          exit 1' in result.written[-1].read_text()
        result.written[-1].unlink()

    pushed = git(clone, "rev-parse", "HEAD")
    git(clone, "remote", "add", "origin", "git@github.com:some/copy.git")
    git(clone, "update-ref", "refs/remotes/origin/main", pushed)
    git(write(clone, {"a": "only here"}), "commit", "-am", "Not pushed")
    assert f"uses: some/copy@{pushed}\n" in init(chip, workflow=True).written[-1].read_text()


def test_the_hook_stops_a_bad_commit_through_pre_commit(tmp_path):
    hooks = commit(
        write(tmp_path / "hooks", {".pre-commit-hooks.yaml": (ROOT / ".pre-commit-hooks.yaml").read_text()})
    )
    # `system` takes the package from this environment, where `python` would install it once more.
    hook = {"id": "paircoder-rtl", "language": "system"}
    config = {"repos": [{"repo": str(hooks), "rev": git(hooks, "rev-parse", "HEAD"), "hooks": [hook]}]}
    root = commit(
        write(tmp_path / "chip", {".pre-commit-config.yaml": yaml.safe_dump(config), "adder.v": ADDER})
    )
    home = tmp_path / "pre-commit"
    passed = shell([sys.executable, "-m", "pre_commit", "run"], root, PRE_COMMIT_HOME=home)
    assert (passed.returncode, "Passed" in passed.stdout) == (0, True), passed.stdout
    git(write(root, {"hold.v": LATCH}), "add", "hold.v")
    failed = shell([sys.executable, "-m", "pre_commit", "run"], root, PRE_COMMIT_HOME=home)
    assert (failed.returncode, "hold.v:2" in failed.stdout) == (1, True), failed.stdout


def test_every_example_design_is_a_target_with_a_test():
    plan = Tree.read(ROOT / "examples").plan
    assert (plan.notes, plan.unusable) == ([], {})
    assert plan.targets
    assert all(target.checks.tests for target in plan.targets)
