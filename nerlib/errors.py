"""The one error that bad input raises."""


class NerlibError(ValueError):
    """Input that cannot be used. The message is one line that names the file, the place and the remedy."""
