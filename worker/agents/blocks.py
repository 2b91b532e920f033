"""Our rules in the agents' own Markdown files: one delimited block a rule, each removable by hand.

A team's merges and formatters damage blocks. What is still clear is read and changed; the rest is refused.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from engrain.core import markdown
from engrain.core.edits import append_paragraph, ended, split_lines, without_paragraph
from engrain.core.errors import EngrainError
from engrain.core.markdown import LIST_MARK, from_plain, plain, with_fences_closed
from engrain.core.text import digest, letters
from engrain.worker.agents.instructions import rules_in

_OPENING = "<!-- engrain:rule "
_OPEN = re.compile(rf"\s*+{_OPENING}([\w-]{{1,64}}) -->$")
_CLOSE = "<!-- /engrain:rule -->"
# Prettier takes the last of these for nested quotes.
_CONFLICT_EDGE = re.compile(r"(?:<{7}|>{7}|(?:> ){6}>)(?: |$)")
_NEW_PARAGRAPH = re.compile(r"(?m)^[ \t]*+(?:#++\s|<!--)|^[ \t]*+\n\S")
_CONFLICT_MIDDLE = re.compile(r"={7}$|\|{7}(?: |$)")


class Block(NamedTuple):
    id: str  # Empty if the opening comment is lost.
    span: range
    text: str
    items: int  # How many bullets it holds.
    markers: tuple[int, int] = (1, 1)  # How many comments open it, and how many close it.
    tangled: bool = False  # Another rule's opening comment stands right before its own.
    mixed: bool = False  # It holds more than one paragraph, as when two blocks have each lost a comment.


class Damage(NamedTuple):
    line: int  # Counted from 1.
    what: str
    fix: str
    is_serious: bool = False  # The agent is misled, or engrain cannot change the file.


class _RefusalError(EngrainError):
    pass


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A refusal to change a text is told with the name of its file."""
    try:
        yield
    except _RefusalError as refusal:
        raise EngrainError(f"{path}: {refusal.cause}", f"Nothing was written. {refusal.fix}") from None


def block(rule_id: str, text: str, *, airy: bool = False, bullet: str = "-") -> str:
    """With `airy`, as Prettier would leave it."""
    gap = "\n" * airy
    return f"{_OPENING}{rule_id} -->\n{gap}{bullet} {plain(text)}\n{gap}{_CLOSE}\n"


def find(lines: Sequence[str]) -> list[Block]:
    """Every block, whole or not, in order."""
    if not any("engrain:rule" in line for line in lines):
        return []
    lines = _without_conflict_markers(lines)
    marks = [
        (at, opening[1] if opening else "")
        for at, line in markdown.prose(lines)
        if (opening := _OPEN.match(line)) or line.strip() == _CLOSE
    ]
    found: list[Block] = []
    for (at, rule_id), (next_at, next_id) in zip(marks, [*marks[1:], (len(lines), "end")], strict=False):
        last = found[-1] if found else None
        adjoins = last and not "".join(lines[last.span.stop : at]).strip()
        if last and at < last.span.stop:
            continue
        if rule_id:
            end = _item_end(lines, at + 1) if next_id else next_at + 1
            new = _block(lines, rule_id, range(at, end), (1, int(not next_id)))
            follows_opening = bool(last and adjoins and not last.markers[1] and not last.text)
            if last and follows_opening and last.id == rule_id:
                found[-1] = new._replace(span=range(last.span.start, end), markers=(2, new.markers[1]))
            else:
                found.append(new._replace(tangled=follows_opening))
        elif last and adjoins:
            found[-1] = last._replace(span=range(last.span.start, at + 1), markers=(last.markers[0], 2))
        else:
            start = _item_start(lines, at, last.span.stop if last else 0)
            found.append(_block(lines, "", range(start, at + 1), (0, 1)))
    return found


def _block(lines: Sequence[str], rule_id: str, span: range, markers: tuple[int, int]) -> Block:
    inner = [line for line in lines[span.start : span.stop] if not line.lstrip().startswith(("<!--", "#"))]
    text = from_plain(" ".join(markdown.unlisted(line.strip()) for line in inner))
    items = sum(map(_is_item, inner)) or int(bool(text))
    body = "".join(lines[span.start + markers[0] : span.stop - markers[1]]).strip()
    return Block(rule_id, span, text, items, markers, mixed=bool(_NEW_PARAGRAPH.search(body)))


def _is_item(line: str) -> bool:
    return bool(LIST_MARK.match(line)) and not line.startswith((" ", "\t"))


def _item_end(lines: Sequence[str], start: int) -> int:
    """The line after the bullet that comes first from `start` on. Without one, `start`."""
    end = next((at for at in range(start, len(lines)) if lines[at].strip()), len(lines)) + 1
    if end > len(lines) or not _is_item(lines[end - 1]):
        return start
    while end < len(lines) and _continues(lines[end]):
        end += 1
    return end


def _item_start(lines: Sequence[str], end: int, least: int) -> int:
    """The first line of the bullet that comes last before `end`. Without one, `end`."""
    start = next((at for at in range(end - 1, least - 1, -1) if lines[at].strip()), end)
    while start > least and _continues(lines[start]):
        start -= 1
    return start if _is_item(lines[start]) else end


def _continues(line: str) -> bool:
    return line.startswith("  ") and bool(line.strip()) and not line.lstrip().startswith("<!--")


def _conflict_lines(lines: Sequence[str]) -> list[int]:
    if not any(map(_CONFLICT_EDGE.match, lines)):
        return []
    prose = list(markdown.prose(lines))
    edges = [at for at, line in prose if _CONFLICT_EDGE.match(line)]
    return edges and sorted(edges + [at for at, line in prose if _CONFLICT_MIDDLE.match(line)])


def _without_conflict_markers(lines: Sequence[str]) -> list[str]:
    """One that was overlooked between two of our blocks goes too."""
    gone = set(_conflict_lines(lines))
    gone |= {at - 1 for at, line in enumerate(lines) if _OPEN.match(line) and lines[at - 1] == "=======\n"}
    return ["\n" if at in gone else line for at, line in enumerate(lines)]


def statements(content: str, *, others: bool = True) -> Iterator[tuple[str | None, str]]:
    """Every rule in a file: ours with its id, and with `others` those written by hand, with None."""
    lines = _without_conflict_markers(split_lines(content))
    ours = [one for one in find(lines) if one.id]
    yield from dict.fromkeys((one.id, one.text) for one in ours if one.text)
    for one in ours:
        lines[one.span.start : one.span.stop] = ["\n"] * len(one.span)
    yield from ((None, text) for text in (rules_in("".join(lines)) if others else ()))


def wordings(content: str) -> dict[str, str]:
    return {rule_id: text for rule_id, text in statements(content, others=False) if rule_id}


def is_whole_in(content: str, rule_id: str) -> bool:
    """Whether a text that may be cut short holds this rule's block to its end."""
    return _CLOSE in content.partition(f"{_OPENING}{rule_id} -->")[2]


def count(content: str) -> int:
    return content.count(_OPENING)


def added(content: str, rule_id: str, text: str, *, airy: bool = False, scattered: bool = False) -> str:
    """With `scattered` its id picks a place among the last blocks, so two branches seldom pick the same."""
    lines = _mergeable_lines(content)
    if f"engrain:rule {rule_id} " in content and rule_id in wordings(content):
        return changed(content, rule_id, text)
    new = _in_style(lines, rule_id, text, airy)
    places = _last_run(lines) if scattered else []
    if place := int(digest(rule_id, 8), 16) % (len(places) + 1):
        return "".join([*lines[: places[-place]], new, "\n", *lines[places[-place] :]])
    return append_paragraph(with_fences_closed(content), new)


def _last_run(lines: Sequence[str]) -> list[int]:
    """Where each of the blocks starts that end the file. Earlier ones may stand under a heading of theirs."""
    starts = [len(lines)]
    for one in reversed(find(lines)):
        if "".join(lines[one.span.stop : starts[0]]).strip() or one.markers[0] != 1 or one.tangled:
            break
        starts.insert(0, one.span.start)
    return starts[:-1]


def _in_style(lines: Sequence[str], rule_id: str, text: str, airy: bool = False) -> str:
    """A block that the file's formatter will leave alone."""
    first = next((at for at, line in enumerate(lines[:-1]) if _OPEN.match(line)), None)
    bullet = next((line[0] for line in lines if line.startswith(("- ", "* ", "+ "))), "-")
    return block(rule_id, text, airy=airy if first is None else not lines[first + 1].strip(), bullet=bullet)


def changed(content: str, rule_id: str, text: str | None, was: str = "") -> str:
    """`content` with one rule reworded, or without it. `was` finds it if its opening comment is lost."""
    lines = _mergeable_lines(content)
    found = find(lines)
    copies = [one for one in found if one.id == rule_id]
    for before, one in pairwise(found):
        if one.tangled and rule_id in (before.id, one.id):
            raise _RefusalError(*_said(_tangle(one)))
    if mixed := next((one for one in copies if one.mixed), None):
        raise _RefusalError(*_said(_mixture(mixed)))
    copies += [one for one in found if not one.id and was and letters(one.text) == letters(was)]
    if not copies and was and letters(was) in map(letters, rules_in(content)):
        raise _RefusalError(
            f"rule {rule_id} has lost the comments around it.",
            "Change or delete its line by hand.",
        )
    copies.sort(key=lambda one: one.span.start)
    for one in reversed(copies):
        if text is not None and one is copies[0]:
            lines[one.span.start : one.span.stop] = [_in_style(lines, rule_id, text)]
        else:
            lines = split_lines(without_paragraph(lines, one.span))
    return "".join(lines)


def replayed(old: str, new: str, current: str) -> str:
    """`current` with the blocks changed as they were from `old` to `new`, unless they were edited since."""
    before, after, now = wordings(old), wordings(new), list(statements(current, others=False))
    for rule_id in [one for one in before | after if before.get(one) != after.get(one)]:
        was, text = before.get(rule_id, ""), after.get(rule_id)
        present = {letters(said) for holder, said in now if holder == rule_id}
        is_also_by_hand = not present and letters(was) in map(letters, rules_in(new))
        current = changed(current, rule_id, text, "" if is_also_by_hand else was)
        if present - {letters(was), letters(text or "")}:
            raise _RefusalError(
                f"rule {rule_id} was edited there since.",
                "Edit it by hand, or use `engrain rules retire` to remove it.",
            )
        current = added(current, rule_id, text) if text and not was else current
    return current


def only_blocks_differ(old: str, new: str) -> bool:
    def rest(content: str) -> list[str]:
        lines = split_lines(content)
        ours = {at for one in find(lines) if one.id for at in one.span}
        return [line.strip() for at, line in enumerate(lines) if at not in ours and line.strip()]

    return wordings(old) != wordings(new) and rest(old) == rest(new)


def _mergeable_lines(content: str) -> list[str]:
    lines = split_lines(content)
    if conflict := _conflict_lines(lines):
        raise _RefusalError(*_said(_conflict(conflict[0])))
    return lines


def damage(content: str) -> Iterator[Damage]:
    lines = split_lines(ended(content))
    if conflict := _conflict_lines(lines):
        yield _conflict(conflict[0])
        return
    found, seen = find(lines), dict[str, Block]()
    for one in found:
        line, name, first = one.span.start + 1, f"rule {one.id}", seen.setdefault(one.id, one)
        if one.tangled:
            yield _tangle(one)
        elif not one.id:
            fix = "Restore its `<!-- engrain:rule ID -->` from git, or delete the closing one."
            yield Damage(line, "a rule has lost its opening comment", fix)
        elif one.mixed:
            yield _mixture(one)
        elif not one.text:
            yield Damage(line, f"{name} has its marker but no text", "Delete that comment.")
        elif first is not one and first.text:
            differs = letters(first.text) != letters(one.text)
            what = f"{name} stands twice{', in different words' * differs}"
            yield Damage(line, what, f"Delete this block or the one at line {first.span.start + 1}.", differs)
        elif not one.markers[1]:
            yield Damage(line, f"{name} has lost its closing comment", f"Add `{_CLOSE}` below its text.")
        elif max(one.markers) > 1:
            yield Damage(line, f"{name} has a doubled marker", "Delete one of the two comments.")
        elif one.items > 1:
            fix = "If a merge left them, keep one, or give each its own comments."
            yield Damage(line, f"{name} holds {one.items} bullets, which count as one rule", fix)


def _conflict(at: int) -> Damage:
    fix = "Resolve it: keep the rules of both sides, each between its own two comments."
    return Damage(at + 1, "a merge conflict has left its markers", fix, True)


def _tangle(one: Block) -> Damage:
    fix = "Put each rule's text between its own two comments."
    return Damage(one.span.start + 1, "the opening comments of two rules stand together", fix, True)


def _mixture(one: Block) -> Damage:
    fix = f"Put `{_CLOSE}` right below the rule, and give any other rule there its own two comments."
    return Damage(one.span.start + 1, f"the comments of rule {one.id} enclose other text too", fix, True)


def _said(found: Damage) -> tuple[str, str]:
    return f"at line {found.line}, {found.what}.", found.fix
