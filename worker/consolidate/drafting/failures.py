"""Word a rule from failed commands and the fixes that worked."""

from collections import Counter
from collections.abc import Sequence

from engrain.core.guard import bypasses
from engrain.core.model import Observation
from engrain.core.text import clip, plural
from engrain.worker.consolidate.drafting.english import code, regex, sentence, terms
from engrain.worker.consolidate.drafting.proposal import Proposal
from engrain.worker.consolidate.drafting.remedies import Remedy, head, main_step, remedy
from engrain.worker.consolidate.drafting.symptoms import symptom
from engrain.worker.consolidate.titles import LONGEST_TITLE, title_for


def from_failures(failures: Sequence[Observation]) -> Proposal:
    sign = symptom([failure.error for failure in failures if failure.error])
    subject = _common_command([failure.command for failure in failures if failure.command])
    honest = (failure for failure in failures if failure.resolution and not skips_a_check(failure))
    remedies = [found for f in honest if (found := remedy(f.command, f.error, f.resolution))]
    if not remedies:
        return Proposal(None, 0.3, _trouble(subject, sign), ("No fix that can be repeated was recorded.",))
    best, support = _commonest(remedies)
    rivals = len({other.key for other in remedies if not _agrees(best, other)})
    if rivals > 1 and 2 * support < len(remedies):
        doubt = f"It was followed by {rivals + 1} different fixes, and none prevails."
        return Proposal(None, 0.2, _trouble(subject, sign), (doubt,))
    doubts = []
    confidence = min(0.58 + 0.1 * support, 0.95) - (0 if best.exact else 0.2)
    if support == 1:
        doubts.append("The fix was seen once.")
    if others := len(remedies) - support:
        doubts.append(f"Another fix was used {plural(others, 'time')}.")
        confidence -= 0.3 * others / len(remedies)
    rule, title = _worded(best, subject, sign)
    return Proposal(rule, confidence, title, tuple(doubts))


def skips_a_check(failure: Observation) -> bool:
    return bool(failure.resolution) and bypasses(failure.resolution) and not bypasses(failure.command)


def _commonest(remedies: Sequence[Remedy]) -> tuple[Remedy, int]:
    keys, spellings = Counter(found.key for found in remedies), Counter(remedies)
    support = {one: sum(n for other, n in spellings.items() if _agrees(one, other)) for one in spellings}
    best = max(
        spellings,
        key=lambda one: (
            one.exact,
            support[one],
            keys[one.key],
            spellings[one],
            -one.details,
            -len(one.advice),
            one,
        ),
    )
    return best, support[best]


def _agrees(one: Remedy, other: Remedy) -> bool:
    """A description agrees with a fix that it shares a word with."""
    if one.exact and other.exact:
        return one.key == other.key
    return bool(terms(one.advice.partition(" ")[2]) & terms(other.advice))


def _worded(fix: Remedy, subject: str, sign: str) -> tuple[str, str]:
    if fix.habit:
        if not sign:
            return sentence(fix.advice), ""
        link = ", which fails with" if " instead of " in fix.advice else ": otherwise it fails with"
        return sentence(f"{fix.advice}{link} {code(sign)}"), title_for(sentence(fix.advice))
    who = code(subject) if subject else "a command"
    condition = f"{who} fails with {code(sign)}" if sign else f"{who} fails"
    # An option that several subcommands needed belongs to none of them.
    advice = fix.advice.partition(f" to `{subject}")[0] if subject else fix.advice
    titles = [f"{fix.advice} to fix {code(sign)}"] if sign else []
    titles += [f"{advice} when {who} fails"] if subject else []
    title = next((title for title in titles if len(title) <= LONGEST_TITLE), fix.advice)
    return sentence(f"If {condition}, {advice}"), title_for(sentence(title))


def _common_command(commands: Sequence[str]) -> str:
    """The longest opening that most of the commands share."""
    calls = [main_step(command) for command in commands]
    if len(calls) == 1:
        return head(calls[0])
    counts = Counter(step.call[:length] for step in calls for length in range(1, min(len(step.call), 6) + 1))
    shared = [words for words, count in counts.items() if 3 * count > 2 * len(calls)]
    longest = max(shared, key=lambda words: (len(words), words), default=())
    return clip(regex(r""" (?:-\S++ )?["'].*""").sub("", " ".join(longest).partition("\n")[0]), 52)


def _trouble(subject: str, sign: str) -> str:
    if subject and sign and len(subject + sign) + 16 <= LONGEST_TITLE:
        return f"{code(subject)} fails with {code(sign)}"
    if subject:
        return f"{code(subject)} keeps failing"
    return title_for(f"Commands fail with {code(sign)}") if sign else ""
