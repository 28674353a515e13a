"""A gate's findings as SARIF 2.1.0, for code scanning."""

import json
from datetime import UTC, datetime
from urllib.parse import quote

from paircoder_rtl.gating.baseline import Fingerprints
from paircoder_rtl.gating.result import GateResult, Located
from paircoder_rtl.toolchain.cache import digest

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def sarif(result: GateResult) -> str:
    found = result.located()
    rules = sorted({located.finding.rule for located in found})
    fingerprints = Fingerprints(result.root)
    made = result.stamped()
    run = {
        "tool": {
            "driver": {
                "name": "paircoder-rtl",
                "version": made.versions["paircoder-rtl"],
                "rules": [
                    {"id": rule, "shortDescription": {"text": rule.replace("-", " ")}} for rule in rules
                ],
            }
        },
        "invocations": [
            {
                "executionSuccessful": result.status != "inconclusive",
                "commandLine": made.command,
                "endTimeUtc": f"{datetime.fromisoformat(made.date).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
                "properties": {"versions": made.versions},
                "toolExecutionNotifications": [
                    {"level": "note", "message": {"text": note}} for note in result.notes
                ],
            }
        ],
        "results": [_result(located, fingerprints) for located in found],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _result(located: Located, fingerprints: Fingerprints) -> dict[str, object]:
    finding = located.finding
    entry: dict[str, object] = {
        "ruleId": finding.rule,
        "level": finding.severity,
        # Square brackets would otherwise start a link.
        "message": {"text": finding.message.replace("[", "\\[").replace("]", "\\]")},
        "partialFingerprints": {"paircoder/v1": digest(fingerprints.entry("", located.stage, finding))},
        "properties": {"targets": located.targets, "stage": located.stage, "blame": finding.blame},
    }
    if located.path:
        place = {"artifactLocation": {"uri": quote(located.path, errors="surrogateescape")}}
        entry["locations"] = [
            {"physicalLocation": {**place, "region": {"startLine": max(finding.line or 1, 1)}}}
        ]
    return entry
