"""The rule for a group of observations, where one can be worded without a model. See docs/candidates.md."""

from collections import Counter
from collections.abc import Sequence

from engrain.core.english import sentence, terms, with_code_marked
from engrain.core.labels import infer_globs, infer_rule_type
from engrain.core.model import Draft, Observation, Type, Voice
from engrain.core.redact import is_redacted
from engrain.core.text import clip, one_line
from engrain.core.titles import title_for
from engrain.worker.consolidate.drafting.failures import from_failures
from engrain.worker.consolidate.drafting.notes import from_notes
from engrain.worker.consolidate.drafting.prompts import from_prompts, from_requests
from engrain.worker.consolidate.drafting.wording import Theme, Wording
from engrain.worker.consolidate.sensitive import concerns_of
from engrain.worker.sessions.orders import without_filler

_LONGEST_GIST = 500
_LONGEST_NOTE = 2000
_BELOW_HIGH = 0.74


def draft(observations: Sequence[Observation]) -> Draft:
    """The rule that a group teaches. The order of its members makes no difference."""
    members = sorted(observations, key=lambda o: (o.text, o.resolution, o.command, o.error, o.voice, o.type))
    theme = Theme(map(_words, members))
    best = max(_proposals(members, theme), key=lambda p: (p.rule is not None, p.confidence + 0.2 * p.share))
    rule, doubts = best.rule, best.doubts
    gist = _gist(members, theme)
    plainest = without_filler(one_line(gist)).rstrip("\ufffd ")
    title = best.title or title_for(rule or (plainest and sentence(with_code_marked(plainest))))
    if sensitive := concerns_of(members, rule or title):
        doubts = ("Rules about permissions, approvals or security are never drafted.",)
        title = f"Needs your wording: {sensitive[0]}"
        return Draft(title, None, 0.2, doubts=doubts, sensitive=sensitive, gist=gist)
    if rule and is_redacted(rule):
        rule, doubts = None, ("A secret was removed from it.",)
    return Draft(
        title=title or "Needs your wording",
        rule=rule,
        confidence=round(best.confidence if rule else min(best.confidence, 0.45), 2),
        rule_type=infer_rule_type(rule or title),
        globs=infer_globs(rule or title),
        doubts=doubts,
        gist="" if rule else gist,
    )


def _words(member: Observation) -> str:
    return f"{member.text} {member.resolution}"[:_LONGEST_NOTE]


def _proposals(members: Sequence[Observation], theme: Theme) -> list[Wording]:
    if requests := [member for member in members if member.voice is Voice.REQUEST and member.text.strip()]:
        return [from_requests(requests, theme)]
    prompts = [member for member in members if member.text and _is_prompt(member)]
    failures = [m for m in members if m.type is Type.ERROR and (m.command or m.error)]
    notes = [
        m for m in members if m.voice is Voice.NOTE and not _is_prompt(m) and (m.text or m not in failures)
    ]
    proposals = [
        (from_prompts(prompts, theme), prompts),
        (from_notes(notes, theme), notes),
        (from_failures(failures), failures),
    ]
    return [
        _supported(proposal, members, theme)._replace(share=len(sources) / len(members))
        for proposal, sources in proposals
        if sources
    ] or [Wording(None, 0.2, doubts=("No instruction could be taken from it.",))]


def _supported(proposal: Wording, members: Sequence[Observation], theme: Theme) -> Wording:
    """Each further member that says the same adds confidence. Only a wording free of doubt becomes high."""
    if proposal.rule is None or proposal.confidence > _BELOW_HIGH or len(proposal.doubts) > 1:
        return proposal
    wording = terms(proposal.rule)
    needed = 1 if len(wording) <= 2 else 2
    backers = [member for member in members if len(wording & terms(_words(member))) >= needed]
    support = sum(member.count for member in backers)
    if support < 2:
        return proposal
    said_in_full = sum(member.count for member in backers if _is_within(terms(member.text), wording))
    repeats = any(member.count > 1 for member in backers)
    is_shared = repeats or said_in_full > 1 or theme.shared_part(proposal.rule) > 0.4
    ceiling = 0.95 if is_shared and not proposal.doubts else _BELOW_HIGH
    return proposal._replace(confidence=min(proposal.confidence + min(0.06 + 0.03 * support, 0.24), ceiling))


def _is_within(part: frozenset[str], whole: frozenset[str]) -> bool:
    return len(part & whole) >= 0.7 * len(part) > 0


def _is_prompt(member: Observation) -> bool:
    """People paste prompts into queues, so a correction counts as one unless it is written up as a lesson:
    a tidy summary, with the remedy beside it."""
    if member.voice.is_prompt or member.type is not Type.CORRECTION:
        return member.voice.is_prompt
    summary = member.text[:_LONGEST_GIST].rstrip(".")
    return not (member.resolution and not summary[:1].islower() and without_filler(summary) == summary)


def _gist(members: Sequence[Observation], theme: Theme) -> str:
    """What was said most often; failing that, what is most like the rest."""
    said = Counter(clip(m.text or m.command or m.resolution, _LONGEST_GIST) for m in members)
    return max(said, key=lambda text: (bool(text), said[text], theme.fit(text)))
