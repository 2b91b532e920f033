"""A hooks file that is engrain's alone, for an agent that loads every file in a folder."""

import json
import re
from contextlib import suppress
from dataclasses import replace

from engrain.core.files import read_text
from engrain.worker.agents.catalog import Agent
from engrain.worker.agents.entries import Hook, hook_command, own_call

_STRING = re.compile(r'"(?>[^"\\\n]|\\.)*+"')


def content(agent: Agent) -> bytes:
    assert agent.hooks_text
    return agent.hooks_text(hook_command(agent), agent.events).encode()


def is_ours(data: bytes) -> bool:
    """Also if it is damaged. Someone else's file of that name is backed up like any settings."""
    return b"engrain-hook" in data


def hooks(agent: Agent) -> list[Hook]:
    """One for each event that the file names, if it holds our command."""
    text = _text(agent)
    call = own_call(_command_in(text))
    events = replace(agent, gated=True).events
    return [Hook(event, 0, 0, *call) for event in events if call and f'"{event}"' in text]


def is_whole(agent: Agent) -> bool:
    """Whether this version would write it so, whatever the command and whether or not there is a gate."""
    assert agent.hooks_text
    text = _text(agent)
    versions = (replace(agent, gated=gated).events for gated in (False, True))
    return any(text == agent.hooks_text(_command_in(text), events) for events in versions)


def _text(agent: Agent) -> str:
    return (agent.hooks_file and read_text(agent.hooks_file)) or ""


def _command_in(text: str) -> str:
    for written in _STRING.findall(text):
        with suppress(ValueError):
            if own_call(command := json.loads(written)):
                return str(command)
    return ""
