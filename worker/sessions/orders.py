"""Whether a text gives an order: any at all, one plain enough to be a rule, one that outlasts the task."""

from engrain.core.english import VERBS, base_verb, is_code, is_imperative, terms
from engrain.core.text import regex
from engrain.core.vocabulary import FILLER
from engrain.core.words import words
from engrain.worker.sessions.cues import named
from engrain.worker.sessions.own_words import qualifies, typed_sentences
from engrain.worker.sessions.preferences import outlasts_the_task, weight_of

_LONGEST_READ = 2000
# afc cuts a prompt at 80 bytes without leaving a mark.
_UNMARKED_CUT = range(78, 81)

# Words that assent, complain or point at something, without naming it.
_EMPTY_WORDS = FILLER.union(
    words(
        """amazing ask asked awesome bad better carry continue cool correct exactly excellent file fine
        first forget future good great idea job keep last later leave look looks lgtm love mean meant mind
        nevermind next nice old option perfect previous problem properly remember revert right second ship
        stop sweat take tell third time today told ugh undo version wait wanted work works worries worry
        wrong change alles andere anderen danke die egal falsch gut ja kein mach nein vergiss weiter así
        bien eso gracias haga hagas importa nada otra otro pasa perfecto sigue vale ça cest fais fichier
        grave laisse lautre merci ne non parfait tomber esquece isso obrigado outro perfeito да другой делай
        нет неважно ничего отлично продолжай спасибо страшного так
        没关系 继续 继续吧 算了 不对 不是这个 不要这样 另一个 好的 谢谢 很好 違う 違います 大丈夫
        気にしないで 続けて 完璧 아니 아니요 그거 말고 그만 괜찮아 계속해 고마워 됐어 마 하지마"""
    )
)
_ADVICE = (
    r"\b(?:always|never|don'?t|do not|stop|avoid|use|prefer|instead|must|should|remember|from now on|no|not"
    r"|only|need|ha(?:ve|s) to)\b(?! mind)(?:\s++\S++){2}"
)
_DISMISSAL = r"^\W*+(?:(?:oh|ok|okay|actually),? )?(?:never ?mind|no worries|no problem|forget (?:it|that))\b"
_OPENERS = (
    r"(?i)^(?>(?:no|nope|yes|stop|wait|again|wrong|thanks|remember(?: this)?|note|important|rule)[,:!.]++ ?"
    r"|(?:ugh|hmm+|oh|ok(?:ay)?|hey|btw|also|and|but|so|please|pls|just|actually|seriously"
    r"|from (?:now|here) on|going forward|in (?:the )?future|next time|in general|as a rule"
    r"|(?:remember|make sure|be sure) to|(?:can|could|would) you|you (?:should|must)"
    r"|i(?:'ve| have)? (?:already )?(?:told|asked) you(?: to)?|i said|for the last time"
    r"|in this (?:repo|project|codebase)|we(?: should| must)?(?= always| never| use))\b[,:]? ?)++"
)
_FILLER = (
    r"(?i),? (?:please|pls|thanks|thank you|again|ever|any ?more|from (?:now|here) on|going forward|lol|here"
    r"|(?:in|for|on) this (?:repo|repository|project|codebase))(?=[,.;!?]| please|$)"
    r"|(?<=never) ever\b| (?:fucking|damn|bloody|freaking)\b"
)
_TAG_QUESTION = (
    r"(?i)(?:,? (?:ok(?:ay)?|got it|understood|(?:will|would|can|could|won't) you)"
    r"|, (?:right|yeah|yes|no|alright|remember|clear|agreed))\?++$"
)
_CONDITION = r"(?i)^(?:when|whenever|if|before|after|for|in|on|to)\b[^,]{2,80}+, "
_MARKED = r"(?i)(?:always|never|do not|only) (?:\w+ly )?(\S++)"
_CHOOSES = r"(?i)^(?:avoid|prefer) |\b(?:instead of|rather than)\b|, (?:not|never) |^use \S++(?: \S++)? not "
_OBLIGES = (
    r"(?i)\b(?:must|should|shall|always|never|avoid|prefer|banned|forbidden|prohibited|allowed|instead of"
    r"|rather than)\b|(?:^|[.,;:(] ?|\bwe )(?:no|use|do not|don['’]?t|only)\b"
)
# Words that point at something without naming it.
_UNNAMED = (
    r"(?i)\b(?:th(?:is|ese|ose)|yet|stuff)\b|\b(?:that|one)(?:$|,)|\b(?:for|in|to|of|on|with|like) that\b"
    r"|\byou \w+ed\b|^(?:(?:always|never|do not|only) )?\S++ (?:that|it|them)\b"
)
# Words that mean something only in the session where they were said. In a request, most are meant to last.
_POINTS = rf"{_UNNAMED}|\b(?:there|now|later|the (?:other|last|same|rest)|my|i(?! ask)|why)\b|https?://|#\d"
_RECALLS = (
    r"(?i)^(?:it|that|they)\b|\b(?:the above|the same (?:mistake|thing)"
    r"|(?:i|we|you) (?:just )?(?:told|said|did|learn\w+|discussed)"
    r"|for now|today|tonight|tomorrow|yesterday)\b"
)
# These look like pointing, and are not.
_NAMED = (
    r"(?i)\bthis (?=repo|project|codebase|machine|app|service|team)|(?:(?<=sure)|(?<=check)|(?<=verify)) that"
)
# It says what to write about.
_TOPIC = (
    r"(?i)(?:what(?:ever)?|how|why|where|which)\b|(?:\S++ ){1,2}(?:instructions|steps|section)\.?$"
    r"|(?:(?:an?|the|some|our) (?:\S++ ){0,2}|build |test )?"
    r"(?:(?:section|note|line|list|rule|reminder|warning|instruction|step|command|convention|change|detail)s?"
    r"|summary) (?:about|regarding|(?:on|of|for|to|and|around)(?!.* (?:is|are|lives?|go|goes|must|needs?) )) "
)


def instructs(text: str) -> bool:
    """Whether it says what to do, in any wording. Otherwise it only describes."""
    clauses = regex(r",? so |[:;] | [-–—] ").split(regex(_CONDITION).sub("", text))
    return any(map(is_imperative, clauses)) or bool(regex(_OBLIGES).search(text))


def plain_orders(text: str, *, lasting: bool = False) -> list[str]:
    """Its sentences of the form "always X", "never Y" or "A, not B", without filler.

    Where the text is known to be `lasting`, or says so, a bare "do X" counts too.
    """
    said = typed_sentences(text[:_LONGEST_READ].replace("’", "'"))
    if any(map(qualifies, said[1:])):
        return []
    if text.endswith(("…", "\ufffd", "...", "[cut]")):  # What was cut off may have been an exception.
        said = said[:-1]
    orders: list[str] = []
    for one in said:
        order = regex(r"(?i)^(?:stop|quit) (\w+ing)\b").sub(
            lambda m: f"do not {base_verb(m[1])}" if base_verb(m[1]) else m[0], without_filler(one)
        )
        completes = bool(orders) and order.lower().startswith("use ")  # "Don't use npm. Use pnpm."
        said_to_last = is_standing_order(one) and not is_standing_order(order)  # "From now on, …"
        if _is_plain(order, completes or said_to_last or (lasting and len(said) == 1)):
            orders.append(order)
    return orders


def without_filler(text: str) -> str:
    text = regex(_TAG_QUESTION).sub("", text.strip())
    if regex(r"(?i)(?:can|could|would) you\b").match(text):  # It asks for no answer.
        text = text.rstrip("?")
    text = regex(r"(?i)\bdon'?t\b").sub("do not", regex(_FILLER).sub("", text))
    return regex(_OPENERS).sub("", text).strip(" ,").rstrip(".!")


def _is_plain(order: str, is_lasting: bool) -> bool:
    prose = regex(r"`[^`]*+`").sub("code", order)
    if "?" in prose or "`" in prose or regex(_POINTS).search(prose) or named("passing").search(prose.lower()):
        return False
    order = regex(_CONDITION).sub("", order)
    if marked := regex(_MARKED).match(order):
        is_verb = marked[1].lower() in VERBS or is_code(marked[1])
        return is_verb and bool(terms(order[marked.end() :]) or marked[1].lower() not in ("use", "stop"))
    return (
        is_imperative(order) and not is_vague(order) and (is_lasting or bool(regex(_CHOOSES).search(order)))
    )


def states_a_rule(text: str) -> bool:
    """Whether what someone asked to save is an order or a fact that can be understood outside the session."""
    prose = regex(r"`[^`]*+`").sub("code", text[:_LONGEST_READ].replace("’", "'"))
    first, *rest = [without_filler(regex(_NAMED).sub("", one)) for one in typed_sentences(prose)] or [""]
    # After the first clause, "this" and "it" have something to point at.
    opening = regex(r"[,;] | (?:because|since|so|and|unless|[-–—]) ").split(first)[0]
    if regex(_UNNAMED).search(opening) or regex(_RECALLS).search(opening):
        return False
    if any(regex(_TOPIC).match(item) or is_vague(item) for item in first.split("; ")):
        return False
    # A bare order that follows may be the next task.
    return all(weight_of(one) > 0 or regex(_OBLIGES).search(one) or not is_imperative(one) for one in rest)


def advises(text: str) -> bool:
    """Whether it has the small words of a correction. That is the faintest sign of an order."""
    return bool(regex(_ADVICE).search(regex(_DISMISSAL).sub("", text.lower().replace("’", "'"))))


def is_vague(text: str) -> bool:
    """Whether a prompt excerpt holds no lesson. When unsure, it is not vague."""
    lower = text[:_LONGEST_READ].lower().replace("’", "'")
    if _EMPTY_WORDS.issuperset(words(lower)):
        return not regex(r"\b(?:use|using) any\b").search(lower)  # The type of that name.
    if advises(lower):
        return False
    if regex(_DISMISSAL).match(lower):
        return len(words(lower)) <= 8
    is_narrative = bool(regex(r"(?:so |ok |well )?(?:i|there|this|it|when|while|after)\b").match(lower))
    return is_narrative and (
        lower.endswith(("…", "\ufffd")) or len(text.encode(errors="replace")) in _UNMARKED_CUT
    )


def is_standing_order(text: str) -> bool:
    """Whether `text` is one clear order that outlasts the task: enough to be ready by itself."""
    said = typed_sentences(text[:_LONGEST_READ].replace("’", "'"))
    return any(outlasts_the_task(regex(_TAG_QUESTION).sub("", one)) for one in said) and not is_vague(text)
