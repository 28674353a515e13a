"""Graphviz diagrams as a domain of paircoder-rtl."""

import re

from paircoder_rtl.domains import Brief, Needs, PictureDomain, StageResult, Task, Workspace

# Error: graph.dot: syntax error in line 3 near '->'
SYNTAX_ERROR = re.compile(r"syntax error in line (\d+)(.*)")


class GraphvizDomain(PictureDomain):
    needs = Needs(
        modules=["PIL", "skimage"],
        programs=["dot"],
        install="pip install pillow scikit-image && sudo apt install graphviz",
    )

    def brief(self, task: Task) -> Brief:
        return Brief(
            artifact="a Graphviz diagram",
            language="dot",
            file_name="graph.dot",
            writing="Write one graph in the DOT language. Use no image files.",
            reviewing="Check every node, edge and label against the spec.",
        )

    def build(self, work: Workspace) -> StageResult:
        outcome = work.run("dot", "-Tpng", "-o", self.render, f"./{work.main}")
        findings = [
            work.fault("syntax", f"syntax error{near}", int(line))
            for line, near in SYNTAX_ERROR.findall(outcome.output)
        ]
        if not outcome.ok and not findings:
            findings.append(work.failure(outcome))
        return StageResult.judged("build", findings)
