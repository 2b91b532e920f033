"""Where sessions were held, as each agent recorded it. This is how projects are found."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple


class Start(NamedTuple):
    """One session of a person's, in any project. A sub-agent's is not one.

    The next three fields tell whose work it was once `folder` is gone, as a removed worktree is. Each is
    given if the record has it, and may be left out while the folder exists. A transcript that names no
    folder gives one of the last two instead, so that it is still counted.
    """

    folder: str  # Where it began.
    remote: str = ""  # The repository's address, in any of git's spellings, or `owner/name`.
    commit: str = ""  # The hash of any of its commits.
    checkout: str = ""  # Another folder of the same repository.
    hashed: str = ""  # The `folder_hash` of where it began.
    file: str = ""  # The transcript. Only reading it tells whether it is empty or damaged.


def folder_hash(folder: Path) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()
