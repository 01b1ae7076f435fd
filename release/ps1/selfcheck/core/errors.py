"""The one error that reaches a person."""


class FairmarkError(Exception):
    """The job cannot be done. The message names the cause and what to do, and is shown as it is."""
