"""Where sessions were held, as each agent recorded it. This is how projects are found."""

from typing import NamedTuple


class Start(NamedTuple):
    """One session of a person's, in any project. A sub-agent's is not one.

    The other fields tell whose work it was once `folder` is gone, as a removed worktree is. Each is given
    if the record has it, and may be left out while the folder exists.
    """

    folder: str  # Where it began.
    remote: str = ""  # The repository's address, in any of git's spellings, or `owner/name`.
    commit: str = ""  # The hash of any of its commits.
    checkout: str = ""  # Another folder of the same repository.
