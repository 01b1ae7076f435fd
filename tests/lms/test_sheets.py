from datetime import UTC, datetime

import pytest
from openpyxl import Workbook

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import read_number
from fairmark.basics.times import day_comes_first, read_time
from fairmark.lms.roster import listings
from fairmark.lms.sheet_file import read_sheet

CLEAN = 'id,name,email\n007,"Élève, 01",s01@example.org\ns02,Student 02,s02@example.org\n'
SAVED = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac line ends": CLEAN.replace("\n", "\r").encode(),
    "tabs in UTF-16": CLEAN.replace(",", "\t").replace("\t ", ", ").encode("utf-16"),
    "big-endian": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "semicolons": ("sep=;\n" + CLEAN.replace(",", ";").replace("; ", ", ").replace('"', "")).encode(),
    "padding": CLEAN.replace("id,name,email", " Student ID , FULL NAME,E-mail ")
    .replace(',"', ', "')
    .encode(),
    "title and empty rows": f"Students, spring\nName\n\n{CLEAN},,\n\nTotal,2,\nSaved by hand\n".encode(),
    "header repeated": (CLEAN + CLEAN).encode(),
    "guarded zeros": CLEAN.replace("007", '="007"').rstrip().encode(),
}


@pytest.mark.parametrize("data", SAVED.values(), ids=SAVED)
def test_a_sheet_reads_the_same_however_it_was_saved_and_is_written_back_as_it_was(tmp_path, data):
    (tmp_path / "sheet.csv").write_bytes(data)
    sheet = read_sheet(tmp_path / "sheet.csv")
    assert [(each.person.logins, each.person.name, each.person.email) for each in listings(sheet)] == [
        (["007"], "01 Élève", "s01@example.org"),
        (["s02"], "Student 02", "s02@example.org"),
    ]
    assert sheet.to_bytes() == data


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"", "no header"),
        (b"s01,Student 01\n", "no header"),
        (b"id,name\n", "no students"),
        (b"PK\x03\x04", "workbook"),
        (b"\x89PNG\0\0", "not text"),
        (b'id,name\ns01,"Student 01\ns02,"Student 02"\n', "Line 2 .* quote"),
        (b"name,id\n01, Student,s01\n", "Line 2 .* more cells"),
        (b"id,name\n1.23457E+11,Student 01\n", "Line 2 .* rounded"),
        pytest.param(b"id" + b"," * 30_000, "columns", id="wide"),
        pytest.param(b"id" + b"\n" * 200_001, "rows", id="long"),
    ],
)
def test_a_sheet_that_cannot_be_read_names_the_cause(tmp_path, data, cause):
    (tmp_path / "sheet.csv").write_bytes(data)
    with pytest.raises(FairmarkError, match=cause):
        listings(read_sheet(tmp_path / "sheet.csv"))


@pytest.mark.parametrize(
    "text",
    [
        "Friday, 15 January 2027, 11:30 PM",
        "Friday, January 15, 2027, 11:30 p.m.",
        "Freitag, 15. Januar 2027, 23:30",
        "viernes, 15 de enero de 2027, 23:30",
        "piątek, 15 stycznia 2027, 23:30",
        "2027年 01月 15日(金曜日) 23:30",
        "2027-01-15T23:30:00Z",
        "2027-01-16 00:30 +01:00",
        "15.01.2027 23:30",
        "1/15/27 11:30 PM",
        "15-Jan-27 23:30",
    ],
)
def test_spellings_of_a_time(text):
    assert read_time(text, UTC) == datetime(2027, 1, 15, 23, 30)


def test_the_order_of_day_and_month_is_never_guessed():
    with pytest.raises(ValueError, match="day or the month first"):
        read_time("01/02/2027 10:00", UTC, day_comes_first(["01/02/2027 10:00", "-"]))
    assert read_time("01/02/2027 10:00", UTC, day_comes_first(["31/01/2027 10:00"])).month == 2
    assert read_time("01/02/2027 10:00", UTC, day_comes_first(["01/31/2027 10:00"])).month == 1


@pytest.mark.parametrize("text", ["1000.5", "1000,50", "1.000,50", "1,000.50", "1.0005E+03", "１０００．５"])
def test_spellings_of_a_number(text):
    assert read_number(text) == 1000.5


def test_a_workbook_reads_as_its_cells_are_shown(tmp_path):
    book = Workbook()
    book.active.append(["Read me first"])
    for title in ("Monday", "Tuesday"):
        page = book.create_sheet(title)
        for row in (["Students"], [], ["id", "name"], [7, "Élève, 01"], [20270001.0, 'Student "02"']):
            page.append(row)
        page["A4"].number_format = "000"
    book.save(tmp_path / "sheet.xlsx")
    sheet = read_sheet(tmp_path / "sheet.xlsx")
    people = [(each.rows[0].line, each.person.logins, each.person.name) for each in listings(sheet)]
    assert people == [(4, ["007"], "01 Élève"), (5, ["20270001"], 'Student "02"')]
    assert "'Monday'" in sheet.notes()[0] and "not 'Tuesday'" in sheet.notes()[0]


@pytest.mark.parametrize("name, encoding", [("Uczeń Łąka", "cp1250"), ("学生一", "gbk"), ("Élève", "cp1252")])
def test_an_encoding_that_was_assumed_is_stated_with_a_name_to_check(tmp_path, name, encoding):
    (tmp_path / "sheet.csv").write_bytes(f"id,name\ns01,Student 01\ns02,{name}\n".encode(encoding))
    sheet = read_sheet(tmp_path / "sheet.csv")
    (note,) = sheet.notes()
    assert f"read as {sheet.encoding}. Check this name: {listings(sheet)[1].person.name}." in note


def test_a_title_is_not_taken_for_a_header_of_one_column(tmp_path):
    (tmp_path / "sheet.csv").write_text("Students\nid\ns01\n")
    assert [each.person.logins for each in listings(read_sheet(tmp_path / "sheet.csv"))] == [["s01"]]
