"""Finding what `extract` was asked to read: a file, a folder, a revision range, or text."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from engrain.core.diffs import COMMIT_START, PLAIN_DIFF, PLAIN_LOG, split_diff
from engrain.core.errors import EngrainError, explain
from engrain.core.files import decode, read_bytes, read_text, real_path, with_plain_ends
from engrain.core.git import git
from engrain.core.repository import checkout_root, is_checkout_of
from engrain.worker.formats.pwrl.folder import FOLDER
from engrain.worker.formats.pwrl.passage import STDIN, Document
from engrain.worker.library.readers import READERS

_LARGEST_IN_FOLDER = 2 << 20
_NOT_OURS = {
    "node_modules",
    "vendor",
    "third_party",
    "venv",
    "site-packages",
    "__pycache__",
    "dist",
    "build",
    "target",
}
_COMMITS_OF_A_PATH = 50
_LOG = ("log", "--patch", "--unified=2", "--reverse", *PLAIN_LOG, *PLAIN_DIFF)


@dataclass(frozen=True)
class Material:
    kind: str  # A key of READERS.
    source: str = STDIN  # A path or a revision range.
    text: str | None = None  # Given instead, when it was piped or pasted.


def documents(root: Path, material: Material, problems: list[str]) -> Iterator[Document]:
    """A file that cannot be read within a folder is added to `problems`; anything else is raised."""
    if material.text is not None:
        yield _text(STDIN, material.text)
        return
    here = str(Path.cwd())
    if (checkout := checkout_root(here)) and is_checkout_of(checkout, str(root)):
        root = Path(checkout)  # In a worktree, HEAD and the files are that worktree's.
    path = next(
        (p for p in (Path(os.path.expanduser(material.source)), root / material.source) if os.path.exists(p)),
        None,
    )
    if path is None:
        yield from _in_revisions(root, material)
    elif material.kind == "commit" and not _holds_commits(root, path):
        yield Document(
            _name(root, path), git(root, *_LOG, f"-{_COMMITS_OF_A_PATH}", "--", str(real_path(path)))
        )
    elif path.is_dir():
        yield from _in_folder(root, real_path(path), material.kind, problems)
    elif path.is_fifo() or (path.is_char_device() and str(path) == "/dev/stdin"):  # As in `<(command)`.
        yield _text(STDIN, decode(path.read_bytes()))
    else:
        yield _text(_name(root, path), read_text(path) or "")


def _text(name: str, text: str) -> Document:
    if "\0" in text:
        raise EngrainError(f"{name} is not text.", "Give a text file, in UTF-8.")
    return Document(name, text)


def _name(root: Path, path: Path) -> str:
    """Outside the project only the file's name is kept, since the library is shared."""
    real = real_path(path)
    return real.relative_to(root).as_posix() if real.is_relative_to(root) else real.name


def _holds_commits(root: Path, path: Path) -> bool:
    """Whether `path` holds commits as text. If not, its history is meant."""
    if path.is_dir():
        names = [name for name in os.listdir(path) if not name.startswith(".")]
        return bool(names) and all(map(READERS["commit"].takes, names))
    if not path.is_file() or COMMIT_START.match(read_text(path) or ""):
        return True
    real = real_path(path)
    return not (
        real.is_relative_to(root) and checkout_root(str(root)) and git(root, "ls-files", "--", str(real))
    )


def _in_folder(root: Path, folder: Path, kind: str, problems: list[str]) -> Iterator[Document]:
    top = root if folder.is_relative_to(root) else folder.parent
    for path in _files(folder, honour_git=kind != "error"):  # Logs are usually ignored by git.
        name = path.relative_to(top).as_posix()
        if not _is_wanted(name, kind) or path.is_symlink() or not path.is_file():
            continue
        try:
            data = read_bytes(path) if kind == "error" or path.stat().st_size <= _LARGEST_IN_FOLDER else None
        except (OSError, EngrainError) as error:
            problems.append(explain(error))
            continue
        if data and "\0" not in (text := decode(data)):
            yield Document(name, text, chosen=False)


def _is_wanted(name: str, kind: str) -> bool:
    return READERS[kind].takes(name) and not name.startswith(f"{FOLDER}/")


def _files(folder: Path, honour_git: bool) -> list[Path]:
    if honour_git and checkout_root(str(folder)):
        names = git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
        if own := sorted({name for name in names if name and _NOT_OURS.isdisjoint(name.split("/")[:-1])}):
            return [folder / name for name in own]
    found = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in _NOT_OURS and not name.startswith(".")]
        found += [Path(parent, name) for name in files]
    return sorted(found)


def _in_revisions(root: Path, material: Material) -> Iterator[Document]:
    source = material.source
    try:
        ends = (
            git(root, "rev-parse", "--revs-only", "--end-of-options", source).split()
            if source[:1] != "-"
            else []
        )
    except EngrainError:
        ends = []
    if not ends:
        raise EngrainError(
            f"{source} is neither a file, a folder nor a revision of {root}.",
            "Give a path, a range such as HEAD~5..HEAD, or - to read standard input.",
        )
    span = [*(["-1"] if len(ends) == 1 else []), *ends, "--"]
    if material.kind == "commit":
        yield Document(source, with_plain_ends(git(root, *_LOG, *span)))
        return
    change = (
        ["show", "--format=", "--first-parent", ends[0]]
        if len(ends) == 1
        else ["diff", f"{ends[-1][1:]}...{ends[0]}"]
    )
    diff = git(root, *change, "--unified=0", "--diff-filter=d", *PLAIN_DIFF)
    for file in split_diff(diff)[1]:
        if file.hunks and _is_wanted(file.name, material.kind):
            text = decode(git(root, "show", f"{ends[0]}:{file.name}").encode())
            yield Document(file.name, text, file.new_lines(), chosen=False)
