"""Loading libraries ahead of a notebook must not change what it does."""

import pytest
from nbformat.v4 import new_code_cell

from tests.classroom import Classroom, check, marked
from tests.runner.sessions import printed, sessions

# NumPy reads this variable once, when it is imported.
SETS = "import os\nos.environ['NUMPY_MADVISE_HUGEPAGE'] = '0'"
READS = "import numpy as np\nprint(np._core.multiarray._get_madvise_hugepage())"


@pytest.fixture(scope="module")
def start():
    with sessions(preload=["numpy"]) as start:
        yield start


@pytest.mark.parametrize(
    ("cells", "files", "expected"),
    [
        (["x = 1"], {}, "True"),
        (["x = 1", SETS], {}, "False"),
        (["x = 1", "%env NUMPY_MADVISE_HUGEPAGE=0"], {}, "False"),
        (["x = 1", "import mine"], {"mine.py": SETS.encode()}, "False"),
    ],
    ids=["none", "environ", "magic", "module"],
)
def test_a_student_sets_a_variable_before_an_import(start, cells, files, expected):
    with start(files=files) as session:
        for source in cells:
            session.run(source)
        assert printed(session, f"{READS}\nassert x") == expected


def test_a_students_module_takes_the_place_of_a_library(start):
    with start(files={"numpy.py": b"MINE = 1"}) as session:
        assert printed(session, "import numpy; print(numpy.MINE)") == "1"


def test_the_instructor_sets_a_variable_and_gives_a_matplotlibrc(tmp_path):
    test = f"{READS.replace('print', 'assert not')}\nassert plt.rcParams['lines.linewidth'] == 7"
    cells = [
        marked(new_code_cell, "setup", f"{SETS}\nimport matplotlib.pyplot as plt", locked=True),
        check("a-check", 1, test),
        marked(new_code_cell, "plot", "%matplotlib notebook\nplt.plot([1]);", locked=True),
        marked(new_code_cell, "again", "%matplotlib widget\nplt.plot([1]);", locked=True),
    ]
    room = Classroom.classic(tmp_path, cells=cells)
    (room.source.parent / "matplotlibrc").write_text("lines.linewidth: 7")
    room.hand_in("s")
    room.grade()
    assert room.scores("s") == {"a-check": 1}
    for cell in room.graded_notebook("s").cells[2:]:
        assert "image/png" in cell.outputs[-1].data
