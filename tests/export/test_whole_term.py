"""A whole term: three synthetic Moodle downloads, really graded."""

import csv
import shutil
import zipfile

import nbformat
from nbformat.v4 import new_code_cell

RIGHT = "double = lambda x: 2 * x\nhalf = lambda x: x / 2"
ONLY_HALF = "double = lambda x: x\nhalf = lambda x: x / 2"
SHARED = """
def shifted_table(rows, step):
    table = {}
    for position, row in enumerate(rows):
        if position % step == 0 and row not in table:
            table[row] = [half(row) + position, double(row) - step]
        elif row in table:
            table[row].append(position * step + 1)
    ordered = sorted(table.items(), key=lambda item: -len(item[1]))
    return [name for name, values in ordered if sum(values) > step]
"""
SETTINGS = (
    "c.Fairmark.due_dates = {'ps1': '2025-01-17 5pm', 'ps2': '2025-02-14', 'ps3': '2025-03-14'}\n"
    "c.Fairmark.extensions = {'ps3': {'s08': '2125-01-01'}}\n"
)
HEADER = "Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Last modified (submission)\n"
CLASS = range(1, 9)


def worksheet(first_number, times, groups=None, statuses=None):
    rows = (
        f'Participant {first_number + n},Student 0{n},s0{n}@example.org,"{(statuses or {}).get(n, "")}",'
        f"{(groups or {}).get(n, '')},,10.00,{times.get(n, '-')}\n"
        for n in CLASS
    )
    return HEADER + "".join(rows)


def folder(name, number):
    return f"{name}_{number}_assignsubmission_file/sums.ipynb"


def rows_of(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


def totals(instructor):
    output = instructor.run("totals", "--to", instructor.desk / "totals.csv")
    return [",".join(row) for row in rows_of(instructor.desk / "totals.csv")], output


def test_from_downloads_to_totals(instructor):
    shutil.copytree(instructor.root / "source/ps2", instructor.root / "source/ps3")
    instructor.configure(SETTINGS)
    right, only_half = instructor.notebook(RIGHT), instructor.notebook(ONLY_HALF)

    # ps1, alone. s02 is a day late, s03 has an extension, s06 copies s05, and s08 sends nothing.
    original = nbformat.reads(instructor.notebook(RIGHT + SHARED), 4)
    original.cells.append(new_code_cell("shifted_table([1, 2, 3], 2)"))
    copy = nbformat.writes(original).replace("table", "found").replace("position", "i")
    work = {1: right, 2: right, 3: right, 4: only_half, 5: nbformat.writes(original), 6: copy, 7: only_half}
    times = dict.fromkeys(work, "2025-01-17 16:00") | {2: "2025-01-17 18:00", 3: "2025-01-19 12:00"}
    extension = {3: "Submitted for grading - Extension granted until: Monday, 20 January 2025, 5:00 PM"}
    download = {folder(f"Student 0{n}", 10 + n): content for n, content in work.items()}
    instructor.collect(download, roster=worksheet(10, times, statuses=extension))
    instructor.run("grade", "ps1")
    instructor.run("similar", "ps1", "--to", instructor.desk / "pairs.csv")
    assert rows_of(instructor.desk / "pairs.csv")[1][:2] == ["s05", "s06"]
    rows, output = totals(instructor)
    assert rows[:2] == ["student,ps1,ps2,ps3,total,missing,not_final", "s01,10,,,10,,"]
    assert "ps2 has no work yet" in output

    # ps2, in Moodle's groups, whose ids are also participants' numbers. One member's mark is adjusted.
    instructor.run("release", "ps2", "--skip-audit")
    assert "It was due on 2025-02-14" in totals(instructor)[1]
    groups = {n: "Team A" if n <= 4 else "Team B" for n in CLASS}
    sheet = worksheet(20, dict.fromkeys(CLASS, "2025-02-14 20:00"), groups)
    download = {folder("Team A", 28): right, folder("Team B", 21): only_half}
    instructor.collect(download, roster=sheet, assignment="ps2")
    rows, output = totals(instructor)
    assert rows[2] == "s02,9,,,,,ps2" and "s02, ps2: ungraded" in output
    instructor.run("grade", "ps2")
    adjustment = instructor.write("adjust.csv", "student,cell,score,comment\ns04,adjustment,-1,Absent\n")
    instructor.run("mark", "ps2", "--from", adjustment)
    upload, pages = instructor.desk / "upload.csv", instructor.desk / "feedback.zip"
    instructor.run(
        "export", "ps2", "--into", instructor.write("ps2.csv", sheet), "--to", upload, "--only-this"
    )
    assert [row[3] for row in rows_of(upload)] == ["Grade", "10", "10", "10", "9", *["7.5"] * 4]
    assert "send them yourself (1):\n  s04\n" in instructor.run("export", "ps2", "--to", pages)
    folders = [name.partition("/")[0] for name in zipfile.ZipFile(pages).namelist()]
    assert folders == ["Team A_28_assignsubmission_file", "s04", "Team B_21_assignsubmission_file"]

    # ps3, in other teams. s01 and s05 both hand in, and `double` is dropped after grading.
    instructor.run("release", "ps3", "--skip-audit")
    teams = instructor.write("teams.csv", "team,student\nRed,s01\nRed,s05\nBlue,s02\nBlue,s03\nBlue,s06\n")
    work = {1: instructor.notebook("half = double = abs"), 5: only_half, 3: right}
    times = {1: "2025-03-13 09:00", 5: "2025-03-14 09:00", 3: "2025-03-15 09:00"}
    download = {folder(f"Student 0{n}", 30 + n): content for n, content in work.items()}
    output = instructor.collect(download, "--teams", teams, roster=worksheet(30, times), assignment="ps3")
    assert "The later, by s05, counts" in output
    instructor.run("grade", "ps3")
    instructor.configure(SETTINGS + "c.Fairmark.dropped = {'ps3': ['double']}")

    rows, output = totals(instructor)
    assert rows[1:] == [
        "s01,10,10,7.5,27.5,,",
        "s02,9,10,6.75,25.75,,",
        "s03,10,10,6.75,26.75,,",
        "s04,7.5,9,0,16.5,ps3,",
        "s05,10,7.5,7.5,25,,",
        "s06,10,7.5,6.75,24.25,,",
        "s07,7.5,7.5,0,15,ps3,",
        "s08,0,7.5,,,ps1,ps3",
    ]
    assert "7 of 8 students, out of 27.5" in output and "s08, ps3: Their extension runs until" in output


def test_work_that_collect_refused_or_could_not_place_is_not_silently_0(instructor):
    assert "No assignment has any work" in instructor.run("totals", "--to", instructor.desk / "t.csv", code=1)
    instructor.configure("c.Fairmark.submission_mb = 1\nc.Fairmark.due_dates = {'ps1': '2125-01-01'}")
    instructor.collect(
        {"s01.ipynb": "a", "s02.ipynb": "b" * 2**21, "who.ipynb": "c"}, roster="id\ns01\ns02\ns03"
    )
    instructor.mark("s01", 2.5, None)
    rows, output = totals(instructor)
    assert rows[1:] == ["s01,,,,,ps1", "s02,,,,,ps1", "s03,0,,0,ps1,"]
    assert "submitted_unmatched/ps1/" in output and "ps1 is not due until 2125" in output
