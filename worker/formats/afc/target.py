"""afc's rule file, `.claude/rules/afc-learned.md`."""

from collections.abc import Iterator
from dataclasses import replace

from engrain.core.edits import Edit, append_paragraph, plan_edit, split_lines
from engrain.core.files import decode, read_inside
from engrain.core.labels import infer_globs
from engrain.core.markdown import Kind, from_plain, labelled, plain, statements, unlisted, with_fences_closed
from engrain.core.model import CONFIDENCES, Draft, KnownRule, Project, Rule, confidence_level
from engrain.core.target import Form, Part, PartKind, Parts, Proposal, Target
from engrain.worker.formats.marks import Shape, edit_if_changed, mark

_FILE = ".claude/rules/afc-learned.md"
_OPENING = "<!-- afc:learned"
_SHAPE = Shape(first_line=_OPENING, before_text=rf"^{_OPENING}.*\n\s*+(?:[-*] )?")
_BLANK = (
    "# Learned Rules\n\n"
    "Each rule here was drawn from repeated corrections and approved by a person.\n"
    "Edit or delete any block as you see fit.\n"
)
_MOST_RULES = 30  # afc's own health check warns above this.
# afc's pipeline writes each rule as three labelled bullets, of which only the first is the rule.
_NOT_THE_RULE = ("rationale", "enforcement", "scope")


def _revised(draft: Draft, parts: Parts) -> Draft:
    level = parts.get("confidence", confidence_level(draft.confidence))
    # A doubt was found by checking, so no model's opinion outweighs it.
    stands = level == confidence_level(draft.confidence) or (draft.doubts and level == "high")
    return replace(
        draft,
        confidence=draft.confidence if stands else CONFIDENCES[level],
        rule_type=parts.get("type", draft.rule_type),
        globs=tuple(f"**/*.{extension}" for extension in parts.get("scope", ())) or draft.globs,
    )


_FORM = Form(
    purpose="The evidence is the start of what a person typed. Classify the rule for afc's learned rules.",
    shows=("text",),
    revise=_revised,
    parts=(
        Part(
            "confidence",
            PartKind.CHOICE,
            "How clearly the person gave this as a lasting rule. One direct order can be high.",
            tuple(CONFIDENCES),
        ),
        Part(
            "type",
            PartKind.CHOICE,
            "Its subject.",
            ("naming", "style", "workflow", "testing", "architecture"),
        ),
        Part(
            "scope",
            PartKind.EXTENSIONS,
            "If the person limited it to a kind of file, that kind's extensions, without dots. Else none.",
        ),
    ),
)


def _add(project: Project, proposal: Proposal) -> list[Edit]:
    rule = proposal.rule
    # afc has no field for a scope, so one that the wording leaves out is spelled out beneath it.
    files = ", ".join(f"`*.{extension}`" for extension in proposal.parts.get("afc", {}).get("scope", ()))
    scope = f"  - **Scope**: {files} files\n" if files and not infer_globs(rule.text) else ""
    block = (
        f"{_OPENING} {proposal.now:%Y-%m-%d} [{plain(rule.rule_type).lower()}] -->\n"
        f"- {plain(rule.text)}\n{scope}<!-- /afc:learned -->\n{mark(rule.id)}"
    )

    def change(text: str) -> str:
        return append_paragraph(with_fences_closed(text), block)

    return [plan_edit(project.path, project.path / _FILE, change, blank=_BLANK)]


def _change(project: Project, rule: Rule, wording: str | None) -> list[Edit]:
    return edit_if_changed(
        project, [project.path / _FILE], lambda text: _SHAPE.changed(text, rule.id, wording)
    )


def _read(project: Project) -> Iterator[KnownRule]:
    path = project.path / _FILE
    lines = split_lines(read_inside(project.path, path))
    ours = set()
    for rule_id, block in _SHAPE.blocks(lines).items():
        if text := _SHAPE.text(lines, block):
            ours |= {text, unlisted(text)}
            yield KnownRule(text, path, rule_id)
    for one in statements("".join(lines)):
        label, rest = labelled(one.text)
        text = from_plain(rest if label == "rule" else one.text)
        if one.kind is Kind.ITEM and text and label not in _NOT_THE_RULE and text not in ours:
            yield KnownRule(text, path)


def _warn(edit: Edit) -> list[str]:
    count = decode(edit.after or b"").count(_OPENING)
    if count <= _MOST_RULES:
        return []
    return [
        f"{edit.path.name} would hold {count} rules, and afc advises at most {_MOST_RULES}. "
        "--recall-only keeps a rule out of the file."
    ]


def _in_use(project: Project) -> bool:
    signs = (_FILE, ".claude/afc", ".claude/.afc-learner-queue.jsonl")
    return any((project.path / name).exists() for name in signs)


TARGET = Target(
    name="afc",
    description="afc's learned rules",
    add=_add,
    change=_change,
    read=_read,
    in_use=_in_use,
    watched={_FILE: 0},
    warn=_warn,
    form=_FORM,
    keywords=("permission", "allow all", "deny", "security policy", "hook", "approve", "bypass"),
)
