"""Each domain on its real toolchain: a broken draft, a scripted review, and a good repair."""

import pytest

from paircoder_rtl.domains import Task
from paircoder_rtl.domains.registry import load_domain
from paircoder_rtl.pair.run import run_pair
from tests.domains.support import SAMPLES, outcome
from tests.models.scripted import ScriptedModel


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLES)
def test_a_broken_draft_is_repaired(name, tmp_path):
    sample, domain = SAMPLES[name], load_domain(name)
    task = Task(spec="Make the sample.", out=tmp_path / "run")
    brief = domain.brief(task)
    drafts = [sample.broken, sample.good]

    def reply(request):
        if request.seat == "tester":
            return f"```{brief.test_language}\n{sample.test}```"
        if "reply only AGREE" in request.messages[-1].text:
            return "AGREE"
        if request.messages[0].text.startswith("You are the Driver"):
            return f"```{brief.language}\n{drafts.pop(0)}```"
        return "CULPRIT: design\nQUOTE: Make the sample.\nFAULT: as the tools say" if drafts else "[NOERROR]"

    model = ScriptedModel(reply)
    record = run_pair(domain, task, model, model, domain_name=name)

    status, _, blame, file, line = outcome(record.history[0].verdict)
    assert (status, blame, file, line) == ("fail", "artifact", sample.name, sample.line)
    assert any(f"{sample.name}:{sample.line}" in request.messages[-1].text for request in model.requests)
    assert record.status == "pass", record.verdict.evidence
    assert (record.out / sample.name).read_text().strip() == sample.good.strip()
    assert all((record.out / product).stat().st_size for product in sample.products)
