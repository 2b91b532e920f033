"""Other tools' readers and writers, used directly: no database, no journal."""

from engrain.core.files import read_text
from engrain.core.model import Project, Rule, Scope
from engrain.core.source import Outcome, Reading
from engrain.core.target import Proposal
from engrain.worker.registry import all_sources, all_targets
from support.samples import SAMPLE_NOW


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(name, root):
    """All that one source finds in a project, with each own key counted once, as ingest does."""
    source, project = all_sources()[name], Project(root)
    total, seen = Reading(project, root), set()
    for path in source.find(project):
        reading, text = Reading(project, path), read_text(path)
        if source.read_text:
            source.read_text(text, reading)
        else:
            lines = enumerate(text.encode().split(b"\n"), 1)
            source.read_lines([(number, line) for number, line in lines if line.strip()], reading)
        for observation in reading.observations:
            observation.source = name
            if not observation.key.startswith("=") or observation.key not in seen:
                total.add(observation)
            seen.add(observation.key)
        total.ignored += reading.ignored
        total.malformed += reading.malformed
    return total


def about(name, root, word):
    return [seen for seen in read(name, root).observations if word in seen.text + seen.command]


def write(edits):
    assert len({edit.path for edit in edits}) == len(edits)
    for edit in edits:
        put(edit.path, edit.after)
    return edits


def settle(name, root, verdict, observations=(), **details):
    outcome = Outcome(verdict, observations, SAMPLE_NOW, **details)
    return write(all_sources()[name].settle(Project(root), outcome))


def rule(text, id="r1", title="A title", **fields):
    return Rule(id, 1, Scope.PROJECT, text, title, SAMPLE_NOW, **fields)


def add(name, root, rule, evidence=(), **details):
    proposal = Proposal(rule, SAMPLE_NOW, evidence, count=len(evidence), **details)
    return write(all_targets()[name].add(Project(root), proposal))


def change(name, root, rule, wording):
    return write(all_targets()[name].change(Project(root), rule, wording))


def known(name, root):
    return list(all_targets()[name].read(Project(root)))
