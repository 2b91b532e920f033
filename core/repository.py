"""Which git repository a folder belongs to. The hook imports this, so it runs no git and uses `os` alone."""

import os


def checkout_root(folder: str) -> str | None:
    """The top of the checkout or worktree that holds `folder`, which need not exist any more."""
    path = os.path.realpath(folder)
    while not os.path.exists(os.path.join(path, ".git")):
        parent = os.path.dirname(path)
        if parent == path:
            return None
        path = parent
    return path


def repository_root(folder: str) -> str | None:
    """The main checkout of the repository that holds `folder`: worktrees lead back to it."""
    root = checkout_root(folder)
    if root is None:
        return None
    pointer = _first_line(os.path.join(root, ".git"))
    if not pointer.startswith("gitdir:"):
        return root
    git_dir = os.path.join(root, pointer.removeprefix("gitdir:").strip())
    common = _first_line(os.path.join(git_dir, "commondir"))
    if not common:  # A submodule is a repository of its own.
        return root
    common = os.path.realpath(os.path.join(git_dir, common))
    # A bare repository has no main checkout, so each of its worktrees stands alone.
    return os.path.dirname(common) if os.path.basename(common) == ".git" else root


def worktrees(root: str) -> list[str]:
    """The linked worktrees that git knows for the repository at `root`."""
    folder = os.path.join(root, ".git", "worktrees")
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return []
    pointers = ((name, _first_line(os.path.join(folder, name, "gitdir"))) for name in names)
    return [os.path.dirname(os.path.realpath(os.path.join(folder, name, to))) for name, to in pointers if to]


def _first_line(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip()
    except OSError:
        return ""
