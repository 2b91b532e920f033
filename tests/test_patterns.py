"""Before Python 3.11.5 (Debian 12 has 3.11.2), `(?:ab)*+` can keep half of a last, failed round."""

import ast
import re
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
PIECE = re.compile(
    r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|(?P<opens>\((?:\?.)?)|(?P<closes>\))(?P<possessive>(?:[*+?]|\{[\d,]+\})\+)?"
)


def misread(pattern):
    groups = []
    for piece in PIECE.finditer(pattern):
        if piece["opens"]:
            groups.append(piece["opens"])
        elif piece["closes"] and groups and groups.pop() != "(?>" and piece["possessive"]:
            return True
    return False


def strings(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.JoinedStr):
            yield "".join(part.value for part in node.values if isinstance(part, ast.Constant))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
            yield node.value if isinstance(node.value, str) else node.value.decode("latin-1")


def test_a_possessive_group_is_atomic_too():
    assert misread(r"(?:a[)]\)(b))*+")
    assert not misread(r"(?>a[)]\)(b))*+")
    files = [
        file for top in ("cli", "core", "daemon", "db", "worker") for file in (CHECKOUT / top).rglob("*.py")
    ]
    found = [(file.name, text) for file in files for text in strings(file) if misread(text)]
    assert not found, "Write (?>...)*+, which means the same and works on every Python."
