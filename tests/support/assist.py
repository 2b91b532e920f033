"""Model assist switched on, and scripted answers to its three questions."""

import json
from pathlib import Path

from engrain.core import paths

SORT, WORD, JUDGE = "same_as", "rule_type", "relation"  # A field of each question's schema.


def configure(**settings):
    path = Path(paths.config_file())
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.write_text(
        "[assist]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    )


def question(request):
    return next(kind for kind in (SORT, WORD, JUDGE) if f'"{kind}": {{' in request.text)


def items(request):
    return [json.loads(line) for line in request.text.split("\n") if line.startswith('{"item": ')]


def answering(sort=None, word=None, judge=None):
    """Each argument holds the fields of an answer, or is a function from the item to them."""
    usual = {
        SORT: ({"category": "gotcha", "same_as": None}, sort),
        WORD: ({"title": "Run jobs with python3", "rule": None, "rule_type": "workflow"}, word),
        JUDGE: ({"relation": "unrelated"}, judge),
    }

    def answer(request):
        fields, given = usual[question(request)]
        answers = [
            {"item": item["item"]} | fields | (given(item) if callable(given) else given or {})
            for item in items(request)
        ]
        return json.dumps({"answers": answers})

    return answer
