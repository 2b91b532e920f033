"""The screens of `extract` and `refresh`."""
