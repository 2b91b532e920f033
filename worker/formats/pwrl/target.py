"""The library in `docs/learnings/`, in PWRL's format. The hook only reads, so writers are imported late."""

import os
from collections.abc import Iterator

from engrain.core.edits import Edit
from engrain.core.model import KnownRule, Project, Rule
from engrain.core.target import Proposal, Target
from engrain.worker.formats.pwrl.folder import FOLDER, load_library


def _in_use(project: Project) -> bool:
    return os.path.isdir(project.path / FOLDER)


def _read(project: Project) -> Iterator[KnownRule]:
    library = load_library(project.path, archives=False)
    for learning in library.active:
        text = learning.lesson or learning.title
        yield KnownRule(text, library.folder / learning.path, learning.rule_id, learning.title)


def _add(project: Project, proposal: Proposal) -> list[Edit]:
    from engrain.worker.formats.pwrl.rule_pages import plan_page

    return plan_page(project, proposal)


def _change(project: Project, rule: Rule, wording: str | None) -> list[Edit]:
    from engrain.worker.formats.pwrl.rule_pages import plan_change

    return plan_change(project, rule, wording)


TARGET = Target(
    name="learnings",
    description="a page in the learnings library",
    add=_add,
    change=_change,
    read=_read,
    in_use=_in_use,
    watched={FOLDER: 3},
)
