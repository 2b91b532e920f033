"""The parts of `draft`: reading sentences and fixes, and wording a rule from them."""
