"""A model switched on, and scripted answers to its questions."""

import json
import re
from contextlib import contextmanager
from dataclasses import astuple
from pathlib import Path

from engrain.core import clock, paths
from engrain.core.settings import load_settings
from engrain.db.engine import open_database
from engrain.worker.model import ledger
from engrain.worker.model.asking import Model
from engrain.worker.model.questions import Answer, Question
from support.model_server import ModelServer


class Count(Answer):
    count: int


COUNT = Question("Count the birds.", Count)


def configure(**settings):
    path = Path(paths.config_file())
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.write_text(
        "[assist]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    )


@contextmanager
def scripted_model(**settings):
    """An endpoint that the settings name, and that finds nothing until it is given another `answer`."""
    with ModelServer() as server:
        server.answer = answering_lessons({})
        server.configure = lambda **more: configure(
            **{"provider": "openai", "url": f"{server.url}/v1", "context_tokens": 128_000} | settings | more
        )
        server.configure()
        yield server


def model_with(**settings):
    configure(**settings)
    return Model(open_database(), load_settings().assist)


def spent(model):
    """Today's calls and tokens."""
    return astuple(ledger.spent_today(model.db, clock.now()))


def items(request):
    return [json.loads(line) for line in request.text.split("\n") if line.startswith('{"item": ')]


def answering_each(fields):
    """Answers a question about items. `fields` is a function from an item to its answer."""
    return lambda request: json.dumps(
        {"answers": [{"item": item["item"]} | fields(item) for item in items(request)]}
    )


def lines_of(request):
    """The numbered lines of a digest or a queue, by number."""
    return {int(n): json.loads(line) for n, line in re.findall(r"(?m)^(\d+) (\{.*\})$", request.text)}


def known_in(request):
    """The known lessons, by their wording."""
    return {json.loads(text): name for name, text in re.findall(r'(?m)^(K\d+) (".*")$', request.text)}


def lesson(rule, lines, **fields):
    usual = {"known": None, "title": rule and rule[:40], "personal": False, "file_types": []}
    return usual | {"rule": rule, "lines": list(lines), "lasting": [], "reverses": []} | fields


def answering_lessons(rules, **fields):
    """Finds each rule, given as {a word: the rule}, in the lines that hold its word. Finds nothing else."""

    def answer(request):
        found, known = [], known_in(request)
        for word, rule in rules.items():
            if lines := [n for n, line in lines_of(request).items() if word in json.dumps(line)]:
                found.append(lesson(None if rule in known else rule, lines, known=known.get(rule), **fields))
        return json.dumps({"lessons": found, "nothing": [], "pairs": [], "answers": []})

    return answer
