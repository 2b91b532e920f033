"""`python -m engrain.daemon`: what `engrain daemon` becomes."""

import sys

from engrain.core.errors import EngrainError, explain
from engrain.core.scrub import safe
from engrain.daemon.main import run

try:
    run()
except (EngrainError, OSError) as error:
    sys.exit(f"engrain: {safe(explain(error))}")
