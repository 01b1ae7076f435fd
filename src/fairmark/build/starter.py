"""The small course that `fairmark init` writes."""

from __future__ import annotations

import shutil
from pathlib import Path

import nbformat

from fairmark.basics.errors import FairmarkError
from fairmark.build.compile import compile_assignment
from fairmark.course.folder import Course
from fairmark.notebook.compiled import answered, solutions, with_id

ASSIGNMENT = "ps1"
_TEMPLATE = Path(__file__).parents[1] / "starter"
_IGNORED = "submitted/ submitted_earlier/ autograded/ feedback/ reports/ gradebook.db __pycache__/"
# By assignment, the wrong answers of the second synthetic student.
_SLIPS = {
    "ps1": {
        "tidy": 'def tidy(table):\n    return table.dropna(subset="rides")\n\n\ndays = tidy(raw)',
        "model": 'model = np.polynomial.Polynomial.fit(days["temperature"], days["rides"], deg=1)',
    },
    "ps2": {
        "mean": "def mean(x):\n    return np.sum(x) / (len(x) - 1)",
        "outlier": 'outlier = "a"',
    },
    "ps3": {"busiest": "busiest = 498.0", "racks": "racks = 2000 // places"},
}


def write_starter(folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and all(p.name.startswith(".") for p in folder.iterdir())):
        raise FairmarkError(f"{folder} is not an empty folder. Give `fairmark init` a new one.")
    for path in _TEMPLATE.rglob("*"):
        if path.is_file() and "__pycache__" not in path.parts:
            copy = folder / path.relative_to(_TEMPLATE)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
    with (folder / ".gitignore").open("a") as ignore:
        ignore.write("\n" + "\n".join(_IGNORED.split()) + "\n")
    course = Course.open(folder)
    for assignment, slips in _SLIPS.items():
        (compiled,) = compile_assignment(course, assignment)
        right = solutions(compiled.authored)
        for student, answers in {"synthetic-right": right, "synthetic-slips": right | slips}.items():
            submitted = course.submitted(student, assignment)
            submitted.mkdir(parents=True)
            notebook = with_id(answered(compiled.release, answers), compiled.blueprint.variants, student)
            nbformat.write(notebook, submitted / f"{compiled.blueprint.name}.ipynb")
