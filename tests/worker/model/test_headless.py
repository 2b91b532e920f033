"""Stand-ins for the agents' CLIs. The system tests run the real ones."""

import json
import os
import shlex

import pytest

from engrain.worker.model.calls import ModelError, TooLongError
from support.assist import COUNT, model_with, spent

ANSWER = '{"count": 3}'
CLAUDE_USAGE = {"input_tokens": 4, "cache_read_input_tokens": 6, "output_tokens": 5}
COPILOT_USAGE = {"modelMetrics": {"small": {"usage": {"inputTokens": 10, "outputTokens": 5}}}}


def printing(*events):
    return "printf '%s\\n' " + shlex.join(["A notice.", *map(json.dumps, events)])


def claude(**result):
    return printing({"type": "result", "is_error": False, "usage": CLAUDE_USAGE, **result})


ANSWERING = {
    "claude": claude(structured_output={"count": 3}),
    "codex": printing(
        {"type": "item.completed", "item": {"type": "error", "message": "Only a warning."}},
        {"type": "item.completed", "item": {"type": "agent_message", "text": ANSWER}},
        {"type": "turn.completed", "usage": {"input_tokens": 10, "output_tokens": 5}},
    ),
    "gemini": printing({"response": ANSWER, "stats": {"models": {"flash": {"tokens": {"total": 15}}}}}),
    "copilot": printing({"type": "assistant.message", "data": {"content": ANSWER}})
    + f"; echo '{json.dumps(COPILOT_USAGE)}' >$TMPDIR/usage.json; cp -r $COPILOT_HOME ~/seen",
    "opencode": printing(
        {"type": "text", "part": {"text": ANSWER}},
        {"type": "step_finish", "part": {"reason": "stop", "tokens": {"input": 10, "output": 5}}},
    ),
}


@pytest.fixture
def agent(tmp_path):
    """Makes a model of a shell script. It leaves its arguments and its prompt in the home folder."""
    folder = tmp_path / "bin"
    folder.mkdir()
    os.environ["PATH"] = str(folder)

    def make(name, script, **settings):
        start = '#!/bin/sh\nPATH=/usr/bin:/bin\nprintf "%s\\n" "$@" >~/arguments; cat >~/prompt\n'
        (folder / name).write_text(start + script)
        (folder / name).chmod(0o755)
        return model_with(provider=name, **settings)

    return make


@pytest.mark.parametrize("name", ANSWERING)
def test_the_answer_and_the_usage_are_read_and_no_mention_is_live(agent, home, name):
    model = agent(name, ANSWERING[name], model="small")
    assert model.ask(COUNT, "See @notes.txt, $skill and <b> \ud800").count == 3
    assert spent(model) == (1, 15)
    mark, _, rest = (home / "prompt").read_text().partition("\n")
    assert (mark, set(rest) & set("@$<")) == ("<engrain-assist>", set())
    assert "--model=small" in (home / "arguments").read_text().split("\n")


def test_copilot_gets_its_sign_in_and_its_model_but_no_hook_or_plugin(agent, home):
    (home / ".copilot").mkdir()
    (home / ".copilot/config.json").write_text(
        '// Managed.\n{"lastLoggedInUser": "me", "installedPlugins": [1]}'
    )
    (home / ".copilot/settings.json").write_text('{"model": "small", "hooks": {}}')
    agent("copilot", ANSWERING["copilot"]).ask(COUNT, "")
    assert {path.name: json.loads(path.read_text()) for path in (home / "seen").iterdir()} == {
        "config.json": {"lastLoggedInUser": "me", "disableAllHooks": True},
        "settings.json": {"model": "small", "disableAllHooks": True},
    }


def test_codex_must_know_only_the_switches_for_hooks_and_the_shell(agent, home):
    agent("codex", ANSWERING["codex"]).ask(COUNT, "")
    arguments = (home / "arguments").read_text().split("\n")
    assert [a for a in arguments if a.startswith("--disable")] == ["--disable=hooks", "--disable=shell_tool"]
    assert "--config=features.view_image=false" in arguments


@pytest.mark.parametrize(
    ("name", "script", "said", "rests"),
    [
        ("claude", "echo 'Not logged in' >&2; exit 1", "Not logged in", False),
        ("claude", "exit 0", "no output", False),
        ("claude", claude(result="I would rather chat."), "schema", False),
        ("claude", claude(is_error=True, result="Come back at 5", api_error_status=429), "at 5", True),
        ("codex", "printf 'error: unexpected --json\\n\\nTry --help' >&2; exit 2", "unexpected", False),
        ("codex", printing({"type": "turn.failed", "error": {"message": "A usage limit"}}), "limit", True),
        ("gemini", printing({"error": {"message": "Denied", "code": 403}}) + " >&2", "API key or", False),
        ("gemini", printing({"response": None}), "schema", False),
    ],
)
def test_an_agent_that_cannot_answer_is_reported(agent, name, script, said, rests):
    with pytest.raises(ModelError, match=said) as caught:
        agent(name, script).ask(COUNT, "")
    assert bool(caught.value.rest) == rests


def test_an_overflow_is_too_long(agent):
    with pytest.raises(TooLongError):
        agent("claude", claude(is_error=True, result="Prompt is too long")).ask(COUNT, "")


def test_an_agent_that_cannot_be_started_is_reported(agent, tmp_path, home):
    with pytest.raises(ModelError, match="not on PATH"):
        model_with(provider="codex").ask(COUNT, "")
    model = agent("codex", "")
    (tmp_path / "bin/codex").write_text("#!/no/such/node\n")
    with pytest.raises(ModelError, match="cannot be run"):
        model.ask(COUNT, "")
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text("[broken")
    with pytest.raises(ModelError, match=r"config\.toml"):
        model.ask(COUNT, "")


def test_gemini_keeps_no_copy_of_a_prompt_even_when_it_hangs(agent, home, tmp_path):
    for name, root in (("ours", tmp_path.resolve() / "state/assist"), ("theirs", tmp_path / "shop")):
        (home / ".gemini/tmp" / name / "chats").mkdir(parents=True)
        (home / ".gemini/tmp" / name / ".project_root").write_text(str(root))
        (home / ".gemini/tmp" / name / "chats/session-1.jsonl").write_text("{}")
    with pytest.raises(ModelError, match="did not answer"):
        agent("gemini", "exec tail -f /dev/null", timeout_seconds=1).ask(COUNT, "")
    assert list(home.rglob("session-*")) == [home / ".gemini/tmp/theirs/chats/session-1.jsonl"]
