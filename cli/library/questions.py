"""What `extract` asks at a terminal."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from rich.text import Text

from engrain.cli import keyboard, render
from engrain.cli.keyboard import is_interactive
from engrain.cli.library.dialogue import Dialogue
from engrain.cli.output import note
from engrain.core.errors import EngrainError
from engrain.core.files import decode
from engrain.core.scrub import safe
from engrain.core.text import clip, one_line
from engrain.worker.formats.pwrl.categories import CATEGORIES, Section
from engrain.worker.formats.pwrl.deduplicate import PageAction
from engrain.worker.formats.pwrl.passage import joined
from engrain.worker.formats.pwrl.similarity import Kinship, SimilarPage
from engrain.worker.formats.pwrl.structure import Page
from engrain.worker.formats.pwrl.takeaway import HIGH, TITLE_CHARS, Takeaway
from engrain.worker.library.material import Material
from engrain.worker.library.pipeline import Guide
from engrain.worker.library.readers import READERS

_KINDS = {"c": "code", "m": "commit", "t": "task", "d": "docs", "e": "error", "r": "review"}
_CODE_LINES = 8


def material_for(dialogue: Dialogue, kind: str | None, source: str | None) -> Material:
    """What to read. Whatever the command line leaves open is taken from a pipe, or else asked."""
    if kind is None:
        if not is_interactive():
            raise EngrainError("What should be read?", f"Run `engrain extract {'|'.join(READERS)} SOURCE`.")
        kind = _KINDS[dialogue.decide("What should be read?", _KINDS)]
    if source is None and is_interactive():
        source = _ask_source(dialogue, kind)
    if source not in (None, "-"):
        return Material(kind, source or "")
    pasted = sys.stdin is not None and sys.stdin.isatty()
    if pasted:
        note("Paste the text, then press Ctrl-D on an empty line.")
    text = decode(sys.stdin.buffer.read()) if sys.stdin else ""
    if not text.strip():
        raise EngrainError(
            "What should be read? No source was given, and standard input is empty.",
            f"Run `engrain extract {kind} SOURCE` with a path or a revision range, or pipe text in.",
        )
    if not pasted and sys.stderr.isatty():
        with suppress(OSError), open("/dev/tty") as terminal:  # The pipe is spent; answers come from here.
            os.dup2(terminal.fileno(), sys.stdin.fileno())
    return Material(kind, text=text)


def _ask_source(dialogue: Dialogue, kind: str) -> str:
    present = (name for name in READERS[kind].folders if (dialogue.root / name).exists())
    usual = "HEAD" if kind == "commit" else next(present, "-")
    dialogue.show("", render.text(f"Where should I look for {READERS[kind].wanted}?", "bold"))
    meaning = {".": "the whole project", "-": "paste"}.get(usual, usual)
    dialogue.show(
        "Give a file, a folder, a range such as HEAD~5..HEAD, or - to paste.", f"Enter means {meaning}."
    )
    answer = keyboard.read_line("> ")
    if answer is None:
        raise EngrainError("Nothing was saved.")
    return answer or (usual if usual in ("-", "HEAD") else str(dialogue.root / usual))


class TerminalGuide(Guide):
    def __init__(self, dialogue: Dialogue, confirm_sensitive: bool) -> None:
        super().__init__(confirm_sensitive, attended=True)
        self.dialogue = dialogue
        self._shown = ""  # The item whose card is on the screen.
        self._accepts_rest = False

    def review(self, item: Takeaway) -> Takeaway | None:
        choices = {
            "k": "keep",
            "s": "skip",
            "t": "title",
            "c": "category",
            "f": "add the fix",
            "a": "keep all the rest",
        }
        while not self._accepts_rest:
            self._card(item)
            key = self.dialogue.decide("Keep this learning?", choices)
            if key == "s":
                return None
            self._accepts_rest = key == "a"
            if key == "k":
                break
            item, self._shown = self._corrected(item, key), ""
        return item

    def settle(self, page: Page, alike: Sequence[SimilarPage]) -> PageAction:
        best = alike[0]
        self._card(page.item)
        opposed = best.kinship is Kinship.OPPOSED
        self._beside(best, Text("CONFLICT", "bold red") if opposed else Text("Similar", "bold yellow"))
        choices = {**({} if opposed else {"u": "update that page"}), "a": "add as a new page", "s": "skip"}
        key = self.dialogue.decide(
            "They disagree." if opposed else "The library may have this already.", choices
        )
        return {"u": PageAction.UPDATE, "a": PageAction.ADD, "s": PageAction.SKIP}[key]

    def may_link(self, page: Page, likeness: SimilarPage) -> bool:
        self._card(page.item)
        self._beside(likeness, Text("Related", "dim"))
        return (
            self.dialogue.decide("Link the two pages to each other?", {"y": "link", "n": "do not link"})
            == "y"
        )

    def allows(self, page: Page, concerns: Sequence[str]) -> bool:
        if self.confirm_sensitive:
            return True
        self.dialogue.heading(page.item.title)
        self.dialogue.show(page.learning.body.strip().partition("\n")[2])
        self.dialogue.show(
            "", render.labelled([(Text("SENSITIVE", "bold red"), render.text("; ".join(concerns)))])
        )
        question = "Agents will read this. Include it all the same?"
        return self.dialogue.decide(question, {"i": "include it", "s": "leave it out"}) == "i"

    def pause(self, problem: str) -> None:
        self.dialogue.show("", render.labelled([(Text("Error", "bold red"), render.text(safe(problem)))]))
        self.dialogue.decide("Go on without it?", {"c": "continue"})

    def _corrected(self, item: Takeaway, key: str) -> Takeaway:
        if key == "t" and (title := keyboard.read_line("Title: ", item.title)):
            return replace(item, title=clip(one_line(safe(title)), TITLE_CHARS))
        if key == "c":
            numbered = {str(number): name for number, name in enumerate(CATEGORIES, 1)}
            return replace(item, category=numbered[self.dialogue.decide("Which category?", numbered)])
        if key == "f" and (fix := keyboard.read_line("What to do: ")):
            parts = {**item.parts, Section.SOLUTION: joined(item.parts.get(Section.SOLUTION, ""), safe(fix))}
            return replace(item, parts=parts, confidence=HIGH, doubts=())
        return item

    def _card(self, item: Takeaway) -> None:
        if self._shown == item.id:
            return
        self._shown, seen = item.id, item.passage
        kind = ", ".join(filter(None, (item.category, item.domain, f"{item.severity} severity")))
        sureness = Text.assemble(
            render.confidence(item.confidence), f"; applies here {item.applicability.current_project}/10"
        )
        rows: list[render.Row] = [
            ("From", render.text(seen.origin)),
            *((part.name.title(), render.line(text, limit=400)) for part, text in item.parts.items()),
            *([("Error", render.line(seen.error))] if seen.error else []),
            *(
                [("Code", render.text("\n".join(item.code.split("\n")[:_CODE_LINES]), "dim"))]
                if item.code
                else []
            ),
            ("Kind", render.text(kind)),
            ("Tags", render.text(", ".join(item.tags))),
            ("Confidence", sureness),
            *([(Text("Doubts", "yellow"), render.text(" ".join(item.doubts)))] if item.doubts else []),
            *([(Text("Same title", "yellow"), render.text(item.resembles))] if item.resembles else []),
        ]
        self.dialogue.heading(item.title)
        self.dialogue.show(render.labelled(rows))

    def _beside(self, likeness: SimilarPage, label: Text) -> None:
        other = likeness.other
        said = f"{other.path}: {likeness.reason} ({likeness.similarity:.0%})"
        rows: list[render.Row] = [
            (label, render.line(safe(other.title), "bold")),
            ("", render.line(safe(other.lesson))),
            ("", render.text(said, "dim")),
        ]
        self.dialogue.show("", render.labelled(rows))
