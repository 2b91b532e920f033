"""Enough shell syntax to tell the simple commands of a line apart. Nothing is run or expanded.

The hook parses every command that an agent runs, so this module imports nothing.
"""

_BLANKS = " \t\r"
_OPERATORS = ";&|()<>\n"
_REDIRECTIONS = ("&>>", "<<<", "<<-", "&>", ">>", ">&", "<&", ">|", "<>", "<<", ">", "<")
_LINKS = ("&&", "||", "|", "|&")
_ARM_ENDS = (";;&", ";;", ";&")
_ENDINGS = {"(": ")", "{": "}", "if": "fi", "do": "done", "case": "esac"}
_KEYWORDS = ("if", "then", "else", "elif", "fi", "while", "until", "do", "done", "esac", "{", "}", "!")
_DEEPEST = 40
# Programs that run the rest of their arguments, each with those of its options that take a value.
_WRAPPERS = {
    "command": "", "env": "-u -C", "exec": "-a", "nice": "-n", "nohup": "", "stdbuf": "-i -o -e",
    "sudo": "-u -g -C -D -h -p", "time": "-f -o", "timeout": "-k -s --signal --kill-after",
    "xargs": "-n -P -I -L -d -a",
}  # fmt: skip
_SILENT = frozenset(("[", "[[", "cd", "echo", "exit", "false", "for", "pwd", "set", "sleep", "test", "true"))
# They show files or facts, so their output may quote any error without being one.
_VIEWERS = _SILENT | {
    "ag", "awk", "bat", "cat", "column", "command", "cut", "diff", "du", "egrep", "fd", "file", "find",
    "grep", "head", "journalctl", "jq", "less", "ls", "man", "nl", "printenv", "printf", "rg", "sed", "sort",
    "stat", "tail", "tee", "tr", "tree", "type", "uniq", "wc", "whereis", "which",
}  # fmt: skip
_VIEWING_VERBS = frozenset(("blame", "diff", "grep", "log", "logs", "show", "status", "view"))
_GIT_EDITS = frozenset(("apply", "checkout", "restore", "stash", "pull", "merge", "rebase", "reset"))


class Step:
    """One program's part of a command line, without redirections."""

    __slots__ = ("piped", "words")

    def __init__(self, words: tuple[str, ...], piped: bool = False) -> None:
        self.words = words  # As written, with their quotes.
        self.piped = piped  # It reads the output of the step before.

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Step) and (self.words, self.piped) == (other.words, other.piped)

    def __hash__(self) -> int:
        return hash(self.words)

    @property
    def call(self) -> tuple[str, ...]:
        """The words from the program on, without the variables set for it."""
        for index, word in enumerate(self.words):
            if word not in ("env", "time") and not _is_assignment(word):
                return self.words[index:]
        return ()

    @property
    def calls(self) -> list[tuple[str, ...]]:
        """The call, and what each wrapper in it runs: `sudo nice make` is three."""
        found, words = [], self.words
        while words:
            if _is_assignment(words[0]):
                words = words[1:]
            else:
                found.append(words)
                words = _wrapped(words)
        return found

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
        if self.piped or not self.call:
            return False
        program, *arguments = self.call[:8]
        names = ":".join((program, *arguments)).split(":")  # A script may be called `format:all`.
        return (
            program in ("patch", "apply_patch")
            or (program in ("sed", "perl") and any(a[0] == "-" and "i" in a[1:5] for a in arguments[:2]))
            or (program == "cat" and not arguments)
            or (program.startswith("python") and arguments == ["-"])
            or (program == "git" and not _GIT_EDITS.isdisjoint(arguments[:1]))
            or any(argument.startswith(("--fix", "--write")) or argument == "-w" for argument in arguments)
            or any(name.endswith(("fmt", "format")) for name in names if not name.startswith("-"))
        )

    @property
    def asks_about_itself(self) -> bool:
        return not {"--version", "--help", "-h", "-V", "version", "help"}.isdisjoint(self.call[1:])

    def mentions(self, name: str) -> bool:
        return any(name in (word, base_name(word), word.partition("=")[0]) for word in self.words)


def steps(command: str) -> list[Step]:
    """As far as they can be read: the command may have been cut short."""
    return _Parser(command).steps()


def simple_commands(command: str) -> list[Step]:
    """The steps, with those inside an unquoted `$(…)`. None at all if the line does not parse."""
    parser = _Parser(command, with_substitutions=True)
    found = parser.steps()
    return found if parser.whole else []


def without_documents(command: str) -> str:
    """The command with its here-documents emptied."""
    if "<<" not in command:
        return command
    parser = _Parser(command)
    parser.steps()
    return parser.source(0, len(command))


def base_name(word: str) -> str:
    return word.strip("'\"").rpartition("/")[2]


def unquoted(word: str) -> str:
    return word.replace("'", "").replace('"', "").replace("\\", "")


def _is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.removesuffix("+").isidentifier()


def _may_lead_to_keyword(words: list[str]) -> bool:
    return words in ([], ["time"], ["time", "-p"]) or (len(words) == 2 and words[0] == "function")


def _wrapped(call: tuple[str, ...]) -> tuple[str, ...]:
    wrapper, at = base_name(call[0]), 1
    if wrapper not in _WRAPPERS or (wrapper == "command" and call[1:2] in (("-v",), ("-V",))):
        return ()
    while at < len(call) and call[at].startswith("-"):
        at += 2 if call[at] in _WRAPPERS[wrapper].split() else 1
    return call[at + (wrapper == "timeout") :]


class _Parser:
    def __init__(self, text: str, with_substitutions: bool = False) -> None:
        self.whole = True  # Every quote, compound command and here-document was closed.
        self._text, self._at, self._depth = text, 0, 0
        self._with_substitutions = with_substitutions
        # The here-documents that begin on the next line: each one's delimiter, and what may indent that.
        self._coming: list[tuple[str, str]] = []
        self._documents: list[tuple[int, int]] = []

    def steps(self, closer: str = "") -> list[Step]:
        """Up to the end of the text, or past the `closer` of the substitution that has just opened."""
        text, piped, operator = self._text, False, ""
        found: list[Step] = []
        words: list[str] = []
        awaited: list[str] = []  # What ends each compound command that is open.
        while self._skip_blanks():
            char = text[self._at]
            if char == closer and (char == "`" or ")" not in awaited):
                self._at, closer = self._at + 1, ""
                break
            if char in f"#{_OPERATORS}" and words[:1] == ["[["] and words[-1] != "]]":
                self._at += 1
            elif char == "#":
                self._at = self._next("\n")
            elif self._redirection(found, closer):
                continue
            elif text.startswith(("((", "()"), self._at):  # Arithmetic, or a function's name came before.
                words, operator = [], ""
                self._pass_brackets()
            elif char == "(" and not _may_lead_to_keyword(words):
                self.whole &= text[self._at - 1] in "?*+@!"  # A pattern for files.
                self._pass_brackets()
            elif char in _OPERATORS and not text.startswith(("<(", ">("), self._at):
                if words:
                    found.append(Step(tuple(words), piped))
                    words, piped = [], False
                operator = self._operator()
                piped |= operator in ("|", "|&")
                self._nest(operator, awaited)
            elif (word := self._word(found, closer)) in _KEYWORDS and _may_lead_to_keyword(words):
                words, operator = [], ""
                self._nest(word, awaited)
            elif word == "in" and len(words) == 2 and words[0] == "case":
                words = []
                self._nest("case", awaited)
            else:
                words.append(word)
        self.whole &= not (closer or awaited or (operator in _LINKS and not words))
        return [*found, Step(tuple(words), piped)] if words else found

    def source(self, start: int, end: int) -> str:
        """The text between two places, without the bodies of here-documents."""
        pieces = []
        for opening, closing in self._documents:
            if start <= opening and closing <= end:
                pieces.append(self._text[start:opening])
                start = closing
        return "".join((*pieces, self._text[start:end]))

    def _skip_blanks(self) -> bool:
        """False at the end of the text."""
        while self._at < len(self._text):
            if self._text.startswith("\\\n", self._at):
                self._at += 2
            elif self._text[self._at] in _BLANKS:
                self._at += 1
            else:
                return True
        return False

    def _next(self, mark: str) -> int:
        found = self._text.find(mark, self._at)
        return len(self._text) if found < 0 else found

    def _nest(self, token: str, awaited: list[str]) -> None:
        if token in _ENDINGS:
            awaited.append(_ENDINGS[token])
        elif token in _ENDINGS.values():
            self.whole &= bool(awaited) and awaited.pop() == token
        if token == "case" or token in _ARM_ENDS:
            self.whole &= awaited[-1:] == ["esac"]
            self._pass_patterns()

    def _pass_patterns(self) -> None:
        """Those that begin an arm of a `case`, unless `esac` comes instead."""
        while self._skip_blanks() and not self._text.startswith("esac", self._at):
            if self._text[self._at] == "#":
                self._at = self._next("\n")
            elif not self._word([], "") and self._operator() == ")":
                return

    def _pass_brackets(self) -> None:
        """Those that open here and hold no command."""
        text, unclosed = self._text, 1
        self._at += 1
        while unclosed and self._at < len(text):
            unclosed += (text[self._at] == "(") - (text[self._at] == ")")
            self._at += 1
        self.whole &= not unclosed

    def _operator(self) -> str:
        longer = (each for each in (*_LINKS, *_ARM_ENDS) if self._text.startswith(each, self._at))
        operator = max(longer, key=len, default=self._text[self._at])
        self._at += len(operator)
        while operator == "\n" and self._coming:
            self._document(*self._coming.pop(0))
        return operator

    def _document(self, delimiter: str, indent: str) -> None:
        start = self._at
        while self._at < len(self._text):
            end = self._next("\n")
            if self._text[self._at : end].lstrip(indent).rstrip("\r") == delimiter:
                self._documents.append((start, self._at))
                self._at = end + 1
                return
            self._at = end + 1
        self._documents.append((start, len(self._text)))
        self.whole = False

    def _redirection(self, found: list[Step], closer: str) -> bool:
        """Pass over one, with its target, if one begins here."""
        text = self._text
        at = self._at + text[self._at].isdigit()
        if not text.startswith(_REDIRECTIONS, at) or text.startswith(("<(", ">("), at):
            return False
        operator = next(each for each in _REDIRECTIONS if text.startswith(each, at))
        self._at = at + len(operator)
        target = self._word(found, closer) if self._skip_blanks() else ""
        self.whole &= bool(target)
        if operator in ("<<", "<<-") and target:
            self._coming.append((unquoted(target), "\t" * (operator == "<<-")))
        return True

    def _word(self, found: list[Step], closer: str) -> str:
        text, start = self._text, self._at
        while self._at < len(text):
            char = text[self._at]
            if char == closer:
                break
            if char == "`" or text.startswith(("$(", "<(", ">(", "=("), self._at):
                inner = self._substitution()
                found += inner if self._with_substitutions else []
            elif char in _BLANKS or char in _OPERATORS:
                break
            elif char == "'":
                self._at += 1
                self._at = self._next("'") + 1
                self.whole &= self._at <= len(text)
            elif char == '"' or text.startswith(("$'", "${"), self._at):
                self._quoted()
            else:
                self._at += 2 if char == "\\" else 1
        return self.source(start, self._at).replace("\\\n", "")

    def _quoted(self) -> None:
        text = self._text
        self._at += 1 if text[self._at] == '"' else 2
        closer = text[self._at - 1].replace("{", "}")
        while self._at < len(text) and text[self._at] != closer:
            if closer != "'" and text.startswith("$(", self._at):
                self._substitution()
            else:
                self._at += 2 if text[self._at] == "\\" else 1
        self._at += 1
        self.whole &= self._at <= len(text)

    def _substitution(self) -> list[Step]:
        """The steps inside it. An array's values are read the same way, but are none."""
        text, start = self._text, self._at
        if text.startswith("$((", start):
            self._at += 1
            self._pass_brackets()
            return []
        if self._depth == _DEEPEST:
            self._at, self.whole = len(text), False
            return []
        self._at += 1 if text[start] == "`" else 2
        self._depth += 1
        inner = self.steps("`" if text[start] == "`" else ")")
        self._depth -= 1
        return [] if text.startswith("=(", start) else inner
