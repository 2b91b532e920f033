"""INDEX.md. People write in it too, so it keeps its style and every entry that is still true."""

import re
from collections.abc import Callable, Collection, Sequence
from urllib.parse import quote, unquote

from engrain.core import markdown
from engrain.core.edits import append_paragraph, ended, split_lines
from engrain.core.markdown import Kind, Statement
from engrain.worker.formats.pwrl.learning import Learning

BLANK = """# Learnings Index

What this project has learned, one page a row.

## Rules

- Every learning has one row, the newest first.
- engrain adds and removes rows. It keeps what you write in them, and all text around the table.

## Entries

| Date | Category | Title | Path | Short Description |
| ---- | -------- | ----- | ---- | ----------------- |
"""
_PAGE = re.compile(r"(?:\]\(<?|`|\| *+)(?:\./|docs/learnings/)?([^`|()<>\[\]\n]{1,300}?\.md)(?=[`)>#| ])")
_ENTRY = re.compile(r"([*+-]) \[.{1,300}?\]\([^)]{1,300}\.md\)( [—–-] |: )?")
_COLUMN = re.compile(r"\| *+(?:Title|Path|File|Learning) *+\|", re.IGNORECASE)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_SESSION = "## Session:"


def link(learning: Learning, target: str = "") -> str:
    return f"[{_inert(learning.title)}]({quote(target or learning.path)})"


def _inert(text: str) -> str:
    """Text on one line. Outside code, brackets would end a link, or begin one or a tag."""
    return re.sub(r"(`[^`]*+`)|\\?([][<])", lambda found: found[1] or "\\" + found[2], markdown.plain(text))


def heading_of(category: str) -> str:
    return markdown.plain(category.replace("-", " ").title()) + ("es" if category.endswith("x") else "s")


def updated(
    text: str,
    learnings: Sequence[Learning],
    changed: Collection[str],
    is_gone: Callable[[str], bool],
    today: str,
) -> str:
    """`text` with an entry for each of `learnings`, which are newest first, and none for a page that is gone.

    The entries of `changed` pages are written anew.
    """
    lines = split_lines(markdown.with_fences_closed(ended(text)))
    if any(line.startswith(_SESSION) for line in lines) and not _table_in(lines):
        fresh = [one for one in learnings if one.path in changed and quote(one.path) not in text]
        return _with_session(lines, fresh, today) if fresh else text
    style = next(filter(None, map(_ENTRY.match, lines)), None)

    pages = [_page_in(line) if line.lstrip().startswith("|") or _ENTRY.match(line) else "" for line in lines]
    stale = {page for page in pages if page and (page in changed or is_gone(page))}
    kept = [line for line, page in zip(lines, pages, strict=True) if page not in stale]
    listed = set(pages) - stale
    missing = [learning for learning in learnings if learning.path not in listed]
    if kept == lines and not missing:
        return text
    if table := _table_in(kept):
        return _with_rows(kept, table, missing)
    return _with_bullets("".join(kept), missing, style[1] if style else "*", (style and style[2]) or " — ")


def _page_in(line: str) -> str:
    """The page that an entry stands for: the first that it names in a folder, or else the first at all."""
    pages = [unquote(page.strip()) for page in _PAGE.findall(line) if "://" not in page]
    if entry := _ENTRY.match(line):
        return unquote(entry[0].rpartition("](")[2].rpartition(")")[0]).removeprefix("./")
    cells = [cell.strip() for cell in markdown.cells(line)]
    whole = [
        page for page in pages if any(cell.strip("`").endswith((page, f"{quote(page)})")) for cell in cells)
    ]
    return next((page for page in whole if f"`{page}`" in cells and "/" in page), whole[0] if whole else "")


def _table_in(lines: Sequence[str]) -> Statement | None:
    tables = (one for one in markdown.statements("".join(lines)) if one.kind is Kind.TABLE)
    return next((one for one in tables if _COLUMN.search(one.text)), None)


def _with_rows(lines: list[str], table: Statement, missing: Sequence[Learning]) -> str:
    header, start, end = markdown.cells(table.text), table.start, table.end
    old = [row for row in lines[start + 2 : end] if not (missing and "_none_" in row)]
    linked = bool(old) and f"`{_page_in(old[0])}`" not in old[0] and "](" in old[0]
    waiting, rows = list(reversed(missing)), []
    for row in old:
        day = _DAY.search(row)
        while waiting and day and waiting[-1].date >= day[0]:
            rows.append(_row(waiting.pop(), header, linked))
        rows.append(row)
    rows.extend(_row(learning, header, linked) for learning in reversed(waiting))
    return "".join([*lines[: start + 2], *rows, *lines[end:]])


def _row(learning: Learning, header: Sequence[str], linked: bool) -> str:
    names = [cell.strip().lower() for cell in header]
    has_path = "path" in names or "file" in names
    title = _inert(learning.title) if has_path else link(learning)
    path = f"[{learning.path}]({quote(learning.path)})" if linked else f"`{learning.path}`"
    values = {
        "date": learning.date,
        **dict.fromkeys(("category", "type"), learning.category),
        **dict.fromkeys(("title", "learning"), title),
        **dict.fromkeys(("path", "file"), path),
        **dict.fromkeys(("short description", "description", "summary"), _inert(learning.description)),
        **dict.fromkeys(("severity", "priority"), learning.severity),
        "domain": ", ".join(learning.domains),
        "tags": ", ".join(learning.tags),
    }
    cells = (f" {markdown.cell(values.get(name, ''))} " for name in names)
    return "|" + "|".join(cell.ljust(len(top)) for cell, top in zip(cells, header, strict=True)) + "|\n"


def _with_bullets(text: str, missing: Sequence[Learning], bullet: str, dash: str) -> str:
    for category in dict.fromkeys(learning.category for learning in missing):
        entries = "".join(
            f"{bullet} {link(learning)}{dash}{_inert(learning.description)}\n"
            for learning in reversed(missing)
            if learning.category == category
        )
        text = add_bullets(text, [heading_of(category), category], entries)
    return text


def add_bullets(text: str, titles: Sequence[str], bullets: str) -> str:
    """Continue the list that ends a section, or else start one there."""
    lines = split_lines(ended(text))
    if section := markdown.find_section(lines, titles):
        last = next(number for number in range(section.end - 1, -1, -1) if lines[number].strip())
        if lines[last][:2] in ("- ", "* ", "+ "):
            added = [lines[last][0] + line[1:] for line in split_lines(bullets)]
            return "".join([*lines[: last + 1], *added, *lines[last + 1 :]])
    return markdown.add_to_section(text, titles, bullets)


def _with_session(lines: Sequence[str], fresh: Sequence[Learning], today: str) -> str:
    """An index kept by session is a diary: it gets one more entry, and its history stays."""
    block = f"{_SESSION} {_inert(fresh[0].title)} ({today})\n\n**Key Learnings:**\n"
    for number, learning in enumerate(fresh, 1):
        kind = markdown.plain(learning.category.replace("-", " ").title())
        block += (
            f"\n{number}. **{_inert(learning.title)}** ({kind})\n"
            f"   - {_inert(learning.description)}\n"
            f"   - Full doc: [{learning.path}]({quote(learning.path)})\n"
        )
    first = next(number for number, line in enumerate(lines) if line.startswith(_SESSION))
    return append_paragraph("".join(lines[:first]), block) + "\n" + "".join(lines[first:])
