"""Asking a model that the user already has: providers, the day's budget, the cache, and vetting."""
