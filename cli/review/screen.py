"""One candidate at a time, one key each. Every decision is saved at once."""

from collections.abc import Sequence
from dataclasses import replace

from rich.rule import Rule as Divider
from rich.text import Text

from engrain.cli import keyboard, render
from engrain.cli.context import Context
from engrain.cli.deciding import replay_gates, where_saved
from engrain.cli.gates import announce_hook, hook_following
from engrain.cli.keyboard import edit_text
from engrain.cli.listing import Row
from engrain.cli.output import console, project_names
from engrain.cli.review.card import LAYOUTS, Card, Choices, Layout, deal, draw
from engrain.cli.review.examples import example_rows
from engrain.cli.review.groups import fix_group
from engrain.cli.review.targets import pick_targets
from engrain.core.errors import DamagedError, EngrainError
from engrain.core.model import UNDECIDED, Candidate, Project, State, Type
from engrain.db import candidates, projects
from engrain.worker.consolidate import inbox
from engrain.worker.decisions.journal import commit
from engrain.worker.decisions.queues import plan_dismissal
from engrain.worker.decisions.undo import plan_undo, undo
from engrain.worker.registry import PERSONAL

_LINES_AROUND_A_CARD = 5  # What the last decision did, the heading, two of keys, and the cursor.
_MORE_EXAMPLES = 3
_HELP = {
    "a": ("approve", "write the rule to its target, exactly as its diff shows"),
    "w": ("with gate", "approve it, and stop the command once whenever the agent is about to run it"),
    "p": ("replay gate", "see what its gate would have done to the commands in past sessions"),
    "o": ("override", "write it despite the conflict, and retire our rule that it contradicts"),
    "k": ("keep both", "do not retire the rule that it contradicts"),
    "e": ("edit", "modify the wording"),
    "r": ("recall only", "keep it out of the file; the hook gives it when it fits"),
    "x": ("examples", "show more of the evidence"),
    "v": ("diff", "view the exact change to each file"),
    "t": ("target", "choose where the rule goes"),
    "g": ("group", "drop an example, split the group, or merge it with a neighbour"),
    "s": ("skip", "decide later; it stays pending"),
    "d": ("dismiss", "turn it down for good, also in other words"),
    "b": ("back", "return to the one before, where you can undo your answer"),
    "q": ("quit", "stop here; what you decided is saved"),
    "?": ("help", "show this"),
}


class Screen:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.owners: dict[str, Project] = {}  # By candidate.
        self.decided: dict[str, State] = {}
        self.quit = False
        self._choices: dict[str, Choices] = {}
        self._ids: list[str] = []
        self._position = 0
        self._problem = ""
        self._here = context  # In the project of the card on the screen.

    def deal(self, row: Row, targets: Sequence[str] | None = None) -> Card:
        return deal(self.context.at(row.seen_in[0]), row.candidate, Choices(targets=targets))

    def run(self, listed: Sequence[Row]) -> None:
        self._ids, self._position = [row.candidate.id for row in listed], 0
        while self._position < len(self._ids) and not self.quit:
            try:
                self._step()
            except DamagedError:
                raise
            except EngrainError as error:
                if self._problem:  # The card could not even be drawn, and trying again would only loop.
                    raise
                self._problem = str(error)  # Shown just above the keys, where it cannot scroll away.
        self._tell_problem()

    def approve(self, card: Card) -> None:
        assert card.approval
        with hook_following(card.approval.plan.rules):
            commit(self.context.db, card.approval.plan, self.context.now)
        self.decided[card.candidate.id] = State.APPROVED
        owner = self.owners[card.candidate.id] = card.approval.plan.project
        saved = where_saved(card.approval.rule, owner, self.context.root)
        _tell(f"✓ Saved {saved}. Undo: engrain undo {card.candidate.id}", "green")

    def _step(self) -> None:
        candidate_id = self._ids[self._position]
        with self.context.db.read() as connection:
            stored = candidates.by_id(connection, [candidate_id]).get(candidate_id)
            if stored is None or (stored.state not in UNDECIDED and candidate_id not in self.decided):
                _tell(f"{candidate_id} was {stored.state if stored else 'regrouped'} meanwhile.", "dim")
                del self._ids[self._position]
                return
            candidate = inbox.as_offered(connection, stored)
            seen_in = [projects.get(connection, id_) for id_ in inbox.project_ids(connection, stored)]
        self._here = self.context.at(seen_in[0])
        place = f"{self._position + 1} of {len(self._ids)} · {candidate_id}"
        console().print("", heading(self.context, seen_in, place))
        if candidate_id in self.decided:
            self._tell_problem()
            self._revisit(candidate)
            return
        card = deal(self._here, candidate, self._choices.get(candidate_id, Choices()))
        layout = self._show(card)
        keys, shown = self._keys(card, layout), layout.examples
        while (key := keyboard.choose({key: _HELP[key][0] for key in keys})) in "?xv":
            if key == "x":
                shown = self._show_examples(card, shown)
            elif key == "v" and card.approval:
                console().print(render.diff(card.approval.plan.edits, self._here.root))
            else:
                console().print(render.labelled((f"{key} {_HELP[key][0]}", _HELP[key][1]) for key in keys))
        self._act(key, card)

    def _show(self, card: Card) -> Layout:
        out = console()
        for layout in LAYOUTS:
            drawn = draw(self._here, card, layout)
            if len(out.render_lines(drawn)) + _LINES_AROUND_A_CARD + layout.airy <= out.height:
                break
        out.print(drawn, *[""] * layout.airy)
        self._tell_problem()
        return layout

    def _show_examples(self, card: Card, shown: int) -> int:
        """The next few that fit, starting over after the last. Returns how many have been shown."""
        out, total = console(), len(card.examples)
        start = shown if shown < total else 0
        for count in range(_MORE_EXAMPLES, 0, -1):
            more = card.examples[start : start + count]
            rows = [row for example in more for row in (*example_rows(example, self._here.now), ("", ""))]
            page = render.labelled(rows, 9)
            if len(out.render_lines(page)) + _LINES_AROUND_A_CARD <= out.height:
                break
        heading = f"Examples {start + 1} to {start + len(more)} of {total}"
        out.print("", render.text(heading, "bold"), page, sep="\n")
        return start + len(more)

    def _tell_problem(self) -> None:
        if self._problem:
            _tell(self._problem, "bold red")
        self._problem = ""

    def _keys(self, card: Card, layout: Layout) -> str:
        approval = card.approval
        approving = "" if approval is None else "a" if not approval.conflicts else "o"
        keep_both = "k" if approval and len(approval.plan.rules) > 1 else ""
        recall_only = "r" if approval and (approval.warnings or (card.gate and approval.plan.edits)) else ""
        gate = "p" if card.awaits_replay else "w" if card.gate and approving == "a" else ""
        diff = "v" if approval and approval.plan.edits and not layout.diff else ""
        return f"{approving}{gate}{keep_both}e{recall_only}x{diff}tgsd{'b' if self._position else ''}q?"

    def _act(self, key: str, card: Card) -> None:
        candidate_id = card.candidate.id
        choices = self._choices.get(candidate_id, Choices())
        match key:
            case "a" | "o":
                self._approve_if_confirmed(card)
            case "w":
                self._approve_if_confirmed(deal(self._here, card.candidate, replace(choices, gated=True)))
            case "p":
                with console().status("Replaying past commands"):
                    replay_gates(self._here, card.candidate)
            case "k":
                self._choices[candidate_id] = replace(choices, supersede=False)
            case "e":
                said = card.candidate.draft.gist if card.candidate.type is not Type.ERROR else ""
                self._choices[candidate_id] = replace(
                    choices, text=edit_text(card.text or said) or choices.text
                )
            case "r":
                self._choices[candidate_id] = replace(choices, targets=[PERSONAL], recall_only=True)
            case "t":
                targets = pick_targets(self._here, card.targets) or choices.targets
                self._choices[candidate_id] = replace(choices, targets=targets, recall_only=False)
            case "g":
                kept, split_off = fix_group(self._here, card)
                later = [other for other in self._ids[self._position + 1 :] if other != kept]
                self._ids[self._position :] = [kept, *filter(None, [split_off]), *later]
            case "d":
                self._dismiss(card.candidate)
            case _:
                self._move(key)

    def _approve_if_confirmed(self, card: Card) -> None:
        if not card.approval:
            raise EngrainError(card.obstacle)
        if card.approval.sensitive and not keyboard.agree("This text is sensitive. Really make it a rule?"):
            return
        if not announce_hook(card.approval.plan.rules) or keyboard.agree("Go ahead?"):
            self.approve(card)
            self._position += 1

    def _dismiss(self, candidate: Candidate) -> None:
        context = self._here
        commit(context.db, plan_dismissal(context.db, context.project, candidate, context.now), context.now)
        self.decided[candidate.id], self.owners[candidate.id] = State.DISMISSED, context.project
        _tell(f"✗ Dismissed. Undo: engrain undo {candidate.id}", "yellow")
        self._position += 1

    def _revisit(self, candidate: Candidate) -> None:
        answer = f"You {self.decided[candidate.id]} this."
        console().print(render.line(candidate.draft.title, "bold"), Text(answer), "", sep="\n")
        keys = {
            "u": "undo and decide again",
            "s": "keep",
            **({"b": "back"} if self._position else {}),
            "q": "quit",
        }
        if (key := keyboard.choose(keys)) == "u":
            with hook_following():
                undo(self._here.db, plan_undo(self._here.db, self._here.project, candidate.id))
            del self.decided[candidate.id]
        else:
            self._move(key)

    def _move(self, key: str) -> None:
        self.quit = key == "q"
        self._position += {"s": 1, "b": -1}.get(key, 0)


def heading(context: Context, seen_in: Sequence[Project], place: str) -> Divider:
    with context.db.read() as connection:
        names = project_names([*projects.enabled(connection), *seen_in])
    whose = names[seen_in[0].path] if seen_in else "all projects"
    others = f" +{len(seen_in) - 1}" * (len(seen_in) > 1)
    return Divider(render.text(f"{whose}{others} · {place}"), align="left", style="dim")


def _tell(message: str, style: str) -> None:
    console().print(render.text(message, style))
