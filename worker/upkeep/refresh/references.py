"""The files and commands that a text names, and which of them the project no longer has."""

import difflib
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from engrain.core import markdown
from engrain.core.errors import EngrainError
from engrain.core.files import read_inside
from engrain.core.git import git
from engrain.worker.formats.pwrl.folder import FOLDER
from engrain.worker.formats.pwrl.learning import Learning

NOTICE = "**Out of date"  # Starts the note that a page gets, after which it is not asked about again.

_COMMITS_READ = 5000
_WORD = re.compile(r"(?<![\w./~$@:<>{}*\\-])(?:\./)?(\.?\w[\w./-]{0,200}+)(?![*<{(@]|://)")
_FILE_ENDING = re.compile(r"[\w-]\.[a-z][a-z0-9]{0,5}$")
_CODE = re.compile(r"`([^`\n]{1,300})`")
_TASK = re.compile(
    r"(?:^|&& |; |\$ |(?i:\b(?:run|use|with|via)) )"
    r"((make|just)(?> -[a-z]\d*+)*+|(?:npm|pnpm|yarn|bun) run(?:-script)?|pnpm(?= \w++:)|yarn(?= \w++:))"
    r" (\w[\w:-]{0,60}+)(?![=./])",
    re.MULTILINE,
)
_NOT_TARGETS = frozenset("sure it the a an to that this them any one for and or as in".split())  # noqa: SIM905
# What a rule forbids, or tells the agent to create, need not exist.
_NEED_NOT_EXIST = re.compile(
    r"\b(?:never|not|don't|avoid|instead of|rather than|no longer|creates?|generates?|writes? to|removed?"
    r"|deleted?|e\.g\.|such as|like|for example|old|former)\s"
    r"(?:(?![;:]\s|\.\s+[A-Z]|\b(?:use|run|see|but)\b).){0,120}",
    re.IGNORECASE,
)
_PROGRAM = re.compile(r"\b(?:run|call|invoke) `([a-z][\w-]{1,40})(?: [^`]*+)?`", re.IGNORECASE)
# That one of these is not installed here says nothing about the project.
_COMMON_PROGRAMS = frozenset(
    """alembic ansible aws az bazel biome black brew bun bundle cargo cd cmake composer conda deno docker
    docker-compose dotnet engrain eslint export flake8 flutter gcloud gh git go gofmt golangci-lint gradle
    hatch helm isort java jest jq just kubectl make mix mvn mypy node nox npm npx nvm php pip pipx playwright
    pnpm podman poetry pre-commit prettier psql pylint pyright pytest python python3 rails rake rg rspec
    rubocop ruby ruff rustfmt shellcheck source swift terraform tox tsc uv uvx vite vitest yarn
    """.split()  # noqa: SIM905
)
_DEFINED_IN = {
    "make": ("makefile", "gnumakefile", ".mk"),
    "just": ("justfile", ".just"),
    "": ("package.json",),
}


@dataclass(frozen=True)
class Gone:
    name: str  # As the text has it.
    what: str
    successor: str = ""

    @property
    def sentence(self) -> str:
        if self.successor:
            return f"`{self.name}` is gone, and `{self.successor}` seems to have taken its place."
        return f"The {self.what} `{self.name}` no longer exists."


def with_successors(text: str, gone: tuple[Gone, ...]) -> str:
    for one in gone:
        if one.successor:
            name = rf"(?<![\w-])(?<!\w/){re.escape(one.name)}(?![\w-]|[./:][a-zA-Z])"
            text = re.sub(name, one.successor.replace("\\", r"\\"), text)
    return text


class Inventory:
    """What the project has and had. Each part is looked up when first needed."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._defined: dict[str, set[str] | None] = {}

    def gone_from_rule(self, text: str) -> list[Gone]:
        text = _NEED_NOT_EXIST.sub(" ", text)
        files = [name for name in self._files_in(text) if not self._exists(name)]
        programs = [name for name in _PROGRAM.findall(text) if self._lacks_program(name)]
        gone = [
            *map(self._gone_file, files),
            *self._gone_tasks(text),
            *(Gone(name, "command") for name in programs),
        ]
        return list(dict.fromkeys(gone))

    def gone_from_page(self, learning: Learning) -> tuple[list[Gone], bool]:
        """What is gone, and whether all the files that the page is about were deleted.

        A page is full of examples, so a file that git never knew counts only if none of the others exists.
        """
        noted = " ".join(line for line in learning.body.split("\n") if NOTICE in line)
        prose = "\n".join(line for _, line in markdown.prose(learning.body.split("\n")))
        prose = _NEED_NOT_EXIST.sub(" ", prose)
        cited = self._files_in(" ".join(_CODE.findall(prose)))
        sources = self._files_in(" ".join(learning.sources))
        sources = [name for name in sources if name in self._history or name.split("/")[0] in self._present]
        missing = [name for name in (*cited, *sources) if not self._exists(name)]
        all_gone = len(missing) == len(cited) + len(sources)
        gone = [self._gone_file(name) for name in missing if all_gone or name in self._history]
        gone += self._gone_tasks(prose)
        obsolete = all_gone and not noted and any(name in self._history for name in missing)
        return [one for one in dict.fromkeys(gone) if f"`{one.name}`" not in noted], obsolete

    def _files_in(self, text: str) -> list[str]:
        """Words that are surely the project's paths. "and/or", "Node.js" and addresses are not."""
        words = dict.fromkeys(word.rstrip(".-") for word in _WORD.findall(text))
        return [word for word in words if ("/" in word or "." in word[1:]) and self._is_path(word)]

    def _is_path(self, word: str) -> bool:
        if ".." in word or word.startswith(f"{FOLDER}/") or os.path.lexists(self._root / FOLDER / word):
            return False
        if word in self._history or word in self._present:
            return True
        top, slash, _ = word.partition("/")
        return bool(slash and _FILE_ENDING.search(word) and "." not in top[1:])

    def _exists(self, name: str) -> bool:
        if name in self._present or os.path.lexists(self._root / name):
            return True
        return name not in self._history and bool(self._git("check-ignore", "--", name))  # Built, or local.

    def _gone_file(self, name: str) -> Gone:
        successor, seen = self._history.get(name, ""), {name}
        while successor in self._history and successor not in seen and successor not in self._present:
            seen.add(successor)
            successor = self._history[successor]
        return Gone(
            name, "folder" if name.endswith("/") else "file", successor if successor in self._present else ""
        )

    def _gone_tasks(self, text: str) -> Iterator[Gone]:
        for passage, is_code in (
            (_CODE.sub(" ", text), False),
            *((code, True) for code in _CODE.findall(text)),
        ):
            for found in _TASK.finditer(passage):
                runner, tool, task = found[1], found[2] or "", found[3].rstrip(":-")
                if tool and (
                    task in _NOT_TARGETS or not (is_code or found[0].lower().startswith("run make"))
                ):
                    continue  # "make" and "just" are English words too.
                if (defined := self._tasks(tool)) is not None and task not in defined:
                    near = difflib.get_close_matches(task, sorted(defined), n=1, cutoff=0.75)
                    yield Gone(f"{runner} {task}", "command", f"{runner} {near[0]}" if near else "")

    def _tasks(self, tool: str) -> set[str] | None:
        """The targets, recipes or package scripts anywhere in the project. None if that cannot be told."""
        if tool not in self._defined:
            endings = _DEFINED_IN[tool]
            files = [name for name in self._files if name.lower().endswith(endings)]
            had_one = any(name.lower().endswith(endings) for name in self._history)
            found = [_tasks_in(self._root, name, tool) for name in files]
            unknown = None in found or not (files or had_one)
            self._defined[tool] = None if unknown else {task for tasks in found for task in tasks or ()}
        return self._defined[tool]

    def _lacks_program(self, name: str) -> bool:
        local = os.pathsep.join(
            str(self._root / f) for f in (".venv/bin", "node_modules/.bin", "bin", "scripts", ".")
        )
        if name in _COMMON_PROGRAMS or "_" in name or shutil.which(name) or shutil.which(name, path=local):
            return False
        search = ("--untracked", "-lIFw", "-e", name, "--", ":!*.md", ":!*.mdc", f":!{FOLDER}")
        with suppress(EngrainError):
            return not git(self._root, "grep", *search, ok=(0, 1))
        return False  # A search that failed shows nothing.

    @cached_property
    def _files(self) -> list[str]:
        listed = self._git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")[:-1]
        listed = listed or [
            str(path.relative_to(self._root)) for depth in ("*", "*/*") for path in self._root.glob(depth)
        ]
        return [name for name in listed if os.path.lexists(os.path.join(self._root, name))]

    @cached_property
    def _present(self) -> set[str]:
        """Every file and folder, by its path and by each ending of that, since texts leave folders out."""
        return {name for path in self._files for name in _names_for(path)}

    @cached_property
    def _history(self) -> dict[str, str]:
        """Each path that git has seen go, and the one that it was renamed to."""
        changes = ("--name-status", "--find-renames", "--diff-filter=DR")
        lines = self._git("diff", "HEAD", *changes) + self._git(
            "log", f"-{_COMMITS_READ}", "--format=", *changes
        )
        history: dict[str, str] = {}
        for _, old, *new in reversed([line.split("\t") for line in lines.split("\n") if "\t" in line]):
            history |= dict.fromkeys(_names_for(old), "")
            history[old] = new[0] if new else ""
        return history

    def _git(self, *arguments: str) -> str:
        with suppress(EngrainError):  # No repository, or no commit yet.
            return git(self._root, *arguments)
        return ""


def _names_for(path: str) -> Iterator[str]:
    parts = path.split("/")
    for start in range(len(parts)):
        yield "/".join(parts[start:])
        for end in range(start + 1, len(parts)):
            yield from ("/".join(parts[start:end]), "/".join(parts[start:end]) + "/")


def _tasks_in(root: Path, name: str, tool: str) -> set[str] | None:
    try:
        text = read_inside(root, root / name)
        if not tool:
            return set(json.loads(text).get("scripts") or ())
    except (OSError, EngrainError, ValueError, AttributeError, TypeError, RecursionError):
        return None
    if tool == "just":
        return set(re.findall(r"^(?:alias |@)?([\w-]++)[^\n:]*+:", text, re.MULTILINE))
    heads = re.findall(r"^([^\s#:=][^\n#:=]*+):(?!=)", text, re.MULTILINE)
    targets = {target for head in heads for target in head.split()}
    # A pattern such as "test-%" makes targets that no list can name.
    return None if any("%" in target and "." not in target for target in targets) else targets
