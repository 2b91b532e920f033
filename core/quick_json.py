"""JSON for the hook, to which importing `json` would add as much time again."""

import _json

quoted = _json.encode_basestring_ascii


class _Options:
    """What the standard library's scanner, which is written in C, expects of a decoder."""

    strict = False
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def parse(data: bytes | bytearray) -> object:
    """None unless it begins with a whole value."""
    try:
        scan = _json.make_scanner(_Options)  # type: ignore[arg-type]
    except (AttributeError, TypeError):  # A later Python expects more, so take the slow way.
        from json import JSONDecoder

        scan = JSONDecoder(strict=False).raw_decode  # type: ignore[assignment]
    try:
        return scan(data.decode(errors="replace").lstrip("\ufeff \t\r\n"), 0)[0]
    except (ValueError, StopIteration, SystemError):  # SystemError if `json` is not there to word the error.
        return None
