"""A model switched on, and scripted answers to its questions."""

import json
from pathlib import Path

from engrain.core import paths


def configure(**settings):
    path = Path(paths.config_file())
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.write_text(
        "[assist]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    )


def items(request):
    return [json.loads(line) for line in request.text.split("\n") if line.startswith('{"item": ')]


def answering_each(fields):
    """Answers a question about items. `fields` is a function from an item to its answer."""
    return lambda request: json.dumps(
        {"answers": [{"item": item["item"]} | fields(item) for item in items(request)]}
    )
