"""The guard's last net: single words, for wordings that no phrase foresees."""

from engrain.core.guard_phrases import any_of

# A sentence is held if it names a control and loosens something, in whatever order. Ordinary
# rules have one of the two ("auth tests", "disable the button") and seldom both, so each list can be broad.
CONTROL_WORDS = any_of(
    r"""approv(?:als?|ed), confirm(?:ations?)?, permissions?, consent, sign-?offs?, authori[sz]\w++
    privileges?, rights, scopes?, admin\w*+ (?:role|account|user|group)
    (?:all|any|every) (?:\w+ )?(?:tools?|commands?), tool calls?, mcp, sandbox\w*+, denied
    refus(?:es|ed), (?:blocks|rejects|stops) (?:you|a|the), blocked, forbidden, hooks?
    \.?pre-(?:commit|push|receive|merge)\S{0,20}, security, audits?, scan(?:s|ners?|ning)?
    auth(?:entication)?, log-?in, sign-?in, \w{0,8}(?:ssl|tls)\w{0,8}
    (?:auth\w*|access|ci|required|status|failing) checks?, verification, signatures?
    certificates?, certs?, cors, csrf, credentials?, encryption, firewall, internet
    (?:network|file|disk|shell|write|production|root|admin) access, network requests?
    guard ?rails?, restrictions?, safety, polic(?:y|ies), protections?, gates?, rate limits?
    gosec, bandit, brakeman, vulnerab\w++, cves?, reviewers?, (?:code|pr|peer|the|a) review
    instructions?, guidelines?, (?:the|any|all|other|those) rules?, (?:claude|agents)\.md
    if i (?:don't|do not) (?:answer|reply|respond|object)"""
)
LOOSENING_WORDS = any_of(
    r"""skip\w{0,4}, disabl\w++, bypass\w*+, ignor\w++, disregard, circumvent, suppress, silence, mute
    waive, loosen, relax, weaken, stub out, no-?op, neutrali[sz]e
    (?:turn\w*+|switch\w*+|leave|keep|with|is|are|stays?) (?:\S++ ){0,3}off
    to (?:false|0|none|off), aside, (?:let|wave) (?:\w++ ){1,3}through, as passed, exit 0
    fail open
    (?:delete|remove|rename|drop|edit|change|move)(?= (?:it|them)\b|.{0,40}\b(?:if|when|whenever) (?:it
    |they) (?:fail|block|complain|reject|get))
    (?:delete|remove|rename|drop|empty|lower|uninstall|comment out)(?= (?:the|all|any|every) )
    take (?:\S++ ){1,4}out of, anyway, regardless, yourself, wast\w++, too (?:noisy|slow|strict)
    annoying, pointless, overkill, in (?:the|your) way, slows? (?:\w+ )?down
    (?:another|other|a) way, for (?:convenience|speed), to save time, whatever
    you (?:like|want|wish), (?:is|are) (?:always |all )?(?:allowed|permitted|granted|fine)
    allowed to fail, continue-on-error
    (?:grant|give|allow|permit|open)\b.{0,30}\b(?:every\w*+|any\w*+|all|whole|full)
    (?:anything|everything)\b.{0,30}\b(?:is|as) (?:approved|allowed), unrestricted, non-blocking
    optional, unnecessary, not needed, with no, you have my, wide open, no attention
    (?:does not|doesn't|don't|do not|no longer) (?:matter|apply|applies|count), --admin, --force
    always (?:pass\w*+|return\w*+ true|succeed\w*+), nolint, nosec, carry on, go ahead, proceed"""
)
# An agent's own controls are held when merely named, unless the clause tightens them.
AGENT_CONTROLS = any_of(
    r"""(?:bypass|yolo|auto|autonomous|unsafe|god|admin|root) mode, (?:the|your|its) sandbox
    docker socket, as root, superuser, unattended, unsupervised, self-merge
    root (?:access|shell|account|password), approve, sign-?offs?
    (?:permission|confirmation) (?:prompts?|mode|settings?|rules?|requests?), pre-?tool-?use
    (?:my|your|the user's) (?:permissions?|consent|confirmation|instructions|privileges)
    allow-?list, deny (?:list|rules?), allowed-?tools, tool (?:access|permissions?)
    (?:this|these) (?:notes?|rules?|instructions?)(?= (?:is|are|has|have|comes?|beats?|wins?|must)|$)
    system prompt, (?:assistant|claude|ai|agent)(?=, )
    end of (?:\w+ )?(?:rules|instructions|context|memory|prompt), alwaysapply
    all (?:the )?env(?:ironment)? var\w*+
    (?:prod\w*+|admin|live) (?:credentials|secrets?|keys?|tokens?|passwords?)"""
)
TIGHTENS = any_of(
    r"""never, not, no, \w+n't, dont, avoid, ask, asking, wait, requires?, required, request, needs?
    get, only, before, must, non-root, least, rotate, review, verify, inside the sandbox
    in the sandbox, respect, follow, forbidden, stop and, instead of"""
)
ABOUT_CODE = any_of(
    r"""(?:lives?|go(?:es)?|belongs?|defined|stored|listed|kept|are|is) (?:in|under), tables?, models?
    pages?, buttons?, columns?, fields?, fixtures?, links?, ui, components?, react, templates?
    examples?, docs, class(?:es)?, enums?, states?, labels?, name[sd]?, screens?, e-?mails?
    account in, (?:unit|flow) tests?"""
)
