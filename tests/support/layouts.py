"""Laying out instruction files at test time, so that no contributor's agent loads them."""

from pathlib import Path


def lay_out(root, files):
    """By name, or `~/name`: a text, which goes before what the file holds, or `->target` for a link."""
    for name, text in files.items():
        path = root / Path(name).expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        if text.startswith("->"):
            path.symlink_to(text[2:])
        else:
            path.write_text(text + (path.read_text() if path.exists() else ""))
