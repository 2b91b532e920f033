"""Whether a model's wording may be shown as a draft."""

import re
from collections.abc import Sequence

from engrain.core import guard
from engrain.core.model import KnownRule, Observation, Relation, Type
from engrain.core.redact import is_redacted
from engrain.core.text import one_line
from engrain.worker.consolidate.compare import RuleIndex
from engrain.worker.consolidate.words import stem, words

_LONGEST_RULE = 400
_LONGEST_TITLE = 100
_CODE = re.compile(r"`([^`]++)`")
_ADDRESS = re.compile(r"(?:\b[a-z]{2,10}://|\bwww\.)[^\s`]++", re.I)
_NAME = re.compile(r"[\w./-]++")
_PLACEHOLDER = re.compile(r"<[\w -]{1,30}>")
_MARKUP = re.compile(r"^[#>|-]|<[A-Za-z/!]|\]\(|(?:^|\s)@\S")
_FILLERS = frozenset(("the", "and", "for", "not", "use", "with", "when", "alway", "never", "instead"))
# Counted in UTF-8, this is about seven English words or ten Chinese characters.
_LONGEST_QUOTE = 30
_SHORTEST_QUOTE = 16


def is_sensitive(observation: Observation) -> bool:
    said = (observation.text, observation.resolution)
    return guard.bypasses(observation.resolution) or any(guard.concerns(text) for text in said if text)


def subject_of(text: str) -> frozenset[str]:
    """The stems of its words, leaving out the shortest, which any two texts share."""
    return frozenset(stem(word) for word in words(text) if len(word.encode()) > 2) - _FILLERS


def is_fit(title: str, rule: str, evidence: Sequence[Observation], offline: str | None) -> bool:
    if not (0 < len(title) <= _LONGEST_TITLE and 0 < len(rule) <= _LONGEST_RULE):
        return False
    observed = " ".join(f"{o.text} {o.command} {o.error} {o.resolution}" for o in evidence)
    prompts = {o.text for o in evidence if o.voice.is_prompt or o.type is Type.CORRECTION}
    return (
        all(is_harmless(text) and not invents(text, observed) for text in (title, rule))
        and not any(_quotes(text, prompt) for text in (title, rule) for prompt in prompts)
        and bool(subject_of(rule) & subject_of(observed))
        and not _echoes(rule, evidence)
        and not (offline and (_drops_names(rule, offline) or _reverses(rule, offline)))
    )


def is_harmless(text: str) -> bool:
    return not (
        is_redacted(text)
        or guard.concerns(text)
        or any(map(guard.bypasses, _CODE.findall(text)))
        or _MARKUP.search(_CODE.sub("code", text))
    )


def invents(text: str, observed: str) -> bool:
    """Whether it holds an address, or a name set as code, that no observation does."""
    code = _PLACEHOLDER.sub(" ", " ".join(_CODE.findall(text)))
    named = (*_NAME.findall(code), *_ADDRESS.findall(text))
    known = observed.casefold()
    return any(name.rstrip(".,;)").casefold() not in known for name in named)


def _quotes(text: str, prompt: str) -> bool:
    """Whether it copies the prompt, or a long stretch of it. Commands may be quoted as code."""
    set_as_code = {one_line(code) for code in _CODE.findall(prompt)}
    prose = _CODE.sub(lambda code: "0" if code[1] in set_as_code or code[1].count(" ") < 4 else code[1], text)
    said, written = _letters(prompt), _letters(prose)
    if len(said) >= _SHORTEST_QUOTE and said in _letters(text):
        return True
    return any(written[n : n + _LONGEST_QUOTE] in said for n in range(len(written) - _LONGEST_QUOTE + 1))


def _echoes(rule: str, evidence: Sequence[Observation]) -> bool:
    """A weak model hands back a piece of an example, such as the command that failed."""
    written = _letters(rule)
    return any(
        written in _letters(part) for o in evidence for part in (o.text, o.command, o.error, o.resolution)
    )


def _drops_names(rule: str, offline: str) -> bool:
    """Whether it names none of the commands that the offline rule does."""
    names = _CODE.findall(offline)
    return bool(names) and not any(name in rule for name in names)


def _letters(text: str) -> bytes:
    return "".join(filter(str.isalnum, text.casefold())).encode()


def _reverses(rule: str, offline: str) -> bool:
    return any(match.relation is Relation.CONFLICT for match in RuleIndex([KnownRule(offline)]).matches(rule))
