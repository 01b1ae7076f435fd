import copy
import json
import random
from contextlib import suppress

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from nbgrader.nbgraderformat import MetadataValidator

from fairmark.course.folder import Course
from fairmark.gradebook.marks import load_marks
from fairmark.grading.restore.rebuild import restore
from fairmark.notebook.blueprint import grade_id
from fairmark.notebook.notebook_file import parse_notebook
from tests.classroom import FULL, RIGHT, Classroom, cell, position
from tests.grading import damages
from tests.grading.judged.courses import course, judged, solved

WRONG_ROOT = "def root(x):\n    return x / 2"


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    room = Classroom.classic(tmp_path_factory.mktemp("restore"))
    (room.blueprint,) = load_marks(Course.open(room.root), "hw").blueprints
    room.blank = room.filled({})
    return room


def fresh(room, **changes):
    return damages.labelled(room.filled(**changes))


def restored(room, notebook):
    """The notebook, the tests that then pass, and the repairs."""
    result, repairs = restore(room.blueprint, parse_notebook(json.loads(json.dumps(notebook))))
    assert [name for name in map(grade_id, result.cells) if name].count("root-check") == 1
    names, passed = {"print": lambda *_: None}, set()
    for each in result.cells:
        if each.cell_type == "code" and "skip-execution" not in each.metadata.get("tags", []):
            with suppress(Exception):
                exec(each.source, names)
                passed.add(grade_id(each))
    return result, passed & set(FULL), repairs


def test_an_undamaged_notebook_passes_through(room):
    notebook = room.filled()
    notebook.cells.insert(4, new_code_cell("assert double(1) == 2", id="mine", metadata={"tags": ["t"]}))
    del notebook.cells[0]
    result, passed, repairs = restored(room, notebook)
    assert (passed, repairs) == (set(FULL), [])
    for before, after in zip(notebook.cells, result.cells, strict=True):
        assert (after.id, after.metadata.get("tags")) == (before.id, before.metadata.get("tags"))
        assert after.source.partition("\n### BEGIN HIDDEN")[0] == before.source


@pytest.mark.parametrize(
    ("use", "repairs"),
    [("# import math as m", 0), ("m.pi", 1), ("m.pi" + " + 1" * 600, 1)],
    ids=["comment", "code", "long"],
)
def test_a_plain_cell_is_put_back_only_if_code_uses_it(tmp_path, use, repairs):
    room = course(tmp_path, ["import math as m", solved("a", "a = 1"), judged("t", 1, "assert a == 1")])
    room.run("release", "hw")
    (blueprint,) = load_marks(Course.open(room.root), "hw").blueprints
    notebook = room.filled({"a": f"a = 1\n{use}"})
    notebook.cells = [each for each in notebook.cells if each.source != "import math as m"]
    assert len(restore(blueprint, parse_notebook(json.loads(json.dumps(notebook))))[1]) == repairs


SINGLE = [(name, harm) for name, harms in damages.BY_CELL.items() for harm in harms if "double" not in name]
SINGLE += [("setup", harm) for harm in damages.WHOLE]


@pytest.mark.parametrize(("name", "harm"), SINGLE, ids=lambda value: getattr(value, "__name__", value))
def test_one_damage_is_repaired_without_a_guess(room, name, harm):
    notebook = fresh(room)
    harm(notebook, damages.find(notebook, name))
    result, passed, repairs = restored(room, notebook)
    assert passed == set(FULL)
    assert cell(result, "essay").source == RIGHT["essay"]
    assert not any(repair.guess for repair in repairs)
    harmless = harm in (damages.scratch_cell, damages.crlf, damages.colab)
    assert bool(repairs) != (harmless or (name, harm) == ("essay", damages.to_end)), repairs
    nbformat.validate(result)
    MetadataValidator().validate_nb(result)


def damaged(room, seed, **changes):
    rng = random.Random(seed)
    notebook = fresh(room, **changes)
    for _ in range(rng.randint(2, 7)):
        name = rng.choice(list(damages.BY_CELL))
        harm = rng.choice(damages.WHOLE if rng.random() < 0.2 else damages.BY_CELL[name])
        if (at := damages.find(notebook, name)) is not None:
            harm(notebook, at)
    return notebook


def test_random_damage_never_costs_silently_and_never_pays(room):
    flagged = 0
    for seed in range(400):
        result, passed, repairs = restored(room, damaged(room, seed))
        guessed = any(repair.guess for repair in repairs)
        assert guessed or (passed == set(FULL) and RIGHT["essay"] in cell(result, "essay").source), seed
        flagged += guessed
        assert "root-check" not in restored(room, damaged(room, seed, root=WRONG_ROOT))[1], seed
    assert flagged < 60  # flagging everything would pass too


def test_a_batch_of_random_damage_ends_with_marks_or_flags(room):
    for seed in range(1000, 1030):
        room.hand_in(f"s{seed}", damaged(room, seed))
    room.grade()
    flagged = {seed for seed in range(1000, 1030) if room.result(f"s{seed}")["status"] == "needs_review"}
    guessed = {
        seed for seed in range(1000, 1030) if any(r.guess for r in restored(room, damaged(room, seed))[2])
    }
    assert flagged == guessed
    assert 0 < len(flagged) <= 6
    assert all(room.scores(f"s{seed}") == FULL for seed in set(range(1000, 1030)) - flagged)


@pytest.mark.parametrize("strip", [lambda *_: None, damages.lose_metadata, damages.lose_everything])
@pytest.mark.parametrize("offset", [0, 1, 9])
def test_a_stub_never_overrides_an_answer(room, offset, strip):
    notebook = room.filled()
    notebook.cells.insert(position(notebook, "square") + offset, copy.deepcopy(cell(room.blank, "square")))
    strip(notebook, 0)
    _, passed, repairs = restored(room, notebook)
    assert passed == set(FULL)
    assert not any(repair.guess for repair in repairs)


def test_two_different_answers_are_both_kept_and_flagged(room):
    notebook = room.filled(root=WRONG_ROOT)
    notebook.cells.append(cell(room.filled(), "root"))
    result, passed, repairs = restored(room, notebook)
    assert passed == set(FULL)
    assert WRONG_ROOT in [each.source for each in result.cells]
    assert any(repair.guess and "last one counts" in repair.text for repair in repairs)


def test_an_answer_at_the_end_stays_below_its_helper(room):
    notebook = room.filled()
    del notebook.cells[position(notebook, "square")]
    notebook.cells += [
        new_code_cell("times = int.__mul__"),
        new_code_cell("square = lambda x, f=times: f(x, x)"),
    ]
    assert restored(room, notebook)[1] == set(FULL)


def test_an_answer_typed_into_the_test_cell_is_graded(room):
    notebook = room.filled(root=cell(room.blank, "root").source)
    cell(notebook, "root-check").source = f"{RIGHT['root']}\n{cell(notebook, 'root-check').source}"
    assert restored(room, notebook)[1] == set(FULL)


def test_lines_added_to_a_read_only_cell_run_but_changes_do_not(room):
    notebook = room.filled(square="def square(x):\n    return operator.mul(x, x) * ONE")
    cell(notebook, "setup").source = "import math, operator\nSCALE = 3\nONE = 1"
    result, passed, _ = restored(room, notebook)
    assert passed == set(FULL)
    assert [each.source for each in result.cells if each.cell_type == "raw"] == ["SCALE = 3"]


def test_fenced_code_in_a_markdown_answer_is_run(room):
    notebook = room.filled(root=f"My answer:\n```python\n{RIGHT['root']}\n```")
    cell(notebook, "root").cell_type = "markdown"
    assert restored(room, notebook)[1] == set(FULL)


def test_an_essay_beside_its_stub_reaches_the_marker(room):
    notebook = room.filled(essay="YOUR ANSWER HERE")
    notebook.cells.insert(position(notebook, "essay") + 1, new_markdown_cell(RIGHT["essay"]))
    result, _, repairs = restored(room, notebook)
    assert cell(result, "essay").source == RIGHT["essay"]
    assert any(repair.guess for repair in repairs)


def test_cells_of_the_wrong_shape_do_not_stop_it(room):
    rng = random.Random(0)
    junk = [None, 5, "x", [], [5], {}, {"grade_id": []}, {"nbgrader": 3}, {"tags": [1, "a,b"]}, "\ud800"]
    for _ in range(100):
        notebook = json.loads(json.dumps(room.filled()))
        for _ in range(5):
            target = rng.choice(notebook["cells"])
            marking = target["metadata"].get("nbgrader") if isinstance(target["metadata"], dict) else None
            target = marking if isinstance(marking, dict) and marking and rng.random() < 0.5 else target
            target[rng.choice([*target, "attachments"])] = copy.deepcopy(rng.choice(junk))
        nbformat.validate(restored(room, notebook)[0])
