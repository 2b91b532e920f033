"""Observations from the transcripts that coding agents keep."""
