import random
import re
from itertools import permutations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engrain.core.errors import EngrainError
from engrain.core.model import Observation, Type
from engrain.worker.compare.vectors import normalise
from engrain.worker.consolidate.grouping.group import group, index_terms, neighbours
from engrain.worker.consolidate.grouping.likeness import Likeness
from engrain.worker.consolidate.grouping.profile import Profile, profile
from support.formats import read
from support.samples import labelled_observations, lay_out


def said(*texts, **fields):
    return [Observation(Type.CORRECTION, text=text, **fields) for text in texts]


def failed(command, error="", resolution=""):
    return Observation(Type.ERROR, command=command, error=error, resolution=resolution)


def numbered(observations):
    for number, observation in enumerate(observations, 1):
        observation.id = number
    return observations


def sizes(observations, *existing, **options):
    return sorted(map(len, group(observations, existing, **options)), reverse=True)


def contents(groups):
    return sorted(sorted((o.text, o.command, o.error) for o in members) for members in groups)


@pytest.mark.parametrize(
    "texts",
    [
        ("use pnpm not npm", "stop running npm install, we are on pnpm", "pnpm instead of npm please"),
        (
            "always use pathlib for file paths",
            "use pathlib instead of os.path",
            "stop using os.path, use pathlib",
        ),
        (
            "ask me before adding a dependency",
            "no new packages without approval",
            "check with me before adding a library",
        ),
        (
            "run the linter before each commit",
            "lint before you commit",
            "always run the linter before committing",
        ),
        ("never commit secrets", "don't commit credentials", "secrets must not be committed"),
        ("use zorbex for the exports", "exports should go through zorbex", "always do exports with zorbex"),
        (
            "The invoice cache expires after an hour.",
            "Cached invoices expire hourly.",
            "Invoices stay in the cache for one hour",
        ),
        ("日付は必ずISO形式で書く", "日付はISO形式で書いてください", "必ず日付をISO形式にする"),
        ("提交之前先运行单元测试", "每次提交前都要运行单元测试", "记得运行单元测试再提交"),
        ("커밋 전에 항상 테스트를 실행하세요", "커밋 전에 테스트를 실행해", "항상 커밋 전에 테스트 실행"),
        (
            "Запускай тесты перед коммитом",
            "Перед каждым коммитом запускай тесты",
            "тесты надо запускать перед коммитом",
        ),
        (
            "ejecuta las pruebas antes de publicar",
            "antes de publicar, ejecuta siempre las pruebas",
            "hay que ejecutar las pruebas antes de publicar",
        ),
        ("use pnpm not npm in web/app", "use pnpm not npm in api/server", "use pnpm not npm in tools/cli"),
    ],
)
def test_three_wordings_of_one_lesson_are_one_group(texts):
    assert sizes(said(*texts)) == [3]


TOOLS = ["ruff", "mypy", "eslint", "prettier", "cargo", "helm", "terraform", "gradle", "poetry", "bazel"]
MODULES = [
    "billing",
    "search",
    "invoices",
    "shipping",
    "catalog",
    "checkout",
    "ledger",
    "payroll",
    "reviews",
    "coupons",
]


@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize(
    "texts",
    [
        [f"Always run {tool} before pushing to the release branch" for tool in TOOLS],
        [f"always use {tool}" for tool in TOOLS],
        [f"Use {tool} instead of {module}" for tool, module in zip(TOOLS, MODULES, strict=True)],
        [f"The {module} module must be imported lazily to keep startup fast" for module in MODULES],
        [f"Never edit src/{module}/schema.py by hand, it is generated" for module in MODULES],
        [
            f"Run {tool} whenever the {module} package changes"
            for tool, module in zip(TOOLS, MODULES, strict=True)
        ],
        [f"Use tool{number} for the nightly export job" for number in range(10)],
        [f"Widget{number} needs its cache warmed before the nightly export" for number in range(10)],
    ],
)
def test_ten_lessons_from_one_template_stay_apart(texts, repeats):
    assert sizes(said(*texts * repeats)) == [repeats] * 10


def test_reworded_lessons_from_one_template_each_find_their_own():
    wordings = (
        "Always run {} before pushing",
        "remember to run {} before you push",
        "run {} before each push",
    )
    groups = group(said(*(wording.format(tool) for tool in TOOLS for wording in wordings)))
    assert contents(groups) == contents(
        [said(*(wording.format(tool) for wording in wordings)) for tool in TOOLS]
    )


def test_a_lesson_in_many_wordings_with_many_remarks_is_one_group():
    openings = ("", "no, ", "again: ", "I told you, ", "for the last time, ")
    orders = ("use pnpm not npm", "don't use npm, use pnpm", "prefer pnpm over npm")
    remarks = ("", " for installs", ", CI depends on it", ", the workspace needs it", ", npm ruins symlinks")
    texts = map("".join, product(openings, orders, remarks))
    assert sizes(said(*texts, "use npm not pnpm", "pin pnpm to version 9")) == [75, 1, 1]


OPPOSITES = [
    ("use pnpm not npm", "use npm not pnpm"),
    ("use zorbex instead of quillo for exports", "use quillo instead of zorbex for exports"),
    ("use zorbex not quillo, quillo is slow", "always use quillo"),
    ("use node 20 not 22", "use node 22 not 20"),
    ("use python 3.11 instead of python 3.12", "use python 3.12 instead of python 3.11"),
    ("use python3 not python", "use python not python3"),
    ("use docker compose, not docker-compose", "use docker-compose, not docker compose"),
    ("use --force-with-lease, not --force", "use --force, not --force-with-lease"),
    ("use os.path not pathlib.Path", "use pathlib.Path not os.path"),
    ("use === instead of ==", "use == instead of ==="),
    ("use single quotes not double", "use double quotes not single"),
    ("use map instead of for loops", "use for loops instead of map"),
    ("use make, not just", "use just, not make"),
    ("use go rather than rust for the agent", "use rust rather than go for the agent"),
    ("use master not main", "use main not master"),
    ("use .yml not .yaml", "use .yaml not .yml"),
    ("prefer zorbex over quillo", "prefer quillo over zorbex"),
    ("replace zorbex with quillo", "replace quillo with zorbex"),
    ("Use: zorbex; Avoid: quillo", "Use: quillo; Avoid: zorbex"),
    ("use A, not B in the report builder", "use B, not A in the report builder"),
    ("use let not const in the handlers", "use const not let in the handlers"),
    ("mock the database in tests", "don't mock the database in tests"),
    ("always commit the lockfile", "the lockfile must never be committed"),
    ("indent python files with tabs", "indent python files with spaces"),
    ("use retries for the upload job", "retries are not allowed for the upload job"),
    ("run migrations before the deploy", "run migrations after the deploy"),
    ("The session cache is shared between workers", "The session cache is not shared between workers"),
    ("usa zorbex en vez de quillo", "usa quillo en vez de zorbex"),
    ("用 zorbex，不要用 quillo", "用 quillo，不要用 zorbex"),
    ("zorbex ではなく quillo を使う", "quillo ではなく zorbex を使う"),
    ("zorbex 말고 quillo 사용", "quillo 말고 zorbex 사용"),
    ("используй zorbex, а не quillo", "используй quillo, а не zorbex"),
]


@pytest.mark.parametrize("method", ["similar", "keywords"])
@pytest.mark.parametrize(("one", "other"), OPPOSITES)
def test_opposites_never_join(one, other, method):
    assert sizes(said(one, one, other, other), method=method) == [2, 2]


@pytest.mark.parametrize("links", [1, 40])
def test_opposites_do_not_meet_through_a_chain(links):
    ends = ("use zorbex not quillo for the nightly export", "use quillo not zorbex for the nightly export")
    between = [f"zorbex and quillo? the nightly export{'!' * n}" for n in range(links)]
    for members in group(said(*ends, *between)):
        assert not set(ends) <= {o.text for o in members}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("use Node 20", "use Node 22"),
        ("the build has to run on python 3.11", "the build has to run on python 3.12"),
        ("indent with 2 spaces", "indent with four spaces"),
        ("set the upload timeout to 30 seconds", "set the upload timeout to 60 seconds"),
    ],
)
def test_orders_for_different_numbers_stay_apart(one, other):
    assert sizes(said(one, f"{one} please", other, f"no, {other}")) == [2, 2]


def test_an_order_that_repeats_part_of_another_joins_it():
    assert sizes(said("use const not let", "always use const")) == [2]
    assert sizes(said("use zorbex not quillo", "always use zorbex", "always use quillo")) == [2, 1]


def test_notes_that_share_only_the_keywords_of_their_listings_stay_apart():
    listing = (
        "```ts\nexport type {} = {{ readonly kind: number; readonly value: Record<string, number> }};\n```"
    )
    summaries = ("Brand currency amounts", "Version webhook payloads", "Take margins from the theme")
    notes = [Observation(Type.DISCOVERY, text, resolution=listing.format(text[:4])) for text in summaries]
    assert sizes(notes) == [1, 1, 1]


def test_one_failure_groups_whatever_its_paths_numbers_and_shell():
    assert sizes(
        [
            failed("python a.py", "bash: python: command not found"),
            failed("python -V", "zsh: command not found: python"),
            failed("make", "/bin/sh: 1: python: not found"),
            failed("cargo build", "error: could not lock /tmp/x7/target (pid 4411) at 0x7ffe"),
            failed("cargo test", "error: could not lock /home/kim/target (pid 90) at 0x11aa"),
        ]
    ) == [3, 2]


@pytest.mark.parametrize(
    ("command", "error", "fix"),
    [
        ("{} --version", "bash: {}: command not found", "mise exec -- {} --version"),
        ("pytest -q", "ModuleNotFoundError: No module named '{}'", "pip install {}"),
        ("node app.js", "Error: Cannot find module '{}'", ""),
        ("cat conf/{}.toml", "cat: conf/{}.toml: No such file or directory", ""),
        ("npm run {}", 'npm error Missing script: "{}"', ""),
        ("{} check", "{}: the configuration could not be parsed", ""),
        ("{} check", "Error: the configuration for {} could not be parsed", "{} init"),
    ],
)
def test_the_same_complaint_about_different_things_stays_apart(command, error, fix):
    assert sizes([failed(command.format(t), error.format(t), fix.format(t)) for t in TOOLS]) == [1] * 10


def test_refused_arguments_stay_apart_though_their_fixes_share_words():
    refused = [
        failed("ctl pods --brief", "unknown flag: --brief", "ctl pods --name-only"),
        failed("ctl jobs --failing", "unknown flag: --failing", "ctl jobs --fields name"),
        failed("ctl jobs --fields age", 'Unknown JSON field: "age"', "ctl jobs --fields name"),
        failed("ctl jobs --fields owner", 'Unknown JSON field: "owner"'),
    ]
    assert sizes(refused) == [1, 1, 1, 1]


def test_different_missing_modules_with_one_cure_are_one_lesson():
    cure = "source .venv/bin/activate"
    errors = [f"ModuleNotFoundError: No module named '{name}'" for name in ("flask", "yaml", "numpy")]
    assert sizes([failed("python run.py", error, cure) for error in errors]) == [3]


def test_long_notes_that_share_only_their_project_jargon_stay_apart():
    assert sizes(
        said(
            "The nightly Zorbex ledger export on the staging cluster wrote its checkpoint to a full disk, "
            "so point the scratch folder at the larger volume before starting another attempt",
            "A manual Zorbex ledger export on the staging cluster printed no progress because the wrapper "
            "buffered its output, which made a healthy worker look frozen for twenty minutes",
        )
    ) == [1, 1]


def test_shared_words_say_less_among_thousands():
    pair = dict(enumerate(profile([o]) for o in said("zorbex drops quillo rows", "pad quillo for zorbex")))
    normalise([one.terms for one in pair.values()])
    strangers = {index: Profile({}) for index in range(2, 5000)}
    assert Likeness(pair | strangers).chance(0, 1) < Likeness(pair).chance(0, 1)


def test_a_failure_a_correction_and_a_discovery_can_be_one_lesson():
    assert sizes(
        [
            failed("tsc", "@prisma/client did not initialize yet", "npx prisma generate"),
            *said("you changed the schema, so regenerate the prisma client"),
            Observation(Type.DISCOVERY, text="The Prisma client is stale until prisma generate is run."),
        ]
    ) == [3]


@pytest.mark.parametrize("error", ["", "Exit code 1"])
def test_commands_that_only_failed_group_by_the_keyword_rule(error):
    commands = ("npm run build", "npm run build -- --verbose", "npm run lint")
    groups = group([failed(command, error) for command in commands])
    assert sorted([o.command for o in members] for members in groups) == [
        list(commands[:2]),
        ["npm run lint"],
    ]


def test_the_keyword_method_ignores_meaning():
    reworded = said("use pnpm not npm", "stop running npm install, we are on pnpm", "no, use pnpm not npm")
    assert sizes(reworded, method="keywords") == [2, 1]


def test_an_unknown_method_is_refused():
    with pytest.raises(EngrainError, match="nearest"):
        group([], method="nearest")


def test_equal_topics_are_one_lesson():
    assert sizes(said("tiles expire daily", "quote postal codes", topic="t") + said("sign the tags")) == [
        2,
        1,
    ]


def test_an_existing_group_is_extended_but_never_split():
    earlier = said("use pnpm not npm", "quote the postal codes")
    assert sizes(said("pnpm instead of npm please"), earlier) == [3]


def test_existing_groups_merge_only_on_new_evidence():
    one, other = said("use pnpm not npm"), said("pnpm instead of npm please")
    assert sizes([], one, other) == [1, 1]
    assert sizes(said("sign the tags"), one, other) == [1, 1, 1]
    assert sizes(said("no, use pnpm not npm"), one, other) == [3]


@pytest.mark.parametrize("method", ["similar", "keywords"])
def test_decided_groups_never_merge(method):
    text = "use pnpm not npm"
    one, other = said(text, text, topic="t"), said(text, topic="t")
    assert sizes(said(text, topic="t"), one, other, closed={0, 1}, method=method) == [3, 1]


@pytest.mark.parametrize("method", ["similar", "keywords"])
def test_what_the_reviewer_split_stays_apart(method):
    everyone = numbered(said(*["use pnpm not npm"] * 3, "no, use pnpm not npm", topic="t"))
    groups = group(everyone, apart=[(1, 2), (1, 99)], method=method)
    assert len(groups) == 2
    assert not any({1, 2} <= {o.id for o in members} for members in groups)


def test_order_and_ids_make_no_difference():
    everyone = labelled_observations("grouping")
    expected = contents(group(numbered(everyone)))
    random.Random(1).shuffle(everyone)
    assert contents(group(numbered(everyone))) == expected
    chain = [failed(command) for command in ("a b c d", "a b c d e", "b c d e f", "c d e f g b")]
    assert len({str(contents(group(order))) for order in permutations(chain)}) == 1


@pytest.mark.parametrize("name", ["grouping", "second/grouping", "third/grouping", "fourth/grouping"])
def test_a_second_run_changes_nothing(name):
    first = group(labelled_observations(name))
    alone = [members[0] for members in first if len(members) == 1]
    assert contents(group(alone, [members for members in first if len(members) > 1])) == contents(first)


def test_thousands_of_near_repeats_are_one_group_each():
    texts = said(
        *(f"use pnpm not npm (attempt {n})" for n in range(700)),
        *(f"{n}: use npm not pnpm" for n in range(700)),
    )
    errors = [failed(f"pytest t{n}.py", f"/tmp/{n}/db.py:{n}: connection refused") for n in range(1000)]
    assert sizes(texts + errors) == [1000, 700, 700]


FIELD = st.text(max_size=40) | st.lists(
    st.sampled_from(
        [
            "use",
            "not",
            "no",
            "never",
            "avoid",
            "without",
            "pnpm",
            "npm",
            "a.b",
            "`x`",
            ",",
            ".",
            ":",
            "?",
            "不要",
            "1",
            "before",
            "or",
            "to",
        ]
    )
).map(" ".join)


@settings(max_examples=60)
@given(st.lists(st.tuples(FIELD, FIELD, FIELD), max_size=6), st.sampled_from(["similar", "keywords"]))
def test_any_text_gives_a_partition_and_plain_index_terms(rows, method):
    everyone = numbered([Observation(Type.ERROR, *row) for row in rows])
    assert sorted(o.id for members in group(everyone, method=method) for o in members) == [
        o.id for o in everyone
    ]
    assert all(re.fullmatch(r"[^\W_]+", term) for o in everyone for term in index_terms(o))


def test_index_terms_lead_to_the_rest_of_the_group():
    for members in group(labelled_observations("second/grouping")):
        terms = [set(index_terms(o)) for o in members]
        for own in terms if len(terms) > 1 else ():
            assert len(own) <= 20
            assert any(own & other for other in terms if other is not own)


def test_neighbours_are_near_and_never_opposite():
    others = [
        said("quote postal codes"),
        said("use npm not pnpm"),
        said("pin the pnpm version"),
        said("stop running npm install"),
        [],
    ]
    assert neighbours(said("use pnpm not npm"), others) == [3, 2]
    assert neighbours(said("use pnpm not npm"), others, limit=1) == [3]


@pytest.mark.parametrize(
    ("sample", "project", "lessons"),
    [
        ("specwright", "shop", {"vitest": 4, "npm run build": 3, "compose up": 3, "regenerate prisma": 3}),
        ("afc", "shop", {"unit tests": 3, r"use pathlib|os\.path": 3}),
        (
            "rsid",
            "shop",
            {"blocks writes": 3, "through a port": 3, "A green": 2, "typo in heading (one|three)": 2},
        ),
        ("claude-dash", "corner-shop", {"compose service": 2, "pnpm not npm": 3}),
        ("claude-dash", "trail-map", {"dayjs": 2}),
        ("claude-reflect", "ledger-tools", {"uv,? not pip": 3, "generated/": 2}),
    ],
)
def test_each_sample_gives_its_lessons_and_nothing_else(sample, project, lessons, tmp_path, home):
    root = tmp_path / project
    root.mkdir()
    lay_out(sample, root, home)
    everyone = read(sample, root).observations
    expected = [[o for o in everyone if re.search(words, o.text or o.command)] for words in lessons]
    assert list(map(len, expected)) == list(lessons.values())
    assert contents(members for members in group(everyone) if len(members) > 1) == contents(expected)
