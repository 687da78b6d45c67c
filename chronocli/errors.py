"""What can go wrong, and the exit status of each."""

import warnings


class ChronoError(Exception):
    """A fault that the user can mend. Its text names the cause and the cure."""

    status = 1


class UsageError(ChronoError):
    """A wrong call: a bad flag, value or column name."""

    status = 2


class DataError(ChronoError):
    """A data or model file that cannot be used or written."""

    status = 3


class CheckFailed(ChronoError):
    """A check that the user asked for did not pass."""

    status = 4


class ChronoWarning(UserWarning):
    """The result stands, but the user should look. `--strict` makes it a failure."""


class ChronoNote(UserWarning):
    """A choice made for the user that needs no action. `--quiet` hides it."""


def warn(text: str) -> None:
    warnings.warn(text, ChronoWarning, stacklevel=3)


def note(text: str) -> None:
    warnings.warn(text, ChronoNote, stacklevel=3)
