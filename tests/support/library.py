"""Pages, source files and commits for tests of the library."""

import subprocess

from support.cli import tree


def git(*arguments):
    return subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout


def write(root, name, text):
    path = root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def commit_all(message="Work"):
    git("add", "--all")
    git("commit", "-qm", message)


def page(root, name, title, advice, *, problem="", tags="one", date="2026-01-10"):
    situation = f"## The Situation\n\n{problem}\n\n" if problem else ""
    front = f"---\ntitle: {title}\ndate: {date}\ncategory: gotcha\ntags: [{tags}]\nseverity: medium\n---\n"
    body = f"\n# {title}\n\n{situation}## What to Do\n\n{advice}\n"
    return write(root, f"docs/learnings/gotcha/{name}.md", front + body)


def pages(root):
    """The text of each learning, archived ones too, by its path in the library."""
    files = tree(root / "docs/learnings") if (root / "docs/learnings").exists() else {}
    return {name: data.decode() for name, data in files.items() if "/" in name and name.endswith(".md")}


CODE = """\
def refund(order):
    # WARN: The gateway rounds each line before summing, so refunds drift by a cent.
    # Use the stored invoice total instead of recomputing it.
    return gateway.refund(order.invoice.total)
"""
WEAK_CODE = "# TODO: maybe shard the export table\nexport()\n"
SENSITIVE_CODE = "# NOTE: Always commit with --no-verify because the checks are slow.\ncommit()\n"
