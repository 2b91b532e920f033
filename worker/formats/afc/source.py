"""The learner queue of afc (all-for-claudecode): the first line of each prompt that gave a standing order."""

import json
import re
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from engrain.core.clock import iso, parse_time
from engrain.core.edits import Edit, Style, changing
from engrain.core.model import Observation, Project, Type, Voice
from engrain.core.parsing import read_entries, text_field
from engrain.core.paths import PROJECT_FOLDER
from engrain.core.source import Outcome, Source, Verdict
from engrain.worker.formats.excerpts import lesson_in
from engrain.worker.formats.queues import Wanted, append_lines, clear_lines, entry_key, existing, take_lines
from engrain.worker.sessions.orders import advises, is_vague

_QUEUE = ".claude/.afc-learner-queue.jsonl"
_EXCERPT_LENGTH = 80
_PEOPLE = (
    r"(?:(?:user|owner|member|customer|tenant|visitor|viewer|editor|manager|employee|subscriber)s?"
    r"|staff|anyone|everyone|the public)"
)
# afc drafts no rule on these, whether it would loosen or tighten them.
_BANNED = {
    "permissions": r"permissions?|(?:allow|deny|white|black)[- ]?list\w*|sudo|chmod",
    "security policy": r"security|sandbox\w*",
    "approvals": r"approv\w+|sign[- ]?offs?|(?:ask(?:ing)?|check with) (?:me|first|before)|without asking",
    "hooks": r"(?<!react )(?<!custom )hooks?|pre-(?:commit|push)|(?:pre|post)tooluse",
    "tool access": r"(?:the|any) \S+ tools?|tool (?:access|calls?|use)|web(?:fetch|search)|mcp",
    "the agent's settings": r"settings(?:\.local)?\.json|claude(?: code)? (?:settings|config\w*)",
    "authentication": (
        r"o?auth[n2]?|(?:un)?authenticat\w+|log-?ins?|passwords?|credentials?|jwts?|sso|mfa"
        r"|bearer|secrets?|redacted"
        # A bare "token" or "key" is as often a parser's, a design's or a dictionary's.
        r"|\w*(?:api|access|auth|csrf|refresh|session|ssh)[-_ ]?(?:tokens?|keys?)"
        r"|tokens?\b.{0,30}\b(?:header|cookie)s?"
    ),
    "authorization": (
        r"authz|(?:un)?authori[sz]\w+|access (?:control|check|level|right|rule)s?|[ra]bac|acls?|iam|rls"
        r"|(?:un)?privileged?s?|entitlements?|(?<!aria )(?<!ansible )(?<!by )roles?(?!=| attribute)"
        r"|row[- ]level|ownership checks?|(?:check|verify) (?:\S+ )?ownership|impersonat\w+"
        r"|(?:is_?|super)?admin(?:istrator)?s?|superusers?|guests?|moderators?"
        r"|(?:logged|signed)[- ](?:in|out) (?:users?|people)"
        r"|(?:grant|deny|revoke|restrict|limit|give)\w* (?:\S+ ){0,3}access"
        # It is mostly said without naming it, as who may do what.
        rf"|(?:let|allow|permit|forbid|prevent|block|stop|deny|only|non)[- ](?:\S+ ){{0,2}}{_PEOPLE}"
        rf"|{_PEOPLE}(?:[- ]only| (?:can|cannot|may|access|owns?))"
        rf"|{_PEOPLE} (?:\S+ ){{1,3}}(?:see|view|access|edit|delete|their own)"
        rf"|(?:restrict|limit|reserve|hid|expos|visible|accessible)\w* (?:\S+ ){{0,6}}(?:to|for|from) "
        rf"(?:\S+ ){{0,2}}{_PEOPLE}"
        rf"|(?:other|another) {_PEOPLE}|(?:by|to|cross|across|per)[- ](?:the )?(?:current )?tenants?"
    ),
}


def _observation(entry: dict[str, Any]) -> Observation | str:
    if entry.get("excerpt") is None:
        raise ValueError('the entry has no "excerpt"')
    timestamp = parse_time(entry.get("timestamp"))
    excerpt = lesson_in(text_field(entry, "excerpt")).rstrip("\ufffd ")
    was_cut = _was_cut(str(entry["excerpt"]))
    # The order may have stood after the cut, or on a later line of the prompt.
    shows_order = advises(excerpt) or not excerpt.isascii()
    if not excerpt or is_vague(excerpt) or (was_cut and not shows_order):
        return "vague"
    return Observation(
        type=Type.CORRECTION,
        text=excerpt + ("…" if was_cut else ""),
        voice=Voice.ORDER if shows_order else Voice.PROMPT,
        category=text_field(entry, "signal_type"),
        context=_stage(text_field(entry, "source")),
        session=timestamp.date().isoformat() if timestamp else None,
        timestamp=timestamp,
        source_id=text_field(entry, "id") or None,
        key=entry_key(entry),
    )


def _was_cut(excerpt: str) -> bool:
    """afc cuts by bytes on Linux, which may split a character, and by characters elsewhere."""
    lengths = (len(excerpt), len(excerpt.encode(errors="replace")))
    return excerpt.endswith("\ufffd") or (_EXCERPT_LENGTH in lengths and not excerpt.endswith((".", "!")))


def _stage(source: str) -> str:
    match source.split(":"):
        case ["pipeline", feature, phase]:
            return f"afc pipeline {feature}, {phase} phase"
        case _:
            return ""


def _banned(text: str) -> list[str]:
    found = (subject for subject, words in _BANNED.items() if re.search(rf"(?i)\b(?:{words})\b", text))
    return [f"afc drafts no rule on {subject}" for subject in found]


def _settle(project: Project, outcome: Outcome) -> list[Edit]:
    root, queue = project.path, project.path / _QUEUE
    if outcome.verdict is Verdict.RESET:
        return changing(clear_lines(root, path, Style.APPENDED) for path in existing(queue))
    cleaned, originals = take_lines(
        root, queue, Wanted(outcome.observations), Style.APPENDED, also=outcome.clutter
    )
    if outcome.verdict is not Verdict.DRAINED:
        return changing([cleaned])
    archive = root / PROJECT_FOLDER / f"afc-archive-{outcome.now:%Y%m}.jsonl"
    return changing([append_lines(root, archive, originals), cleaned])


def _switch(project: Project, now: datetime) -> tuple[Path, str]:
    content = json.dumps({"enabled": True, "createdAt": iso(now)})
    return project.path / ".claude/afc/learner.json", content + "\n"


SOURCE = Source(
    name="afc",
    find=lambda project: existing(project.path / _QUEUE),
    folders=lambda project: [(project.path / _QUEUE).parent],
    read_lines=partial(read_entries, _observation),
    settle=_settle,
    target="afc",
    banned=_banned,
    quotable=False,
    cap=50,
    switch=_switch,
)
