"""A toy domain and scripted seats, so that the loop can be tested with no tool.

A candidate is a Python expression in x. A test is lines such as `assert f(1) == 2`.
"""

from dataclasses import replace
from pathlib import Path

from paircoder_rtl.pair import domain
from paircoder_rtl.pair.domain import Brief, Candidate, Task
from paircoder_rtl.pair.run import run_pair
from paircoder_rtl.pair.settings import Settings, Start
from paircoder_rtl.verdict import Attachment, Finding, StageResult, Verdict
from tests.models.scripted import ScriptedModel

SPEC = (
    "The function returns twice its input. Negative inputs are doubled too.\nZero gives one in legacy mode."
)
GOOD, BAD, ALSO_BAD = "2 * x", "x + 1", "x + 1 + 0"
STRONG = "assert f(1) == 2\nassert f(2) == 4\nassert f(3) == 6"
WRONG = "assert f(1) == 2\nassert f(2) == 4\nassert f(3) == 7"
ACCEPT, AGREE = "[NOERROR]", "AGREE"
QUOTE = 'QUOTE: "returns twice its input"'
OBJECT = f"OBJECTION: doubling is all that is asked.\n{QUOTE}"


def code(text):
    return f"```toy\n{text}\n```"


def blame(culprit):
    return f"CULPRIT: {culprit}\n{QUOTE}\nFAULT: the {culprit} does not double"


class Toy:
    def __init__(self):
        self.verified = []

    def brief(self, task):
        return Brief("a formula", "toy", "f.txt", "Write one.", test_language="toy", test_file_name="t.txt")

    def verify(self, task, candidate, tests):
        self.verified.append((candidate.text, [test.text for test in tests]))
        try:
            function = eval(f"lambda x: {candidate.text}")
        except SyntaxError:
            return Verdict.of([StageResult.judged("build", [Finding(rule="syntax", message="no formula")])])
        findings, count = [], 0
        for test in tests:
            for line in filter(None, test.text.split("\n")):
                count += 1
                try:
                    exec(line, {"f": function})
                except AssertionError:
                    findings.append(Finding(rule="failed", message=f"{line} ({function(3)})", test=test.name))
                except Exception as error:
                    findings.append(Finding(rule="broken", blame="test", message=repr(error), test=test.name))
        tested = StageResult.judged("test", findings, metrics={"tests": count, "failed": len(findings)})
        return Verdict.of([StageResult(name="build", status="pass"), tested])


class TestedToy(Toy):
    __test__ = False

    def interface(self, candidate):
        return "f(x)"

    def qualify(self, task, candidate, test):
        strength = min(test.text.count("assert") / 3, 1)
        findings = [] if strength else [Finding(rule="weak", blame="test", message="it kills nothing")]
        return Verdict.of([StageResult.judged("mutate", findings, evidence="a survivor")], score=strength)

    def compare(self, task, a, b, test):
        first, second = (eval(f"[{each.text} for x in (1, 2, 3)]") for each in (a, b))
        findings = [Finding(rule="differs", message=f"{first} against {second}")] * (first != second)
        return Verdict.of([StageResult.judged("compare", findings)])


class Picture(Toy):
    """It has no tests. A candidate is its own score, and renders to a file."""

    def verify(self, task, candidate, tests):
        render = task.out / "render.png"
        render.write_text(candidate.text)
        stage = StageResult(name="render", status="pass", attachments=[Attachment(kind="image", path=render)])
        return Verdict.of([stage], score=float(candidate.text) if task.target else None)


def crafted(craft):
    toy = TestedToy()
    brief = replace(toy.brief(None), craft=craft)
    toy.brief = lambda task: brief
    return toy


def users_test(text):
    return domain.Test(name="mine.txt", text=text, path=Path("mine.txt"))


def given(text):
    return Candidate(files={"f.txt": text})


def play(out, a=(), b=(), tester=(), witness=(), *, toy=None, start=None, ask=None, target=None, **settings):
    """Run with these scripted replies for each seat. Returns the record and the model."""
    vision = settings.pop("vision", False)
    model = ScriptedModel({"seat-a": a, "seat-b": b, "tester": tester, "witness": witness}, vision=vision)
    task = Task(spec=SPEC, out=out, target=target)
    record = run_pair(toy or TestedToy(), task, model, model, Settings(**settings), start or Start(), ask=ask)
    return record, model


def asked(model):
    return [f"{request.seat}:{request.purpose}" for request in model.requests]


def texts(model, seat):
    return ["\n".join(m.text for m in request.messages) for request in model.requests if request.seat == seat]


def rules(record):
    return [finding.rule for finding in record.verdict.findings]
