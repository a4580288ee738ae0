"""The one exception that stands for a user's mistake rather than a bug."""


class GlassError(Exception):
    """Bad input or a bad set-up. The message is one line that names the cause."""
