"""`python -m engrain.daemon`: what the daemon becomes when it restarts itself."""

import sys

from engrain.core.errors import EngrainError, explain
from engrain.daemon.main import run

try:
    run()
except (EngrainError, OSError) as error:
    sys.exit(explain(error))
