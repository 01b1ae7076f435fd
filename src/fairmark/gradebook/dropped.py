"""c.Fairmark.dropped: questions that count for no one.

Nothing is stored or deleted for it. The cells are left out whenever marks are added up, so taking the line
out of the settings brings every mark and comment back.
"""

from __future__ import annotations

import difflib
from collections.abc import Collection

from fairmark.basics.errors import FairmarkError
from fairmark.course.folder import CONFIG_FILE, Course
from fairmark.notebook.blueprint import Blueprint

Cells = set[tuple[str, str]]  # each a notebook and a grade id


def dropped_cells(course: Course, assignment: str, blueprints: list[Blueprint]) -> Cells:
    """An entry is a grade id, or `notebook/id`. An answer's id stands for the tests that score it."""
    setting = course.settings.dropped
    if setting and (unknown := [str(name) for name in setting if name not in course.assignments()]):
        raise _misspelt("c.Fairmark.dropped", unknown[0], "an assignment", course.assignments())
    wanted = setting.get(assignment) or []
    known: dict[str, Cells] = {}
    for blueprint in blueprints:
        for name in blueprint.points:
            answer = blueprint.answer_for(name)
            for id in {name, answer.name if answer and answer.points is None else name}:
                for entry in (id, f"{blueprint.name}/{id}"):
                    known.setdefault(entry, set()).add((blueprint.name, name))
    dropped: Cells = set()
    where = f"c.Fairmark.dropped[{assignment!r}]"
    for entry in map(str, wanted if isinstance(wanted, list | tuple | set) else [wanted]):
        if entry not in known:
            raise _misspelt(where, entry, f"a graded cell of {assignment}", known)
        if len(notebooks := sorted({notebook for notebook, _ in known[entry]})) > 1:
            raise FairmarkError(
                f"{where} names {entry!r}, which is in {' and '.join(notebooks)}. "
                f"Say which, as in '{notebooks[0]}/{entry}'."
            )
        dropped |= known[entry]
    return dropped


def _misspelt(setting: str, name: str, what: str, known: Collection[str]) -> FairmarkError:
    close = difflib.get_close_matches(name, known, n=1, cutoff=0)
    advice = f"The nearest is {close[0]!r}. " if close else ""
    return FairmarkError(f"{setting} names {name!r}, which is not {what}. {advice}Correct {CONFIG_FILE}.")
