"""The lowering of SVA, cycle by cycle, against Verilator and against the standard's own definitions."""

import os

import pytest

from tests.formal.against_verilator import compared, properties, trace


@pytest.mark.slow
def test_random_properties_fail_in_the_same_cycles(tmp_path):
    count = int(os.environ.get("PAIRCODER_TEST_PROPERTIES", "40"))
    results = list(compared(tmp_path, properties(seed=1, count=count), trace(seed=1, cycles=400)))
    assert [str(each) for each, ours, _, standard in results if ours != standard] == []
    fair = [(each, ours, theirs) for each, ours, theirs, _ in results if not each.misleads_verilator]
    assert [str(each) for each, ours, theirs in fair if ours != theirs] == []
    assert sum(bool(ours) for _, ours, _ in fair) > count / 5
    print(f"{len(fair)} of {count} properties were compared with Verilator")
