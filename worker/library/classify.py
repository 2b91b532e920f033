"""Phase 2: what kind of learning an observation makes, and how sure that is."""

import re
import uuid
from collections import Counter
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from engrain.core.model import Observation, confidence_level
from engrain.core.text import clip, one_line
from engrain.worker.consolidate.domains import infer_domain
from engrain.worker.library.categories import CATEGORIES, SEVERITIES, Part
from engrain.worker.library.readers.base import is_order, parts_of, sentences
from engrain.worker.library.similarity import words

TITLE_CHARS = 100
_FEWEST_TAGS, _MOST_TAGS = 3, 5
_LOW_APPLICABILITY = 5


def _any_of(phrases: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{phrases})\b")


_CUES = {
    "technical-fix": _any_of(
        r"how to|solve[sd]?|fix(?:e[sd])?|workaround|bugs?|errors?|debugging|crash(?:e[sd])?|broken?"
    ),
    "pattern": _any_of(
        r"approach|best practice|idiom|reusable|technique|strategy|pattern|convention|prefer|always"
    ),
    "workflow": _any_of(
        r"steps|process|sequence|checklist|procedure|pipeline|workflow"
        r"|before (?:you|each|every|merging|releasing|deploying|committing)"
    ),
    "gotcha": _any_of(
        r"beware|watch out|trap|edge case|race condition|pitfall|avoid|don't|do not|never|silently|careful"
        r"|gotcha|must|otherwise|doesn't|does not|will fail|ignores"
    ),
    "concept": _any_of(r"means|refers to|is called|stands for|is defined as|concept"),
    "decision": _any_of(
        r"chose|chosen|decided|decision|trade-?offs?|alternatives?|rationale|opted|in favou?r of"
    ),
}
_STRONG_BREAK = re.compile(r"; |, (?:so|otherwise) | [-–—]{1,2} ")
_ANY_BREAK = re.compile(r"[,;:] | [-–—(]| (?:because|since|so|which|but|otherwise|if|when|unless|and) ")
_LEANS_ON_CODE = re.compile(r"^(?:it|that|they)\b|\b(?:this|these|here|below|above)\b", re.IGNORECASE)
_GRAVE = _any_of(
    r"race conditions?|races?|injection|overflows?|data loss|los(?:es?|ing) data|corrupt\w*+|block(?:er|ers)"
    r"|deadlocks?|outage|xss|vulnerab\w++|critical"
)
_SLIGHT = _any_of(r"rare|rarely|niche|cosmetic|minor|nit|nice to (?:have|know)|someday")
_REASON = _any_of(
    r"because|since|otherwise|so that|so|due to|caus(?:e[sd]?|ing)|or else|which|to (?:avoid|prevent)"
)
_HEDGE = re.compile(r"\b(?:maybe|perhaps|not sure|probably|might|somehow|no idea|i think)\b|\?(?:\s|$)")
_DULL = frozenset(
    """actually add adds already always another anything avoid back better call calls case cases change check
    code default doesn don done either else ensure error even ever every everything exist exists false first
    fix fixes fixme full get gets give goes going good hack handle happen however index init instead isn keep
    know last later least less let like little longer look made main make makes many maybe means need needs
    never new next none not note nothing now old otherwise perhaps please possible prefer put remove return
    returns right run runs see seems set since something still sure take takes thing things think though
    through time todo true try two unless until use uses using util utils value want warning way well whether
    within without won work works yet""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Applicability:
    """From 0 to 10."""

    current_project: int
    general: int


@dataclass(frozen=True)
class Classified:
    observation: Observation
    id: str  # Made from the text, so the same text is known again wherever it has moved.
    title: str
    category: str
    domain: str
    severity: str
    applicability: Applicability
    tags: tuple[str, ...]
    confidence: float
    doubts: tuple[str, ...] = ()
    other_sources: tuple[str, ...] = ()  # Where the same text stands too.
    resembles: str = ""  # A page that has its title already.

    @property
    def is_weak(self) -> bool:
        low = self.applicability.current_project < _LOW_APPLICABILITY
        return low or confidence_level(self.confidence) == "low"


def classify(observation: Observation, root: Path) -> Classified:
    parts = parts_of(observation)
    title = _title(observation, parts)
    prose = "\n".join(dict.fromkeys([observation.extra.get("title", ""), observation.error, *parts.values()]))
    lower = re.sub(r"```[^`]*+```", " ", prose).lower().replace("’", "'")
    category, rival = _category(lower, observation)
    domain = infer_domain(" ".join([prose, observation.command, *observation.files[:1]]))
    confidence, doubts = _confidence(lower, observation, parts)
    applicability = _applicability(prose, observation, root, domain)
    if rival:
        doubts.append(f"It could also be a {rival}.")
    if applicability.current_project < _LOW_APPLICABILITY:
        doubts.append("None of the files that it is about is in this project.")
    grave, slight = _GRAVE.search(lower), _SLIGHT.search(lower) or observation.extra.get("marker") == "TODO"
    return Classified(
        observation,
        id=str(uuid.uuid5(uuid.NAMESPACE_OID, one_line(prose).lower())),
        title=title,
        category=category,
        domain=domain,
        severity="high" if grave else "low" if slight and domain != "security" else "medium",
        applicability=applicability,
        tags=_tags(title, lower, observation, domain, category),
        confidence=confidence,
        doubts=tuple(doubts),
    )


def fault(item: Classified) -> str:
    if not item.title.strip() or len(item.title) > TITLE_CHARS:
        return f"its title must have 1 to {TITLE_CHARS} characters"
    if item.category not in CATEGORIES or item.severity not in SEVERITIES:
        return f"{item.category}, {item.severity} is not a category and a severity"
    return "" if _FEWEST_TAGS <= len(item.tags) <= _MOST_TAGS else "it has too few words to be given tags"


def _title(observation: Observation, parts: dict[Part, str]) -> str:
    title = one_line(observation.extra.get("title", "")) or _first_statement(observation, parts)
    if len(title) > TITLE_CHARS:
        fitting = [end for end in _clause_ends(title, _ANY_BREAK) if 35 < end <= TITLE_CHARS]
        title = title[: fitting[-1]] if fitting else clip(title, TITLE_CHARS)
    title = title.rstrip(" .:;,")
    is_word = re.match(r"[a-z]++(?:'\w++)? ", title) and not observation.error
    return title[:1].upper() + title[1:] if is_word else title


def _first_statement(observation: Observation, parts: dict[Part, str]) -> str:
    """The first clause that can stand alone. One that cannot is given the name of its place."""
    text = re.sub(r"^\s*+(?:[-*+] |\d++\. )|\*\*|```[^`]*+```", "", next(iter(parts.values()), ""))
    said = sentences(text)[0].removeprefix("TODO: ")
    said = next((said[:end] for end in _clause_ends(said, _STRONG_BREAK) if len(words(said[:end])) > 3), said)
    place, files = observation.extra.get("place"), observation.files
    if (place and not files) or (files and (len(words(said)) < 4 or _LEANS_ON_CODE.search(said))):
        said = f"{place or PurePosixPath(files[0]).name}: {said}"
    return f"TODO: {said}" if observation.extra.get("marker") == "TODO" else said


def _clause_ends(text: str, breaks: re.Pattern[str]) -> list[int]:
    """Where `text` could be cut, outside brackets and code."""
    heads = (text[: found.start()] for found in breaks.finditer(text, 0, 2 * TITLE_CHARS))
    return [len(head) for head in heads if head.count("(") == head.count(")") and head.count("`") % 2 == 0]


def _category(lower: str, observation: Observation) -> tuple[str, str]:
    """The category, and another that fits as well, if one does."""
    if observation.error:
        return "technical-fix", ""
    scores = Counter({name: 2 * min(len(set(cue.findall(lower))), 3) for name, cue in _CUES.items()})
    hint = observation.category if observation.category in CATEGORIES else ""
    # That a NOTE explains a concept, or a commit shows a pattern, is only a guess.
    scores[hint or "pattern"] += 1 if hint in ("", "concept", "pattern") else 5
    if hint != "technical-fix":  # Many a text mentions an error without being about its fix.
        scores["technical-fix"] -= 2
    (best, top), (second, close) = scores.most_common(2)
    return best, second if close >= 2 and top - close < 2 else ""


def _confidence(lower: str, observation: Observation, parts: dict[Part, str]) -> tuple[float, list[str]]:
    length = len(words(lower))
    advises = Part.SOLUTION in parts or any(map(is_order, sentences(lower)))
    explains = len(parts) + bool(observation.error) > 1 or bool(_REASON.search(lower))
    confidence = 0.5 + 0.15 * advises + 0.15 * explains + 0.1 * (length >= 12)
    lacks = (
        (observation.error and not advises, 0.2, "Nothing says what fixed it."),
        (observation.extra.get("marker") == "TODO", 0.25, "It is work still to do, which may teach nothing."),
        (length < 6, 0.2, "It is very short."),
        (observation.source == "commit" and not explains, 0.2, "The message does not say why."),
        (_HEDGE.search(lower), 0.15, "Its author was unsure."),
    )
    found = [(cost, doubt) for applies, cost, doubt in lacks if applies]
    return round(max(confidence - sum(cost for cost, _ in found), 0.1), 2), [doubt for _, doubt in found]


def _applicability(prose: str, observation: Observation, root: Path, domain: str) -> Applicability:
    """Here: whether its files are this project's. Elsewhere: how little it leans on names from the code."""
    present = any(_is_within(root, name) for name in observation.files)
    names = len(re.findall(r"\b[a-z]++(?:_[a-z]|[A-Z]|\(\))", prose))
    general = 4 + 2 * bool(domain and domain != "general") + 2 * bool(observation.resolution) - min(names, 4)
    return Applicability(9 if present else 3 if observation.files else 6, general)


def _is_within(root: Path, name: str) -> bool:
    return not name.startswith(("/", "~", "..")) and len(name) < 250 and (root / name).exists()


def _tags(title: str, lower: str, observation: Observation, domain: str, category: str) -> tuple[str, ...]:
    """What the source names, then the words that the text dwells on."""
    telling = Counter(
        word
        for word in words(re.sub(r"https?://\S++", " ", f"{title} {title} {lower}"))
        if 2 < len(word) < 25 and word[0].isalpha() and word not in _DULL and not word.endswith(("ly", "ed"))
    )
    ranked = sorted(telling, key=lambda word: -telling[word] - min(len(word), 8) / 10)
    language = observation.extra.get("language", "")
    named = [*observation.extra.get("tags", ()), language if language not in ("diff", "text") else ""]
    stems = [PurePosixPath(name).stem.strip("_") for name in observation.files[:1]]
    fitting = [*named[:3], *ranked[:3], *(stem for stem in stems if stem[1:] and stem not in _DULL), *ranked]
    tags: dict[str, str] = {}
    for enough, wanted in (
        (_MOST_TAGS, fitting),
        (_FEWEST_TAGS, [domain, category, observation.source, *words(title)]),
    ):
        for tag in (re.sub(r"[\W_]++", "-", text.lower()).strip("-") for text in wanted):
            if tag and len(tags) < enough:
                tags.setdefault(tag.removesuffix("s"), tag)
    return tuple(tags.values())
