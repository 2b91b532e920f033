"""Which observations teach one lesson, as far as that shows without a model."""
