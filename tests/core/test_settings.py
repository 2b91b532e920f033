import pytest

from engrain.core.settings import load_settings
from support.daemons import configure


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[consolidate]\ntreshold = 5", "did you mean consolidate.threshold"),
        ("[consolidate]\nthreshold = 0", "consolidate.threshold must be from 1"),
        ("[consolidate]\nthreshold = true", "consolidate.threshold must be a whole number"),
        ('[consolidate]\ngrouping = "magic"', "consolidate.grouping must be one of similar, keywords"),
        ('[notify]\nquiet_hours = "late"', "notify.quiet_hours must be"),
        ('[assist]\nprovider = "openai"', "assist.url must be"),
        ("notify = 3", "notify is not a setting"),
        ("[notify\n", "line 1"),
    ],
)
def test_a_bad_setting_is_named(engrain, text, named):
    configure(text)
    message = engrain("status", code=1).err
    assert named in message
    assert "config.toml" in message


def test_a_file_saved_on_windows_is_read():
    configure("\ufeff[consolidate]\r\nthreshold = 3\r\n")
    assert load_settings().consolidate.threshold == 3


def test_a_bad_fixed_time_is_named(engrain, monkeypatch):
    monkeypatch.setenv("ENGRAIN_NOW", "yesterday")
    assert "ENGRAIN_NOW" in engrain("status", code=1).err
