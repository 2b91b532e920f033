"""The rule files that Gemini CLI loads."""

from collections.abc import Iterator
from pathlib import Path

from engrain.worker.agents.gemini import OWN_FILE
from engrain.worker.agents.rule_files import AgentFiles, Load, files_in, includes


def _loads(root: Path) -> Iterator[Load]:
    # Late, since the hook imports this module to index a changed file.
    from engrain.worker.agents.gemini.settings import agent
    from engrain.worker.agents.settings_files import effective, names_in

    chosen, settings_file = effective(agent(), root, "context", "fileName")
    names = names_in(chosen) or [OWN_FILE]
    read = [root / name for name in names if Path(name).name == name and (root / name).is_file()]
    yield from map(Load, read)
    for own in files_in(root, OWN_FILE):
        if not any(own.samefile(path) for path in read):
            fix = f'Add "GEMINI.md" to `context.fileName` in {settings_file}.'
            caveat = "`context.fileName` leaves out GEMINI.md, which older versions of Gemini CLI may skip."
            read.append(own)
            yield Load(own, fix=fix, caveat=caveat)
    if (root / ".gemini").is_dir() or read:
        for shared in files_in(root, "AGENTS.md"):
            if not any(includes(path, shared) for path in read):
                yield Load(
                    shared, ", which it ignores by default", "Add the line `@./AGENTS.md` to GEMINI.md."
                )


FILES = AgentFiles(
    "gemini",
    "gemini",
    "Gemini CLI",
    _loads,
    path=OWN_FILE,
    start="",
    signs=(OWN_FILE, ".gemini"),
    read_from=(OWN_FILE,),
)
