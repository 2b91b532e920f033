"""Labels that follow from a text's wording: its domain, category, rule type and file types."""

import os
import re

from engrain.core.terms import SURE, Terms, is_word
from engrain.core.text import regex
from engrain.core.words import stem

_LONGEST_READ = 4000

# Topics from vocabulary.txt, and words that have none. The label with most wins, the earlier on a tie.
_DOMAINS = {
    "security": "#injection #secrets #passwords #sign-in #access-control #certificates security",
    "testing": "#testing #test-doubles #browser-tests #snapshot-tests test",
    "performance": "#performance #caching #benchmarks #memory-limits #query-counts",
    "devops": "#containers #kubernetes #deployment #continuous-integration #infrastructure #monitoring",
    "frontend": "#styling #components #ui-state #accessibility #colours react vue svelte browser html",
    "backend": "#databases #queries #migrations #http-endpoints #background-jobs #webhooks server backend",
    "architecture": "#design-records architecture layer microservice coupling boundary interface abstraction",
    "process": "#commits #pushing #branches #pull-requests #releases #documentation git review plan",
}
_RULE_TYPES = {
    "naming": "#naming name",
    "testing": _DOMAINS["testing"],
    "workflow": f"{_DOMAINS['process']} #dependencies #deployment #building #containers #migrations "
    "run ask restart npm pnpm yarn uv pip",
    "architecture": f"{_DOMAINS['architecture']} #databases #http-endpoints module service repository folder",
    "style": "#formatting #linting #logging #imports style quote comment export type class function",
}
_CATEGORIES = (
    ("bugfix", r"^(?:fix(?:ed|es)?|resolved|repaired|patched)\b|\bbug ?fix|\broot cause|\bfixed (?:it|by)\b"),
    (
        "decision",
        r"\b(?:chose|chosen|decided|decision|opted|went with|settled on|switched to|kept .{1,40} rather)",
    ),
    ("feature", r"^(?:added|introduced|shipped|new feature)\b|\bnow supports\b"),
    ("implementation", r"^(?:implemented|refactored|modified|created|updated|moved|renamed|wrote|built)\b"),
    (
        "gotcha",
        r"\b(?:gotcha|beware|careful|watch out|turns out|silently|unexpected|pitfall|cannot|can't"
        r"|doesn't|does not"
        r"|won't|fails?|failed|breaks?|stale|not found|otherwise|error)\b",
    ),
)
_FILE_TYPES = {
    "python": "py", "typescript": "ts tsx", "javascript": "js jsx", "go": "go", "rust": "rs", "ruby": "rb",
    "java": "java", "kotlin": "kt", "swift": "swift", "php": "php", "c": "c h", "c++": "cpp hpp",
    "c#": "cs", "elixir": "ex exs", "shell": "sh", "bash": "sh", "sql": "sql", "css": "css", "scss": "scss",
    "html": "html", "markdown": "md", "yaml": "yaml yml", "json": "json", "toml": "toml", "terraform": "tf",
    "vue": "vue", "svelte": "svelte", "dart": "dart", "scala": "scala", "lua": "lua", "tsx": "tsx",
    "jsx": "jsx", "ts": "ts", "js": "js", "proto": "proto",
}  # fmt: skip
_KIND = r"`?[\w+#*.]{1,14}`?"
_LIMIT = (
    r"(?<!not )(?<!except )\b(?:in|for|within|(?:when|while) (?:editing|writing)) "
    r"(?:all |any |every |the |our )?"
    rf"({_KIND}(?:(?:, | and | or ){_KIND}){{0,4}}) (?:source )?(?:files|code|scripts|modules)\b"
)
_HOME_PATH = (
    r"(?<![\w.])(?:(?:/var|/usr|/export)?/home/\w|/Users/\w|/root/|~/|\$\{?HOME\b)"
    r"|\b[A-Za-z]:\\{1,2}Users\\|%(?:USERPROFILE|(?:LOCAL)?APPDATA)%"
    r"|(?i:\b(?:this|my|the user's) (?:machine|laptop|computer|mac(?:book)?|workstation|shell|system)\b)"
)
_SYSTEM = (
    r"(?<![\w.!/-])(?:/(?:opt|nix|snap|mnt|Applications|Library|System|Volumes)/\w|[A-Z]:\\"
    r"|(?:/usr)?/(?:local/|lib\w*+/|s?bin/(?!env\b|sh\b))\w)"
    r"|(?i:\b(?:zsh\w*+|nushell|powershell|pwsh|fish shell|(?:shell is|in|under) fish|bashrc|bash 3)\b)"
    r"|\b(?:(?P<mac>(?i:mac ?os|os ?x|bsd|apple silicon|homebrew|brew install|on (?:a |the )?mac))"
    r"|(?P<windows>(?<=\w )Windows|WSL2?)|(?P<linux>(?i:linux|nixos|ubuntu|debian|fedora)))\b"
)
# These make it a fact about where the project runs, or about all who work on it.
_EVERY_MACHINE = (
    r"(?i)\b(?:CI|docker\w*+|containers?|images?|production|servers?|runners?|portab\w++|cross-platform"
    r"|compatib\w++|support\w*+|users|customers|releases?|installers?|shebangs?|must (?:run|work))\b"
)


def infer_domain(text: str) -> str:
    """One of eight broad fields, or "" when the text names none."""
    return _best_label(text, _DOMAINS)


def infer_rule_type(text: str) -> str:
    """naming, style, workflow, testing or architecture."""
    return _best_label(text, _RULE_TYPES) or ("style" if text[:4].lower() == "use " else "workflow")


def infer_category(text: str) -> str:
    """decision, pattern, bugfix, gotcha, feature or implementation."""
    lower = text[:_LONGEST_READ].lower().lstrip()
    return next((category for category, cues in _CATEGORIES if regex(cues).search(lower)), "pattern")


def infer_globs(text: str) -> tuple[str, ...]:
    """The file types that the wording limits a rule to, as in "in Python files". None means everything."""
    extensions: list[str] = []
    for kinds in regex(_LIMIT).findall(text[:_LONGEST_READ].lower()):
        for kind in regex(r", | and | or ").split(kinds.replace("`", "")):
            spelled = regex(r"\*?\.([a-z]\w{0,6})").fullmatch(kind)
            extensions += [spelled[1]] if spelled and kind != ".env" else _FILE_TYPES.get(kind, "").split()
    return tuple(f"**/*.{extension}" for extension in dict.fromkeys(extensions))


def is_about_this_machine(text: str) -> bool:
    """Whether it names a home or system folder, a shell or an operating system that a teammate may lack."""
    home = os.path.expanduser("~").rstrip("/")
    homes = {re.escape(path) for path in (home, os.path.realpath(home)) if path.count("/") and path != "/"}
    if regex(_HOME_PATH).search(text) or any(
        regex(rf"(?<![\w.]){one}(?![\w-])").search(text) for one in homes
    ):
        return True
    systems = {found.lastgroup for found in regex(_SYSTEM).finditer(text)}
    if len(systems - {None}) > 1 or regex(_EVERY_MACHINE).search(text):
        return False
    return bool(systems)


def _best_label(text: str, table: dict[str, str]) -> str:
    found = {t for t, weight in Terms(text[:_LONGEST_READ]).weights.items() if is_word(t) or weight >= SURE}
    votes = {label: len(found.intersection(map(stem, cues.split()))) for label, cues in table.items()}
    best = max(votes, key=votes.__getitem__)
    return best if votes[best] else ""
