"""Each way of installing works outside the checkout, on the oldest Python and on a new one."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
UV = CHECKOUT / ".tools/bin/uv"
# Installers need the machine's network settings. engrain itself runs in the throwaway home.
INSTALLING = dict(os.environ)
RULE = "Give every Redis cache key a time to live."
PYTHONS = {"oldest": sys.executable, "newest": CHECKOUT / ".tools/newest/bin/python"}


def install(*command, **variables):
    subprocess.run(list(map(str, command)), env=INSTALLING | variables, check=True, stdout=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    top = tmp_path_factory.mktemp("packages")
    source = top / "my-clone.v2"
    unwanted = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "tests", "__pycache__")
    shutil.copytree(CHECKOUT, source, ignore=unwanted)
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    for step in (("init", "-q"), ("add", "."), (*identity, "commit", "-qm", "Release")):
        install("git", "-C", source, *step)
    install(UV, "build", "-q", "-o", top / "dist", source)
    return {
        "wheel": next(top.glob("dist/*.whl")),
        "sdist": next(top.glob("dist/*.tar.gz")),
        "git": f"git+file://{source}",
    }


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize("form", ["wheel", "sdist", "git"])
def test_it_installs_and_runs_the_demo(packages, tmp_path, form, installer, python):
    programs = tmp_path / "venv/bin"
    if installer == "pip":
        install(PYTHONS[python], "-m", "venv", programs.parent)
        install(programs / "pip", "install", "-q", packages[form])
    else:
        places = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(programs)}
        install(UV, "tool", "install", "-q", "--python", PYTHONS[python], packages[form], **places)
    os.environ["PATH"] = "/usr/bin:/bin"
    done = subprocess.run(
        [programs / "engrain", "demo"], capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "<!-- engrain:rule " in done.stdout.partition("from now on")[2]
    # The hook exits 0 whatever is broken, so only its answer shows that it works on this Python.
    subprocess.run(
        [programs / "engrain", "remember", RULE, "--global", "--yes"], check=True, capture_output=True
    )
    payload = {"hook_event_name": "UserPromptSubmit", "cwd": str(tmp_path), "prompt": "cache it in redis"}
    hook = [programs / "engrain-hook", "claude"]
    assert RULE in subprocess.check_output(hook, input=json.dumps(payload), text=True)
