"""The errors that the engine raises."""


class PrecedentError(Exception):
    """Something could not be done. The message names the cause and is fit to show a user."""


class TooLargeError(PrecedentError):
    """Input over a stated limit."""


class ConflictError(PrecedentError):
    """Someone else changed it first. Nothing was written."""


class StoreError(PrecedentError):
    """The database failed: a full disk, a lost connection, a damaged file. Nothing was written."""
