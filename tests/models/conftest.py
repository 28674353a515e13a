import pytest

from paircoder_rtl.models import hosted
from paircoder_rtl.models.choice import MODEL_BY_KEY
from paircoder_rtl.models.weights import CONSENT


@pytest.fixture(autouse=True)
def no_keys_and_short_pauses(monkeypatch):
    for variable in (*MODEL_BY_KEY, hosted.SERVER_KEY, hosted.VISION, CONSENT):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(hosted, "FIRST_PAUSE_SECONDS", 0.001)
