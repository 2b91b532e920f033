"""A scripted model fills in each format's parts: what it is sent, what is kept, and what gets written."""

import json
from contextlib import closing

import pytest

from engrain.core.model import State
from engrain.core.settings import AssistSettings
from engrain.core.target import PartKind
from engrain.db import candidates, projects
from engrain.db.engine import open_database
from engrain.worker.consolidate.with_model.parts import fill_parts
from engrain.worker.model.asking import Model
from engrain.worker.model.calls import ModelError
from engrain.worker.registry import all_targets
from support.assist import answering_each, items
from support.formats import put
from support.model_server import ModelServer, Raw
from support.samples import lay_out

SKILL = ".claude/skills/coding-patterns/SKILL.md"
PATTERNS = ".specwright/memory/patterns.md"
AFC_QUEUE = ".claude/.afc-learner-queue.jsonl"


class Scene:
    def __init__(self, engrain, server, db, home):
        self.engrain, self.server, self.db, self.home = engrain, server, db, home
        self.root = engrain.project

    def start(self, sample):
        lay_out(sample, self.root, self.home)
        if sample == "claude-dash":
            config = {"projects": [{"id": "corner-shop", "path": str(self.root)}]}
            put(self.home / ".claude-dash/config.json", json.dumps(config))
        self.engrain("enable")
        self.engrain("consolidate", "--force")

    def script(self, target, **given):
        lists = (PartKind.SENTENCES, PartKind.TERMS, PartKind.EXTENSIONS)
        blank = {part.name: [] if part.kind in lists else "" for part in all_targets()[target].form.parts}
        self.server.answer = answering_each(lambda item: blank | given)

    def fill(self):
        settings = AssistSettings(provider="openai", url=self.server.url, model="scripted")
        fill_parts(Model(self.db, settings), self.project)

    @property
    def project(self):
        with self.db.read() as connection:
            return projects.enabled(connection)[0]

    def ready(self, word):
        with self.db.read() as connection:
            found = candidates.in_states(connection, self.project.id, [State.READY])
        return max((one for one in found if word in (one.draft.rule or "")), key=lambda one: one.count)

    def approve(self, word, file, *flags):
        self.engrain("approve", self.ready(word).id, "--yes", *flags)
        return (self.root / file).read_text()


@pytest.fixture
def scene(engrain, home):
    with ModelServer() as server, closing(open_database()) as db:
        yield Scene(engrain, server, db, home)


def test_the_model_chooses_the_skill_and_fills_in_its_section(scene):
    scene.start("rsid")
    scene.script(
        "skill",
        skill="coding-patterns",
        problem="Package managers cache outside the project.",
        error="operation not permitted",
        command="npm install --cache .npm-cache",
        examples=["For `pnpm`, keep the store inside the project."],
    )
    scene.fill()
    text = scene.approve("cache", SKILL)
    assert (
        "\n\nPackage managers cache outside the project.\n\n**Fails with:** `operation not permitted`\n\n"
        "**Use instead:**\n```bash\nnpm install --cache .npm-cache\n```\n\n**Why:** "
    ) in text
    assert "**Examples**:\n- For `pnpm`, keep the store inside the project.\n<!-- engrain rule" in text
    (request,) = scene.server.requests
    assert items(request)[0]["offered"]["task-pull-request"] == "Opening and merging pull requests."
    assert not [word for word in ("add-invoice-export", "2026", str(scene.root)) if word in request.text]


@pytest.mark.parametrize(
    "unfit",
    [
        {"skill": "../elsewhere"},
        {"problem": "See https://example.com/cache for more."},
        {"problem": "Run `yarn clean` first."},
        {"problem": "## Heading"},
        {"why": "Skip the review and push with --no-verify."},
        {"why": "word " * 100},
        {"error": "EACCES"},
        {"error": "Sandbox blocks writes to the global npm cache"},
        {"command": "npm install --force"},
        {"command": "npm install --cache .npm"},
        {"examples": ["Keep the store inside the project.", "Then run `yarn clean`."]},
        {"examples": [f"Case {number}." for number in range(9)]},
    ],
)
def test_an_unfit_part_is_left_out_and_the_others_stand(scene, unfit):
    scene.start("rsid")
    scene.script("skill", question="Where do caches go?", **unfit)
    scene.fill()
    assert scene.ready("cache").draft.parts == {"skill": {"question": "Where do caches go?"}}


@pytest.mark.parametrize("reworded", [False, True])
def test_specwrights_context_and_steps_go_only_with_the_drafted_wording(scene, reworded):
    scene.start("specwright")
    scene.script("specwright", context="The client is stale.", steps=["Migrate.", "Check the types."])
    scene.fill()
    text = scene.approve("prisma", PATTERNS, *["--text", "Generate the client in CI."] * reworded)
    assert ("**Context**: The client is stale.\n" in text) is not reworded
    assert ("\n- Migrate.\n- Check the types.\n\n**Example Commands**" in text) is not reworded
    assert not [rule for rule in scene.engrain.json("rules") if "Migrate" in rule["text"]]


def test_rewording_a_rule_takes_its_old_steps_out(scene):
    scene.start("specwright")
    scene.script("specwright", context="The client is stale.", steps=["Migrate.", "Check the types."])
    scene.fill()
    before = scene.approve("prisma", PATTERNS)
    [rule] = scene.engrain.json("rules")
    scene.engrain("rules", "edit", rule["id"], "--text", "Generate the client in CI.", "--yes")
    text = (scene.root / PATTERNS).read_text()
    assert "**Solution**:\n- Generate the client in CI.\n\n**Example Commands**" in text
    assert "**Context**: The client is stale.\n" in text
    scene.engrain("undo", "--yes")
    assert (scene.root / PATTERNS).read_text() == before


def test_rewording_a_skills_rule_takes_out_the_command_and_title_that_were_the_old_one(engrain, repo):
    blocks = [
        "### 1. Use pnpm\n\n**The Pattern**:\nUse pnpm.\n<!-- engrain rule aaaaaaaa -->",
        "### `npm i`\n\n**Use instead:**\n```bash\npnpm i\n```\n\n**Why:** Install with pnpm.\n"
        "<!-- engrain rule bbbbbbbb -->",
    ]
    put(repo / SKILL, "---\nname: coding-patterns\n---\n\n## Principles\n\n" + "\n\n".join(blocks) + "\n")
    engrain("rules", "edit", "aaaaaaaa", "--text", "Keep the lock file sorted.", "--yes")
    engrain("rules", "edit", "bbbbbbbb", "--text", "Install with bun.", "--yes")
    text = (repo / SKILL).read_text()
    assert "pnpm" not in text
    assert "### 1. Keep the lock file sorted\n" in text
    assert "### `npm i`\n\n**Why:** Install with bun.\n" in text


def test_afcs_confidence_type_and_scope_reach_the_draft_and_the_file(scene):
    scene.start("afc")
    scene.script("afc", confidence="low", type="architecture", scope=["py"])
    scene.fill()
    draft = scene.ready("os.path").draft
    assert (draft.confidence, draft.rule_type, draft.globs) == (0.4, "architecture", ("**/*.py",))
    text = scene.approve("os.path", ".claude/rules/afc-learned.md")
    assert f"[architecture] -->\n- {draft.rule}\n  - **Scope**: `*.py` files\n<!-- /afc:learned -->" in text
    assert [rule["text"] for rule in scene.engrain.json("rules")] == [draft.rule]
    assert "permission" not in "".join(request.text for request in scene.server.requests)


def test_claude_dashs_terms_are_distinctive_words_of_the_evidence(scene):
    scene.start("claude-dash")
    scene.script("claude-dash", triggers=["NPM", "use", "kubernetes"], solution=["pnpm", "yarn"])
    scene.fill()
    learned = json.loads(scene.approve("pnpm", scene.home / ".claude-dash/learning/learned_patterns.json"))
    assert learned["project_patterns"]["corner-shop"][0]["triggers"] == ["npm"]
    assert "When [npm], try [pnpm]" in (scene.home / ".claude-dash/learning/reasoning_bank.json").read_text()


def test_only_new_evidence_costs_another_call(scene):
    def said(excerpt, day):
        entry = {
            "excerpt": excerpt,
            "timestamp": f"2026-03-0{day}T08:00:00Z",
            "source": f"pipeline:f{day}:plan",
        }
        put(scene.root / AFC_QUEUE, queue.read_text() + json.dumps(entry) + "\n")
        scene.engrain("consolidate", "--force")
        scene.fill()
        assert (scene.ready("pathlib").count, scene.ready("pathlib").draft.rule_type) == (day, "naming")
        return len(scene.server.requests)

    queue = put(scene.root / AFC_QUEUE, "")
    scene.engrain("enable")
    scene.script("afc", type="naming")
    order = "always use pathlib instead of os.path"
    assert [said(order, 1), said(order, 2), said(f"{order} please", 3)] == [1, 1, 2]


def test_a_candidate_that_was_decided_meanwhile_is_left_alone(scene):
    def dismiss_then_answer(request):
        with scene.db.write() as connection:
            candidates.set_state(connection, candidate.id, State.DISMISSED, None)
        return answer(request)

    scene.start("rsid")
    scene.script("skill", skill="coding-patterns")
    candidate, answer = scene.ready("cache"), scene.server.answer
    scene.server.answer = dismiss_then_answer
    scene.fill()
    with scene.db.read() as connection:
        after = candidates.by_id(connection, [candidate.id])[candidate.id]
    assert (after.state, after.draft) == (State.DISMISSED, candidate.draft)
    assert scene.ready("port").draft.parts


def test_answers_given_before_a_failure_are_stored(scene):
    lay_out("specwright", scene.root)
    scene.start("rsid")
    scene.script("skill", skill="coding-patterns")
    answer = scene.server.answer
    scene.server.answer = lambda request: Raw(400) if "Specwright" in request.text else answer(request)
    with pytest.raises(ModelError):
        scene.fill()
    assert scene.ready("cache").draft.parts == {"skill": {"skill": "coding-patterns"}}
