"""Read the verdict that a plain bench or a test command prints. Its exit code is usually 0 either way."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

_BAD = (
    r"(?:errors?|fail(?:s|ed|ures?|ing)?|mismatch(?:es|ed)?|fatals?|time-?outs?|timed\sout|wrong|incorrect)"
)
_THINGS = r"(?:(?:tests?|cases?|checks?|vectors?|samples?|assertions?|total|count|data)\s+){0,2}"
_NOT_A_LABEL = "".join(
    rf"(?<!{word}\s)" for word in ("test", "case", "time", "at", "cycle", "vector", "got", "step")
)

_NONE_BAD = re.compile(
    rf"""(?ix)
    # 0 errors   no tests failed   0/100 failures   but not: Test 0 failed   0 ERROR: bad reset
      (?<![\w.\#=]) {_NOT_A_LABEL} (?: 0+ (?:\s*/\s*\d+)? | no | zero | without (?:\sany)? )
      \s+ {_THINGS} {_BAD}\b
      (?! \s*[:=]\s*0*[1-9] | (?<!s)\s*: )
    # FAILS: 0   Total mismatched samples is 0 out of 9   but not: FAIL: 0 != 1
    | \b{_BAD} [\s_]* {_THINGS} (?:count|cnt|num(?:ber)?|found|detected)?
      \s* (?: [:=] | \bis\b | \bare\b ) \s* 0+
      (?= \s*$ | \s*[,;.)/|*=](?!\d) | \s+(?:in|of|out)\b | \s+\w+\s*[:=] )
    | \berror.free\b
    """
)
_SURELY_BAD = re.compile(
    rf"""(?x)
    # 3 errors   errors: 3   not ok   did not pass   Test failed   Error: ...
      (?i: \b0*[1-9]\d* \s+ {_THINGS} (?:errors|fail\w*|mismatch\w*)\b (?!\s*=)
         | (?<![a-z]) (?:errors|fails|failures|mismatches|{_BAD}[\s_]?(?:count|cnt|num(?:ber)?))
           \s*[:=]\s*0*[1-9]
         | \bnot \s+ (?:ok|pass|correct|success) | \bdid(?:n't|\snot) \s (?:pass|match) | \bfailed\b
         | ^\W* (?:error|fail|fatal|mismatch)\b (?!\s*=) )
    # TEST_FAILED   [120] ERROR   but not a signal that is shown: ERROR=0
    | (?<![A-Z]) (?:ERROR|FAIL|FAILED|FATAL|MISMATCH)\b (?!\s*=)
    """
)
# Any other mention counts too, unless its line also passes or only announces a test.
_MAYBE_BAD = re.compile(rf"(?i)\b(?!time-?out\s*=\s*\d){_BAD}\b(?!\s*=\s*[01xz]\b)")
# Pass: 9, Fail: 1   is a tally, where   fail=1   alone shows a signal
_GOOD_COUNT = re.compile(
    r"(?i)(?<![a-z])(?:pass(?:ed|es)?|ok|correct|success\w*|tests|total)\s*[:=]\s*\d|\d\s+passed"
)
_BAD_COUNT = re.compile(rf"(?i)(?<![a-z]){_BAD}\s*{_THINGS}[:=]\s*0*[1-9]")
# Checking add... wrong   Checking 1 + 1: error, got 1   reset ok, data mismatch
_OUTCOME = r"(?:fail|mismatch|wrong|incorrect)\s*(?:$|[,!.(]|at\b)"
_AFTER_ANNOUNCEMENT = re.compile(rf"(?i)(?::|\.\.|->)\s*{_OUTCOME}|\bgot\W+\w")
_AFTER_GOOD = re.compile(rf"(?i)[,;]\s*(?:\w+\s){{0,2}}{_OUTCOME}")
# Testing error handling   Case 3: timeout recovery
_ANNOUNCEMENT = re.compile(
    r"(?i)\b(?:testing|checking|running|starting|inject\w*|sending|as expected)\b"
    r"|^\W*(?:test|case)\s*#?\d+\s*[:.-].*\b(?:test|handling|detection|case|flag|recovery)\b"
)
_GOOD = re.compile(
    r"(?i)\b(?:pass(?:ed|es)?|success(?:ful(?:ly)?)?|succeeded|ok)\b(?!\s*[:=]\s*0\b)"
    r"|_(?:pass|passed|ok)\b(?!\s*=)"
)
# 7/10 passed   passed 7 of 10   but not: Test 7 of 10 passed
_OF = r"(\d+)\s*(?:/|of|out of)\s*(\d+)"
_SHARE = re.compile(rf"(?i)\b{_OF}\s+(?:\w+\s+)?pass|\bpass(?:ed)?\s*:?\s*{_OF}")
_NUMBERED = re.compile(r"(?i)\b(?:test|case|step|vector)\s*#?\d+\s*(?:/|of)\s*\d+")
_NOTHING_RAN = re.compile(r"(?i)(?:^\W*|,\s*)0+\s+(?:\w+\s+)?passed|\btests\s*[:=]\s*0\b|\bin 0 samples")
_TOOL_CHATTER = re.compile(
    r"^(?:VCD|FST|LXT2?) (?:info|warning)|^WARNING: |^- (?:\S+:\d+: Verilog \$|Verilator:|[SV] [ie] [mr] )"
    r"|\$(?:finish|stop) called at|^make(?:\[\d+\])?: (?:Enter|Leav)"
)
# FAIL anywhere   [120] ERROR overflow   Error: ...   2 tests failed   but not: state ERROR   Error flag set
_FAILS = re.compile(r"(?<![A-Z])(?:FAIL|FAILED|FATAL|MISMATCH)\b(?!\s*=)|(?i:\btests? failed\b(?! as))")
_LABEL = re.compile(
    r"^(?:[\W\d]|%\d*[td]|[munp]s\b)*(?:ERROR\b(?!\s*=)|(?i:error|fail\w*|fatal|mismatch)\s*[:\]!])"
)
# All that a line may say, apart from the names of what it shows, to be taken for a log.
_NEUTRAL_WORDS = """
a ack acknowledged addr address after and asserted at available beat bit bits busy byte bytes captured change
changed clk clock complete completed count counter cycle cycles dat data debug done dut edge end falling fifo
finish finished for frame from handshake high idle in info input is item log low mon monitor ms new now ns of
on out output packet pop popped ps pulse push pushed rd read reading ready receive received recv request
response result rising rx sample sampled seen send sending sent sim simulation spi start started state t tb
test the tick time to transaction transfer transmission transmitted tx uart us valid value wait waiting with
word wr write writing written wrote x
"""
_NEUTRAL = frozenset(_NEUTRAL_WORDS.split())
_LONGEST_LINE = 2000


def holds(line: str, declared: Iterable[str]) -> bool:
    return any(" ".join(text.split()) in " ".join(line.split()) for text in declared)


def is_chatter(line: str) -> bool:
    return bool(_TOOL_CHATTER.search(line[:_LONGEST_LINE]))


def is_labelled_failure(line: str, written: str) -> bool:
    """Whether the line calls itself a failure. `written` is the line without the names that it shows."""
    line = line[:_LONGEST_LINE]
    return bool(_FAILS.search(line) or _LABEL.match(written[:_LONGEST_LINE])) and not _GOOD.search(line)


def is_neutral(written: str, shown: Sequence[str]) -> bool:
    """Whether a format string only labels the variables that it shows, or names an everyday event."""
    text, names = (
        set(re.findall(r"[^\W\d_]+", re.sub(r"%[-\d.]*\w|\\[nt]", " ", each.lower())))
        for each in (written, " ".join(shown))
    )
    return bool(text or names) and text <= names | _NEUTRAL


@dataclass(frozen=True)
class Printed:
    verdict: Literal["pass", "fail", "none"]
    line: str = ""
    """The first line that shows a failure, else the last that shows a pass."""
    doubtful: bool = False
    """The failure is only a mention, as a title such as `Test 2: parity error` would be."""


def printed_verdict(output: str) -> Printed:
    found, mention = Printed("none"), None
    for whole in output.split("\n"):
        line = re.sub(r"\x1b\[[\d;]*m", "", whole[:_LONGEST_LINE]).strip()
        if not line or _TOOL_CHATTER.search(line):
            continue
        # Beside an expected value, a 0 is a value and not a count.
        rest = line if re.search(r"(?i)\b(?:expected|got)\W+\d", line) else _NONE_BAD.sub(" ", line)
        good = rest != line or bool(_GOOD.search(line))
        share = _SHARE.search(_NUMBERED.sub(" ", line))
        short = share and int(share[1] or share[3]) < int(share[2] or share[4])
        if short or _SURELY_BAD.search(rest) or (_GOOD_COUNT.search(line) and _BAD_COUNT.search(rest)):
            return Printed("fail", mention.line if mention else line)
        if mention is None and _MAYBE_BAD.search(rest) and not _is_excused(line, rest):
            mention = Printed("fail", line, doubtful=True)
        if _NOTHING_RAN.search(line):
            found = Printed("none")
        elif good:
            found = Printed("pass", line)
    return mention or found


def declared_verdict(output: str, pass_lines: Sequence[str], fail_lines: Sequence[str]) -> Printed:
    """The user's own lines come before our words."""
    lines = output.split("\n")
    if failure := next((line for line in lines if holds(line, fail_lines)), None):
        return Printed("fail", failure.strip())
    if any(holds(line, pass_lines) for line in lines):
        return Printed("pass")
    return Printed("none") if fail_lines else printed_verdict(output)


def _is_excused(line: str, rest: str) -> bool:
    if _GOOD.search(line):
        return not _AFTER_GOOD.search(rest)
    return bool(_ANNOUNCEMENT.search(line)) and not _AFTER_ANNOUNCEMENT.search(rest)
