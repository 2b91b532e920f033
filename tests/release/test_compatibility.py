"""Every later version opens what a release stored, and honours what it offered."""

from importlib.metadata import version

import pytest

from engrain.core.settings import load_settings
from support import releases
from support.cli import tree
from support.samples import SAMPLE_NOW

RECORDED = sorted(releases.RELEASES.glob("*"))


@pytest.fixture(autouse=True)
def _fixed_clock(monkeypatch):
    monkeypatch.setenv("ENGRAIN_NOW", SAMPLE_NOW.isoformat())


def test_this_version_is_recorded(engrain):
    if not (releases.RELEASES / version("engrain")).exists():
        releases.record(engrain, version("engrain"))
        pytest.fail("This version has now been recorded in tests/data/releases. Commit that folder.")


@pytest.mark.parametrize("release", RECORDED, ids=lambda folder: folder.name)
def test_commands_flags_settings_and_json_keys_are_still_there(engrain, release):
    releases.populate(engrain)
    assert set((release / "interface.txt").read_text().splitlines()) - releases.interface(engrain) == set()


@pytest.mark.parametrize("release", RECORDED, ids=lambda folder: folder.name)
def test_stored_data_opens_whole(engrain, repo, release):
    releases.lay_out(release, repo)
    assert load_settings().consolidate.threshold == 12
    assert [(c["state"], c["count"]) for c in engrain.consolidated()] == [("ready", 4), ("watching", 2)]
    assert engrain.counts().items() >= {"observations": 18, "pending": 7, "malformed": 1}.items()
    rules = {rule["scope"]: rule for rule in engrain.json("rules")}
    assert (sorted(rules), len(rules["project"]["evidence"])) == (["global", "personal", "project"], 6)
    assert "Use pnpm, not npm." in engrain("recall", "npm install").out
    engrain("undo", rules["project"]["id"], "--yes")
    assert (tree(repo), engrain.counts()["ready"]) == ({}, 2)
