"""Finding Chromium and React, and bundling a component into a page. Nothing is downloaded."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from paircoder_rtl.domains.needs import Needs, find_program
from paircoder_rtl.domains.running import absent_package
from paircoder_rtl.domains.workspace import BUILT, Workspace
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.toolchain.programs import Program
from paircoder_rtl.toolchain.remedies import system_line
from paircoder_rtl.verdict import Finding

REACT_PACKAGES = "esbuild node-react node-react-dom"
REACT_PAGE = f"{BUILT}/index.html"
BUNDLE = f"{BUILT}/app.js"

_PAGE = (
    '<!doctype html>\n<meta charset="utf-8">\n{style}<div id="root"></div>\n<script src="app.js"></script>\n'
)
_MOUNT = """import * as React from "react";
import {{ createRoot }} from "react-dom/client";
import App from {path};
globalThis.React = React;
createRoot(document.getElementById("root")).render(React.createElement(App));
"""
# ✘ [ERROR] Expected ")" but found ";"
#
#     App.jsx:3:14:
_ESBUILD = re.compile(r"\[(ERROR|WARNING)\] (.*)(?:\n\n {4}(.+):(\d+):\d+:)?")


@dataclass(frozen=True)
class WebNeeds(Needs):
    def missing(self) -> list[str]:
        return super().missing() + ([] if find_chromium() else ["chromium"])


def find_chromium() -> Program | None:
    """On PATH, else the one that `playwright install chromium` left. A snap cannot start in the sandbox."""
    for name in ("chromium", "chromium-browser", "google-chrome"):
        found = find_program(name)
        if found and not Path("/snap", "bin", name.removesuffix("-browser")).exists():
            return found
    cache = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or Path.home() / ".cache/ms-playwright")
    own = sorted(cache.glob("chromium-*/chrome-linux*/chrome"))
    return Program("chromium", own[-1], "", "cache") if own else None


def bundle(work: Workspace) -> list[Finding]:
    """Build REACT_PAGE around the default export of the main file."""
    folders = [*filter(None, os.environ.get("NODE_PATH", "").split(os.pathsep)), "/usr/share/nodejs"]
    libraries = [Path(folder).absolute() for folder in folders if Path(folder, "react-dom").is_dir()]
    if not libraries or not find_program("esbuild"):
        remedy = system_line(REACT_PACKAGES)
        raise UnavailableError(f"a component needs esbuild and React. To install: {remedy}")
    if not re.search(r"\b(export|as)\s+default\b|\bexports\b", work.candidate.text):
        return [work.fault("no-export", "the component must be the file's default export")]
    work.write(f"{BUILT}/mount.js", _MOUNT.format(path=json.dumps(f"../{work.main}")))
    outcome = work.run(
        "esbuild",
        *(f"{BUILT}/mount.js", f"--outfile={BUNDLE}", "--bundle", "--sourcemap=external", "--jsx=automatic"),
        *("--loader:.js=jsx", "--sources-content=false", "--color=false", "--log-level=warning"),
        env={"NODE_PATH": os.pathsep.join(map(str, libraries))},
        readable=libraries,
        memory_mb=None,
    )
    findings = []
    for severity, message, file, line in _ESBUILD.findall(outcome.output):
        finding = work.fault("compile", message)
        finding.severity = severity.lower()
        if file in work.candidate.files:
            finding.file, finding.line = file, int(line)
        findings.append(
            absent_package(work, finding) if re.match(r'Could not resolve "[^.]', message) else finding
        )
    if not outcome.ok and not any(finding.severity == "error" for finding in findings):
        raise UnavailableError(f"esbuild {work.failure(outcome).message}")
    style = '<link rel="stylesheet" href="app.css">\n' if work.product(f"{BUILT}/app.css") else ""
    work.write(REACT_PAGE, _PAGE.format(style=style))
    return findings
