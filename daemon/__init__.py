"""The background service: watches, timers, notifications and installation."""
