"""Why a verdict is no pass, in one line that a reader can take in."""

from paircoder_rtl.verdict import Record, Verdict


def reason_of(verdict: Verdict) -> str:
    """Two wide values look alike however they are printed, so their difference is told instead."""
    cause = verdict.cause
    if cause is None or cause.rule not in ("test-failed", "not-equivalent"):
        return verdict.reason
    from paircoder_rtl.debug.account import Account
    from paircoder_rtl.debug.digits import READ_AT_A_GLANCE, in_words

    stage = next(stage for stage in verdict.stages if cause in stage.findings)
    for account in map(Account.model_validate, filter(None, stage.read(_Failures).failures[:1])):
        if (found := account.difference) and found.wrong and found.width > READ_AT_A_GLANCE and account.table:
            port = next((it.name for it in account.table.columns if it.role == "failing"), "a port")
            return f"{account.test}: `{port}` is not the expected value. {in_words(found)}"
    return verdict.reason


class _Failures(Record):
    failures: list[dict[str, object]] = []
