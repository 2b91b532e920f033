"""Whether model assist works, for `doctor`. It calls no model."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from engrain.core import clock
from engrain.core.settings import Settings
from engrain.db.engine import Database
from engrain.worker.model import ledger


@dataclass(frozen=True)
class AssistState:
    state: Literal["off", "ok", "capped", "failing"]
    detail: str = ""
    fix: str = ""


def assist_state(db: Database, settings: Settings, now: datetime) -> AssistState:
    assist = settings.assist
    if assist.provider == "off":
        return AssistState("off")
    from engrain.worker.model.providers import model_label, obstacle

    spent = ledger.spent_today(db, now)
    usage = (
        f"{model_label(assist)}: {spent.calls:,} of {assist.daily_calls:,} calls"
        f" and {spent.tokens:,} of {assist.daily_tokens:,} tokens used today."
    )
    if error := obstacle(assist):
        return AssistState("failing", error.cause, error.fix)
    if failure := ledger.last_failure(db, assist):
        until = failure.at + failure.rest
        waiting = f" No call is made before {clock.iso(until)}." if until > now else ""
        detail = f"{usage} At {clock.iso(failure.at)}: {failure.cause}{waiting}"
        return AssistState("failing", detail, failure.fix)
    if cap := ledger.cap_met(db, assist, now):
        return AssistState("capped", usage, cap.fix)
    return AssistState("ok", usage)
