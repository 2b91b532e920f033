"""Files that were packed with Zstandard, as Codex does to sessions after a week."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from engrain.core.errors import EngrainError

COMPRESSED = ".zst"


@contextmanager
def decompressed(file: BinaryIO, path: Path | str) -> Iterator[BinaryIO]:
    """Unpacked as it is read, so its size does not matter."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        with zstd.ZstdFile(file) as plain:
            yield cast(BinaryIO, plain)
    except (zstd.ZstdError, EOFError):
        raise EngrainError(f"{path} is damaged or cut short.", "Restore it, or delete it.") from None
