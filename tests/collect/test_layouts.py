import pytest

STAMP = "2027-01-16 04:30:00.000000 UTC"


def receipt(name, username, prefix, *files):
    pairs = "".join(f"\tOriginal filename: {own}\n\tFilename: {prefix}_{stored}\n\n" for own, stored in files)
    return f"Name: {name} ({username})\nAssignment: PS 1\nCurrent Grade: Needs Grading\n\nFiles:\n{pairs}"


def test_canvas_takes_the_numerically_latest_upload_of_each_file(instructor):
    instructor.collect(
        {
            "01student_LATE_1001_10_sums-1.ipynb": "second",
            "01student_1001_9_sums.ipynb": "first",
            "01student_1001_8_helper-2.py": "helper",
            "01student_1001_7_data-1.csv": "one",
            "01student_1001_6_data-2.csv": "two",
            "de_élève_2_1002_11_my_1_2_sums-0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f.ipynb": "other",
            "03student_1003_link.html": "link",
        }
    )
    assert instructor.files() == {
        "1001/ps1/sums.ipynb": "second",
        "1001/ps1/helper.py": "helper",
        "1001/ps1/data-1.csv": "one",
        "1001/ps1/data-2.csv": "two",
        "1002/ps1/my_1_2_sums.ipynb": "other",
        "1003/ps1/link.html": "link",
    }
    assert instructor.files("submitted_earlier") == {"1001/ps1/1/sums.ipynb": "first"}
    assert instructor.late() == {"1001"}


def test_canvas_anonymous(instructor):
    output = instructor.collect({"LATE_anon_Ab3xZ_5_sums.ipynb": "a", "anon_12345_6_sums.ipynb": "b"})
    assert instructor.files() == {"anon_Ab3xZ/ps1/sums.ipynb": "a", "anon_12345/ps1/sums.ipynb": "b"}
    assert instructor.late() == {"anon_Ab3xZ"}
    assert "Anonymous" in output


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
@pytest.mark.parametrize("wrapper", ["", "Maths 101-PS 1-77/"])
def test_moodle_in_each_version(instructor, joint, wrapper):
    instructor.collect(
        {
            f"{wrapper}Student 01_71_assignsubmission_file{joint}my_sums.ipynb": "a",
            f"{wrapper}Student 01_71_assignsubmission_file{joint}timestamp.txt": "2020-01-01 00:00:00 UTC",
        }
    )
    assert instructor.files() == {"Student_01/ps1/my_sums.ipynb": "a"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_blackboard_reads_the_receipt_and_takes_the_last_attempt(instructor, encoding):
    files = {}
    for time, content in [("2027-01-15-23-30-00", "last"), ("2027-01-14-10-00-00", "first")]:
        prefix = f"PS_1_s_01_attempt_{time}"
        text = receipt("Élève 01", "s_01", prefix, ("my sums.ipynb", "my20sums.ipynb"))
        files |= {
            f"{prefix}.txt": text.replace("\n", "\r\n").encode(encoding),
            f"{prefix}_my20sums.ipynb": content,
        }
    instructor.collect(files)
    assert instructor.files() == {"s_01/ps1/my sums.ipynb": "last", "s_01/ps1/timestamp.txt": STAMP}
    assert instructor.files("submitted_earlier")["s_01/ps1/1/my sums.ipynb"] == "first"
    assert instructor.students() == {"s_01": ("Élève", "01", None, None)}


def test_blackboard_with_a_receipt_missing_or_misleading(instructor):
    one, two = (f"PS_1_{user}_attempt_2027-01-15-23-30-00" for user in ("s_01", "t_02"))
    text = receipt("Student 01", "s_01", one, ("../../out.ipynb", "a.ipynb"))
    output = instructor.collect({f"{one}.txt": text, f"{one}_a.ipynb": "a", f"{two}_b.ipynb": "b"})
    assert {"s_01/ps1/a.ipynb", "t_02/ps1/b.ipynb"} < instructor.files().keys()
    assert "taken as t_02" in output


@pytest.mark.parametrize("pattern", ["{}/", "{}/ps1/", "submitted/{}/ps1/", "week 1/ps1/{}/"])
@pytest.mark.parametrize("students", [["s01"], ["s01", "élève [02]"]])
def test_a_folder_per_student_keeps_its_timestamp(instructor, pattern, students):
    files = {"sums.ipynb": "a", "timestamp.txt": "2027-01-15 10:00:00.5 CET"}
    instructor.collect({pattern.format(s) + name: text for s in students for name, text in files.items()})
    assert instructor.files() == {f"{s}/ps1/{name}": text for s in students for name, text in files.items()}


def test_an_unzipped_folder_with_two_assignments(instructor):
    for name in ("s01/ps1/sums.ipynb", "s01/ps2/sums.ipynb", "s02/ps2/sums.ipynb"):
        instructor.write(f"in/{name}", name)
    instructor.run("collect", "ps1", instructor.desk / "in")
    assert instructor.files() == {"s01/ps1/sums.ipynb": "s01/ps1/sums.ipynb"}


def test_a_file_per_student(instructor):
    names = ["s01.ipynb", "ps1_s02.ipynb", "s03-sums (1).ipynb", "s.04.ipynb.txt", "s01.py"]
    output = instructor.collect({f"class/{name}": "a" for name in [*names, "sums.ipynb", "notes.pdf"]})
    owners = ["s01", "s02", "s03", "s.04", "s01"]
    assert instructor.files().keys() == {f"{id}/ps1/{name}" for id, name in zip(owners, names, strict=True)}
    assert instructor.files("submitted_unmatched").keys() == {"ps1/class/sums.ipynb", "ps1/class/notes.pdf"}
    assert "class/notes.pdf" in output


def test_dates_in_names_are_not_taken_for_canvas_ids(instructor):
    instructor.collect({"s01_2027_01_15.ipynb": "a", "s02_2027_01_15.ipynb": "b"}, roster="id\ns01\ns02\n")
    assert {path.split("/")[0] for path in instructor.files()} == {"s01", "s02"}


def test_clutter_is_ignored_and_strays_are_kept(instructor):
    name = "01student_1001_5_sums.ipynb"
    output = instructor.collect({name: "a", f"__MACOSX/._{name}": "", ".DS_Store": "", "stray.ipynb": "b"})
    instructor.collect({name: "a", "stray.ipynb": "c"})
    assert instructor.files() == {"1001/ps1/sums.ipynb": "a"}
    assert instructor.files("submitted_unmatched") == {"ps1/stray.ipynb": "b", "ps1/stray (2).ipynb": "c"}
    assert "MACOSX" not in output
