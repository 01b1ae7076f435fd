"""A comparison's outcome in words, or "" if the two agree."""

from fairmark.checks.values.compare import difference
from fairmark.checks.values.wording import secret_sentence, sentence


def told(got, expected, tolerance, secret=False):
    fault = difference(got, expected, tolerance)
    if fault is None:
        return ""
    return secret_sentence(fault) if secret else sentence(fault)
