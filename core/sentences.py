"""Where sentences end."""

import re

_END = r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\betc\.)(?<!\bvs\.)\s++"
_UNSPACED_END = r"(?<=[。！？])"
# What is written with care goes on after "./... first". What is typed in haste has no capitals to go by.
WRITTEN = rf"{_END}(?![a-z])|{_UNSPACED_END}"
TYPED = rf"{_END}|{_UNSPACED_END}|\n"


def sentences(text: str, ends: str = WRITTEN) -> list[str]:
    """Each with its closing mark. None ends inside a span of code."""
    cuts = [at for end in outside_code(ends, text) for at in end.span()]
    found = (text[start:end].strip() for start, end in zip([0, *cuts[1::2]], [*cuts[::2], None], strict=True))
    return list(filter(None, found))


def first_sentence(text: str) -> str:
    return next(iter(sentences(" ".join(text.split()))), "")


def outside_code(pattern: str, text: str) -> list[re.Match[str]]:
    return [found for found in re.finditer(rf"{pattern}|(?P<code>`[^`\n]++`)", text) if not found["code"]]
