"""What the lines of a bench say: those that the user declared, and then English words."""

from collections.abc import Iterator

from paircoder_rtl.design.bench.model import Report
from paircoder_rtl.sim.judging import DECLARE
from paircoder_rtl.sim.judging.runs import Runs, say, words_of
from paircoder_rtl.sim.observed import Line
from paircoder_rtl.sim.printed import Printed, holds, is_labelled_failure
from paircoder_rtl.testkit.trace import Case


def declared_case(runs: Runs) -> Case | None:
    for line in runs.run.lines:
        if holds(line.text, runs.bench.fail_lines):
            return runs.at_line(line)
    if not runs.bench.pass_lines:
        return None
    if any(holds(line.text, runs.bench.pass_lines) for line in runs.run.lines):
        return Case(runs.name, "passed")
    wanted = " or ".join(f'"{text}"' for text in runs.bench.pass_lines)
    message = f"it never printed the declared pass line, {wanted}."
    texts = " ".join(text for report in runs.map.reports.values() for text in report.texts)
    found = runs.at(None, message, "no-pass")
    if holds(texts, runs.bench.pass_lines):
        found.outcome = "failed"
    return found


def failure_words(runs: Runs) -> Iterator[Case]:
    """Lines that read as failures, unless the runs show them to be titles, logs or passes."""
    for number in runs.run.ran:
        if (report := runs.map.reports[number]).kind == "alarm":
            texts = (line.text for line in runs.run.lines if number in line.reports)
            yield runs.at(report, next(texts, "$error"), time=runs.run.times[number])
    if runs.bench.fail_lines:
        return
    passes = any(words_of(line.text).verdict == "pass" for line in runs.run.lines)
    mention = None
    for line in runs.run.lines:
        said = words_of(line.text)
        if (said.verdict == "fail" or line.warns) and _is_report(runs, line, said):
            if said.verdict == "fail" and not said.doubtful and not _is_flow_control(runs, line):
                yield runs.at_line(mention or line)
            mention = mention or line
    if mention and not passes and not mention.warns and not _is_flow_control(runs, mention):
        yield runs.at_line(mention)
    elif mention:
        message = f'it printed "{mention.text.strip()}", which may or may not be a failure. {DECLARE}'
        yield runs.at_line(mention, message, "test-broken")


def _is_report(runs: Runs, line: Line, said: Printed) -> bool:
    if not line.reports:
        return said.verdict == "fail"
    reports = [runs.map.reports[number] for number in line.reports]
    shows = any(report.shows_output for report in reports)
    written = " ".join(reports[0].texts[:1]) if shows else line.text
    labelled = is_labelled_failure(line.text, written)
    if not any(report.outputs for report in reports):
        return any(_is_last_word(runs, report) or (report.conditional and labelled) for report in reports)
    if labelled:
        return True
    if any(report.shows_tally for report in reports):
        return not said.doubtful
    other = [
        text
        for report in reports
        if report.branch
        for text in runs.map.decisions[report.branch[0]].sides[not report.branch[1]].texts
    ]
    if say("pass", other) or (shows and say("pass", (t for report in reports for t in report.texts[1:]))):
        return True
    if say("fail", other) and any(map(runs.vanishes, line.reports)):
        return False
    if any(report.last or runs.grows(n) for n, report in zip(line.reports, reports, strict=True)):
        return not any(map(runs.vanishes, line.reports))
    # What is left logs the design. Its outputs may be wrong only if nothing holds them to an expectation.
    unchecked = [report for report in reports if not runs.covered.issuperset(report.outputs)]
    counted = not said.doubtful and not say("fail", reports[0].texts[1:]) and not runs.covered
    return any((report.steered or counted) and not runs.is_the_better_side(report) for report in unchecked)


def _is_flow_control(runs: Runs, line: Line) -> bool:
    """As in `if (full) $display("write failed"); else write();`, where the bench went both ways."""
    branches = (runs.map.reports[number].branch for number in line.reports)
    above = [branch[0] for branch in branches if branch and runs.map.decisions[branch[0]].is_guard]
    return any(all(runs.run.counts(n)[:2]) for n in above) and not is_labelled_failure(line.text, line.text)


def _is_last_word(runs: Runs, report: Report) -> bool:
    """A watchdog's, or what a bench says when no early exit was taken."""
    if not report.last or report.conditional:
        return report.last
    ends = [each for each in runs.map.reports.values() if each.kind in ("finish", "stop")]
    if not any(runs.map.processes[number].checks for number in report.processes):
        return len(ends) > 1 or any(each.checks for each in runs.map.processes.values())
    exits = [each for each in ends if each.steered and set(each.processes) & set(report.processes)]
    passes = (each for each in runs.map.reports.values() if each.last and each.steered)
    return bool(exits) and any(say("pass", each.texts) for each in passes)
