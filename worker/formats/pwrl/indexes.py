"""The listings that are made from the pages alone. They are written, never read."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime

from engrain.core.clock import iso
from engrain.core.markdown import plain
from engrain.worker.formats.pwrl.categories import SEVERITIES
from engrain.worker.formats.pwrl.index_page import link
from engrain.worker.formats.pwrl.learning import Learning

NOTICE = "engrain writes this list from the pages. Changes made here are overwritten."
_RECENT = 20
_PRIORITY = {"high": "critical", "medium": "important", "low": "nice_to_know"}

Groups = dict[str, list[Learning]]


def listings(learnings: Sequence[Learning], now: datetime) -> dict[str, str]:
    """Each listing's name and text, for `learnings`, which are newest first."""
    by_type = _grouped(learnings, lambda learning: [learning.category])
    by_domain = _grouped(learnings, lambda learning: learning.domains or ["general"])
    by_severity = _grouped(learnings, lambda learning: [learning.severity])
    recent = "".join(f"- {one.date or 'undated'}: {link(one)}\n" for one in learnings[:_RECENT])
    return {
        "BY_TYPE.md": _page("Type", by_type),
        "BY_DOMAIN.md": _page("Domain", by_domain),
        "BY_SEVERITY.md": _page("Severity", {s: by_severity[s] for s in SEVERITIES if s in by_severity}),
        "RECENT.md": f"# Recent Learnings\n\n{NOTICE}\n" + (f"\n{recent}" if recent else ""),
        ".index.json": _json(learnings, by_type, by_domain, now),
    }


def _grouped(learnings: Sequence[Learning], keys: Callable[[Learning], Sequence[str]]) -> Groups:
    groups = defaultdict(list)
    for learning in learnings:
        for key in keys(learning):
            groups[key].append(learning)
    return dict(sorted(groups.items()))


def _page(name: str, groups: Groups) -> str:
    sections = (
        f"\n## {plain(value)}\n\n" + "".join(f"- {link(learning)}\n" for learning in members)
        for value, members in groups.items()
    )
    return f"# Learnings by {name}\n\n{NOTICE}\n" + "".join(sections)


def _json(learnings: Sequence[Learning], by_type: Groups, by_domain: Groups, now: datetime) -> str:
    def ids(groups: Groups) -> dict[str, list[str]]:
        return {value: [learning.id for learning in members] for value, members in groups.items()}

    document = {
        "version": "1.0",
        "generated_at": iso(now),
        "total_learnings": len(learnings),
        "by_type": {value: len(members) for value, members in by_type.items()},
        "by_domain": {value: len(members) for value, members in by_domain.items()},
        "learnings": [_item(learning) for learning in learnings],
        "indexes": {
            "by_type": ids(by_type),
            "by_domain": ids(by_domain),
            "keywords": ids(_grouped(learnings, lambda learning: learning.tags)),
        },
    }
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _item(learning: Learning) -> dict[str, object]:
    """With the keys of PWRL's specification and those of the files that its agents write."""
    return {
        "id": learning.id,
        "slug": learning.slug,
        "title": learning.title,
        "type": learning.category,
        "domain": next(iter(learning.domains), ""),
        "domains": learning.domains,
        "priority": _PRIORITY[learning.severity],
        "severity": learning.severity,
        "tags": learning.tags,
        "keywords": [learning.title.lower(), *learning.tags],
        "path": learning.path,
        "created_at": learning.date,
    }
