"""The systemd user unit template."""
