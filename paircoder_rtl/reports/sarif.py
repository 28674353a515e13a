"""A gate's findings as SARIF 2.1.0, for code scanning."""

import json
from datetime import UTC, datetime
from urllib.parse import quote

from paircoder_rtl.config import FILE_NAME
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
        "results": [_result(located, fingerprints, _place(result, located)) for located in found],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _place(result: GateResult, located: Located) -> dict[str, object]:
    """GitHub refuses an upload for one result with no location, and shows none outside the repository."""
    path, line = located.path, located.finding.line
    if not path or path.startswith("../"):
        own = [target.file for target in result.targets if target.name in located.targets]
        files = [*own, FILE_NAME, *(target.file for target in result.targets)]
        inside = [file for file in files if file and not file.startswith(("../", "/"))]
        home = next((file for file in inside if (result.root / file).is_file()), FILE_NAME)
        path, line = result.prefix + home, 1
    return {
        "artifactLocation": {"uri": quote(path, errors="surrogateescape")},
        "region": {"startLine": max(line or 1, 1)},
    }


def _result(located: Located, fingerprints: Fingerprints, place: dict[str, object]) -> dict[str, object]:
    finding = located.finding
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        # Square brackets would otherwise start a link.
        "message": {"text": finding.message.replace("[", "\\[").replace("]", "\\]")},
        "partialFingerprints": {"paircoder/v1": digest(fingerprints.entry("", located.stage, finding))},
        "properties": {"targets": located.targets, "stage": located.stage, "blame": finding.blame},
        "locations": [{"physicalLocation": place}],
    }
