"""Data types and small utilities that every other layer builds on."""
