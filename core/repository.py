"""Which git repository a folder belongs to. The hook imports this, so it runs no git and uses `os` alone."""

import os

from engrain.core.paths import PROJECT_FOLDER

MARK_FILE = f"{PROJECT_FOLDER}/id"  # A random name that moves with the folder, and that no clone gets.
MARK_LENGTH = 16
_USUAL_BRANCHES = ("main", "master", "trunk", "develop")


def home_folder() -> str:
    return os.path.realpath(os.path.expanduser("~"))


def takes_in(root: str, folder: str) -> bool:
    """Whether `folder`, below `root`, can be part of it. A home has only its settings, not the work."""
    if root == folder or root != home_folder():
        return True
    return folder.startswith(f"{root}/.") and os.path.isdir(folder)


def checkout_root(folder: str) -> str | None:
    """The top of the checkout or worktree that holds `folder`, which need not exist any more.

    The folder of a bare repository counts as one, with no files, once it has worktrees.
    """
    path = real = os.path.realpath(folder)
    while not (os.path.exists(os.path.join(path, ".git")) or _is_bare(path)):
        parent = os.path.dirname(path)
        if parent == path:
            return None
        path = parent
    return path if takes_in(path, real) else None


def git_folder(checkout: str) -> str:
    """Where the repository keeps what all its worktrees share. Empty if `checkout` is not the top of one."""
    return _pointed_to(checkout) or (os.path.realpath(checkout) if _is_bare(checkout) else "")


def is_checkout_of(checkout: str, root: str) -> bool:
    """Whether both are checkouts of one repository."""
    return git_folder(checkout) == git_folder(root) != ""


def repository_root(folder: str) -> str | None:
    """The main checkout of the repository that holds `folder`: worktrees lead back to it.

    A bare repository has none, so the worktree with its default branch stands in.
    """
    root = checkout_root(folder)
    if root is None:
        return None
    shared = git_folder(root)
    if not os.path.isdir(os.path.join(shared, "worktrees")):
        return root
    settings = _core_settings(shared)
    if "worktree" in settings:  # A submodule's.
        return os.path.realpath(os.path.join(shared, settings["worktree"]))
    if os.path.basename(shared) == ".git" and settings.get("bare") != "true":
        return os.path.dirname(shared)
    usual = [_first_line(os.path.join(shared, "HEAD")), *(f"ref: refs/heads/{b}" for b in _USUAL_BRANCHES)]
    present = {path: head for path, head in _linked(shared) if git_folder(path) == shared}
    if settings.get("bare") != "true" and root not in present:  # Its git folder is kept apart.
        return root
    return next((path for head in usual for path in present if present[path] == head), min(present or [root]))


def worktrees(root: str) -> list[str]:
    """The other linked worktrees that git knows for the repository at `root`."""
    shared = git_folder(root)
    return [path for path, _ in _linked(shared) if path != root] if shared else []


def superproject(root: str) -> str | None:
    """The checkout that has the repository at `root` as a submodule."""
    outer = checkout_root(os.path.dirname(root))
    if outer is None or outer == root:
        return None
    listed = (line.partition("=") for line in _lines(os.path.join(outer, ".gitmodules")))
    paths = (os.path.join(outer, path.strip(' \t"')) for key, _, path in listed if key.strip() == "path")
    return outer if root in map(os.path.normpath, paths) else None


def mark_in(root: str) -> str:
    path = os.path.join(root, MARK_FILE)
    mark = _first_line(path) if os.path.isfile(path) and os.path.realpath(path) == path else ""
    return mark if len(mark) == MARK_LENGTH and mark.isalnum() else ""


def _pointed_to(checkout: str) -> str:
    own = os.path.join(checkout, ".git")
    pointer = _first_line(own)
    if not pointer.startswith("gitdir:"):
        return os.path.realpath(own) if os.path.exists(own) else ""
    own = os.path.join(checkout, pointer.removeprefix("gitdir:").strip())
    return os.path.realpath(os.path.join(own, _first_line(os.path.join(own, "commondir"))))


def _is_bare(folder: str) -> bool:
    """A worktree must point back to it, which files that came with a clone cannot fake."""
    return (
        os.path.isdir(f"{folder}/worktrees")
        and _core_settings(folder).get("bare") == "true"
        and any(_pointed_to(path) == os.path.realpath(folder) for path, _ in _linked(folder))
    )


def _linked(shared: str) -> list[tuple[str, str]]:
    """Each worktree's folder and HEAD."""
    folder = os.path.join(shared, "worktrees")
    try:
        records = [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except OSError:
        return []
    return [
        (os.path.dirname(os.path.realpath(os.path.join(record, to))), _first_line(f"{record}/HEAD"))
        for record in records
        if (to := _first_line(f"{record}/gitdir"))
    ]


def _core_settings(shared: str) -> dict[str, str]:
    section, found = "", {}
    for line in (*_lines(f"{shared}/config"), *_lines(f"{shared}/config.worktree")):
        if line.startswith("["):
            section = line.lower()
        elif section == "[core]":
            key, _, value = line.partition("=")
            found[key.strip().lower()] = value.strip(' \t"')
    return found


def _first_line(path: str) -> str:
    return _lines(path, 4096)[0]


def _lines(path: str, most_bytes: int = 1 << 18) -> list[str]:
    if not os.path.isfile(path):
        return [""]
    try:
        with open(path, "rb") as file:
            return [line.strip() for line in os.fsdecode(file.read(most_bytes)).split("\n")]
    except OSError:
        return [""]
