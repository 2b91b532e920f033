"""Committing what a decision wrote, and nothing else."""

import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from engrain.core.errors import EngrainError
from engrain.core.git import git


def commit_files(root: Path, paths: Sequence[Path], message: str) -> None:
    """Commit these files. Whatever else is staged stays staged."""
    names = "\0".join(f":(literal){path.relative_to(root)}" for path in paths)
    from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
    git(root, "add", "--all", *from_stdin, stdin=names)
    try:
        git(root, "commit", "--quiet", "--only", "--message", message, *from_stdin, stdin=names)
    except EngrainError as error:
        git(root, "reset", "--quiet", *from_stdin, stdin=names)
        raise EngrainError(error.cause, "The files are saved, but not committed.") from None


def require_committable(root: Path, paths: Sequence[Path], branch: str) -> None:
    """Checked before anything is written, so that a refusal leaves everything as it was."""
    if not paths:
        raise EngrainError(
            "This rule changes no project file, so there is nothing to commit.", "Drop --branch."
        )
    names = [f":(literal){path.relative_to(root)}" for path in paths]
    if changed := git(root, "status", "--porcelain", "--untracked-files=no", "--", *names).strip():
        raise EngrainError(
            f"{changed.splitlines()[0].split(maxsplit=1)[1]} has uncommitted changes, which would go along.",
            "Commit or stash them first, or drop --branch.",
        )
    ignored = []
    with suppress(EngrainError):  # It fails when nothing is ignored.
        ignored = git(root, "check-ignore", "--", *map(str, paths)).splitlines()
    if ignored:
        raise EngrainError(f"git ignores {ignored[0]}.", "Choose another target, or drop --branch.")
    git(root, "var", "GIT_COMMITTER_IDENT")
    if git(root, "branch", "--list", branch).strip():
        raise EngrainError(f"The branch {branch} exists already.", "Delete or rename it.")


def commit_on_branch(root: Path, paths: Sequence[Path], branch: str, message: str) -> None:
    git(root, "switch", "--quiet", "--create", branch)
    commit_files(root, paths, message)


def can_open_pull_request(root: Path) -> bool:
    return bool(shutil.which("gh") and git(root, "remote").strip())


def open_pull_request(root: Path, branch: str, title: str, body: str) -> str:
    """Push the branch and return the pull request's address."""
    remotes = git(root, "remote").split()
    git(root, "push", "--quiet", "--set-upstream", "origin" if "origin" in remotes else remotes[0], branch)
    command = ["gh", "pr", "create", "--head", branch, "--title", title, "--body", body]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise EngrainError(
            f"gh could not open the pull request: {done.stderr.strip()}", "The branch is pushed."
        )
    return done.stdout.strip()
