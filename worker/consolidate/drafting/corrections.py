"""Rebuild a rule from the parts of what people said, never from their sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from engrain.worker.consolidate.drafting.english import (
    FUNCTION_WORDS,
    base_verb,
    code,
    is_code,
    is_english,
    is_well_formed,
    regex,
    sentence,
    terms,
    with_code_marked,
)
from engrain.worker.consolidate.drafting.lesson import Lesson, read_lesson
from engrain.worker.consolidate.drafting.proposal import Proposal, Theme
from engrain.worker.consolidate.drafting.spelling import in_shared_spelling
from engrain.worker.consolidate.orders import is_standing_order

_TRIED = 6
_TRAILING_CONDITION = (
    r"(\S++ .+?) ((?:when|whenever|before|after|if|for|in(?= \w+s$| \w+ files$)) "
    r"(?!.*(?:instead of|, not|rather than)).+)"
)
_REMOVAL = r"(?:drop|remove|delete|take out|strip|revert|skip) "
_PRONOUN = r"\b(?:it|them|one|another)\b(?!')"


def from_corrections(texts: Sequence[str], theme: Theme) -> Proposal:
    lessons = {lesson for lesson in map(read_lesson, in_shared_spelling(texts)) if lesson}
    if not lessons:
        english = any(map(is_english, texts))
        doubt = "no clear instruction could be taken from it" if english else "it is not in English"
        return Proposal(None, 0.25, doubts=(f"A prompt is never copied into a rule, and {doubt}.",))
    ranked = sorted(lessons, key=lambda lesson: (-_merit(lesson, theme), repr(lesson)))
    if any(_opposed(ranked[0], other) for other in ranked[1:]):
        return Proposal(None, 0.2, doubts=("The examples disagree about which side to use.",))
    completed = [_completed(lesson, ranked, theme) for lesson in ranked[:_TRIED]]
    for lesson in sorted(completed, key=_needs_context):
        for rule in _wordings(lesson):
            if is_well_formed(rule) and not copies(rule, texts):
                confidence = 0.7 if any(map(is_standing_order, texts)) else 0.65
                doubts = _doubts(lesson, ranked)
                return Proposal(rule, 0.5 if doubts else confidence, doubts=doubts)
    doubt = "A prompt is never copied into a rule, and this one is too short to rebuild."
    return Proposal(None, 0.45, doubts=(doubt,))


def copies(rule: str, prompts: Sequence[str]) -> bool:
    """Whether `rule` holds one of the prompts word for word."""
    own = _bare(rule)
    return any(bare.count(" ") > 3 and bare in own for bare in map(_bare, prompts))


def _bare(text: str) -> str:
    return " ".join(["", *regex(r"\w++").findall(text.lower()), ""])


def _doubts(lesson: Lesson, others: Sequence[Lesson]) -> tuple[str, ...]:
    if any(_undercuts(lesson, other) or _undercuts(other, lesson) for other in others):
        return ("An example may ask for the opposite.",)
    return ("It may not stand alone; say what it applies to.",) if _needs_context(lesson) else ()


def _needs_context(lesson: Lesson) -> bool:
    """Whether it only makes sense beside the code that it was said about, as "return a list" does."""
    if regex(r"\b(?:too|there|as well)$").search(lesson.do):
        return True
    if lesson.instead_of or lesson.avoid or lesson.when:
        return False
    is_bare = len(terms(_object(lesson.do))) < 2 and not any(map(is_code, lesson.do.split()))
    return is_bare or bool(
        regex(_PRONOUN).search(lesson.do) or regex(_REMOVAL + r"the \S++$").match(lesson.do)
    )


def _object(order: str) -> str:
    return order.partition(" ")[2]


def _merit(lesson: Lesson, theme: Theme) -> float:
    parts = f"{lesson.do} {lesson.instead_of} {lesson.avoid} {lesson.when}"
    has_both_sides = bool(lesson.do and (lesson.instead_of or lesson.avoid))
    leans_on_context = bool(regex(rf"{_PRONOUN}|\d{{3}}").search(parts))
    is_errand = bool(regex(_REMOVAL).match(lesson.do))
    # A side that nobody else mentions is a slip, one case's detail or another lesson.
    strays = sum(
        not theme.shares(side) for side in (_object(lesson.do), lesson.instead_of, lesson.avoid) if side
    )
    return (
        theme.fit(parts)
        - 0.6 * strays
        + 0.5 * has_both_sides
        + 0.1 * bool(lesson.why)
        - 0.3 * (leans_on_context + is_errand)
    )


def _sides(lesson: Lesson) -> tuple[frozenset[str], frozenset[str]]:
    wanted, unwanted = terms(lesson.do), terms(f"{lesson.instead_of} {lesson.avoid}")
    return wanted - unwanted, unwanted - wanted


def _undercuts(a: Lesson, b: Lesson) -> bool:
    """Whether `a` asks for the very thing that `b` turns down."""
    if a == b or regex(_REMOVAL + "|replace |move ").match(a.do):
        return False
    unwanted = terms(b.instead_of or _object(b.avoid)) - terms(b.do)
    acts_otherwise = b.avoid and not b.avoid.startswith(("use ", "add ", "set ", a.do.partition(" ")[0]))
    return bool(unwanted) and unwanted <= _sides(a)[0] and not acts_otherwise


def _opposed(a: Lesson, b: Lesson) -> bool:
    (a_wants, a_avoids), (b_wants, b_avoids) = _sides(a), _sides(b)
    swapped = a_wants & b_avoids and b_wants & a_avoids
    return bool(swapped or (a_wants and a_wants == b_avoids) or (b_wants and b_wants == a_avoids))


def _completed(lesson: Lesson, others: Sequence[Lesson], theme: Theme) -> Lesson:
    """With the side that it lacks, where another member gives one in the group's own terms."""
    wanted, unwanted = _sides(lesson)
    if regex(_REMOVAL).match(lesson.do):
        return lesson
    for other in others:
        if _undercuts(lesson, other) or _undercuts(other, lesson):
            continue
        is_general = not regex(rf"^{_REMOVAL}|{_PRONOUN}").search(other.do) and theme.shares(other.do)
        if not lesson.do and is_general and not terms(other.do) & unwanted:
            return replace(lesson, do=other.do)
        avoid = other.avoid or (other.instead_of if other.do.startswith("use ") else "")
        if not unwanted and theme.shares(avoid) and not terms(avoid) & wanted:
            return replace(lesson, avoid=other.avoid or f"use {avoid}")
    return lesson


def _wordings(lesson: Lesson) -> Iterator[str]:
    """The same rule in several forms, the plainest first."""
    if not lesson.instead_of and all(
        regex(r"use (?!only)\S++(?: \S++)?").fullmatch(p) for p in (lesson.do, lesson.avoid)
    ):
        lesson = replace(lesson, instead_of=lesson.avoid.removeprefix("use "), avoid="")
    do, instead_of = _marked_choice(lesson.do, lesson.instead_of)
    avoid = _impersonal(with_code_marked(regex(r"^use any(?=$| in )").sub("use `any`", lesson.avoid)))
    when, why = with_code_marked(lesson.when), with_code_marked(lesson.why)
    parallel = base_verb(instead_of.partition(" ")[0]) and not do.startswith("use ")
    is_phrase = parallel or regex(r"(?:in|on|to|at|from|with|by|as|under) ").match(instead_of)
    for contrast, never in ((" instead of ", "do not"), (", not ", "never"), (" rather than ", "do not")):
        order = f"{do}{', not ' if is_phrase else contrast}{instead_of}" if instead_of else do
        unwanted = f"{never} {avoid}" if avoid and not instead_of else ""
        for first in _placings(order or unwanted, when):
            parts = [first, unwanted if do else ""]
            if regex(_PRONOUN).search(do):
                parts.reverse()  # What "it" stands for comes first.
            parts = [part for part in parts if part]
            if why and not any(" because " in part for part in parts):
                parts[-1] += f", {why}"
            yield " ".join(map(sentence, parts))


def _placings(order: str, when: str) -> Iterator[str]:
    yield f"{order} {when}".strip()
    if when:
        yield f"{when}, {order}"
    elif (tail := regex(_TRAILING_CONDITION).fullmatch(order)) and tail[1].count("`") % 2 == 0:
        dangles = tail[1].rpartition(" ")[2] in FUNCTION_WORDS - {"it", "them", "first", "up", "out"}
        if not dangles:
            yield f"{tail[2]}, {tail[1]}"


def _marked_choice(do: str, instead_of: str) -> tuple[str, str]:
    """If one of two single names is code, so is the other."""
    names = (do.removeprefix("use "), instead_of)
    if all(regex(r"[a-z][\w./-]*+").fullmatch(name) for name in names) and any(map(is_code, names)):
        return f"use {code(names[0])}", code(names[1])
    return _impersonal(with_code_marked(do)), with_code_marked(instead_of)


def _impersonal(part: str) -> str:
    return regex(r"\bme\b").sub("the user", regex(r"\bunless [Ii] ask\b").sub("unless asked", part))
