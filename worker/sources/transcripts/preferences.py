"""The lasting preference or correction in what a person typed, if there is one."""

import re
from typing import NamedTuple

from engrain.core.redact import redact
from engrain.core.text import clip


class Preference(NamedTuple):
    text: str  # Redacted, and cut to the sentences with the lesson.
    requested: bool  # The person asked for it to be saved.


def preference_in(typed: str) -> Preference | None:
    if len(typed) > 600:
        return None
    for sentence in re.split(r"(?<=[.!?])\s+|\n", redact(typed)):
        if re.match(r"(?i)(?:always|never|from now on) (?!mind)", sentence):
            return Preference(clip(sentence, 240), False)
    return None
