import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from engrain.core import front_matter
from engrain.core.model import Project
from engrain.worker.formats.pwrl.folder import load_library
from engrain.worker.formats.pwrl.similarity import Kinship, Neighbours, exact_fingerprint
from engrain.worker.formats.pwrl.target import TARGET
from support.library import page, write
from support.samples import lay_out


@pytest.fixture
def library(repo):
    lay_out("pwrl", repo)
    return load_library(repo)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (
            "technical-fix/job-claimed-twice-2026-02-18.md",
            ("Job Claimed Twice by Parallel Workers", "technical-fix", "2026-02-18", "high"),
        ),
        (
            "technical_fix/2026-03-06-duplicate-job-pickup.md",
            ("Duplicate Job Pickup", "technical-fix", "2026-03-06", "high"),
        ),
        (
            "decision/carrier-callbacks-2026-03-03.md",
            ("Shipment Status: Use Carrier Callbacks", "decision", "2026-03-03", "medium"),
        ),
    ],
)
def test_each_schema_is_read(library, path, expected):
    learning = library.learnings[path]
    assert (learning.title, learning.category, learning.date, learning.severity) == expected


def test_a_broken_page_is_reported_and_the_others_load(library):
    assert list(library.problems) == ["workflow/broken-front-matter.md"]
    assert "not valid YAML" in library.problems["workflow/broken-front-matter.md"]
    assert len(library.learnings) == 13


def test_only_active_learnings_are_known_rules(library, repo):
    known = {rule.title: rule.text for rule in TARGET.read(Project(repo))}
    assert len(known) == 11
    assert known["Run Migrations on a Copy First"] == "Time each migration on a restored backup."
    assert not {"Poll for Shipment Status", "Vendor the Date Picker", "Session Summary"} & known.keys()


def test_reading_a_library_imports_nothing_heavy(repo):
    page(repo, "a", "Carts expire", "Renew the cart.")
    script = (
        "import sys, pathlib; from engrain.worker.formats.pwrl.target import *;"
        "assert list(TARGET.read(Project(pathlib.Path.cwd())));"
        "print([name for name in ('ruamel', 'sqlalchemy', 'rich', 'dateutil') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_a_link_to_a_file_elsewhere_is_not_read(repo, home):
    page(repo, "a", "Carts expire", "Renew the cart.")
    (repo / "docs/learnings/gotcha/b.md").symlink_to(write(home, "private.md", "# Diary\n\nPrivate words.\n"))
    assert list(load_library(repo).learnings) == ["gotcha/a.md"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_page_saved_on_windows_reads_the_same(repo, encoding):
    path = page(repo, "a", "Café carts expire", "Renew the cart.")
    plain = load_library(repo).learnings
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert load_library(repo).learnings == plain


def test_no_break_spaces_and_colour_codes_are_read_through(repo):
    path = page(repo, "a", "Carts expire", "Renew the cart.")
    plain = load_library(repo).learnings
    path.write_text(path.read_text().replace(" ", "\xa0").replace("#\xa0Carts", "\x1b[32m#\xa0Carts"))
    assert load_library(repo).learnings == plain


def test_a_title_with_a_colon_and_no_quotes_is_read(repo):
    page(repo, "a", "Carts: they expire", "Renew the cart.")
    assert load_library(repo).active[0].title == "Carts: they expire"


def test_headings_inside_code_are_not_sections(repo):
    page(repo, "a", "Carts", "Renew it.", problem="```md\n## Solution\n\nAn example.\n```\n\nIt expired.")
    learning = load_library(repo).active[0]
    assert (learning.problem, learning.lesson) == ("It expired.", "Renew it.")


@given(
    st.text(st.characters(max_codepoint=0x2100), min_size=1) | st.sampled_from(["no", "1.0", "a: b", "- x"])
)
def test_any_text_is_written_as_text(text):
    written = front_matter.with_fields("# Page\n", {"title": text, "tags": [text, "plain"]})
    assert YAML(typ="safe").load(written.split("\n---\n")[0]) == {"title": text, "tags": [text, "plain"]}


def test_setting_a_field_keeps_the_other_lines_and_the_style_of_a_list():
    before = "---\n# Mine\ntags:\n  - a\nnote: 'kept'  # Why\n---\nBody\n"
    after = front_matter.with_fields(before, {"tags": ["a", "b"], "archived": True})
    assert after == "---\n# Mine\ntags:\n  - a\n  - b\nnote: 'kept'  # Why\narchived: true\n---\nBody\n"


def test_the_exact_fingerprint_is_pwrls(library):
    learning = library.learnings["gotcha/sqlite-ignores-foreign-keys-2026-03-11.md"]
    assert exact_fingerprint(learning) == "039dfcc9a0874acf2bd53987320ea2d5"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Use tabs in the build files.", "Never use tabs in the build files."),
        ("Use pnpm instead of npm.", "Use npm instead of pnpm."),
    ],
)
def test_opposites_are_never_the_same_even_with_one_title(repo, one, other):
    page(repo, "a", "House style", one, problem="Reviews kept arguing about it.")
    page(repo, "b", "House style", other, problem="Reviews kept arguing about it.")
    first, second = load_library(repo).active
    assert [likeness.kinship for likeness in Neighbours([first]).like(second)] == [Kinship.OPPOSED]
