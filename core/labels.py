"""Labels that follow from a text's wording: its domain, category, rule type and file types."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache

_regex: Callable[[str], re.Pattern[str]] = cache(re.compile)

_LONGEST_READ = 4000

# In each table the label with the most cues wins, and the earlier one on a tie.
_DOMAINS = {
    "security": "injection xss csrf secret encryption encrypt vulnerability cve sanitize sanitise "
    "credential password authentication authorization oauth tls",
    "testing": "test testing mock mocking fixture coverage pytest jest vitest rspec junit playwright "
    "cypress assert assertion flaky stub e2e unittest tdd",
    "performance": "cache caching memory latency slow performance throughput profiling leak heap optimize "
    "optimise benchmark",
    "devops": "docker dockerfile container ci cd deploy deployment monitoring kubernetes kubectl helm "
    "terraform ansible pipeline compose nginx systemd aws infrastructure",
    "frontend": "react css browser ui component vue svelte angular html dom tailwind jsx tsx frontend "
    "button layout accessibility",
    "backend": "database db sql api server endpoint postgres postgresql mysql sqlite redis query "
    "migration orm prisma django flask rails backend python java golang rust node schema webhook",
    "architecture": "architecture design scalability layer microservice monolith coupling boundary "
    "interface abstraction port modular",
    "process": "git review planning plan documentation docs commit branch merge rebase pr changelog "
    "release readme workflow push",
}
_RULE_TYPES = {
    "naming": "name named naming rename prefix prefixed suffix camelcase snake_case pascalcase kebab",
    "testing": _DOMAINS["testing"],
    "workflow": "run commit committing push branch merge rebase deploy install release review pr build "
    "command git npm pnpm yarn uv pip docker restart ask dependency migration regenerate",
    "architecture": "architecture layer module service repository interface port inject boundary store "
    "stored database schema api handler folder directory belong",
    "style": "style format formatting indent indentation tab space quote comment docstring import export "
    "type const print logger logging lint semicolon emoji spelling class function prefer",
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
    return next((category for category, cues in _CATEGORIES if _regex(cues).search(lower)), "pattern")


def infer_globs(text: str) -> tuple[str, ...]:
    """The file types that the wording limits a rule to, as in "in Python files". None means everything."""
    extensions: list[str] = []
    for kinds in _regex(_LIMIT).findall(text[:_LONGEST_READ].lower()):
        for kind in _regex(r", | and | or ").split(kinds.replace("`", "")):
            spelled = _regex(r"\*?\.([a-z]\w{0,6})").fullmatch(kind)
            extensions += [spelled[1]] if spelled and kind != ".env" else _FILE_TYPES.get(kind, "").split()
    return tuple(f"**/*.{extension}" for extension in dict.fromkeys(extensions))


def holds_home_path(text: str) -> bool:
    """Whether `text` names a place in one person's home folder, which a teammate would not have."""
    return bool(
        _regex(r"(?<![\w.])(?:/home/\w|/Users/\w|/root/|~/|\$\{?HOME\b|[A-Za-z]:\\{1,2}Users\\)").search(text)
    )


def _best_label(text: str, table: dict[str, str]) -> str:
    words = Counter(_regex(r"\w++").findall(text[:_LONGEST_READ].lower()))
    votes = {label: sum(words[word] for word in _forms(cues) & words.keys()) for label, cues in table.items()}
    best = max(votes, key=votes.__getitem__)
    return best if votes[best] else ""


@cache
def _forms(cues: str) -> frozenset[str]:
    return frozenset(
        form for cue in cues.split() for form in (cue, f"{cue}s", f"{cue}es", f"{cue.removesuffix('y')}ies")
    )
