"""Asking a model, once for each rule, which words and tasks should bring it up."""

from engrain.core.model import Project
from engrain.core.text import digest
from engrain.db import recall_updates as updates
from engrain.db.recall_index import EVERY_PROJECT, driver_of
from engrain.worker.delivery.prepare import prepare_recall
from engrain.worker.model.asking import Model
from engrain.worker.model.questions import Answers, ItemAnswer, Question, excerpt
from engrain.worker.rulebook import current_rules

_LONGEST_RULE = 600
_RULES_A_CALL = 30
_MOST_CUES, _LONGEST_CUE = 40, 60


class _Cues(ItemAnswer):
    words: list[str]
    tasks: list[str]


_QUESTION = Question(
    """
Each item is a rule for a coding agent. It is shown to the agent only when a developer's request calls for it,
and that is decided by matching words. Such a request seldom uses the rule's own words: it names a piece of
work, or a symptom, in the course of which the agent might break the rule. For each item, picture many such
requests, and give what they would say.

- words: up to 12 single words, each of which alone shows that the rule applies: names of tools, libraries,
  commands and files, jargon, and concrete instances of what the rule covers. Leave out any word that has
  another common meaning or turns up in all kinds of programming work.
- tasks: up to 20 pairs of plain words, such as a verb and its object, that together show that the rule
  applies. A pair matches when a request holds both words, in any order and any inflection. Use the short,
  everyday words that people type, and vary them. Add a third word only if two would be too broad.

A rule that is shown needlessly is worse than one that is missed. Write in the rule's language.
""",
    Answers[_Cues],
)


def prepare_triggers(model: Model, project: Project) -> None:
    """Index the model's cues for each rule that has none, or raise ModelError. Hold no lock."""
    rules = current_rules(model.db, project)
    owners = {
        project.id: sorted({rule.text for rule in rules if rule.project_id}),
        EVERY_PROJECT: sorted({rule.text for rule in rules if not rule.project_id}),
    }
    for owner, texts in owners.items():
        with model.db.read() as connection:
            known = updates.cues(driver_of(connection), owner)
        items = {digest(t): {"rule": excerpt(t, _LONGEST_RULE)} for t in texts if digest(t) not in known}
        if not items:
            continue
        try:
            model.ask_each(_QUESTION, list(items.values()), most=_RULES_A_CALL)
        finally:  # What was answered before a failure is of use already.
            given = zip(items, model.answers(_QUESTION, list(items.values())), strict=True)
            known |= {key: _kept(answer) for key, answer in given if answer}
            current = {key: known[key] for key in map(digest, texts) if key in known}
            with model.db.write() as connection:
                updates.set_cues(driver_of(connection), owner, current)
            prepare_recall(model.db, project)


def _kept(answer: _Cues) -> list[str]:
    return [cue for cue in (*answer.words, *answer.tasks) if len(cue) <= _LONGEST_CUE][:_MOST_CUES]
