"""Markdown: reading it as statements, and putting text into it so that it stays text."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from engrain.core import front_matter
from engrain.core.edits import append_paragraph, ended, split_lines
from engrain.core.text import one_line, without_controls

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

LIST_MARK = re.compile(r"[ \t]*+(?:[-*+]|\d{1,3}[.)])[ \t]++")
_LABEL = re.compile(r"\*\*([\w -]{1,30}?)(?::\*\*|\*\*:) ?")
# People begin a new point with a bold label or a table row, and leave no blank line before it.
_NEW_POINT = re.compile(r"\*\*(?![a-z])|\|")
# Such text above "---" is a paragraph and a rule, whatever a renderer makes of it.
_NO_TITLE = re.compile(r"\n|\*\*|[.:]$|.{100}")
# Indented this far, a fence would be taken for more of the paragraph above it.
_DEEP_FENCE = re.compile(r"^(?: {4}| *+\t)[ \t]*+(?=```|~~~)", re.MULTILINE)
# Tildes also underline a fault in a compiler's output: beside carets, far in, or in a long indented run.
_FENCED = re.compile(
    r"(`{3,}+).*?(?:(?<!`)\1`*+|\Z)"
    r"|^(?! ++~{5,}+\r?$)[ \t>]{0,8}+(?:[-*+] |\d{1,3}[.)] )?(~{3,}+)[^~^\n]*+$"
    r".*?(?:^[ \t>]*+\2~*+[ \t\r]*+$|\Z)",
    re.MULTILINE | re.DOTALL,
)
# What would begin a heading, quote, fence, list, rule or HTML block at the start of a line.
_BLOCK_START = r"(?:[#><]|```|~~~|[-+*](?: |$)|[-=_*]{3})"
_CODE_OR_WORD = re.compile(
    r"\\`|(`{1,3}+)(?!`).{1,1000}?(?<!`)\1(?!`)|(?P<lone>`++)|(?P<word>(?>(?!\\`)[^\s`])++)"
)
# An import, `__init__.py`, `**/*.ts` and `<name>`.
_READS_AS_MARKUP = re.compile(
    r"(?<![\w/])@[\w~./]|(?<![\w\\])_++[^\W_]|\*[./][\w*]|[./]\*(?!\*\W*$)|</?[A-Za-z][^<>]*+>"
)
_NEEDS_ESCAPE = re.compile(rf"^(?=\\*+{_BLOCK_START})")
_IS_ESCAPE = re.compile(rf"^\\(?=\\*+{_BLOCK_START})")


def plain(text: str) -> str:
    """`text` on one line, unable to begin a block, open or close a comment, or import a file."""
    return _inert(names_as_code(text))


def names_as_code(text: str) -> str:
    """With backticks round each name that would be read as markup. An escape would hide it from a search."""

    def quoted(found: re.Match[str]) -> str:
        word = found["word"] or ""
        if not _READS_AS_MARKUP.search(word):
            return found[0]
        name = _without_punctuation(word)
        return word.replace(name, f"`{name}`", 1)

    if _CODE_OR_WORD.sub(quoted, text) == text:
        return text
    # A lone backtick would pair with one of ours.
    return _CODE_OR_WORD.sub(lambda found: "\\`" * len(found["lone"] or "") or quoted(found), text)


def _without_punctuation(word: str) -> str:
    name = word.lstrip("(\"'").rstrip(".,;:!?\"'")
    return name[:-1] if name.endswith(")") and "(" not in name else name


def _inert(text: str) -> str:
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
    found = re.findall(r"\|((?>\\.?|[^\\|])*+)", row.strip())
    return found[:-1] if found and not found[-1] else found


def code_span(text: str) -> str:
    text = from_plain(_inert(text)).replace("<!--", "< !--")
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


def unlisted(line: str) -> str:
    """A line without its bullet or number."""
    return line[mark.end() :] if (mark := LIST_MARK.match(line)) else line


def without_code(text: str, gap: str = " ") -> str:
    """A message or a note without its code blocks. Unlike in a file, backticks may open one in mid-line."""
    return _FENCED.sub(gap, text)


def labelled(text: str) -> tuple[str, str]:
    """The bold label that a statement opens with, in lower case, and the rest."""
    found = _LABEL.match(text)
    return (found[1].lower(), text[found.end() :]) if found else ("", text)


class Kind(StrEnum):
    PARAGRAPH = "paragraph"
    ITEM = "list item"
    QUOTE = "quote"
    HEADING = "heading"
    CODE = "code"
    TABLE = "table"  # Its text is the row of column names, and its lines are those of the whole table.
    ROW = "table row"


SAYINGS = (Kind.PARAGRAPH, Kind.ITEM, Kind.QUOTE, Kind.ROW)  # Neither code nor the title of something else.


class Statement(NamedTuple):
    kind: Kind
    text: str  # On one line, without the marks of its block. Code keeps its lines.
    start: int  # Its first line, counted from 0.
    end: int  # The line after its last.
    heading: str  # The nearest above it.
    level: int = 0  # A heading's level, or in how many lists it stands.
    language: str = ""


def statements(text: str) -> list[Statement]:
    """All that a document says, in order. Front matter and comments say nothing."""
    body = front_matter.split(text)[2]
    text = "\n" * text.count("\n", 0, body) + text[body:]
    found, lines, heading = list[Statement](), text.split("\n"), ""
    around: list[Token] = []
    for token in _tokens(text):
        if token.nesting:
            around = [*around, token] if token.nesting > 0 else around[:-1]
        if token.type in ("inline", "fence", "tr_open"):
            found += _statements_of(token, around, lines, heading)
            heading = found[-1].text if found and found[-1].kind is Kind.HEADING else heading
    return found


def _statements_of(
    token: "Token", around: list["Token"], lines: list[str], heading: str
) -> Iterator[Statement]:
    (start, end), tags = token.map or (0, 0), [outer.tag for outer in around]
    depth, text = tags.count("li"), token.content
    if token.type == "fence":
        yield Statement(Kind.CODE, text, start, end, heading, depth, token.info.strip())
    elif token.type == "tr_open":
        kind, lasts = (Kind.TABLE, around[-3].map) if "thead" in tags else (Kind.ROW, None)
        yield Statement(kind, lines[start].strip(), start, lasts[1] if lasts else end, heading, depth)
    elif "table" in tags:
        return
    elif len(tags) == 1 and lines[start].startswith(("    ", "\t")):
        yield Statement(Kind.CODE, "\n".join(lines[start:end]), start, end, heading)
    elif tags[-1] != "p" and not (around[-1].markup == "-" and _NO_TITLE.search(text)):
        yield Statement(
            Kind.HEADING, one_line(text), start, (around[-1].map or [end])[-1], heading, int(tags[-1][1])
        )
    else:
        opens_item = depth and around[-2].tag == "li" and (around[-2].map or [0])[0] == start
        kind = Kind.QUOTE if "blockquote" in tags else Kind.ITEM if opens_item else Kind.PARAGRAPH
        said = text.split("\n")
        points = [n for n, line in enumerate(said) if not n or _NEW_POINT.match(line)]
        for first, last in pairwise([*points, len(said)]):
            joined = " ".join(line.strip() for line in said[first:last])
            yield Statement(kind, joined, start + first, start + last, heading, depth)
            kind = Kind.PARAGRAPH if kind is Kind.ITEM else kind


@lru_cache(maxsize=4)  # One file is often asked about several times running.
def _tokens(text: str) -> list["Token"]:
    return _parser().parse(_DEEP_FENCE.sub("   ", text.replace("\xa0", " ")))


@cache
def _parser() -> "MarkdownIt":
    """CommonMark's blocks and tables. Indentation is forgiven, and what stands between HTML tags is read."""
    from markdown_it import MarkdownIt, rules_block

    def comment(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
        opens = state.src.startswith("<!--", state.bMarks[start] + state.tShift[start])
        return opens and rules_block.html_block(state, start, end, silent)

    def fence(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
        # Code that is indented less than its list item still runs to its closing fence.
        indent, on_own_line = state.blkIndent, not LIST_MARK.match(state.src, state.bMarks[start])
        state.blkIndent = 0 if on_own_line else indent
        found = rules_block.fence(state, start, end, silent)
        state.blkIndent = indent
        return found

    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")
    interrupts = ["paragraph", "blockquote", "list"]
    parser.block.ruler.at("html_block", comment, {"alt": interrupts})
    parser.block.ruler.at("fence", fence, {"alt": interrupts})
    return parser.disable(["normalize", "code", "reference", "inline", "text_join"])


def prose(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The lines outside fenced code, with their positions and without their ends."""
    bare = [line.rstrip("\r\n") for line in lines]
    code = {index for fence in _fences("\n".join(bare) + "\n") for index in range(*fence.map or (0,))}
    return ((index, line.rstrip()) for index, line in enumerate(bare) if index not in code)


def marked_spans(lines: Sequence[str], first: str, last: str) -> dict[str, range]:
    """The blocks that run from one kind of line to another, by the id that either pattern captures."""
    found, opened, start = {}, None, 0
    for index, line in prose(lines):
        if opening := re.match(first, line):
            opened, start = opening, index
        elif opened and (closing := re.fullmatch(last, line.strip())):
            found[(closing.groups() or opened.groups())[0]] = range(start, index + 1)
            opened = None
    return found


def with_fences_closed(text: str) -> str:
    """`text`, ended so that what is added to it is not taken for code."""
    last = ended(text).count("\n") + 1
    unclosed = [fence for fence in _fences(ended(text) + "\n.") if fence.map and fence.map[1] > last]
    return f"{ended(text)}{unclosed[0].markup}\n" if unclosed else text


def _fences(text: str) -> list["Token"]:
    """One that was never closed does not count if it would hide our rules."""
    tokens = _tokens(text) if "```" in text or "~~~" in text else []
    return [
        token
        for token in tokens
        if token.type == "fence" and not ("<!-- engrain" in token.content and _is_unclosed(token))
    ]


def _is_unclosed(fence: "Token") -> bool:
    return len(split_lines(fence.content)) == len(range(*fence.map or (0,))) - 1


class Section(NamedTuple):
    level: int
    title: str
    start: int  # The line of its heading.
    end: int  # The line of the next heading that is not beneath it.


def sections(lines: Sequence[str], level: int = 0) -> list[Section]:
    """The sections of one level, or of all. `lines` have their ends."""
    found, ends = [], [len(lines)] * 7
    for one in reversed(statements("".join(lines))):
        if one.kind is Kind.HEADING:
            found.append(Section(one.level, one.text, one.start, ends[one.level]))
            ends[one.level :] = [one.start] * (7 - one.level)
    return [section for section in reversed(found) if level in (0, section.level)]


def find_section(lines: Sequence[str], titles: Sequence[str]) -> Section | None:
    """The section named by the first of `titles` that there is. "Common Anti-Patterns" counts as one."""
    present = sections(lines, 2)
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
