"""Whatever producers do to a queue, and whenever the daemon runs, nothing is lost or counted twice."""

import json
from collections import Counter
from contextlib import ExitStack
from itertools import count

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from engrain.core.settings import Settings
from engrain.db import observations
from engrain.db.observations import LIVE
from engrain.worker import jobs
from engrain.worker.formats import own_queue
from engrain.worker.projects import disable
from support.daemons import World, configure, until


class Queue(RuleBasedStateMachine):
    """The model: a line counts once if it was whole in the file when engrain looked."""

    def __init__(self, world, number):
        super().__init__()
        self.world, self.project = world, world.enable(f"project{number}")
        self.path = own_queue.queue_path(self.project.path)
        self.numbers, self.daemon, self.running = count(), ExitStack(), False
        self.expected, self.unread, self.torn = Counter(), [], None

    def line(self, text):
        return json.dumps({"text": text}) + "\n"

    def write(self, data):
        with self.path.open("a") as file:
            file.write(data)

    def stored(self):
        with self.world.db.read() as connection:
            return Counter(o.text for o in observations.in_stages(connection, self.project.id, LIVE))

    def settle(self):
        """A running daemon reads by itself, and the model waits for it."""
        if self.running:
            self.expected.update(self.unread)
            self.unread = []
            until(lambda: self.stored().total() >= self.expected.total())
            assert self.stored() == self.expected

    def whole_lines(self):
        return self.path.read_text().split("\n")[:-1] if self.path.exists() else []

    @precondition(lambda self: not self.torn)
    @rule(entries=st.integers(1, 3), copies=st.integers(1, 2))
    def append(self, entries, copies):
        texts = [f"lesson {next(self.numbers)}" for _ in range(entries)] * copies
        self.write("".join(map(self.line, texts)))
        self.unread += texts
        self.settle()

    @precondition(lambda self: not self.torn)
    @rule(at=st.integers(1, 15))
    def tear(self, at):
        text = f"lesson {next(self.numbers)}"
        self.write(self.line(text)[:at])
        self.torn = (text, self.line(text)[at:])

    @precondition(lambda self: self.torn)
    @rule()
    def finish_the_line(self):
        (text, rest), self.torn = self.torn, None
        self.write(rest)
        self.unread.append(text)
        self.settle()

    @rule(drop=st.integers(0, 4), reverse=st.booleans(), by_rename=st.booleans())
    def truncate_or_replace(self, drop, reverse, by_rename):
        kept = self.whole_lines()[drop:][:: -1 if reverse else 1]
        target = self.path.with_suffix(".tmp") if by_rename or self.running else self.path
        target.write_text("".join(f"{line}\n" for line in kept))
        target.replace(self.path)
        self.unread = list(
            (Counter(self.unread) & Counter(json.loads(line)["text"] for line in kept)).elements()
        )
        self.torn = None

    @rule()
    def delete(self):
        self.path.unlink(missing_ok=True)
        self.unread, self.torn = [], None

    @precondition(lambda self: not self.running)
    @rule(rotate=st.booleans())
    def read_by_hand(self, rotate):
        usual, own_queue.ROTATE_AT_BYTES = own_queue.ROTATE_AT_BYTES, 1 if rotate else 1 << 20
        try:
            jobs.collect(self.world.db, self.project, Settings())
        finally:
            own_queue.ROTATE_AT_BYTES = usual
        self.expected.update(self.unread)
        self.unread = []
        assert self.stored() == self.expected

    @rule(start=st.booleans())
    def restart_or_stop_the_daemon(self, start):
        self.daemon.close()
        self.running = start
        if start:
            self.daemon.enter_context(self.world.daemon_thread())
            self.settle()

    def teardown(self):
        self.daemon.close()
        self.running = False
        self.read_by_hand(rotate=False)
        disable(self.world.db, self.project)


def test_nothing_is_lost_and_nothing_doubled(tmp_path):
    configure("[consolidate]\nthreshold = 100000\n")
    world, numbers = World(tmp_path), count()
    run_state_machine_as_test(
        lambda: Queue(world, next(numbers)), settings=settings(max_examples=30, stateful_step_count=25)
    )
