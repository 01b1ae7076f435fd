"""Markers typed into cells, and the ids that those cells are given."""

import copy

import pytest
from traitlets.config import Config

from fairmark.basics.errors import FairmarkError
from fairmark.checks.cells.options import Options, split_cell
from fairmark.notebook.blueprint import grade_id
from fairmark.notebook.markup import apply_markup
from tests.classroom import check, classic_cells
from tests.grading.judged.courses import cells_of

SOURCES = [
    "### READ ONLY\nfrom fairmark import selfcheck",
    "def area(r):\n    ### BEGIN SOLUTION\n    return r * r\n    ### END SOLUTION",
    "%%judge --points 1.5\nsame_as_solution(area(2))",
    "### TEST --points 1\nassert area(1) == 1",
    "md:Why is it round?",
    "md:### BEGIN SOLUTION --points 3\nSecret words.\n### END SOLUTION",
    "md:<!-- TASK --points 2 -->\nComment your code.",
    "md:### TASK\nOnly a heading.",
]


def marked(cells, released=()):
    cells = copy.deepcopy(cells)
    apply_markup(Config(), cells, lambda: list(released), "sheet.ipynb")
    return cells


def test_each_kind_of_cell_can_be_typed():
    found = {
        grade_id(cell): (
            "".join(flag[0] for flag in ("grade", "solution", "locked", "task") if m[flag]),
            m.get("points"),
        )
        for cell in marked(cells_of(SOURCES))
        if (m := cell.metadata.get("nbgrader"))
    }
    assert found == {
        "given-from-fairmark-import-selfcheck": ("l", None),
        "area": ("s", None),
        "test-area": ("gl", 1.5),
        "test-area-2": ("gl", 1),
        "answer-Why-is-it-round": ("gs", 3),
        "task-Comment-your-code": ("lt", 2),
    }


def test_a_notebook_with_metadata_and_no_markers_is_left_alone():
    lookalikes = ["md:### Task — sort it", "md:# TEST -- hard", "# read only\nx = 1", "% judge the fit"]
    assert marked(cells := classic_cells() + cells_of(lookalikes)) == cells


def test_a_course_that_clears_regions_outside_answers_gains_no_answer():
    cells, config = cells_of(SOURCES[1:2]), Config({"ClearSolutions": {"enforce_metadata": False}})
    apply_markup(config, cells, list, "sheet.ipynb")
    assert not grade_id(cells[0])


@pytest.mark.parametrize("editor", ["keeps ids", "renumbers"])
def test_ids_outlast_edits_and_new_cells(editor):
    cells = cells_of(SOURCES)
    for number, cell in enumerate(cells):
        cell.id = f"c{number}"
    first = marked(cells)
    new = cells_of([SOURCES[1].replace("area", "side"), "%%judge --points 1\nside(1)", "md:How?", SOURCES[5]])
    cells[1].source = cells[1].source.replace("r * r", "r**2")
    if editor == "keeps ids":
        cells[1].source = cells[1].source.replace("area", "surface")
        cells[4].source = "Say why it is round."
    cells[1:1] = new
    for number, cell in enumerate(cells if editor == "renumbers" else []):
        cell.id = f"c{number}"
    ids = list(map(grade_id, marked(cells, first)))
    assert [ids[0], *ids[5:]] == list(map(grade_id, first))
    assert len(set(filter(None, ids))) == 9


def test_one_line_moves_a_cell_over():
    test = check("old", 2, "%%judge", "assert f(1) == 2")
    added, moved = marked([test])
    assert added.source == "from fairmark import selfcheck" and added.metadata.nbgrader.locked
    assert moved.metadata == test.metadata
    assert moved.source.endswith("when your work is graded.")  # IPython refuses a magic with no body


@pytest.mark.parametrize(
    "line",
    [
        "%%judge --points 2 --forbid sorted,list.sort",
        "\n%%judge  --forbid sorted, list.sort  --points=2.0 # a remark\r",
        "%%judge —points 2 --forbid 'sorted' --forbid list.sort()",
    ],
)
def test_options_are_read_as_people_type_them(line):
    options, body = split_cell(f"{line}\nx")
    assert options == Options(2, "", ["sorted", "list.sort"])
    assert body.split("\n").index("x") == line.count("\n") + 1


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("%%judge\nx", "line 1: Say what this test is worth"),
        ("%%judge --point 2\nx", "Did you mean --points?"),
        ("%%judge --points two\nx", "takes a number"),
        ("# a comment\n%%judge --points 1\nx", "line 2: `%%judge`, spelt so, must be the cell's first line"),
        ("%%judge --points 1\nx\n### BEGIN HIDDEN TESTS\ny", "line 3: Each BEGIN marker needs its END"),
        ("md:### BEGIN SOLUTION\nWords.\n### END SOLUTION", "Say what this written answer is worth"),
        ("### READ ONLY --id area\nx", "the id area is taken"),
    ],
)
def test_a_slip_names_the_cell_the_line_and_what_to_do(source, complaint):
    with pytest.raises(FairmarkError, match=r"sheet\.ipynb, cell number 2") as refusal:
        marked(cells_of(["### READ ONLY --id area\nx", source]))
    assert complaint in str(refusal.value)
