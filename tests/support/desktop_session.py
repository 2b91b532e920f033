"""A throwaway user's desktop, for system tests: systemd --user, a session bus, Xvfb and dunst. Needs root."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
PROGRAMS = ("systemctl", "dbus-daemon", "nsenter", "Xvfb", "dunst", "xterm", "xdotool", "import", "pgrep")
UID = 54321
_OUTSIDE = dict(os.environ)  # For the installer alone, which needs its index and certificates.


def install_wheel(top, venv, checkout=CHECKOUT):
    """Build the checkout's wheel and install it where another user can run it, over any earlier one."""
    unwanted = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "tests", "__pycache__")
    shutil.copytree(checkout, top / "source", ignore=unwanted)
    _uv("build", "-q", "--wheel", "-o", top / "dist", top / "source")
    _uv("venv", "-q", "--allow-existing", "--python", "/usr/bin/python3", venv)
    options = ["--compile-bytecode", "--link-mode", "copy", "--python", venv]
    _uv("pip", "install", "-q", *options, *(top / "dist").glob("*.whl"))


def _uv(*arguments):
    subprocess.run([CHECKOUT / ".tools/bin/uv", *arguments], env=_OUTSIDE, check=True)


class Session:
    def __init__(self, pid, home, venv):
        self.pid, self.home, self.venv = pid, home, venv
        self.environment = {
            "HOME": home,
            "PATH": "/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "XDG_RUNTIME_DIR": f"/run/user/{UID}",
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path=/run/user/{UID}/bus",
            "ENGRAIN_HOME": home / "my $state 100%",
        }

    def run(self, *command, code=0, stdin=""):
        """Run a command as the user. It must exit with `code` (None for any)."""
        enter = ["nsenter", "-t", self.pid, "-m", "-p", "-n", "-i", "-S", str(UID), "-G", str(UID)]
        variables = [f"{name}={value}" for name, value in self.environment.items()]
        full = [*enter, "env", "-i", "-C", self.home, *variables, *map(str, command)]
        done = subprocess.run(full, input=stdin, capture_output=True, text=True, timeout=120)
        assert code in (None, done.returncode), f"{command} exited {done.returncode}: {done.stderr}"
        return done.stdout

    def engrain(self, *arguments, code=0):
        return self.run(self.venv / "bin/engrain", *arguments, code=code)

    def status(self):
        return json.loads(self.engrain("status", "--json", code=None))

    def append(self, path, text):
        self.run("sh", "-c", 'mkdir -p "${1%/*}" && cat >> "$1"', "sh", path, stdin=text)

    def until(self, condition, seconds=90):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, f"it never happened:\n{self._evidence()}"
            time.sleep(0.2)
        return value

    def start_display(self):
        """The service, if it is running, does not learn DISPLAY: as when it starts before the desktop."""
        number = self.home / "display"
        screen = ["-screen", "0", "1280x900x24"]
        self._start_unit("xvfb", number, "Xvfb", "-displayfd", "1", "-noreset", *screen)
        self.environment["DISPLAY"] = f":{self.until(lambda: number.read_text().strip())}"
        self.run("systemctl", "--user", "import-environment", "DISPLAY")

    def start_dunst(self):
        name = ["-p", "Type=dbus", "-p", "BusName=org.freedesktop.Notifications"]
        self._start_unit("notifications", self.home / "dunst.log", *name, "dunst", "-print")

    def notifications(self):
        """What dunst has printed about each notification that it was sent."""
        return (self.home / "dunst.log").read_text().split("{\n\tappname")[1:]

    def displayed(self):
        return int(self.run("dunstctl", "count", "displayed"))

    def screenshot(self, name):
        """Kept in the folder that ENGRAIN_TEST_PICTURES named, if it named one."""
        self.run("import", "-window", "root", "-trim", f"{name}.png")
        if _PICTURES:
            shutil.copy(self.home / f"{name}.png", _PICTURES)

    def _evidence(self):
        return self.engrain("service", "logs") + self.run("cat", "screen", code=None)

    def _start_unit(self, name, output, *command):
        unit = ["--collect", "--unit", name, "-p", f"StandardOutput=append:{output}"]
        self.run("touch", output)
        self.run("systemd-run", "--user", *unit, *command)


_PICTURES = os.environ.get("ENGRAIN_TEST_PICTURES")


@contextmanager
def user_session(home, venv):
    missing = [program for program in PROGRAMS if not shutil.which(program)]
    assert os.geteuid() == 0, "the system tests need root"
    assert not missing, f"install {missing}"
    command = ["bash", CHECKOUT / "tests/system/user_session.sh", str(UID), home]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        pid = holder.stdout.readline().strip()
        assert pid, "systemd --user did not start"
        session = Session(pid, home, venv)
        # Otherwise the bus would start dunst on demand, and there could be no desktop without it.
        session.run("systemctl", "--user", "mask", "dunst.service")
        yield session
