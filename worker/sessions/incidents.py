"""Follow one transcript's shell commands, and pair each environment error with its fix."""

import shlex
from dataclasses import dataclass, field, replace
from typing import Any

from engrain.core.scrub import safe
from engrain.core.shell import Step, steps, without_documents
from engrain.core.text import clip, digest
from engrain.worker.sessions import fixes
from engrain.worker.sessions.events import Command
from engrain.worker.sessions.failures import (
    Failure,
    FailureKind,
    culprit,
    diagnose,
    is_setup,
    suspects,
)

_PATIENCE = 24  # A fix must come within 24 commands that only look around, or 6 that do something.
_COST_OF_DOING = 4
_MOST_OPEN = 5
_MOST_REMEMBERED = 100
_LONGEST_COMMAND = 2000
_LONGEST_ERROR = 240


@dataclass
class Incident:
    """An environment error, and the search for its fix. All its text is redacted."""

    id: str
    time: str
    failure: Failure
    step: Step
    signature: str
    folder: str
    context: list[Step]  # What came before it in its own command line, and so cannot be the fix.
    since: list[Step] = field(default_factory=list)  # Set-up that has succeeded since.
    patience: int = _PATIENCE
    # A retry that got past the error but failed for another reason, such as a red test, and the fix that
    # it stands for. It is taken once that call succeeds.
    hopeful: list[str] = field(default_factory=list)
    hoped: str = ""
    resolution: str = ""


class Incidents:
    def __init__(self, saved: dict[str, Any]) -> None:
        self.open = [_restored(incident) for incident in saved.get("open", [])]
        # For each error of this session: the id and time of its first occurrence, or None once it is fixed.
        self._seen: dict[str, list[str] | None] = saved.get("seen", {})

    def saved(self) -> dict[str, Any]:
        return {"open": list(map(_saved, self.open)), "seen": self._seen}

    def ran(self, run: Command) -> list[Incident]:
        """The incidents that this command began or fixed."""
        suspect = bool(suspects(run.line, run.output, run.failed))
        if not suspect and not self.open:
            return []
        command = storable(run.line)
        parts = steps(command)
        failure = diagnose(command, run.output, run.failed) if suspect else None
        news = [] if failure else [i for i in list(self.open) if self._fixed_by(i, run, parts)]
        if any(step.changes_files for step in parts):
            self.edited()
        for incident in self.open:
            incident.patience -= 1 if all(step.only_looks for step in parts) else _COST_OF_DOING
        self.open = [incident for incident in self.open if incident.patience > 0]
        return self._began(failure, run, parts) if failure else news

    def edited(self) -> None:
        """After a file has changed, a success proves nothing about an error that the code may have caused."""
        self.open = [incident for incident in self.open if incident.failure.certain or incident.hoped]

    def _began(self, failure: Failure, run: Command, parts: list[Step]) -> list[Incident]:
        step = culprit(failure, parts)
        failure = _redacted(failure)
        signature = digest(failure.kind + (failure.subject or step.program), 10)
        first = self._seen.get(signature, [])
        if first is None or any(incident.signature == signature for incident in self.open):
            return []
        id_, time = first or (f"{run.id} {signature}", run.time)
        context = [part for part in parts[: parts.index(step)] if part.program == "cd" or is_setup(part)]
        incident = Incident(id_, time, failure, step, signature, run.folder, context)
        self.open = [*self.open, incident][-_MOST_OPEN:]
        if first or not failure.certain:
            return []
        self._remember(signature, [id_, time])
        return [incident]

    def _fixed_by(self, incident: Incident, run: Command, parts: list[Step]) -> bool:
        if incident.hoped:
            worked = not run.failed and any(list(step.call) == incident.hopeful for step in parts)
            return worked and self._close(incident, incident.hoped)
        index = fixes.retry_of(incident.failure, incident.step, parts)
        prepared = [step for step in parts[:index] if step.program == "cd" or is_setup(step)]
        if index is not None and run.folder and incident.folder and run.folder != incident.folder:
            prepared.insert(0, Step(("cd", shlex.quote(run.folder))))
        before = [step for step in dict.fromkeys(incident.since + prepared) if step not in incident.context]
        if index is None:
            incident.since = incident.since if run.failed else before[-3:]
            return False
        retry = parts[index]
        fix = "" if run.unconfined else fixes.resolution(incident.failure, incident.step, retry, before)
        if run.failed:
            if fix and fixes.keeps_arguments(incident.failure, incident.step, retry):
                incident.hopeful, incident.hoped = list(retry.call), fix
                incident.patience = _PATIENCE
            return False
        return bool(fix or retry.call == incident.step.call) and self._close(incident, fix)

    def _close(self, incident: Incident, resolution: str) -> bool:
        self.open.remove(incident)
        incident.resolution = resolution
        if resolution:
            self._remember(incident.signature, None)
        return bool(resolution)

    def _remember(self, signature: str, first: list[str] | None) -> None:
        if signature in self._seen or len(self._seen) < _MOST_REMEMBERED:
            self._seen[signature] = first


def storable(command: str) -> str:
    """A command as it may be kept between two readings. Doing this twice changes nothing."""
    return clip(safe(without_documents(command)), _LONGEST_COMMAND)


def _redacted(failure: Failure) -> Failure:
    line = safe(failure.line)
    if len(line) > _LONGEST_ERROR:  # Errors wrap their cause, so both ends matter.
        line = f"{line[:80]} … {line[-150:]}"
    return failure._replace(line=line, subject=failure.subject if failure.subject in line else "")


def _saved(incident: Incident) -> dict[str, Any]:
    def fields(step: Step) -> list[Any]:
        return [step.words, step.piped]

    context, since = list(map(fields, incident.context)), list(map(fields, incident.since))
    return vars(incident) | {"step": fields(incident.step), "context": context, "since": since}


def _restored(saved: dict[str, Any]) -> Incident:
    def step(fields: list[Any]) -> Step:
        return Step(tuple(fields[0]), fields[1])

    kind, *rest = saved["failure"]
    return replace(
        Incident(**saved),
        failure=Failure(FailureKind(kind), *rest),
        step=step(saved["step"]),
        context=list(map(step, saved["context"])),
        since=list(map(step, saved["since"])),
    )
