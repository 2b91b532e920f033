"""A rule in a person's own words: only where they asked for one, or gave a plain order."""

from collections.abc import Sequence

from engrain.core.agents import AGENTS
from engrain.core.english import code, is_code, sentence, with_code_marked
from engrain.core.model import Observation, Voice
from engrain.core.text import one_line, regex
from engrain.core.words import words
from engrain.worker.compare.clauses import read
from engrain.worker.compare.sides import mirrored
from engrain.worker.consolidate.drafting.wording import Theme, Wording
from engrain.worker.registry import queue_sources
from engrain.worker.sessions.orders import plain_orders, states_a_rule, without_filler

_REMEMBER = r"(?i)^(?:please )?remember(?: that| this:|:) "
_PART = r"(?i)[.;] |\b(?:except|unless)\b"
_CHOICE = r"(?i)^(use [^\s,]++(?: [^\s,]++)?),? (?:and )?not (?!in\b|on\b|for\b)"
_TWO_NAMES = r"(?i)(use )([\w./-]++)( instead of | rather than )([\w./-]++)"
# For a queue that may not be quoted: other words for the same order, the first that applies.
_REWORDINGS = (
    (r" instead of ", " rather than "),
    (r" rather than ", " instead of "),
    (r"(?i)^always ", ""),
    (r"(?i)^never ", "do not "),
    (r"(?i)^prefer (.+?) over ", r"use \1 rather than "),
    (r"(?i)^do not ", "never "),
)


def from_requests(requests: Sequence[Observation], theme: Theme) -> Wording:
    # What was given to `remember` or `import` is the rule itself. What was said in a session may not be.
    given = [one_line(r.text) for r in requests if r.source not in AGENTS or states_a_rule(r.text)]
    if any(request.source in AGENTS and request.text.endswith("…") for request in requests):
        return Wording(None, 0.25, doubts=("Only part of the request was kept, so it needs your wording.",))
    if not given:
        return Wording(None, 0.25, doubts=("The request states no clear rule, so it needs your wording.",))
    # The one with the most parts, since a shorter one would lose an exception or an item.
    text = max(given, key=lambda text: (len(regex(_PART).findall(text)), theme.fit(text)))
    text = regex(_REMEMBER).sub("", text)
    return Wording(sentence(with_code_marked(text)), 0.9)


def from_prompts(prompts: Sequence[Observation], theme: Theme) -> Wording:
    rules = sorted(set(filter(None, map(_rule, prompts))))
    if not rules:
        return Wording(None, 0.25, doubts=("It is not a plain order, so it needs your wording.",))
    # An order that names both sides says more than one that names either.
    best = max(rules, key=lambda rule: theme.fit(rule) + 0.5 * _names_both_sides(rule))
    if any(mirrored(read(best).sides, read(prompt.text).sides) for prompt in prompts):
        return Wording(None, 0.2, doubts=("The examples disagree about which side to use.",))
    return Wording(best, 0.68)


def _rule(prompt: Observation) -> str:
    text = one_line(prompt.text)
    # What someone filed as a correction is meant to last, whether or not it says "always".
    is_filed = prompt.voice is Voice.NOTE and without_filler(text) == text.rstrip(".")
    orders = plain_orders(prompt.text, lasting=is_filed)
    if not all(source.quotable for source in queue_sources() if source.name == prompt.source):
        orders = list(map(_reworded, orders))
        if words(" ".join(map(_spelled_out, orders))) == words(text):
            return ""
    elif regex(_REMEMBER).match(text) and not text.endswith(
        ("…", "?")
    ):  # A request, in another tool's queue.
        orders = list(filter(states_a_rule, [regex(_REMEMBER).sub("", text)]))
    return " ".join(sentence(with_code_marked(_spelled_out(order))) for order in orders)


def _spelled_out(order: str) -> str:
    order = regex(_CHOICE).sub(r"\1 instead of ", order)
    names = regex(_TWO_NAMES).fullmatch(order)
    if names and (is_code(names[2]) or is_code(names[4])):  # If one of the two is code, so is the other.
        return f"{names[1]}{code(names[2])}{names[3]}{code(names[4])}"
    return order


def _reworded(order: str) -> str:
    changed = (regex(pattern).sub(other, order, count=1) for pattern, other in _REWORDINGS)
    return next((wording for wording in changed if wording != order), order)


def _names_both_sides(rule: str) -> bool:
    sides = read(rule).sides
    return bool(sides.wanted and sides.avoided)
