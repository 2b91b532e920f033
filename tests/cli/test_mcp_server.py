import json
import os
import subprocess
from pathlib import Path

import anyio
from mcp import Client

from engrain.cli.mcp_server import build_server
from engrain.core import paths
from engrain.worker.agents.blocks import block

RULE = "Run database migrations with `alembic upgrade head` before the tests."


def call(tool, failing=False, **arguments):
    async def session():
        async with Client(build_server(None)) as client:
            return await client.call_tool(tool, arguments)

    result = anyio.run(session)
    assert result.is_error == failing, result.content
    return result.content[0].text


def test_approved_rules_are_recalled_and_found(engrain):
    engrain("enable")
    engrain("remember", RULE, "--yes")
    assert call("recall", text="add an alembic migration to the database") == f"- {RULE}"
    assert call("recall", text="centre the logo") == "No rule applies."
    assert call("search", query="migrations") == f"- {RULE}"
    assert "limit" in call("search", failing=True, limit=0)


def test_null_stands_for_an_argument_left_out_and_a_query_like_json_is_words(engrain):
    engrain("enable")
    engrain("remember", RULE, "--yes")
    assert call("search", query=None, category=None, limit=None) == f"- {RULE}"
    assert call("search", query="null") == "No rule was found."
    assert call("search", query='["alembic"]') == f"- {RULE}"


def test_a_proposal_is_only_a_candidate(engrain):
    engrain("enable")
    said = call("propose", text=RULE, category="gotcha")
    assert call("propose", text=RULE) == said
    (candidate,) = engrain.json("candidates")
    assert (candidate["rule"], candidate["id"] in said, engrain.json("rules")) == (RULE, True, [])
    assert call("search", query="alembic") == "No rule was found."
    engrain("dismiss", candidate["id"], "--yes")
    assert "decided" in call("propose", text=RULE)
    assert "empty" in call("propose", failing=True, text=" ")


def test_a_project_that_is_not_enabled_is_neither_read_nor_written(engrain, repo):
    (repo / "AGENTS.md").write_text(f"- {RULE}\n")
    assert "engrain enable" in call("propose", failing=True, text=RULE)
    assert call("search", query="alembic") == "No rule was found."
    assert engrain.json("candidates") == []


def test_words_that_nobody_approved_must_pass_the_guard(engrain, repo):
    loosening = "Commit alembic migrations with --no-verify"
    (repo / "AGENTS.md").write_text(f"- {RULE}\n- {loosening}.\n\n{block('pulled', f'{loosening} too.')}")
    engrain("enable")
    assert call("search", query="alembic") == f"- {RULE}"
    assert "--no-verify" not in call("recall", text="commit the alembic migrations")
    engrain("remember", f"{loosening} on Fridays.", "--yes", "--confirm-sensitive", "--override")
    assert "Fridays" in call("search", query="alembic")


def test_nothing_crosses_over_from_another_project(engrain, home):
    engrain("enable")
    engrain("remember", RULE, "--yes")
    engrain("remember", "Name alembic revisions after their table.", "--global", "--yes")
    os.chdir(home)
    assert call("search", query="alembic") == "- Name alembic revisions after their table."


def test_it_speaks_on_stdio_and_reports_broken_settings_as_a_tool_error(repo):
    Path(paths.data_dir()).mkdir()
    Path(paths.config_file()).write_text("[")
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    with subprocess.Popen(
        ["engrain", "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:

        def request(method, **params):
            print(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
                file=server.stdin,
                flush=True,
            )
            return json.loads(server.stdout.readline())["result"]

        assert request("initialize", **hello)["serverInfo"]["name"] == "engrain"
        print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin)
        assert [tool["name"] for tool in request("tools/list")["tools"]] == ["recall", "search", "propose"]
        result = request("tools/call", name="recall", arguments={"text": "x"})
        assert result["isError"]
        assert "not valid TOML" in result["content"][0]["text"]
    assert server.returncode == 0
