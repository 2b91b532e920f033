"""The text that an agent is given."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engrain.db.recall_index import Entry

MOST_RULES = 3
MOST_CHARACTERS = 1500
_LONGEST_RULE = 1200
_BLOCKS = ((True, "past-corrections"), (False, "semantic-memory"))


def fitting(entries: "list[Entry]", most: int, room: int) -> "list[Entry]":
    """The first entries that fit. One that is too long makes way for shorter ones, rather than being cut."""
    chosen: list[Entry] = []
    for entry in entries:
        if len(chosen) < most and len(render([*chosen, entry])) <= room:
            chosen.append(entry)
    return chosen


def render(entries: "list[Entry]") -> str:
    blocks = []
    for correction, tag in _BLOCKS:
        if lines := [f"- {_escaped(entry.text)}\n" for entry in entries if entry.correction == correction]:
            blocks.append(f"<{tag}>\n{''.join(lines)}</{tag}>")
    return "\n".join(blocks)


def _escaped(text: str) -> str:
    """On one line, with nothing that could open or close a tag. A shell's `>` and `&&` stay as they are."""
    text = " ".join(text.split())
    if not text.isprintable():
        text = "".join(char for char in text if char.isprintable() or char in "\u200c\u200d")
    text = text.replace("<", "&lt;").replace("＜", "&lt;")
    return text if len(text) <= _LONGEST_RULE else text[: _LONGEST_RULE - 1] + "…"
