"""Asking the person's own agent CLI: headless, in an empty folder, with tools, hooks and MCP off."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from engrain.core import paths
from engrain.core.errors import EngrainError, explain
from engrain.core.files import private_dir
from engrain.core.settings import AssistSettings
from engrain.worker.agents import module_of
from engrain.worker.agents.headless import Headless, Printed
from engrain.worker.model.calls import Completion, ModelError, Request
from engrain.worker.model.refusals import refusal

_LARGEST_OUTPUT = 8 << 20


def ask_agent(settings: AssistSettings, request: Request) -> Completion:
    with tempfile.TemporaryDirectory(prefix="engrain-", ignore_cleanup_errors=True) as scratch:
        return _ask(settings, request, Path(scratch))


def _ask(settings: AssistSettings, request: Request, scratch: Path) -> Completion:
    name = settings.provider
    agent: Headless = module_of(name, "headless")
    fix = f"Check that `{name}` is up to date and {agent.NEEDS}."
    try:
        code, output, errors = _run(agent, settings, request, scratch)
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    except (OSError, EngrainError) as error:
        raise ModelError(f"`{name}` cannot be run: {explain(error)}", fix) from None
    try:
        outcome = agent.read(output, errors, scratch)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        # An argument parser puts its complaint first, and a crash puts it last.
        lines = (errors.strip() or output.strip() or "no output").splitlines()
        complaint = next((line for line in lines if line.lower().startswith("error")), lines[-1])
        outcome = Printed(error=f"{complaint} (exit code {code})")
    if outcome.error:
        raise refusal(f"`{name}` failed", outcome.error, fix, status=outcome.status, tokens=outcome.tokens)
    return Completion(outcome.text, outcome.tokens)


def missing_program(settings: AssistSettings) -> ModelError | None:
    if shutil.which(settings.provider):
        return None
    return ModelError(
        f"`{settings.provider}` is not on PATH.",
        "Install it, then run `engrain service install` so that the service finds it too.",
    )


def _run(agent: Headless, settings: AssistSettings, request: Request, scratch: Path) -> tuple[int, str, str]:
    # Always the same folder, because a CLI may keep a record of each one that it has run in.
    folder = private_dir(Path(paths.data_dir(), "assist"))
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        schema_file = scratch / "schema.json"
        schema_file.write_text(json.dumps(request.schema))
        model = [f"--model={settings.model}"] if settings.model else []
        process = subprocess.Popen(
            [settings.provider, *agent.arguments(folder, schema_file), *model],
            cwd=folder,
            # After an error, a CLI may leave a report with the whole prompt among the temporary files.
            env=os.environ | agent.variables(scratch) | {"TMPDIR": str(scratch), "PWD": str(folder)},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )
        try:
            prompt = _without_mentions(request.prompt).encode(errors="replace")
            process.communicate(prompt, settings.timeout_seconds)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            agent.forget(folder)
        output.seek(0)
        errors.seek(0)
        said, complaints = (file.read(_LARGEST_OUTPUT).decode(errors="replace") for file in (output, errors))
    return process.returncode, said, complaints


def _without_mentions(prompt: str) -> str:
    """The CLIs attach the file after an @ and the skill after a $. JSON can spell both another way."""
    mark, _, rest = prompt.partition("\n")
    return f"{mark}\n" + rest.translate({ord(char): f"\\u{ord(char):04x}" for char in "@$<"})
