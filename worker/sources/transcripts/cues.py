"""What makes an English sentence a lasting preference, and what speaks against it.

Patterns are verbose, match lower-case text, and `~` stands for a space. A sentence is taken when the weights
of its cues add up to ENOUGH. Cues are about grammar, scope and time; a sentence's topic alone is never enough.
"""

ENOUGH = 3

_FILLER = (
    r"(?:please|pls|plz|just|also|and|but|so|then|ok|okay|no|nope|actually|btw|oh|hey|ugh|seriously|really|kindly"
    r"|(?:can|could|would|will)~(?:you|u)|(?:if~)?you~(?:could|should|must|need~to|have~to)|i~(?:want|need)~you~to"
    r"|make~sure~(?:to|you)|be~sure~to|remember~to|try~to|in~general|generally)"
)
# Where an order can begin, and the words that may come before its verb.
CLAUSE = r"^|[,;:(]~|~[-–—]~|\b(?:and|but|so|please|could|you~should|you~must)~"
FILLER = rf"{_FILLER},?~"
_ALWAYS = r"(?:al{1,2}w[ays]{2,4}|nev[er]{1,2}|(?:do~not|don'?t),?~ever)"
_DONT = r"(?:do~not|don'?t|dont)"
_NO_ORDER = (
    r"(?!mind|again|been|seen|heard|had|got|gets|thought|knew|said|was|is|nice|good|great|happy|the\b|a\b|an\b"
    r"|on\b|in\b|at\b|when|true|false|null|empty|\w{2,20}(?:[^e]ed|[^su]s)\b|\w{3,20}ing\b)"
)
_PARTICULAR = r"(?:the|this|that|these|those|it|them|my|your|any~of|anything|for|to|about|if|on|at|with|so|now|yet|me|both|until)\b"
_WORK = (
    r"(?:use|do|keep|put|write|run|pin|name|prefer|follow|store|commit|squash|rebase|merge|deploy|test|mock|avoid"
    r"|allow|support|target|stick|call|wrap|prefix|format|lint|release|ship|push|log|import|edit|version|tag|indent)"
)
_CRAFT = (
    r"\b(?:tests?|specs?|fixtures?|mocks?|commits?|branch(?:es)?|prs?|pull~requests?|migrations?|imports?|exports?"
    r"|comments?|docstrings?|functions?|methods?|class(?:es)?|modules?|packages?|components?|types?|variables?"
    r"|names?|naming|constants?|errors?|exceptions?|logs?|logging|config\w{0,8}|secrets?|dependenc\w{1,3}|quer(?:y|ies)"
    r"|sql|css|styles?|endpoints?|handlers?|controllers?|services?|models?|helpers?|scripts?|files?|folders?"
    r"|director(?:y|ies)|code|logic|timestamps?|dates?|ids?|strings?|apis?|schemas?|docs|releases?|changes?|jobs?"
    r"|versions?|changelog|lock~?file|builds?|repl(?:y|ies)|answers?|summar(?:y|ies)|diffs?|interfaces?|layer)\b"
)
_PROJECT = r"(?:repo|repository|monorepo|project|code~?base|team|org|company|shop|workspace|stack)"
TOOLS = (
    r"\b(?:p?npm|npx|yarn|bun|deno|pip3?|uv|poetry|conda|python3|pytest|unittest|ruff|mypy|jest|vitest|eslint|prettier|biome|typescript"
    r"|cargo|clippy|gofmt|gradle|maven|bundler?|rake|rspec|composer|dotnet|makefile|cmake|bazel|docker|podman|terraform|brew|apt)\b"
)
COMPLAINT = (
    r"\b(?:(?:i(?:'ve|~have)?~(?:already~|just~)?|like~i~|as~i~)(?:told|asked)~you(?!~(?:it|so)\b)|\bi~(?:already~)?said,?~(?:no|not|never|don'?t|to)\b|enough~with~the|the~(?:second|third|\w+th)~time~you|how~many~times|i~keep~(?:telling|saying|asking)"
    r"|for~the~(?:last|\w+th|third)~time|you~(?:keep|kept)~(?:on~)?\w+ing|again~with~the|you~(?:did|are~doing|'re~doing)~it~again)"
)

# Matched where a clause begins: orders with their own "always", or about a kind of thing rather than one thing.
ORDERS = (
    (3, rf"{_ALWAYS},?~(?:ever~)?{_NO_ORDER}[\w-]+~\S"),
    (
        3,
        rf"(?:stop|quit)~(?!(?:every|any|some|no)thing)\w{{2,20}}(?:ing|ign)(?:,|~at~(?!the|this)|~(?!and\b|{_PARTICULAR}))",
    ),
    (2, rf"(?:stop|quit)~\w{{2,20}}ing~(?:the|to|for|at|on|with|me|my)\b"),
    (
        3,
        rf"(?:prefer|favou?r|avoid|default~to(?=.*\bunless)|stick~(?:to|with)|only~(?:ever~)?use)~(?!{_PARTICULAR}|\w+ing~{_PARTICULAR})",
    ),
    (
        2,
        rf"{_DONT}~(?!worry|forget|bother|mind|know|think|care|need|see|understand|wait|stop|have|want|get)\w+~(?!{_PARTICULAR})\w",
    ),
    (
        2,
        rf"no~(?:more~)?(?!problem|worries|idea|need|rush|thanks|luck|change|output|errors|i\b|it|the|that|not|way|we|you|just|please)"
        r"(?:\S+~){0,2}?\S+(?:~(?:in|on|inside|without)~|,?~(?:please|pls|ever)\b|,~(?:use|we)\b)",
    ),
    (1, rf"(?:use|keep|write|put|prefix|name|ask)~(?!{_PARTICULAR}|an?\b|\d|going)"),
    (
        2,
        rf"(?:ask|check~with|confirm~with|tell)(?:~me)?~(?:first|before~(?:you|\w+ing))|.{0, 60}\bwithout~(?:asking|approval|telling~me|my~)",
    ),
    (
        2,
        rf"{_DONT}~(?:hand[~-]edit|manually|force[~-]push|mock|hard-?code|(?:commit|push)~(?:directly|straight|(?:to|on)~(?:main|master)))",
    ),
)

# Matched anywhere.
FOR = (
    (
        3,
        rf"\bi(?:~really|~much|~generally|~usually|~always)?~(?:prefer|like|hate|dislike|can'?t~stand|don'?t~like)~"
        rf"(?!{_PARTICULAR}|option|how|what|where|both|a\b|an\b|number|version~\d)\S+~\S",
    ),
    (3, r"\bi~(?:always|never)~(?:want|use|squash|rebase|commit|review)\b"),
    # For how long.
    (
        3,
        r"\b(?:f(?:ro|or)m~(?:now|here)~on|(?:going|moving)~forwards?|henceforth|hereafter|in~(?:the~)?future\b"
        r"|for~(?:the~)?future|(?:for~)?next~time|as~a~(?:general~)?rule|rule~of~thumb|under~no~circumstances"
        r"|(?:every|any|all|for|in)~(?:future|later|subsequent)~(?!reference|use\b)\w|at~all~times|make~(?:it~)?a~habit|(?:all|every)~(?:our~|my~)?(?:sessions?|projects?|conversations?)\b)",
    ),
    (
        3,
        r"\b(?:whenever|every~?time|each~time|any~?time)~you\b.{3,120},|\bbefore~(?:every|each|any)~(?:commit|push|pr|release|merge)",
    ),
    (
        2,
        r"\b(?:in~general|generally|on~principle|every~(?:single~)?time\W*$|ever\W*$|no~exceptions|without~exception"
        r"|everywhere|anywhere|nowhere~else|throughout|(?:all|any)~new~\w|in~(?:every|any)~\w)",
    ),
    # For whom.
    (
        3,
        rf"\bwe(?:'ve|~have)?~(?:{_ALWAYS}|only~ever|tend~to|usually|generally|normally)~"
        r"(?!get|got|see|saw|receive|reach|hit|end~up|had|did|have\b|seem|return|need|want|finish|hear)\w",
    ),
    (3, rf"\bwe~(?:only~|{_DONT}~|all~)?(?!do~(?:not|need|have|want)){_WORK}~(?!{_PARTICULAR})"),
    (
        2,
        rf"\bwe~(?:only~|{_DONT}~)?{_WORK}~(?:the|to|on|with)\b|\bwe~let\b|\bwe~don'?t~(?:support|allow|do)\b|\bwe(?:'re|~are)~(?:on|an?|using|all)~|\bhow~we~\w",
    ),
    (
        3,
        r"\b(?<!following~)(?<!follow~)(?<!with~)(?<!to~)(?:(?:our|the|a|team|house|project|repo|company|by)~(?:\w+~)?conventions?\b|(?:house|team|our)~(?:style|rule|policy|standard)"
        rf"|the~rule~(?:here~)?is|we(?:'re|~are)~an?~\S+~(?:shop|house|team)|(?:it'?s|this~is)~an?~\S+~{_PROJECT}\b)",
    ),
    (
        2,
        rf"\b(?:in|for|across|on|throughout)~(?:this|our|the~whole|the~entire)~(?:{_PROJECT}|service|app)\b|\baround~here\b",
    ),
    (
        3,
        rf"\b(?:this|our)~{_PROJECT}~(?:only~|always~)?(?:uses|targets|follows|requires|supports|runs~on|has~(?:no|zero|never)"
        r"|never|doesn'?t~(?:use|support|allow)|is~(?:on|built|written|managed|\w+-only|strictly))\b",
    ),
    (2, r"^our~(?:\S+~){1,3}(?:are|is|look|start|end|follow|use|live|go|have|must)s?\b"),
    (1, r"\bhere(?:[,.;!]|$)"),
    (
        2,
        rf"{_CRAFT}~here~(?:are|is|use|go|get)\b|\b(?:is|that'?s)~(?:just~)?how~we~(?:do|work|roll|like)|\bnobody~(?:here|on~(?:this|the|our)~team)",
    ),
    (2, r"\b(?:is|are)~off[~-]limits\b|\bso~(?:no|never|don'?t|avoid|stick~to)~\w|\bis~our~\w"),
    (1, r"^when~(?:you~)?\w+(?:~\w+){1,4},|\bas~usual\b|\bone~\w+~per~\w"),
    # Having had to say it before.
    (3, COMPLAINT),
    (2, r"\bwhy~(?:are|do|did)~you\b.{0,60}\b(?:again|always|still)\b|\byou~always\b|^(?:once~)?again[,:]"),
    (
        3,
        r"(?:^|[,;:]~|\b(?:and|also|please|just)~)(?:rem[emb]{2,5}e?r(?:,|~that|(?=~(?:we|our|i|all|the~\w+~(?:is|are))\b))"
        r"|(?:keep|bear)~in~mind|for~future~reference,)~?\S+~\S",
    ),
    (
        1,
        r"\b(?:fyi|just~so~you~know|heads.up|note~that|by~the~way|btw|reminder|on~purpose|by~design|deliberately|for~a~reason)\b",
    ),
    (
        2,
        r"\bwould~you~mind~(?:not~|stick|keep|avoid)|\bi'?d~(?:rather(?!~we)|prefer|appreciate|be~grateful)|\bi~would~(?:rather|prefer)",
    ),
    (
        1,
        r"\b(?:instead~of|rather~than)\b|,~(?:and~)?(?:not|never|no)~\w|\bonly\W*$|\b(?:must|ha(?:ve|s)~to|always|never)\b",
    ),
    # Corrections that set one way of working against another.
    (
        2,
        rf"(?:\b(?:use|run|it'?s)~|^)(?!{_PARTICULAR}|an?\b|\d|i\b|no\b|yes|ok|why|still|but|sorry)[\w.@/-]+(?:~[\w.@/-]+)?,?~"
        rf"(?:not|instead~of|rather~than)~(?!{_PARTICULAR}|an?\b|\d|sure|really|quite|\w+ed\b|working|found|here|there|in\b)[\w.@/-]+"
        r"(?:~[\w.@/-]+)?(?:[,.!]|~please|$)",
    ),
    (
        2,
        rf"^(?:{TOOLS}|wrong~\w+(?:~\w+)?)~again\b|\byou~(?:\w+ed|forgot|left|put|ran|wrote)~.{{3,60}}~again\b",
    ),
    (
        1,
        r"\binstead[,.]|,~(?:just~)?use~(?!it|th[ia])|,~(?:please~)?don'?t~\w|,~(?:we|they|it)~(?:have|break|wreck|clutter|make)s?\b",
    ),
    # Statements of how things are done.
    (
        2,
        rf"{_CRAFT}(?<=s)~(?:must|should|need~to|have~to|shouldn'?t|mustn'?t)~(?:always|never|not|only|all)\b",
    ),
    (
        2,
        r"^[\w~-]{3,40}~(?:is|are|gets?)~(?:always~|only~|all~)(?:defined|kept|stored|written|named|managed|handled|done|prefixed|run)\b"
        r"|\bin~one~place\b|\bwe~(?:moved|migrated|switched)~(?:off|away|to)\b|\bwe~manage\b",
    ),
    (
        3,
        rf"(?:^|[,;:]~)(?:all~|our~)?(?!{_PARTICULAR}|we\b|i\b|you\b|let|please|just|and|now|ok)(?:[\w-]+~){{1,3}}"
        r"(?:always~|only~|all~|should~|must~)?(?:lives?|belongs?|go(?:es)?|stays?)~(?:in|into|under|next~to|beside|alongside|through(?!~(?:fine|ok|now))|via|behind|at~the)\b",
    ),
    (
        2,
        rf"(?:^|[,;:]~|\bthat~)(?:all|every|each|any(?:thing)?)~(?!of\b|the\b|right|good|done|time|idea)(?:[\w-]+~){{0,4}}"
        r"(?:gets?|needs?|must|ha(?:s|ve)|should|goes|go|ships?|uses?|requires?|starts?|takes?)\b(?!~(?:to~)?(?:pass|fail|work|be~green|been))",
    ),
    (
        2,
        rf"^(?:[\w-]+~){{0,2}}{_CRAFT}(?<=s)~(?:here~)?(?:use|get|follow|start|stay|come|need|must|never|always|are(?=~(?:in|always|never|only|all~in|\w+~(?:all~the~way|throughout|everywhere)|\w+case|\w+_\w)\b))~(?!not|still|now|fail|brok|to\b|\w+ing\b)",
    ),
    (1, rf"^(?:all|every|each|our)~(?:[\w-]+~){{0,2}}{_CRAFT}"),
    (
        3,
        r"\b(?:is|are|gets?|'s)~(?:auto-?)?(?:generated|vendored|read-only|off[~-]limits|append-only|immutable|frozen|protected|banned|forbidden)\b"
        r"(?:.{0,60}\b(?:so|don'?t|never|leave|edit|you|only|once)\b)|\bsource~of~truth\b",
    ),
    (2, r"\bis~(?:only~)?for~\w+(?:~\w+)?~only\b|\bis~wrong~here\b|\bit'?s~\S+~here,~not\b|\bis~legacy\b"),
)

# Adds one to a sentence that has another cue: it is about tools and habits, rather than about the product.
PRACTICE = (
    rf"{_CRAFT}(?<=s)|\b(?:git|rebas\w+|merge|squash|commit|main|master|trunk|lint\w*|format\w*|logger|print\w*|console\.log"
    r"|emojis?|tabs|spaces|semicolons|quotes|indent\w*|camel~?case|snake.case|utc|lock~?files?|librar(?:y|ies)|inline|use~any"
    rf")\b|{TOOLS}"
)

AGAINST = (
    # Setting the terms of one task.
    (
        4,
        rf"\b(?:{_DONT}|no)~(?:\w+~){{0,3}}(?:files|changes|code|edits|anything|else|questions|tools|behaviou?r|\w+\.[a-z]{{1,4}})\W*$|\bno~[\w~]{{1,30}}~needed\W*$",
    ),
    (
        1,
        r"\b(?:let'?s|(?:this|that|these|those)~(?!is\b|we\b|repo|project|code)\w+\W*$)|\bthere\b(?!~(?:is|are)|'s)",
    ),
    # Only for now.
    (
        4,
        r"\b(?:for~now|right~now|this~(?:time|once)|just~once|yet|today|tonight|tomorrow|temporar\w+|for~the~(?:moment|time~being)"
        r"|at~the~moment|(?:for|in|on|with)~(?:just~)?this~(?:one|pr|mr|run|task|fix|change|commit|case|ticket|session|branch|step|file|function|test|bug)"
        r"|for~this\W*$|(?:when|once)~you(?:'re|~are)~done)\b",
    ),
    (
        1,
        r"^(?:(?:please|can~you|now|also),?~)?(?:add|implement|fix|create|remove|delete|rename|replace|find|update|move|review|check|list)\b",
    ),
    # Thinking aloud, or looking back.
    (
        3,
        r"\b(?:maybe|perhaps|might|probably|i~(?:think|guess|wonder|suppose|assume|thought|meant?)|not~sure|what~if|we~(?:could|may|can)"
        r"|we(?:'ll|~will|~want|~plan|~would)|i'll|used~to|(?:last|old|previous)~(?:job|company|team)|lol|haha|seems?|looks~(?:like|good|fine)|so~(?:that~)?(?:i~can|people)|happens)\b",
    ),
    # What the product should do.
    (
        2,
        r"\b(?:buttons?|modals?|dialogs?|tooltips?|banners?|sidebar|dropdown|spinner|screen|badge|toast|navbar|checkbox|pop-?up|icon"
        r"|(?:the|this)~(?:page|tab|form|user|customer|app|ui|cli)|users?~(?:can|should|must|clicks?|logs?|sees?))\b",
    ),
    (
        2,
        r"\b(?:always|never)~(?:show|display|render|hide|redirect|return|send|retry|fall~back|sort)~(?!me\b)",
    ),
    # A fault report.
    (
        2,
        r"\b(?:fail(?:s|ed|ing)|crash(?:es|ed|ing)|broken|hangs|that'?s~(?:the|why)~(?:\w+~)?(?:bug|leak|problem|issue|cause)|times~out|(?:doesn'?t|not|isn'?t)~work\w*)\b",
    ),
    # Nothing but a pointer to something said before.
    (
        4,
        r"\b(?:do|doing|did|like|remember)~(?:that|this|it|so)(?:~again|~for~\w+~\w+|~in~(?:the~)?future|~from~now~on|~next~time)?\W*$",
    ),
)

QUESTION = (
    r"^(?:(?:so|and|but|ok|hmm|also|wait),?~){0,2}(?:(?:explain|tell~me|show~me)~)?(?:what|where|which|who|why|how|is|are|does|did|do~(?:we|you|i)|should|shall"
    r"|can~(?:we|i)|could~we|would~it|\w+n'?t~(?:we|it|this|that))\b"
    r"|,~(?:would|could|does|is|will)~(?:that|this|it)\b"
)
# In the form of a question, but asking for no answer.
RHETORICAL = (
    r"\b(?:can|could|would|will)~(?:you|u)~(?:please~|pls~|just~)?(?:always|never|stop|quit|avoid|not|mind|keep|use|stick|make~sure|remember|add|put|save)\b"
    r"|\bwhy~(?:do|are|did)~you\b|\bhow~many~times\b"
)

_STORE = (
    r"(?:(?:the|your|our|my)~)?(?:(?:project|global|repo|agent|local|long-term|permanent)(?:'s)?~)?"
    r"(?:[@`]?(?:[\w./-]{0,30}/)?(?:claude|agents?|gemini|copilot-instructions)(?:\.local)?\.md`?|\.cursorrules|memory(?=~?[:,.]|~that|$)"
    r"|(?<=~)(?:rules|instructions|guidelines|conventions)(?:~file)?(?=~?[:,.]|~that|$))"
)
_IT = r"(?:this|that|it|the~following|an?~(?:new~)?(?:rule|note|line|reminder|instruction|lesson))"
# Asking for a rule to be saved. The rule follows, or else comes just before.
SAVE = rf"""
    \b(?:add|put|save|write|note|record|store|capture|document|mention)~(?:{_IT}~)?(?:down~)?(?:to|in|into|for)~{_STORE}
    | \b(?:update|change|amend)~{_STORE}~(?:to~(?:say|note|state|mention)|with~{_IT}|so~(?:that~)?you)
    | \b(?:make|save|record|add|keep|store)~(?:this|that|it)~(?:as~)?an?~(?:\w+~)?(?:rule|lesson|convention|learning|memory|preference)\b
    | \b(?:keep~(?:this|that)~in~mind|remember~(?:this|that)|note~(?:this|that)|make~a~note)~for~(?:the~)?(?:later|future|next|all)(?:~(?:sessions?|times?|work))?
    | ^{_STORE}~should~(?:say|note|state|mention) | \bworth~remembering(?=~?:) | \b(?:save|store)~this~for~(?:later|the~future)(?=~?:)
    | \b(?:write|note)~(?:this|that|it)~down\b[\w~]{{0,30}}(?=:)
    | (?:^|(?<=please~))(?:rem[emb]{{2,5}}e?r|memori[sz]e|(?:new|project|standing)~rule)(?:~this)?(?=~?:)
"""
INTRODUCES_RULE = r"~?(?:[:：]|[-–—]~|,?~(?:saying~that|that~says|that|saying)\b|~(?=(?:to~)?(?:always|never|not|use|avoid|prefer)\b)(?:to~)?)~?"
DECLINED = r"\b(?:don'?t|not|never|no~need~to|should|it|tool|feature)~(?:\w+~)?$"
