"""What tells a repository from others, in another folder or on another machine."""

import re
from contextlib import suppress
from pathlib import Path

from engrain.core.errors import EngrainError
from engrain.core.git import git
from engrain.core.repository import git_folder

_ADDRESS = r"(?:\w[\w+.-]*://)?(?:[^/]*@)?([^/:]*)(?::\d+(?=/))?[:/]*(.*?)(?:\.git)?/*"


def address(url: str) -> str:
    """`host/owner/name` for any of git's spellings. A user name or a token in it is left out."""
    found = re.fullmatch(_ADDRESS, url.strip().partition("?")[0], re.DOTALL)
    return "/".join(found.groups()).rstrip("/").lower() if found else ""


def names(recorded: str, remote: str) -> bool:
    """Whether an address that an agent recorded, perhaps without its host, is this remote's."""
    wanted = address(recorded)
    return bool(wanted) and wanted in (remote, remote.partition("/")[2])


def remotes(root: Path) -> list[str]:
    """The addresses of its remotes, that of `origin` first."""
    pairs = (line.partition(" ") for line in _ask(root, "config", "--get-regexp", r"^remote\..*\.url$"))
    return [address(url) for _, _, url in sorted(pairs, key=lambda pair: pair[0] != "remote.origin.url")]


def origin(root: Path) -> str:
    return next(iter(remotes(root)), "")


def first_commit(root: Path) -> str:
    return "".join(_ask(root, "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--")[-1:])


def has_commit(root: Path, commit: str) -> bool:
    is_hash = re.fullmatch(r"[0-9a-f]{7,64}", commit)
    return bool(is_hash and _ask(root, "rev-parse", "--quiet", "--verify", f"{commit}^{{commit}}"))


def is_repository(root: Path, remote: str, commit: str) -> bool:
    """Whether `root` holds the repository that had this remote and this commit. Either may be unknown.

    Remotes decide where both have one: forks and copies of a template share commits.
    """
    own = remotes(root) if remote else []
    return any(names(remote, one) for one in own) if own else has_commit(root, commit)


def is_in_doubt(root: Path) -> bool:
    """Whether a missing commit proves nothing: the clone is shallow, or git cannot read it."""
    return _ask(root, "rev-parse", "--is-shallow-repository") != ["false"]


def _ask(root: Path, *arguments: str) -> list[str]:
    with suppress(EngrainError):  # As with no commit yet, or no remote.
        return git(root, *arguments).splitlines() if git_folder(str(root)) else []
    return []
