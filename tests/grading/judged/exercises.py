"""A notebook made of small exercises, graded for one student who is right and one who is wrong."""

import re
import shutil
from dataclasses import dataclass, field

import nbformat

from tests.grading.judged.courses import SETUP, course, grade_class, judged, run_cells, solved


@dataclass
class Exercise:
    solution: str
    test: str
    wrong: str = ""
    told: str = ""  # part of the wrong answer's message
    also_right: str = ""
    options: str = ""
    given: str = ""  # a read-only cell above the answer
    given_below: str = ""  # a read-only cell between the answer and its test
    never_told: list[str] = field(default_factory=list)


def released(root, given, exercises, public=False):
    sources = [SETUP + given]
    for name, each in exercises.items():
        above, below = ([f"### READ ONLY\n{code}"] if code else [] for code in (each.given, each.given_below))
        test = judged(f"{name}-test", 1, *((each.test, "") if public else ("", each.test)), each.options)
        sources += [*above, solved(name, each.solution), *below, test]
    room = course(root, sources)
    room.run("release", "hw", "--skip-audit")
    return room


def answers(exercises):
    right = {name: each.also_right or each.solution for name, each in exercises.items()}
    wrong = {name: each.wrong for name, each in exercises.items() if each.wrong}
    return {"right": right, "wrong": right | wrong}


def graded(root, given, exercises):
    room = released(root, given, exercises)
    grade_class(room, answers(exercises))
    return room


def require_told(room, name, exercise):
    cell = room.cells("wrong")[f"{name}-test"]
    assert cell["score"] == (None if "another form" in exercise.told else 0)
    assert exercise.told, "say what the wrong answer should be told"
    assert exercise.told in cell["message"], cell["message"]
    assert not [words for words in exercise.never_told if words in cell["message"]]


def failed_at_home(root, given, exercises):
    """The exercises that fail in each student's own notebook, if every test is public.

    None may fail in the instructor's.
    """
    room, failed = released(root, given, exercises, public=True), {}
    folder = shutil.copytree(room.source.parent, root / "instructor")
    shown = run_cells(folder, [cell.source for cell in nbformat.read(room.source, 4).cells], as_student=False)
    assert [text for text in shown if text.startswith("FAILED")] == []
    for student, cells in answers(exercises).items():
        folder = shutil.copytree(room.release.parent, root / student)
        shown = run_cells(folder, [cell.source for cell in room.filled(cells).cells])
        said = dict(re.findall(r"([\w-]+)-test: (passed|not|cannot|right values|its cell)", "".join(shown)))
        assert list(said) == list(exercises), "a check ended in a traceback"
        failed[student] = [name for name in exercises if said[name] != "passed"]
    return failed
