"""Whether what a model wrote may be shown as a draft."""

import re
from collections.abc import Mapping, Sequence

from engrain.core import guard
from engrain.core.redact import is_redacted, redact
from engrain.core.sentences import TYPED, sentences
from engrain.core.terms import Terms, is_word

_LONGEST_RULE = 500
_CODE = re.compile(r"`([^`]++)`")
_ADDRESS = re.compile(r"(?:\b[a-z]{2,10}://|\bwww\.)[^\s`]++", re.I)
_NAME = re.compile(r"[\w./-]++")
_PLACEHOLDER = re.compile(r"<[\w -]{1,30}>")
_MARKUP = re.compile(r"^[#>|]|^- |<[A-Za-z/!]|\]\(|(?:^|\s)@\S")
# A scoped package, a generic type or a placeholder, which outside backticks would read as markup.
_BARE_NAME = re.compile(
    r"`[^`]*+`|(?<!\S)(@[a-z][\w-]*+/[\w-]++(?![./]\w)|[\w/-]*+<[A-Za-z][\w-]*+>[\w/-]*+)"
)
_COPIED_WORDS = 6
_FEWEST_PLANTED_WORDS = 3

# In the lines that a model is shown: what a person wrote, and what a tool printed.
_SAID = ("person", "text")
_OUTPUT = "error"


def is_harmless(text: str) -> bool:
    return not (
        is_redacted(text)
        or redact(text) != text
        or guard.concerns(text)
        or any(map(guard.bypasses, _CODE.findall(text)))
        or _MARKUP.search(_CODE.sub("code", text))
    )


def invents(text: str, observed: str) -> bool:
    """Whether it holds an address, or a name set as code, that no observation does."""
    known = observed.casefold()
    return any(name not in known for name in (*_code_names(text), *_addresses(text)))


def quotes(text: str, source: str, words: int = _COPIED_WORDS) -> bool:
    """Whether its prose copies that many words of `source` in a row, or all of a shorter one."""
    ours, theirs = _NAME.findall(_CODE.sub("0", text).casefold()), _NAME.findall(source.casefold())
    ours, theirs = [word.rstrip(".") for word in ours], [word.rstrip(".") for word in theirs]
    run = min(words, max(len(theirs), 3))
    runs = {tuple(theirs[at : at + run]) for at in range(len(theirs) - run + 1)}
    return any(tuple(ours[at : at + run]) in runs for at in range(len(ours)))


def content_words(text: str) -> set[str]:
    return set(filter(is_word, Terms(text).weights))


class ShownLines:
    """The lines that a model was shown. Anyone can put text in a tool's output, so no rule may rest on it."""

    def __init__(self, lines: Sequence[Mapping[str, str]]) -> None:
        self._lines = lines
        self.words = [content_words(" ".join(line.values())) for line in lines]
        # What the agent says after a failure may only repeat the error.
        own = [
            text
            for line in lines
            for name, text in line.items()
            if name != _OUTPUT and not (name == "agent" and "person" not in line)
        ]
        self._own = " ".join(own).casefold()
        self._output = " ".join(line.get(_OUTPUT, "") for line in lines).casefold()
        self._output_words = content_words(self._output) - set().union(*map(content_words, own))

    def is_said(self, position: int) -> bool:
        return any(name in self._lines[position] for name in _SAID)

    def vetted(self, wording: str, cited: Sequence[int]) -> str:
        """`wording` up to any sentence that a tool's output dictated. Nothing, if it is unfit."""
        wording = _BARE_NAME.sub(lambda found: f"`{found[1]}`" if found[1] else found[0], wording)
        if len(wording) > _LONGEST_RULE or not is_harmless(wording):
            return ""
        kept: list[str] = []
        for sentence in sentences(wording, f"{TYPED}|(?<=;) "):
            if self._is_planted(sentence, cited):
                return " ".join(kept).rstrip(";.") + "." if kept else ""
            kept.append(sentence)
        return wording

    def _is_planted(self, sentence: str, cited: Sequence[int]) -> bool:
        words = content_words(_CODE.sub(" ", sentence))  # Code is checked name by name.
        from_output = words & self._output_words
        errors = (self._lines[line].get(_OUTPUT, "") for line in cited)
        return (
            any(address not in self._own for address in _addresses(sentence))
            or any(map(self._is_only_in_output, _code_names(sentence)))
            or len(from_output) >= max(_FEWEST_PLANTED_WORDS, len(words) / 2)
            or any(quotes(sentence, error) for error in errors if len(error.split()) >= _COPIED_WORDS)
        )

    def _is_only_in_output(self, name: str) -> bool:
        """Someone who says "the changelog" has named `CHANGELOG.md`."""
        stem = name.rpartition(".")[0]
        is_said = name in self._own or (stem.isalpha() and bool(re.search(rf"\b{stem}\b", self._own)))
        return name in self._output and not is_said


def _code_names(text: str) -> list[str]:
    code = _PLACEHOLDER.sub(" ", " ".join(_CODE.findall(text)))
    return [name.rstrip(".").casefold() for name in _NAME.findall(code)]


def _addresses(text: str) -> list[str]:
    return [address.rstrip(".,;)").casefold().split("://", 1)[-1] for address in _ADDRESS.findall(text)]
