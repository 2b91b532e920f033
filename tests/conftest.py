import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.cli import Engrain

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--every-step", action="store_true", help="Interrupt each I/O step, not one in five.")


@pytest.fixture(autouse=True)
def home(tmp_path):
    """Every test runs in a throwaway home, with an environment built from nothing."""
    home = tmp_path / "home"
    home.mkdir()
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    outside, folder = dict(os.environ), Path.cwd()
    os.environ.clear()
    os.environ.update(
        HOME=str(home),
        ENGRAIN_HOME=str(tmp_path / "state"),
        PATH=f"{Path(sys.executable).parent}:/usr/bin:/bin",
        LANG="C.UTF-8",
        TZ="UTC",
        GIT_CONFIG_NOSYSTEM="1",
    )
    os.chdir(home)
    yield home
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(outside)


@pytest.fixture
def repo(tmp_path, home):
    """An empty git repository, which is also the working directory."""
    path = (tmp_path / "shop").resolve()
    subprocess.run(["git", "init", "-q", "-b", "main", path], check=True)
    os.chdir(path)
    return path


@pytest.fixture
def engrain(repo):
    """Runs commands in `repo`."""
    return Engrain(repo)
