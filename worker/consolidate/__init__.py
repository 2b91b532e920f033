"""From observations to candidates: group, score, draft and compare."""
