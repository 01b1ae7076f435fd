"""The errors that reach a person."""


class FairmarkError(Exception):
    """The job cannot be done. The message names the cause and what to do, and is shown as it is."""


class NotScored(Exception):
    """One submission cannot be scored, and the rest can. The student may read the message."""


class Unreadable(Exception):
    """The message is the cause, in words for the student."""
