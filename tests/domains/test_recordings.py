"""Each example's recorded, model-written replies, replayed on the real toolchain."""

import pytest

from paircoder_rtl import generate
from paircoder_rtl.bundled import bundled
from paircoder_rtl.models.transcript import read_transcript
from tests.domains.support import SAMPLES


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.long] * (name == "web")) for name in SAMPLES]
)
def test_the_example_replays_to_a_pass(name, tmp_path):
    example = bundled("examples") / "domains" / name
    target = next(example.glob("target.*"), None)
    record = generate(
        example / "spec.md",
        domain=name,
        model=f"replay:{example}",
        target=target,
        data=list(example.glob("*.csv")),
        timeout=600,
        out=tmp_path,
    )
    assert record.status == "pass", record.verdict.evidence
    assert record.calls == len(read_transcript(example / "transcript.jsonl"))
    assert all((tmp_path / product).stat().st_size for product in SAMPLES[name].products)
    if target:
        assert record.verdict.score > 0.9
