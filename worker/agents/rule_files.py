"""The rule files that Claude Code, Codex, Gemini CLI, Cursor and Copilot load by themselves."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from engrain.core.edits import Edit, plan_edit, split_lines
from engrain.core.errors import EngrainError
from engrain.core.files import decode, read_text
from engrain.core.markdown import front_matter_end
from engrain.core.model import KnownRule, Project, Rule
from engrain.core.target import Proposal, Target
from engrain.core.text import digest
from engrain.worker.agents import blocks

MOST_LOADED_RULES = 30
_MAX_RULE_FILE_BYTES = 4 << 20
_HEADING = "# Rules approved with engrain\n"
_SCOPE = re.compile(r"^(?:paths|globs|applyTo):(.*(?:\n[ \t]*+- .*)*+)", re.MULTILINE)
# Claude and Gemini replace "@some/file" with that file's content, except inside code.
_CODE_OR_IMPORT = re.compile(r"`[^`]*+`|(?<!\S)(@[\w~./][^\s`]*[\w/])")

# Given a name for a set of globs, and the globs: a file's path and how it starts.
Scoped = Callable[[str, tuple[str, ...]], tuple[str, str]]


@dataclass(frozen=True)
class AgentFiles:
    name: str
    agent: str
    path: str
    start: str  # What a new file holds before its first rule.
    signs: tuple[str, ...]  # Any of these shows that the project uses the agent.
    read_from: tuple[str, ...]  # Glob patterns.
    scoped: Scoped | None = None
    most_bytes: int | None = None  # Past this the agent drops the rest.
    most_lines: int | None = None  # What its makers advise.
    replaced_by: str | None = None

    def add(self, project: Project, proposal: Proposal) -> list[Edit]:
        rule = proposal.rule
        path, start = self.path, self.start
        if rule.globs and self.scoped:
            path, start = self.scoped(_name_for(rule.globs), rule.globs)
        text = _without_imports(rule.text)
        return [
            plan_edit(
                project.path, project.path / path, lambda old: blocks.added(old, rule.id, text), blank=start
            )
        ]

    def change(self, project: Project, rule: Rule, text: str | None) -> list[Edit]:
        wording = text and _without_imports(text)
        holders = dict.fromkeys(
            known.path for known in self.read(project) if known.id == rule.id and known.path
        )
        return [
            plan_edit(project.path, path, lambda old: blocks.changed(old, rule.id, wording), blank=self.start)
            for path in holders
        ]

    def files(self, root: Path) -> list[Path]:
        return sorted({path for pattern in self.read_from for path in root.glob(pattern) if path.is_file()})

    def read(self, project: Project) -> Iterator[KnownRule]:
        for path in self.files(project.path):
            with suppress(OSError, EngrainError):  # The agent cannot load it either.
                yield from rules_in(path)

    def in_use(self, project: Project) -> bool:
        return any((project.path / sign).exists() for sign in self.signs)

    def warn(self, edit: Edit) -> list[str]:
        content, name = decode(edit.after or b""), edit.path.name
        lines = split_lines(content)
        warnings = []
        if self.replaced_by and edit.path.with_name(self.replaced_by).exists():
            warnings.append(f"{self.replaced_by} replaces {name}, so the agent would not see this rule.")
        if _globs(lines):
            return warnings
        if (count := len(blocks.spans(lines))) > MOST_LOADED_RULES:
            warnings.append(
                f"{name} would hold {count} of our rules; over {MOST_LOADED_RULES} crowd every session."
            )
        if self.most_bytes and len(edit.after or b"") > self.most_bytes:
            warnings.append(
                f"{name} would pass {self.most_bytes >> 10} KB, the size limit for what the agent loads."
            )
        if self.most_lines and len(lines) > self.most_lines:
            warnings.append(
                f"{name} would pass {self.most_lines} lines, the limit that the agent's makers advise."
            )
        return warnings


def rules_in(path: Path) -> list[KnownRule]:
    content = read_text(path, _MAX_RULE_FILE_BYTES) or ""
    globs = _globs(split_lines(content))
    return [KnownRule(text, path, rule_id, globs=globs) for rule_id, text in blocks.statements(content)]


def _globs(lines: list[str]) -> tuple[str, ...]:
    """The files that the front matter limits a rule file to."""
    found = _SCOPE.search("".join(lines[: front_matter_end(lines)]))
    items = re.findall(r"(?:\{[^{}]*+\}|[^\s,\"'\[\]{])++", found[1]) if found else []
    return tuple(item for item in items if item not in ("-", "**"))


def _name_for(globs: tuple[str, ...]) -> str:
    endings = [found[1] for glob in globs if (found := re.fullmatch(r"\*\*/\*\.([a-z0-9]{1,10})", glob))]
    return "-".join(endings) if len(endings) == len(globs) <= 4 else digest(",".join(globs), 8)


def _without_imports(text: str) -> str:
    return _CODE_OR_IMPORT.sub(lambda found: f"`{found[1]}`" if found[1] else found[0], text)


def _for_claude(name: str, globs: tuple[str, ...]) -> tuple[str, str]:
    paths = "".join(f"  - {json.dumps(glob)}\n" for glob in globs)
    return f".claude/rules/engrain-{name}.md", f"---\npaths:\n{paths}---\n\n{_HEADING}"


def _for_cursor(name: str, globs: tuple[str, ...]) -> tuple[str, str]:
    return (
        f".cursor/rules/engrain-{name}.mdc",
        f"---\nglobs: {','.join(globs)}\nalwaysApply: false\n---\n\n{_HEADING}",
    )


def _for_copilot(name: str, globs: tuple[str, ...]) -> tuple[str, str]:
    start = f"---\napplyTo: {json.dumps(','.join(globs))}\n---\n\n{_HEADING}"
    return f".github/instructions/engrain-{name}.instructions.md", start


AGENT_FILES = (
    AgentFiles(
        "claude",
        agent="claude",
        path=".claude/rules/engrain.md",
        start=_HEADING,
        signs=(".claude", "CLAUDE.md", "CLAUDE.local.md"),
        read_from=("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/**/*.md"),
        scoped=_for_claude,
        most_lines=200,
    ),
    AgentFiles(
        "agents",
        agent="codex",
        path="AGENTS.md",
        start="",
        signs=("AGENTS.md", ".codex"),
        read_from=("AGENTS.md", "AGENTS.override.md"),
        most_bytes=32 << 10,
        replaced_by="AGENTS.override.md",
    ),
    AgentFiles(
        "gemini",
        agent="gemini",
        path="GEMINI.md",
        start="",
        signs=("GEMINI.md", ".gemini"),
        read_from=("GEMINI.md",),
    ),
    AgentFiles(
        "cursor",
        agent="cursor",
        path=".cursor/rules/engrain.mdc",
        start=f"---\nalwaysApply: true\n---\n\n{_HEADING}",
        signs=(".cursor", ".cursorrules"),
        read_from=(".cursor/rules/**/*.mdc", ".cursorrules"),
        scoped=_for_cursor,
        most_lines=500,
    ),
    AgentFiles(
        "copilot",
        agent="copilot",
        path=".github/copilot-instructions.md",
        start="",
        signs=(".github/copilot-instructions.md", ".github/instructions"),
        read_from=(".github/copilot-instructions.md", ".github/instructions/**/*.instructions.md"),
        scoped=_for_copilot,
    ),
)

TARGETS = tuple(
    Target(
        files.name,
        files.path,
        files.add,
        files.change,
        files.read,
        files.in_use,
        warn=files.warn,
        main_file=files.path,
        agent=files.agent,
    )
    for files in AGENT_FILES
)
