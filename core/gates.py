"""What a gate stops. The hook and the replay both ask here, so this module imports next to nothing.

A pattern is a program, followed by words that must be among its arguments in that order. `*` stands for any
run of characters within one word, and no other character is special.
"""

from engrain.core.shell import Step, simple_commands, unquoted

# Opens the reason that the agent is given, so that a transcript shows which refusals were our own.
STOP_MARK = "engrain stopped this command once."
_LONGEST = 200


def stops(on: str, unless_ran: str | None, line: list[Step]) -> bool:
    """Whether the gate applies to a line. A run in an earlier line is for the caller to find."""
    for step in line:
        if unless_ran and matches(unless_ran, step):
            return False
        if matches(on, step):
            return True
    return False


def pattern_fault(pattern: str) -> str:
    """Why this is no pattern, or nothing if it is one."""
    words = pattern.split()
    if not words or not words[0].strip("*") or words[0].startswith("-") or "=" in words[0]:
        return "it does not begin with a program"
    if odd := [char for char in pattern if char in "'\"`\\|&;<>()^$" or not char.isprintable()]:
        return f"it holds {odd[0]!r}"
    return "it is too long" if len(pattern) > _LONGEST else ""


def runs(pattern: str, command: str) -> bool:
    return any(matches(pattern, step) for step in simple_commands(command))


def matches(pattern: str, step: Step) -> bool:
    program, *wanted = pattern.split()
    for call in step.calls:
        words = map(_bare, call)
        # Each search goes on from where the last one stopped, which keeps the order.
        if _fits(program, next(words)) and all(any(_fits(one, word) for word in words) for one in wanted):
            return True
    return False


def any_matches(patterns: list[str], line: list[Step]) -> bool:
    called = {_bare(call[0]) for step in line for call in step.calls}
    near = [one for one in patterns if "*" in one or one.partition(" ")[0] in called]
    return any(matches(pattern, step) for pattern in near for step in line)


def sure_text(pattern: str) -> str:
    """The longest text that a matching command is all but sure to hold, for a quick first search."""
    return max(pattern.replace("*", " ").split(), key=len, default="")


def _bare(word: str) -> str:
    """Quotes around one word change nothing, but a quoted phrase is data, which only a lone `*` fits."""
    bare = unquoted(word)
    return bare if len(bare.split()) == 1 else ""


def _fits(pattern: str, word: str) -> bool:
    if "*" not in pattern:
        return word == pattern or (pattern[0] == "-" and word.startswith(f"{pattern}="))
    first, *middle, last = pattern.split("*")
    if len(word) < len(first) + len(last) or not (word.startswith(first) and word.endswith(last)):
        return False
    rest = word[len(first) : len(word) - len(last)]
    for piece in filter(None, middle):
        _, found, rest = rest.partition(piece)
        if not found:
            return False
    return True
