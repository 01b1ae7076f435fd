from datetime import UTC, datetime

import pytest

from fairmark.basics.errors import FairmarkError
from fairmark.lms.moodle import read_statuses
from fairmark.lms.sheet_file import read_sheet

EXTENDED = "Extension granted until: Monday, 18 January 2027, 11:59 PM"


def worksheet(*statuses):
    return (
        "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (submission)\n"
        + "".join(
            f'Participant {n},Student 0{n},s0{n}@example.org,"{status}",,10,2027-01-17 12:00\n'
            for n, status in enumerate(statuses, start=1)
        )
    )


def read_status(tmp_path, text):
    (tmp_path / "sheet.csv").write_text(worksheet(text))
    return read_statuses(read_sheet(tmp_path / "sheet.csv"), UTC)[2]


@pytest.mark.parametrize(
    "text, draft, extended",
    [
        ("Submitted for grading - 1 day 3 hours late - Graded", False, False),
        (f"Submitted for grading - Graded - {EXTENDED}", False, True),
        (f"Draft (not submitted)\n{EXTENDED}\n", True, True),
        ("No submission - Assignment is overdue by: 2 days 3 hours", False, False),
        ("Entwurf (nicht abgegeben) - Abgabe möglich bis: Montag, 18. Januar 2027, 23:59", True, True),
    ],
)
def test_a_status(tmp_path, text, draft, extended):
    status = read_status(tmp_path, text)
    assert (status.draft, status.extended_to) == (draft, datetime(2027, 1, 18, 23, 59) if extended else None)


def test_an_extension_that_cannot_be_read_is_not_passed_over(tmp_path):
    with pytest.raises(FairmarkError, match=r"Line 2 .* extension 'Monday'"):
        read_status(tmp_path, "Submitted for grading - Extension granted until: Monday")


def test_an_extension_counts_and_a_draft_is_held_until_it_is_submitted(instructor):
    right = instructor.notebook("half, double = lambda x: x / 2, lambda x: 2 * x")
    download = {f"Student 0{n}_{n}_assignsubmission_file/sums.ipynb": right for n in (1, 2)}

    def week(*statuses):
        output = instructor.collect(download, roster=worksheet(*statuses))
        instructor.run("grade", "ps1")
        return output, [(row["total"], row["status"]) for row in instructor.table().values()]

    output, marks = week(f"Submitted for grading - {EXTENDED}", "Draft (not submitted)")
    assert "s01: until 2027-01-18 23:59 EST" in output and "s02: Moodle lists this work as a draft" in output
    assert marks == [("10", "graded"), ("", "needs_review")]

    output, marks = week("Submitted for grading", "Submitted for grading")
    assert "withdrawn" in output and [total for total, _ in marks] == ["8", "8"]
