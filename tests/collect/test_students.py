import os

import pytest

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,PS 1 (55)
    Points Possible,,,,,10.00
"01, Student",1001,007,s01,A,
"02, Student",1002,008,s02,A,
"Student, Test",1099,,0a1b2c,A,
"""
BLACKBOARD = """Last Name,First Name,Username,Student ID,PS 1 [Total Pts: 10] |55
01,Student,s01,007,
02,Student,s02,008,
"""
PLAIN = "id,name\ns01,Student 01\ns02,Student 02\n"


def worksheet(*rows):
    header = "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (submission)\n"
    return header + "".join(
        f'Participant {number},{name},{user}@example.org,Submitted,,10.00,"15 January 2027, 11:30 PM"\n'
        for number, name, user in rows
    )


def moodle(*senders):
    return {f"{name}_{number}_assignsubmission_file/sums.ipynb": str(number) for number, name in senders}


def test_a_roster_gives_ids_and_lists_who_is_missing(instructor):
    output = instructor.collect(
        {"01student_1001_5_a.ipynb": "a", "09student_1009_6_a.ipynb": "b"}, roster=CANVAS
    )
    assert instructor.files().keys() == {"s01/ps1/a.ipynb", "1009/ps1/a.ipynb"}
    assert instructor.students()["s02"] == ("Student", "02", None, "1002")
    assert "No submission (1):\n  s02 (Student 02)" in output and "not on the roster (1):\n  1009" in output


WEEKS = {
    "canvas": (lambda n: {f"01student_1001_{n}_sums.ipynb": "a"}, lambda n: CANVAS),
    "canvas, plain roster": (lambda n: {f"01student_1001_{n}_sums.ipynb": "a"}, lambda n: PLAIN),
    "moodle": (
        lambda n: moodle((n, "Student 01")),
        lambda n: worksheet((n, "Student 01", "s01"), (3 - n, "Student 02", "s02")),
    ),
    "moodle, plain roster": (lambda n: moodle((n, "Student 01")), lambda n: PLAIN),
    "blackboard": (lambda n: {f"PS{n}_S01_attempt_2027-01-15-10-00-00_a.ipynb": "a"}, lambda n: BLACKBOARD),
    "folders": (lambda n: {f"{'sS'[n - 1]}01/sums.ipynb": "a"}, lambda n: CANVAS),
}


@pytest.mark.parametrize("roster_week", [1, 2])
@pytest.mark.parametrize("download, roster", WEEKS.values(), ids=WEEKS)
def test_one_student_keeps_one_id_whichever_week_has_the_roster(instructor, download, roster, roster_week):
    for week in (1, 2):
        instructor.collect(
            download(week), assignment=f"ps{week}", roster=roster(week) if week == roster_week else None
        )
    (folder,) = (instructor.root / "submitted").iterdir()
    assert sorted(path.name for path in folder.iterdir()) == ["ps1", "ps2"]
    assert len(instructor.students()) == 2 and instructor.students()[folder.name][:2] == ("Student", "01")


def test_a_login_from_a_roster_is_remembered(instructor):
    instructor.collect({"01student_1001_5_sums.ipynb": "a"})
    instructor.collect({"01student_1001_5_sums.ipynb": "a"}, roster=CANVAS)
    instructor.collect({"S01.ipynb": "b"}, assignment="ps2")
    assert instructor.files().keys() == {"1001/ps1/sums.ipynb", "1001/ps2/S01.ipynb"}


def test_two_spellings_in_one_download_are_one_student(instructor):
    output = instructor.collect({"ABC1/sums.ipynb": "a", "abc1/sums.ipynb": "b"})
    assert len(instructor.students()) == 1 and "nothing says which is later" in output
    assert {*instructor.files().values(), *instructor.files("submitted_earlier").values()} == {"a", "b"}


def test_a_roster_that_gives_one_id_to_two_students(instructor):
    roster = "id,name\nABC1,Student 01\nabc1,Student 02\n"
    assert "Lines 2 and 3" in instructor.collect({"abc1.ipynb": "a"}, roster=roster, code=1)
    assert not instructor.files()


def test_namesakes_stay_apart_until_a_worksheet_names_them(instructor):
    download = moodle((71, "Student 01"), (72, "Student 01"))
    assert "shares a name" in instructor.collect(download)
    instructor.collect(download, roster=worksheet((72, "Student 01", "b"), (71, "Student 01", "a")))
    emails = {id: details[2] for id, details in instructor.students().items()}
    assert emails == {"Student_01_71": "a@example.org", "Student_01_72": "b@example.org"}
    assert instructor.files()["Student_01_71/ps1/timestamp.txt"] == "2027-01-16 04:30:00.000000 UTC"

    output = instructor.collect(moodle((81, "Student 01")), assignment="ps2")
    assert "More than one student is called Student 01" in output
    assert list(instructor.files("submitted_unmatched").values()) == ["81"]


def test_a_new_student_with_an_old_students_name_is_someone_else(instructor):
    instructor.collect({"s01.ipynb": "a"}, roster=PLAIN)
    instructor.collect({"t09.ipynb": "b"}, roster="id,name\nt09,Student 01\n", assignment="ps2")
    assert "t09/ps2/t09.ipynb" in instructor.files()


def test_another_assignments_worksheet_gives_names_but_no_times(instructor):
    roster = worksheet((2, "Student 01", "s01"), (1, "Student 02", "s02"))
    assert "another assignment's" in instructor.collect(moodle((1, "Student 01")), roster=roster)
    assert instructor.files() == {"s01/ps1/sums.ipynb": "1"}


def test_addresses_that_differ_only_in_their_domain(instructor):
    roster = "email\ns01@example.org\ns01@other.example.org\n"
    instructor.collect({"s01@example.org.ipynb": "a", "s01@other.example.org.ipynb": "b"}, roster=roster)
    assert {path.split("/")[0] for path in instructor.files()} == {"s01", "s01_other.example.org"}


def test_ids_are_safe_as_folder_names(instructor):
    roster = "id,name\n../../up,Student 01\n..,Student 02\n=a*b,Student 03\n"
    download = moodle((1, "Student 01"), (2, "Student 02"), (3, "Student 03"))
    instructor.collect(download, roster=roster)
    instructor.collect(download, roster=roster)
    assert {path.split("/")[0] for path in instructor.files()} == {"up", "Student_02", "a_b"}
    assert len(instructor.students()) == 3


def test_a_row_that_is_passed_over_is_named(instructor):
    output = instructor.collect({"s01.ipynb": "a"}, roster=f"{PLAIN},Student 03\n")
    assert "Line 4" in output and "not taken for a student: Student 03" in output


def test_blind_marking_until_identities_are_revealed(instructor):
    blind = "Identifier,Grade,Maximum Grade\nParticipant 71,,10\nParticipant 72,,10\n"
    for _ in range(2):
        instructor.collect(moodle((71, "Participant")), roster=blind)
    assert instructor.students().keys() == {"participant_71", "participant_72"}
    instructor.collect(moodle((71, "Student 01")), roster=worksheet((71, "Student 01", "s01")))
    assert instructor.students()["participant_71"] == ("Student", "01", "s01@example.org", None)


@pytest.mark.parametrize("title", ["Student No.", "Matrikelnummer", "Student"])
def test_other_titles_for_the_id(instructor, title):
    instructor.collect({"2701.ipynb": "a"}, roster=f"{title},Name\n2701,Student 01\n2702,Student 01\n")
    assert instructor.students().keys() == {"2701", "2702"}


def test_names_never_become_ids_in_silence(instructor):
    download = {"Student 01.ipynb": "a"}
    assert "It has 'Kennung'" in instructor.collect(
        download, roster="Kennung,Name\n2701,Student 01\n", code=1
    )
    assert "twice" in instructor.collect(download, roster="Name\nStudent 01\nStudent 01\n", code=1)
    assert "names are their ids" in instructor.collect(download, roster="Name\nStudent 01\n")


def test_a_folder_that_is_hidden_or_cannot_be_opened_is_named_with_the_cause(instructor, monkeypatch):
    def listdir(path, real=os.listdir):  # root, who may run the tests, can open any folder
        if str(path).endswith("s02"):
            raise PermissionError(13, "Permission denied")
        return real(path)

    for name in ("s01", "s02", ".x"):
        instructor.write(f"download/{name}/sums.ipynb", "a")
    monkeypatch.setattr(os, "listdir", listdir)
    output = instructor.run("collect", "ps1", instructor.desk / "download")
    assert "s02: it cannot be opened (Permission denied)" in output and "starts with a dot" in output
    assert instructor.files() == {"s01/ps1/sums.ipynb": "a"}
