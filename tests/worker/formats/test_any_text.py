"""Whatever a file holds, a reader raises only EngrainError; whatever a rule says, it stays text."""

import json
import re
from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from engrain.core.edits import split_lines
from engrain.core.errors import EngrainError
from engrain.core.markdown import cells, sections
from engrain.core.model import Observation, Project, Type
from engrain.core.source import Verdict
from engrain.core.text import one_line, without_controls
from engrain.worker.registry import all_sources
from support.formats import add, change, known, put, read, rule, settle
from support.samples import lay_out

EXAMPLES = 20
PIECES = [
    *(
        "\n",
        "\n\n",
        "\r",
        "\t",
        " ",
        "\0",
        "\u2028",
        "é",
        "```",
        "~~~",
        "`",
        "## ",
        "### ",
        "- ",
        "> ",
        "|",
        "\\",
    ),
    *(
        "<!--",
        "-->",
        "<!-- /afc:learned -->",
        "<!-- engrain rule r0 -->",
        "**Solution**:",
        "**Why:** ",
        "---",
    ),
    *(
        '"',
        "'",
        ":",
        ": ",
        ",",
        "[",
        "]",
        "{",
        "}",
        "&a ",
        "*a",
        "? ",
        "!!set ",
        "#",
        "null",
        "1e999",
        "word",
    ),
]
awkward = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | awkward | st.just("\ud800"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(awkward, inner, max_size=2),
    max_leaves=3,
)
# A splice at a position, or another value for the field found there.
damage = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 20), awkward, st.none() | st.tuples(values)), max_size=3
)
SOURCES = [
    "specwright",
    "specwright-findings",
    "afc",
    "rsid",
    "claude-dash",
    "claude-reflect",
    "dot-learnings",
]
KINDS = ["pattern", "misconception", "command-correction", "q-and-a", "insight"]


def damaged(text, changes):
    for where, length, pieces, value in changes:
        at = int(where * len(text))
        if value and (field := re.compile(r': ?(".*?"|\[|\d+|\|)').search(text, at)):
            text = text[: field.start(1)] + json.dumps(value[0]) + text[field.end(1) :]
        else:
            text = text[:at] + pieces + text[at + length :]
    return text


@pytest.fixture
def project(tmp_path, home):
    root = (tmp_path / "corner-shop").resolve()
    for name in ("specwright", "afc", "rsid", "claude-dash", "claude-reflect"):
        lay_out(name, root, home)
    for queue in home.rglob("learnings-queue.json"):
        put(queue, queue.read_text().replace("ledger-tools", "corner-shop"))
    finding = {"category": "build", "description": "Slow", "proposedRule": "Cache it", "disposition": "open"}
    put(root / ".specwright/learnings/w.json", json.dumps({"workId": "w", "findings": [finding] * 2}))
    entry = (
        "## [ERR-20260301-001] x\n**Logged**: 2026-03-01\n**Status**: new\n### Summary\nText\n### Metadata\n"
    )
    put(root / ".learnings/ERRORS.md", f"{entry}- Recurrence-Count: 2\n" * 2)
    memory = root / "instructions/improvements/memory.yaml"
    put(memory, re.sub(r'(?s)      - type: "pattern".*(?=  - id)', "", memory.read_text()))
    return root


@pytest.mark.parametrize("name", SOURCES)
def test_damaged_files_are_read_or_refused_and_never_block_a_decision(project, name):
    source = all_sources()[name]
    originals = {path: path.read_text() for path in source.find(Project(project))}
    evidence = read(name, project).observations

    @settings(max_examples=EXAMPLES)
    @given(st.sampled_from(sorted(originals)), damage, st.sampled_from([Verdict.APPROVED, Verdict.RESET]))
    def check(victim, changes, verdict):
        (project / "instructions/improvements/memory-archive.yaml").unlink(missing_ok=True)
        for path, text in originals.items():
            put(path, damaged(text, changes) if path == victim else text)
        with suppress(EngrainError):
            read(name, project)
        if source.settle:
            settle(name, project, verdict, evidence[::2])

    check()


@pytest.mark.parametrize(
    ("target", "kind"), [("specwright", ""), ("afc", ""), *(("skill", kind) for kind in KINDS)]
)
def test_a_rule_stays_text_and_comes_out_by_itself(project, target, kind):
    place = {"place": "task-pull-request" if kind == "q-and-a" else "coding-patterns"}
    seen = Observation(Type.ERROR, category=kind)
    (first,) = add(target, project, rule("The first rule.", "r0"), [seen], **place)
    put(first.path, before := first.after.decode() + ("" if kind == "q-and-a" else "\nA note by hand.\n"))
    usual = len(
        sections(split_lines(add(target, project, rule("Plain."), [seen], **place)[0].after.decode()))
    )

    @settings(max_examples=EXAMPLES // 2)
    @given(awkward.filter(lambda text: without_controls(text).strip()), st.booleans())
    @example("x\n```\n## Heading\n<!-- /afc:learned -->\n<!-- engrain rule r0 -->\n\\| y", False)
    @example("**Key Insight:** x\n```\n### y", True)
    def check(text, by_model):
        put(first.path, before)
        lesson = rule(text, title=text)
        evidence = [Observation(Type.ERROR, text, text, text, text, text, category=kind)]
        filled = dict.fromkeys(("problem", "why", "mistake", "question", "error", "command", "context"), text)
        parts = {target: filled | {"examples": [text], "steps": [f"{text}."]}} if by_model else {}
        (edit,) = add(target, project, lesson, evidence, parts=parts, **place)
        lines = split_lines(edit.after.decode())
        assert len(sections(lines)) == usual
        assert {len(cells(line)) for line in lines if kind == "q-and-a" and line.startswith("|")} <= {2}
        ours = {one.id: one.text for one in known(target, project) if one.id}
        assert ours == {"r0": "The first rule.", "r1": one_line(without_controls(text))}
        change(target, project, lesson, None)
        assert first.path.read_text() == before

    check()


@pytest.mark.parametrize("target", ["specwright", "afc", "skill"])
def test_a_rule_edited_by_hand_is_read_as_it_now_stands(project, target):
    (edit,) = add(target, project, rule("Use the clock port."))
    put(edit.path, edit.after.decode().replace("the clock port.", "the timer\n  port."))
    assert [one.text for one in known(target, project) if one.id] == ["Use the timer port."]


def test_any_note_survives_the_move_to_the_archive(repo):
    folder = repo / "instructions/improvements"

    @settings(max_examples=EXAMPLES)
    @given(awkward)
    def check(detail):
        (folder / "memory-archive.yaml").unlink(missing_ok=True)
        put(folder / "memory.yaml", f"memories:\n- summary: Text\n  detail: {json.dumps(detail)}\n")
        archive, _ = settle("rsid", repo, Verdict.APPROVED, read("rsid", repo).observations, title=detail)
        (record,) = YAML(typ="safe").load(archive.after)["archived"]
        assert record["pattern_name"] == record["memories"][0]["detail"] == detail

    check()
