"""Comments marked FIXME, HACK, TODO, NOTE or WARN, with the code that they speak of."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from engrain.worker.formats.pwrl.categories import Section
from engrain.worker.formats.pwrl.passage import STDIN, Document, Genre, MaterialReader, Passage

_MARKED_AS = {
    **dict.fromkeys(("WARN", "WARNING", "HACK", "WORKAROUND"), (Genre.LESSON, "gotcha")),
    **dict.fromkeys(("FIXME", "BUG", "XXX", "TODO"), (Genre.REMARK, "technical-fix")),
    "NOTE": (Genre.REMARK, "gotcha"),
}
_WORDS = "|".join(_MARKED_AS)
_ANY_MARKER = re.compile(_WORDS, re.IGNORECASE)
# In capitals, or else followed by a colon. An owner or a ticket may stand in brackets.
_MARKER = re.compile(
    rf"@?(?:({_WORDS})\b(?:\([^)]{{0,60}}\))?(?:\s*+[:!,–—-]++|\s|$)"
    rf"|(?i:({_WORDS})(?:\([^)]{{0,60}}\))?:))\s*+"
)
_OPENER = r"#++|//[/!]*+|/\*++|<!--|--++|;++|%++|\{[-#]|\(\*"
_STRING_OR_COMMENT = re.compile(
    r""""(?>\\.|[^"\\]){0,500}+"|(?<!\w)'(?>\\.|[^'\\]){0,500}+'|`[^`]{0,500}+`"""
    rf"|(?:(?<!\S)|(?<=[;{{}}),]))({_OPENER})[ \t]*+(?=@?(?i:{_WORDS}))"
)
_CLOSER = re.compile(r"\*/|-->|[-#]\}|\*\)$|\"\"\"|'''")
_BLOCK_OPENERS = ("/*", "<!--", "{", "(*")
_DEFINITION = re.compile(r"\s*+(?:\w++ ){0,4}?(?:def|class|function|func|fn|fun|impl|sub|module)\b")
_LONGEST_LINE = 1000  # Longer ones are minified or data.
_CODE_LINES = 6
_COMMENT_LINES = 30
_LANGUAGES = """python py pyi pyx, javascript js jsx mjs cjs, typescript ts tsx mts, go, rust rs, java,
    kotlin kt kts, swift, c h, cpp cc cxx hpp, csharp cs, ruby rb rake, php, shell sh bash zsh, sql, yaml yml,
    toml, html htm, css scss less, vue, lua, elixir ex exs, scala, haskell hs, terraform tf, dart, perl pl pm,
    dockerfile, makefile mk"""  # Each with its other file endings.
_LANGUAGE_OF = {ending: names.split()[0] for names in _LANGUAGES.split(",") for ending in names.split()}
_NOT_CODE = re.compile(r"\.(?:mdx?|rst|txt|jsonl?|lock|map|min\.js|svg|csv|log)$", re.IGNORECASE)


def language_of(name: str) -> str:
    return _LANGUAGE_OF.get(PurePosixPath(name).name.lower().rpartition(".")[2], "")


def _read(document: Document) -> Iterator[Passage]:
    if not _ANY_MARKER.search(document.text):
        return
    lines, files = document.text.split("\n"), [] if document.name == STDIN else [document.name]
    for number, opener, column, marker in _marked(lines):
        if document.new_lines is not None and number + 1 not in document.new_lines:
            continue
        code = lines[number][:column].rstrip()
        text, end = _comment(lines, number, opener, column, marker.string[marker.end() :])
        word, language = (marker[1] or marker[2]).upper(), language_of(document.name)
        form, category = _MARKED_AS[word]
        is_to_do = word == "TODO"  # What it asks for has not been done, so it is no remedy.
        yield Passage(
            f"{document.name}:{number + 1}",
            "" if is_to_do else text,
            form,
            parts={Section.PROBLEM: f"TODO: {text}"} if is_to_do else {},
            category=category,
            code=_surroundings(lines, number, end, code),
            language=language,
            files=files,
            tags=[language],
        )


def _marked(lines: Sequence[str]) -> Iterator[tuple[int, str, int, re.Match[str]]]:
    """Each marker's line, what opens its comment (nothing inside a block) and where, and the marker."""
    in_comment = in_docstring = False
    for number, line in enumerate(lines):
        if len(line) <= _LONGEST_LINE and _ANY_MARKER.search(line):
            bare = line.lstrip(" \t*").removeprefix('"""')
            if (in_comment or in_docstring or '"""' in line) and (marker := _MARKER.match(bare)):
                yield number, "", 0, marker
            elif not in_docstring:
                opened = next((found for found in _STRING_OR_COMMENT.finditer(line) if found[1]), None)
                if opened and (marker := _MARKER.match(line[opened.end() :])):
                    yield number, opened[1], opened.start(), marker
        in_docstring ^= line.count('"""') % 2 == 1 and '\'"""\'' not in line
        in_comment = (in_comment or line.lstrip().startswith(("/*", "<!--"))) and not _CLOSER.search(line)


def _comment(lines: Sequence[str], start: int, opener: str, column: int, first: str) -> tuple[str, int]:
    """The marked paragraph, and the line after it."""
    in_block = not opener or opener.startswith(_BLOCK_OPENERS)
    said, end = [first], start + 1
    while end < min(len(lines), start + _COMMENT_LINES) and not (in_block and _CLOSER.search(said[-1])):
        line = lines[end]
        if not in_block and (line[:column].strip() or not line[column:].startswith(opener)):
            break
        text = line.lstrip(" \t").removeprefix(opener) if not in_block else re.sub(r"^\s*+\*(?!/)", "", line)
        text = text.strip()[:_LONGEST_LINE]
        if (
            not text.strip("-=#*")
            or _MARKER.match(text)
            or re.match(r"@\w|:\w++.*:|noqa|type: |pylint:", text)
        ):
            break
        said.append(text)
        end += 1
    text = "\n".join(said).strip()
    return _CLOSER.split(text)[0].strip() if in_block else text, end


def _surroundings(lines: Sequence[str], start: int, end: int, own_code: str) -> str:
    """The code on and below the comment, under the definition that holds it."""
    if not own_code and not lines[start].lstrip().startswith(("#", "/", "-", ";", "%", "<", "{", "(")):
        # Inside a block comment or a docstring, the code begins where that ends.
        end = next(
            (n + 1 for n in range(end - 1, min(end + 60, len(lines))) if _CLOSER.search(lines[n])), end
        )
    depth = _indent(lines[start]) - lines[start].lstrip().startswith("*")
    code = [own_code] if own_code else []
    for line in lines[end : end + _COMMENT_LINES]:
        is_remark = re.match(rf"\s*+(?:{_OPENER})(?:\s|$)", line)
        if code and (
            not line.strip() or len(code) == _CODE_LINES or (is_remark and _ANY_MARKER.search(line))
        ):
            break
        if line.strip() and _indent(line) < depth:
            break
        if line.strip() and not is_remark:
            code.append(line.rstrip())
    above = (line for line in reversed(lines[max(0, start - 200) : start]) if line.strip())
    for line in above:
        if _indent(line) < depth and not line.lstrip().startswith((")", "]")):
            if _DEFINITION.match(line):
                gap = [] if line == lines[start - 1] or not code else [" " * _indent(code[0]) + "..."]
                code = [line.rstrip(), *gap, *code]
                break
            depth = _indent(line)
    return textwrap.dedent("\n".join(line for line in code if len(line) <= _LONGEST_LINE))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


READER = MaterialReader(
    _read,
    takes=lambda name: not _NOT_CODE.search(name),
    wanted="marked comments and their code",
    folders=(".",),
)
