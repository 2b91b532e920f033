import pytest

from engrain.core.git import git
from engrain.core.model import Project
from engrain.worker.formats.git_history import recurring_corrections
from support.formats import put


def history(repo, *changes):
    """One commit for each (message, text before, text after), each in a file of its own."""
    for number, (_, before, _) in enumerate(changes):
        put(repo / f"f{number}.py", f"start\n{before}end\n")
    git(repo, "add", ".")
    git(repo, "commit", "-m", "Start")
    for number, (message, _, after) in enumerate(changes):
        put(repo / f"f{number}.py", f"start\n{after}end\n")
        git(repo, "commit", "--allow-empty", "-am", message)
    return recurring_corrections(Project(repo))


def lessons(groups):
    return [(group[0].text, len(group)) for group in groups]


def test_there_is_nothing_without_a_repository_or_a_commit(repo, home):
    assert recurring_corrections(Project(repo)) == recurring_corrections(Project(home)) == []


def test_a_replacement_made_in_several_commits_is_one_group(repo):
    (group,) = history(
        repo,
        ("fix: cart total", "print(total)\n", "logger.info(total)\n"),
        ("chore(tax): quieter", "print('rate', rate)\n", "logger.info('rate', rate)\n"),
        ("Fixed refunds", "if a:\n  print(x)\n", "if b:\n  logger.info(x)\n"),
        ("feat: add a fixture", "print(y)\n", "logger.info(y)\n"),
    )
    assert lessons([group]) == [("Use `logger.info` instead of `print`.", 3)]
    assert len({seen.topic for seen in group}) == 1
    assert len({seen.key for seen in group}) == len({seen.session for seen in group}) == 3
    assert (group[2].source, group[2].origin) == ("git-history", git(repo, "rev-parse", "HEAD~").strip())


@pytest.mark.parametrize(
    ("before", "after", "lesson"),
    [
        ("if (a == b) go()\n", "if (a === b) go()\n", "Use `===` instead of `==`."),
        ("if a == None:\n", "if a is None:\n", "Use `is None` instead of `== None`."),
        (
            "t = datetime.utcnow()\n",
            "t = datetime.now(UTC)\n",
            "Use `datetime.now` instead of `datetime.utcnow`.",
        ),
        ("console.log(cart)\n", "", "Never leave `console.log` in committed code."),
    ],
)
def test_the_lesson_names_what_changed(repo, before, after, lesson):
    groups = history(repo, ("fix: clean up cart", before, after), ("chore: tax cleanup", before, after))
    assert lessons(groups) == [(lesson, 2)]


def test_subjects_that_are_alike_teach_nothing(repo):
    assert not history(repo, *((f"fix: flaky login test on {name}", "", "") for name in ("Linux", "macOS")))


def test_routine_upkeep_and_changes_undone_teach_nothing(repo):
    assert not history(
        repo,
        ("chore: bump left-pad version", 'version = "1.2.0"\n', 'version = "1.3.0"\n'),
        ("chore: bump left-pad version", 'version = "1.2.0"\n', 'version = "1.3.0"\n'),
        ("fix: typo", "x = alpha(1)\n", "x = beta(1)\n"),
        ("fix: typo", "x = beta(1)\n", "x = alpha(1)\n"),
        ("fix failing tests", "y = alpha(2)\n", "y = beta(2)\n"),
    )


def test_only_the_last_25_commits_count_and_five_groups_are_kept(repo):
    names = ["old"] * 4 + [name for name in "abcde" for _ in range(4)] + ["f"] * 3 + ["g"] * 2
    groups = history(repo, *(("fix: it", f"go(bad_{name})\n", f"go(good_{name})\n") for name in names))
    assert sorted(lessons(groups)) == [(f"Use `good_{name}` instead of `bad_{name}`.", 4) for name in "abcde"]
