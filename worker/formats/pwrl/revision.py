"""Changes to a library, made in memory. `edits` gives them, with the indexes, for the journal to write."""

import os
import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from itertools import count
from urllib.parse import quote, unquote

from engrain.core import front_matter, markdown
from engrain.core.edits import Edit, Style, changing, plan_edit, rewrite, split_lines, writable
from engrain.core.files import decode
from engrain.core.text import one_line
from engrain.worker.formats.pwrl import index_page, indexes
from engrain.worker.formats.pwrl.categories import RELATED, SEVERITIES, Section, part_named
from engrain.worker.formats.pwrl.folder import FOLDER, Library
from engrain.worker.formats.pwrl.learning import ARCHIVES, Learning, parse_learning

_MOST_TAGS = 8
_LINK_TARGET = re.compile(r"(?<=\]\()[^()\s:#]{1,300}\.md(?=[)#])")


class Revision:
    def __init__(self, library: Library, now: datetime) -> None:
        self.library = library
        self.learnings = dict(library.learnings)
        self._now = now
        self._today = f"{now:%Y-%m-%d}"
        self._contents: dict[str, bytes | None] = {}
        self._reworded: set[str] = set()

    def free_path(self, folder: str, slug: str, ending: str) -> str:
        names = (f"{folder}/{slug}{f'-{number}' if number else ''}{ending}" for number in count())
        return next(
            n for n in names if n not in self.learnings and not os.path.lexists(self.library.folder / n)
        )

    def add(self, path: str, text: str) -> Learning:
        self._reworded.add(path)
        return self._store(path, text.encode())

    def update(
        self,
        path: str,
        change: Callable[[str], str] = str,
        fields: Mapping[str, front_matter.Value] | None = None,
    ) -> None:
        """Change a page's text or fields, and note the day if it was not written just now."""
        stamp = {"last_updated": self._today} if path in self.library.learnings else {}
        before = self.learnings[path]
        after = self._change(
            path, lambda text: front_matter.with_fields(change(text), {**(fields or {}), **stamp})
        )
        if (before.title, before.description) != (after.title, after.description):
            self._reworded.add(path)

    def link(self, one: str, other: str) -> None:
        """Name each page in the other's Related section. Nothing else in them changes."""
        for path, target in ((one, other), (other, one)):
            if posixpath.basename(target) not in self.learnings[path].body:
                self._add_bullet(path, f"- {self._link(path, target)}\n")

    def absorb(self, path: str, other: Learning, lineage: str) -> None:
        """Give a page all that `other` has and it lacks: passages, tags, sources and links."""
        own = self.learnings[path]
        fields: dict[str, front_matter.Value] = {}
        if (tags := list(dict.fromkeys([*own.tags, *other.tags]))[:_MOST_TAGS])[len(own.tags) :]:
            fields["tags"] = tags
        if sources := [source for source in other.sources if source not in own.sources]:
            fields["sources"] = [*own.list_of("sources"), *sources]
        if related := [
            name for name in other.list_of("related") if name not in (path, *own.list_of("related"))
        ]:
            fields["related"] = [*own.list_of("related"), *related]
        if SEVERITIES.index(other.severity) < SEVERITIES.index(own.severity):
            fields["severity"] = other.severity
        earlier = [*own.list_of("merged_from"), *other.list_of("merged_from")]
        fields |= {"merged_from": list(dict.fromkeys([*earlier, lineage])), "merged_at": self._today}
        body = _relinked(other.body, other.path, path, {})
        self.update(path, lambda text: _with_passages(text, body, path), fields)

    def consolidate(self, survivor: str, other: str) -> None:
        absorbed = self.learnings[other]
        self.absorb(survivor, absorbed, other)
        self.archive(other, f"Consolidated into {survivor}", survivor)
        earlier = self.learnings[survivor].list_of("consolidated_from")
        self.update(survivor, fields={"consolidated": True, "consolidated_from": [*earlier, other]})

    def supersede(self, old: str, new: str) -> None:
        self.update(old, with_notice(f"**Superseded:** see {self._link(old, new)}."), {"superseded_by": new})
        self.update(new, with_notice(f"**Supersedes:** {self._link(new, old)}."))

    def archive(self, path: str, reason: str, merged_into: str = "") -> None:
        """Move a page to the archive. Links to it follow it, or lead to the page that took it in."""
        folder = next((name for name in ARCHIVES if (self.library.folder / name).is_dir()), ARCHIVES[0])
        moved = self.free_path(folder, *posixpath.splitext(posixpath.basename(path)))
        fields: dict[str, front_matter.Value] = {"archived": True, "archive_reason": reason}
        fields |= {"archived_at": self._today, **({"merged_into": merged_into} if merged_into else {})}
        self.update(path, lambda text: _relinked(text, path, moved, {}), fields)
        self._store(moved, self._content(path))
        self._contents[path] = None
        del self.learnings[path]
        for learning in list(self.learnings.values()):
            if not learning.archived and posixpath.basename(path) in unquote(
                decode(self._content(learning.path))
            ):
                self._redirect(
                    learning.path, path, moved if merged_into in ("", learning.path) else merged_into
                )

    def edits(self) -> list[Edit]:
        """The pages in the order in which they were first touched, then the indexes."""
        root, folder = self.library.root, self.library.folder
        pages = [
            Edit(writable(root, folder / path), before, after)
            for path, after in self._contents.items()
            if (before := self.library.contents.get(path)) != after
        ]
        return [*pages, *self._index_edits()] if pages else []

    def _index_edits(self) -> list[Edit]:
        root, folder = self.library.root, self.library.folder
        listed = [learning for learning in self.learnings.values() if not learning.archived]
        listed.sort(key=lambda learning: (learning.date, learning.path), reverse=True)

        def change(text: str) -> str:
            start = text if text.strip() else index_page.BLANK
            return index_page.updated(start, listed, self._reworded, self._is_gone, self._today)

        edits = [plan_edit(root, folder / "INDEX.md", change)]
        edits += [self._listing(name, text) for name, text in indexes.listings(listed, self._now).items()]
        return changing(edits)

    def _listing(self, name: str, text: str) -> Edit:
        edit = plan_edit(self.library.root, self.library.folder / name, lambda _: text)
        # Replacing a list that someone else wrote is shown like any other change to their files.
        theirs = name.endswith(".md") and indexes.NOTICE not in decode(edit.before or indexes.NOTICE.encode())
        style = Style.TEXT if name.endswith(".md") else Style.JSON
        return Edit(edit.path, edit.before, edit.after, style, shown=theirs)

    def _is_gone(self, path: str) -> bool:
        if path in self.learnings:
            return self.learnings[path].archived and path in self._contents
        return path in self._contents or not (self.library.folder / path).exists()

    def _add_bullet(self, path: str, bullet: str) -> None:
        self._change(path, lambda text: index_page.add_bullets(text, RELATED, bullet))

    def _redirect(self, path: str, old: str, new: str) -> None:
        named = re.compile(rf"(?<=[`\"' \[])({FOLDER}/)?{re.escape(old)}(?![\w.]\w)")

        def change(text: str) -> str:
            # The survivor's front matter names the old path as its lineage.
            start = front_matter.split(text)[2] if old in self.learnings[path].list_of("merged_from") else 0
            rest = _relinked(text[start:], path, path, {old: new})
            return text[:start] + named.sub(lambda found: (found[1] or "") + new, rest)

        self._change(path, change)

    def _link(self, path: str, target: str) -> str:
        return index_page.link(self.learnings[target], _relative(target, path))

    def _change(self, path: str, change: Callable[[str], str]) -> Learning:
        return self._store(path, rewrite(self._content(path), change))

    def _content(self, path: str) -> bytes:
        return self._contents.get(path) or self.library.contents[path]

    def _store(self, path: str, content: bytes) -> Learning:
        self.learnings[path] = parse_learning(decode(content), path, self.library.folder)
        self._contents[path] = content
        return self.learnings[path]


def survivor_first(learnings: Sequence[Learning]) -> list[Learning]:
    """The most recently updated page survives a merge; on a tie, the one with the longer problem."""
    return sorted(learnings, key=lambda one: (one.updated, len(one.problem), one.path), reverse=True)


def _relative(target: str, page: str) -> str:
    return posixpath.relpath(f"/{FOLDER}/{target}", posixpath.dirname(f"/{FOLDER}/{page}"))


def _relinked(text: str, old_page: str, new_page: str, moved: Mapping[str, str]) -> str:
    """`text` with its links right for a page that, or whose targets, moved."""

    def follow(found: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(old_page), unquote(found[0])))
        if found[0].startswith("/") or (old_page == new_page and target not in moved):
            return found[0]
        return quote(_relative(moved.get(target, target), new_page))

    return _LINK_TARGET.sub(follow, text)


def with_notice(notice: str) -> Callable[[str], str]:
    def change(text: str) -> str:
        start = front_matter.split(text)[2]
        title = re.compile(r"\s*+# .*\n").match(text, start)
        end = title.end() if title else start
        return f"{text[:end]}\n> {notice}\n\n{text[end:].lstrip(chr(10))}"

    return change


def _with_passages(text: str, body: str, path: str) -> str:
    """`text` with each passage of `body` that it lacks, under the heading that serves the same purpose."""
    lines, known = split_lines(body), one_line(text).lower()
    found = markdown.sections(lines, 2)
    opening = [line for line in lines[: found[0].start if found else None] if not line.startswith("# ")]
    parts = [(Section.PROBLEM.value, opening), *((s.title, lines[s.start + 1 : s.end]) for s in found)]
    for title, passage in parts:
        new = [block for block in _blocks(passage) if one_line(block).lower() not in known]
        if "related" in title.lower():
            new = [
                line for block in new for line in block.split("\n") if posixpath.basename(path) not in line
            ]
        if new:
            text = _add_passage(text, title, ("\n" if "related" in title.lower() else "\n\n").join(new))
    return text


def _add_passage(text: str, title: str, passage: str) -> str:
    lines = split_lines(text)
    own = markdown.sections(lines, 2)
    part = part_named(title)
    alike = [s.title for s in own if s.title.lower() == title.lower()]
    alike += [s.title for s in own if part and part_named(s.title) is part]
    if alike:
        return markdown.add_to_section(text, alike, passage)
    end = next((s.start for s in own if s.title in RELATED), len(lines))  # Related stays last.
    before = markdown.with_fences_closed("".join(lines[:end])).rstrip("\n")
    return f"{before}\n\n## {title}\n\n{passage}\n" + ("\n" if lines[end:] else "") + "".join(lines[end:])


def _blocks(lines: Sequence[str]) -> list[str]:
    """Paragraphs, lists and whole code blocks."""
    gaps = [number for number, line in markdown.prose(lines) if not line]
    pieces = (
        "".join(lines[start + 1 : end]) for start, end in zip([-1, *gaps], [*gaps, len(lines)], strict=True)
    )
    return [markdown.with_fences_closed(piece).rstrip() for piece in pieces if piece.strip()]
