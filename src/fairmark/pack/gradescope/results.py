"""A graded submission in the form of Gradescope's results.json."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from fairmark.checks.results import CellResult, Undecided
from fairmark.checks.values.forms import Form
from fairmark.course.results import Result
from fairmark.gradebook.decisions import automatic_score
from fairmark.grading.public import PublicCheck
from fairmark.pack.gradescope.contents import Contents
from fairmark.pack.gradescope.public import after_hidden

Json = dict[str, Any]

NOT_A_MARK = "This submission has no score yet, and that is not a zero. Please tell your instructor."
_FORM_DECIDED = "This is the score that your instructor has set for that form."
_FORM_UNDECIDED = "It has its marks for now. Your instructor may take some off, if the form was asked for."
_FORM_WITHHELD = "It has no marks for that yet. Give only what was asked for, or ask your instructor."
# The default for the top-level output is HTML, and it quotes the names of students' files.
_PLAIN = {"output_format": "text", "test_output_format": "text", "stdout_visibility": "hidden"}


def no_score(cause: str) -> Json:
    """Gradescope requires a score. So it takes this for a failure of the autograder, as it should."""
    return {**_PLAIN, "output": f"{cause}\n{NOT_A_MARK}", "extra_data": {"status": "fault"}}


def results_json(contents: Contents, result: Result, shown: list[str], public: list[PublicCheck]) -> Json:
    """`shown` are the lines to show at once. The result's other notes wait for publication."""
    hidden = after_hidden(contents.bundle)
    tests: list[Json] = [
        {
            "name": f"{contents.title(each.notebook, each.cell)} (public checks)",
            "status": "passed" if each.passed else "failed",
            "output": each.message,
            "visibility": "visible",
        }
        for each in public
        if (each.notebook, each.cell) not in contents.dropped
    ]
    scores = []
    for (notebook, name), points in contents.points(automatic=True).items():
        readable = notebook in result.notebooks
        cell = result.notebooks[notebook][name] if readable else CellResult(0.0, points, message="Not read.")
        cell = _decided(notebook, name, cell, contents)
        scores.append(cell.score)
        tests.append(
            {
                "name": contents.title(notebook, name),
                **({} if cell.score is None else {"score": cell.score}),
                "max_score": cell.max_score,
                "output": cell.message,
                "tags": cell.mistakes,
                "visibility": "after_published" if readable and (notebook, name) in hidden else "visible",
            }
        )
    if later := [note for note in result.notes if note not in shown]:
        tests.append({"name": "Notes", "output": "\n".join(later), "visibility": "after_published"})

    lines = list(shown)
    if result.status == "unreadable":
        lines.append("Put that right, and hand in again.")
    elif hidden:
        lines.append("The public checks are not your mark. Hidden checks show once the marks are published.")
    if by_hand := [contents.title(*cell) for cell in contents.points(automatic=False)]:
        lines.append(f"Marked by a person, and not here: {', '.join(by_hand)}.")
    results = {**_PLAIN, "tests": tests, "extra_data": {"status": result.status}}
    if not all(variant.is_own for variant in result.variants.values()):
        return results | no_score("\n".join([*lines, "Type your own id, and hand in again."]))
    if None in scores:
        return results | no_score("\n".join([*lines, "One of the checks could not give a score."]))
    return results | {"score": round(sum(filter(None, scores)), 6), "output": "\n".join(lines)}


def _offers_several(undecided: Undecided) -> bool:
    forms = {Form(name.partition("@")[0]) for name in undecided.forms}
    return not forms.isdisjoint({Form.SPARE_VALUES, Form.MOSTLY_SPARE})


def _decided(notebook: str, name: str, cell: CellResult, contents: Contents) -> CellResult:
    """Nobody can be asked here. So an undecided form gets its marks, and a tag by which staff can find it.

    But not one that offers several answers, or guessing would pay.
    """
    if not cell.undecided:
        return cell
    score = automatic_score(notebook, name, cell, contents.decisions)
    if score is not None:
        return replace(cell, score=score, message=f"{cell.message}\n{_FORM_DECIDED}")
    score, said = cell.undecided.accepted, _FORM_UNDECIDED
    if _offers_several(cell.undecided):
        score, said = cell.undecided.refused, _FORM_WITHHELD
    return replace(
        cell,
        score=score,
        message=f"{cell.message}\n{said}",
        mistakes=[*cell.mistakes, f"another-form:{cell.undecided.name}"],
    )
