from pathlib import Path

import pytest

from paircoder_rtl.config import load_config, read_config
from paircoder_rtl.errors import InputError
from tests.gate.support import ADDER, targets, write

SAMPLE = Path(__file__).parents[1] / "formats/configuration/v1.toml"


def test_the_version_1_sample_opens_whole():
    config = read_config(SAMPLE)
    fifo = config.targets["fifo"].over(config.defaults)
    assert config.generate.rounds == 3
    assert config.gate.exclude == ["vendor"]
    assert fifo.defines == {"FAST": "1", "WIDTH": "8"}
    assert [test.file or test.command for test in fifo.tests] == [
        "test_fifo.py",
        "test_bus.py",
        "make regress",
    ]
    assert (fifo.clock, fifo.budgets.max_luts, fifo.budgets.min_kill) == ({"": 24}, 300, 0.8)
    assert config.waivers[0].count == 2


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[targets.a]\nfils = ["a.v"]', "targets.a: unknown key 'fils'; did you mean 'files'"),
        ('[target.a]\ntop = "a"', "did you mean 'targets'"),
        ("[targets.a]\nbudgets = { max_lut = 1 }", "did you mean 'max_luts'"),
        ('[[targets]]\ntop = "a"', r"should be a table, such as \[targets.NAME\]"),
        ('[[waivers]]\nrule = "latch"', "reason"),
        ('[[waivers]]\nrule = "latch"\nreason = " "', "needs a reason"),
        ('[targets.a]\ntests = [{ command = "make", top = "tb" }]', "'top' does not go with 'command'"),
        ("[targets.a]\nclock = nan", "targets.a.clock"),
        ("version = 2\nnew_key = 1", "upgrade"),
        ("top = ", "not valid"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, said):
    with pytest.raises(InputError, match=said):
        load_config(write(tmp_path, {"paircoder.toml": text}))


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('top = "addr"', "target a: no file declares the top module 'addr'; did you mean 'adder'"),
        ('files = "rtl/*.v"', r"no file matches 'rtl/\*.v'"),
        ('top = "adder"\nboard = "icebraker"', "icebreaker"),
        ('top = "adder"\nskip = "route"', "skip takes"),
        ("seed = 3", "needs 'top', 'files' or 'project'"),
    ],
)
def test_a_target_that_cannot_be_meant_is_refused(tmp_path, line, said):
    with pytest.raises(InputError, match=said):
        targets(write(tmp_path, {"adder.v": ADDER, "paircoder.toml": f"[targets.a]\n{line}"}))


def test_the_users_own_file_fills_in_what_the_project_leaves_out(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home"))
    files = {
        "home/paircoder-rtl/paircoder.toml": '[generate]\nmodel = "local"\nrounds = 9',
        "project/paircoder.toml": "\ufeff[generate]\r\nrounds = 2\r\n",
    }
    generate = load_config(write(tmp_path, files) / "project/rtl").generate
    assert (generate.model, generate.rounds) == ("local", 2)
