"""Take a correction apart into what to do, what to avoid, when and why. What fits no part is dropped."""

from dataclasses import dataclass, replace
from functools import lru_cache

from engrain.worker.consolidate.drafting.clauses import CONDITION, clauses, without_filler
from engrain.worker.consolidate.drafting.english import (
    AUXILIARIES,
    FUNCTION_WORDS,
    PROGRAMS,
    VERBS,
    base_verb,
    is_code,
    is_english,
    is_imperative,
    regex,
    uncapitalised,
)

_LONGEST_PART = 16  # Words. Anything longer would be a quotation, not a part.


@dataclass(frozen=True, slots=True)
class Lesson:
    do: str = ""  # Starts with a verb.
    instead_of: str = ""  # The thing that `do` replaces.
    avoid: str = ""  # Starts with a verb.
    when: str = ""
    why: str = ""

    def __bool__(self) -> bool:
        return bool(self.do or self.avoid)


_OPENING_CONDITION = r"(?i)((?:when|whenever|before|after|if|while) [^,]{2,80}+), "
_CONTRAST = (
    r"(?i),? (?:instead of|rather than|and not|but not|(?<!do )(?<!is )(?<!are )(?<!if )(?<!or )not"
    r"|over(?= \S)) "
)
_POINTS_AT_SESSION = (
    r"(?i)\b(?:this|these|those|here|yet|today|for now|for later|the other|the last|my|mine|i|we|our|us"
    r"|whatever|stuff|the rest|the answer|the result|afterwards)\b|\b(?:that|one)$"
    r"|^\S++ (?:that|it|them)\b|\b(?:for|in|to|of|on|with|like) that\b|https?://|, but (?!not)"
)
_PLACED = (
    r"(?i)(?P<what>.{2,60}?) (?:always |should |must )?(?:(?P<through>go(?:es)? (?:through|via))"
    r"|(?:go(?:es)?|lives?|belongs?)(?= (?:in|into|under|next|beside|behind))"
    r"|(?:is|are) (?:always )?(?P<verb>stored|kept|written|named|saved|prefixed|formatted|pinned"
    r"|managed)) (?P<how>.+)"
)
_OBLIGED = (
    r"(?i)(?P<what>(?!-).{2,50}?) (?:should|must|needs? to|ha(?:ve|s) to)(?: always)?(?P<no> not| never)? "
    r"(?P<verb>\w+)(?P<rest>.*)"
)
_HABIT = r"(?P<who>(?:\w++ )?\w++(?<=[^s]s)) (?P<verb>\w++) (?P<rest>[^,]{2,60}+, not .+)"
_NAME = r"[A-Za-z][A-Za-z0-9_.@/-]{0,40}+"
# In other languages only a choice between two names is read: the names need no translation.
_CHOICES_ABROAD = (
    r"(?i)(?<!no )(?<!não )(?<!nunca )\b(?:usa|usamos|use|utiliza|utilise|utilisez|nutze|benutze"
    rf"|verwende|(?<!не )используй) (?P<do>{_NAME}),? "
    r"(?:y no|no|não|en vez de|en lugar de|em vez de|pas|au lieu de|nicht|statt|а не|вместо) "
    rf"(?P<avoid>{_NAME})(?: por favor| bitte)?\W*+$",
    rf"(?:不要|别)使?用 ?(?P<avoid>{_NAME}) ?[，,] ?[请改使要]?用 ?(?P<do>{_NAME})",
    rf"(?<![不别要使])使?用(?:的是)? ?(?P<do>{_NAME}) ?[，,] ?(?:不要|别)使?用 ?(?P<avoid>{_NAME})",
    rf"(?P<avoid>{_NAME}) ?(?:ではなく|じゃなくて)、? ?(?P<do>{_NAME}) ?を使(?:って|う)",
    rf"(?P<avoid>{_NAME}) ?(?:말고|대신) (?P<do>{_NAME})[을를]? (?:써|사용해)",
)


@lru_cache(maxsize=4096)
def read_lesson(text: str) -> Lesson:
    """The parts of `text`. The result is false if it neither asks for nor forbids anything clearly."""
    if not is_english(text):
        choice = next(filter(None, (regex(form).search(text) for form in _CHOICES_ABROAD)), None)
        return Lesson(f"use {choice['do']}", choice["avoid"].rstrip(".")) if choice else Lesson()
    lesson, fact = Lesson(), ""
    parts = clauses(text)
    for clause in parts:
        if lesson and regex(r"(?i)(?:except|unless|only (?:if|when|in|for))\b").match(clause):
            return Lesson()  # Dropping an exception would change the meaning.
        found = _read_clause(clause, follows=bool(lesson))
        if not (lesson or found):
            fact = without_filler(clause)
        lesson = _joined(lesson, found)
    if lesson and not lesson.when and (opening := regex(_OPENING_CONDITION).match(parts[0])):
        condition = uncapitalised(opening[1])  # It governs the later clauses too.
        lesson = lesson if condition in lesson.avoid else replace(lesson, when=condition)
    if changed := regex(r"(?i)you (?:changed|edited|modified) ((?:the )?\S++)").fullmatch(fact):
        return replace(lesson, when=lesson.when or f"after changing {changed[1]}")
    return (
        replace(lesson, why=lesson.why or _reason(f"because {uncapitalised(fact)}"))
        if _is_fact(fact)
        else lesson
    )


def _is_fact(clause: str) -> bool:
    states = not AUXILIARIES.isdisjoint(clause.split()[1:]) or clause.startswith("there's ")
    return states and not regex(r"(?i)\b(?:you|it|that|wrong|ok|fine|why)\b|\?").search(clause)


def _joined(lesson: Lesson, more: Lesson) -> Lesson:
    """The first of each part wins."""
    if more.do and not lesson.do:
        lesson = replace(lesson, do=more.do, instead_of=more.instead_of, when=more.when)
    return replace(lesson, avoid=lesson.avoid or more.avoid, why=lesson.why or more.why)


def _read_clause(clause: str, follows: bool) -> Lesson:
    reason = regex(r"(?i)(?:because|since|so that|so|otherwise) (.+)").match(clause)
    clause = without_filler(clause)
    if not clause or clause.endswith("?"):
        return Lesson()
    when = ""
    if opening := regex(
        rf"(?i)({CONDITION} [^,]{{2,60}}?)(?:, | (?=(?:use|always|never|do not) ))(.+)"
    ).match(clause):
        when, clause = opening[1][0].lower() + opening[1][1:], opening[2]
    clause = regex(r"(?i)^(?:we|i) (?:just |all )?(?=always|never|do not|only|prefer)|^we (?=\w)").sub(
        "", clause
    )
    if avoid := _forbidden(clause):
        avoid = f"{avoid} {when}".strip()
        return Lesson(avoid=avoid) if _stands_alone(avoid, follows) else Lesson()
    if (asked := as_order(clause)) and not (reason and not is_imperative(clause)):
        lesson = _split(asked, when)
        whole = f"{lesson.do} {lesson.instead_of} {lesson.when}".strip()
        return lesson if _stands_alone(whole, follows) else Lesson()
    return Lesson(why=_reason(reason[0] if reason else clause)) if follows else Lesson()


def _forbidden(clause: str) -> str:
    clause = regex(r"(?i)^get rid of (?!the )").sub("no ", clause)
    if match := regex(
        r"(?i)(?:do not|never|not)(?: ever)? (?!mind|worry|forget|think|know|see|need|like|love|want"
        r"|have|be\b|sure)(\S++)(.*)"
    ).match(clause):
        verb = match[1].lower()
        if verb == "do":
            return _using(match[2].strip()) if match[2] else ""
        is_order = not clause.lower().startswith("not") and not verb.endswith(("ed", "ing"))
        if is_order and verb not in VERBS and (verb in PROGRAMS or is_code(match[1])):
            return f"{'run' if verb in PROGRAMS else 'use'} {match[1]}{match[2]}"
        if verb not in VERBS and not _may_be_verb(match[1]):
            return ""
        return f"{verb}{match[2]}" if is_order and (match[2] or verb in VERBS) and verb != "said" else ""
    match = regex(
        r"(?i)(stop|quit|avoid|no more|no) (?!need|idea|way|problem|worries|longer|one\b)(\S++)(.*)"
    ).match(clause)
    if not match:
        return ""
    if match[2].endswith("ing") and (verb := base_verb(match[2])) and (match[3] or match[1].lower() != "no"):
        return f"{verb}{match[3]}"
    thing = match[2] + match[3]
    if (act := regex(r"(force|hand|hard|auto)[ -](\w+ing)\b(.*)").match(thing)) and base_verb(act[2]):
        return f"{act[1]}-{base_verb(act[2])}{act[3]}"
    if gated := regex(r"(\w+?)s? (without .+)").fullmatch(thing):  # "No merges without a review".
        return f"{gated[1]} {gated[2]}" if gated[1] in VERBS else ""
    if match[1].lower() in ("stop", "quit") or not _is_thing(thing, 8):
        return ""
    return _using(thing)


def _may_be_verb(word: str) -> bool:
    return word not in FUNCTION_WORDS and bool(regex(r"[a-z][a-z-]++(?<![^s]s)").fullmatch(word))


def _using(thing: str) -> str:
    """A noun phrase with the verb that suits it."""
    if (acting := regex(r"(.{3,60}?s) (\w+ing) (.+)").fullmatch(thing)) and acting[2] != "using":
        return f"let {acting[1]} {base_verb(acting[2]) or acting[2].removesuffix('ing')} {acting[3]}"
    if regex(r"(?:\S++ )?(?:calls|requests|commits|changes|edits|refactors|cleanups|rewrites)\b").match(
        thing
    ):
        return f"make {thing}"
    return f"{'add' if thing.startswith(('new ', 'extra ')) else 'use'} {thing}"


def as_order(clause: str) -> str:
    """The imperative that a clause amounts to, as "put tests in e2e/" for "tests go in e2e/", or ""."""
    clause = regex(r"(?i)^(?:are|'re) (?:on|using) |^we're (?:on|using) |^stick (?:to|with) ").sub(
        "use ", clause
    )
    if swap := regex(r"(?i)(?:replace|swap) (.{2,40}?) (?:with|for|by) (.{2,40})").fullmatch(clause):
        return f"use {swap[2]} instead of {swap[1]}"
    always = regex(r"(?i)(always|only) (?!\w+s\b)").match(clause)
    order = clause[always.end() :] if always else clause
    first = order.partition(" ")[0]
    if (is_imperative(order) and first not in PROGRAMS) or (always and first.lower() in VERBS):
        order = first.lower() + order[len(first) :]
        return f"only {order}" if always and always[1].lower() == "only" else order
    if match := regex(_PLACED).fullmatch(clause):
        what = _as_noun(match["what"])
        if _is_thing(what, 5):
            verb = base_verb(match["verb"]) if match["verb"] else "put"
            return f"use {match['how']} for {what}" if match["through"] else f"{verb} {what} {match['how']}"
    if match := regex(r"(?i)((?:every|each) .{2,40}?) (?:needs|gets) (?!to )(.+)").fullmatch(clause):
        return f"give {uncapitalised(match[1])} {match[2]}"
    if (match := regex(_OBLIGED).fullmatch(clause)) and _is_thing(match["what"], 5):
        return _obligation(_as_noun(match["what"]), bool(match["no"]), match["verb"], match["rest"])
    if (match := regex(r"(?i)(.{2,40}) only").fullmatch(clause)) and _is_thing(match[1], 3):
        return f"use only {match[1]}"
    if (habit := regex(_HABIT).fullmatch(clause)) and habit["verb"] in VERBS and _is_thing(habit["who"], 2):
        return f"make sure {_as_noun(habit['who'])} {habit['verb']} {habit['rest']}"
    sides = regex(_CONTRAST).split(regex(r"(?i)^it'?s ").sub("", clause))
    if len(sides) == 2 and all(_is_thing(side, 4) for side in sides) and " over " not in clause:
        return f"use {sides[0]} instead of {sides[1]}"
    return ""


def _as_noun(subject: str) -> str:
    """A plural that opened the sentence is no name, so it loses its capital."""
    return (
        subject.lower()
        if regex(r"[A-Z][a-z]++(?: [a-z]++)*+(?<=s)").fullmatch(subject)
        else uncapitalised(subject)
    )


def _obligation(subject: str, negated: bool, verb: str, rest: str) -> str:
    if " or " in rest:  # "…must do this or it breaks": the threat cannot follow "make sure".
        rest = regex(r",? or (?:else|the|it|they) .*").sub("", rest)
    many = subject.endswith("s") and not subject.endswith("ss")
    if verb == "be":
        verb = ("are" if many else "is") + (" not" if negated else "")
    elif negated:
        verb = f"never {verb}" if many else f"does not {verb}"
    elif not many:
        verb = (
            "has" if verb == "have" else verb + ("es" if verb.endswith(("s", "sh", "ch", "o", "x")) else "s")
        )
    return f"make sure {subject} {verb}{rest}"


def _split(order: str, when: str) -> Lesson:
    """Separate "use A instead of B in C" into its three parts."""
    instead_of = ""
    contrast = regex(_CONTRAST).search(order)
    if (
        contrast
        and not order.startswith("make sure")
        and (contrast[0] != " over " or order.startswith("prefer"))
    ):
        order, instead_of = order[: contrast.start()], order[contrast.end() :]
        order = regex(r"^prefer (?!to |\w+ing )").sub("use ", order)
    tail = regex(rf"(.+?) ({CONDITION} .+)").fullmatch(instead_of)
    if tail and not when and not regex(rf"\b{CONDITION} ").search(order):
        instead_of, when = tail[1], tail[2]
    return Lesson(order, instead_of, when=when)


def _is_thing(phrase: str, most_words: int) -> bool:
    """Whether it can be a short noun phrase, rather than a sentence."""
    words = phrase.lower().split()
    verbs = AUXILIARIES | {
        "that's",
        "thats",
        "it's",
        "its",
        "it",
        "they",
        "there",
        "why",
        "what",
        "not",
        "never",
    }
    return 0 < len(words) <= most_words and verbs.isdisjoint(words) and not FUNCTION_WORDS.issuperset(words)


def _stands_alone(part: str, follows: bool) -> bool:
    prose = regex(r"`[^`]*+`").sub("code", part)
    if follows:  # An earlier part has named what "it" is.
        prose = regex(r"^(\S++) (?:it|them)\b").sub(r"\1 code", prose)
    prose = prose.lower().replace("unless i ask", "")
    names_something = any(
        is_code(word) or word not in FUNCTION_WORDS or word == "any" for word in prose.split()[1:]
    )
    return (
        names_something
        and len(prose.split()) <= _LONGEST_PART
        and not regex(_POINTS_AT_SESSION).search(prose)
    )


def _reason(clause: str) -> str:
    """A clause that explains, worded to follow a rule."""
    if (
        not 3 <= len(clause.split()) <= 12
        or "you" in clause.split()
        or regex(_POINTS_AT_SESSION).search(clause)
    ):
        return ""
    if regex(r"(?i)(?:because|since|so) ").match(clause):
        return clause
    if regex(r"(?i)(?:it|they) (?!is \w+$)|otherwise |.* otherwise$").match(clause):
        return f"because {uncapitalised(clause)}"
    return ""
