"""A pytest fixture that puts the oracle in a user's own suite.

pytest imports this in every run of every project where the package is installed, so the oracle itself is
imported only when the fixture is called.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from paircoder_rtl.option_kinds import PathLike
    from paircoder_rtl.verdict import Status, Verdict


@pytest.fixture
def verify_rtl(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., "Verdict"]:
    """`paircoder_rtl.verify` that fails the test, with the evidence, unless the status is `expect`."""

    def verify_rtl(*files: "PathLike", expect: "Status" = "pass", **options: Any) -> "Verdict":
        __tracebackhide__ = True
        from paircoder_rtl.api.verify import verify

        if "out" not in options:
            options["out"] = tmp_path_factory.mktemp("rtl")
        verdict = verify(files[0] if len(files) == 1 else files, **options)
        if verdict.status != expect:
            lines = [f"the verdict is {verdict.status}, not {expect}", verdict.evidence]
            lines += [f"not checked: {gap}" for gap in verdict.not_checked]
            lines += [f"{kept.kind}: {kept.path}" for kept in verdict.attachments]
            pytest.fail("\n".join(lines), pytrace=False)
        return verdict

    return verify_rtl
