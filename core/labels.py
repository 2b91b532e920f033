"""Labels that follow from a text's wording: its domain, category, rule type and file types."""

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


def holds_home_path(text: str) -> bool:
    """Whether `text` names a place in one person's home folder, which a teammate would not have."""
    return bool(
        regex(r"(?<![\w.])(?:/home/\w|/Users/\w|/root/|~/|\$\{?HOME\b|[A-Za-z]:\\{1,2}Users\\)").search(text)
    )


def _best_label(text: str, table: dict[str, str]) -> str:
    found = {t for t, weight in Terms(text[:_LONGEST_READ]).weights.items() if is_word(t) or weight >= SURE}
    votes = {label: len(found.intersection(map(stem, cues.split()))) for label, cues in table.items()}
    best = max(votes, key=votes.__getitem__)
    return best if votes[best] else ""
