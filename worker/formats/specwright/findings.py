"""The findings that Specwright 2 records for each piece of work, where nobody has decided them yet."""

from functools import partial
from pathlib import Path
from typing import Any

from engrain.core.clock import parse_time
from engrain.core.edits import Edit, plan_edit, where_readable
from engrain.core.model import Observation, Project, Type
from engrain.core.parsing import parse_json, text_field
from engrain.core.source import Outcome, Reading, Source, Verdict, own_key
from engrain.core.text import as_read
from engrain.worker.agents import json_text
from engrain.worker.formats.json_lists import list_in, read_list
from engrain.worker.formats.queues import keyword_field

_FOLDER = ".specwright/learnings"
_DECIDED = ("promoted", "dismissed")


def _find(project: Project) -> list[Path]:
    return sorted((project.path / _FOLDER).glob("*.json"))


def _read(text: str, reading: Reading) -> None:
    document = parse_json(text, reading.path)
    work = document if isinstance(document, dict) else {}
    if work and "findings" not in work:
        reading.ignore("no findings")
        return
    read_list(text, reading, "findings", partial(_observation, reading.path, work))


def _observation(path: Path, work: dict[str, Any], finding: dict[str, Any]) -> Observation | str:
    disposition = keyword_field(finding, "disposition")
    for decision in _DECIDED:
        if disposition.startswith(decision):
            return f"already {decision}"
    proposed, description = text_field(finding, "proposedRule"), text_field(finding, "description")
    if not proposed and not description:
        raise ValueError('the finding has neither "proposedRule" nor "description"')
    return Observation(
        type=Type.DISCOVERY,
        text=proposed or description,
        context=description if proposed else "",
        category=text_field(finding, "category"),
        session=text_field(work, "workId") or path.stem,
        timestamp=parse_time(work.get("timestamp")),
        source_id=text_field(finding, "id") or None,
        key=_key(path, finding),
    )


def _key(path: Path, finding: dict[str, Any]) -> str:
    return own_key(path.name, str(finding.get("description")), str(finding.get("proposedRule")))


def _settle(project: Project, outcome: Outcome) -> list[Edit]:
    if outcome.verdict is not Verdict.APPROVED:
        return []
    keys = {observation.key for observation in outcome.observations}
    disposition = f"promoted:{outcome.written[0].path.stem if outcome.written else 'engrain'}"

    def promote(path: Path, text: str) -> str:
        for position, finding in enumerate(list_in(as_read(text), path, "findings")):
            if isinstance(finding, dict) and _key(path, finding) in keys:
                text = json_text.put(text, ("findings", position, "disposition"), disposition)
        return text

    return where_readable(_find(project), lambda path: plan_edit(project.path, path, partial(promote, path)))


SOURCE = Source(
    name="specwright-findings",
    find=_find,
    folders=lambda project: [project.path / _FOLDER],
    read_text=_read,
    settle=_settle,
    target="specwright",
)
