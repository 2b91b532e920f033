"""Who else has a hand in a project's rule files: git, teammates, generators and formatters."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from engrain.core.errors import EngrainError
from engrain.core.files import read_inside, real_path
from engrain.core.git import git
from engrain.core.one_look import once_a_look
from engrain.core.text import regex

# Tools that write every agent's file from one source, by the folder that holds it.
_GENERATORS = {".ruler": "Ruler", ".rulesync": "rulesync", ".ai-rulez": "ai-rulez"}
_HEAD_LINES = 8
_NOTICE = (
    r"(?im)@generated\b|^(?!\s*[-*+] )\W*+(?:(?:warning|note|important|code|file)\W++)?(?:"
    r"(?:auto(?:matically|-)? ?)generated(?! files| code| docs)\b"
    r"|(?:generated|managed) (?:by|from)\b|generated file\b"
    r"|do not (?:edit|modify)(?: directly| manually| by hand)?(?:\W*+$|\W{2,}+(?:generated|auto)))"
    r"|\b(?:this (?:file|document)|agents\.md) (?:is|was|has been) (?:auto\w*+[- ]?|machine[- ])?generated"
    r"|^(?!\s*[-*+] ).*\b(?:changes|edits)\b.{0,40}\bwill be (?:overwritten|lost)\b"
    r"|\bdo not (?:manually |directly )?(?:edit|modify) this file"
)
_SECTION_NOTICE = r"(?i)\b(?:begin|start|section|block|between)\b"


def ignored(root: Path, paths: Iterable[Path]) -> set[Path]:
    """Those that git would not carry."""
    try:
        listed = git(
            root, "check-ignore", "--", *(os.path.relpath(path, real_path(root)) for path in paths), ok=(0, 1)
        )
    except EngrainError:  # This is no repository.
        return set()
    return {real_path(root) / line for line in listed.splitlines()}


@once_a_look
def is_shared(root: Path) -> bool:
    """Whether a new rule may be merged with someone else's: there is a remote, or this is a side branch."""
    try:
        branches = git(root, "branch", "--format=%(HEAD)%(refname:short)").split()
        is_aside = len(branches) > 1 and not {"*main", "*master"}.intersection(branches)
        return is_aside or bool(git(root, "remote"))
    except EngrainError:
        return False


def generator(root: Path, path: Path, content: str) -> tuple[str, str] | None:
    """The tool that would overwrite this file, and where it keeps the source, as far as either is known."""
    if any(path.is_relative_to(root / folder) for folder in _GENERATORS):
        return None
    head = [line[:300] for line in content[:4000].splitlines() if line.strip()][:_HEAD_LINES]
    says_so = any(regex(_NOTICE).search(line) and not regex(_SECTION_NOTICE).search(line) for line in head)
    for folder, name in _GENERATORS.items():
        if (root / folder).is_dir() and (says_so or not path.name.startswith("engrain")):
            return name, f"{folder}/"
    return ("another tool", "its source") if says_so else None


@once_a_look
def formats_markdown(root: Path) -> bool:
    """Whether the project uses Prettier, which would reject a block without blank lines."""
    with suppress(OSError, EngrainError):
        settings = (read_inside(root, root / name) for name in ("package.json", ".pre-commit-config.yaml"))
        return any(root.glob("*prettier*")) or any("prettier" in text for text in settings)
    return False
