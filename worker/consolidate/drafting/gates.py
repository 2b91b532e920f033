"""The gate for a group of failed commands: the words of a command that give its failure away."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from engrain.core.faults import missing_program
from engrain.core.gates import matches, pattern_fault, runs
from engrain.core.model import Gate, Observation
from engrain.core.redact import is_redacted
from engrain.core.shell import Step, base_name, steps, unquoted
from engrain.worker.consolidate.drafting.remedies import head, main_step
from engrain.worker.sessions.failures import FailureKind, culprit, diagnose, is_setup


def draft_gate(observations: Sequence[Observation]) -> Gate | None:
    """Only a guess. The replay decides whether it is offered."""
    failures = [observation for observation in observations if observation.command and observation.error]
    guesses = Counter(gate for failure in failures if (gate := _guess(failure)))
    covered = {gate: sum(runs(gate.on, failure.command) for failure in failures) for gate in guesses}
    best = max(guesses, key=lambda gate: (covered[gate], guesses[gate], repr(gate)), default=None)
    return best if best and 2 * covered[best] > len(failures) > 1 else None


def narrowings(gate: Gate, observations: Sequence[Observation]) -> list[Gate]:
    """The gate with one more, then two more, of the words that most of the failed commands go on with."""
    calls = [step.call for seen in observations for step in steps(seen.command) if matches(gate.on, step)]
    last = gate.on.split()[-1]
    rests = [call[call.index(last) + 1 :] for call in calls if last in call]
    found = []
    for length in (1, 2):
        for words, count in Counter(rest[:length] for rest in rests if rest[length - 1 :]).most_common(1):
            if 2 * count > len(calls) and not pattern_fault(on := " ".join((gate.on, *words))):
                found.append(replace(gate, on=on))
    return found


def _guess(failure: Observation) -> Gate | None:
    step, words = _blamed(failure)
    fix = steps(failure.resolution)
    words = words or _dropped(step, fix)
    prepared = [] if words else [part for part in fix if is_setup(part) and part.call != step.call]
    on, check = " ".join(words) or head(step), head(prepared[0]) if prepared else None
    patterns = [on, *([check] if check else [])]
    is_fit = (words or check) and not any(pattern_fault(p) or is_redacted(p) for p in patterns)
    return Gate(on, check) if is_fit and on != check else None


def _blamed(failure: Observation) -> tuple[Step, list[str]]:
    """The step that failed, and its pattern if the error names the program or the argument at fault."""
    found = diagnose(failure.command, failure.error, True)
    step = culprit(found, steps(failure.command)) if found else main_step(failure.command)
    missing = base_name(missing_program(failure.error))
    if program := next((call[0] for call in step.calls if base_name(call[0]) == missing), None):
        return step, [unquoted(program)]
    if found and found.subject and found.kind in (FailureKind.USAGE, FailureKind.PLACE):
        spellings = [dashes + found.subject for dashes in ("", "-", "--")]
        for word in step.call[1:]:
            if (name := unquoted(word).partition("=")[0]) in spellings:
                return step, _up_to(step, name)
            if found.subject in name.split(","):  # One of a list, such as a field that does not exist.
                return step, _up_to(step, f"*{found.subject}*")
    return step, []


def _dropped(step: Step, fix: Sequence[Step]) -> list[str]:
    """The pattern of the first word that the fix does without."""
    kept = {word for part in fix for word in part.words}
    naming = [*head(step).split(), *(word for word in step.call if word.startswith("-"))]
    word = next((word for word in naming if word not in kept), None) if fix else None
    if word is None and fix and all(part.call[:1] != step.call[:1] for part in fix):
        return head(step).split()  # The same words, behind a launcher.
    return _up_to(step, word.partition("=")[0]) if word else []


def _up_to(step: Step, word: str) -> list[str]:
    words = head(step).split()
    return words[: words.index(word) + 1] if word in words else [*words, word]
