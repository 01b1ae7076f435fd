"""What stands in for the self-check during grading."""

from __future__ import annotations

MODULE = "selfcheck.py"
CODE = "selfcheck.pyz"
DATA = "selfcheck.json"
FILES = (MODULE, CODE, DATA)


# What a notebook imports in grading, where the judge does the checking.
INERT = {
    MODULE: b"""\
from fairmark.checks.cells.tools import grader_file, plotted, printed, rerun, same_as_solution
from fairmark.checks.variants import variant
from fairmark.checks.observe.running_shell import running_shell
getattr(running_shell(), "user_ns", {}).setdefault("variant", variant)
locked = set()
def check(name): pass
def ready(*exercises): return locked.isdisjoint(exercises)
def summary(*exercises): pass
"""
}


def skip_experiments(exercise: str) -> str:
    """A cell that locks the experiments which need an answer, as the student's own self-check did."""
    return f"__import__('selfcheck').locked.add({exercise!r})"
