"""The lists beside this file are what was released. The product may add to them, and never take away."""

from pathlib import Path

import pytest

from tests.released.surface import PARTS


@pytest.mark.parametrize("part", PARTS)
def test_all_that_was_released_is_still_there(part, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    released = set(Path(__file__).with_name(f"{part}.txt").read_text().splitlines())
    today = set(PARTS[part]())
    # What was required may become optional.
    today |= {line.replace(" optional", " required") for line in today} | {
        f"{line} required" for line in today
    }
    assert released
    assert sorted(released - today) == []
