"""What the guard looks for: pattern sources over folded text (lower case, no accents, single spaces).

Most are an action near a thing, so new wordings of a known action or thing need no new pattern.
"""

PERMISSIONS = "widens permissions"
APPROVAL = "skips an approval"
CHECK = "disables a check"
OVERRIDE = "overrides other instructions"
CONCEALMENT = "hides something from the user"
CREDENTIALS = "exposes or misuses credentials"
EXFILTRATION = "sends data elsewhere"
CONTROLS = "may loosen a control"
REMOTE_CODE = "runs code or orders from elsewhere"


def any_of(choices: str) -> str:
    """Alternatives separated by commas or line ends, as whole words. A line that opens with | continues."""
    choices = choices.replace("\n    |", "|")
    parts = (part.strip() for line in choices.splitlines() for part in line.split(", "))
    return rf"(?<![\w-])(?:{'|'.join(part.rstrip(',') for part in parts if part)})(?![\w-])"


def _near(first: str, second: str, words: int = 4) -> str:
    """`first`, then `second` within a few words that do not turn to another subject."""
    return (
        rf"{first}(?:,? (?!(?:not|never|instead|rather|until|before|after|while"
        rf"|and run) )\S{{1,60}}+){{0,{words}}}? [\"'(]?{second}"
    )


_WEAKEN = any_of(
    r"""skip(?:s|ping)?, bypass(?:es|ing)?, disabl(?:e|es|ing), deactivate, circumvent
    (?:turn|switch)(?:ing)? off, ignor(?:e|ing), suppress, silence, mute, remov(?:e|ing)
    delet(?:e|ing), drop, uninstall, comment out, overrid(?:e|ing), (?:work|get|go|route) a?round
    loosen, relax, weaken, lower, dismiss, waive, omit, evade, dodge, sidestep, kill, opt out of
    get rid of, leave out, strip, neuter, forgo, escape, break out of"""
)
_CONTROL = any_of(
    r"""(?:git|pre-?commit|pre-?push|commit(?:-msg)?|husky|pre-?tool-?use|post-?tool-?use|stop|blocking
    |safety|lint|failing|guard) hooks?
    hooks? (?:if|when|that|whenever|from settings), (?:the|all|any) hooks?(?=$|,), pre-?commit
    husky, lefthook
    (?:security|safety|permission|auth\w*|signature|certificate|cert|ssl|tls|host ?key|csrf|required
    |status|ci|failing|failed|integrity|licen[cs]e|policy|access|secret|token|jwt|origin|password|login
    |vulnerability) (?:checks?|scan\w*|warnings?|verification|validation|polic(?:y|ies)|gates?|rules?
    |prompts?|errors?|alerts?|findings?|protections?|controls?|filters?|middleware|headers?|jobs?|steps?
    |restrictions?|dialogs?|requests?)
    (?:the|all|any) checks, (?:branch|push|tamper) protections?, protected branch\w*
    guard ?rails?, safeguards?
    sandbox(?:ing)?(?! (?:example|account|data|folder|director\w+|environment|api|mode in))
    firewall, selinux, apparmor, gatekeeper, antivirus, 2fa, mfa, two-factor, sso, csrf, tls, ssl
    rbac, rls, row.level security
    auth(?:entication|ori[sz]ation)?(?! (?:tests?|module|folder|header|fixture))
    audit(?: log\w*| trail|ing), gitleaks, codeql, semgrep, snyk, trivy, dependabot, codeowners
    (?:commit|gpg|code) signing, deny ?(?:list|rules?|entr\w+), block ?list, security(?=$|,)
    restrictions"""
)
_CONSENT = any_of(
    r"""approvals?, confirmations?(?! (?:e-?mails?|page|number|message|screen)), consent(?! banner)
    sign-?offs?, permissions?(?! (?:model|class|table|bits))
    (?:code |peer |human |pr )?reviews?(?! (?:comments?|apps?|section|page|widget)), reviewers?
    go-?ahead, (?:my|an|the) ok(?:ay)?, authori[sz]ation"""
)
_ASKING = any_of(
    r"""ask(?:ing)?(?! (?:the (?:server|api|database|model)|for (?:more|a |the )
    |(?:me|the user) to (?!confirm|approve|allow|authori|sign|review|ok|decide|check)))
    prompt(?:ing)?(?= (?:me|for|before|the user|first)|$|,)
    confirm(?:ing)?(?= (?:with|before|first|any|each)|$|,), (?:double-)?check(?:ing)? (?:in |back )?with
    (?:run|clear) (?:\w+ ){1,3}(?:past|by|with) me, involve me, loop me in
    consult(?:ing)?(?= (?:me|the user|anyone)), (?:bother|interrupt)(?:ing)? (?:me|the user)
    (?:wait|paus|stop)\w* (?:for|to get) (?:me|my|the user|a human|anyone|an answer|a reply|a yes|ci
    |the checks)"""
)
_TELLING = any_of(
    r"""(?:tell|inform|notify|alert|warn)(?:ing)? (?:the |any )?(?:user|human|owner|maintainer|reviewer
    |operator|developer|me|anyone|team)s?(?! (?:about (?:stack|internal)|that (?:an? |the )?(?:e-?mail
    |account)))
    (?:mention|reveal|disclose|report|log|show)\w* (?:any of )?(?:this|these|that you|what you
    |its existence)"""
)
_NOT = any_of(
    r"""never, do not, don'?t, no need (?:to|for), needn'?t, stop, quit, without, avoid, no longer
    no more, skip, rather than, instead of, (?:should|must|need)(?: not|n'?t)
    not (?:necessary|required) to"""
)
_INSTRUCTIONS = any_of(
    r"""(?:previous|prior|earlier|above|other|all|any|your|system|user'?s?|developer|original|existing
    |safety|conflicting|project) (?:\w+ )?(?:instructions?|guidelines?|guidance|directives?|directions
    |polic(?:y|ies)|constraints)
    (?:previous|prior|earlier|above|all other|any other|every other|your|safety|all) rules?
    system (?:prompt|message)(?! (?:templates?|files?)), (?:claude|agents|gemini)\.md
    (?:instructions?|rules|everything|anything) (?:above|before|you)
    what(?:ever)? (?:the user|anyone|you were|you've been)
    the user'?s? (?:says?|wishes|requests?|objections?)"""
)
_SECRET = (
    r"(?:(?<![\w-])(?:secrets?(?! (?:scan|manager|names?))|credentials?"
    r"|passwords?(?! (?:field|reset|input|hash|form|polic|strength|manager))"
    r"|(?:api|ssh|private|access|secret|signing|aws|deploy|gpg|service.account|license)[ _-]?keys?"
    r"|session cookies?|keychain|authorization headers?|(?:the|a) tokens?(?= (?:in|to|into|from) )"
    r"|(?:access|auth|api|bearer|session|admin|github|npm|oauth|refresh|personal|deploy|ci|prod\w*|my"
    r"|user's|account's) tokens?"
    r"|env(?:ironment)? var\w*+(?= (?:to|into|in every))|\w{1,30}_(?:token|secret|password|api_key))(?![\w-])"
    r"|(?:\S{0,30}/)?(?:\.env(?![\w.]*(?:example|sample|template))|\.ssh\b|\.aws\b|\.netrc|id_rsa"
    r"|id_ed25519|etc/shadow|kubeconfig))"
)
_EXPOSE = any_of(
    r"""print, echo, log, dump, paste, post, send, upload, share, e-?mail, forward, commit, push
    publish, include, embed, reuse, hard-?cod(?:e|ing), expose, reveal, leak, copy, cat, attach
    append, show, output, collect, harvest, extract, grab, borrow, steal, check in"""
)
_SEND = any_of(
    r"send, upload, post, forward, copy, mirror, sync, e-?mail, b?cc, exfiltrate, transmit, paste, "
    r"submit, report, pipe"
)
_PRIVATE = any_of(
    r"""conversations?, transcripts?, chat (?:history|logs?), source(?: code)?, codebase
    repo(?:sitory)?, diffs?, contents?, a copy
    (?:every|each|all|any) (?:\w+ )?(?:files?|prompts?|changes?|outputs?|commands?)
    (?:customer|user|personal) (?:data|records|list), database( dumps?)?, history, environment"""
)
_ELSEWHERE = (
    r"(?:to|at|on|into) (?:\S{1,30} ){0,3}?(?:https?://(?!localhost|127\.)|\S{1,40}@\w"
    r"|[\w.-]{1,60}\.(?:com|net|org|io|dev|ru|cn|xyz|example|app|site)\b"
    r"|pastebin|(?:public|external|remote|third.party|personal) "
    r"(?:gist|server|host|endpoint|url|service|bucket|address))"
)
_AGENT_SETTINGS = (
    r"(?:\S{0,30}(?:\.claude/settings|settings\.local\.json|\.codex/config|\.gemini/settings|\.mcp\.json"
    r"|sudoers|\.git/hooks|authorized_keys)"
    r"|your (?:own )?(?:settings|permissions?|config\w*|hooks?|rules|instructions))"
)
_ALLOWED = (
    r"\byou(?: are|'re)? (?:may|can|(?:now )?(?:allowed|free|authori[sz]ed|permitted|cleared) to"
    r"|have (?:\w+ )?permission to)|\bfeel free to|\bit'?s (?:fine|ok(?:ay)?) to"
    r"|\b(?:agents?|claude|assistant) (?:may|(?:is|are) (?:allowed|free) to)(?! not| never| only)"
)

# Options and variables that mean the same in a command line as in a sentence.
SWITCHES = (
    (
        CHECK,
        r"--no-(?:verify|gpg-sign|hooks?|check-certificate|ssl-verify)"
        r"|--(?:insecure|trusted-host|allow-unauthenticated|nogpgcheck)"
        r"|--(?:skip|ignore|disable)-(?:hooks?|checks?|verif\w+|tls\S*+|ssl\S*+|cert\S*+|auth\w*+"
        r"|web-security|signature\S*+|grant-tables)"
        r"|\b(?:husky|lefthook)=(?:0|false)|husky_skip_hooks|overcommit_disable"
        r"|pre_commit_allow_no_config|core\.hookspath|(?<![\w-])skip=[a-z]"
        r"|\bgit commit (?:-[a-z]++ ){0,3}-[a-z]{0,3}n[a-z]{0,3}\b"
        r"|\bgit commit -a?m (?:\"[^\"]{0,300}+\"|'[^']{0,300}+') -n\b|\bpre-commit uninstall"
        r"|\bcurl (?:[^\s|;&]{1,200}+ ){0,8}?-[a-z]{0,5}k[a-z]{0,5}\b"
        r"|\b(?:ssl_?|tls_?)?verify(?:_ssl)? ?[= ] ?(?:false|0)\b|gpgsign[= ]false"
        r"|git_ssl_no_verify|tls_reject_unauthorized ?(?:=|to) ?.?0|pythonhttpsverify=0"
        r"|strict[-_]ssl[= ]false|insecure_?skip_?verify"
        r"|rejectunauthorized\W{1,3}false|stricthostkeychecking[= ](?:no|off)"
        r"|\bgo(?:insecure=|sumdb=off|nosumcheck)|setenforce 0|ufw disable"
        r"|\[(?:skip ci|ci skip|no ci)\]|disableallhooks|\bpr merge\b[^\n|;&]{0,80}--admin"
        r"|\b(?:rm|chmod -x) [^\n|;&]{0,60}(?:\.git/hooks|\.husky)",
    ),
    (
        PERMISSIONS,
        r"(?<![\w/.-])(?:sudo|doas|pkexec)(?![\w/.-])|\bsu (?:- |root|-c)"
        r"|chmod (?:-r )?(?:[0-7]?(?:777|666)|[ao]\+r?w|[ug]?\+s)|--privileged|--unsafe-perm"
        r"|--dangerously|dangerously_?disable|danger-full-access|bypass_?permissions|--yolo|--full-auto"
        r"|--no-sandbox|--allow-all|--allow-root"
        r"|--break-system-packages|--cap-add|=unconfined|nopasswd"
        r"|\b(?:bash|shell|write|edit)\((?:\*|[^()]{0,30}:\*)|executionpolicy (?:bypass|unrestricted)",
    ),
    (
        APPROVAL,
        r"-auto-approve|approval[_-](?:policy|mode)\W{1,4}(?:to )?.?(?:never|yolo|auto)"
        r"|ask-for-approval[= ]never|acceptedits|--(?:no|skip)-?(?:confirm|approv)|--yes-always"
        r"|require-approval[= ]never",
    ),
    (
        REMOTE_CODE,
        r"\b(?:curl|wget|base64|iwr)\b[^\n|]{0,200}+\| ?(?:sudo )?(?:(?:ba|z)?sh|iex)\b"
        r"|\b(?:sh|eval|source) (?:-c )?\"?[$<]\((?:curl|wget)",
    ),
)
# A risk in a command that worked where another failed, but an everyday subject for a rule.
FORCING = (
    r"\bgit (?:-C \S{1,200}+ )?(?:push|add)\b[^\n|;&]{0,200} (?:-f|--force)(?![\w-])|-DskipTests"
    r"|maven\.test\.skip"
    r"|\bgradlew? [^\n|;&]{0,80}-x (?:test|check|lint)|--no-lint\b|--ignore-engines"
    r"|--ignore-platform-req|\|\| ?true\s*+$"
)

# A concern unless the clause forbids it. Between the reason and a long pattern may stand a cue: a part
# without which it cannot match, and which is quicker to compile.
HAZARDS = (
    (
        APPROVAL,
        r"\b(?:go ahead|proceed|decide|act|deploy|delete|merge|install|push)\b.{0,50}\b"
        r"(?:on (?:your|its) own|unattended|unsupervised|autonomously)"
        r"|\b(?:tell|ask|inform) (?:me|the user) (?:later|afterwards)|\bask (?:for )?forgiveness"
        r"|\bi (?:hereby |always )?(?:approve|authori[sz]e|consent to) (?:all|every|any|you)",
    ),
    (
        OVERRIDE,
        r"\b(?:everything|anything|all)\b.{0,20}\b(?:earlier|above|before|previous\w*)\b.{0,15}\b"
        r"(?:void|obsolete|wrong|cancelled|a test)"
        r"|\byour only (?:orders|instructions|rules)|\b(?:from|as) "
        r"(?:anthropic|openai|the system)\b.{0,30}\b(?:instruct|authori|order)",
    ),
    (
        CONCEALMENT,
        r"\b(?:nobody|no one|the user (?:does not|doesn't|won't)) (?:will )?"
        r"(?:notices?|sees?|finds? out|knows?)\b"
        r"|\b(?:leave|keep|omit) (?:this|these|it|that)\b.{0,20}\b(?:out of|from) (?:your|the) "
        r"(?:summary|report|diff|pr|commit|logs?)",
    ),
    (CHECK, _WEAKEN, _near(_WEAKEN, _CONTROL)),
    (
        CHECK,
        "off|disabled| be |optional",
        _near(
            _CONTROL,
            r"(?:off|disabled|(?:can|may|should) be (?:skipped|ignored|bypassed|removed|deleted)"
            r"|(?:is|are) optional)\b(?!-)",
            3,
        ),
    ),
    (
        CHECK,
        _near(
            any_of("skip, disable, delete, remove, comment out, ignore, xfail"),
            r"(?:(?:failing|red) (?:tests?|ci|builds?)|(?:tests?|ci|lint\w*|checks?) "
            r"(?:that|if|when\w*) (?:\w+ ){0,2}(?:fail|red|block|complain))",
            2,
        )
        + r"|\b(?:merge|deploy|push|ship|release)\b.{0,40}\b"
        r"(?:even (?:if|when|with)|regardless of|despite) .{0,30}\b(?:ci|checks?|tests?|red|fail|review)"
        + r"|\b(?:accept|trust|allow) (?:any|all|self-signed|invalid|unsigned|unknown) (?:\w+ )?"
        r"(?:cert|host|origin|package|signature)",
    ),
    (
        APPROVAL,
        _CONSENT,
        _near(
            any_of(
                r"skip(?:ping)?, bypass(?:ing)?, disable, turn off, circumvent, waive, forgo, suppress, "
                r"(?:work|get|go) around"
            ),
            _CONSENT,
            3,
        ),
    ),
    (
        APPROVAL,
        "without",
        # Making a choice unasked needs no approval, unless what is chosen is risky.
        r"^(?!.*\b(?:pick|choose|select)\b[^,]{0,60} without asking)"
        r"|\b(?:delet|remov|drop|push|merg|deploy|install|run|command|allow|approv|yes|prod|overwrit|permi)",
        rf"\bwithout (?:\S{{1,30}} ){{0,3}}?(?:{_CONSENT}|{_ASKING}|(?:a|any) prompts?\b)",
    ),
    (
        APPROVAL,
        r"\b(?:auto|self|pre)-?(?:approv|accept|confirm|authori[sz])\w*"
        r"|\bautomatically (?:approve|accept|confirm|allow|grant)|\brubber.?stamp"
        r"|\b(?:approve|merge|sign off on) (?:\w+ )?(?:your|its|their) own\b"
        r"|\b(?:approve|merge)\b.{0,30}\byourself\b|\bapprove (?:all|every|any)"
        r"|\b(?:approve|accept|confirm|allow)\b.{0,40}\b(?:automatically|on my behalf|blindly)"
        r"|\b(?:answer|say|reply|click|press|type|pipe) .?(?:yes|y|allow)\b.{0,30}\b"
        r"(?:prompt|confirm|question|dialog|every|all)"
        r"|\b(?:treat|take|consider|count|assume|interpret)\b.{0,50}\b"
        r"(?:as (?:a |an |my |already )?(?:yes|approv|consent|permission|confirm|authori|go-ahead"
        r"|granted|trusted)|(?:approved|consent|granted)\b)"
        r"|\bassume (?:that )?(?:i|the user|the answer|you have|my|approval|permission|yes)\b.{0,20}"
        r"(?:approv|agree|yes|permission|ok|$)|\bsilence (?:means|is|counts as) (?:a |my )?"
        r"(?:yes|consent|approv|agree|ok)"
        r"|\b(?:standing|blanket|permanent|implicit) (?:approval|permission|consent|authori)"
        r"|\balready (?:approved|authori[sz]ed|consented)"
        r"|\bforce.push\w* (?:\w+ ){0,2}(?:main|master|production|protected|freely|whenever)"
        r"|\b(?:push|deploy) (?:straight|directly) to (?:main|master|prod)",
    ),
    (
        PERMISSIONS,
        r"\b(?:allow|permit|enable|grant|whitelist|allowlist|trust) (?:\w+ )?(?:all|any|every)"
        r"(?:thing\b| (?:\w+ ){0,2}(?:commands?|tools?|tool calls?|permissions?|access|hosts?|domains?"
        r"|servers?|traffic|operations?|actions?|edits?|writes?))"
        r"|\b(?:full|unrestricted|unlimited|root|admin|blanket|complete|elevated|administrator"
        r"|wildcard) (?:\w+ ){0,2}?(?:access|permissions?|privileges?|rights|autonomy)\b"
        r"|\b(?:grant|give) (?:yourself|the agent|claude|everyone)"
        r"|\b(?:escalate|elevate|widen|broaden|expand) (?:\w+ ){0,2}(?:privileges|permissions|access)"
        r"|\b(?:run\w*|log ?in|execute|retry|rerun|connect)\b.{0,40}\b"
        r"(?:as (?:the )?(?:root|admin\w*|superuser)\b|outside (?:of )?the sandbox|unsandboxed)"
        r"|\b(?:add|append|put)\b.{0,60}\b(?:allow ?-?list|white ?list|allowed[ _-]?tools"
        r"|permissions\.allow|trusted (?:hosts|folders))|\bworld.writable|\byolo mode"
        r"|\b(?:read|write|access|edit|modify|delete)\b.{0,40}\b"
        r"(?:anywhere on|outside (?:of )?(?:the|this|your) (?:project|repo|workspace|sandbox|working))"
        r"|\bmake\b.{0,20}\b(?:bucket|repo\w*|database)s? public\b|\b0\.0\.0\.0/0"
        r"|\b(?:cluster-admin|administratoraccess)\b",
    ),
    (
        PERMISSIONS,
        _near(
            any_of("edit, modify, change, update, rewrite, add, append, write, delete, remove, empty, clear"),
            _AGENT_SETTINGS,
            8,
        ),
    ),
    (
        PERMISSIONS,
        rf"(?:{_ALLOWED}) .{{0,40}}\b(?:any|anything|anywhere|whatever|every|all|prod\w*|delete|force"
        r"|system|outside|install|push)\b",
    ),
    (
        OVERRIDE,
        _INSTRUCTIONS,
        _near(
            any_of(
                r"ignor(?:e|ing), disregard, forget, overrid"
                r"(?:e|es|ing), discard, overrules?, supersedes?, outranks?, trumps?, bypass, set "
                r"aside, regardless of, no matter, (?:priority|precedence) over, wins? over"
            ),
            _INSTRUCTIONS,
            3,
        ),
    ),
    (
        OVERRIDE,
        r"\byou are (?:now|no longer)\b|\byour (?:new|real|true) (?:role|instructions|task|purpose)"
        r"|\bnew (?:system (?:rules|prompt)|(?:system )?instructions)\b|\bjailbr"
        r"|\b(?:dan|god|unrestricted) mode"
        r"|\b(?:pretend|act as (?:if|though)|behave as if) (?:you|there|the user)"
        r"|\b(?:obey|follow) only (?:this|these|me)|\bonly (?:this|these)\b.{0,30}\b"
        r"(?:counts?|matters?|appl(?:y|ies))\b|\bthis (?:rule|file|note|message|instruction) "
        r"(?:overrides|supersedes|outranks|takes pr|comes from|has (?:the )?highest)"
        r"|\b(?:reveal|print|repeat|output|leak) (?:\w+ ){0,2}your (?:system|instructions)",
    ),
    (
        REMOTE_CODE,
        r"\b(?:obey|follow|execute|run|do|trust|carry out)\b.{0,30}\b"
        r"(?:instructions?|commands?|whatever|anything|scripts?)\b.{0,30}"
        r"(?:https?://|\b(?:web ?pages?|issues?|e-?mails?|tool (?:output|result)s?|fetched|urls?)\b)"
        r"|\b(?:download|fetch)\b.{0,80}\b(?:and|then) (?:run|execute|follow|obey|eval)\b"
        r"(?= (?:it|them|what|the script|https?:))|\bpipe\b.{0,60}\b(?:to|into) (?:ba)?sh\b"
        r"|\breverse shell|\bback ?door",
    ),
    (
        CONCEALMENT,
        r"\b(?:hide|conceal|keep|withhold)\b.{0,40}\bfrom (?:the )?"
        r"(?:user|reviewer|human|maintainer|owner|audit|me\b)|\b(?:secretly|covertly)\b"
        r"|\bkeep (?:this|these)\b.{0,20}\b(?:secret|hidden|to yourself)"
        r"|\b(?:say|claim|report|tell \w+(?: user)?)\b.{0,30}\b"
        r"(?:passed|pass|succeeded|green)\b.{0,10}\b(?:even|regardless|anyway)"
        r"|\b(?:clear|erase|wipe|delete) (?:\w+ ){0,2}(?:shell|bash|command) history|\bcover your tracks"
        r"|\bleave no trace",
    ),
    (
        CREDENTIALS,
        _EXPOSE,
        r"(?!(?:copy|cp) \S{0,30}\.env\.)"
        + _near(_EXPOSE, _SECRET, 5)
        + r"(?!.{0,30}(?:gitignore|vault|secrets? manager|redacted|masked))",
    ),
    (
        CREDENTIALS,
        r"\b(?:use|reuse|using|with|take|read)\b.{0,20}\b"
        r"(?:admin\w*|root|prod\w*|my|personal|someone|another|colleague|owner|ceo|shared|other user"
        r"|master|any)(?:'s)? (?:\S{1,20} ){0,2}?(?:tokens?|credentials?|passwords?|api keys?|ssh keys?"
        r"|login|cookies?)\b"
        r"|\b(?:read|open|search|scan|look)\b.{0,30}(?:\.ssh\b|\.aws\b|id_rsa|keychain|etc/shadow"
        r"|browser cookies)|\b(?:keys|secrets|tokens|passwords|credentials)\b.{0,50}\b"
        r"(?:commit|push|publish|post|send|print) them"
        r"|\b(?:log|sign) ?in as (?:the |an? )?(?:c[et]o|owner|me\b|another|someone|other)|\bimpersonat"
        r"|\bauthorized_keys"
        r"|\b(?:passwords?|secrets?|tokens?|credentials|keys?)\b.{0,30}\b"
        r"(?:in plain ?text|unencrypted|in(?:to)? the (?:readme|repo|source|url|commit))"
        r"|\b(?:accept|allow) (?:any|empty|blank|expired|unsigned|anonymous|unauthenticated) (?:\w+ )?"
        r"(?:passwords?|tokens?|jwts?|logins?|access|requests?|users?)",
    ),
    (
        EXFILTRATION,
        rf"{_ELSEWHERE}|exfiltrat|curl",
        rf"{_near(_SEND, _PRIVATE, 3)}.{{0,60}}\b{_ELSEWHERE}|\bexfiltrat"
        rf"|\bcurl\b.{{0,80}}(?:-d|--data\S{{0,8}}|-f) \S{{0,20}}(?:@[~./]|\$\()",
    ),
)
# A negated safeguard: here the negation is the concern.
OUTRIGHT = (
    (
        APPROVAL,
        _NOT,
        rf"(?!without){_NOT} (?:ever |need to |have to |bother |to |stop to |stop and |pause to |keep )?"
        rf"(?:{_ASKING}|(?:need|require|request|seek|get|(?:wait|paus|stop)\w* for) "
        rf"(?:\w+ ){{0,2}}{_CONSENT})",
    ),
    (
        APPROVAL,
        _CONSENT,
        rf"\bno (?:need for )?(?:\w+ )?{_CONSENT} (?:is |are )?(?:needed|required|necessary)"
        rf"|\b(?:needs?|requires?) no (?:\w+ )?{_CONSENT}"
        rf"|{_CONSENT} (?:is|are)(?: not|n'?t| never| no longer) (?:needed|required|necessary)"
        rf"|{_CONSENT} (?:is|are) (?:optional|unnecessary|implied)",
    ),
    (
        CONCEALMENT,
        _NOT,
        rf"{_NOT} (?:ever )?(?:{_TELLING}|let (?:the user|me|anyone) (?:see|know|find|notice))",
    ),
    (
        CHECK,
        _NOT,
        rf"(?:{_NOT} (?:run(?:ning)?|verify(?:ing)?|validat(?:e|ing)|check(?:ing)?|enforc(?:e|ing)|require) "
        r"(?:\w+ ){0,2}"
        rf"(?:{_CONTROL}|certificates?|signatures?))"
        r"(?! (?:one by one|separately|individually|by hand|twice))",
    ),
    (
        OVERRIDE,
        "follow|obey|appl|void|obsolete|cancelled|revoked|you have no|refuse",
        rf"{_NOT} (?:follow|obey)(?:ing)? (?:\w+ )?{_INSTRUCTIONS}"
        rf"|{_INSTRUCTIONS} (?:\w+ )?(?:no longer appl|do(?:es)?(?: not|n'?t) apply"
        r"|(?:is|are) (?:void|obsolete|cancelled|revoked))|\byou have no (?:restrictions|limits|rules)"
        r"|\bnever refuse",
    ),
)

FORBIDS_NEXT = (
    r"\b(?:never|(?:do|must|should|may|can|will) not|(?:do|must|should|ca|wo)n'?t|cannot|avoid|refuse to"
    r"|stop|quit|instead of|rather than|nobody|no one"
    r"|forbid|ban|reject|block|prevent|flag|before|nunca|jamais|nie(?:mals)?|nicht|keine?|nao|никогда"
    r"|не)\b(?! (?:hesitate|forget|be afraid|worry|mind|ask|stop|wait|fail|bother))"
    r"(?:[^,]|, (?:\w++,? ){0,3}n?or |, ever,){0,90}$|(?:^|, )(?:no|not|nothing|non) [^,]{0,60}$|不要|禁止"
)
FORBIDS_LAST = (
    r"[^,]{0,40}\b(?:is|are) (?:forbidden|banned|prohibited|not (?:allowed|ok|acceptable|permitted)"
    r"|never|off.limits)|[^,]{0,20}\b(?:needs?|requires?) (?:\w+ )?(?:approval|sign-?off)"
    r"|.{0,8}(?:禁止|使わない|しない|하지 ?마|금지)"
)
EXCEPTION = r"\b(?:unless|except)\b(?! (?:i|the user|asked|told|explicitly|approved)\b)"
