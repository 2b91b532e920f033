"""Putting a question to the configured model, within the daily cap and never twice."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from engrain.core.errors import EngrainError
from engrain.core.settings import AssistSettings
from engrain.core.text import digest
from engrain.db.engine import Database
from engrain.worker.assist import ledger
from engrain.worker.assist.endpoint import ask_endpoint, missing_key
from engrain.worker.assist.headless import ask_agent, missing_program
from engrain.worker.assist.questions import A, Item, Question, excerpt
from engrain.worker.scrub import safe


def model_label(settings: AssistSettings) -> str:
    unnamed = "the endpoint's model" if settings.provider == "openai" else settings.provider
    return excerpt(settings.model, 60) or unnamed


def obstacle(settings: AssistSettings) -> EngrainError | None:
    """What keeps any call from being made."""
    return missing_key(settings) if settings.provider == "openai" else missing_program(settings)


@dataclass(frozen=True)
class Model:
    db: Database
    settings: AssistSettings
    now: datetime

    @property
    def label(self) -> str:
        return model_label(self.settings)

    def answers(self, question: Question[A], items: Sequence[Item]) -> list[A | None]:
        """The answer to each item, if any: from the cache, or from one call for a batch of the rest."""
        self.ask(question, [items[n] for n in self.unasked(question, items)[: question.batch]])
        known = ledger.answers(self.db)
        stored = (known.get(self._key(question, item)) for item in items)
        return [question.answer.model_validate(answer) if answer else None for answer in stored]

    def unasked(self, question: Question[A], items: Sequence[Item]) -> list[int]:
        known = ledger.answers(self.db)
        return [n for n, item in enumerate(items) if self._key(question, item) not in known]

    def ask(self, question: Question[A], items: Sequence[Item]) -> dict[int, A]:
        """One call. It is not made if there is nothing to ask or the day's calls are spent."""
        if not items:
            return {}
        if error := obstacle(self.settings):
            raise error
        if not ledger.spend_call(self.db, self.settings, self.now):
            return {}
        if self.settings.provider == "openai":
            reply = ask_endpoint(self.settings, question.prompt(items), question.schema(len(items)))
        else:
            reply = ask_agent(self.settings, question.prompt(items))
        answers = question.read(reply, len(items))
        # An item that the model passed over is cached too, or it would be sent again on every run.
        cached = {
            self._key(question, item): _redacted(answers[n].model_dump()) if n in answers else None
            for n, item in enumerate(items)
        }
        ledger.note_answers(self.db, cached)
        return answers

    def _key(self, question: Question[A], item: Item) -> str:
        settings = self.settings
        return digest(json.dumps([settings.provider, settings.url, settings.model, question.task, item]))


def _redacted(answer: Item) -> Item:
    return {name: safe(value[:2000]) if isinstance(value, str) else value for name, value in answer.items()}
