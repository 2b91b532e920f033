import codecs
from pathlib import Path

import pytest

from engrain.core import front_matter
from engrain.core.diffs import split_diff
from engrain.core.edits import rewrite
from engrain.core.errors import EngrainError
from engrain.core.files import decode
from engrain.core.markdown import Kind, statements, with_fences_closed
from engrain.worker.agents import blocks

DOCUMENT = """---
paths: src/**
---
# Rules

Read this
first.
<!-- A note -->
<important>
- Use tabs.
  - In Go too.
</important>

Tools
=====

| Tool | Use |
|------|-----|
| uv | always |

> Said someone.

```sh
# Not a heading
```

    indented()

**Status**: open
**Fix**: Wait.
---
"""


def test_each_statement_knows_its_kind_its_line_and_its_heading():
    assert [(one.kind, one.start, one.heading, one.text) for one in statements(DOCUMENT)] == [
        (Kind.HEADING, 3, "", "Rules"),
        (Kind.PARAGRAPH, 5, "Rules", "Read this first."),
        (Kind.PARAGRAPH, 8, "Rules", "<important>"),
        (Kind.ITEM, 9, "Rules", "Use tabs."),
        (Kind.ITEM, 10, "Rules", "In Go too. </important>"),
        (Kind.HEADING, 13, "Rules", "Tools"),
        (Kind.TABLE, 16, "Tools", "| Tool | Use |"),
        (Kind.ROW, 18, "Tools", "| uv | always |"),
        (Kind.QUOTE, 20, "Tools", "Said someone."),
        (Kind.CODE, 22, "Tools", "# Not a heading\n"),
        (Kind.CODE, 26, "Tools", "    indented()"),
        (Kind.PARAGRAPH, 28, "Tools", "**Status**: open"),
        (Kind.PARAGRAPH, 29, "Tools", "**Fix**: Wait."),
    ]


@pytest.mark.parametrize(
    "before",
    [
        "- Run:\n  ```\nmake\n  ```\n",
        "1. ```sh\n   make\n   ```\n",
        "- Run:\n  ```\n  make\n",
        "````\n```\nmake",
        "Run:\n    ```\n    make\n\n    ```\n",
        "> ```\n> make\n",
    ],
)
@pytest.mark.parametrize("rule", ["Use tabs.", "1. ``` first."])
def test_a_rule_added_after_any_fence_is_found_again(before, rule):
    found = list(blocks.statements(blocks.added(blocks.added(before, "a", rule), "b", "Use uv.")))
    assert [one for one in found if one[0]] == [("a", rule), ("b", "Use uv.")]


def test_a_stray_fence_hides_no_rule_that_was_written_after_it():
    earlier = "1. ```sh\n   make\n   ```\n```\n\n" + blocks.block("a", "Use tabs.")
    assert list(blocks.statements(blocks.added(earlier, "b", "Use uv."))) == [
        ("a", "Use tabs."),
        ("b", "Use uv."),
    ]


def test_no_break_spaces_are_spaces():
    assert statements("-\xa0Use\xa0tabs.")[0][:2] == (Kind.ITEM, "Use tabs.")


def test_a_closed_fence_is_left_alone():
    assert with_fences_closed("```\nmake\n```") == "```\nmake\n```"


def test_a_table_holds_no_rule():
    assert list(blocks.statements("| Tool | Use |\n|---|---|\n| uv | always |\n")) == []


@pytest.mark.parametrize("globs", ["*.ts", '"*.ts"', "[*.ts]", '\n  - "*.ts"'])
def test_front_matter_that_is_not_quite_yaml_is_still_read(globs):
    assert front_matter.texts(f"---\nGlobs: {globs}\n---\n")["globs"].strip("[]") == "*.ts"


@pytest.mark.parametrize("source", ["a: " + "[" * 100_000, "a: &a [x]\nb: &b [*a]\nc: [*b]"])
def test_hostile_front_matter_is_refused(source):
    with pytest.raises(EngrainError, match="nest"):
        front_matter.parse(f"---\n{source}\n---\n", Path("page.md"))


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved_and_is_changed_in_kind(mark, encoding):
    saved = mark + "Café\r\n".encode(encoding)
    assert decode(saved) == "Café\n"
    assert rewrite(saved, lambda text: text + "Thé\n") == saved + "Thé\r\n".encode(encoding)


@pytest.mark.parametrize("broken", [b"a", b"\xe9", b"\x00\xd8a\x00", b"\x80\xdca\x00"])
def test_broken_utf_16_is_not_changed(broken):
    with pytest.raises(EngrainError, match="half a character"):
        rewrite(codecs.BOM_UTF16_LE + broken, str)


@pytest.mark.parametrize("header", ["a/my app.py b/my app.py", '"a/my app.py" "b/my app.py"'])
def test_a_diff_names_a_file_with_a_space(header):
    _, (file,) = split_diff(f"diff --git {header}\n@@ -1 +1 @@\n-a\n+b\n@@ -5,0 +6,2 @@\n+c\n+d\n")
    assert (file.name, file.new_lines()) == ("my app.py", {1, 6, 7})
