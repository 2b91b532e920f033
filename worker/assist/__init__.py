"""Optional help from a model that the user already has."""
