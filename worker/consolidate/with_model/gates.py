"""Asking a model for the gate of each ready lesson that has none on offer."""

from collections.abc import Sequence

from engrain.core.gates import pattern_fault
from engrain.core.model import Candidate, Gate, Observation, Project, State
from engrain.core.redact import is_redacted
from engrain.db import candidates, observations
from engrain.worker.model.asking import Model
from engrain.worker.model.questions import Answers, Item, ItemAnswer, Question, excerpt

_MOST_SHOWN = 3
_LONGEST_RULE, _LONGEST_COMMAND = 600, 120


class _Patterns(ItemAnswer):
    on: str
    unless_ran: str


_QUESTION = Question(
    """
Each item is a rule for a coding agent, some with commands that failed for want of it. A gate stops a shell
command once, just before it runs, and shows the agent the rule. Give a gate only where the text of a command
shows that the rule is about to be broken. Most rules have none: then leave both fields empty.

- on: the command to stop, as a program followed by words that must be among its arguments, in that order.
  `*` stands for any characters within one word. It is no regular expression, and holds no quotes, pipes or
  `&&`. The program is matched exactly as written. It must not match a command that keeps the rule.
- unless_ran: empty, unless the rule is that some check must run first. Then that check, in the same form: the
  gate lets the command through if the check has succeeded since the last edit.

"Use pnpm, not npm" gives on "npm". "Never force-push" gives on "git push --force". "Run `make check` before
committing" gives on "git commit" and unless_ran "make check". "Keep functions short" gives none.
""",
    Answers[_Patterns],
)


def draft_gates(model: Model, project: Project) -> None:
    """Hold no lock. The drafts are offered only once they have been replayed."""
    with model.db.read() as connection:
        ready = candidates.in_states(connection, project.id, [State.READY])
        asked = [c for c in ready if c.draft.rule and not c.draft.sensitive and not c.offered_gate]
        asked.sort(key=lambda candidate: candidate.draft.lesson)
        evidence = observations.evidence(connection, [candidate.id for candidate in asked])
    items = [_item(candidate, evidence[candidate.id]) for candidate in asked]
    model.ask_each(_QUESTION, items)
    answers = model.answers(_QUESTION, items)
    with model.db.write() as connection:
        for candidate, answer in zip(asked, answers, strict=True):
            gate = answer and _vetted(answer, model.label)
            if gate and not (candidate.gate and candidate.gate.model):
                candidates.set_gate(connection, candidate.id, gate)


def _item(candidate: Candidate, evidence: Sequence[Observation]) -> Item:
    """It is the cache's key, so it holds the oldest commands and no count."""
    failed = dict.fromkeys(excerpt(seen.command, _LONGEST_COMMAND) for seen in evidence if seen.command)
    rule = {"rule": excerpt(candidate.draft.lesson, _LONGEST_RULE)}
    return rule | ({"failed": sorted(list(failed)[:_MOST_SHOWN])} if failed else {})


def _vetted(answer: _Patterns, label: str) -> Gate | None:
    on, check = " ".join(answer.on.split()), " ".join(answer.unless_ran.split())
    is_unfit = pattern_fault(on) or (check and pattern_fault(check)) or is_redacted(on + check)
    return None if is_unfit or on == check else Gate(on, check or None, model=label)
