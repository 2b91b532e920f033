"""What differs between a failed command and the fix that worked."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from engrain.core.english import (
    FUNCTION_WORDS,
    PROGRAMS,
    base_verb,
    code,
    is_code,
    is_imperative,
    with_code_marked,
)
from engrain.core.faults import missing_program
from engrain.core.shell import Step, steps, unquoted
from engrain.core.text import regex

_RUNNER = (
    r"(?:npx|bunx|uvx|(?:pnpm|yarn|npm|bundle) (?:exec|dlx)|(?:uv|poetry|pipenv) run|python3? -m"
    r"|pnpm(?= \w+ \w)) "
)
_PARTICULAR = r"\b(?=[a-f]*\d)[0-9a-f]{6,40}\b|\d{3}|\w/\w|…"
_AFTERWORD = r"(?:,| &)? (?:and |then ){1,2}(?:re-?ran|retried|tried again)\b.*|, (?:it|which|that) [\w ]++$"
_INTERPRETER = r"(?:ba|z)?sh|source|\.|python3?|node|ruby|perl|php|pwsh"
_ONE_VERB = ("git", "go", "helm", "make", "cargo")  # What follows their subcommand is an operand.
_LONGEST_COMMAND = 120
_LONGEST_RESOLUTION = 1000


class Remedy(NamedTuple):
    key: str  # Equal for fixes that differ only in their details.
    advice: str  # Starts with a verb.
    habit: bool = False  # To be followed every time, rather than once the error shows.
    exact: bool = True  # Drawn from a command, not from a description.
    details: int = 0  # Among equal keys, the fewer the more general.
    launched: str = ""  # The program that `key` has to start, as `bundle exec` starts `rake`.


@lru_cache(maxsize=4096)
def remedy(command: str, error: str, resolution: str) -> Remedy | None:
    """None if the resolution teaches nothing that can be repeated."""
    failed = main_step(command)
    resolution = regex(_AFTERWORD).sub("", resolution[:_LONGEST_RESOLUTION].strip())
    if not _is_command(resolution, failed):
        return _described(resolution)
    if regex(r"[\w:.]++\([^()]{0,60}\)").fullmatch(resolution):  # A call in some language, not shell.
        return Remedy(resolution, f"run {code(resolution)}")
    fix = steps(resolution.strip("`"))
    retry = max(fix, key=lambda step: _likeness(failed, step), default=None)
    if retry is None:
        return None
    if _likeness(failed, retry) == 0:
        return _preparation(fix)
    if exported := [word for step in fix if step.program == "export" for word in step.call[1:]]:
        retry, fix = Step((*exported, *retry.words)), [Step((*exported, *retry.words))]
    if (before := [s for s in fix[: fix.index(retry)] if s not in steps(command)]) and before[
        -1
    ].program != "cd":
        return _preparation(before)
    if before and retry.words == failed.words:
        folder = " ".join(before[-1].words[1:])
        name = folder.strip("'\"").rstrip("/").rpartition("/")[2]  # An absolute path is one checkout's.
        place = f"the {code(name)} folder" if folder.lstrip("'\"").startswith(("/", "~")) else code(folder)
        return Remedy(f"cd {name}", f"run {code(head(failed))} from {place}", habit=True)
    return _change(failed, retry, error)


def main_step(command: str) -> Step:
    parts = steps(command[:2000])
    doing = [step for step in parts if not (step.piped or step.only_looks)]
    return (doing or [step for step in parts if not step.piped] or [Step(())])[-1]


def head(step: Step) -> str:
    """The program with its subcommands, or with the script that it runs."""
    if _runs_script(step.call):
        return " ".join(step.call[:2])
    words = list(step.call[:1])
    for word in step.call[1:3]:
        if not _is_word(word) or (
            len(words) == 2 and (words[0] in _ONE_VERB or words[1] in ("install", "add"))
        ):
            break
        words.append(word)
    return " ".join(words)


def _runs_script(call: Sequence[str]) -> bool:
    is_file = len(call) > 1 and regex(r"[\w.][\w./-]{0,50}+").fullmatch(call[1]) and not _is_word(call[1])
    return bool(is_file and regex(_INTERPRETER).fullmatch(call[0]))


def _is_word(argument: str) -> bool:
    """Whether it could be a subcommand."""
    return bool(regex(r"[a-z][a-z0-9:-]*+").fullmatch(argument))


def _is_command(resolution: str, failed: Step) -> bool:
    words = resolution.strip("`").split()
    if not words:
        return False
    if words[0] == failed.program or is_code(words[0]) or words[0] in ("source", ".", "cd", "export"):
        prose = FUNCTION_WORDS - {"up", "use", "all", "i", "a"}
        return prose.isdisjoint(regex(r"'[^']*+'|\"[^\"]*+\"").sub("", resolution).split())
    if any(word.startswith("-") for word in words[1:3]) and not base_verb(words[0]):
        return True
    if not words[0].islower() or (base_verb(words[0]) and words[0] not in ("make", "go", "bundle", "kill")):
        return False
    return (FUNCTION_WORDS - {"up", "use"}).isdisjoint(words[1:]) or any(word[0] == "-" for word in words)


def _described(resolution: str) -> Remedy | None:
    text = regex(r"\. |\n").split(resolution.strip()[:300])[0].rstrip(".")
    first, _, rest = text.partition(" ")
    verb = base_verb(first)
    if (
        not verb
        or verb == "fix"
        or not is_imperative(f"{verb} {rest}")
        or regex(r"(?:it|that|this)\b").match(rest)
    ):
        return None
    rest = regex(r"\b(and|then) (\w+ed)\b").sub(lambda m: f"{m[1]} {base_verb(m[2]) or m[2]}", rest)
    return Remedy(f"{verb} {rest}".lower(), f"{verb} {with_code_marked(rest)}", exact=False)


def _likeness(failed: Step, step: Step) -> int:
    """Zero unless `step` is another try at the same thing."""
    old, new = failed.call, step.call
    if not old or not new:
        return 0
    shared = len(set(old) & set(new))
    if old[0] == new[0]:
        other_verb = len(old) > 1 and len(new) > 1 and _is_word(old[1]) and old[1] not in new
        # A shared option, such as a profile, does not make another subcommand a second try.
        same_operands = len(old) > 2 and old[-1] == new[-1] and shared > 2 and not old[-2].startswith("--")
        return 0 if other_verb and not same_operands else shared
    if any(word.rpartition("/")[2] == failed.program for word in new):
        return 0 if {"install", "add", "use"} & set(new) - set(old) else shared + 1
    respelled = new[0].startswith(old[0]) or old[0].startswith(new[0])
    return shared + 1 if respelled or (len(old) > 1 and old[-1] == new[-1]) else 0


def _preparation(parts: Sequence[Step]) -> Remedy | None:
    command = " && ".join(" ".join(step.words) for step in parts)
    if len(command) > _LONGEST_COMMAND:
        return None
    core = regex(_RUNNER).sub("", " ".join(parts[-1].call), count=1).split()
    installs = len(core) > 2 and core[0] in PROGRAMS and core[1] in ("add", "install")
    if len(core) > 1 and core[0] == "export":  # The same fix as setting it for one command.
        core = [core[1].partition("=")[0]]
    details = len(core) + len(parts) + 5 * len(regex(_PARTICULAR).findall(command))
    return Remedy(" ".join(core if installs else core[:2]), f"run {code(command)}", details=details)


def _change(failed: Step, retry: Step, error: str) -> Remedy | None:
    old, new = failed.call, retry.call
    variables = [word for word in retry.words[: -len(new)] if word not in failed.words and word != "env"]
    edits = [
        edit for edit in SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if edit[0] != "equal"
    ]
    if old[0] not in new and new[0] in old[1:] and missing_program(error):
        return Remedy(f"no {old[0]}", f"run commands without the wrapper {code(old[0])}", habit=True)
    if edits and edits[0][1] == 0:
        return _other_program(old, new, variables)
    name = code(head(failed))
    if variables:
        names = " ".join(variable.partition("=")[0] for variable in variables)
        return Remedy(names, f"set {code(' '.join(variables))} when running {name}", habit=True)
    quoted = {unquoted(word): word for word in new if word not in old and word != unquoted(word)}
    if bare := next((word for word in old if word in quoted), ""):
        return Remedy("quote", f"quote arguments such as {code(quoted[bare])} for {code(old[0])}", habit=True)
    for _, old_start, old_end, new_start, new_end in edits:
        dropped, added = old[old_start:old_end], new[new_start:new_end]
        was, now = " ".join(dropped), " ".join(added)
        is_subcommand = old_start == 1 or old[1:old_start] == ("run",)
        if is_subcommand and dropped and added and _is_word(dropped[0]):
            program = " ".join(old[:old_start])
            return _replacement(f"{program} {was}", f"{program} {now}")
        if dropped and any(word.partition("=")[0].strip("-'\"") in error for word in dropped):
            if not added and regex(r"[*?\[]").search(was):  # The shell took it for a pattern of its own.
                return None
            if not added:
                return Remedy(f"no {dropped[0]}", f"do not pass {code(dropped[0])} to {name}", habit=True)
            return Remedy(f"{was} {now}", f"pass {code(now)} to {name} instead of {code(was)}", habit=True)
        if not dropped and (option := next((word for word in added if word.startswith("-")), "")):
            details = len(regex(_PARTICULAR).findall(now))
            return Remedy(option.partition("=")[0], f"add {code(now)} to {name}", details=details)
        if (
            not dropped and old[old_start - 1].startswith("-") and len(added) == 1
        ):  # An option lacked its value.
            return _replacement(f"{old[0]} {old[old_start - 1]}", f"{old[0]} {old[old_start - 1]} {now}")
    return None


def _other_program(old: Sequence[str], new: Sequence[str], variables: Sequence[str]) -> Remedy | None:
    if old[0] in new:
        launcher = " ".join([*variables, *new[: new.index(old[0]) + 1]])
        found = _replacement(old[0], launcher)
        return found and found._replace(key=launcher.removesuffix(f" {old[0]}"), launched=old[0])
    if new[0] in old and not variables:
        wrapper = " ".join(old[: old.index(new[0])])
        return Remedy(
            new[0], f"run {code(new[0])} directly instead of {code(f'{wrapper} {new[0]}')}", habit=True
        )
    # The new spelling runs up to the first argument that both have; without one it is the program alone.
    kept = next((word for word in old[1:] if word in new[1:]), None)
    old_end, new_end = (old.index(kept, 1), new.index(kept, 1)) if kept else (1, 1 if old[1:] else len(new))
    if old_end > 2 or new_end > 4:
        old_end = new_end = 1
    if not (old[1:2] == new[1:2] and _runs_script(old)):
        old_end, new_end = max(old_end, 1 + _runs_script(old)), max(new_end, 1 + _runs_script(new))
    return _replacement(" ".join(old[:old_end]), " ".join([*variables, *new[:new_end]]))


def _replacement(was: str, now: str) -> Remedy | None:
    if len(was + now) > _LONGEST_COMMAND:
        return None
    return Remedy(now, f"use {code(now)} instead of {code(was)}", habit=True)
