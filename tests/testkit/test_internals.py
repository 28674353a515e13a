"""Says which of cocotb's private names an upgrade broke, and keeps their use in one file."""

import inspect
import pkgutil
import re
from pathlib import Path

import pytest

from paircoder_rtl.testkit import internals

MANAGER = "cocotb.regression:RegressionManager."
NAMES = [
    "_pytest.assertion.rewrite:rewrite_asserts",
    "cocotb.logging:_configure",
    "cocotb._init:init_package_from_simulation",
    "cocotb._gpi_triggers:current_gpi_trigger",
    "cocotb._gpi_triggers:_EdgeBase._react",
    "cocotb.regression:_run_regression",
    "cocotb.regression:_setup_regression_manager",
    "cocotb.regression:_TestFailures",
    "cocotb.handle:_LogicArrayObjectBase._set_value",
    "cocotb.handle:HierarchyObject._get",
    *(MANAGER + name for name in ("_schedule_next_test", "_tear_down")),
    *(f"{MANAGER}_record_test_{name}" for name in ("passed", "skipped", "xfail", "failed", "init_failed")),
]
# These exist only inside a simulator, so their owner's source must still mention them.
ATTRIBUTES = [
    ("cocotb.regression", "_manager_inst"),
    ("cocotb.regression:RegressionManager", "_test"),
    ("cocotb.handle:SimHandleBase", "_path"),
    ("cocotb.handle:SimHandleBase", "_handle"),
    ("cocotb.handle", "_sub_handles"),
]
PRIVATE = re.compile(r"""(?<!self)[.:"](_[a-zA-Z]\w*)""")


@pytest.mark.parametrize("name", NAMES)
def test_cocotb_still_has(name):
    assert pkgutil.resolve_name(name)


@pytest.mark.parametrize(("owner", "attribute"), ATTRIBUTES)
def test_cocotb_still_sets(owner, attribute):
    assert re.search(rf"\b{attribute}(: .*)? = ", inspect.getsource(pkgutil.resolve_name(owner)))


def test_a_failure_is_still_told_by_these_arguments():
    told = inspect.signature(pkgutil.resolve_name(MANAGER + "_record_test_failed")).parameters
    assert {"result", "msg"} <= told.keys()


def test_every_private_name_is_listed_here_and_used_in_that_file_alone():
    listed = {*PRIVATE.findall(" ".join(NAMES)), *(attribute for _, attribute in ATTRIBUTES)}
    own = Path(internals.__file__)
    assert set(PRIVATE.findall(own.read_text())) == listed
    for path in {*own.parent.glob("*.py"), *own.parent.with_name("sim").glob("*.py")} - {own}:
        assert not listed & set(PRIVATE.findall(path.read_text())), path.name
