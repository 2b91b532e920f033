"""Making a planned change to a file that has moved on since. Making it twice changes nothing more."""

import difflib
import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from engrain.core.edits import Edit, Style, rewrite, split_lines
from engrain.core.errors import ChangedError
from engrain.core.files import decode

Hunk = tuple[int, list[str], list[str]]  # Where in the old lines, what goes, and what comes.


def merged(edit: Edit, current: bytes | None) -> bytes | None:
    """What the file should hold, given that it holds `current` rather than `edit.before`."""
    if current in (edit.before, edit.after):
        return edit.after
    blank = edit.blank or b""
    merge = {Style.TEXT: _merge_text, Style.JSON: _merge_json}.get(edit.style, _merge_lines)
    try:
        old, new = (_text(blank if data is None else data) for data in (edit.before, edit.after))
        result = rewrite(blank if current is None else current, lambda text: merge(old, new, text))
    except (ValueError, RecursionError):
        raise ChangedError(
            f"{edit.path} has changed in the very place that engrain would change.",
            "Nothing was written. Edit it by hand, or use `engrain rules retire` to remove a rule.",
        ) from None
    is_bare = _text(result).strip() == _text(blank).strip()
    only_ours = edit.after is None or current is None or (edit.blank and edit.style is Style.TEXT)
    return None if is_bare and only_ours else result


def _text(data: bytes) -> str:
    return decode(data, "surrogateescape")


def _lines(text: str) -> list[str]:
    return [line.rstrip("\n") for line in split_lines(text)]


def _merge_items(old: list[str], new: list[str], current: list[str]) -> list[str]:
    """For independent items: remove and add what the change did, and leave every other one alone."""
    before, after, present = Counter(old), Counter(new), Counter(current)
    leaving, coming = (before - after) & (present - after), (after - before) & (after - present)
    return [item for item in current if not _take(leaving, item)] + [i for i in new if _take(coming, i)]


def _take(items: Counter[str], item: str) -> bool:
    items[item] -= 1
    return items[item] >= 0


def _merge_lines(old: str, new: str, current: str) -> str:
    lines = _merge_items(_lines(old), _lines(new), _lines(current))
    # A half-written last line stays last and unended, for its writer to finish.
    unended = current.rpartition("\n")[2]
    if unended and unended in lines:
        del lines[len(lines) - 1 - lines[::-1].index(unended)]
        return "".join(f"{line}\n" for line in lines) + unended
    return "".join(f"{line}\n" for line in lines)


def _merge_json(old: str, new: str, current: str) -> str:
    values = (json.loads(text, strict=False) if text.strip() else None for text in (old, new, current))
    result = _merge_value(*values)
    return "" if result is None else json.dumps(result, indent=2) + "\n" * current.endswith("\n")


def _merge_value(old: Any, new: Any, current: Any) -> Any:
    if old == new or current == new:
        return current
    if current == old:
        return new
    if all(isinstance(value, dict | None) for value in (old, new, current)):
        old, new, current = old or {}, new or {}, current or {}
        values = {key: _merge_value(old.get(key), new.get(key), current.get(key)) for key in current | new}
        return {
            key: value for key, value in values.items() if value is not None or key in new or key not in old
        }
    if all(isinstance(value, list | None) for value in (old, new, current)):
        spelled = [{_canonical(item): item for item in value or ()} for value in (new, current)]
        items = _merge_items(*([_canonical(item) for item in value or ()] for value in (old, new, current)))
        return [spelled[1].get(item, spelled[0].get(item)) for item in items]
    return current  # Both changed it, and theirs is the later word.


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _merge_text(old: str, new: str, current: str) -> str:
    old_lines, new_lines, lines = _lines(old), _lines(new), _lines(current)
    shared = difflib.SequenceMatcher(None, old_lines, lines).get_matching_blocks()
    position = {start + step: at + step for start, at, size in shared for step in range(size)}
    for start, going, coming in reversed(list(_hunks(old_lines, new_lines))):
        near = next((position[index] + 1 for index in range(start - 1, -1, -1) if index in position), 0)
        if start == len(old_lines):
            near = len(lines)
        _apply_hunk(lines, going, coming, min(near, len(lines)), Counter(new_lines))
    return "".join(f"{line}\n" for line in lines)


def _hunks(old: list[str], new: list[str]) -> Iterator[Hunk]:
    # Taking the common start off first keeps an appended block in one piece, though blocks look alike.
    start = next(
        (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )
    for tag, i, j, k, m in difflib.SequenceMatcher(None, old[start:], new[start:]).get_opcodes():
        if tag != "equal":
            yield start + i, old[start + i : start + j], new[start + k : start + m]


def _apply_hunk(
    lines: list[str], going: list[str], coming: list[str], near: int, wanted: Counter[str]
) -> None:
    present = Counter(lines)
    telling = [line for line in going if line.strip() and present[line] > wanted[line]]
    if not telling and all(present[line] >= wanted[line] for line in coming if line.strip()):
        return  # Done already, perhaps by hand.
    if not any(line.strip() for line in going):
        lines[near:near] = coming
        return
    for run in (going, _without_blank_ends(going)):
        places = [at for at, line in enumerate(lines) if line == run[0] and lines[at : at + len(run)] == run]
        if places:
            at = min(places, key=lambda place: abs(place - near))
            lines[at : at + len(run)] = coming
            return
    # Lines that only this change brought are still there, so someone edited in among them.
    if coming or any(not wanted[line] and not _is_closing(line) for line in telling):
        raise ValueError("conflict")


def _is_closing(line: str) -> bool:
    """A line that the blocks of later decisions hold too."""
    return line.startswith(("<!-- /", "```", "---")) or line.rstrip().endswith(":")


def _without_blank_ends(lines: list[str]) -> list[str]:
    filled = [index for index, line in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1]
