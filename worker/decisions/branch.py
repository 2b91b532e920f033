"""Committing what a decision wrote, and nothing else."""

import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from engrain.core.errors import EngrainError
from engrain.core.git import git, git_as_person
from engrain.worker.agents import sharing


def branch_for(subject: str) -> str:
    return f"engrain/{subject}"


def commit_files(root: Path, paths: Sequence[Path], message: str) -> None:
    """Commit these files. Whatever else is staged stays staged."""
    names = "\0".join(f":(literal){path.relative_to(root)}" for path in paths)
    from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
    git_as_person(root, "add", "--all", *from_stdin, stdin=names)
    try:
        git_as_person(root, "commit", "--quiet", "--only", "--message", message, *from_stdin, stdin=names)
    except EngrainError as error:
        git_as_person(root, "reset", "--quiet", *from_stdin, stdin=names)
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
    if ignored := sharing.ignored(root, paths):
        raise EngrainError(f"git ignores {min(ignored)}.", "Choose another target, or drop --branch.")
    git(root, "var", "GIT_COMMITTER_IDENT")
    if _exists(root, branch):
        raise EngrainError(f"The branch {branch} exists already.", "Delete or rename it.")


def holder_of(root: Path, subject: str) -> str | None:
    """The branch on which a decision was committed, while it exists and another is checked out."""
    branch = branch_for(subject)
    is_elsewhere = is_committed(root, subject) and git(root, "branch", "--show-current").strip() != branch
    return branch if is_elsewhere else None


def is_committed(root: Path, subject: str) -> bool:
    with suppress(EngrainError):  # No repository, and so no branch.
        return _exists(root, branch_for(subject))
    return False


def _exists(root: Path, branch: str) -> bool:
    return bool(git(root, "branch", "--list", branch).strip())


def commit_on_branch(root: Path, paths: Sequence[Path], branch: str, message: str) -> None:
    git_as_person(root, "switch", "--quiet", "--create", branch)
    commit_files(root, paths, message)


def can_open_pull_request(root: Path) -> bool:
    return bool(shutil.which("gh") and git(root, "remote").strip())


def open_pull_request(root: Path, branch: str, title: str, body: str) -> str:
    """Push the branch and return the pull request's address."""
    remotes = git(root, "remote").split()
    git_as_person(
        root, "push", "--quiet", "--set-upstream", "origin" if "origin" in remotes else remotes[0], branch
    )
    command = ["gh", "pr", "create", "--head", branch, "--title", title, "--body", body]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise EngrainError(
            f"gh could not open the pull request: {done.stderr.strip()}", "The branch is pushed."
        )
    return done.stdout.strip()
