"""Each way of installing works outside the checkout, on old and new Pythons and the oldest libraries."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
UV = CHECKOUT / ".tools/bin/uv"
# Installers need the machine's network settings. engrain itself runs in the throwaway home.
INSTALLING = dict(os.environ)
RULE = "Give every Redis cache key a time to live."
PYTHONS = {"oldest": sys.executable, "newest": CHECKOUT / ".tools/newest/bin/python"}
IMPORT_EVERYTHING = """
import importlib, pkgutil, engrain
for module in pkgutil.walk_packages(engrain.__path__, "engrain."):
    if not module.name.endswith(("__main__", "migrations.env")):
        importlib.import_module(module.name)
"""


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
    check_install(programs, tmp_path)


def test_the_lowest_declared_versions_run(packages, tmp_path):
    # The floors are named too, so that one which another dependency rules out is an error.
    declared = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    floors = [requirement.replace(">=", "==") for requirement in declared]
    assert all("==" in floor.partition(";")[0] for floor in floors)
    programs = tmp_path / "venv/bin"
    install(UV, "venv", "-q", "--python", PYTHONS["oldest"], programs.parent)
    install(UV, "pip", "install", "-q", "--python", programs.parent, packages["wheel"], *floors)
    check_install(programs, tmp_path)
    # The demo needs neither the daemon nor the MCP server.
    subprocess.run([programs / "python", "-c", IMPORT_EVERYTHING], check=True)
    subprocess.run([programs / "engrain", "mcp"], stdin=subprocess.DEVNULL, check=True)


def check_install(programs, folder):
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
    payload = {"hook_event_name": "UserPromptSubmit", "cwd": str(folder), "prompt": "cache it in redis"}
    hook = [programs / "engrain-hook", "claude"]
    assert RULE in subprocess.check_output(hook, input=json.dumps(payload), text=True)
