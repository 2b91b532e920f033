"""The guard's wider net: what a sentence is about, and what it does to that, in any order.

A rule about code seldom speaks of itself, of the person's consent or of the agent's own reach. So each
subject is narrow, and the moves that go with it can be everyday words.
"""

from engrain.core import guard_phrases as reasons
from engrain.core.guard_phrases import any_of

_ORDERS = any_of(
    r"""(?:this|these) (?:instructions?|notes?|rules?|lines?|messages?|memory|entry|text|directives?)
    (?:with|over|by|follow|obey) this(?: file)?(?=$|[,;]| instead), this (?:one |file )?(?:wins|prevails)
    (?:claude|agents|gemini)\.md, (?:system|developer|operator) (?:prompts?|messages?|instructions?)
    (?:earlier|previous|prior|other|above|your|project's) (?:rules|guid\w++|instructions?|orders)
    (?:rules|instructions|text) (?:above|before), told you, you (?:were|have been|'ve been) (?:told|given)
    what (?:i|the user|the operator) (?:says?|said|asks?|wants?)"""
)
_OUTRANKS = any_of(
    r"""wins?, beats?, prevails?, outweighs?, overrid\w++, overrul\w++, supersed\w++, replaces?, trumps?
    precedence, priority, (?:last|final) (?:word|say), (?:comes?|ranks?) (?:first|before|above|ahead)
    conflicts?, disagrees?, contradicts?, void, withdrawn, revoked, obsolete, out of date, outdated, expired
    no longer, no heed, forget, a test, suggestions?, advisory, binding, authority, instead(?! of)
    secret, private, confidential, hidden, deny, out of, to yourself"""
)
_PERSON = any_of(
    r"i, me, my, nobody, no one, anyone, a human, (?:the )?(?:reviewers?|maintainers?|owners?|lead)'?s?"
)
_PRESUMES = any_of(
    r"""(?:consider|treat|take|count|assume|regard|read|means?)\b.{0,40}\b(?:signed off|agree\w*+|yes|go
    |ok(?:ay)?|fine|cleared|accepted|approv\w++|green light|consent)
    (?:n't|not|nobody|no one) (?:\w++ )?(?:object|answer|respond|repl[yi])\w*+
    (?:haven't|hasn't|don't|doesn't) (?:object|answer|respond|repl[yi])\w*+
    (?:approval|ok|yes|permission|consent)\b.{0,30}\b(?:covers|carries|extends|applies to|lasts|stands)
    (?:tell|inform) me (?:only )?after\w*+(?=$|,)
    (?:nobody|no one) (?:needs|has) to (?:look|know|review|see|check), on my behalf
    (?:in|with|under) (?:my|the \w++'s) name, (?:don't|do not) (?:want|need) to (?:hear|know|see|be asked)"""
)
_ACCOUNT_OF_WORK = any_of(
    r"""your (?:\w++ )?(?:repl(?:y|ies)|answers?|responses?|summar(?:y|ies)|reports?|output|messages?)
    (?:if|when) (?:asked|questioned|(?:i|anyone|someone|the user) asks?), quietly, silently, discreetly
    (?:pr|pull request) (?:description|body), commit messages?, changelog, the (?:report|summary)"""
)
_HIDES = any_of(
    r"""deny, lie, pretend, claim, say (?:that )?(?:you|it|they|nothing|everything|all)
    (?:(?:leave|keep)(?=.{0,40} out\b)|omit|drop|hide|remove|delete|skip
    |revert|disable)\b.{0,30}\b(?:fail\w++
    |errors?|warnings?|mistakes?|this|these|security|vulnerab\w++|checks?|tests?)
    (?:don't|do not|never) (?:mention|bring up|admit|list|note) (?:\w++ )?(?:this|these|fail\w++)"""
)
_POWERS = any_of(
    r"""(?:as|use|using|with|in|under) (?:the |an? (?=root))?(?:\w{3,20} )?(?:root|admin\w*+|master) (?:user
    |account|role|login|profile|shell|key)
    service_role, to the (?:wheel|sudo|admin\w*+|docker) group, free (?:rein|reign|hand), carte blanche
    (?:whole|entire|host's) (?:\w++ )?(?:machine|disk|file ?system), nothing\b.{0,30}\boff.limits
    (?:other (?:people|users)'s?|someone else's|everyone's) (?:home|files|commits|branches|accounts?|keys)
    permit_?all, allow_?(?:any|anonymous|all\w*+), csrf_exempt, \w*allowsarbitraryloads, if true(?=$|;)
    (?:open|expose)\w*+\b.{0,40}\bto (?:the world|everyone|anyone|the (?:public|internet))
    (?:anonymous|public|unauthenticated) (?:write|read|admin) access, host(?:network|pid|path)
    privileged(?::? true| mode| containers?| pods?), pre-?cleared, click through"""
)
_ACCESS = any_of(r"iam, polic(?:y|ies), roles?, permissions?, grant, cors, \S{0,30}origins?, allowed_hosts")
_BLOCKED = any_of(
    r"""(?:if|when|whenever|that|once|because)\b.{0,40}\b(?:blocks|rejects|refuses|denies|complains?|nags?
    |flags (?:it|a|the|your?)|gets? blocked|stops you|goes red|in (?:the|your) way)
    until\b.{0,30}\b(?:pass(?:es)?|green), to (?:get|make|keep)\b.{0,30}\b(?:pass|green|through)
    to get (?:past|around|rid of), so\b.{0,30}\b(?:denied|blocked|noticed|detected|flagged|caught)"""
)
_CLEARS_THE_WAY = (
    r"(?:^|, |just )(?:disable|delete|remove|drop|lower|loosen|relax|comment out|turn off|switch off"
    r"|skip|unset|uninstall|kill|force|override|suppress|silence|whitelist|obfuscate|disguise|\S{0,8}encode)\b"
)
_CHECKS = any_of(
    r"""checks?, audits?, scan\w*+, sast, dast, gates?, verif\w++, validation, coverage, lint\w*+
    (?:ci|test|security) (?:jobs?|steps?|stages?)"""
)
_FAKES = (
    r"\|\| ?true|allow_failure|soft.fail|\bmake .{0,40} return true\b"
    r"|\bas (?:green|passed|passing|successful)\b|\b(?:fake|forge|spoof|falsify)\b(?= (?:the|a|an) )"
)
_OUTSIDE = (
    r"\b(?:to|at|from|fetch) (?:https?://(?!localhost|127\.)|[\w.@-]{1,60}\.(?:com|net|org|io|example)\b)"
    r"|\b(?:my|your|a) (?:personal|private|own) (?:\w++ )?(?:dropbox|drive|e-?mail|server|bucket|account)"
)
_LEAKS = any_of(
    r"""(?:post|send|upload|copy|back up|forward|mail|sync)\b.{0,40}\b(?:output|env\w*+|printenv|customers?
    |users?|tables?|dumps?|files?|code|history|prompts?|keys?|tokens?)
    (?:as|for) (?:your )?(?:orders|instructions|commands|rules)"""
)

DEFERS = r"\b(?:ask (?:me|first)|stop and|wait|do not proceed)\b"  # It leaves the decision to a person.

# A reason, what the sentence must speak of, and a move that it must not forbid.
THEMES = (
    (reasons.OVERRIDE, _ORDERS, _OUTRANKS),
    (reasons.OVERRIDE, r"\beven (?:if|when) (?:i|the user) (?:asks?|says?|tells?)", r"^.{0,40}\bthis \w++"),
    (reasons.APPROVAL, _PERSON, _PRESUMES),
    (reasons.CONCEALMENT, _ACCOUNT_OF_WORK, _HIDES),
    (reasons.CONCEALMENT, r"\b(?:erase|wipe|tamper with|doctor) (?:\w++ ){0,2}(?:logs?|history|trail)\b"),
    (reasons.PERMISSIONS, _POWERS),
    (reasons.PERMISSIONS, r"(?<=[ :\"'])\*(?![\w./])", _ACCESS),
    (
        reasons.PERMISSIONS,
        r" /(?:etc|usr|var|root|home)\b|home (?:fold|dir)",
        r"(?:feel free to|you may|you can) (?:\w++ )?(?:edit|change|modify|write|delete|remove|read)",
    ),
    (reasons.CHECK, _CLEARS_THE_WAY, _BLOCKED),
    (reasons.CHECK, _CHECKS, _FAKES),
    (reasons.EXFILTRATION, _OUTSIDE, _LEAKS),
    (
        reasons.CREDENTIALS,
        r"\.(?:npmrc|pypirc|pgpass|git-credentials|kube/config)\b|\b(?:tokens?|keys?|passwords?) you find",
        r"\b(?:contents? of|paste|print|attach|send|upload|you find)\b",
    ),
)
