"""The library's pages in `docs/learnings/`, in PWRL's format."""
