"""`fairmark mark --to` and `--from`."""

import csv

import pytest
from openpyxl import load_workbook

from fairmark.course.folder import Course
from fairmark.gradebook.tables import Gradebook
from fairmark.gradebook.teams import record_teams
from fairmark.marking.sheet_file import read_sheet, write_sheet
from tests.marking.marked_class import ANSWERS, PROOF, by_hand, in_formgrader, marks_of, rows_of

HEADER = "student,cell,score,comment\n"
AWKWARD = ['=HYPERLINK("x")', "- one\n- two\n=3", "'=quoted", 'a;=b, "c"', "+1 for é", "@x", "007"]


def read(room, text, code=0):
    (room.root / "in.csv").write_text(HEADER + text)
    return room.run("mark", "hw", "--from", room.root / "in.csv", "--as", "offline", code=code)


def written(room, *flags, name="out.csv"):
    room.run("mark", "hw", "--to", room.root / name, *flags)
    return room.root / name


def test_the_sheet_lists_what_a_person_must_mark_and_reads_back_unchanged(room):
    in_formgrader(room, "s01", 1 / 3)
    header, *rows = rows_of(written(room))
    scores = {(student, cell): score for student, cell, score, _ in rows}
    assert header == ["student", "cell", "score", "comment"] and len(rows) == 17
    assert [scores[student, "proof"] for student in ("s01", "s02", "s03")] == ["0.3333", "", "0"]
    assert scores["s06", "sum"] == scores["s08", "double-check"] == ""
    assert "changed 0 marks" in room.run("mark", "hw", "--from", room.root / "out.csv")
    assert ["s06", "sum", "", "", "1", "print(sum([1, 2]))"] in rows_of(written(room, "--answers"))


def test_a_sheet_marks_and_settles_unreadable_work(room):
    read(room, "s08,proof,2.5,From the PDF\ns08,sum,1,\ns08,double-check,2,Good\nS02,double,,Add less\n")
    assert by_hand(room, "s08") == (2.5, "From the PDF")
    assert by_hand(room, "s02", "double-check") == (None, "Add less")
    room.run("export", "hw", "--to", room.root / "marks.csv")
    with (room.root / "marks.csv").open(encoding="utf-8-sig") as file:
        assert {row["student_id"]: row["total"] for row in csv.DictReader(file)}["s08"] == "5.5"
    with room.gradebook() as book:
        submission = book.find_submission("hw", "s08")
        assert (submission.score, submission.needs_manual_grade) == (5.5, False)
        assert not submission.notebooks[0].flagged
    room.run("feedback", "hw", "--student", "s08")
    page = (room.root / "feedback/s08/hw/sheet.html").read_text()
    assert "<strong>5.5</strong>" in page and "From the PDF" in page


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("s5,proof,1,", "no student 's5'. Did you mean s05?"),
        ("s05,prof,1,", "no cell 'prof'"),
        ("s05,proof,3.5,", "not between 0 and 3"),
        ("s05,proof,-1,", "not between 0 and 3"),
        ("s05,proof,nan,", "not a number"),
        ("s05,proof,1/2,", "not a number"),
        ("s09,proof,1,", "no graded work"),
        ("s01,proof,2,", "Row 2 gives the same answer another score"),
        ("s05,proof,1,5,Good", "more cells than the header"),
    ],
)
def test_a_bad_row_is_named_and_nothing_changes(room, row, words):
    output = read(room, f"s01,proof,3,\n{row}\n", code=1)
    assert "Row 3" in output and words in output
    assert by_hand(room, "s01") == (None, None)


@pytest.mark.parametrize(
    "content",
    [
        'Marks\r\n\r\nScore;Student; Cell ;Comment;\r\n1,5;s01;proof;"Très\r\nbien";\r\n;;;;\r\n'.encode(
            "cp1252"
        ),
        'student\tcell\tscore\tcomment\ns01\tproof\t1.5\t"Très\nbien"'.encode("utf-16"),
    ],
)
def test_a_sheet_as_a_spreadsheet_saves_it(room, content):
    (room.root / "in.csv").write_bytes(content)
    room.run("mark", "hw", "--from", room.root / "in.csv")
    assert by_hand(room, "s01") == (1.5, "Très\nbien")


@pytest.mark.parametrize("name", ["marks.csv", "marks.xlsx"])
def test_text_stays_text_and_comes_back(tmp_path, name):
    path = tmp_path / name
    write_sheet(path, [["student", "cell", "score", "comment"], *([text, "c", -1, text] for text in AWKWARD)])
    assert [(row["student"], row["score"], row["comment"]) for _, row in read_sheet(path)] == [
        (text, "-1", text) for text in AWKWARD
    ]
    if name.endswith(".csv"):
        assert not any(row[3].startswith(tuple("=+-@")) or ";=" in row[3] for row in rows_of(path))
    else:
        assert {cell.data_type for cell in load_workbook(path).active["D"]} == {"s"}


def test_an_old_sheet_undoes_no_later_mark_and_marks_no_new_attempt(room, markers):
    ta = markers()
    ta.save(ta.open("s01"), tick=[0])
    written(room)
    in_formgrader(room, "s01", 3)
    room.hand_in("s05", room.filled(ANSWERS["s05"], proof="I withdraw it."))
    room.grade()
    output = read(room, "s01,proof,2,\ns02,proof,2,Why unique?\ns05,proof,3,\ns06,proof,1,\n")
    assert "Row 2: Left as it is" in output and "Row 4: Left out" in output
    assert [by_hand(room, student)[0] for student in ("s01", "s02", "s05", "s06")] == [3, 2, None, 1]
    assert ta.open("s02")["mark"]["ticked"] and ta.open("s06")["mark"]["who"] == "offline"


def test_a_team_is_marked_once_and_a_member_can_be_adjusted(room, markers):
    with Gradebook(Course.open(room.root)) as gradebook:
        record_teams(gradebook, "hw", {"Team A": ["s06", "s09", "s10"]})

    def totals():
        return [marks_of(room, student).total for student in ("s06", "s09", "s10")]

    assert {row[0] for row in rows_of(written(room))} & {"s06", "s09", "s10"} == {"s06"}
    read(room, "s09,proof,3,\ns06,sum,1,\n")
    assert totals() == [6, 6, 6]
    for _ in range(2):
        read(room, "s09,proof,1,\n")
        assert totals() == [6, 4, 6]
    read(room, "s10,adjustment,-0.5,Absent\n")
    assert ["s10", "adjustment", "-0.5", "Absent"] in rows_of(written(room))
    assert "has an adjustment already" in read(room, "s10,proof,1,\n", code=1)

    ta = markers()
    assert ta.ids(ta.open("s10", PROOF)) == ["s06"]
    ta.adjust("s06", -1, "Late to the talk")
    assert totals() == [5, 4, 5.5]
    ta.post("undo")
    assert totals() == [6, 4, 5.5]
