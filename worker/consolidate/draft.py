"""Word the rule for a group of observations. docs/wording.md describes the method."""

from collections.abc import Sequence

from engrain.core.model import Draft, Observation, Type, Voice
from engrain.core.redact import is_redacted
from engrain.core.text import one_line
from engrain.worker.consolidate.domains import infer_globs, infer_rule_type
from engrain.worker.consolidate.drafting.clauses import without_filler
from engrain.worker.consolidate.drafting.corrections import copies, from_corrections
from engrain.worker.consolidate.drafting.english import is_english, regex, sentence, terms, with_code_marked
from engrain.worker.consolidate.drafting.failures import from_failures
from engrain.worker.consolidate.drafting.lesson import read_lesson
from engrain.worker.consolidate.drafting.notes import advice_in, from_notes
from engrain.worker.consolidate.drafting.proposal import Proposal, Theme
from engrain.worker.consolidate.sensitive import concerns_of
from engrain.worker.consolidate.titles import title_for

__all__ = ["draft", "title_for"]

_LONGEST_PROMPT = 600
_LONGEST_NOTE = 2000
_BELOW_HIGH = 0.74


def draft(observations: Sequence[Observation]) -> Draft:
    """The rule that a group teaches. The order of its members makes no difference."""
    members = sorted(observations, key=lambda o: (o.text, o.resolution, o.command, o.error, o.voice, o.type))
    theme = Theme(map(_words, members))
    best = max(_proposals(members, theme), key=lambda p: (p.rule is not None, p.confidence + 0.2 * p.share))
    rule, doubts = best.rule, best.doubts
    title = best.title or title_for(rule or _plainest(members, theme))
    if sensitive := concerns_of(members, rule or title):
        doubt = "Rules about permissions, approvals or security are never drafted."
        return Draft(f"Needs your wording: {sensitive[0]}", None, 0.2, doubts=(doubt,), sensitive=sensitive)
    if rule and is_redacted(rule):
        rule, doubts = None, ("A secret was removed from it.",)
    return Draft(
        title=title or "Needs your wording",
        rule=rule,
        confidence=round(best.confidence if rule else min(best.confidence, 0.45), 2),
        rule_type=infer_rule_type(rule or title),
        globs=infer_globs(rule or title),
        doubts=doubts,
    )


def _words(member: Observation) -> str:
    return f"{member.text} {member.resolution}"[:_LONGEST_NOTE]


def _proposals(members: Sequence[Observation], theme: Theme) -> list[Proposal]:
    if requests := [
        member.text for member in members if member.voice is Voice.REQUEST and member.text.strip()
    ]:
        return [Proposal(_tidied(max(requests, key=theme.fit)), 0.9)]
    said = [member for member in members if member.text and _is_said(member)]
    prompts = [member.text[:_LONGEST_PROMPT] for member in said]
    failures = [m for m in members if m.type is Type.ERROR and (m.command or m.error)]
    notes = [
        m for m in members if m.voice is Voice.NOTE and not _is_said(m) and (m.text or m not in failures)
    ]
    proposals = []
    if said:
        proposals.append((_with_remedy(from_corrections(prompts, theme), said, theme), said))
    if notes:
        proposals.append((from_notes(notes, theme), notes))
    if failures:
        proposals.append((from_failures(failures), failures))
    kept = [
        _supported(proposal, members, theme)._replace(share=len(sources) / len(members))
        for proposal, sources in proposals
        if not (proposal.rule and copies(proposal.rule, prompts))
    ]
    return kept or [Proposal(None, 0.2, doubts=("No instruction could be taken from it.",))]


def _supported(proposal: Proposal, members: Sequence[Observation], theme: Theme) -> Proposal:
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


def _is_said(member: Observation) -> bool:
    """People paste prompts into queues, so a correction counts as one unless it is written up as a lesson:
    a tidy summary of the trouble, with the advice beside it."""
    if member.voice.is_prompt or member.type is not Type.CORRECTION:
        return member.voice.is_prompt
    summary = member.text[:_LONGEST_PROMPT]
    is_tidy = summary[:1].isupper() and without_filler(summary) == summary
    return not (is_tidy and advice_in(member.resolution) and not read_lesson(summary))


def _with_remedy(proposal: Proposal, said: Sequence[Observation], theme: Theme) -> Proposal:
    """Add the resolution that was noted beside a correction, where it makes the rule exact."""
    noted = {advice_in(member.resolution) for member in said if member.voice is Voice.NOTE} - {""}
    if not noted or proposal.confidence <= 0.2:
        return proposal
    advice = sentence(with_code_marked(max(sorted(noted), key=theme.fit)))
    if proposal.rule is None:
        return Proposal(advice, 0.6)
    if "`" in advice and ". " not in proposal.rule and not terms(advice) <= terms(proposal.rule):
        return proposal._replace(rule=f"{proposal.rule} {advice}")
    return proposal


def _tidied(request: str) -> str:
    text = regex(r"(?i)^(?:please )?remember(?: that| this:|:) ").sub("", one_line(request))
    return sentence(with_code_marked(text)) if is_english(text) else text


def _plainest(members: Sequence[Observation], theme: Theme) -> str:
    """What to call a group that has no rule: the member most like the others."""
    texts = [
        without_filler(one_line((m.text or m.resolution)[:_LONGEST_PROMPT])).rstrip("\ufffd ")
        for m in members
    ]
    best = max(texts, key=lambda text: (bool(text), is_english(text), theme.fit(text)))
    return best and sentence(with_code_marked(best))
