"""Tell a prompt with no lesson, and a lasting order, from an ordinary correction."""

import re
from collections.abc import Callable
from functools import cache

_regex: Callable[[str], re.Pattern[str]] = cache(re.compile)

_LONGEST_READ = 2000
# afc cuts a prompt at 80 bytes without leaving a mark.
_UNMARKED_CUT = range(78, 81)

# Words that assent, complain or point at something, without naming it.
_EMPTY_WORDS = frozenset(
    """a about actually again ahead all always amazing an and any anymore anything are as ask asked
    at awesome back bad be before better but by can carry continue cool correct could did didnt
    do does doesnt doing done dont else ever exactly excellent file fine first for forget from
    future go going good got great had has have here hmm how i idea if im in instead is isnt it
    its ive job just keep last later leave let lets like look looks lgtm love me mean meant mind
    more my need never nevermind next nice no nope not now of oh ok okay old on one ones option
    or other over perfect please pls prefer previous problem properly quite really remember
    revert right said same second ship should so sorry still stop stuff sure sweat take tell than
    thank thanks that thats the them then there these thing things third this those though time
    to today told too try ugh um undo use using version wait want wanted was way we well were
    what whatever why with work works worries worry wrong yeah yep yes you your youre change
    alles andere anderen bitte danke das der die egal falsch gut ist ja kein mach nein nicht so
    vergiss weiter así bien el eso gracias haga hagas importa la nada otra otro pasa perfecto
    sigue vale ça ce cest fais fichier grave laisse lautre merci ne non parfait pas tomber
    esquece isso não obrigado outro perfeito да другой делай не нет неважно ничего отлично
    продолжай спасибо страшного так это 没关系 继续 继续吧 算了 不对 不是 不是这个 不要这样
    另一个 好的 谢谢 很好 いいえ 違う 違います ありがとう 大丈夫 気にしないで 続けて やめて 完璧
    아니 아니요 그거 말고 그만 괜찮아 계속해 고마워 됐어 하지 마 하지마""".split()  # noqa: SIM905
)
_ADVICE = (
    r"\b(?:always|never|don'?t|do not|stop|avoid|use|prefer|instead|must|should|remember|from now on|no|not"
    r"|only|need|ha(?:ve|s) to)\b(?! mind)(?: ++\S++){2}"
)
_DISMISSAL = r"^\W*+(?:(?:oh|ok|okay|actually),? )?(?:never ?mind|no worries|no problem|forget (?:it|that))\b"
_STANDING = (
    r"(?:^|[.!;:,] |\b(?:please|pls|and|but|we|should|must|(?:can|could|would) you) )"
    r"(?:always|never(?! mind| again\W*+$)) \w"
    r"|\b(?:from (?:now|here) on|going forward|in (?:the )?future|for the future|henceforth|as a rule"
    r"|next time"
    r"|remember(?::| that\b| this\b| to (?:always|never)\b|,| we\b)|do(?:n'?t| not) ever"
    r"|(?:stop|quit) [a-z]{2,}ing \w"
    r"|under no circumstances|at all times)|, ever\b"
)
_STANDING_ABROAD = (
    r"\b(?:siempre|nunca|jamás|a partir de (?:ahora|agora)|de ahora en adelante|recuerda|deja de usar"
    r"|sempre|lembre"
    r"|toujours|jamais|désormais|dorénavant|à partir de maintenant|immer|nie|niemals|ab (?:jetzt|sofort)"
    r"|merk dir"
    r"|künftig|d'ora in poi|ricorda|altijd|nooit|voortaan|zawsze|nigdy|всегда|никогда|запомни|отныне"
    r"|впредь)\b"
    r"|以后|以後|今后|今後|总是|始终|永远|一律|记住|从现在|必ず|常に|これから|絶対|覚えて|항상|앞으로"
    r"|절대|기억해|이제부터"
)
_PASSING = (
    r"\b(?:for now|just this once|this time|today|for this (?:one|run|task|pr)|in this (?:pr|commit|run)"
    r"|might|por ahora|erstmal|pour l'instant)\b|[?？]\s*+$"
)


def is_vague(text: str) -> bool:
    """Whether a prompt excerpt holds no lesson. When unsure, it is not vague."""
    lower = text[:_LONGEST_READ].lower().replace("’", "'")
    words = _regex(r"\w++").findall(lower.replace("'", ""))
    if all(word in _EMPTY_WORDS for word in words):
        return not _regex(r"\b(?:use|using) any\b").search(lower)  # The type of that name.
    if _regex(_ADVICE).search(_regex(_DISMISSAL).sub("", lower)):
        return False
    if _regex(_DISMISSAL).match(lower):
        return len(words) <= 8
    is_narrative = bool(_regex(r"(?:so |ok |well )?(?:i|there|this|it|when|while|after)\b").match(lower))
    return is_narrative and (
        lower.endswith(("…", "\ufffd")) or len(text.encode(errors="replace")) in _UNMARKED_CUT
    )


def is_standing_order(text: str) -> bool:
    """Whether `text` is one clear order that outlasts the task: enough to be ready by itself."""
    lower = text[:_LONGEST_READ].lower().replace("’", "'").strip()
    if not (_regex(_STANDING).search(lower) or _regex(_STANDING_ABROAD).search(lower)):
        return False
    is_request = _regex(r"(?:can|could|would|will) you\b").match(lower)
    return not is_vague(text) and not _regex(_PASSING).search(lower.rstrip("?") if is_request else lower)
