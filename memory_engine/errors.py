"""The one error that the engine raises for input it cannot use."""


class PrecedentError(Exception):
    """Bad input or an unusable store. The message names the cause and is fit to show a user."""


class TooLargeError(PrecedentError):
    """Input over a stated limit."""
