"""Remove secrets from text before it is stored, logged or shown.

Every field of every observation passes through here, so a pattern is compiled and run only when the text
holds one of its cues. Each one starts at a literal or a boundary and never backtracks far: time is linear.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

REDACTED = "[REDACTED]"

_SHORTEST_TOKEN = 20
_TOKEN_BYTES = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+/="
_AS_RUNS = bytes(ord("x") if byte in _TOKEN_BYTES else ord(" ") for byte in range(256))
_LONG_RUN = b"x" * _SHORTEST_TOKEN

_regex: Callable[[str], re.Pattern[str]] = cache(re.compile)


def redact(text: str) -> str:
    """`text` with each secret replaced by [REDACTED]."""
    if len(text) < 6:
        return text
    lower = text.lower()
    cues = {cue for cue in _CUES if cue in lower}
    if cues:
        for detector in _BY_CONTEXT:
            if not cues.isdisjoint(detector.cues):
                text = detector.apply(text)
    if _LONG_RUN in text.encode("ascii", "replace").translate(_AS_RUNS):
        for detector in _BY_SHAPE:
            text = detector.apply(text)
    return text


def is_redacted(text: str) -> bool:
    """Whether engrain, or the tool that wrote `text`, took a secret out of it."""
    return REDACTED in text or "***REDACTED***" in text


@dataclass
class _Detector:
    cues: tuple[str, ...]  # Lower case. Without one of them the pattern cannot match.
    source: str  # Its group `value` is the secret.
    confirms: Callable[[re.Match[str]], bool] | None = None

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source, re.ASCII)

    def apply(self, text: str) -> str:
        return self.pattern.sub(self._replace, text)

    def _replace(self, match: re.Match[str]) -> str:
        value = match["value"]
        secret = value.strip("\\\"'`")
        if not secret or _is_placeholder(secret) or (self.confirms and not self.confirms(match)):
            return match[0]
        before = match.string[match.start() : match.start("value")]
        return before + value.replace(secret, REDACTED, 1) + match.string[match.end("value") : match.end()]


def _is_placeholder(value: str) -> bool:
    return bool(
        _regex(
            r"\[REDACTED\]|\*{3}|\$[{(]|\{\{|(?:\$(?:[A-Z_][A-Z0-9_]*+|[a-z_]++|env:\w++|\d)"
            r"|%\w++%|%s|<[\w -]++>"
            r"|\{[\w.]*+\}|[xX.…]++|(?i:your|my)[_-][A-Za-z_-]++)[.,:;)]*+$"
        ).match(value)
    )


def _is_code_or_path(value: str) -> bool:
    """Whether an unquoted value says where a secret is, or what type it has, rather than being one."""
    return bool(
        _regex(
            r"[A-Za-z_][A-Za-z_.:]*+[(\[<]|(?:~|\.{1,2}|)/[a-z.][\w.-]*+(?:/|$)"
            r"|(?:process|os|env|self|this|config|settings|secrets|vars?|args|req|request|import"
            r"|user)\.[A-Za-z_]"
            r"|(?i:true|false|null|none|nil|undefined|yes|no|on|off|str|string|int|bool|bytes|required"
            r"|optional"
            r"|password|secret|token|[a-z_]{1,30}_(?:password|secret|token|key))[.,:;)]*+$"
        ).match(value)
    )


def _looks_made_up(value: str) -> bool:
    """Whether a value is unlike a word or a name: it mixes letters with digits or signs, or is long noise."""
    value = value.strip("\\\"'`").rstrip(".,:;!?)*")
    if len(value) < 6 or _is_code_or_path(value):
        return False
    return bool(_regex(r"[0-9!@#$%^&*+]").search(value)) or (len(value) >= 12 and _word_share(value) < 0.6)


def _word_share(value: str) -> float:
    """How much of `value` is pronounceable words, numbers, hashes and the separators between them."""
    words = (
        r"(?<![A-Za-z0-9])(?:[0-9a-f]++|[0-9A-FTZ]++|[a-z]{1,4}\d{0,4}|[A-Z]++\d{0,4})(?![A-Za-z0-9])"
        r"|[A-Z]?(?=[a-z]{0,3}[aeiouy])[a-z]{3,}+|\d{4,}+|[/_.=-]"
    )
    return sum(map(len, _regex(words).findall(value))) / len(value)


def _is_random(match: re.Match[str]) -> bool:
    value = match["value"]
    if _regex(r"sha\d{1,3}-|/[a-z]{3,}+/|/Users/").match(value):  # An integrity hash or a path.
        return False
    mixed = not (value.islower() or value.isupper())
    has_digits = bool(_regex(r"\d").search(value))
    if mixed and has_digits:
        return _word_share(value) < 0.62 or any(
            _word_share(part) < 0.55 for part in _regex(r"[A-Za-z0-9]{24,}+").findall(value)
        )
    return (mixed or has_digits) and len(value) >= 32 and _word_share(value) < 0.5


def _is_secret_field(match: re.Match[str]) -> bool:
    name, value = match["name"].lower(), match["value"]
    quoted = value[0] in "\\\"'"
    owner = match.string[max(match.start() - 16, 0) : match.start()].lower()
    if _regex(_NOT_THE_SECRET).search(match["suffix"].lower()) or _is_code_or_path(value.strip("\\\"'")):
        return False
    if name in ("key", "auth", "pass"):  # Everyday words too.
        if name == "key" and _regex(_SECRET_KINDS_OF_KEY).search(owner):
            return quoted or match["sign"] == "=" or _looks_made_up(value)
        if _regex(r"(?:public|primary|foreign|sort|cache|partition)[_ -]?$").search(owner):
            return False
        if name == "pass":  # "PASS: name" is a test's result.
            return owner.endswith("_") or (match[0][:5] != "PASS:" and _looks_made_up(value))
        return len(value) >= 16 and _looks_made_up(value) and not _regex(r"\.[a-z]{2,4}\W?$").search(value)
    if name == "token" and not owner.endswith(("_", "-")) and match["name"] != "TOKEN":
        return _looks_made_up(value) or (len(value) >= 12 and " " not in value)
    if quoted or match["sign"] == "=" or _looks_made_up(value):
        return True
    return not _regex(r" ++\w").match(match.string, match.end())  # More words follow in a sentence.


def _is_stated_secret(match: re.Match[str]) -> bool:
    value = match["value"]
    if match["link"] == " " and _regex(r"[\w.-]++=[^=]|-").match(value):  # The next argument of a command.
        return False
    if value[0] in "\"'`" and match["name"].lower() not in ("key", "token"):
        return not _is_code_or_path(value.strip("\"'`"))
    if match["name"].lower() in ("key", "token", "secret"):
        return len(value) >= 10 and _looks_made_up(value) and "." not in value[-5:-1]
    ends_sentence = not _regex(r" ++[\w\[]").match(match.string, match.end())
    is_plain = (
        ends_sentence
        and match["link"] != " "
        and value.isalpha()
        and not _regex(_DESCRIBES).match(value.lower())
    )
    return is_plain or _looks_made_up(value)


def _is_literal(match: re.Match[str]) -> bool:
    return not _is_code_or_path(match["value"])


def _is_flag_value(match: re.Match[str]) -> bool:
    return _is_literal(match) and not _regex(
        r"(?:flag|option|argument|and|or|is|to|on|in|for|with|when|instead|because|as|from)[.,]?$"
    ).match(match["value"])


_QUOTED = r"""\\?"[^"\n]{1,4000}+"?|'[^'\n]{1,4000}+'?"""
_ARGUMENT = rf"""(?P<value>{_QUOTED}|[^\s"'`-][^\s"'`]*+)"""
_SAME_COMMAND = r"\b[^\n|;&]{0,200}?\s"
_NOT_THE_SECRET = (
    r"s$|file|path|dir|url|uri|name|id$|type|len|size|count|limit|ttl|expir|time|header|field|env|hash|polic|"
    r"endpoint|enabled|required|reset|prefix|mode|method|provider|stdin|helper|word|board|or$|iz|error"
    r"|exception|ed$|ing$"
)
_SECRET_KINDS_OF_KEY = (
    r"(?:api|access|secret|private|account|signing|encryption|master|licen[cs]e|auth|client|app|service|"
    r"subscription|shared|deploy|admin|session)[_. -]?$"
)
_DESCRIBES = (
    r"\w{1,5}$|\w*(?:ed|ing|ble|ive|ent|ory|ary|ly)$"
    r"|(?:(?:in)?(?:correct|valid|secure)|hidden|unknown|strong|different"
    r"|private|public|random|unset|forgotten|written|stolen|changed?|continue|connect|default|plaintext"
    r"|unique)$"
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
        r"(?P<value>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?:[^-]++|-(?!----END))*+"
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
        r"""(?P<value>[^\s"'`;]++(?:; ?[\w.-]++=[^\s"'`;]*+)*+)""",
    ),
    _Detector(
        (" -u", " --user", "-user "),
        rf"""\b(?:curl|https?|xh){_SAME_COMMAND}(?:-u ?|--(?:proxy-)?user[ =])["']?[^\s:]{{0,100}}+:"""
        r"""(?P<value>[^\s"'`]++)""",
    ),
    _Detector((" -p",), rf"\b(?:mysql\w{{0,8}}|mariadb|7za?){_SAME_COMMAND}-p{_ARGUMENT}"),
    _Detector(
        (" -p",),
        rf"\b(?:sshpass(?= -p)|login|mongo\w{{0,8}}){_SAME_COMMAND}-p ?{_ARGUMENT}",
        _is_flag_value,
    ),
    _Detector((" -p",), rf"\b(?:sqlcmd|zip|unzip){_SAME_COMMAND}-P ?{_ARGUMENT}"),
    _Detector(("redis-cli",), rf"\bredis-cli{_SAME_COMMAND}-a {_ARGUMENT}"),
    _Detector(
        ("pass", "token", "secret", "key"),
        r"(?i)(?<![\w-])--?(?:[a-z]{1,12}-){0,3}(?:(?:store|key)?pass(?:word|wd|phrase)?|token|secret"
        rf"|(?:api|access|secret|private|license)-?key)(?<!-no-password) {{1,4}}(?![<>|&]){_ARGUMENT}",
        _is_flag_value,
    ),
    _Detector(
        ("pass", "token", "secret", "key"),
        r"(?i)<(?:password|passphrase|token|secret|api_?key)>(?P<value>[^<\n]{1,500}+)</",
    ),
    _Detector(("identified by",), rf"(?i)identified by (?P<value>{_QUOTED})"),
    _Detector(
        ("pass", "pwd", "token", "secret", "key", "auth", "credential"),
        r"(?i)(?P<name>pass(?:w(?:or)?d|phrase)?|pwd|token|secret|key|auth|credentials?)"
        r"(?P<suffix>[\w-]{0,24}+)"
        r"""\\?["']?\]?(?P<sign> {0,4}(?::=|=>|=(?!=)|:(?!:)) {0,4})"""
        rf"""(?P<value>{_QUOTED}|[^\s"'`,;&{{|>=](?:[^\s"'`,;&]|[,;&](?![\s&]|\w{{1,30}}[= ]|$))*+)""",
        _is_secret_field,
    ),
    _Detector(
        ("pass", "token", "secret", "key", *_PASSWORD_ABROAD),
        r"(?i)(?P<name>pass(?:word|wort|phrase|code|wd)|mot de passe|token|secret|key"
        rf"|{'|'.join(_PASSWORD_ABROAD)}|Пароль)"
        r"(?: (?:for|of|on|to) (?:[\w.@-]{1,40} ){0,3}?[\w.@-]{1,40}(?= is| was))?"
        r"(?P<link> (?:is|was|to|es|est|ist|é)(?: now)?:? | ?[:：是为は는] ?| )"
        rf"(?P<value>{_QUOTED}|`[^`\n]{{1,200}}+`|[!#-&(-_a-~]{{1,200}}(?<![.,;)]))",
        _is_stated_secret,
    ),
)
_BY_SHAPE = (
    _Detector((), rf"(?x)(?:(?<![A-Za-z0-9_-])|(?<=\\n))(?P<value>{_VENDOR_TOKENS})"),
    _Detector((), r"(?<![\w+/-])(?P<value>[\w+/-]{24,}+={0,2})", _is_random),
)
_CUES = tuple({cue for detector in _BY_CONTEXT for cue in detector.cues})
