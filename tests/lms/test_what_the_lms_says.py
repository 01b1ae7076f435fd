"""Overrides, lateness, excusals, groups and maximums. Each counts, or else the mark is held."""

import csv
import shutil
import zipfile

import pytest

from fairmark.collect.submission_store import SubmissionStore
from tests.killing import die, killed

ENGLISH = (
    "Identifier,Full name,Email address,Status,Allow submissions from,Due date,Cut-off date,"
    "Grade,Maximum Grade,Grade can be changed,Last modified (submission),Last modified (grade)"
)
GERMAN = (
    "ID,Vollständiger Name,E-Mail-Adresse,Status,Abgabebeginn,Fälligkeitsdatum,Letzte Abgabemöglichkeit,"
    "Bewertung,Bestwertung,Bewertung kann geändert werden,"
    "Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung)"
)
DUE = "2027-01-15 23:59"
CANVAS = """\
Student,ID,SIS Login ID,Section,ps1 (55),ps2 (56)
    Points Possible,,,,{},10
"01, Student",1001,s01,A,,4
"02, Student",1002,s02,A,{},5
"""
LATE = {"01student_LATE_1001_5_sums.ipynb": "a", "02student_LATE_1002_6_sums.ipynb": "b"}


def worksheet(header, *rows):
    """Each row is a due date, the time handed in, and whether the grade can be changed."""
    return f"{header}\n" + "".join(
        f"Participant {n},Student 0{n},s0{n}@example.org,Submitted,,{due},,,10,{changeable},{time},-\n"
        for n, (due, time, changeable) in enumerate(rows, start=1)
    )


def collect_and_mark(instructor, sheet, scores):
    download = {f"Student 0{n}_{n}_assignsubmission_file/sums.ipynb": "x" for n in range(1, len(scores) + 1)}
    output = instructor.collect(download, roster=sheet)
    for n, score in enumerate(scores, start=1):
        instructor.mark(f"s0{n}", *score)
    return output


def totals(instructor):
    return [row["total"] for row in instructor.table().values()]


def term(instructor):
    output = instructor.run("totals", "--to", instructor.desk / "totals.csv")
    return list(csv.DictReader((instructor.desk / "totals.csv").read_text("utf-8-sig").splitlines())), output


@pytest.mark.parametrize("header", [ENGLISH, GERMAN], ids=["English", "German"])
def test_moodles_overrides_count(instructor, header):
    handed_in = "2027-01-20 12:00"
    rows = [
        ("2027-01-22 12:00", handed_in),
        (DUE, handed_in),
        (DUE, DUE),
        ("2027-01-14 12:00", "2027-01-15 09:00"),
    ]
    output = collect_and_mark(
        instructor, worksheet(header, *((*row, "Yes") for row in rows)), [(2.5, 7.5)] * 4
    )
    assert "Extensions and overrides in Moodle (2):\n  s01: until 2027-01-22 12:00 EST" in output
    assert totals(instructor) == ["10", "5", "10", "9"]
    instructor.configure(
        'c.Fairmark.due_dates = {"ps1": "2027-01-21 12:00"}'
    )  # the class's date is ours to move
    assert totals(instructor) == ["10"] * 4


def test_nobody_is_late_by_the_date_that_moodle_showed_them(instructor):
    rows = [("2027-01-18 12:00", "2027-01-18 11:00", "Yes"), ("2027-01-18 12:00", "2027-01-18 13:00", "Yes")]
    collect_and_mark(instructor, worksheet(ENGLISH, *rows), [(2.5, 7.5)] * 2)
    assert totals(instructor) == ["10", "9"]


def test_one_override_to_the_courses_new_date_does_not_make_the_class_late(instructor):
    rows = [(due, "2027-01-14 12:00", "Yes") for due in ("2027-01-10 12:00", "2027-01-10 12:00", DUE)]
    collect_and_mark(instructor, worksheet(ENGLISH, *rows), [(2.5, 7.5)] * 3)
    assert totals(instructor) == ["10"] * 3


def test_a_due_date_that_is_a_day_alone_makes_no_overrides(instructor):
    instructor.configure('c.Fairmark.due_dates = {"ps1": "2027-01-15"}')
    rows = [(DUE, DUE, "Yes"), ("2027-01-14 12:00", "2027-01-15 09:00", "Yes")]
    collect_and_mark(instructor, worksheet(ENGLISH, *rows), [(2.5, 7.5)] * 2)
    assert totals(instructor) == ["10", "9"]


@pytest.mark.parametrize(
    "header, yes, no, said",
    [
        (ENGLISH, "Yes", "No", "s02 (Student 02): locked in Moodle"),
        (GERMAN, "Ja", "Nein", "s02 (Student 02): locked in Moodle"),
        (GERMAN, "Kyllä", "Ei", "is 'Ei' for s02 (Student 02), and not for the others"),
    ],
)
def test_a_locked_grade_and_a_zero_are_named(instructor, header, yes, no, said):
    sheet = worksheet(header, (DUE, DUE, yes), (DUE, DUE, no), (DUE, DUE, yes))
    collect_and_mark(instructor, sheet, [(2.5, 7.5), (2.5, 7.5), (0, 0)])
    output = instructor.fill(sheet)[1]
    assert said in output and "skip a mark of 0. After the upload, check: s03 (Student 03)." in output


@pytest.mark.parametrize("others, state", [("Otters", "graded"), ("Default group", "stale")])
def test_the_folder_of_those_in_no_group_is_theirs(instructor, others, state):
    header = (
        "Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Last modified (submission),x"
    )
    sheet = f"{header}\n" + "".join(
        f"Participant {n},Student 0{n},s0{n}@example.org,Submitted,{group},,10,{DUE},-\n"
        for n, group in enumerate(["Default group", others, "Otters"], start=1)
    )
    download = {f"{name}_assignsubmission_file/sums.ipynb": name for name in ("Default group", "Otters_1")}
    output = instructor.collect(download, roster=sheet)
    assert instructor.files()["s01/ps1/sums.ipynb"] == "Default group" and "Unmatched" not in output
    assert ("does not say whose work it is" in output) == (others == "Default group")
    instructor.mark("s01", 2.5, 7.5)
    assert instructor.table()["s01"]["status"] == state


def test_canvass_late_work_is_held_until_the_course_says_how_late(instructor):
    instructor.collect(LATE, roster=CANVAS.format(10, ""))
    for student in ("s01", "s02"):
        instructor.mark(student, 2.5, 7.5)
    assert [(row["status"], row["total"]) for row in instructor.table().values()] == [("late", "")] * 2
    assert "c.Fairmark.late_by = {'ps1': 1}" in instructor.fill(CANVAS.format(10, ""))[1]
    instructor.run("report", "ps1")
    report = next((instructor.root / "reports").rglob("*.html")).read_text()
    assert "held until c.Fairmark.late_by" in report and "no penalty" not in report
    for setting, expected in [
        ("c.Fairmark.late_by = {'ps1': 1}", ["9", "9"]),
        ("c.Fairmark.late_by = {'ps1': 0}", ["10", "10"]),
        ("c.Fairmark.late_by = {'ps1': {'S01': '2027-01-17 09:00'}}", ["8", ""]),
        ("c.Fairmark.late_by = {'ps1': {'s01': 3, '*': 1}}", ["7", "9"]),
        ("c.Fairmark.late_percent_per_day = None", ["10", "10"]),
    ]:
        instructor.configure(setting)
        assert totals(instructor) == expected, setting


def test_an_upload_to_canvas_has_this_column_alone_and_fits_its_maximum(instructor):
    instructor.collect({"01student_1001_5_sums.ipynb": "a"}, roster=CANVAS.format(10, ""))
    instructor.mark("s01", 2.5, 7.5)
    assert b"ps2" not in instructor.fill(CANVAS.format(10, ""))[0]
    assert b"A,10,4" in instructor.fill(CANVAS.format(10, ""), "--whole-sheet")[0]
    assert (
        "Add --scale to convert the marks, or --no-scale"
        in instructor.fill(CANVAS.format(100, ""), code=1)[1]
    )
    assert b"A,100\n" in instructor.fill(CANVAS.format(100, ""), "--scale")[0]
    assert b"A,10\n" in instructor.fill(CANVAS.format(100, ""), "--no-scale")[0]


@pytest.mark.parametrize("learnt_in", ["collect", "export"])
def test_excused_work_is_left_out_of_the_total(instructor, learnt_in):
    download = {"01student_1001_5_sums.ipynb": "a"}
    instructor.collect(download, roster=CANVAS.format(10, "EX" if learnt_in == "collect" else ""))
    instructor.mark("s01", 2.5, 7.5)
    if learnt_in == "export":
        instructor.fill(CANVAS.format(10, "EX"))
    instructor.collect(download, roster=CANVAS.format(10, ""))  # an old roster withdraws nothing
    rows, output = term(instructor)
    assert [(row["ps1"], row["total"], row["missing"]) for row in rows] == [
        ("10", "10", ""),
        ("excused", "", ""),
    ]
    assert "Excused in the LMS, so their total is out of less (1):\n  s02: ps1" in output
    assert "excused in another sheet" in instructor.fill(CANVAS.format(10, ""))[1]  # nor does an old sheet
    assert term(instructor)[0][1]["ps1"] == "excused"
    instructor.fill(CANVAS.format(10, "0"))
    assert term(instructor)[0][1]["ps1"] == "0"


def test_an_excusal_from_another_assignment_excuses_nothing(instructor):
    roster = "Student,ID,SIS Login ID,Section,Quiz (55)\n    Points Possible,,,,10\nOne,1001,s01,A,EX\n"
    assert "not named for ps1" in instructor.collect({"one_1001_5_sums.ipynb": "a"}, roster=roster)
    instructor.mark("s01", 2.5, 7.5)
    assert term(instructor)[0][0]["ps1"] == "10"


def test_marks_are_refused_without_what_collect_learnt_until_it_is_run_again(instructor):
    instructor.collect(LATE, roster=CANVAS.format(10, ""))
    instructor.mark("s01", 2.5, 7.5)
    (instructor.root / ".fairmark/ps1/collected.json").unlink()
    said = instructor.run("totals", "--to", instructor.desk / "totals.csv", code=1)
    assert "collected.json is missing" in said
    instructor.collect({"02student_1002_7_sums.ipynb": "c"}, roster=CANVAS.format(10, ""))
    assert instructor.table()["s01"]["status"] == "ungraded"
    instructor.collect(LATE, roster=CANVAS.format(10, ""))
    assert instructor.table()["s01"]["status"] == "late"


def test_feedback_for_canvas_has_the_numbers_of_the_latest_upload(instructor):
    for upload in (5, 9, 7):
        instructor.collect({f"o_neil_2_1001_{upload}_sums.ipynb": "a"}, roster=CANVAS.format(10, ""))
    instructor.mark("s01", 2.5, 7.5)
    instructor.run("export", "ps1", "--to", instructor.desk / "feedback.zip")
    (name,) = zipfile.ZipFile(instructor.desk / "feedback.zip").namelist()
    assert [part for part in name.split("_") if part.isdigit()] == ["1001", "9"] and "/" not in name


@pytest.mark.parametrize("step", ["stage", "put_in_place"])
def test_after_a_kill_in_collect_no_older_attempt_is_final(instructor, step):
    right = instructor.notebook("double = lambda x: 2 * x\nhalf = lambda x: x / 2")
    wrong = instructor.notebook("double = half = abs")
    roster = "id\ns01\ns02\ns03\n"
    instructor.collect({"s01.ipynb": wrong, "s02.ipynb": wrong}, roster=roster)
    newer = {"s01.ipynb": right, "s03.ipynb": right}

    def collect_and_die():
        setattr(SubmissionStore, step, lambda *_: die())
        instructor.collect(newer, year=2028)

    assert killed(collect_and_die)
    instructor.run("grade", "ps1")
    assert totals(instructor) == ["", "0", ""]
    rows, output = term(instructor)
    assert [row["ps1"] for row in rows] == ["", "0", ""] and "`fairmark collect` was stopped" in output
    instructor.collect(newer, year=2028)
    instructor.run("grade", "ps1")
    assert totals(instructor) == ["10", "0", "10"]


@pytest.mark.parametrize("step, total", [("stage", "0"), ("put_in_place", "2.5")])
def test_a_collect_that_was_stopped_can_be_given_up(instructor, step, total):
    wrong = instructor.notebook("double = half = abs")
    instructor.collect({"s01.ipynb": wrong}, roster="id\ns01\n")

    def collect_and_die():
        setattr(SubmissionStore, step, lambda *_: die())
        instructor.collect({"s01.ipynb": instructor.notebook("double = half = lambda x: 2 * x")}, year=2028)

    assert killed(collect_and_die)
    instructor.run("grade", "ps1")
    assert totals(instructor) == [""]
    instructor.run("grade", "ps1", "--without-records")
    assert totals(instructor) == [total]


def test_a_copy_that_has_no_students_needs_no_records(instructor):
    shutil.rmtree(instructor.root / ".fairmark")
    instructor.collect({"s01.ipynb": "a"}, roster="id\ns01\n")
    instructor.mark("s01", 2.5, 7.5)
    assert totals(instructor) == ["10"]


def test_a_guess_between_two_attempts_is_held(instructor):
    right = instructor.notebook("double = lambda x: 2 * x\nhalf = lambda x: x / 2")
    wrong = instructor.notebook("double = half = abs")
    teams = instructor.write("teams.csv", "team,student\nA,s01\nA,s02\nB,s03\nB,s04\n")
    download = {"s01.ipynb": right, "s02.ipynb": wrong, "s03.ipynb": right, "s04.ipynb": right}
    download |= {"s05/ps1/sums.ipynb": right, "S05/ps1/sums.ipynb": wrong}
    instructor.collect(download, "--teams", teams, roster="id\ns01\ns02\ns03\ns04\ns05\n")
    output = instructor.run("grade", "ps1")
    assert "Nothing says which is later" in output and "Nothing says which of two attempts" in output
    assert totals(instructor) == ["", "", "10", "10", ""]


@pytest.mark.parametrize(
    "due, extension, handed_in, total",
    [
        ("2026-10-31 20:00", 0, "2026-11-01 19:30", "9"),  # the clocks go back
        ("2026-10-31 20:00", 0, "2026-11-01 20:30", "8"),
        ("2026-10-31 20:00", 1, "2026-11-01 19:30", "10"),
        ("2027-03-13 20:00", 0, "2027-03-14 20:30", "8"),  # and forward
    ],
)
def test_days_are_the_calendars(instructor, due, extension, handed_in, total):
    settings = {"due_dates": {"ps1": due}, "extensions": {"ps1": {"s01": extension}}}
    instructor.configure(f"c.Fairmark.update({settings!r})")
    collect_and_mark(instructor, worksheet(ENGLISH, ("", handed_in, "Yes")), [(2.5, 7.5)])
    assert totals(instructor) == [total]
