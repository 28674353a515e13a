import pytest

from tests.domains.support import SAMPLES, outcome, verify

SAMPLE = SAMPLES["cpp"]
PLAIN = '#include <cassert>\n#include "solution.cpp"\nint main() {\n    assert(f() == 1);\n}\n'
ONE = "int f() { return 1; }\n"
pytestmark = pytest.mark.slow


def test_a_wrong_value_fails_and_is_shown(tmp_path):
    verdict = verify("cpp", tmp_path, SAMPLE.edited("sum = 0", "sum = 1"), SAMPLE.test)
    assert outcome(verdict) == ("fail", "test-failed", "artifact", "test_solution.cpp", 5)
    assert "got 10, expected 9" in verdict.evidence


def test_a_plain_main_with_assert_is_a_test(tmp_path):
    assert verify("cpp", tmp_path, ONE, PLAIN).status == "pass"
    assert verify("cpp", tmp_path, ONE, PLAIN.replace('#include "solution.cpp"', "int f();")).status == "pass"
    silenced = "#define NDEBUG\n#include <cassert>\nint f() { return 2; }\n"
    assert outcome(verify("cpp", tmp_path, silenced, PLAIN))[:2] == ("fail", "test-failed")


@pytest.mark.parametrize(
    ("text", "rule", "line"),
    [
        ("int f() {\n    return x;\n}\n", "compile", 2),
        ("#include <cstdlib>\nint f() {\n    std::exit(0);\n}\n", "stopped", 3),
        ("#include <unistd.h>\nint f() {\n    _exit(0);\n}\n", "stopped", None),
        ("int f() {\n    int big = 2147483647;\n    return big + 1;\n}\n", "crash", 3),
        ("int f() {\n    return *new int(1);\n}\n", "crash", 2),
        ("int f() {\n    throw 1;\n}\n", "crash", 2),
        ("\nint f() { for (;;) {} }\n", "timeout", 2),
    ],
)
def test_faults_of_the_artifact(text, rule, line, tmp_path):
    verdict = verify("cpp", tmp_path, text, PLAIN, timeout=1 if rule == "timeout" else None)
    assert outcome(verdict) == ("fail", rule, "artifact", "solution.cpp", line)


@pytest.mark.parametrize(
    ("test", "rule", "line"),
    [
        ('#include "solution.cpp"\n', "no-tests", None),
        (PLAIN.replace("assert(f() == 1)", "f(); assert(true)"), "no-checks", None),
        (PLAIN.replace("f()", "sizeof(char)"), "artifact-unused", None),
        (PLAIN.replace("f()", "g()"), "compile", 4),
        (PLAIN.replace("f()", "*(int*)nullptr"), "crash", 4),
    ],
)
def test_faults_of_the_test(test, rule, line, tmp_path):
    assert outcome(verify("cpp", tmp_path, ONE, test)) == (
        "inconclusive",
        rule,
        "test",
        "test_solution.cpp",
        line,
    )


def test_a_program_takes_input_output_cases(tmp_path):
    program = '#include <cstdio>\nint main() {\n  int n; scanf("%d", &n);\n  printf("%d\\n", 8 / n);\n}\n'
    cases = '[{"input": "2", "output": "4"}, {"input": "0", "output": "0"}]'
    verdict = verify("cpp", tmp_path, program, cases, name="my program.cpp", test_name="cases.json")
    assert outcome(verdict) == ("fail", "crash", "artifact", "my program.cpp", 4)
    assert verdict.stage("test").metrics == {"tests": 2, "failed": 1}


def test_a_program_with_no_test_still_meets_the_sanitizers(tmp_path):
    verdict = verify("cpp", tmp_path, "int main() {\n  int* p = new int;\n  delete p;\n  return *p;\n}\n")
    assert outcome(verdict) == ("fail", "crash", "artifact", "solution.cpp", 4)
