"""Material to passages, each redacted and with a reference to where it was found."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from engrain.core.errors import EngrainError, explain
from engrain.worker.library.material import Material, documents
from engrain.worker.library.readers import READERS
from engrain.worker.library.readers.base import Passage, joined, labelled
from engrain.worker.scrub import error_excerpt, safe


def passages_in(root: Path, material: Material, error_chars: int, problems: list[str]) -> Iterator[Passage]:
    """A file that cannot be read within a folder is added to `problems`; anything else is raised."""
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
    text, parts = labelled(safe(passage.text))
    for part, said in passage.parts.items():
        parts[part] = joined(parts.get(part, ""), safe(said))
    return replace(
        passage,
        origin=safe(passage.origin),
        title=safe(passage.title),
        text=text,
        parts={part: said for part, said in parts.items() if said},
        error=error_excerpt(safe(passage.error), error_chars),
        code=safe(passage.code),
        files=tuple(map(safe, passage.files)),
        tags=tuple(map(safe, passage.tags)),
        sequel=safe(passage.sequel),
    )
