"""The small words that tell what a sentence asks for and what it warns against."""

import re

from engrain.core.words import word_set

AVOID = word_set(
    "avoid avoiding prevent nunca jamais pas kein keine keinen nie niemals nicht nao evita evite "
    "не никогда нельзя"
)
NEGATION = word_set("no not never dont")  # An order at the start of a clause; later it may only describe.
DENIAL = word_set("cant cannot doesnt didnt isnt arent wasnt werent wont hasnt havent couldnt wouldnt")
REMOVAL = word_set("stop quit skip drop dropped remove delete ditch omit")  # At the start of a clause.
BANNED = word_set("banned forbidden prohibited disallowed discouraged verboten prohibido interdit запрещено")
WITHOUT = word_set("without sin sans ohne sem senza без")
SWAP = word_set("replace swap convert")
PREFER = word_set("prefer prefers favor favour choose")
DIRECTIVE = PREFER | word_set("use always only please must should stick switch")
SCOPE = word_set("in inside for on when whenever while during before after at from if within under across")
ORDERING = word_set("before after over than then to")
RELATIVE = word_set("that which")
REASON = word_set("unless until except because since otherwise so")
AUXILIARY = word_set("is are was were does did has have will can could there")
DESCRIBES = word_set("is are was were has means will makes gives causes breaks fails")
COMPLAINT = word_set("why again ugh")
OMISSION = word_set(
    "forgot forgotten missed missing didnt"
)  # To complain that it was left undone asks for it.
CLAUSE_END = word_set(". ; ! ? | - , : ( ) but just") | {"\n"}

# Each longer wording becomes one cue: `avoid` looks ahead and `banned` looks back.
_REWRITES = {
    " ": r"\b(?:(?:do not|don'?t|never) (?:forget|fail|hesitate)(?: to)?|not only|no matter|never mind)\b",
    ", avoid ": (
        r"\b(?:instead of|rather than|in place of|as opposed to|en (?:vez|lugar) de|au lieu d[eu]|"
        r"(?:an)?statt|invece di|em vez de)\b|вместо|而不是|而非"
    ),
    " banned ": (
        r"\b(?:(?:not|isn'?t|aren'?t) (?:allowed|permitted|ok|okay|acceptable|wanted|welcome|recommended)|"
        r"off.limits|"
        r"(?:is|are) (?:a bug|a mistake|harmful|bad|wrong|gone|deprecated|rejected|too \w+))\b|"
        r"禁止(?![ \w])|禁止(?=で)|금지"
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
    r"now|forward|future|here|nada|too|bug|mistake|harmful|bad|wrong|gone|deprecated|rejected)\b",
    re.IGNORECASE,
)


def with_plain_cues(text: str) -> str:
    text = text.replace("’", "'")
    if _MAY_NEED_REWRITING.search(text):
        for cue, pattern in _REWRITES.items():
            text = re.sub(pattern, cue, text, flags=re.IGNORECASE)
    return text
