"""Whether a command that succeeded is the fix for one that failed, and which part of it."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from engrain.core.guard import bypasses
from engrain.core.shell import Step, base_name
from engrain.worker.sessions.failures import Failure, FailureKind, is_setup

_ALIKE = 0.6  # The share of its arguments that a retry keeps.
_LONG_COMMAND = 160
# Programs that do one another's job.
_FAMILIES = (
    {"npm", "pnpm", "yarn", "bun", "npx", "bunx", "pnpx"},
    {"pip", "uv", "poetry", "pipx", "pipenv", "conda", "pdm"},
    {"python", "uv", "poetry", "pipenv", "pdm", "hatch"},
    {"rg", "grep", "ag", "ack"},
    {"fd", "find", "tree"},
    {"node", "bun", "deno", "tsx", "ts-node"},
    {"docker", "docker-compose", "podman"},
    {"make", "gmake", "just", "task"},
    {"gradle", "gradlew"},
    {"mvn", "mvnw"},
    {"curl", "wget"},
    {"sed", "gsed", "perl"},
    {"timeout", "gtimeout"},
)
# They change how much is run or shown, never whether it can run.
_NARROWING = {
    "-v", "-vv", "-q", "-s", "-x", "-k", "-t", "-run", "-count", "--verbose", "--quiet", "--silent", "--tb",
    "--lf",
}  # fmt: skip
_HOUSEKEEPING = frozenset({"git", "rm", "cp", "mv", "touch", "chmod", "open", "code"})


def retry_of(failure: Failure, failed: Step, parts: Sequence[Step]) -> int | None:
    """Which of `parts` has the same purpose as the step that failed."""
    likeness = [_likeness(failure, failed, step) for step in parts]
    best = max(likeness, default=0)
    return likeness.index(best) if best >= _ALIKE else None


def resolution(failure: Failure, failed: Step, retry: Step, before: Sequence[Step]) -> str:
    """What made `retry` work: itself if it was changed to the purpose, else the set-up `before` it.

    Empty if nothing explains the success, or if the explanation skips a check.
    """
    needed = [step for step in before if _prepares(failure, step)][-2:]
    if _answers(failure, failed, retry):
        # A changed program may still rely on what was activated for it.
        needed = [step for step in needed if step.program in ("source", ".", "export")]
    elif not needed:
        return ""
    fix = [*needed, retry]
    return "" if any(bypasses(" ".join(step.words)) for step in fix) else " && ".join(map(spelled, fix))


def keeps_arguments(failure: Failure, failed: Step, retry: Step) -> bool:
    """Whether `retry` is beyond doubt the same request."""
    return _likeness(failure, failed, retry) >= 1


def spelled(step: Step) -> str:
    """The step as text. In a long one, quoted messages and scripts give way to the options around them."""
    text = " ".join(step.words)
    if len(text) <= _LONG_COMMAND and "\n" not in text:
        return text
    return " ".join(
        f"{word[0]}…{word[0]}" if word[0] in "'\"" and (len(word) > 40 or "\n" in word) else word
        for word in step.words
    )


def _likeness(failure: Failure, failed: Step, step: Step) -> float:
    if not step.call or (step.asks_about_itself and not failed.asks_about_itself):
        return 0
    if step.call == failed.call:
        return 2
    if step.only_looks and not failed.only_looks and step.program not in map(base_name, failed.call):
        return 0
    if is_setup(step) and not is_setup(failed):  # Installing a tool names it, but does not run it.
        return 0
    old, new = _terms(failed), _terms(step)
    if not _related(failed, step, old, new):
        return 0
    script = old[2:3] if old[1:2] in (["-c"], ["-e"]) else []  # Often rewritten along the way.
    wanted = set(old[1:]) - _option_with_value(failed, failure.subject) - {"-m", *script}
    kept = [term for term in wanted if term in new or (term == failure.subject and _respelled(term, new))]
    if (
        not wanted
        and old[0] == new[0]
        and (step.piped != failed.piped or _operands(step) - _operands(failed))
    ):
        return 0  # The same program, on other business.
    share = len(kept) / len(wanted) if wanted else 1
    return share + len(set(old) & set(new)) / len({*old, *new}) / 20


def _respelled(name: str, terms: list[str]) -> bool:
    return any(name in term or SequenceMatcher(None, name, term[:60]).ratio() > 0.6 for term in terms)


def _operands(step: Step) -> set[str]:
    return {word for word in step.call[1:] if not word.startswith("-")}


def _terms(step: Step) -> list[str]:
    """Words as they are compared: `.venv/bin/python3.12` is `python`."""
    plain = (re.sub(r"(?<=[a-z]{2})[\d.]{1,6}$", "", base_name(word.rstrip("/"))) for word in step.call)
    return ["install" if term in ("add", "i") else term for term in plain]


def _related(failed: Step, step: Step, old: list[str], new: list[str]) -> bool:
    """The same program, perhaps with a runner added or taken away, or another that does its job."""
    if not old:
        return False
    if old[0] == new[0] or any(old[0] in family and new[0] in family for family in _FAMILIES):
        return True
    if new[0] in old[1:4]:
        return True
    if step.program in _HOUSEKEEPING:
        return False
    return old[0] in new[1:7] or (len(old) > 1 and old[1:] == new[1:])


def _option_with_value(step: Step, subject: str) -> set[str]:
    terms = _terms(step)
    for index, word in enumerate(step.call):
        if word.startswith("-") and word.partition("=")[0].lstrip("-") == subject.lstrip("-"):
            return set(terms[index : index + (1 if "=" in word else 2)])
    return set()


def _answers(failure: Failure, failed: Step, retry: Step) -> bool:
    """Whether the change between two calls is of the kind that the error asks for."""
    if failure.kind == FailureKind.HINT:
        return (
            bool(failure.subject) and retry.mentions(failure.subject) and not failed.mentions(failure.subject)
        )
    if _launcher(failed) != _launcher(retry):
        return True
    added, removed = set(retry.words) - set(failed.words), set(failed.words) - set(retry.words)
    if failure.subject and any(failure.subject in word for word in added | removed):
        return failure.kind != FailureKind.SETUP or any(word.startswith("-") for word in added)
    if (
        failure.kind == FailureKind.USAGE
        and failed.call[1:2] != retry.call[1:2]
        and set(failed.words) <= set(retry.words)
    ):
        return True  # A subcommand was put in front.
    options = {word.partition("=")[0] for word in added if word.startswith("-")} - _NARROWING
    if failure.kind == FailureKind.USAGE:
        return bool(options or added == {"''"}) and not (failure.subject and failed.mentions(failure.subject))
    return bool(options) and (failure.kind == FailureKind.PLACE or not failure.subject)


def _launcher(step: Step) -> tuple[str, ...]:
    """The program as written, and the variables set for it."""
    return tuple(word for word in step.words[: len(step.words) - len(step.call) + 1] if word != "env")


def _prepares(failure: Failure, step: Step) -> bool:
    if step.program == "cd":
        return failure.kind == FailureKind.PLACE or "module" in failure.line.lower()
    if failure.kind == FailureKind.HINT:
        return is_setup(step) and step.program != "mkdir" and not failure.subject.startswith("-")
    if step.program in ("mkdir", "chmod"):
        return failure.kind == FailureKind.SETUP and not failure.subject
    return is_setup(step)
