"""Other tools' Markdown: putting text into it so that it stays text, and finding one's way in it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engrain.core.edits import append_paragraph, split_lines
from engrain.core.text import one_line, without_controls

_FENCE = re.compile(r"[ \t]*+(`{3,}+(?![^`\n]*+`)|~{3,}+)(.*)")
_HEADING = re.compile(r"(#{1,6})[ \t]++(.*)")
_BULLET = re.compile(r"[ \t]*+(?:[-*+]|\d{1,3}[.)])[ \t]++")
# What would begin a heading, quote, fence, list, rule or HTML block at the start of a line.
_BLOCK_START = r"(?:[#><]|```|~~~|[-+*](?: |$)|[-=_*]{3})"
_NEEDS_ESCAPE = re.compile(rf"^(?=\\*+{_BLOCK_START})")
_IS_ESCAPE = re.compile(rf"^\\(?=\\*+{_BLOCK_START})")


def plain(text: str) -> str:
    """`text` on one line, unable to begin a block or to open or close a comment."""
    text = one_line(without_controls(text)).replace("<!--", "&lt;!--")
    return _NEEDS_ESCAPE.sub(r"\\", text.replace("-->", "--&gt;").replace("--!>", "--!&gt;"))


def from_plain(text: str) -> str:
    text = _IS_ESCAPE.sub("", one_line(text))
    return text.replace("--&gt;", "-->").replace("--!&gt;", "--!>").replace("&lt;!--", "<!--")


def cell(text: str) -> str:
    """`text` for a table cell. Backslashes before a bar are doubled, so they cannot undo its escape."""
    return re.sub(r"(?<!\\)(\\*+)\|", r"\1\1\\|", plain(text))


def from_cell(text: str) -> str:
    return from_plain(re.sub(r"(?<!\\)(\\++)\|", lambda bar: "\\" * (len(bar[1]) // 2) + "|", text))


def cells(row: str) -> list[str]:
    """The cells of a table row, still escaped."""
    found = re.findall(r"\|((?:\\.?|[^\\|])*+)", row.strip())
    return found[:-1] if found and not found[-1] else found


def code_span(text: str) -> str:
    text = from_plain(plain(text)).replace("<!--", "< !--")
    ticks = "`" * (_longest_ticks(text) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def fenced(commands: Sequence[str], language: str = "bash") -> str:
    """A block of code. Tools that search for headings ignore fences, so no line looks like one."""
    lines = [line for command in commands for line in without_controls(command).splitlines() if line.strip()]
    body = "\n".join(" " + line if line.startswith(("#", "<!--", "```", "**")) else line for line in lines)
    fence = fence_for(body)
    return f"{fence}{language if language.isalnum() else ''}\n{body}\n{fence}"


def fence_for(code: str) -> str:
    """A fence that nothing in `code` can close."""
    return "`" * max(3, _longest_ticks(code) + 1)


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def front_matter_end(lines: Sequence[str]) -> int:
    """The number of lines that the front matter takes."""
    if not lines or lines[0].strip() != "---":
        return 0
    return next((index + 1 for index in range(1, len(lines)) if lines[index].strip() == "---"), 0)


def prose(lines: Sequence[str], start: int = 0) -> Iterator[tuple[int, str]]:
    """The lines outside fenced code, with their positions and without their ends."""
    fence = ""
    for index in range(start, len(lines)):
        was_open, fence = fence, _fence_after(lines[index], fence)
        if not was_open and not fence:
            yield index, lines[index].rstrip()


def with_fences_closed(text: str) -> str:
    """`text`, ended so that what is added to it is not taken for code."""
    fence = ""
    for line in split_lines(text):
        fence = _fence_after(line, fence)
    return text.removesuffix("\n") + f"\n{fence}\n" if fence else text


def _fence_after(line: str, fence: str) -> str:
    """The fence that is open after `line`, given the one open before it."""
    found = _FENCE.match(line.rstrip())
    if not found:
        return fence
    if not fence:
        return found[1]
    return "" if found[1].startswith(fence) and not found[2] else fence


@dataclass(frozen=True)
class Section:
    level: int
    title: str
    start: int  # The line of its heading.
    end: int  # The line of the next heading that is not beneath it.


def sections(lines: Sequence[str], start: int = 0) -> list[Section]:
    found, ends = [], [len(lines)] * 7
    for index, line in reversed(list(prose(lines, start))):
        if heading := _HEADING.match(line):
            level = len(heading[1])
            found.append(Section(level, heading[2], index, ends[level]))
            ends[level:] = [index] * (7 - level)
    return found[::-1]


def find_section(lines: Sequence[str], titles: Sequence[str]) -> Section | None:
    """The section named by the first of `titles` that there is. "Common Anti-Patterns" counts as one."""
    present = [section for section in sections(lines, front_matter_end(lines)) if section.level == 2]
    for matches in (str.__eq__, lambda heading, title: re.search(rf"\b{re.escape(title)}\b", heading)):
        for title in titles:
            for section in present:
                if matches(section.title.lower(), title.lower()):
                    return section
    return None


def add_to_section(text: str, titles: Sequence[str], block: str) -> str:
    """Add `block` at the end of a section. A missing one is made at the end, under the first title."""
    text = with_fences_closed(text)
    lines = split_lines(text)
    section = find_section(lines, titles)
    if section is None:
        return append_paragraph(text, f"## {plain(titles[0])}\n\n{block}")
    end = section.end
    while not lines[end - 1].strip() or (lines[end - 1].strip() == "---" and not lines[end - 2].strip()):
        end -= 1
    rest = "".join(lines[end:])
    return append_paragraph("".join(lines[:end]), block) + ("\n" if rest[:1] not in ("", "\n") else "") + rest


def paragraphs(lines: Sequence[str], start: int = 0) -> Iterator[tuple[int, str]]:
    """Each bullet and paragraph outside code, with its first line's position, joined into one line."""
    first, last, words = 0, -1, list[str]()
    in_comment = False
    for index, line in prose(lines, start):
        in_comment = in_comment or line.lstrip().startswith("<!--")
        is_text = line.strip(" -*_=") and not in_comment and not _HEADING.match(line)
        in_comment = in_comment and "-->" not in line
        if not is_text:
            continue
        bullet = _BULLET.match(line)
        if words and (bullet or index > last + 1 or line.startswith(("**", "|"))):
            yield first, " ".join(words)
            words = []
        if not words:
            first = index
        words.append(line[bullet.end() :] if bullet else line.strip().removeprefix("> "))
        last = index
    if words:
        yield first, " ".join(words)


def bullets(lines: Sequence[str], start: int = 0) -> Iterator[str]:
    return (text for index, text in paragraphs(lines, start) if _BULLET.match(lines[index]))
