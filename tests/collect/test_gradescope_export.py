"""Gradescope's export of a synthetic class."""

import json
import zipfile

import pytest

from fairmark.course.folder import Course
from fairmark.gradebook.marks import load_marks

METADATA = """\
---
submission_91001:
  :submitters:
  - :name: Synthetic One
    :sid: '00123'
    :email: one@example.org
  :created_at: 2027-01-15 23:10:05.123456000 Z
  :score: 4.0
  :results:
    output: !binary |-
      /w==
  :history: []
submission_91002:
  :submitters:
  - :name: Synthetic Two
    :sid:
    :email: two@example.org
  - :name: Synthetic Three
    :sid: 0456
    :email: three@example.org
  :created_at: 2027-01-15 18:00:00.000000000 -08:00
submission_91003:
  :submitters: []
"""


def export(room, metadata=METADATA, numbers=(91001, 91002, 91003)):
    path = room.root / "submissions.zip"
    with zipfile.ZipFile(path, "w") as archive:
        if metadata:
            archive.writestr("assignment_7_export/submission_metadata.yml", metadata)
        for number in numbers:
            archive.writestr(
                f"assignment_7_export/submission_{number}/sheet.ipynb", json.dumps(room.filled())
            )
    return str(path)


def test_it_gives_identities_groups_and_times(classic):
    classic.configure("c.Fairmark.due_dates = {'hw': '2027-01-15 23:59'}")
    assert "names no student for submission_91003" in classic.run("collect", "hw", export(classic))
    classic.grade()
    students = load_marks(Course.open(classic.root), "hw").students
    assert [(each.id, each.email, each.team, each.late) for each in students] == [
        ("00123", "one@example.org", "", False),
        ("0456", "three@example.org", "0456+two", True),
        ("two", "two@example.org", "0456+two", True),
    ]
    assert f"{students[2].submitted_at}" == "2027-01-16 02:00:00"
    assert len({each.earned for each in students}) == 1 and students[0].earned
    classic.run("collect", "hw", export(classic))
    assert "Graded 0" in classic.grade()


def test_a_group_that_has_split_is_no_team(classic):
    classic.run("collect", "hw", export(classic))
    third = "  - :name: Synthetic Three\n    :sid: 0456\n    :email: three@example.org\n"
    alone = f"  :submitters:\n{third}  :created_at: 2027-01-17 10:00:00 Z"
    classic.run(
        "collect", "hw", export(classic, METADATA.replace(third, "").replace("  :submitters: []", alone))
    )
    classic.grade()
    students = load_marks(Course.open(classic.root), "hw").students
    assert [(each.work_of, each.team, each.why_not_final) for each in students[1:]] == [
        (id, "", students[0].why_not_final) for id in ("0456", "two")
    ]


def test_a_known_student_keeps_their_id(classic):
    with classic.gradebook() as book:
        book.add_student("s01", email="One@example.org")
    classic.run("collect", "hw", export(classic, numbers=[91001]))
    assert [path.name for path in (classic.root / "submitted").iterdir()] == ["s01"]


@pytest.mark.parametrize(("metadata", "said"), [("", "it is missing"), ("a: [", "cannot be read")])
def test_no_student_is_named_after_a_folder(classic, metadata, said):
    assert said in classic.refusal("collect", "hw", export(classic, metadata))
    assert not list(classic.root.glob("submitted/*"))
