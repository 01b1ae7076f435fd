"""The starter's `rerun` and `variant`, through each way of handing out and of grading."""

import io
import json
import zipfile

import nbformat
import pytest

from fairmark.build.starter import write_starter
from fairmark.checks.variants import number_for
from tests.batch.test_cluster import Cluster
from tests.classroom import Classroom
from tests.grading.judged.courses import lost, right_answers
from tests.pack.autograder import Autograder, marks
from tests.serving.course_server import Server, enrol

pytestmark = pytest.mark.thorough
RIGHT = {}  # what is lost
WRONG = {"test-busiest": 0, "test-racks": 0}


@pytest.fixture
def room(tmp_path):
    write_starter(tmp_path / "course")
    room = Classroom(tmp_path / "course", "ps3", "own")
    room.run("release", "ps3")
    return room


def racks(id):
    return f"racks = {-(-2000 // (20 + number_for(id, 12)))}"


def work(room, id, *, copied=False):
    """Copied work has a typed-in number, and a classmate's."""
    answers = right_answers(room) | {"racks": racks(id)}
    if copied:
        names = {}
        exec(f"import pandas as pd\nraw = pd.read_csv({str(room.release.with_name('rides.csv'))!r})", names)
        exec(answers["busiest"], names)
        assert racks(id) != racks("s01")
        answers = {"busiest": f"busiest = {names['busiest']}", "racks": racks("s01")}
    notebook = room.filled(answers)
    notebook.cells[1].source = f"STUDENT = {id!r}"
    return notebook


def test_the_server_fills_in_the_id_and_tells_of_a_blank_one(room):
    enrol(room, "s01", "s02")
    room.run("publish", "ps3")
    with Server(room) as server:
        first, second = server.student("s01"), server.student("s02")
        download = first.send("GET", f"{first.assignment}/folder").content
        with zipfile.ZipFile(io.BytesIO(download)) as archive:
            given = nbformat.reads(archive.read("ps3/own.ipynb").decode(), 4)
        assert given.cells[1].source == 'STUDENT = "s01"'
        assert "No id is typed" in json.dumps(first.checked(first.hand_in(work(room, ""))))
        assert "No id is typed" not in json.dumps(first.checked(first.hand_in(work(room, "s01"))))
        assert all(second.passes(second.hand_in(work(room, "s02", copied=True))).values())
        server.wait_for_grading()
    assert (lost(room, "s01"), lost(room, "s02")) == (RIGHT, WRONG)


def test_a_cluster_gives_each_their_own(room, tmp_path):
    room.hand_in("s01", work(room, "s01"))
    room.hand_in("s02", work(room, "s02", copied=True))
    room.hand_in("s03", work(room, "s03"))
    cluster = Cluster(tmp_path)
    try:
        cluster.add_worker()
        room.grade("--scheduler", cluster.address)
    finally:
        for process in cluster.processes:
            cluster.end(process)
    assert [lost(room, id) for id in ("s01", "s02", "s03")] == [RIGHT, WRONG, RIGHT]
    assert "typed-in value" in room.cells("s02")["test-busiest"]["message"]
    assert (room.root / ".fairmark/ps3/variants.json").exists()


def test_gradescope_gives_each_their_own_and_no_score_for_a_classmates(room, tmp_path):
    autograder = Autograder(room, tmp_path / "autograder")

    def results(student, notebook, code=0):
        metadata = {"users": [{"email": f"{student}@example.org", "id": 7, "name": "Synthetic"}]}
        (autograder.root / "submission_metadata.json").write_text(json.dumps(metadata))
        (tmp_path / "work").mkdir(exist_ok=True)
        nbformat.write(notebook, tmp_path / "work/own.ipynb")
        return autograder.run(tmp_path / "work", code=code)

    assert results("s01", work(room, "S01"))["score"] == 4
    copied = results("s02", work(room, "s02", copied=True))
    assert copied["score"] == 0 and "typed-in value" in marks(copied)["test-busiest"][1]
    borrowed = results("s02", work(room, "s01"), code=1)
    assert "score" not in borrowed and "Type your own id" in borrowed["output"]
