import zipfile
from contextlib import nullcontext

import pytest
from openpyxl import Workbook, load_workbook

from fairmark.basics.errors import FairmarkError
from fairmark.lms.column import choose_column
from fairmark.lms.sheet_file import read_sheet

CANVAS = (
    "Student,ID,SIS Login ID,Section,PS 10 (54),PS 1: Sums (55),Current Score\n"
    ",,,,,Manual Posting,\n"
    "    Points Possible,,,,5.00,10.00,(read only)\n"
    '"01, Student",1001,s01,A,4.00,{},80.00\n'
    '"02, Student",1002,s02,A,,,\n'
    '"Student, Test",1099,0a1b,A,,,\n'
)
GERMAN = (
    'ID,"Vollständiger Name",E-Mail-Adresse,Status,Bewertung,Bestwertung,"Bewertung kann geändert werden",'
    '"Zuletzt geändert (Abgabe)","Zuletzt geändert (Bewertung)","Feedback als Kommentar"\n'
    'Teilnehmer/in71,"Student 01",s01@example.org,Abgegeben,{},"10,00",Ja,-,-,"two\nlines, ""quoted"""\n'
    'Teilnehmer/in72,"Student 02",s02@example.org,Abgegeben,,"10,00",Ja,-,-,\n'
)
FRENCH = "Identifiant,Nom,Courriel,Note,Note maximale\nParticipant71,Student 01,s01@example.org,{},10\n"
BLACKBOARD = (
    '"Last Name"\t"First Name"\t"Username"\t"Total [Total Pts: 10] |1"\t"PS1 [Total Pts: 10 Score] |55"\r\n'
    '"01"\t"Student"\t"S01"\t""\t"{}"\r\n'
)
SEMICOLONS = CANVAS.replace(",", ";").replace("; ", ", ").replace(".", ",").replace("\n", "\r\n")


@pytest.fixture
def graded(instructor):
    """s01 has 7.5 marks, and s02 awaits a marker."""
    instructor.collect({"s01/sums.ipynb": "a", "s02/sums.ipynb": "b"})
    instructor.mark("s01", 0, 7.5)
    instructor.mark("s02", 2.5, None)
    return instructor


def test_only_a_final_mark_has_a_total(instructor):
    ids = ["late", "zero", "waiting", "broken", "guess", "fresh"]
    files = {f"{id}/sums.ipynb": "" for id in ids} | {"late/timestamp.txt": "2027-01-16 12:00:00 UTC"}
    instructor.collect(files, roster="\n".join(["id", *ids, "absent"]))
    instructor.mark("late", 2.5, 7.5)
    instructor.mark("zero", 0, 0)
    instructor.mark("waiting", 2.5, None)
    instructor.mark("broken", None, None, "unreadable")
    instructor.mark("guess", 2.5, 0, "needs_review")
    table = instructor.table()
    keys = ("double", "half", "late_penalty", "total", "status")
    assert {id: ",".join(row[key] for key in keys) for id, row in table.items()} == {
        "late": "2.5,7.5,1,9,graded",
        "zero": "0,0,0,0,graded",
        "waiting": "2.5,,,,awaiting_marker",
        "broken": ",,,,unreadable",
        "guess": "2.5,0,,,needs_review",
        "fresh": ",,,,ungraded",
        "absent": ",,,,missing",
    }
    assert (table["late"]["late"], table["late"]["submitted"]) == ("yes", "2027-01-16 07:00 EST")


def test_the_mark_of_a_replaced_attempt_is_withheld(instructor):
    instructor.collect({"s01/sums.ipynb": instructor.notebook("half = lambda x: x / 2")})
    instructor.run("grade", "ps1")
    instructor.collect(
        {"s01/sums.ipynb": instructor.notebook("half, double = lambda x: x / 2, lambda x: 2 * x")}
    )
    assert [instructor.table()["s01"][key] for key in ("half", "total", "status")] == ["", "", "ungraded"]
    instructor.run("grade", "ps1")
    assert instructor.table()["s01"]["total"] == "10"


def test_a_students_text_is_never_a_formula(instructor):
    instructor.collect({"s01.ipynb": ""}, roster='id,first name,last name\ns01,=1+1,"@a;+b"\n')
    row = instructor.table()["s01"]
    assert (row["first_name"], row["last_name"]) == ("'=1+1", "'@a;'+b")


@pytest.mark.parametrize(
    "sheet, encoding, before, after",
    [
        (CANVAS, "utf-8", "", "7.5"),
        (CANVAS, "utf-8", "7.50", "7.50"),
        (CANVAS, "utf-8", "EX", "EX"),
        (f"Marks;;\r\n\r\n{SEMICOLONS};;;\r\n", "utf-8-sig", "", "7,5"),
        (GERMAN, "cp1252", "", '"7,5"'),
        (f"Notes,,,,\n{FRENCH}", "utf-8", "", "7.5"),
        (BLACKBOARD, "utf-16", "Needs Grading", "7.5"),
        ("Username;Notes;Mark\ns01{}", "utf-8", "", ";;7,5"),
    ],
    ids=["canvas", "equal", "excused", "semicolons", "german", "french", "blackboard", "short row"],
)
def test_only_the_one_cell_changes(graded, sheet, encoding, before, after):
    assert graded.fill(sheet.format(before).encode(encoding), "--whole-sheet")[0] == sheet.format(
        after
    ).encode(encoding)


def test_what_is_left_or_changed_is_listed(graded):
    assert "s02: awaiting_marker" in graded.fill(CANVAS.format(""))[1]
    assert "s01: 3 to 7.5" in graded.fill(CANVAS.format("3"))[1]
    assert "not in the sheet (1):\n  s02" in graded.fill(BLACKBOARD.format(""))[1]


def test_another_maximum_is_reported_and_scaled_only_on_request(graded):
    sheet = CANVAS.replace("10.00", "100.00").replace("Points Possible", "Mögliche Punkte")
    filled, output = graded.fill(sheet.format(""), "--no-scale", "--whole-sheet")
    assert filled.decode() == sheet.format("7.5") and "maximum is 100, but ps1 is out of 10" in output
    assert graded.fill(sheet.format(""), "--scale", "--whole-sheet")[0].decode() == sheet.format("75")


@pytest.mark.parametrize("choice", ["ps 1: sums", "PS 1: Sums (55)", "55"])
def test_an_ambiguous_column_needs_the_flag(graded, choice):
    sheet = CANVAS.replace("PS 10", "PS 1 resit")
    filled, output = graded.fill(sheet.format(""), code=1)
    assert filled is None and "--column" in output and "PS 1 resit (54)" in output
    assert graded.fill(sheet.format(""), "--column", choice, "--whole-sheet")[0].decode() == sheet.format(
        "7.5"
    )


@pytest.mark.parametrize("title, mark, code", [("Sums", "", 0), ("Quiz", "3", 1), ("PS 2", "", 1)])
def test_a_sole_column_is_taken_unless_it_may_be_anothers(graded, title, mark, code):
    filled, _ = graded.fill(f"Student,ID,SIS Login ID,{title} (5)\nStudent 01,1001,s01,{mark}\n", code=code)
    assert filled is None if code else filled.endswith(b"s01,7.5\n")


def test_another_assignments_worksheet_is_refused(instructor):
    instructor.collect({"Student 01_61_assignsubmission_file/sums.ipynb": "a"})
    instructor.mark("Student_01", 0, 7.5)
    assert "this assignment's worksheet" in instructor.fill(GERMAN.format(""), code=1)[1]


def test_inputs_are_never_overwritten(graded):
    sheet, download = graded.write("sheet.csv", CANVAS), graded.desk / "download.zip"
    (graded.desk / "alias.csv").symlink_to(sheet)
    before = sheet.read_bytes(), download.read_bytes()
    assert "are both" in graded.run(
        "export", "ps1", "--to", graded.desk / "alias.csv", "--into", sheet, code=1
    )
    assert "--into" in graded.run("export", "ps1", "--to", sheet, code=1)
    assert "more than feedback" in graded.run("export", "ps1", "--to", download, code=1)
    assert "ends in .csv" in graded.run("export", "ps1", "--to", graded.root / "gradebook.db", code=1)
    assert (sheet.read_bytes(), download.read_bytes()) == before


@pytest.mark.parametrize(
    "title, assignment, taken",
    [
        ("ps1", "ps10", False),
        ("ps1.0", "ps10", False),
        ("Homework 2", "ps10", False),
        ("ps1", "ps1_resit", False),
        ("ps1 resit", "ps1", False),
        ("PS 1 resit: sums", "ps1_resit", True),
        ("Homework 10", "ps10", True),
        ("PS 01", "ps1", True),
    ],
)
def test_another_assignments_column_is_never_taken(tmp_path, title, assignment, taken):
    (tmp_path / "sheet.csv").write_text(f"Student,ID,SIS Login ID,{title} (7)\nStudent 01,1001,s01,\n")
    with nullcontext() if taken else pytest.raises(FairmarkError, match="no column for"):
        column = choose_column(read_sheet(tmp_path / "sheet.csv"), assignment, ["ps1", "ps1_resit"], None)
        assert column.title == title


def test_only_this_leaves_out_the_marks_that_an_upload_would_undo(graded):
    assert "undoes any change" in graded.fill(CANVAS.format(""), "--whole-sheet")[1]
    filled, output = graded.fill(CANVAS.format(""), "--only-this")
    assert "--only-this" not in output and filled.decode().splitlines()[:4] == [
        "Student,ID,SIS Login ID,Section,PS 1: Sums (55)",
        ",,,,Manual Posting",
        "    Points Possible,,,,10.00",
        '"01, Student",1001,s01,A,7.5',
    ]
    filled, _ = graded.fill(GERMAN.format(""), "--only-this")
    assert filled.decode().splitlines()[1] == 'Teilnehmer/in71,"Student 01",s01@example.org,"7,5","10,00",-,-'


def test_what_moodle_would_skip_is_warned_of(graded):
    _, output = graded.fill(GERMAN.format("").replace("10,00", "5,00"), "--no-scale")
    assert "Moodle will skip these rows (1):\n  s01: 7,5" in output and "before the feedback zip" in output


def test_a_workbook_goes_in_and_comes_out(graded):
    def exported(name, *options):
        graded.run("export", "ps1", "--to", graded.desk / name, *options)
        return graded.desk / name

    book = Workbook()
    for row in (["id", "ps1", "twice"], ["s01", None, "=2*B2"], ["s02"]):
        book.active.append(row)
    book.save(sheet := graded.desk / "sheet.xlsx")
    assert list(load_workbook(exported("a.xlsx", "--into", sheet)).active.values)[1] == ("s01", 7.5, "=2*B2")
    assert (
        exported("b.csv", "--into", sheet, "--only-this").read_text("utf-8-sig") == "id,ps1\ns01,7.5\ns02,\n"
    )
    from_csv = exported("c.xlsx", "--into", graded.write("sheet.csv", "id,ps1,note\ns01,,=007\n"))
    assert [(c.value, c.data_type) for c in load_workbook(from_csv).active[2]][1:] == [
        (7.5, "n"),
        ("=007", "s"),
    ]
    header, first, _ = load_workbook(exported("d.xlsx")).active.values
    assert first[header.index("total")] == 7.5


def test_the_zip_has_current_pages_and_nothing_flagged(instructor):
    answer = instructor.notebook("half = lambda x: x / 2")
    instructor.collect({"s01/sums.ipynb": answer, "s02/sums.ipynb": answer})
    target = instructor.desk / "feedback.zip"
    assert "fairmark grade ps1" in instructor.run("export", "ps1", "--to", target, code=1)
    instructor.run("grade", "ps1")
    instructor.run("feedback", "ps1")
    with instructor.gradebook() as book:
        book.find_grade("double", "sums", "ps1", "s01").manual_score = 1.25
        book.find_submission_notebook("sums", "ps1", "s02").flagged = True
        book.db.commit()
    assert "s02: flagged. A marker flagged it." in instructor.run("export", "ps1", "--to", target)
    with zipfile.ZipFile(target) as archive:
        assert archive.namelist() == ["s01/sums.html"] and b"8.75" in archive.read("s01/sums.html")
