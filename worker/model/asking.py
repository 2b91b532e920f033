"""Putting a question to the configured model, within the day's caps. Hold no lock while you do."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from engrain.core import clock
from engrain.core.model import Project
from engrain.core.scrub import safe_json
from engrain.core.settings import AssistSettings, Settings
from engrain.core.text import digest
from engrain.db import answers
from engrain.db.engine import Database
from engrain.worker.model import ledger, providers
from engrain.worker.model.calls import ModelError, Request, TooLongError, estimated_tokens
from engrain.worker.model.questions import A, Answers, Item, ItemA, Question, quoted, unfit

# Models read long requests less closely, whatever their context holds.
_LARGEST_REQUEST_TOKENS = 22_000
_LONGEST_REPLY_TOKENS = 16_000
_SMALLEST_ROOM_TOKENS = 300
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
        proven = ledger.rooms(self.db, self.settings, clock.now()).get(digest(question.task), whole)
        return max(min(whole, proven), _SMALLEST_ROOM_TOKENS)

    def ask(self, question: Question[A], material: str) -> A:
        """One call, or ModelError. After TooLongError, `room` is smaller: fill it and ask again."""
        prompt, settings = question.prompt(material), self.settings
        estimate = estimated_tokens(prompt)
        if error := providers.obstacle(settings) or ledger.resting(self.db, settings, clock.now()):
            raise error
        ledger.spend(self.db, settings, clock.now(), estimate)
        try:
            answer = question.read(self._send(prompt, question.schema(), estimate))
        except TimeoutError:
            self._shrink(question, self.room(question) // 2)
            error = ModelError(
                f"The model did not answer within {settings.timeout_seconds} seconds.",
                "Raise assist.timeout_seconds, or choose a faster assist.model.",
                rest=_REST_AFTER_TIMEOUT,
            )
            raise self.noted(error) from None
        except TooLongError as error:
            # Half of what was sent, which may be far less than there was room for.
            can_retry = self._shrink(question, estimated_tokens(material) // 2)
            raise self.noted(error if can_retry else ModelError(error.cause, error.fix)) from None
        except ModelError as error:
            raise self.noted(error) from None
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
                if len(batch) == 1:
                    raise
                most = len(batch) // 2
                continue
            if given and given.keys().isdisjoint(range(len(batch))):
                raise self.noted(unfit())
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

    def _send(self, prompt: str, schema: dict[str, Any], estimate: int) -> str:
        """The day's count, which holds the estimate, is corrected to what the call used."""
        request = Request(prompt, schema, min(self.settings.context // 3, _LONGEST_REPLY_TOKENS))
        try:
            reply = providers.send(self.settings, request)
        except ModelError as error:
            if error.tokens or not isinstance(error, TooLongError):
                ledger.add_tokens(self.db, clock.now(), error.tokens - estimate)
            raise
        used = reply.tokens or estimate + estimated_tokens(reply.text)
        ledger.add_tokens(self.db, clock.now(), used - estimate)
        return reply.text

    def _shrink(self, question: Question[A], tokens: int) -> bool:
        """False if the room is that small already."""
        if max(tokens, _SMALLEST_ROOM_TOKENS) >= self.room(question):
            return False
        ledger.limit_room(self.db, self.settings, clock.now(), digest(question.task), tokens)
        return True

    def _cached(self, keys: Iterable[str]) -> dict[str, Item | None]:
        with self.db.read() as connection:
            return answers.find(connection, keys)

    def noted(self, error: ModelError) -> ModelError:
        ledger.note_failure(self.db, self.settings, clock.now(), error)
        return error


def model_for(db: Database, project: Project, settings: Settings) -> Model | None:
    """The model that may be shown this project's excerpts and rules. A dry run has none."""
    return Model(db, settings.assist) if project.may_be_shown_to(settings.assist) and not db.dry_run else None


def fitting(lines: Sequence[str], room: int) -> list[str]:
    """As many of the first lines as fit `room` tokens, and at least one."""
    for count, line in enumerate(lines):
        room -= estimated_tokens(line)
        if room < 0:
            return list(lines[: max(count, 1)])
    return list(lines)
