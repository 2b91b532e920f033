"""What a notification says."""

import shlex
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from engrain.core.model import Candidate, Project
from engrain.core.scrub import safe
from engrain.core.text import clip, one_line, plural, visible


@dataclass(frozen=True)
class Notice:
    title: str
    body: str
    project: Path | None  # What a click reviews; None is every project. It replaces its like on screen.
    terminal: str = ""
    reviews: bool = True  # False if there is nothing for a click to open.


@dataclass(frozen=True)
class News:
    """One project's candidates that the person is about to be told of."""

    project: Project
    candidates: Sequence[Candidate]  # Best first.
    ready: int  # Including those that they already know of.
    reminder: bool
    twins: Sequence[Candidate] = ()  # The same lessons in other projects.

    @property
    def ids(self) -> list[str]:
        return [candidate.id for candidate in (*self.candidates, *self.twins)]


def project_notice(news: News, terminal: str) -> Notice:
    best, name = news.candidates[0], _plain(news.project.name, 40)
    line = _plain(best.draft.title, 120)
    if best.rule_id and news.ready == 1:
        title = f"{name}: a rule {'is still' if news.reminder else 'keeps'} being broken"
    else:
        title = (
            f"{name}: {plural(news.ready, 'candidate')} {'still waiting' if news.reminder else 'to review'}"
        )
        line = f"Keeps being broken: {line}" if best.rule_id else line
    command = f"engrain review --project {visible(safe(_as_typed(news.project.path)))}"
    return Notice(title, f"{line}\nRun: {command}", news.project.path, terminal)


def summary_notice(
    every: Sequence[News], projects: Collection[Project], best: Candidate, terminal: str
) -> Notice:
    """About several projects, so it leads to the review of all."""
    shared = Counter(twin.project_id for news in every for twin in news.twins)
    ready = {news.project.id: news.ready for news in every}
    total = sum(count - shared[id_] for id_, count in ready.items())
    counts = [f"{p.name} ({n})" for p in projects if (n := ready.get(p.id, shared[p.id]))]
    title = f"{plural(total, 'candidate')} to review in {len(counts)} projects"
    names = _plain(", ".join(counts), 120)
    line = f"{'Keeps being broken: ' if best.rule_id else ''}{_plain(best.draft.title, 120)}"
    return Notice(title, f"{line}\n{names}\nRun: engrain review", None, terminal)


def new_projects_notice(count: int, words: str) -> Notice:
    title = f"Your agents have worked in {plural(count, 'new project')}"
    return Notice(title, f"{_plain(words, 200)}\nRun: engrain setup --all", None, reviews=False)


def _plain(text: str, limit: int) -> str:
    return clip(visible(one_line(safe(text))), limit)


def _as_typed(path: Path) -> str:
    if path.is_relative_to(Path.home()) and path != Path.home():
        return f"~/{shlex.quote(str(path.relative_to(Path.home())))}"
    return shlex.quote(str(path))
