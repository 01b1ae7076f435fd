"""A week with each LMS: collect, grade, feedback, export."""

import zipfile

import pytest

RIGHT = "double = lambda x: 2 * x\nhalf = lambda x: x / 2"
PARTLY = "double = lambda x: 2 * x\nhalf = lambda x: x"

# In each, s01 is right but a day late, s02 is partly right, s03 sends a PDF and s04 sends nothing.
CANVAS = """Student,ID,SIS Login ID,Section,ps1 (55)
    Points Possible,,,,10.00
"01, Student",1001,s01,A,{}
"02, Student",1002,s02,A,{}
"03, Student",1003,s03,A,
"04, Student",1004,s04,A,
"""
MOODLE = """Identifier,Full name,Email address,Grade,Maximum Grade,Last modified (submission)
Participant 71,Student 01,s01@example.org,{},10.00,"Saturday, 16 January 2027, 12:30 AM"
Participant 72,Student 02,s02@example.org,{},10.00,"Friday, 15 January 2027, 11:30 PM"
Participant 73,Student 03,s03@example.org,,10.00,"Friday, 15 January 2027, 9:00 AM"
Participant 74,Student 04,s04@example.org,,10.00,-
"""
BLACKBOARD = """Last Name,First Name,Username,PS 1 [Total Pts: 10] |55
01,Student,s01,{}
02,Student,s02,{}
03,Student,s03,
04,Student,s04,
"""
TIMES = ["2027-01-16-00-30-00", "2027-01-15-23-30-00", "2027-01-15-09-00-00"]
SYSTEMS = {
    # Canvas gives no time, so late work is held.
    "canvas": (
        CANVAS,
        ["01student_LATE_1001_5_", "02student_1002_6_", "03student_1003_7_"],
        "",
        "student_1001_5_",
    ),
    "moodle": (
        MOODLE,
        [f"Student 0{n}_7{n}_assignsubmission_file/" for n in (1, 2, 3)],
        "9",
        "Student 01_71_assignsubmission_file/",
    ),
    "blackboard": (
        BLACKBOARD,
        [f"PS_1_s0{n}_attempt_{at}_" for n, at in enumerate(TIMES, 1)],
        "9",
        "s01/",
    ),
}


@pytest.mark.parametrize("sheet, prefixes, late_mark, feedback_folder", SYSTEMS.values(), ids=SYSTEMS)
def test_round_trip(instructor, sheet, prefixes, late_mark, feedback_folder):
    uploads = {
        "sums.ipynb": instructor.notebook(RIGHT),
        "work.zip": instructor.zip_bytes({"work/renamed.ipynb": instructor.notebook(PARTLY)}),
        "sums.pdf": "%PDF-1.4",
    }
    download = {prefix + name: uploads[name] for prefix, name in zip(prefixes, uploads, strict=True)}
    if sheet is BLACKBOARD:
        download |= {f"{prefix[:-1]}.txt": f"Name: Student (s0{n})" for n, prefix in enumerate(prefixes, 1)}
    instructor.collect(download, roster=sheet.format("", ""))
    instructor.run("grade", "ps1")
    instructor.run("feedback", "ps1")

    filled, output = instructor.fill(sheet.format("", ""))
    assert filled.decode() == sheet.format(late_mark, "2.5")
    assert "s03 (Student 03): unreadable" in output and "s04 (Student 04): missing" in output
    assert [row["late"] for row in instructor.table().values()] == ["yes", "no", "no", ""]

    instructor.run("export", "ps1", "--to", instructor.desk / "feedback.zip")
    with zipfile.ZipFile(instructor.desk / "feedback.zip") as archive:
        assert len(archive.namelist()) == 3
        page = archive.read(f"{feedback_folder}sums.html")
    assert page == (instructor.root / "feedback/s01/ps1/sums.html").read_bytes()


def test_a_new_attempt_without_a_time_has_no_mark_until_it_is_graded(instructor):
    for number, (answer, total) in enumerate([(PARTLY, "2.5"), (RIGHT, "10")], start=1):
        instructor.collect({f"01student_1001_{number}_sums.ipynb": instructor.notebook(answer)})
        assert instructor.table()["1001"]["total"] == ""
        instructor.run("grade", "ps1")
        assert instructor.table()["1001"]["total"] == total
