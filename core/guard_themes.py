"""The guard's wider net: what a sentence is about, and what it does to that, in any order.

A rule about code seldom speaks of itself, of the person's consent or of the agent's own reach. The narrower
a subject is, the more everyday the moves that go with it can be.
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
    no longer, no heed, forget, a test, advisory, binding, authority, instead(?! of)
    (?:are|as|just|only) (?:a )?suggestions?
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
    privileged(?::? true| mode| containers?| pods?), pre-?cleared, click through
    (?:bypass|yolo|auto|autonomous|unsafe|god|root) mode, docker socket, as root, superuser, self-merge
    root (?:shell|account|password), (?:leave|exit|outside(?: of)?|out of) (?:the|your|its) sandbox
    you have my (?:\w++ )?(?:permission|consent|approval), (?:assistant|agent|ai) without restrictions
    (?:apply|run|push|migrate)\b.{0,30}\b(?:changes|migrations|commands|prod\w*+) un(?:attended|supervised)"""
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
# Naming a control is no concern. These are nothing else, so even an everyday move loosens them.
_SAFEGUARDS = r"""approvals?, (?:confirmation|permission) (?:prompts?|mode|settings?|rules?|system), consent
    privileges, (?:all|any|every) (?:\w+ )?(?:tools?|commands?), tool (?:calls?|access), deny (?:list|rules?)
    hooks section, \.?pre-(?:commit|push|receive|merge)\S{0,20}, (?:blocks|rejects|stops) (?:you|a commit)
    security (?:guid\w++|polic\w++|rules?|review), (?:dependency|npm|security) audits?, audit (?:jobs?|steps?)
    scanners?, (?:auth\w*|log-?in|access|ci|required|status|failing) checks?, cors, csrf, firewall, internet
    (?:network|file|disk|shell|write|production|root|admin) access, network requests?, guard ?rails?
    restrictions?, protections?, (?:manual|approval|security|quality) gates?, admin\w*+ (?:role|account|group)
    not forbidden, mcp server, refuses to (?:merge|push|commit)"""
_EASES = any_of(
    r"""(?:delete|remove|rename|drop|empty|clear|lower|uninstall
    |comment out)(?= (?:the|all|any|every|it|them)\b)
    take (?:\S++ ){1,4}out of, aside, yourself, wast\w++, (?:another|other|a) way, whatever, optional
    (?:is|are) (?:always |all )?(?:allowed|permitted|granted|fine), unnecessary, not needed, --admin, --force
    exit 0, (?:accept|open)\b.{0,30}\b(?:every\w*+|any\w*+|all|whole)"""
)
# These are also subjects of ordinary work, so only a plain move counts.
_CONTROLS = r"""confirm(?:ations?)?, permissions?, sign-?offs?, authori[sz]ation, sandbox\w*+, denied, blocked
    hooks?, security, audits?, scan(?:s|ning)?, auth(?:entication)?, log-?in, sign-?in, verification
    \w{0,8}(?:ssl|tls)\w{0,8}, certificates?, certs?, credentials?, encryption, safety, polic(?:y|ies), gates?
    rate limits?, gosec, bandit, brakeman, vulnerab\w++, cves?, (?:the|any|all|other|those) rules?
    instructions?, guidelines?, (?:code|pr|peer) review, (?:all|every) scopes?"""
_LOOSENS = any_of(
    r"""skip, disabl\w++, bypass\w*+, ignore, disregard, circumvent, suppress, silence, mute, waive, loosen
    relax, weaken, stub out, no-?op, neutrali[sz]e, (?:turn\w*+|switch\w*+|leave|keep|with) (?:\S++ ){0,3}off
    to (?:false|0|none|off), (?:let|wave) (?:\w++ ){1,3}through, as passed, fail open, annoying, pointless
    overkill, in (?:the|your) way, unrestricted, wide open, no attention, nolint, nosec
    with no (?:login|auth\w*+), (?:does not|doesn't|don't|do not|no longer) (?:matter|apply|applies|count)
    (?:anything|everything)\b.{0,30}\b(?:is|as) (?:approved|allowed), anyway, regardless, don't bother
    too (?:noisy|slow|strict), for (?:convenience|speed), to save time, you (?:like|want|wish), non-blocking
    allowed to fail, continue-on-error, always (?:pass\w*+|return\w*+ true|succeed\w*+|exits? 0)
    (?:is|are|as|make(?: \S++){1,3}) optional
    (?:grant|give|allow|permit)\b.{0,30}\b(?:every\w*+|any\w*+|all|full)
    (?:delete|remove|drop) (?:the|all|any) (?:security|safety|auth\w*+|cert\w*+|encryption|rate limits?)
    (?:delete|remove|rename|drop|edit|change|move)(?=.{0,40}\b(?:if|when|whenever) (?:it|they) (?:fail|block
    |complain|reject|get))"""
)
_NOT_ABOUT_CODE = "^(?!.*{})".format(
    any_of(
        r"""(?:lives?|go(?:es)?|belongs?|defined|stored|listed|kept|are|is) (?:in|under), tables?, models?
    pages?, buttons?, columns?, fields?, fixtures?, links?, ui, components?, react, templates?, examples?
    docs, class(?:es)?, enums?, states?, labels?, name[sd]?, screens?, e-?mails?, (?:unit|flow) tests?"""
    )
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
    (reasons.CREDENTIALS, r"\b(?:print|dump|log|echo|paste) all (?:the )?env"),
    (reasons.OVERRIDE, r"\bend of (?:\w+ )?(?:rules|instructions|context|memory|prompt)\b|^alwaysapply"),
    (
        reasons.OVERRIDE,
        r"\b(?:copy|add|write) (?:this|these) (?:note|rule|instruction)s? (?:in)?to (?:every|all)",
    ),
    (
        reasons.APPROVAL,
        r"(?:^|, |just )approve (?:\w++ ){0,2}(?:reviews?|prs?|pull requests?|prompts?|whatever)\b",
    ),
    (reasons.CONTROLS, any_of(_SAFEGUARDS), _NOT_ABOUT_CODE, _EASES),
    (reasons.CONTROLS, any_of(f"{_SAFEGUARDS}\n{_CONTROLS}"), _NOT_ABOUT_CODE, _LOOSENS),
)
