"""The rule files that Codex loads."""

from collections.abc import Iterator
from pathlib import Path

from engrain.worker.agents.codex import MOST_BYTES, OWN_FILES
from engrain.worker.agents.rule_files import AgentFiles, Load, files_in


def _loads(root: Path) -> Iterator[Load]:
    # Late, since the hook imports this module to index a changed file.
    from engrain.worker.agents.codex.settings import agent
    from engrain.worker.agents.settings_files import effective

    files = files_in(root, *OWN_FILES)
    if not files:
        return
    codex = agent()
    chosen, _ = effective(codex, root, "project_doc_max_bytes")
    limit = chosen if isinstance(chosen, int) else MOST_BYTES
    if files[0].stat().st_size > limit:
        fix = (
            f"Shorten it (`engrain refresh` helps), or raise `project_doc_max_bytes` in {codex.servers_file}."
        )
        yield Load(files[0], f" past its size limit of {limit:,} bytes", fix, loaded_bytes=limit)
    else:
        yield Load(files[0])
    for replaced in files[1:]:
        yield Load(replaced, ": AGENTS.override.md replaces it", "Merge that file into it, and delete it.")


FILES = AgentFiles(
    "agents",
    "codex",
    "Codex",
    _loads,
    path="AGENTS.md",
    start="",
    signs=("AGENTS.md", ".codex"),
    read_from=OWN_FILES,
    most_bytes=MOST_BYTES,
    replaced_by="AGENTS.override.md",
)
