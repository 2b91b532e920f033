"""The errors that a person is meant to read."""


class EngrainError(Exception):
    """Something failed or was refused. `cause` says what; `fix` says what to do about it."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(f"{cause} {fix}".strip())
        self.cause = cause
        self.fix = fix


class BusyError(EngrainError):
    """Another process holds what we need; trying again later should work."""


class ChangedError(EngrainError):
    """A file or a candidate is no longer what the person was shown."""


class DeclinedError(EngrainError):
    """The person was asked, and said no."""


class DamagedError(EngrainError):
    """The database file is corrupt."""


def unreadable(path: object, line: int, cause: str) -> EngrainError:
    """For another program's file that does not parse."""
    return EngrainError(f"{path}, line {line}: {cause}.", "Correct the file; it is left as it is until then.")


def explain(error: BaseException) -> str:
    """One line for any failure, with the path where the system names one."""
    if isinstance(error, EngrainError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return f"{type(error).__name__}: {error}"
