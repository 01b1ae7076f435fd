"""For each exercise, and for mutants of its solution, the verdict is that of one plain Python process."""

import ast
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from fairmark.judge.audit.mutants import mutated_cells
from tests.grading.judged import (
    test_as_in_jupyter,
    test_exercises,
    test_figures,
    test_files,
    test_globals,
    test_introspection,
)
from tests.grading.judged.courses import grade_class
from tests.grading.judged.exercises import released

pytestmark = pytest.mark.thorough
pytestmark = pytest.mark.thorough
TABLES = [test_as_in_jupyter, test_exercises, test_figures, test_files, test_globals, test_introspection]
# These build on the exercise above them, and so may be forgiven.
DEPENDENT = {"uses-any-order", "after-view"}
MUTANTS = int(os.environ.get("FAIRMARK_MUTANTS", 3))  # of each solution


def answers_to(name, exercise):
    lines = set(range(1, exercise.solution.count("\n") + 2))
    mutants = [ast.unparse(tree) for _, tree in mutated_cells(exercise.solution, lines)]
    chosen = random.Random(name).sample(mutants, min(MUTANTS, len(mutants)))
    return [answer for answer in (exercise.wrong, exercise.also_right, *chosen) if answer]


def _if_refused(cell):
    return cell["undecided"]["refused"] if "undecided" in cell else cell["score"]


def plain_verdicts(folder, given, exercises, answers):
    """For each answer: True, False, or None if it does not end."""
    told = {
        name: {**vars(each), "answers": [each.solution, *answers[name]]} for name, each in exercises.items()
    }
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("plain_python.py")],
        input=json.dumps({"given": f"import numpy as np\n{given}", "exercises": told}),
        cwd=folder,
        env={**os.environ, "MPLBACKEND": "agg", "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout)


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.__name__.split("test_")[-1])
def test_the_judged_verdict_is_the_plain_one(tmp_path, table):
    chosen = {name: each for name, each in table.EXERCISES.items() if not (each.options or name in DEPENDENT)}
    answers = {name: answers_to(name, each) for name, each in chosen.items()}
    verdicts = plain_verdicts(tmp_path, table.GIVEN, chosen, answers)

    # Student n has the nth answer to each exercise.
    students, expected = {}, {}
    for name in chosen:
        for number, (answer, passes) in enumerate(zip(answers[name], verdicts[name], strict=True)):
            if passes is not None:
                students.setdefault(f"s{number}", {})[name] = answer
                expected[f"s{number}", name, answer] = float(passes)
    room = released(tmp_path / "course", table.GIVEN, chosen)
    grade_class(room, students)

    cells = {student: room.cells(student) for student in students}
    # Plain Python has only two verdicts, and fails an answer that waits for its form.
    judged = {(who, name, answer): _if_refused(cells[who][f"{name}-test"]) for who, name, answer in expected}
    assert not [(case, score) for case, score in judged.items() if score != expected[case]]
    assert set(expected.values()) == {0, 1}
