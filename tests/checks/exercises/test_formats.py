"""What any version stored must always open. Add a file for a new version; never edit these."""

import json
from pathlib import Path

import pytest

from fairmark.basics.errors import FairmarkError
from fairmark.checks.exercises import key
from fairmark.checks.selfcheck.checker import SelfCheck
from fairmark.checks.values.families import fits
from fairmark.course.results import read_result
from fairmark.judge.charge_once.blame import without_reproach

STORED = Path(__file__).parent / "stored"
COURSES = Path(__file__).parents[2] / "stored"


def test_result_json_version_1():
    result = read_result(STORED / "v1")
    cell = result.notebooks["spread"]["mean-check"]
    assert (result.status, cell.score, cell.max_score, cell.mistakes) == ("graded", 0, 2, ["one-too-few"])
    assert cell.checks[0].title == "Right on samples of several sizes"


@pytest.mark.parametrize("folder", [COURSES / "course-0.1.0/autograded/s02/ps1", STORED / "v2"])
def test_whom_a_stored_result_blames(folder):
    cell = read_result(folder).notebooks["spread"]["variance-check"]
    assert cell.reproach.answers == ["mean"]
    assert without_reproach(cell).endswith("marked with the course's own `mean` in place of yours.")


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_self_check_data(capsys, version):
    keys = key.load(json.loads((STORED / version / "selfcheck.json").read_text()))
    names = {"check": SelfCheck(lambda: {public.key.name: public for public in keys}).check}
    exec("mean = lambda x: x.sum()\ncheck('mean')", names)
    assert "That is the total" in capsys.readouterr().out


def test_a_newer_result_is_not_misread(tmp_path):
    (tmp_path / "result.json").write_text('{"format": 99, "status": "graded", "notes": []}')
    with pytest.raises(FairmarkError, match="newer fairmark"):
        read_result(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        '{"format": 2, "accuracy": 0.9}',
        '{"format": 1, "status": "ok", "notes": [], "notebooks": {}}',
        "[1]",
        "",
    ],
)
def test_a_students_own_result_json_is_not_taken_for_ours(tmp_path, text):
    (tmp_path / "result.json").write_text(text)
    assert read_result(tmp_path) is None


@pytest.mark.parametrize(
    ("description", "fitting", "unfitting"),
    [
        ("a single number", 2, [1, 2]),
        ("True or False", True, 2),
        ("an array of shape (2,)", [1, 2], "12"),
        ("an empty list", (1, 2), {1, 2}),
        ("a dict of 2 items", {}, []),
        ("text", "a", 1),
    ],
)
def test_a_value_that_format_2_only_described_keeps_its_form(description, fitting, unfitting):
    fields = {"kind": "value", "names": ["list", ["x"]], "title": "`x`", "points": 1, "form": description}
    (part,) = key.load({"format": 2, "exercises": [["object", ["Part", fields]]]})
    assert fits(fitting, part.family) and not fits(unfitting, part.family)
