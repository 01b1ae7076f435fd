"""Otter's seeding: students draw freely, and in grading each cell starts from a known seed."""

from __future__ import annotations

import re
from typing import Any

from fairmark.otter.master import section

_SEED_LINE = re.compile(r"^(.*?)[ \t]*# SEED[ \t]*$(\n?)", re.MULTILINE)
_GENERATORS = """\
    import random

    import numpy

    random.seed({0!r})
    numpy.random.seed({0!r})"""
_CELL = """\
### READ ONLY --id seed
def seed_each_cell(*_):
{0}


if __import__("os").environ.get("NBGRADER_EXECUTION"):  # only in grading
    get_ipython().events.register("pre_run_cell", seed_each_cell)"""


def seeding_cell(settings: dict[str, Any]) -> str:
    """Empty if the master asks for no seed."""
    variable = section(settings, "seed")
    if variable.get("variable"):
        return _CELL.format(f"    globals()[{variable['variable']!r}] = {variable.get('autograder_value')!r}")
    seed = section(settings, "generate").get("seed")
    return "" if seed is None else _CELL.format(_GENERATORS.format(seed))


def as_students_get(source: str, settings: dict[str, Any]) -> str:
    """With no seed in the settings, a `# SEED` line is all that could make a test pass, so it stays."""
    source = _SEED_LINE.sub("" if seeding_cell(settings) else r"\1\2", source)
    variable = section(settings, "seed")
    if not variable.get("variable"):
        return source
    setting = re.compile(rf"^([ \t]*{re.escape(str(variable['variable']))} *= *).*", re.MULTILINE)
    return setting.sub(lambda found: f"{found[1]}{variable.get('student_value')!r}", source)
