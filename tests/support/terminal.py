"""A real terminal: keystrokes in, the screen out."""

import os
import signal
import sys

import pexpect
import pyte


class Terminal:
    def __init__(self, *arguments, columns=80, rows=200, **environment):
        self._screen = pyte.Screen(columns, rows)
        self._stream = pyte.Stream(self._screen)
        command = ["-m", "engrain.cli", *map(str, arguments)]
        environment = {**os.environ, "TERM": "xterm-256color", **environment}
        self._child = pexpect.spawn(
            sys.executable,
            command,
            env=environment,
            dimensions=(rows, columns),
            encoding="utf-8",
            timeout=60,
            # Tests that run in the background would pass on that Ctrl-C is ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self._child.delaybeforesend = None
        self._child.logfile_read = self
        self.raw = ""

    def write(self, data):
        self.raw += data
        self._stream.feed(data)

    def flush(self):
        pass

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self._screen.display).rstrip()

    def see(self, text):
        """Wait for `text` in what is printed from here on."""
        if self._child.expect_exact([text, pexpect.EOF, pexpect.TIMEOUT]):
            raise AssertionError(f"{text!r} did not appear:\n{self.text}")
        return self

    def press(self, keys, after="quit"):
        """Type once the prompt that holds `after` is up."""
        self.see(after)._child.send(keys)
        return self

    def finish(self):
        self._child.expect(pexpect.EOF)
        self._child.close()
        assert "Traceback" not in self.raw, self.text
        return self._child.exitstatus
