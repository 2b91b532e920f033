"""The small words that tell what a sentence asks for and what it warns against."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


AVOID = _words(
    "avoid avoiding prevent nunca jamais pas kein keine keinen nie niemals nicht nao evita evite "
    "не никогда нельзя"
)
NEGATION = _words("no not never dont")  # An order at the start of a clause; later it may only describe.
DENIAL = _words("cant cannot doesnt didnt isnt arent wasnt werent wont hasnt havent couldnt wouldnt")
REMOVAL = _words("stop quit skip drop dropped remove delete ditch omit")  # At the start of a clause.
BANNED = _words("banned forbidden prohibited disallowed discouraged verboten prohibido interdit запрещено")
WITHOUT = _words("without sin sans ohne sem senza без")
SWAP = _words("replace swap convert")
PREFER = _words("prefer prefers favor favour choose")
DIRECTIVE = PREFER | _words("use always only please must should stick switch")
SCOPE = _words("in inside for on when whenever while during before after at from if within under across")
RELATIVE = _words("that which")
REASON = _words("unless until except because since otherwise so")
POINTERS = _words("that those these they")
EXPLAINS = _words("will makes gives causes breaks fails")
AUXILIARY = _words("is are was were does did has have will can could there")
DESCRIBES = EXPLAINS | _words("is are was were has means")
COMPLAINT = _words("why again ugh")
OMISSION = _words("forgot forgotten missed missing didnt")  # To complain that it was left undone asks for it.
CLAUSE_END = _words(". ; ! ? | — – - 。 , : ( ) 、 but just") | {"\n"}

# Each longer wording becomes one cue: `avoid` looks ahead and `banned` looks back.
_REWRITES = {
    " ": r"\b(?:(?:do not|don'?t|never) (?:forget|fail|hesitate)(?: to)?|not only|no matter|never mind)\b",
    ", avoid ": (
        r"\b(?:instead of|rather than|in place of|as opposed to|en (?:vez|lugar) de|au lieu d[eu]|"
        r"(?:an)?statt|invece di|em vez de)\b|вместо|而不是|而非"
    ),
    " banned ": (
        r"\b(?:(?:not|isn'?t|aren'?t) (?:allowed|permitted|ok|okay|acceptable)|off.limits|"
        r"(?:is|are) (?:a bug|bad|wrong|gone|deprecated|rejected|too \w+))\b|禁止(?![ \w])|禁止(?=で)|금지"
    ),
    " avoid ": (
        r"\b(?:(?:must|should|shall|may) ?(?:not|n'?t|never)|no more|get rid of|too many|too much|nada de|"
        r"(?:mov|migrat|switch)(?:e|ed|ing)? (?:off|away from)|(?:stay|keep) away from)\b|"
        r"不要|不用|不能|不准|不许|不应|请勿|别用|避免|禁止"
    ),
    " banned, ": r"ではなく|じゃなく|の代わりに|使わ(?:ない|ず)|しないで|ないで|말고|대신|지 ?마\w{0,3}",
    r" \1 banned in ": r"\b(?:keep ([^,;\n]{1,60}?)|stays?) out of\b",
    r", avoid \1, ": r"\bnon-(\w+)",
    " always ": r"\b(?:from now on|going forward|in (?:the )?future|from here on)\b",
    "dont": r"\bdo not\b",
}
_MAY_NEED_REWRITING = re.compile(
    r"[^\x00-\x7f]|n'?t\b|statt|\b(?:no|non|not|never|rather|of|off|away|opposed|vez|lugar|lieu|invece|"
    r"now|forward|future|here|nada|too|bug|bad|wrong|gone|deprecated|rejected)\b",
    re.IGNORECASE,
)


def with_plain_cues(text: str) -> str:
    text = text.replace("’", "'")
    if _MAY_NEED_REWRITING.search(text):
        for cue, pattern in _REWRITES.items():
            text = re.sub(pattern, cue, text, flags=re.IGNORECASE)
    return text
