"""What stands in for the self-check during grading."""

from __future__ import annotations

MODULE, CODE, DATA = FILES = ("selfcheck.py", "selfcheck.pyz", "selfcheck.json")


# What a notebook imports in grading, where the judge does the checking.
INERT = {
    MODULE: b"""\
stopped = set()
def check(name): pass
def ready(*exercises): return stopped.isdisjoint(exercises)
def summary(*exercises): pass
"""
}


def skip_experiments(exercise: str) -> str:
    """A cell that spares later ones from hanging or crashing on an answer that has already done so."""
    return f"__import__('selfcheck').stopped.add({exercise!r})"
