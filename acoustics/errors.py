"""The errors that Seaduct raises on purpose."""


class InputError(ValueError):
    """Input that can't be right. The message is one line that names the cause."""


class UnsupportedError(InputError):
    """A valid request that no method here can answer accurately, or that is past a limit."""
