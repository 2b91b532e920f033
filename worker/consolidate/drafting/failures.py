"""Word a rule from failed commands and the fixes that worked."""

from collections import Counter
from collections.abc import Sequence

from engrain.core.english import code, sentence, terms
from engrain.core.faults import NOT_FOUND, UNMATCHED_GLOB, missing_program
from engrain.core.guard import bypasses
from engrain.core.model import Observation
from engrain.core.shell import base_name
from engrain.core.text import LONGEST_TITLE, clip, plural, regex
from engrain.core.titles import title_for
from engrain.worker.consolidate.drafting.remedies import Remedy, head, main_step, remedy
from engrain.worker.consolidate.drafting.symptoms import shows, symptom
from engrain.worker.consolidate.drafting.wording import Wording


def from_failures(failures: Sequence[Observation]) -> Wording:
    honest = (failure for failure in failures if failure.resolution and not skips_a_check(failure))
    fixed = [(f, found) for f in honest if (found := remedy(f.command, f.error, f.resolution))]
    remedies = [found for _, found in fixed]
    if not remedies:
        return Wording(None, 0.3, _trouble(failures), ("No fix that can be repeated was recorded.",))
    best, support = _commonest(remedies)
    rivals = len({other.key for other in remedies if not _agrees(best, other)})
    if rivals > 1 and 2 * support < len(remedies):
        doubt = f"It was followed by {rivals + 1} different fixes, and none prevails."
        return Wording(None, 0.2, _trouble(failures), (doubt,))
    doubts = []
    confidence = min(0.58 + 0.1 * support, 0.95) - (0 if best.exact else 0.2)
    if support == 1:
        doubts.append("The fix was seen once.")
    if others := len(remedies) - support:
        doubts.append(f"Another fix was used {plural(others, 'time')}.")
        confidence -= 0.3 * others / len(remedies)
    # The error and the command are those that this fix cured, not a neighbour's.
    cured = [f for f, found in fixed if found.key == best.key or (not best.habit and _agrees(best, found))]
    sign = symptom([f.error for f in cured if f.error], [f.error for f in failures if f.error])
    commands = [f.command for f in failures if f.command and (f in cured or shows(f.error, sign))]
    if not sign and not best.habit:
        doubts.append("No error message says when it applies.")
        confidence = min(confidence, 0.6)
    fix = _for_any_path(_for_all_programs(best, remedies), commands)
    rule, title = _worded(fix, commands, _naming_the_missing(sign, cured))
    return Wording(rule, confidence, title, tuple(doubts))


def skips_a_check(failure: Observation) -> bool:
    return bool(failure.resolution) and bypasses(failure.resolution) and not bypasses(failure.command)


def _naming_the_missing(sign: str, failures: Sequence[Observation]) -> str:
    """A bare "command not found" blames the command, though a git hook may have run the program."""
    if sign != NOT_FOUND:
        return sign
    missing = [(base_name(missing_program(f.error)), main_step(f.command).program) for f in failures]
    inner = Counter(name for name, program in missing if name and name != program)
    name = max(sorted(inner), key=inner.__getitem__, default="")
    return f"{name}: {sign}" if 2 * inner[name] > len(failures) else sign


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


def _for_all_programs(fix: Remedy, remedies: Sequence[Remedy]) -> Remedy:
    programs = sorted({other.launched for other in remedies if other.key == fix.key} - {""})
    if not fix.launched or len(programs) < 2:
        return fix
    return fix._replace(advice=f"run {_listed(programs[:4], 'and')} with {code(fix.key)}")


def _for_any_path(fix: Remedy, commands: Sequence[str]) -> Remedy:
    """A path that the fix took over from just one of the failed commands is that occasion's."""
    path = regex(r"(?<= )[\w.-]*+/[\w./-]++(?=`$)").search(fix.advice)
    if fix.habit or not path or len(commands) < 2 or sum(path[0] in one.split()[1:] for one in commands) != 1:
        return fix
    return fix._replace(advice=f"{fix.advice[: path.start()]}<path>`")


def _listed(names: Sequence[str], link: str) -> str:
    *most, last = map(code, names)
    return f"{', '.join(most)} {link} {last}" if most else last


def _worded(fix: Remedy, commands: Sequence[str], sign: str) -> tuple[str, str]:
    if fix.habit:
        if not sign:
            return sentence(fix.advice), ""
        otherwise = ": otherwise they fail with" if "` and `" in fix.advice else ": otherwise it fails with"
        if sign.startswith(UNMATCHED_GLOB):  # Naming the shell makes it a fact about this machine.
            otherwise = ": otherwise zsh fails with"
        link = ", which fails with" if " instead of " in fix.advice else otherwise
        return sentence(f"{fix.advice}{link} {code(sign)}"), title_for(sentence(fix.advice))
    subject = _common_command(commands)
    if not subject and " to `" in fix.advice:  # An option helps only the program that takes it.
        program = fix.advice.rpartition(" to ")[2].strip("`").partition(" ")[0]
        commands = [command for command in commands if main_step(command).call[:1] == (program,)]
        subject = _common_command(commands)
    who = _who(subject, commands)
    condition = f"{who} fails with {code(sign)}" if sign else f"{who} fails"
    # An option that several subcommands needed belongs to none of them.
    advice = fix.advice.partition(f" to `{subject}")[0] if subject else fix.advice
    titles = [f"{fix.advice} to fix {code(sign)}"] if sign else []
    titles += [f"{advice} when {who} fails"] if subject else []
    title = next((title for title in titles if len(title) <= LONGEST_TITLE), fix.advice)
    return sentence(f"If {condition}, {advice}"), title_for(sentence(title))


def _who(subject: str, commands: Sequence[str]) -> str:
    """What fails, as exactly as the commands allow."""
    heads = Counter(filter(None, (head(main_step(command)) for command in commands)))
    if subject:
        verbs = sorted({" ".join(name.split()[:2]) for name in heads})
        if " " in subject or subject in verbs:
            return code(subject)
        return _listed(verbs, "or") if 0 < len(verbs) <= 3 else f"any {code(subject)} command"
    if 0 < len(heads) <= 2:
        return _listed(sorted(heads), "or")
    if not heads:
        return "a command"
    programs = Counter(name.partition(" ")[0] for name in heads.elements())
    typical = max(sorted(heads), key=lambda name: (programs[name.partition(" ")[0]], heads[name], -len(name)))
    return f"a command such as {code(typical)}"


def _common_command(commands: Sequence[str]) -> str:
    """The longest opening that most of the commands share."""
    calls = [main_step(command) for command in commands]
    if len(calls) == 1:
        return head(calls[0])
    counts = Counter(step.call[:length] for step in calls for length in range(1, min(len(step.call), 6) + 1))
    shared = [words for words, count in counts.items() if 3 * count > 2 * len(calls)]
    longest = max(shared, key=lambda words: (len(words), words), default=())
    return clip(regex(r""" (?:-\S++ )?["'].*""").sub("", " ".join(longest).partition("\n")[0]), 52)


def _trouble(failures: Sequence[Observation]) -> str:
    errors = [failure.error for failure in failures if failure.error]
    sign = _naming_the_missing(symptom(errors, errors), failures)
    subject = _common_command([failure.command for failure in failures if failure.command])
    if subject and sign and len(subject + sign) + 16 <= LONGEST_TITLE:
        return f"{code(subject)} fails with {code(sign)}"
    if subject:
        return f"{code(subject)} keeps failing"
    return title_for(f"Commands fail with {code(sign)}") if sign else ""
