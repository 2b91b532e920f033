"""Putting a question to the configured model, within the day's caps. Hold no lock while you do."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from engrain.core import clock
from engrain.core.model import Project
from engrain.core.settings import AssistSettings, Settings
from engrain.core.text import digest
from engrain.db import answers
from engrain.db.engine import Database
from engrain.worker.model import ledger, providers
from engrain.worker.model.calls import ModelError, Request, TooLongError, estimated_tokens
from engrain.worker.model.questions import A, Answers, Item, ItemA, Question, quoted
from engrain.worker.scrub import safe_json

# Models read long requests less closely, whatever their context holds.
_LARGEST_REQUEST_TOKENS = 22_000
_LONGEST_REPLY_TOKENS = 16_000
_SMALLEST_ROOM_TOKENS = 300
_MOST_HALVINGS = 3
_REST_AFTER_TIMEOUT = timedelta(minutes=15)


@dataclass(frozen=True)
class Model:
    db: Database
    settings: AssistSettings

    @property
    def label(self) -> str:
        return providers.model_label(self.settings)

    def room(self, question: Question[A]) -> int:
        """How many tokens of material one request may hold. It halves after one that was too much."""
        # Code and paths take more tokens than the estimate says, so half of the context is kept free.
        limits = (self.settings.context // 2, self.settings.daily_tokens // 2, _LARGEST_REQUEST_TOKENS)
        whole = min(limits) - estimated_tokens(question.prompt(""))
        return max(whole >> self._halvings, _SMALLEST_ROOM_TOKENS)

    def ask(self, question: Question[A], material: str) -> A:
        """One call, or ModelError. After TooLongError, `room` is smaller: fill it and ask again."""
        prompt, settings = question.prompt(material), self.settings
        estimate = estimated_tokens(prompt)
        if error := providers.obstacle(settings) or ledger.resting(self.db, settings, clock.now()):
            raise error
        ledger.spend(self.db, settings, clock.now(), estimate)
        try:
            reply_tokens = min(settings.context // 3, _LONGEST_REPLY_TOKENS)
            reply = providers.send(settings, Request(prompt, question.schema(), reply_tokens))
            used = reply.tokens or estimate + estimated_tokens(reply.text)
            ledger.add_tokens(self.db, clock.now(), used - estimate)
            answer = question.read(reply.text)
        except (ModelError, TimeoutError) as error:
            raise self._failed(error) from None
        ledger.note_failure(self.db, settings, clock.now(), None)
        return answer

    def ask_each(self, question: Question[Answers[ItemA]], items: Sequence[Item], *, most: int = 40) -> None:
        """Ask about every item that has no answer in the cache, up to `most` a call. See `answers`."""
        unasked = {self.key(question, item): item for item in items}
        for key in self._cached(unasked):
            del unasked[key]
        while unasked:
            lines = [quoted({"item": n, **item}) for n, item in enumerate(list(unasked.values())[:most])]
            batch = fitting(lines, self.room(question))
            try:
                given = {one.item: one for one in self.ask(question, "\n".join(batch)).answers}
            except TooLongError:
                most = max(len(batch) // 2, 1)
                continue
            # An item that the model passed over is cached too, or it would be sent again on every run.
            new = {
                key: safe_json(given[n].model_dump()) if n in given else None
                for n, key in enumerate(list(unasked)[: len(batch)])
            }
            with self.db.write() as connection:
                answers.keep(connection, new)
            unasked = {key: item for key, item in unasked.items() if key not in new}

    def answers(self, question: Question[Answers[ItemA]], items: Sequence[Item]) -> list[ItemA | None]:
        """What the cache holds for each item. It makes no call."""
        keys = [self.key(question, item) for item in items]
        cached = self._cached(keys)
        found = iter(
            question.answer.model_validate({"answers": [cached[k] for k in keys if cached.get(k)]}).answers
        )
        return [next(found) if cached.get(key) else None for key in keys]

    def key(self, question: Question[A], item: Item) -> str:
        """Where the cache holds this model's answer about an item."""
        settings = self.settings
        return digest(
            json.dumps([settings.provider, settings.url, settings.model, question.prompt(""), item])
        )

    @property
    def _halvings(self) -> int:
        return ledger.halvings(self.db, self.settings, clock.now())

    def _cached(self, keys: Iterable[str]) -> dict[str, Item | None]:
        with self.db.read() as connection:
            return answers.find(connection, keys)

    def _failed(self, error: ModelError | TimeoutError) -> ModelError:
        if isinstance(error, TooLongError | TimeoutError) and self._halvings < _MOST_HALVINGS:
            ledger.halve(self.db, self.settings, clock.now())
        elif isinstance(error, TooLongError):
            error = ModelError(error.cause, error.fix)
        if isinstance(error, TimeoutError):
            error = ModelError(
                f"The model did not answer within {self.settings.timeout_seconds} seconds.",
                "Raise assist.timeout_seconds, or choose a faster assist.model.",
                rest=_REST_AFTER_TIMEOUT,
            )
        ledger.note_failure(self.db, self.settings, clock.now(), error)
        return error


def model_for(db: Database, project: Project, settings: Settings) -> Model | None:
    """The model that may be shown this project's excerpts and rules. A dry run has none."""
    return Model(db, settings.assist) if project.may_be_shown_to(settings.assist) and db.path else None


def fitting(lines: Sequence[str], room: int) -> list[str]:
    """As many of the first lines as fit `room` tokens, and at least one."""
    for count, line in enumerate(lines):
        room -= estimated_tokens(line)
        if room < 0:
            return list(lines[: max(count, 1)])
    return list(lines)
