"""Enough shell syntax to tell which part of a command line did what. Nothing is run or expanded."""

import re
from functools import cache
from typing import NamedTuple

_regex = cache(re.compile)

_TOKEN = (
    r"(?P<separator>&&|\|\|?|[;\n]|&(?!>))|(?P<redirection>\d?(?:&>>?|>>?&?|<<?<?-?) ?)|(?P<comment>#[^\n]*+)"
    r"""|(?:'[^']*+'?|"(?:[^"\\]|\\.)*+"?|\$\([^()]*+\)|\\.|[^\s'"\\;&|<>()])++"""
)
_KEYWORDS = frozenset({"if", "then", "else", "elif", "fi", "while", "do", "done", "{", "}", "!", "time"})
# They show files or facts, so their output may quote any error without being one.
_VIEWERS = {
    "[", "[[", "ag", "awk", "bat", "cat", "cd", "column", "command", "cut", "diff", "du", "echo", "egrep",
    "exit", "false", "fd", "file", "find", "for", "grep", "head", "jq", "less", "ls", "man", "nl",
    "printenv", "printf", "pwd", "rg", "sed", "set", "sleep", "sort", "stat", "tail", "tee", "test", "tr",
    "tree", "true", "type", "uniq", "wc", "whereis", "which",
}  # fmt: skip
_SILENT = frozenset({"[", "[[", "cd", "echo", "exit", "false", "for", "pwd", "set", "sleep", "test", "true"})
_CHANGING = (
    r"(?:apply_)?patch\b|(?:sed|perl) (?:\S+ )?-\w{0,3}i|cat$|python\S* -$"
    r"|git (?:apply|checkout|restore|stash|pull|merge|rebase|reset)"
    r"|.*(?: --fix| --write| -w\b|fmt\b|format\b)"
)
_VIEWING_VERBS = frozenset({"blame", "diff", "grep", "log", "logs", "show", "status", "view"})


class Step(NamedTuple):
    """One program's part of a command line, without redirections."""

    words: tuple[str, ...]  # As written, with their quotes.
    piped: bool = False  # It reads the output of the step before.

    @property
    def call(self) -> tuple[str, ...]:
        """The words from the program on, without the variables set for it."""
        for index, word in enumerate(self.words):
            if word != "env" and not _regex(r"\w++=").match(word):
                return self.words[index:]
        return ()

    @property
    def program(self) -> str:
        return next(map(base_name, self.call), "")

    @property
    def only_looks(self) -> bool:
        return self.program in _VIEWERS or not _VIEWING_VERBS.isdisjoint(self.call[1:3])

    @property
    def shows_files(self) -> bool:
        return self.only_looks and not (self.piped or self.program in _SILENT or "status" in self.call)

    @property
    def changes_files(self) -> bool:
        """As far as its name tells."""
        return not self.piped and bool(_regex(_CHANGING).match(" ".join(self.call[:8])))

    @property
    def asks_about_itself(self) -> bool:
        return not {"--version", "--help", "-h", "-V", "version", "help"}.isdisjoint(self.call[1:])

    def mentions(self, name: str) -> bool:
        return any(name in (word, base_name(word), word.partition("=")[0]) for word in self.words)


def steps(command: str) -> list[Step]:
    found: list[Step] = []
    words: list[str] = []
    piped = redirected = False
    text = _without_documents(command, keep_ends=False).replace("\\\n", " ")
    for token in _regex(_TOKEN, re.DOTALL).finditer(text + "\n"):
        if token.lastgroup == "separator":
            if words:
                found.append(Step(tuple(words), piped))
            words, piped = [], token[0] == "|"
        elif not (token.lastgroup or redirected) and (words or token[0] not in _KEYWORDS):
            words.append(token[0])
        redirected = token.lastgroup == "redirection"
    return [*found, Step(tuple(words), piped)] if words else found


def base_name(word: str) -> str:
    return word.strip("'\"").rpartition("/")[2]


def without_documents(command: str) -> str:
    """The command with its here-documents emptied."""
    return _without_documents(command, keep_ends=True)


def _without_documents(command: str, keep_ends: bool) -> str:
    if "<<" not in command:
        return command
    kept: list[str] = []
    end = None
    for line in command.split("\n"):
        if end is None:
            kept.append(line)
            opening = _regex(r"""(?<!<)<<-? ?['"\\]?([A-Za-z_]\w{0,40})""").search(line)
            end = opening[1] if opening else None
        elif line.strip() == end:
            kept.extend([line] if keep_ends else [])
            end = None
    return "\n".join(kept)
