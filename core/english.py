"""The little English that wording a rule takes: verbs, and which words are code."""

from functools import lru_cache

from engrain.core.text import regex
from engrain.core.vocabulary import FILLER
from engrain.core.words import stem, word_set, words

VERBS = word_set(
    """abort accept access acknowledge activate add adjust alias align allocate annotate answer
    apologise apologize append apply archive ask assemble assert assign assume attach authenticate avoid
    await backfill base batch benchmark bind block bootstrap branch break bring broadcast buffer build
    bump bundle cache calculate call cancel cap capture cast catch chain change check choose clamp clean
    clear clone close collect combine comment commit compare compile compress compute configure confirm
    connect constrain consume convert copy count cover create cut debounce declare decode decouple
    decrypt deduplicate default defend defer define delegate delete depend deploy deprecate dequeue
    derive describe deserialize destroy destructure detach disable discard dispatch dispose divide
    document download drop dump duplicate edit embed emit enable encode encrypt end enforce enqueue
    ensure escape evict exclude execute expand expire explain export expose extend extract fail fall
    fetch fill filter find finish fix flatten flush focus fold follow force force-push format forward
    free freeze gate generate get give go group guard guess hand-edit handle hard-code hardcode hash
    hide hit hoist hold ignore implement import include increase indent index inherit initialise
    initialize inject inline insert inspect install instantiate introduce invalidate invoke isolate
    iterate join keep key kill label launch leave let limit link lint list listen load localize lock log
    look lower lowercase maintain make manage map mark mask match measure memoize mention merge migrate
    minimize mirror mock modify mount move multiply mutate name narrow nest normalise normalize notify
    omit open order override overwrite paginate panic parameterize parametrize parse partition pass
    paste patch persist pick pin pipe place point poll populate prefer prefix preload prepare prepend
    preserve print profile propagate propose protect provide provision prune publish pull push put
    qualify query queue quote raise re-run reach read rebase rebuild recompile record recreate redact
    redeploy redirect reduce refactor refer reference reformat refresh regenerate register reimplement
    reindex reinstall reject release reload rely remove rename render renew renumber reorder repeat
    replace reply report reproduce request require rerun reserve reset resize resolve respect respond
    restart restore restrict resume rethrow retry return reuse revert review revoke rewrite roll rotate
    round route run sanitise sanitize save say scale schedule scope search seed select send separate
    serialise serialize serve set share ship shorten show sign silence simplify skip sleep sort source
    spawn specify spell split squash squash-merge stage start stash stay stick stop store stream strip
    stub submit subscribe substitute summarise summarize supply suppress swallow switch sync tag take
    target tell terminate test throttle throw tidy touch track translate treat trigger trim truncate try
    turn type uninstall unlock unset unsubscribe unwrap update upgrade upload uppercase use validate
    vendor verify version wait warn watch work wrap write yield""",
)
FUNCTION_WORDS = word_set(
    """a after all also always an and another any are as at be because been before but by can do does
    each every first for from has have here i if in instead into is it its just me must my never no
    not of on once only onto or our out over please rather should so than that the their them then
    there these they this those through to too under unless until up use via was we were when where
    which while will with without you your""",
)
_MEANINGLESS = FILLER - {"any"}  # Also the name of a type.
AUXILIARIES = word_set(
    """is are was were has have had does did can cannot can't will won't must should isn't aren't doesn't
    don't needs need goes gets means lives belongs uses runs takes requires returns fails breaks
    expires expects""",
)
# Names that are a program wherever they stand, unlike `make`, `go` or `just`.
PROGRAMS = word_set(
    """alembic apt apt-get aws brew bun bunx cargo cmake colima composer conda curl deno docker
    docker-compose dotnet eslint gcloud gh git gofmt gradle grep helm jq kubectl mise mvn mypy npm npx
    nvm php pip pip3 pipenv pipx pnpm podman poetry pytest python3 rake rg rspec rubocop ruff rustup
    sbt sed terraform tox tsc uv uvx vitest wget xcodebuild yarn""",
)
_ALSO_WORDS = word_set("make go just python node bundle rails mix flutter dart swift pod buf prisma")
_SUBCOMMANDS = word_set(
    """add apply build check ci clippy commit compose create deploy destroy dev dlx down edit exec fetch fmt
    generate get head init install lint merge migrate mod plan pr pub pull push rebase require reset restart
    run start stash sync test tidy up update upgrade use vet""",
)
_IRREGULAR = {
    "ran": "run", "re-ran": "rerun", "reran": "rerun", "built": "build", "rebuilt": "rebuild",
    "made": "make", "kept": "keep", "wrote": "write", "written": "write", "rewrote": "rewrite",
    "took": "take", "gave": "give", "chose": "choose", "sent": "send", "left": "leave", "froze": "freeze",
    "held": "hold", "brought": "bring",
}  # fmt: skip
_CODE = (
    r"--?[A-Za-z]|[@$~#]\w|[%&:][a-z]|\.{1,2}/?[A-Za-z]|\S*?(?:\w_|_\w|\w\(|\w\.[A-Za-z]\w|\w=|::|\w!$)"
    r"|[a-z]{2,}+[A-Z][a-z]"
    r"|(?!and/or|[A-Z]++/[A-Z]++$)[\w.*-]*+/"
)
# These read a title as lower-case words, each with one space before it.
_ANY_THING = (
    r"(?> (?:do|use|done|used|ever|any of|any circumstances|of|these|this|that|the|following|things?|here"
    r"|in|repo|project|code|list|rules?|patterns?|practices?|actions?|commands?|operations?|tools?|libraries"
    r"|examples?|usage|way|approach|style|like|under|circumstances|at|all|costs|\d))*+"
)
_FORBIDS_ALL = (
    r"(?:(?: \S++){0,6}(?<! is)(?<! are)|(?> the| these| following)++ (?:is|are))(?: strictly)?"
    r" (?:never|do not|don ?ts?|(?:must|should|shall|may) ?n[o ]?t|not to|avoid|avoided|forbidden|prohibited"
    rf"|banned|disallowed|not allowed|anti ?patterns?|under no|no nos?|off limits){_ANY_THING}"
)
_BAD_EXAMPLES = (
    r"(?> (?:an?|this|these|is|are|here|s|examples?|of|what|common|typical|known|frequent|very))*+"
    r" (?:bad|wrong|incorrect|poor|worse|mistakes?|counter ?examples?|negative(?= example)|not like this"
    r"|not this|instead of|deprecated|outdated|obsolete|old(?= way))(?: \S++(?= examples?))?"
    rf"{_ANY_THING}(?> (?:to|avoid|do|not|don|t|never|this))*+"
    r"|(?: \S++){0,3} (?:bad examples?|mistakes)(?: to avoid)?|(?: examples? of)? bad(?: \S++){1,2}"
)
_BOTH_SIDES = r" (?:do ?s?|always|good|right|correct) (?:and |or |vs )?(?:don|do not|never|bad|wrong)"


def forbids_all(title: str) -> bool:
    """Whether it is a heading such as "Never:", under which "use yarn" means the opposite."""
    return _titles(title, _FORBIDS_ALL) and not regex(r"`\W*+$|\w\.\W*+$").search(title)


def names_bad_examples(title: str) -> bool:
    """Whether it is a heading or a label such as "Wrong" or "Common mistakes"."""
    return _titles(title, _BAD_EXAMPLES)


def _titles(title: str, pattern: str) -> bool:
    spaced = "".join(f" {word}" for word in regex(r"[^\W_]++").findall(title[:200].lower()))
    return bool(regex(pattern).fullmatch(spaced)) and not regex(_BOTH_SIDES).search(spaced)


def base_verb(word: str) -> str:
    """The plain form of a known verb ("stopped", "using"), or ""."""
    word = word.lower()
    if word in VERBS or word in _IRREGULAR:
        return _IRREGULAR.get(word, word)
    root = word.removesuffix("ing") if word.endswith("ing") else word.removesuffix("ed")
    forms = (f"{root}e", root, root[:-1], f"{root[:-1]}y") if root != word else ()
    return next((form for form in forms if form in VERBS), "")


def is_imperative(clause: str) -> bool:
    """Whether it opens with a verb that is not a noun here, as "test" is in "test names are long"."""
    first, *rest = clause.lower().split()[:5] or [""]
    if first not in VERBS or (first == "go" and rest and rest[0].endswith("s")):
        return False
    if first in _ALSO_WORDS - {"make"} and rest and rest[0] in _SUBCOMMANDS - FUNCTION_WORDS:
        return False  # A command, such as "bundle exec".
    for word in rest:
        if word in AUXILIARIES or word in ("go", "live", "belong"):
            return first in ("use", "run", "prefer")
        if word in FUNCTION_WORDS or word in ("what", "how", "why", "whether"):
            break
    return bool(rest) and rest[0] != "of"


def telling_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in _MEANINGLESS]


@lru_cache(maxsize=4096)
def terms(text: str) -> frozenset[str]:
    """The stems that carry meaning."""
    return frozenset(map(stem, telling_words(text)))


def code(text: str) -> str:
    return f"`{text.replace('`', '')}`"


def is_code(word: str) -> bool:
    return word in PROGRAMS or (not word.startswith(("e.g", "i.e")) and bool(regex(_CODE).match(word[:80])))


def with_code_marked(text: str) -> str:
    """`text` with commands, paths and names in backticks."""
    return "".join(
        part if part[:1] in ("`", '"') else _marked(part)
        for part in regex(r'(`[^`]*+`|"[^"]*+")').split(text)
    )


def _marked(text: str) -> str:
    tokens = [_peeled(token) for token in text.split(" ")]
    marked, start = [], 0
    while start < len(tokens):
        end = _command_end(tokens, start)
        opening, word, closing = tokens[start][0], tokens[start][1], tokens[end - 1][2]
        span = " ".join(token[1] for token in tokens[start:end])
        marked.append(opening + (code(span) if end > start + 1 or is_code(word) else span) + closing)
        start = end
    return " ".join(marked)


def _command_end(tokens: list[tuple[str, str, str]], start: int) -> int:
    program, end = tokens[start][1], start + 1
    before = tokens[start - 1][1].lower() if start else ""
    if regex(r"-[a-z]").fullmatch(program) and end < len(tokens) and not tokens[start][2]:
        value = tokens[end][1]  # A short option takes the last word of its clause for its value.
        is_last = end + 1 == len(tokens) or tokens[end][2]
        return end + bool(is_last and value and value not in FUNCTION_WORDS)
    if program in ("make", "just"):  # "Do not make network calls" names no program.
        is_program = before in ("run", "running", "with")
    else:
        is_named = before in ("run", "running", "with", "use", "of", "not")
        is_program = program in PROGRAMS or program == "python" or (program in _ALSO_WORDS and is_named)
    if not is_program:
        return end
    while end < len(tokens) and not tokens[end - 1][2] and not tokens[end][0]:
        previous, word = tokens[end - 1][1], tokens[end][1]
        takes_name = previous in ("run", "exec", "npx", "make", "just", "restart", "--filter", "-m")
        if not (
            word in _SUBCOMMANDS or is_code(word) or (takes_name and word and word not in FUNCTION_WORDS)
        ):
            break
        end += 1
    return end


def _peeled(token: str) -> tuple[str, str, str]:
    """A token's opening punctuation, word and closing punctuation."""
    word = token.lstrip("(")
    opening = token[: len(token) - len(word)]
    bare = word.rstrip(".,;:?" if "(" in word else ".,;:?)")
    return opening, bare, word[len(bare) :]


def sentence(text: str) -> str:
    """With a capital and a full stop."""
    text = text.strip(" ,;:")
    is_closed = text.endswith((".", "!", "?", "…")) or text[-1:] >= "\u2e80"  # Or it takes no Latin stop.
    return text[:1].upper() + text[1:] + ("" if is_closed else ".")
