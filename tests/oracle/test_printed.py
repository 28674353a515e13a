import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paircoder_rtl.sim.printed import printed_verdict

PASSES = [
    *(
        "PASS",
        "All tests passed",
        "=== Your Design Passed ===",
        "0 errors",
        "FAILS: 0",
        "errors = 0",
        "No errors found",
    ),
    *(
        "Mismatches: 0 in 200 samples",
        "Test completed with 0/100 failures",
        "10/10 tests passed",
        "TEST_PASSED",
    ),
    *("TESTS=3 PASS=3 FAIL=0 SKIP=0", "Passed: 12, Failed: 0", "12 passed, 0 failed", "Test 3 of 10 passed"),
    *(
        "Testing error handling\nPASS",
        "t=10 error=1 q=2\nSUCCESS",
        "timeout case: ok",
        "frame_error seen\nPASS",
    ),
    *("Pass: 9, Fail: 0", "WIDTH=4 TIMEOUT=1000\nPASS", "PASS: tag mismatch", "Sending wrong parity\nPASS"),
    *("PASS: error flag expected 1 got 1", "t=5 fail=1\nPASS", "all ok, no mismatch", "fail_count = 0"),
    *("- Error number:    0", "error_cnt = 0"),
]
FAILURES = [
    *(
        "FAIL",
        "Test failed",
        "3 errors",
        "10 errors",
        "errors: 2",
        "ERROR: got 0",
        "Error: expected 0",
        "TIMEOUT",
    ),
    *(
        "Test 0 failed",
        "Test 0 FAILED: got 1",
        "mismatch at 0",
        "Mismatches: 12 in 200 samples",
        "7/10 tests passed",
    ),
    *("PASS\nFAIL", "FAIL\nPASS", "Passed: 12, Failed: 1", "TESTS=3 PASS=2 FAIL=1", "NOT OK", "did not pass"),
    *(
        "TEST_FAILED",
        "===========Error===========",
        "Test completed with 3/100 failures",
        "wrong result",
        "FAIL: 0 != 1",
    ),
    *("Passed: 0 Failed: 3", "0 ERROR: bad reset", "[0] FAIL", "FAIL: 0, expected 1", "0 passed, 4 failed"),
    *("Pass: 9, Fail: 1", "PASS=9, FAIL=1", "Passed: 9 | Failures: 12", "ok=3 wrong=2", "fail_count = 3"),
    *("- Error number:    2", "mismatch_num=4"),
    *(
        "Checking 1 + 1: mismatch, got 1",
        "Testing the adder... wrong",
        "reset ok, data mismatch",
        "TESTS=3 FAIL=1",
    ),
]
SILENT = [
    "",
    "done",
    "q = 3",
    "VCD info: dumpfile pass.vcd opened",
    "0 passed, 0 failed",
    "Mismatches: 0 in 0 samples",
]


@pytest.mark.parametrize(
    ("output", "verdict"),
    [
        *((text, "pass") for text in PASSES),
        *((text, "fail") for text in FAILURES),
        *((text, "none") for text in SILENT),
    ],
)
def test_what_benches_print(output, verdict):
    assert printed_verdict(output).verdict == verdict


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(), st.sampled_from(FAILURES), st.sampled_from(PASSES))
def test_nothing_printed_around_a_failure_hides_it(noise, failure, success):
    assert printed_verdict("\n".join([noise, success, failure, success, noise])).verdict == "fail"
