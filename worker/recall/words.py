"""Text to words and stems, in any script. The hook runs this, and has no time to import `re`."""

_LONGEST_WORD = 40
_JOINERS = "._-/:@"
_TO_SPACES = str.maketrans(dict.fromkeys('!"$%&()*,;<=>?[\\]^`{|}~', " ") | {"'": None})
_JOINERS_TO_SPACES = str.maketrans(dict.fromkeys(_JOINERS + "+#", " "))
_SYMBOL_NAMES = {"c++": "cpp", "c#": "csharp", "f#": "fsharp", ".net": "dotnet", "n+1": "nplusone"}
# Stripping would confuse these with another word.
_WHOLE = frozenset(
    ("locale", "production", "news", "rails", "pandas", "windows", "https", "canvas", "ios", "aws")
)

_SPACED, _PAIRED, _KATAKANA, _HIRAGANA, _BREAK = range(5)


def words(text: str) -> tuple[list[str], list[str]]:
    """The lower-cased words in order, and the identifiers, files and flags, whose parts are words too."""
    if not text.isascii():
        text = _spaced(text)
    found: list[str] = []
    names: list[str] = []
    for chunk in text.translate(_TO_SPACES).split():
        if chunk.isalpha() and (chunk[1:].islower() or chunk.isupper()):
            found.append(chunk.lower())
        elif symbol := _SYMBOL_NAMES.get(chunk.lower().rstrip(".:")):
            found.append(symbol)
        else:
            parts = [
                part for piece in chunk.translate(_JOINERS_TO_SPACES).split() for part in _at_humps(piece)
            ]
            found += parts
            if len(parts) > 1:
                names.append(chunk.strip(_JOINERS).rpartition("/")[2].lower())
    return [w for w in found if len(w) <= _LONGEST_WORD], [n for n in names if len(n) <= _LONGEST_WORD]


def stem(word: str) -> str:
    """What the forms of an English word share. It is always a prefix, which the vocabulary relies on."""
    if len(word) <= 3 or word in _WHOLE or not word.isalpha():
        return word
    if not word.isascii():
        return word[:6]
    if word.endswith(("ies", "ied")):
        return word[:-3] if len(word) > 5 else word[:-1]
    if word[-1] == "s" and not word.endswith(("ss", "us")):
        return stem(word[:-1])
    if word.endswith(("ing", "ed")):
        rest = word[: -3 if word[-1] == "g" else -2]
        if len(rest) > 2 and word[-3:] != "eed" and any(map(rest.__contains__, "aeiouy")):
            word = rest[:-1] if len(rest) > 3 and rest[-1] == rest[-2] and rest[-1] not in "lsfz" else rest
    elif len(word) > 7 and word.endswith(("tion", "ssion")):
        word = word[:-3]
    elif len(word) > 8 and word.endswith("ment"):
        word = word[:-4]
    elif len(word) > 6 and word.endswith("lly"):
        word = word[:-2]
    if len(word) > 4 and word[-1] in "ey":
        word = word[:-1]
    elif len(word) == 4 and word[-1] == "e" and word[-2] in "cdgkpuvz":
        word = word[:-1]  # As in "paging" and "typed", but "note" is not "not".
    return word[:-2] if len(word) > 7 and word.endswith(("is", "iz")) else word


def is_unspaced(word: str) -> bool:
    return _script(word[0]) in (_PAIRED, _HIRAGANA)


def _at_humps(piece: str) -> list[str]:
    if piece[1:].islower() or piece.isupper() or piece.isdigit() or len(piece) > _LONGEST_WORD:
        return [piece.lower()]
    cuts = [
        at
        for at in range(1, len(piece))
        if piece[at].isupper()
        and (piece[at - 1].islower() or (piece[at + 1 : at + 3].islower() and at + 2 < len(piece)))
    ]
    return [piece[start:end].lower() for start, end in zip([0, *cuts], [*cuts, len(piece)], strict=True)]


def _spaced(text: str) -> str:
    """Without accents or foreign punctuation, and with scripts that use no spaces cut into pairs."""
    from itertools import groupby
    from unicodedata import normalize

    plain = (char for char in normalize("NFKD", text.replace("’", "'")) if not "\u0300" <= char <= "\u036f")
    pieces = []
    for script, chars in groupby(normalize("NFC", "".join(plain)), _script):
        run = "".join(chars)
        if script == _PAIRED:
            pieces += [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
        elif script in (_SPACED, _KATAKANA):  # Hiragana mostly spells grammar, so it only separates.
            pieces.append(run)
    return " ".join(pieces)


def _script(char: str) -> int:
    if char < "\x80" or "\u0900" <= char <= "\u0dff":  # Indic vowel signs are not letters to Python.
        return _SPACED
    if "\u3040" <= char <= "\u30ff":
        return _HIRAGANA if char < "\u30a0" else _BREAK if char == "・" else _KATAKANA
    if "\u3400" <= char <= "\u9fff" or "\uac00" <= char <= "\ud7af" or "\u0e00" <= char <= "\u0eff":
        return _PAIRED
    return _SPACED if char.isalnum() else _BREAK
