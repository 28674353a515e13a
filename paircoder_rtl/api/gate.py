"""`gate`: check a repository with no model."""

from paircoder_rtl.gating.result import GateResult, Interrupted
from paircoder_rtl.gating.run import run_gate
from paircoder_rtl.option_kinds import takes
from paircoder_rtl.options import GateOptions
from paircoder_rtl.reports.junit import junit
from paircoder_rtl.reports.markdown import markdown
from paircoder_rtl.reports.sarif import sarif


@takes(GateOptions)
def gate(options: GateOptions) -> GateResult:
    """Check the targets of the paircoder.toml at or above `path`, or those found in `path` if there is none.

    With `base`, a git reference, only the targets that differ from it are checked, and compared with it.
    `artifacts` is a folder for the waveforms and logs of the targets that do not pass.
    On Ctrl-C the reports are still written, and the KeyboardInterrupt has the `result` so far.
    """
    for report in filter(None, (options.junit, options.sarif, options.markdown, options.html)):
        report.parent.mkdir(parents=True, exist_ok=True)
    result = run_gate(options)
    for file, render in ((options.junit, junit), (options.sarif, sarif), (options.markdown, markdown)):
        if file:
            file.write_text(render(result), encoding="utf-8")
    if options.html:
        from paircoder_rtl.reports.html.page import write_html

        write_html(result, options.html, root=result.root)
    if result.error:
        raise Interrupted(result)
    return result
