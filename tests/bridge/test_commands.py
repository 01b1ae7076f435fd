"""nbgrader's own commands, in a course that calls `configure`."""

import csv
import sys

import pytest
from nbgrader.apps import NbGraderAPI
from nbgrader.converters import Autograde
from nbgrader.converters.base import BaseConverter

from fairmark.course.folder import Course
from fairmark.gradebook import teams
from fairmark.gradebook.tables import Gradebook
from tests.classroom import RIGHT
from tests.pages.reading import text_of


def formgrader(room):
    """What the formgrader's buttons call."""
    course = Course.open(room.root)
    return NbGraderAPI(course.directory, config=course.config)


def rename_the_loop(patch):
    loop = BaseConverter.convert_notebooks
    patch.delattr(BaseConverter, "convert_notebooks")
    stop_calling_the_loop(patch, loop)


def stop_calling_the_loop(patch, loop=BaseConverter.convert_notebooks, exporter_class=None):
    def start(converter):
        converter.init_notebooks()
        converter.writer = sys.modules[BaseConverter.__module__].FilesWriter(parent=converter)
        converter.exporter = (exporter_class or converter.exporter_class)(
            parent=converter, config=converter.config
        )
        loop(converter)

    patch.setattr(Autograde, "start", start)


def ignore_our_exporter(patch):
    stop_calling_the_loop(patch, exporter_class=BaseConverter.exporter_class.default_value)


@pytest.mark.filterwarnings("ignore:Object of type")  # from nbgrader's own use of its gradebook
@pytest.mark.parametrize("move", [rename_the_loop, stop_calling_the_loop, ignore_our_exporter])
def test_autograde_fails_closed_when_nbgraders_insides_move(marked, monkeypatch, tmp_path, move):
    witness = tmp_path / "ran-unconfined"
    marked.hand_in("s04", marked.filled(root=f"open({str(witness)!r}, 'w').close()\n{RIGHT['root']}"))
    move(monkeypatch)
    outcome = formgrader(marked).autograde("hw", "s04")
    assert not outcome["success"]
    assert "cannot take this command over" in outcome["log"] + outcome["error"]
    assert not witness.exists()


def test_generate_feedback_writes_our_pages(marked):
    marked.by_hand("s01", "essay", None)
    assert formgrader(marked).generate_feedback("hw", "s01")["success"]
    assert text_of(marked.page("s01"), "marks").startswith("7 / 10 so far")
    assert not marked.page("s02").exists()
    by_button = marked.page("s01").read_bytes()
    assert formgrader(marked).generate_feedback("hw")["success"]
    assert marked.page("s02").exists()
    marked.run("feedback", "hw")
    assert marked.page("s01").read_bytes() == by_button


def test_export_asks_the_same_rule(marked):
    marked.configure("c.Fairmark.dropped = {'hw': ['double-check']}")
    marked.flag("s02")
    with Gradebook(Course.open(marked.root)) as book:
        teams.record_teams(book, "hw", {"A": ["s03", "s04"], "B": ["s05"]})
    assert "s02: held back. A marker flagged it." in marked.nbgrader("export")
    rows = list(csv.DictReader((marked.root / "grades.csv").read_text().splitlines()))
    scores = {row["student_id"]: row["score"] for row in rows}
    assert scores == {"s01": "9.0", "s02": "", "s03": "8.1", "s04": "8.1", "s05": "0.0"}
    assert {row["max_score"] for row in rows} == {"9.0"}
