"""One reader for each kind of material that `extract` takes: text to passages."""

from engrain.worker.formats.pwrl.passage import MaterialReader
from engrain.worker.library.readers import code, commits, documents, errors, reviews

READERS: dict[str, MaterialReader] = {
    "code": code.READER,
    "commit": commits.READER,
    "task": documents.TASKS,
    "docs": documents.DOCS,
    "error": errors.READER,
    "review": reviews.READER,
}
