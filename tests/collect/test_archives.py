import os
import stat
import zipfile

import pytest

from fairmark.lms import archive

GOOD = {"02student_1002_6_sums.ipynb": "good"}
OWN_ZIP = "01student_1001_5_work.zip"


def test_a_students_zip_is_opened_without_its_wrapper_or_timestamp(instructor):
    names = ["w/sums.ipynb", "w/lib/a.py", "w/data.zip", "w/Timestamp.txt", "w/.ipynb_checkpoints/s.ipynb"]
    instructor.collect({OWN_ZIP: instructor.zip_bytes(dict.fromkeys(names, "x"))})
    assert instructor.files().keys() == {"1001/ps1/sums.ipynb", "1001/ps1/lib/a.py", "1001/ps1/data.zip"}


def test_no_file_overwrites_another(instructor):
    inner = instructor.zip_bytes(
        {"sums.ipynb": "zipped", "a": "file", "a/b": "nested", "c.py": "1", "C.py": "2"}
    )
    instructor.collect({OWN_ZIP: inner, "01student_1001_4_sums.ipynb": "loose"})
    assert {"zipped", "loose", "file", "nested", "1", "2"} <= set(instructor.files().values())


@pytest.mark.parametrize("inside_own_zip", [False, True])
def test_unsafe_members_are_refused_by_name(instructor, inside_own_zip):
    link = zipfile.ZipInfo("link.ipynb")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    unsafe = ["../up.txt", "/rooted.txt", "C:/drive.txt", "d/" * 50 + "deep.txt", "n" * 260]
    members = {**dict.fromkeys([*unsafe, "..\\back.txt"], "bad"), link: "../gradebook.db"}
    output = instructor.collect(
        GOOD | ({OWN_ZIP: instructor.zip_bytes(members)} if inside_own_zip else members)
    )
    assert all(f"{name}: " in output for name in [*unsafe, "back.txt", "link.ipynb"])
    assert not any(path.read_bytes() == b"bad" for path in instructor.desk.rglob("*") if path.is_file())
    assert instructor.files()["1002/ps1/sums.ipynb"] == "good"


def test_links_and_pipes_in_a_folder_are_refused(instructor):
    folder = instructor.write("in/s01/sums.ipynb", "a").parent
    (folder / "answers.ipynb").symlink_to(instructor.root / "source/ps1/sums.ipynb")
    (folder.parent / "s02").symlink_to(instructor.root / "source/ps1")
    os.mkfifo(folder / "pipe")
    output = instructor.run("collect", "ps1", folder.parent)
    assert instructor.files() == {"s01/ps1/sums.ipynb": "a"}
    assert "s01/answers.ipynb: it is a link" in output and "s02: it is a link" in output and "pipe" in output


def test_sizes_past_the_limit_cost_only_that_student(instructor):
    instructor.configure("c.Fairmark.submission_mb = 1")
    big = "0" * 2**21
    output = instructor.collect(
        GOOD | {OWN_ZIP: instructor.zip_bytes({"big.ipynb": big}), "03student_1003_7_big.ipynb": big}
    )
    assert instructor.files().keys() == {"1001/ps1/work.zip", "1002/ps1/sums.ipynb"}
    assert f"{OWN_ZIP}: it unpacks to over 1 MB" in output
    assert "1003_7_big.ipynb: the submission is over 1 MB" in output


def test_a_download_past_the_limit_is_refused_whole(instructor, monkeypatch):
    monkeypatch.setattr(archive, "MAX_DOWNLOAD_GB", 1e-9)
    assert "its largest file is 02student" in instructor.collect(GOOD, code=1)
    assert not instructor.files()


@pytest.mark.parametrize("depth, opened", [(3, True), (4, False)])
def test_nested_zips(instructor, depth, opened):
    data = instructor.zip_bytes({"sums.ipynb": "a"})
    for level in range(depth - 1):
        data = instructor.zip_bytes({f"{level}.zip": data})
    output = instructor.collect({OWN_ZIP: data})
    assert ("1001/ps1/sums.ipynb" in instructor.files()) == opened
    assert ("nested over 3 deep" not in output) == opened


def test_a_damaged_zip_of_a_students_is_kept(instructor):
    assert f"{OWN_ZIP}: it is damaged" in instructor.collect(GOOD | {OWN_ZIP: "PK"})
    assert instructor.files()["1001/ps1/work.zip"] == "PK"


def test_a_damaged_member_leaves_the_earlier_attempt(instructor):
    instructor.collect({"s01/sums.ipynb": "first"})
    data = bytearray(instructor.zip_bytes({"s01/sums.ipynb": "second", "s02/sums.ipynb": "b"}))
    data[46] ^= 0xFF
    output = instructor.run("collect", "ps1", instructor.write("damaged.zip", bytes(data)))
    assert "s01/sums.ipynb: it cannot be read" in output
    assert instructor.files() == {"s01/ps1/sums.ipynb": "first", "s02/ps1/sums.ipynb": "b"}


def test_downloads_that_cannot_be_used(instructor):
    cut_short = instructor.write("cut.zip", instructor.zip_bytes(GOOD)[:40])
    assert "cut short" in instructor.run("collect", "ps1", cut_short, code=1)
    assert "does not exist" in instructor.run("collect", "ps1", instructor.desk / "absent", code=1)
    assert "needs no collecting" in instructor.run("collect", "ps1", instructor.root, code=1)
    assert "no files" in instructor.collect({}, code=1)
    assert "notes.pdf" in instructor.collect({"notes.pdf": ""}, code=1)
