"""Whether a rule is new, repeats one that stands, or contradicts one."""
