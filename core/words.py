"""Text to words and stems, in any script. The hook runs this, and has no time to import `re`."""

_LONGEST_WORD = 40
_JOINERS = "._-/:@"
_TO_SPACES = str.maketrans(dict.fromkeys('!"$%&()*,;<=>?[\\]^`{|}~', " ") | {"'": None})
_JOINERS_TO_SPACES = str.maketrans(dict.fromkeys(_JOINERS + "+#", " "))
_SYMBOL_NAMES = {"c++": "cpp", "c#": "csharp", "f#": "fsharp", ".net": "dotnet", "n+1": "nplusone"}

_SPACED, _PAIRED, _KATAKANA, _HIRAGANA, _BREAK = range(5)
# Thai and Lao, Burmese, Khmer, Chinese, and Korean, whose particles cling to its words.
_UNSPACED = ((0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3400, 0x9FFF), (0xAC00, 0xD7AF))


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# Stripping would confuse these with another word.
_WHOLE = word_set("locale production news rails pandas windows https canvas ios aws")


def words(text: str) -> list[str]:
    """In lower case, with identifiers taken apart."""
    return [word for chunk in chunks(text) for piece in pieces(chunk) for word in at_humps(piece)]


def chunks(text: str) -> list[str]:
    """Words as written, where an identifier, a file or a flag is one. Web addresses are left out."""
    if "://" in text:
        text = " ".join(chunk for chunk in text.split() if "://" not in chunk)
    written = spaced(text).translate(_TO_SPACES).split()
    found = (_SYMBOL_NAMES.get(chunk.lower().rstrip(".:"), chunk) for chunk in written)
    # Of a long path, only the end says what it is.
    return [bare for chunk in found if (bare := "/".join(chunk.strip(_JOINERS).split("/")[-2:]))]


def pieces(chunk: str) -> list[str]:
    """What lies between a chunk's dots, dashes and slashes."""
    return [piece for piece in chunk.translate(_JOINERS_TO_SPACES).split() if len(piece) <= _LONGEST_WORD]


def stem(word: str) -> str:
    """What the forms of an English word share. But for a last e, it is always how they begin."""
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
            word = _without_ending(rest)
    elif len(word) > 7 and word.endswith(("tion", "ssion")):
        word = word[:-3]
    elif len(word) > 8 and word.endswith("ment"):
        word = word[:-4]
    elif len(word) > 6 and word.endswith("lly"):
        word = word[:-2]
    return word[:-1] if len(word) > 4 and word[-1] in "ey" else word


def is_unspaced(word: str) -> bool:
    return _script(word[0]) in (_PAIRED, _HIRAGANA)


def at_humps(piece: str) -> list[str]:
    """The lower-cased words in a name such as parseHTTPHeader."""
    if piece[1:].islower() or piece.isupper() or piece.isdigit():
        return [piece.lower()]
    cuts = [
        at
        for at in range(1, len(piece))
        if piece[at].isupper()
        and (piece[at - 1].islower() or (piece[at + 1 : at + 3].islower() and at + 2 < len(piece)))
    ]
    return [piece[start:end].lower() for start, end in zip([0, *cuts], [*cuts, len(piece)], strict=True)]


def _without_ending(rest: str) -> str:
    """Given "logg" or "typ", "log" or "type"."""
    if len(rest) > 3:
        return rest[:-1] if rest[-1] == rest[-2] and rest[-1] not in "lsfz" else rest
    return rest + "e" if rest[1] in "aeiouy" and rest[2] not in "wxy" else rest


def fold(text: str) -> str:
    """Without accents, full-width forms and curly apostrophes. Case is kept."""
    if text.isascii():
        return text
    from unicodedata import normalize

    plain = (char for char in normalize("NFKD", text.replace("’", "'")) if not "\u0300" <= char <= "\u036f")
    return normalize("NFC", "".join(plain))


def spaced(text: str) -> str:
    """Folded, without foreign punctuation, and with scripts that use no spaces cut into pairs."""
    if text.isascii():
        return text
    from itertools import groupby

    parts = []
    for script, chars in groupby(fold(text), _script):
        run = "".join(chars)
        if script == _PAIRED:
            parts += [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
        elif script in (_SPACED, _KATAKANA):  # Hiragana mostly spells grammar, so it only separates.
            parts.append(run)
    return " ".join(parts)


def _script(char: str) -> int:
    if char < "\x80" or "\u0900" <= char <= "\u0dff":  # Indic vowel signs are not letters to Python.
        return _SPACED
    if "\u3040" <= char <= "\u30ff":
        return _HIRAGANA if char < "\u30a0" else _BREAK if char == "・" else _KATAKANA
    if any(first <= ord(char) <= last for first, last in _UNSPACED):
        return _PAIRED
    return _SPACED if char.isalnum() else _BREAK
