"""Material to passages, each redacted and with a reference to where it was found."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from engrain.core.errors import EngrainError, explain
from engrain.core.scrub import diff_sides, error_excerpt, redact_diff, redact_lines, safe
from engrain.core.text import without_controls
from engrain.worker.formats.pwrl.passage import Passage, joined, labelled
from engrain.worker.library.material import Material, documents
from engrain.worker.library.readers import READERS


def passages_in(root: Path, material: Material, error_chars: int, problems: list[str]) -> Iterator[Passage]:
    for document in documents(root, material, problems):
        text = document.text
        if material.kind == "error":  # Traces are full of this machine's paths, and the library is shared.
            text = text.replace(f"{root}/", "").replace(f"{Path.home()}/", "~/")
        try:
            for passage in READERS[material.kind].read(replace(document, text=text)):
                yield _cleaned(passage, error_chars)
        except EngrainError as error:
            if document.chosen:
                raise
            problems.append(explain(error))


def _cleaned(passage: Passage, error_chars: int) -> Passage:
    """Without secrets, and with what its author labelled moved to its parts."""
    # A secret's name and value may have been cut apart, or be disguised by a diff's margin.
    code, sides = without_controls(passage.code), []
    if passage.language == "diff":
        code, sides = redact_diff(code), ["\n".join(side.values()) for side in diff_sides(code)]
    pieces = (passage.title, passage.text, code, passage.error, passage.sequel, *sides)
    title, text, code, error, sequel, *_ = redact_lines([without_controls(piece) for piece in pieces])
    text, parts = labelled(text)
    for part, said in passage.parts.items():
        parts[part] = joined(parts.get(part, ""), title if said == passage.title else safe(said))
    return replace(
        passage,
        origin=safe(passage.origin),
        title=title,
        text=text,
        parts={part: said for part, said in parts.items() if said},
        error=error_excerpt(error, error_chars),
        code=code,
        files=tuple(map(safe, passage.files)),
        tags=tuple(map(safe, passage.tags)),
        sequel=sequel,
    )
