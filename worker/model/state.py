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

    if error := obstacle(assist):
        return AssistState("failing", error.cause, error.fix)
    if failure := ledger.last_failure(db, assist):
        return AssistState("failing", f"At {clock.iso(failure.at)}: {failure.cause}", failure.fix)
    calls = ledger.spent_today(db, now).calls
    usage = f"{model_label(assist)}: {calls} of {assist.daily_calls} calls used today."
    if calls >= assist.daily_calls:
        return AssistState("capped", usage, "Wait until tomorrow, or raise assist.daily_calls.")
    return AssistState("ok", usage)
