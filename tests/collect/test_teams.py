import zipfile

import pytest

from fairmark.course.folder import Course
from fairmark.gradebook.tables import Gradebook
from fairmark.gradebook.teams import read_teams, work_of

TEAMS = "team,student\nOtters,s01\nOtters,s02\nTeam B,s03\nTeam B,s04\n"
MEMBERS = {"Otters": ["s01", "s02"], "Team B": ["s03", "s04"]}
CANVAS = "Student,ID,SIS Login ID,Section,ps1 (55)\n" + "".join(
    f'"0{n}, Student",100{n},s0{n},A,{{}}\n' for n in range(1, 5)
)
ENGLISH = "Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Last modified (submission),x"
POLISH = "Identyfikator,Nazwa,E-mail,Stan,Grupa,Ocena,Maks,Modyfikacja (praca),Modyfikacja (ocena)"
# Each group's id is the participant number of someone in the other group.
GROUP_DOWNLOAD = {
    "Otters_3_assignsubmission_file/sums.ipynb": "otters",
    "Team B_1_assignsubmission_file/sums.ipynb": "b",
}


def worksheet(header=ENGLISH, groups=("Otters", "Otters", "Team B", "Team B")):
    return f"{header}\n" + "".join(
        f"Participant {n},Student 0{n},s0{n}@example.org,Submitted,{group},,10,2027-01-15 23:30,-\n"
        for n, group in enumerate(groups, start=1)
    )


def collect(instructor, files, teams=TEAMS, **options):
    return instructor.collect(files, "--teams", instructor.write("teams.csv", teams), **options)


def counted(instructor, assignment="ps1"):
    """The notebook that counts for each member."""
    course = Course.open(instructor.root)
    with Gradebook(course) as gradebook:
        owners = work_of(course, gradebook, assignment)
    return {
        id: next(course.submitted(by, assignment).glob("*.ipynb")).read_text() for id, by in owners.items()
    }


def teams(instructor, assignment="ps1"):
    with Gradebook(Course.open(instructor.root)) as gradebook:
        return read_teams(gradebook, assignment)


OLD_MOODLE = {
    f"{group}-Student 0{n}_{n}_assignsubmission_file_/sums.ipynb": text
    for n, (group, text) in enumerate([("Otters", "otters")] * 2 + [("Team B", "b")] * 2, start=1)
}


@pytest.mark.parametrize(
    "download, header, ending",
    [(GROUP_DOWNLOAD, ENGLISH, ""), (GROUP_DOWNLOAD, POLISH, ""), (OLD_MOODLE, ENGLISH, "_")],
    ids=["by group", "translated", "a copy for each member"],
)
def test_moodles_groups_are_teams_and_each_member_gets_mark_and_feedback(
    instructor, download, header, ending
):
    output = instructor.collect(download, roster=worksheet(header))
    assert teams(instructor) == MEMBERS and len(instructor.students()) == 4
    assert counted(instructor) == {"s01": "otters", "s02": "otters", "s03": "b", "s04": "b"}
    assert "No submission" not in output and "Notes" not in output
    assert instructor.files()["s01/ps1/timestamp.txt"] == "2027-01-16 04:30:00.000000 UTC"

    instructor.mark("s01", 2.5, 7.5)
    instructor.mark("s03", 2.5, 0)
    filled = instructor.fill(worksheet(header))[0].decode().splitlines()[1:]
    assert [line.split(",")[5] for line in filled] == ["10", "10", "2.5", "2.5"]
    assert [(row["team"], row["total"]) for row in instructor.table().values()][1::2] == [
        ("Otters", "10"),
        ("Team B", "2.5"),
    ]
    instructor.run("export", "ps1", "--to", instructor.desk / "feedback.zip")
    assert zipfile.ZipFile(instructor.desk / "feedback.zip").namelist() == [
        # Moodle reads the numbers in a team assignment as it wrote them: groups' ids, or once participants'.
        f"{folder}_assignsubmission_file{ending}/sums.html"
        for folder in ([f"Student 0{n}_{n}" for n in range(1, 5)] if ending else ["Otters_3", "Team B_1"])
    ]


@pytest.mark.parametrize("roster", [None, worksheet(ENGLISH.replace("Group", "Notes"), "abcd")])
def test_a_group_of_unknown_members_is_neither_a_student_nor_a_strangers_work(instructor, roster):
    assert "Group column" in instructor.collect(GROUP_DOWNLOAD, roster=roster, code=1)
    assert not instructor.files() and not instructor.students()


def test_a_group_that_the_worksheet_lacks_is_kept_unmatched(instructor):
    output = instructor.collect(
        GROUP_DOWNLOAD, roster=worksheet(groups=["Team B"] * 2 + ["Default group"] * 2)
    )
    assert "No known student or team is called Otters" in output and "No submission (2)" in output
    assert counted(instructor) == {"s01": "b", "s02": "b"}


@pytest.mark.parametrize(
    "download",
    [
        GROUP_DOWNLOAD,
        {"otters/sums.ipynb": "otters", "Team_B/sums.ipynb": "b"},
        {"s02.ipynb": "otters", "Team B.ipynb": "b"},
        {"otters_1002_5_sums.ipynb": "otters", "teamb_1003_6_sums.ipynb": "b"},
        {
            "P_Otters_attempt_2027-01-15-10-00-00_a.ipynb": "otters",
            "P_s04_attempt_2027-01-15-10-00-00_a.ipynb": "b",
        },
    ],
    ids=["moodle", "folders", "files", "canvas", "blackboard"],
)
def test_a_teams_sheet_serves_every_layout(instructor, download):
    collect(instructor, download)
    assert instructor.students().keys() == {"s01", "s02", "s03", "s04"}
    assert counted(instructor) == {"s01": "otters", "s02": "otters", "s03": "b", "s04": "b"}
    assert "2 unchanged" in instructor.collect(download)


def test_the_later_of_two_members_counts_and_a_corrected_sheet_undoes_it(instructor):
    download = {"otters_1001_9_sums.ipynb": "later", "otters_1002_5_sums.ipynb": "earlier"}
    output = collect(instructor, download, roster=CANVAS.replace("{}", ""))
    assert "Otters: s01 and s02 each handed in. The later, by s01, counts." in output
    assert counted(instructor) == {"s01": "later", "s02": "later"}
    instructor.mark("s01", 0, 7.5)
    assert instructor.fill(CANVAS.replace("{}", ""))[0].decode() == CANVAS.format(7.5, 7.5, "", "")

    collect(instructor, download, "team,student\nA,Student 01\nA,1003\nB,S02; s04\n")
    assert counted(instructor) == {"s01": "later", "s03": "later", "s02": "earlier", "s04": "earlier"}


def test_teams_differ_by_assignment_and_may_come_from_canvass_list_of_groups(instructor):
    collect(instructor, {"s01.ipynb": "a"}, roster=CANVAS.replace("{}", ""))
    groups = (
        "name,canvas_user_id,login_id,group_name\nStudent 01,1001,s01,C\nStudent 04,1004,s04,C\nx,1002,s02,\n"
    )
    assert "work alone: s02" in collect(instructor, {"c_1004_5_sums.ipynb": "c"}, groups, assignment="ps2")
    assert (teams(instructor), teams(instructor, "ps2")) == (MEMBERS, {"C": ["s01", "s04"]})


def test_a_teams_work_does_not_follow_a_member_who_leaves(instructor):
    instructor.collect(GROUP_DOWNLOAD, roster=worksheet())
    only_b = {"Team B_1_assignsubmission_file/sums.ipynb": "b"}
    output = instructor.collect(only_b, roster=worksheet(groups=["", "Otters", "Team B", "Team B"]))
    assert "s01: This is the work of Otters, and s01 is no longer in that team." in output


@pytest.mark.parametrize(
    "sheet, cause",
    [
        (TEAMS.replace("s04", "s40"), "names s40, who is not a known student. The nearest is s04."),
        (TEAMS + "Team B,S01\n", "Lines 2 and 6"),
        ("student\ns01\n", "no column headed team"),
        ("team,student\nA,s01\n,s02\nB,s03\n,s04\n", "every member's row"),
        ("team,student,student 2\nA,s01,s02\n", "several columns of students"),
    ],
)
def test_a_faulty_teams_sheet_changes_nothing(instructor, sheet, cause):
    assert cause in collect(instructor, {"s01.ipynb": "a"}, sheet, roster="id\ns01\ns02\ns03\ns04\n", code=1)
    assert not instructor.files() and not instructor.students()


def test_a_rosters_groups_may_be_classes_and_are_not_taken_for_teams(instructor):
    output = instructor.collect({"s01.ipynb": "a"}, roster="id,Group\ns01,Monday\ns02,Monday\n")
    assert "'Group'" in output and "--teams" in output and not teams(instructor)


def test_a_dry_run_shows_the_teams_and_writes_nothing(instructor):
    sheet = instructor.write("teams.csv", TEAMS)
    before = instructor.snapshot()
    output = instructor.collect({"s01.ipynb": "a", "s02.ipynb": "b"}, "--teams", sheet, "--dry-run")
    assert "Team B: s03, s04" in output and "each handed in" in output and instructor.snapshot() == before
