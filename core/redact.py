"""Remove secrets from text before it is stored, logged or shown.

Every field of every observation passes through here, so a pattern is compiled and run only when the text
holds one of its cues. Each one starts at a literal or a boundary and never backtracks far: time is linear.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from engrain.core.text import regex

REDACTED = "[REDACTED]"

_SHORTEST_TOKEN = 20
_TOKEN_BYTES = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+/="
_AS_RUNS = bytes(ord("x") if byte in _TOKEN_BYTES else ord(" ") for byte in range(256))
_LONG_RUN = b"x" * _SHORTEST_TOKEN


def redact(text: str, *, keep_lines: bool = False) -> str:
    """`text` with each secret replaced by [REDACTED]. With `keep_lines`, its line breaks stay."""
    if len(text) < 6:
        return text
    lower = text.lower()
    if cues := set(filter(lower.__contains__, _CUES)):
        for detector in _BY_CONTEXT:
            if not cues.isdisjoint(detector.cues) and any(map(lower.__contains__, detector.needs)):
                text = detector.apply(text, keep_lines)
        if "|" in text and "\n" in text and not cues.isdisjoint(_NAME_CUES):
            text = _without_secret_columns(text)
    if _LONG_RUN in text.encode("ascii", "replace").translate(_AS_RUNS):
        for detector in _BY_SHAPE:
            text = detector.apply(text)
    return text


def answered_secrets(question: str, answer: str) -> list[str]:
    """The words of `answer` that only `question` shows to be secrets, since it asked for one."""
    if not regex(_ASKS_FOR_SECRET).search(question.rstrip()[-400:]):
        return []
    bare = answer.strip().strip("\"'`").strip()
    if regex(r"(?=\W*+\w)[!-~]{4,200}+$").match(bare) and not regex(_NO_ANSWER).match(bare):
        is_word = _describes(bare.rstrip("!?")) and not bare.isdigit()
        return [] if is_word or _is_code_or_path(bare) or _is_placeholder(bare) else [bare]
    offered = (word.strip("\"'`.,;") for word in regex(_OFFERED).findall(answer[:400]))
    return [word for word in offered if word and _is_noise(word) and not regex(_NO_ANSWER).match(word)]


def is_redacted(text: str) -> bool:
    """Whether engrain, or the tool that wrote `text`, took a secret out of it."""
    return REDACTED in text or "***REDACTED***" in text


@dataclass
class _Detector:
    cues: tuple[str, ...]  # Lower case. Without one of them the pattern cannot match.
    source: str  # Its group `value` is the secret.
    confirms: Callable[[re.Match[str]], bool] | None = None
    needs: tuple[str, ...] = ("",)  # Further cues, looked for only after one of the first is found.

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source, re.ASCII)

    def apply(self, text: str, keep_lines: bool = False) -> str:
        kept, done, at = [], 0, 0
        while match := self.pattern.search(text, at):
            value, at = match["value"], match.end()
            secret = value.strip("\\\"'`")
            if secret and not _is_placeholder(secret) and (not self.confirms or self.confirms(match)):
                mark = REDACTED + "\n" * secret.count("\n") if keep_lines else REDACTED
                kept += [text[done : match.start("value")], value.replace(secret, mark, 1)]
                done = match.end("value")
            elif len(value) < 100:  # It may itself name a secret, as in key="password" value="…".
                at = max(match.start("value"), match.start() + 1)
        return "".join(kept) + text[done:]


def _without_secret_columns(text: str) -> str:
    """In a table, the name of a secret may head the column that holds it."""
    lines = text.split("\n")
    columns: set[int] = set()
    for number, line in enumerate(lines):
        cells = line.split("|")
        if len(cells) == 1 and "-+-" not in line:
            columns = set()
        elif columns:
            lines[number] = "|".join(
                cell.replace(cell.strip(" `"), REDACTED)
                if at in columns and _is_noise(cell.strip())
                else cell
                for at, cell in enumerate(cells)
            )
        else:
            heading = regex(r"(?i)(?:pass(?:word|phrase)|secret|token|api.?key)[ *`]*+$")
            columns = {at for at, cell in enumerate(cells) if heading.search(cell)}
    return "\n".join(lines)


def _is_placeholder(value: str) -> bool:
    return bool(
        regex(
            r"\[REDACTED\]|\*{3}|\$[{(]|\{\{|#\{|<%|(?:\$(?:[A-Z_][A-Z0-9_]*+|env:\w++|[a-z_][A-Za-z_]*+|\d)"
            r"|%\w++%|%(?:\(\w++\))?s|\?|[:@][a-z_]++|<[\w .-]++>|\[[A-Za-z _-]++\]|\{[\w.]*+\}"
            r"|(?:[A-Za-z0-9]{1,8}[_-]){0,3}(?:[xX]{3,}+|[*.…]++)|[xX]++|__[A-Z_]++"
            r"|(?i:your|my|example|dummy|fake|test|replace|change)[_ -][A-Za-z_ -]++)[.,:;)]*+$"
        ).match(value)
    )


def _is_code_or_path(value: str) -> bool:
    """Whether a value says where a secret is, what type it has or how it is used, rather than being one."""
    return bool(
        regex(
            r"[A-Za-z_][A-Za-z_.:]*+[(\[<]|(?:~|\.{1,2}|)/[a-z.][\w.-]*+(?:/|$)|(?:https?|op|vault)://|arn:"
            r"|(?:process|os|env|self|this|config|settings|secrets|vars?|args|req|request|import"
            r"|user)\.[A-Za-z_]"
            rf"|(?:(?i:{_SETTINGS}|(?:[a-z_.]{{1,40}}[_.])?(?:password|secret|token|key))"
            r"|[a-z][A-Za-z.]{0,30}(?:Password|Secret|Token|Key)|[A-Z]++(?>_[A-Z]++)++|[a-z]++(?>:[a-z*]++)++"
            r"|[&*]?[A-Za-z]{0,20}Str(?:ing)?|&str"
            r"|(?i:(?:sha|aes|rsa|[hre]s|base|utf)-?(?:8|64|128|256|384|512|2048|4096)(?:-gcm)?))"
            r"[.,:;)?!]*+$"
        ).match(value)
    )


def _looks_made_up(value: str) -> bool:
    """Whether a value is unlike a word or a name: it mixes letters with digits or signs, or is long noise."""
    value = value.strip("\\\"'`").rstrip(".,:;!?)*")
    if len(value) < 6 or _is_code_or_path(value):
        return False
    return bool(regex(r"[0-9!@#$%^&*+]").search(value)) or (len(value) >= 12 and _word_share(value) < 0.6)


def _is_noise(value: str) -> bool:
    """The stricter test, for a value that only stands near a secret's name: no number, date or phrase."""
    value = value.strip("\\\"'`*")
    plain = regex(r"[\d\W_]++[A-Za-z]{0,7}$|v\d++\.|.*(?:\s|\.[a-z]{2,4}(?::\d++)?$)|[-(]|\d>")
    if regex(r"(?>(?:[A-Za-z]++|\d{1,3}+|v\d|base64|sha256)(?:[-_]|$)){2,}+$").match(
        value
    ):  # A compound word.
        return False
    return not plain.match(value) and not _is_placeholder(value) and _looks_made_up(value)


def _word_share(value: str) -> float:
    """How much of `value` is pronounceable words, numbers, hashes and the separators between them."""
    words = (
        r"(?<![A-Za-z0-9])(?:[0-9a-f]++|[0-9A-FTZ]++|[a-z]{1,4}\d{0,4}|[A-Z]++\d{0,4})(?![A-Za-z0-9])"
        r"|[A-Z]?(?=[a-z]{0,3}[aeiouy])[a-z]{3,}+|SHA\d++|\d{4,}+|[/_.=-]"
    )
    return sum(map(len, regex(words).findall(value))) / len(value)


def _is_random(match: re.Match[str]) -> bool:
    value = match["value"]
    if regex(r"sha\d{1,3}-|/[a-z]{3,}+/|/Users/|refs/|(?:toolu|req|msg)_0").match(
        value
    ):  # A hash, path or id.
        return False
    mixed = not (value.islower() or value.isupper())
    has_digits = bool(regex(r"\d").search(value))
    if mixed and has_digits:
        return _word_share(value) < 0.62 or any(
            _word_share(part) < 0.55 for part in regex(r"[A-Za-z0-9]{24,}+").findall(value)
        )
    return (mixed or has_digits) and len(value) >= 32 and _word_share(value) < 0.5


def _is_secret_field(match: re.Match[str]) -> bool:
    name, sign, value = match["name"].lower(), match["sign"], match["value"].strip("\\\"'`")
    owner = match.string[max(match.start() - 16, 0) : match.start()].lower()
    if regex(_NOT_THE_SECRET).search(match["suffix"].lower()) or _is_code_or_path(value):
        return False
    if value[0] == " " or (sign.startswith("= ") and match["name"].isupper() and not _is_noise(value)):
        return False  # The quote closed something else, or the variable was set to nothing.
    if name == "auth" and match["suffix"].lower().endswith(("token", "key", "secret", "pass")):
        name = "secret"
    if name == "auth" and match["near"]:
        return False
    if match["near"] and not _is_noise(value):
        # Only a constant's name, such as DB_PASSWORD, vouches for a plain word, and only in these layouts.
        paired = regex(r"""(?i)value|string|["'],""").search(sign) or regex(r"\benv \w*$").search(owner)
        if not (paired and match["name"].isupper() and name != "key"):
            return False
    quoted = match["value"][0] in "\\\"'"
    assigned = quoted or sign == "=" or bool(match["near"])
    in_constant = match["name"].isupper() and (owner.endswith("_") or name == "token")
    if (name == "key" and not regex(_SECRET_KINDS_OF_KEY).search(owner)) or name == "auth":
        if regex(r"(?:public|primary|foreign|sort|cache|partition|idempotency)[_ -]?$").search(owner):
            return False
        is_a_name = regex(r"(?![a-f]++-)[A-Za-z]{3,}+[_.:/-]").match(value) and _word_share(value) > 0.7
        return len(value) >= (10 if in_constant else 16) and _is_noise(value) and not is_a_name
    if name == "pass" and not owner.endswith("_"):  # "PASS: name" is a test's result.
        return match[0][:4] != "PASS" and not owner[-1:].isalpha() and _is_noise(value)
    if name in ("token", "credential", "credentials") and not in_constant:  # Often a mode or a scope.
        return _is_noise(value) or (
            assigned and value.isalnum() and len(value) >= (12 if value.islower() else 8)
        )
    if assigned or _looks_made_up(value):
        return True
    if (name == "key" and not in_constant) or (value.endswith(".") and _describes(value)):
        return False
    return not regex(r" ++[\w`(]").match(match.string, match.end())  # More words follow in a sentence.


def _describes(word: str) -> bool:
    return bool(regex(_DESCRIBES).match(word.lower().strip("`*.")))


def _is_stated_secret(match: re.Match[str]) -> bool:
    value = match["value"]
    if match["link"] == " " and regex(r"[\w.-]++=[^=]|-").match(value):  # The next argument of a command.
        return False
    if match["link"] == " " and value[0] == "`":  # As in "the password `field`".
        return _is_noise(value)
    if value[0] in "\"'`" and match["name"].lower() not in ("key", "token"):
        return not _is_code_or_path(value.strip("\"'`"))
    if match["name"].lower() in ("key", "token", "secret"):
        return len(value) >= 10 and _is_noise(value) and "." not in value[-5:-1]
    ends_sentence = not regex(r" ++[\w\[]").match(match.string, match.end())
    is_plain = ends_sentence and match["link"] != " " and value.isalpha() and not _describes(value)
    if match["link"] in (" ", " to "):
        return (is_plain and not _is_code_or_path(value)) or _is_noise(value)
    return (is_plain and not _is_code_or_path(value)) or _looks_made_up(value)


def _is_literal(match: re.Match[str]) -> bool:
    return not _is_code_or_path(match["value"])


def _is_flag_value(match: re.Match[str]) -> bool:
    return _is_literal(match) and not regex(
        r"id=|(?:flag|option|argument|and|or|is|to|on|in|for|with|when|instead|because|as|from)[.,]?$"
    ).match(match["value"])


_QUOTED = r"""\\{0,3}"[^"\n]{1,4000}+"?|'[^'\n]{1,4000}+'?"""
_ARGUMENT = rf"""(?P<value>{_QUOTED}|[^\s"'`-][^\s"'`]*+)"""
_SAME_COMMAND = r"\b(?:[^\n|;&]|(?<=\\)\n|(?<=\\\r)\n){0,400}?\s"
_READS_SECRET = (
    r"--?(?:password|token)-stdin|--with-token|sudo -S|chpasswd|passwd --stdin|secret (?:set|put|create)"
)
_NAME_CUES = ("pass", "pw", "token", "secret", "key", "auth", "cred")
_BREAK = r"(?:\r?\n|\\n)[ \t]{0,40}+"
# What may stand between a secret's name and its value. After those in `near`, other things often do too.
_SIGN = rf"""
    [\\"'`*\]]{{0,4}}+ (?:[ ]\([\w ]{{1,20}}\)\*{{0,2}})?
    (?:(?::[ ]?|[ ])[&A-Za-z][A-Za-z .|&'?\[\]<>]{{0,30}}(?<=[ ])(?<![ ][a-z][a-z][ ])(?==[ ]\\?["']))?
    [ \t]{{0,60}}+ (?:[:?+]?=(?![=>])|=>|:(?!:)(?:-(?=[^\s}}]{{1,200}}+\}}))?) (?:\*\*(?=[ ]))? [ \t]{{0,60}}+
    (?:(?:[\\(]|[|>]-?){_BREAK} | (?:[A-Za-z]{{0,20}}(?:Str|String|Secret)\(|[bru@(]|"{{2}}|'{{2}})(?=["']))?
"""
_NEAR = rf"""
    (?>["'`*]|\\(?!n)){{0,4}}+ (?:
        (?:</\w{{1,9}}>|[,>{{ ]{{0,2}}) (?:{_BREAK}|[ ])? [\\"<]{{0,3}}+ (?:value|string|default)
            [\\"]{{0,3}}+ [ ]{{0,9}}+[:=>][ ]?
        | (?:,[ ]{{0,40}}+|\()(?=\\?["']) | [ ]{{0,60}}+(?:[|│→—–]|->?|--body|-b)[ ]{{1,60}}+
        | :\**{_BREAK}(?![\w-]{{1,60}}:\s) | [ \t]{{1,60}}+
    )
"""
_SETTINGS = (
    r"true|false|null|none|nil|undefined|yes|no|on|off|str|int|bool|boolean|bytes|number|text|any"
    r"|unknown|object"
    r"|varchar|required|optional|include|omit|same-origin|inherit|read|write|read-only|auto|always"
    r"|never|default"
    r"|enabled|disabled|bearer|basic|env|keychain|keyring|masked|hidden|redacted|empty|unset|todo|tbd|value"
    r"|test|dummy|example|placeholder|bcrypt|scrypt|argon2(?:id)?|pbkdf2|ed25519|oauth2|1password"
    r"|(?:new|current)-password"
)
_NOT_THE_SECRET = (
    r"s$|file|path|dir|url|uri|name|id$|type|len|size|count|limit|ttl|expir|time|header|field|env|hash|polic|"
    r"endpoint|enabled|required|reset|prefix|mode|method|provider|stdin|helper|word|board|or$|iz|error"
    r"|exception|ed$|ing$|(?<![a-z])(?:age|at|format|source|store|scope|version|strategy|label|budget)$"
    r"|ref$|encrypt|algo|manager|input|prompt|regex|pattern|usage|rotation|location|command|cmd"
)
_SECRET_KINDS_OF_KEY = (
    r"(?:api|access|secret|private|account|signing|encryption|master|licen[cs]e|auth|client|app|service|"
    r"subscription|shared|deploy|admin|session)[_. -]?$"
)
_DESCRIBES = (
    r"\w{1,5}$|\w*(?:ed|ing|ble|ive|ent|ory|ary|ly)$"
    r"|(?:(?:in)?(?:correct|valid|secure)|hidden|unknown|strong|different"
    r"|private|public|random|unset|forgotten|written|stolen|changed?|continue|connect|default|plaintext"
    r"|unique|secret|correct|insensitive|elsewhere|(?:pre)?shared|overwritten|identical|obsolete|unsafe"
    r"|strict|simple|complex|shorter|longer|stronger|enough|useless|anything|whatever)$"
)
# The name ends its phrase: "which token library?" asks for no secret.
_ASKS_FOR_SECRET = r"""(?ix)
    (?:\b(?:what|paste|enter|type|provide|supply|give|send|share|tell|have|know|needs?|requires?|without)\b
        (?:[^.?!\n]|\.\w){0,80}? | (?=[\w *`]{1,40}+[?:][*`]*+$))
    (?<![a-z])(?:pass(?:word|phrase|code)|(?:api|access|secret|private|license)[ _-]?key|(?-i:KEY|PIN)
        |token|secret|credentials?)
    [*`]*+(?:[?:.,]|\s*+(?:$|[(—]|(?:for|of|to|on|from|here|below|so|and|or|is|that|you|should|do|please)\b))
"""
_OFFERED = r"(?im)(?:^|[:,/=] |\b(?:is|it['’]?s|use|try|here|sure|and) )[ \t]{0,9}+(?=([!-~]{6,200}+)(?!\S))"
# Words that put a question off, and files, options and markup.
_NO_ANSWER = (
    r"(?i)(?:cancel|thanks|please|ignore|nevermind|don't|n/a|dotenv|environment|bitwarden|lastpass)\W*+$"
    r"""|\.\w|[\w./@-]*\.[a-z]{2,5}(?::\d++:?)?$|#\d++$|--|/\w++/|<[\w-]++>|[{@]"|\[REDACTED"""
)
_PASSWORD_ABROAD = ("contraseña", "senha", "kennwort", "пароль", "密码", "密碼", "パスワード", "비밀번호")
_VENDOR_TOKENS = r"""
    (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16} | LTAI[A-Za-z0-9]{16,}+ | AIza[\w-]{20,}+ | ya29\.[\w.-]{20,}+
    | (?:gh[pousr]|github_pat|npm|hf|gsk|r8|sbp|sb_secret|shp(?:at|ss|ca|pa)|whsec|do[opr]_v1|lin_api|ntn|figd
        |dckr_pat|glsa|glc|sntry[su]|pscale_(?:tkn|pw)|rubygems|nfp|tfp|lsv2_(?:pt|sk)|pul|secret|phx|re
        |[spr]k_(?:live|test))_(?=[a-z_]{0,20}+[A-Z0-9]|[a-z]{20})[A-Za-z0-9]{12}[\w-]{4,}+
    | github_pat_\w{20,}+ | [sr]k_(?:live|test)_[A-Za-z0-9]{10,}+
    | (?:sk|xai|pplx|pypi|key|tskey|sq0(?:atp|csp)|PMAK|NRAK|GOCSPX|xkeysib|AGE-SECRET-KEY)
        -(?=[a-z-]{0,24}+[A-Z0-9]|[a-z-]{0,12}[a-z]{20})[\w-]{18,}+
    | (?:gl(?:pat|rt|dt|ptt)|xox[a-z]|xapp)-[\w-]{10,}+
    | eyJ[\w-]{8,}+(?:\.[\w-]++){0,4} | SG\.[\w-]{16,}+\.[\w-]{16,}+ | hv[sbr]\.[\w-]{20,}+
    | dp\.(?:pt|st|sa)\.[\w.-]{20,}+ | [ps]k\.eyJ[\w.-]{20,}+ | \w{14}\.atlasv1\.[\w-]{20,}+
    | ATATT[\w=-]{20,}+
    | (?:SK|AC|dapi)[0-9a-f]{32} | [0-9a-f]{32}-us\d{1,2} | (?:bot)?\d{8,10}:[\w-]{34,}+
    | [MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}+ | pat[A-Za-z0-9]{14}\.[0-9a-f]{64}
"""

_BY_CONTEXT = (
    _Detector(
        ("key",),
        r"(?P<value>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?>[^-]++|-(?!----END))*+"
        r"(?:-----END[A-Z0-9 ]{0,50}+-*+)?)",
    ),
    _Detector(("://",), r"""://[^\s:/@"']{0,200}+:(?!\d{1,5}/)(?P<value>[^\s"']{1,200})@(?=[\w\[$])"""),
    _Detector(("://",), r"://(?P<value>[\w%-]{16,}+)@", lambda match: _looks_made_up(match["value"])),
    _Detector(("@tcp(",), r":(?P<value>[^\s:]{1,200})@tcp\("),
    _Detector(
        ("://",),
        r"(?:hooks\.slack\.com/\w{1,20}|discord(?:app)?\.com/api/webhooks|office\.com/webhook\w{0,2}"
        r"|hooks\.zapier\.com/hooks)/(?P<value>[\w/@-]{8,}+)",
    ),
    _Detector(
        ("://",),
        r"""(?i)[?&](?:[a-z-]{0,10}(?:signature|credential)|sig|key|code|jwt|sas)="""
        r"""(?P<value>[^\s&"'`]{10,}+)""",
    ),
    _Detector(
        ("auth",),
        r"""(?i)authorization\\?["']?\]? ?[:=] {0,4}\\?["']?(?:(?:bearer|basic|token|digest|bot|apikey) ++"""
        r"""|(?=\S{0,40}\d))(?P<value>[^\s"'`]{6,}+)""",
    ),
    _Detector(("bearer",), r"(?i)\bbearer (?P<value>[\w.~+/=-]{8,}+)", lambda m: _looks_made_up(m["value"])),
    _Detector(
        ("cookie",),
        r"""(?i)(?:cookie\\?["']?: {0,4}|--cookie[ =])\\?["']?[\w.-]{1,80}+="""
        r"""(?P<value>[^\s"'`;]++(?>; ?[\w.-]++=[^\s"'`;]*+)*+)""",
    ),
    _Detector(
        (" -u", " --user", "-user "),
        rf"""\b(?:curl|https?|xh){_SAME_COMMAND}(?:-u ?|--(?:proxy-)?user[ =])["']?[^\s:]{{0,100}}+:"""
        r"""(?P<value>[^\s"'`]++)""",
    ),
    _Detector(
        ("pass", "token", "secret", "sudo -s"),
        rf"""\b(?:echo|printf)(?: -n| ["']?%s(?:\\n)?["']?)? {_ARGUMENT}(?>\s|\\\n){{0,20}}+\|"""
        rf"(?:[^\n|;&]|(?<=\\)\n){{0,200}}?(?:{_READS_SECRET})",
        _is_literal,
        needs=("echo ", "printf "),
    ),
    _Detector(
        ("pass", "token", "secret", "sudo -s"),
        rf"(?:{_READS_SECRET})[^\n|;&<]{{0,200}}+<<< ?{_ARGUMENT}",
        _is_literal,
        needs=("<<<",),
    ),
    _Detector(
        ("pass",),
        rf"\bhtpasswd -[a-zA-Z]{{0,4}}b\w{{0,4}} (?:\S{{1,200}}+ ){{1,2}}{_ARGUMENT}",
        needs=("htpasswd",),
    ),
    _Detector(
        ("ldap", "pass"),
        rf"\b(?:ldap[a-z]{{3,6}}|add-generic-password){_SAME_COMMAND}-w {_ARGUMENT}",
        needs=(" -w",),
    ),
    _Detector((" -p",), rf"\b(?:mysql\w{{0,8}}|mariadb|7za?){_SAME_COMMAND}-p{_ARGUMENT}"),
    _Detector(
        (" -p",),
        rf"\b(?:sshpass(?= -p)|login|mongo\w{{0,8}}){_SAME_COMMAND}-p ?{_ARGUMENT}",
        _is_flag_value,
    ),
    _Detector((" -p",), rf"\b(?:sqlcmd|zip|unzip){_SAME_COMMAND}-P ?{_ARGUMENT}"),
    _Detector(
        ("secret",),
        rf"\b(?:secrets? (?:set|create)|secretsmanager){_SAME_COMMAND}"
        rf"(?:-b|--body|--value|--secret-string)[ =]{_ARGUMENT}",
        _is_flag_value,
    ),
    _Detector(("openssl",), rf"\bopenssl{_SAME_COMMAND}-[kK] {_ARGUMENT}", _is_flag_value),
    _Detector(("redis-cli",), rf"\bredis-cli{_SAME_COMMAND}-a {_ARGUMENT}"),
    _Detector(
        ("pass", "token", "secret", "key"),
        r"(?i)(?<![\w-])--?(?:[a-z]{1,12}-){0,3}(?:(?:store|key)?pass(?:word|wd|phrase)?|token|secret"
        rf"|(?:api|access|secret|private|license)-?key)(?<!-no-password)(?> "
        rf"|\\\n){{1,20}}+(?![<>|&]){_ARGUMENT}",
        _is_flag_value,
        needs=(
            "-pass",
            "storepass",
            "keypass",
            "-token",
            "-secret",
            "-key",
            "-api",
            "-access",
            "-private",
            "-license",
        ),
    ),
    _Detector(
        ("pass", "token", "secret", "key"),
        r"(?i)<[\w.:-]{0,40}(?:password|passwd|passphrase|token|secret|(?:api|access|secret"
        r"|private)[_.-]?key)"
        r"(?: [^<>\n]{1,100}+)?>\s{0,40}+(?:<!\[CDATA\[)?(?P<value>[^<\n\]]{1,500}+)(?:\]\]>)?\s{0,40}+</",
        _is_literal,
        needs=("</",),
    ),
    _Detector(
        _NAME_CUES,
        rf"""(?i)\bvalue["']?[:=] ?{_ARGUMENT},?\s{{1,40}}+["']?(?:name|key)["']?[:=] ?["']?"""
        r"[\w.-]{0,40}(?:password|secret|token|api_?key)\b",
        lambda match: _is_noise(match["value"]),
        needs=("value",),
    ),
    _Detector(("identified ",), rf"(?i)identified (?:with \w{{1,40}} )?by (?P<value>{_QUOTED})"),
    _Detector(
        _NAME_CUES,
        r"(?ix)(?=[ptskac][awoeur])(?P<name>pass(?:w(?:or)?d|phrase|code)?|pwd"
        r"|(?<![a-z])pw(?![a-z])|token|secret|key|auth|credentials?)"
        rf"(?P<suffix>[\w-]{{0,24}}+)(?P<sign>{_SIGN}|(?P<near>{_NEAR})(?![\w.-]{{1,60}}+[:=][^=]))"
        rf"""(?P<value>{_QUOTED}|`[^`\s]{{1,200}}+`|<[\w\ ]{{1,60}}+>"""
        r"""|[^\s"'`,;&{|>=](?>[^\s"'`,;&<\\}]|}(?=\w)|<(?!/)|\\(?![n"])|[,;&](?![\s&]"""
        r"""|\w{1,30}[=\ ]|$))*+)""",
        _is_secret_field,
    ),
    _Detector(
        ("login", "log in", "sign in", "cred"),
        r"(?i)\b(?:(?:log|sign) ?in|credentials|creds)(?::\**| is| are| with| as) [\w.@-]{1,60}+(?: / |[:/])"
        r"""(?P<value>[^\s"'`/]{6,200})(?<![.,;)])""",
        lambda match: _is_noise(match["value"]),
    ),
    _Detector(
        ("pass", "key", "token"),
        r"(?i)(?<!\S)(?P<value>\S{6,200}+) (?:as|is|for) the (?:\w{1,20} )?(?:password|passphrase"
        r"|api key|token)\b(?! \w)",
        lambda match: _is_noise(match["value"]),
        needs=(" password", " passphrase", " api key", "the token"),
    ),
    _Detector(
        ("pass", "pw", "token", "secret", "key", *_PASSWORD_ABROAD),
        r"(?i)(?=[ptskmc][awoe]|[^ -~])(?P<name>pass(?:word|wort|phrase|code|wd)|\bpwd?"
        r"|mot de passe|token|secret|key"
        rf"|{'|'.join(_PASSWORD_ABROAD)}|Пароль)"
        r"(?: (?:for|of|on|to) (?:[\w.@-]{1,40} ){0,3}?[\w.@-]{1,40}(?= is| was))?"
        r"(?P<link> (?:is|was|to|es|est|ist|é)(?: (?:now|still|just|set to))?:? | ?[:：是为は는] ?| )"
        rf"(?P<value>{_QUOTED}|`[^`\n]{{1,200}}+`|[!#-&(-_a-~]{{1,200}}(?<![.,;)]))",
        _is_stated_secret,
    ),
)
_BY_SHAPE = (
    _Detector((), rf"(?x)(?:(?<![A-Za-z0-9_-])|(?<=\\n))(?P<value>{_VENDOR_TOKENS})"),
    _Detector((), r"(?<![\w+/-])(?P<value>[\w+/-]{24,}+={0,2})", _is_random),
)
_CUES = tuple({cue for detector in _BY_CONTEXT for cue in detector.cues})
