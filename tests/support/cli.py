"""Running engrain's commands in this process, as a script would."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest.mock import patch

from engrain.cli.app import main


@dataclass
class Result:
    code: int
    out: str
    err: str


class Engrain:
    def __init__(self, project):
        self.project = project

    def __call__(self, *arguments, code=0, stdin=""):
        """Run a command, which must exit with `code` (None for any)."""
        out, err, status = io.StringIO(), io.StringIO(), 0
        source = io.TextIOWrapper(io.BytesIO(stdin.encode()))
        with redirect_stdout(out), redirect_stderr(err), patch.object(sys, "stdin", source):
            try:
                main([str(argument) for argument in arguments])
            except SystemExit as stop:
                status = stop.code or 0
        assert "This is a bug" not in err.getvalue(), err.getvalue()
        assert code in (None, status), f"{arguments} exited {status}: {err.getvalue()}"
        return Result(status, out.getvalue(), err.getvalue())

    def json(self, *arguments, code=0):
        return json.loads(self(*arguments, "--json", code=code).out)

    def counts(self):
        """The current project's row in `status`."""
        return self.json("status", code=None)["projects"][0]

    def queue(self, entries, project=None):
        path = (project or self.project) / ".engrain/queue.jsonl"
        path.parent.mkdir(exist_ok=True)
        with path.open("a") as file:
            file.writelines(json.dumps(entry) + "\n" for entry in entries)
        return path

    def consolidated(self, entries=()):
        """Queue entries, consolidate, and return all undecided candidates."""
        self.queue(entries)
        self("enable")
        self("consolidate", "--force")
        return self.json("candidates", "--all")


def failures(count=3, start=0, missing="python", fix="python3", **fields):
    """Queue entries for one failure, each in a session of its own."""
    return [
        {
            "command": f"{missing} job{number}",
            "error": f"bash: {missing}: command not found",
            "resolution": f"{fix} job{number}",
            "session": f"s{number}",
            **fields,
        }
        for number in range(start, start + count)
    ]


def tree(root):
    """Every file in a project but git's and engrain's own, with its bytes."""
    files = (path for path in root.rglob("*") if path.is_file())
    return {
        str(path.relative_to(root)): path.read_bytes()
        for path in files
        if path.relative_to(root).parts[0] not in (".git", ".engrain")
    }
