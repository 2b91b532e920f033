"""Several repositories in one home."""

import subprocess
import uuid

from support.transcripts import Claude

MISSING = "bash: python: command not found"


def git(folder, *arguments):
    command = ["git", "-C", folder, "-c", "protocol.file.allow=always", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def repository(path, remote=None):
    """With a first commit that no other has."""
    path.mkdir(parents=True, exist_ok=True)
    git(path, "init", "-b", "main")
    git(path, "commit", "--allow-empty", "-m", uuid.uuid4().hex)
    if remote:
        git(path, "remote", "add", "origin", remote)
    return path


def slip_in(folder, fix="python3", client=Claude, **header):
    """A session in which `python` is missing."""
    script = f"{folder.name}.py"
    client(folder, **header).typed("go on").ran(f"python {script}", MISSING, 127).ran(f"{fix} {script}")
    return folder
