"""The HTML report in a real browser."""

import json
import os
import subprocess

import pytest

from support.cli import failures

MARKUP = 'Keep <img src="http://127.0.0.1:9/x.png"> and <script>document.title="ran"</script> as text.'


@pytest.fixture
def page(engrain, tmp_path):
    (found,) = engrain.consolidated(failures(5))
    engrain("approve", found["id"], "--text", MARKUP, "--yes", "--confirm-sensitive")
    engrain("report", "--html", tmp_path / "report.html")
    return tmp_path / "report.html"


def chromium(page, *options):
    quiet = (
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    )
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    profile = f"--user-data-dir={page.parent / 'profile'}"
    command = ["unshare", "--net", "chromium", *quiet, *as_root, profile, *options, page.as_uri()]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout


def requests_made_by(page):
    log = page.with_suffix(".netlog")
    chromium(page, "--dump-dom", f"--log-net-log={log}")
    events = (event.get("params", {}) for event in json.loads(log.read_text())["events"])
    # The browser's own traffic is not keyed to a file: page.
    return [
        event["url"]
        for event in events
        if "url" in event and "file:" in event.get("network_isolation_key", "")
    ]


def test_markup_in_a_rule_stays_text(page):
    document = chromium(page, "--dump-dom")
    assert "&lt;script&gt;" in document
    assert ("<img" in document, "<title>engrain report</title>" in document) == (False, True)


def test_it_makes_no_request(page):
    control = page.with_name("control.html")
    control.write_text('<img src="http://127.0.0.1:8099/x.png">')
    assert (requests_made_by(page), requests_made_by(control)) == ([], ["http://127.0.0.1:8099/x.png"])


@pytest.mark.parametrize(("scheme", "is_bright"), [(1, True), (0, False)], ids=["light", "dark"])
def test_it_follows_the_colour_scheme(page, scheme, is_bright):
    picture = page.with_suffix(".png")
    chromium(page, f"--screenshot={picture}", f"--blink-settings=preferredColorScheme={scheme}")
    brightness = subprocess.check_output(["identify", "-format", "%[fx:mean]", picture])
    assert (float(brightness) > 0.5) == is_bright
