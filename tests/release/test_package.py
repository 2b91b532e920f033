import re
import tomllib
from dataclasses import fields
from fnmatch import fnmatch
from pathlib import Path

from engrain.core.settings import Settings
from support.interface import REFERENCE, reference

CHECKOUT = Path(__file__).parents[2]
SETUP = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["setuptools"]
SHIPPED = [
    path.relative_to(CHECKOUT)
    for folder in SETUP["package-dir"].values()
    for path in (CHECKOUT / folder).rglob("*")
    if path.is_file() and "__pycache__" not in path.parts
]


def test_every_folder_is_listed_since_the_wheel_silently_drops_the_others():
    assert {".".join(("engrain", *path.parent.parts)) for path in SHIPPED} == set(SETUP["packages"])


def test_every_data_file_is_shipped():
    patterns = ["*.py", *SETUP["package-data"]["*"]]
    assert [path for path in SHIPPED if not any(fnmatch(path.name, pattern) for pattern in patterns)] == []


def test_the_command_reference_is_current():
    assert REFERENCE.read_text() == reference(), "run `make docs`"


def test_every_setting_is_documented():
    page = (CHECKOUT / "docs/configuration.md").read_text()
    names = [f"{section.name}.{key.name}" for section in fields(Settings) for key in fields(section.type)]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_links_between_pages_lead_somewhere():
    pages = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
