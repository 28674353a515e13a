import json

import pytest

from paircoder_rtl import domains
from paircoder_rtl.domains.software.python import PythonDomain
from tests.domains.support import SAMPLES, outcome, verify

SAMPLE = SAMPLES["python"]
HEAD = "import pytest\nfrom solution import mean\n"
DOUBLER = "n = int(input())\nprint(100 // n)\n"
TEST = domains.Test(name="test_solution.py", text=SAMPLE.test)
pytestmark = pytest.mark.slow


def candidate(text):
    return domains.Candidate(files={"solution.py": text})


def test_a_wrong_value_fails_and_is_shown(tmp_path):
    verdict = verify("python", tmp_path, SAMPLE.edited("total /", "total *"), SAMPLE.test)
    assert outcome(verdict) == ("fail", "test-failed", "artifact", "test_solution.py", 4)
    assert "27 == 3" in verdict.evidence
    assert verdict.findings[0].test == "test_solution.py"
    assert verdict.stage("test").metrics == {"tests": 1, "failed": 1}


@pytest.mark.parametrize(
    ("text", "rule", "line"),
    [
        ("def mean(:\n", "syntax", 1),
        ("print('1 passed')\nraise SystemExit(0)\n", "stopped", 2),
        ("import os\ndef mean(values):\n    print('1 passed')\n    os._exit(0)\n", "stopped", 4),
        ("import posix\ndef mean(values):\n    posix._exit(0)\n", "stopped", None),
        ("import pytest\ndef mean(values):\n    pytest.skip()\n", "crash", 3),
        ("import pytest\ndef mean(values):\n    pytest.exit('fine', 0)\n", "crash", 3),
        ("def mean(values):\n    assert not values\n", "crash", 2),
    ],
)
def test_an_artifact_that_leaves_early_fails(text, rule, line, tmp_path):
    verdict = verify("python", tmp_path, text, SAMPLE.test)
    assert outcome(verdict) == ("fail", rule, "artifact", "solution.py", line)


def test_an_endless_loop_is_stopped_at_its_line(tmp_path):
    verdict = verify("python", tmp_path, "import time\nwhile True: time.sleep(1)\n", timeout=2)
    assert outcome(verdict) == ("fail", "timeout", "artifact", "solution.py", 2)


@pytest.mark.parametrize(
    ("body", "rule", "line"),
    [
        ("", "no-tests", None),
        ("def test_a():\n    pytest.skip()\n", "no-tests", None),
        ("def test_a():\n    mean([1])\n    assert True\n", "no-checks", None),
        ("def test_a():\n    for x in []:\n        assert mean(x)\n", "no-checks", None),
        ("def test_a(:\n", "syntax", 3),
        ("def test_a():\n    assert mean(typo) == 1\n", "crash", 4),
        ("def test_a(nothing):\n    assert mean([1]) == 1\n", "crash", None),
        ("from solution import median\n", "missing-name", 3),
    ],
)
def test_a_broken_or_empty_test_is_blamed(body, rule, line, tmp_path):
    verdict = verify("python", tmp_path, None, HEAD + body)
    assert outcome(verdict) == ("inconclusive", rule, "test", "test_solution.py", line)


def test_a_test_must_use_the_artifact(tmp_path):
    verdict = verify("python", tmp_path, None, "def test_a():\n    assert len([1]) == 1\n")
    assert outcome(verdict)[:3] == ("inconclusive", "artifact-unused", "test")


def test_a_name_that_the_spec_promises_is_the_artifacts_to_give(tmp_path):
    verdict = verify("python", tmp_path, None, "from solution import median\n", spec="Write median().")
    assert outcome(verdict)[:3] == ("fail", "missing-name", "artifact")


def test_unittest_cases_are_counted_and_judged(tmp_path):
    test = HEAD + "import unittest\nclass T(unittest.TestCase):\n    def test_a(self):\n        "
    assert verify("python", tmp_path, None, test + "self.assertEqual(mean([2]), 2)\n").status == "pass"
    verdict = verify("python", tmp_path, None, test + "self.assertEqual(mean([2]), 3)\n")
    assert outcome(verdict) == ("fail", "test-failed", "artifact", "test_solution.py", 6)
    subtest = "with self.subTest():\n            self.assertEqual(mean([2]), 3)\n"
    assert verify("python", tmp_path, None, test + subtest).status == "fail"


def test_a_package_that_a_users_file_lacks_is_no_fault_of_the_file(tmp_path):
    assert verify("python", tmp_path, "import no_such_package\n", generated=False).status == "inconclusive"
    assert verify("python", tmp_path, "import no_such_package\n").status == "fail"


def test_input_output_cases(tmp_path):
    def judged(*cases):
        text = json.dumps([{"input": given, "output": wanted} for given, wanted in cases])
        return verify("python", tmp_path, DOUBLER, "\ufeff" + text, test_name="cases.json")

    assert judged(("4\n", "25 \r\n\n")).status == "pass"
    assert "output line 1 is '25', expected '26'" in judged(("4", "26")).evidence
    assert outcome(judged(("0", "0"))) == ("fail", "crash", "artifact", "solution.py", 2)
    assert outcome(judged())[:3] == ("inconclusive", "no-tests", "test")
    misspelt = verify("python", tmp_path, DOUBLER, '[{"inptu": "1", "output": "100"}]')
    assert outcome(misspelt)[:3] == ("inconclusive", "bad-cases", "test")


def test_the_artifact_cannot_reach_the_users_files(tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("private")
    verdict = verify("python", tmp_path, f"open({str(private)!r}).read()\n")
    assert outcome(verdict) == ("fail", "crash", "artifact", "solution.py", 1)


def test_qualify_refuses_a_test_that_any_code_passes(tmp_path):
    task, good = domains.Task("", tmp_path), candidate(SAMPLE.good)
    weak = domains.Test(name=TEST.name, text=HEAD + "def test_a():\n    assert callable(mean)\n")
    assert outcome(PythonDomain().qualify(task, good, weak))[:3] == ("inconclusive", "checks-nothing", "test")


def test_a_test_that_has_just_passed_is_qualified_on_the_hollow_artifact_alone(tmp_path, monkeypatch):
    domain, task, good, tried = PythonDomain(), domains.Task("", tmp_path), candidate(SAMPLE.good), []
    assert domain.verify(task, good, [TEST]).status == "pass"
    run_test = domain.run_test
    monkeypatch.setattr(
        domain, "run_test", lambda work, test: tried.append(work.candidate) or run_test(work, test)
    )
    assert (domain.qualify(task, good, TEST).status, tried) == ("pass", [domain.hollow(good)])
    broken = domains.Test(name=TEST.name, text=HEAD + "def test_a():\n    assert mean(unknown)\n")
    assert domain.qualify(task, good, broken).status == "inconclusive"


def test_compare_tells_two_wrong_answers_apart(tmp_path):
    task = domains.Task("", tmp_path)
    times, plus = (candidate(SAMPLE.edited("total /", f"total {sign}")) for sign in "*+")
    assert PythonDomain().compare(task, times, times, TEST).status == "pass"
    different = PythonDomain().compare(task, times, plus, TEST)
    assert different.status == "fail"
    assert "27" in different.evidence and "12" in different.evidence
