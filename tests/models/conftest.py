import pytest

from paircoder_rtl.models import failures, hosted
from paircoder_rtl.models.choice import MODEL_BY_KEY
from paircoder_rtl.models.weights import CONSENT


@pytest.fixture(autouse=True)
def no_keys_and_short_pauses(monkeypatch):
    for variable in (*MODEL_BY_KEY, failures.SERVER_KEY, hosted.VISION, CONSENT):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(failures, "FIRST_PAUSE_SECONDS", 0.001)
