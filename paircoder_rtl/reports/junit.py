"""A gate's result as JUnit XML: a suite for each target, a case for each stage."""

import re
from xml.etree import ElementTree

from paircoder_rtl.gating.result import GateResult
from paircoder_rtl.verdict import StageResult

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_OUTCOMES = {"fail": "failure", "inconclusive": "error", "skipped": "skipped"}


def junit(result: GateResult) -> str:
    suites = ElementTree.Element("testsuites", name="paircoder-rtl")
    for target in result.targets:
        _add_suite(suites, target.name, target.stages)
    for name in result.unchanged:
        stage = StageResult.skipped("gate", "not reached by the change", required=False)
        _add_suite(suites, name, [stage])
    if not len(suites):
        _add_suite(
            suites,
            "paircoder-rtl",
            [StageResult(name="gate", status="inconclusive", summary=result.headline)],
        )
    made = result.stamped()
    for suite in suites:
        suite.set("timestamp", made.date[: len("2000-01-01T00:00:00")])  # the schema allows no zone
        suite.insert(0, properties := ElementTree.Element("properties"))
        for name, value in {"command": made.command, **made.versions}.items():
            ElementTree.SubElement(properties, "property", name=name, value=value)
    _count(suites)
    ElementTree.indent(suites)
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        + _NOT_XML.sub("", ElementTree.tostring(suites, "unicode"))
        + "\n"
    )


def _add_suite(suites: ElementTree.Element, name: str, stages: list[StageResult]) -> None:
    suite = ElementTree.SubElement(suites, "testsuite", name=name)
    for stage in stages:
        case = ElementTree.SubElement(
            suite, "testcase", classname=name, name=stage.name, time=f"{stage.seconds:.3f}"
        )
        blocked = stage.status == "skipped" and stage.required and all(s.status != "fail" for s in stages)
        if outcome := "error" if blocked else _OUTCOMES.get(stage.status):
            first = stage.errors[0] if stage.errors else None
            element = ElementTree.SubElement(case, outcome, message=str(first) if first else stage.summary)
            element.text = "\n".join(filter(None, [*map(str, stage.errors), stage.evidence]))
            if first and first.file:
                case.set("file", first.file)
        remarks = [stage.summary, *(str(f) for f in stage.findings if f.severity != "error")]
        # The form in which GitLab and Jenkins link a file to a case.
        remarks += [f"[[ATTACHMENT|{kept.path}]]" for kept in stage.attachments if stage.status != "pass"]
        if text := "\n".join(filter(None, remarks)):
            ElementTree.SubElement(case, "system-out").text = text
    _count(suite)
    suite.set("skipped", str(len(suite.findall(".//skipped"))))


def _count(element: ElementTree.Element) -> None:
    for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
    element.set("time", f"{sum(float(case.attrib['time']) for case in element.iter('testcase')):.3f}")
