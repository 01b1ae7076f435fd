"""Late work, free late days, published marks and regrades."""

import csv
import json
import zipfile
from datetime import timedelta

import pytest

from fairmark.course.folder import Course
from fairmark.gradebook.excused import save_excused
from fairmark.gradebook.marks import load_marks
from tests.classroom import Classroom, classic_cells, wait_until
from tests.serving.course_server import Server, days_from_now, enrol

WRONG = "def square(x):\n    return x + 2"  # it passes the public check
SQUARE = "sheet/square-check"


def without_the_essay():
    return classic_cells()[:-3]


def totals(room, assignment="hw"):
    students = load_marks(Course.open(room.root), assignment).students
    return {each.id: round(each.total, 2) for each in students if each.final}


def collect_from_canvas(room, notebooks):
    download = room.root.with_name("submissions.zip")
    with zipfile.ZipFile(download, "w") as archive:
        for name, notebook in notebooks.items():
            archive.writestr(f"{name}_sheet.ipynb", json.dumps(notebook))
    return room.run("collect", room.assignment, str(download))


def test_free_late_days_follow_what_is_known_of_the_other_assignments(tmp_path):
    due = {"one": "2026-03-01 12:00", "two": "2026-03-10 12:00"}
    settings = [f"c.Fairmark.due_dates = {due}", "c.Fairmark.late_percent_per_day = 10"]
    one, two = (
        Classroom.classic(tmp_path / "course", *settings, cells=without_the_essay(), assignment=name)
        for name in due
    )
    one.configure("c.Fairmark.free_late_days = 2")
    collect_from_canvas(one, {"x_LATE_101_5001": one.filled()})
    two.hand_in("101", timestamp="2026-03-12 11:00:00 UTC")
    two.grade()
    assert totals(two, "two") == {}  # nothing says how late the first was

    one.configure("c.Fairmark.late_by = {'one': 2}")
    assert "The late penalty on two has changed for 101" in one.grade()
    assert totals(two, "two") == {"101": 5.6}
    with two.gradebook() as book:
        assert book.find_submission("two", "101").late_submission_penalty == 1.4
    save_excused(Course.open(one.root), "one", {"101": True})
    assert totals(two, "two") == {"101": 7}
    one.configure("c.Fairmark.extensions = {'one': {'101': 'some day'}}")
    assert totals(two, "two") == {}


@pytest.mark.thorough
def test_work_with_a_receipt_is_never_silently_replaced_or_given_to_another_team(tmp_path):
    due = f"c.Fairmark.due_dates = {{'hw': '{days_from_now(3)}'}}"
    room = Classroom.classic(tmp_path / "course", due, cells=without_the_essay())
    enrol(room, *map(str, range(101, 110)))
    teams = room.root / "teams.csv"
    teams.write_text("student,team\n102,a\n103,a\n106,b\n107,b\n108,c\n109,c\n")
    room.run("publish", "hw", "--teams", teams)
    wrong = room.filled(square=WRONG)
    download = {"w_101_1": wrong, "x_102_3": wrong, "y_103_2": room.filled({}), "z_LATE_104_4": wrong}
    with Server(room) as server:
        for id in ("101", "105"):
            server.student(id).hand_in()
        collect_from_canvas(room, download)
        receipts = {id: server.student(id).hand_in() for id in ("103", "104", "107", "108")}
        server.wait_for_grading()
        assert "No assignment has any work yet" in room.refusal("totals", "--to", tmp_path / "totals.csv")
        teams.write_text("student,team\n102,a\n103,a\n107,c\n108,c\n109,c\n")
        room.run("publish", "hw", "--teams", teams)
        wait_until(lambda: server.student("109").page()["team"] == ["Synthetic 107", "Synthetic 108"])
        server.student("109").get(f"api/attempts/{receipts['107']['id']}", 404)
        assert len(server.student("109").page()["attempts"]) == 1
    room.hand_in("105", wrong, timestamp="2026-01-01 00:00:00 UTC")
    for _ in range(2):  # collecting the same download again changes nothing
        room.grade()
        marks = {each.id: each for each in load_marks(Course.open(room.root), "hw").students}
        assert totals(room) == {"104": 7} and not marks["104"].late
        assert (marks["101"].total, marks["102"].total) == (7, 7)
        assert "has a receipt" in marks["105"].why_not_final
        assert "has since been changed" in marks["109"].why_not_final
        collect_from_canvas(room, download)


@pytest.mark.thorough
def test_an_extension_from_the_formgrader_is_the_whole_teams(tmp_path):
    settings = [
        f"c.Fairmark.due_dates = {{'hw': '{days_from_now(-1.5)}'}}",
        "c.Fairmark.late_percent_per_day = 10",
    ]
    room = Classroom.classic(tmp_path / "course", *settings, cells=without_the_essay())
    Classroom.classic(room.root, assignment="undated")
    enrol(room, "s01", "s02")
    (room.root / "teams.csv").write_text("student,team\ns01,a\ns02,a\n")
    room.hand_in("s01", room.filled({}), timestamp=f"{days_from_now(-2)}:00 UTC")
    room.grade()
    with room.gradebook() as book:
        book.find_submission("hw", "s01").extension = timedelta(days=5)
    room.run("publish", "hw", "--marks", "--teams", room.root / "teams.csv")
    room.run("publish", "undated")
    room.configure(
        "c.Fairmark.extensions = {'undated': {'s01': 2}}"
    )  # a slip, which must not stop the others
    with Server(room) as server:
        mate = server.student("s02")
        assert [each["hasMarks"] for each in mate.get("api/assignments")["assignments"]] == [False]
        assert "extends no due date" in server.staff.get("api/staff/assignments")["troubles"][0]
        mate.hand_in()
        server.wait_for_grading()
    assert totals(room) == {"s01": 7, "s02": 7}


def test_free_late_days_go_to_the_earliest_late_work(tmp_path):
    due = {"one": "2026-03-01 12:00", "two": "2026-03-10 12:00"}
    settings = [f"c.Fairmark.due_dates = {due}", "c.Fairmark.late_percent_per_day = 10"]
    one, two = (
        Classroom.classic(tmp_path / "course", *settings, cells=without_the_essay(), assignment=name)
        for name in due
    )
    one.configure("c.Fairmark.free_late_days = 3")
    for student, days in {"s01": (2, 2), "s02": (0, 3), "s03": (5, 1)}.items():
        one.hand_in(student, timestamp=f"2026-03-{1 + days[0]:02} 11:00:00 UTC")
        two.hand_in(student, timestamp=f"2026-03-{10 + days[1]:02} 11:00:00 UTC")
    two.grade()  # the order of grading does not matter
    one.grade()
    assert totals(one, "one") == {"s01": 7, "s02": 7, "s03": 5.6}
    assert totals(two, "two") == {"s01": 6.3, "s02": 7, "s03": 6.3}
    two.run("feedback", "two")
    assert "It used 1 free late day." in (two.root / "feedback/s01/two/sheet.html").read_text()

    one.configure("c.Fairmark.extensions = {'one': {'s01': 2}}")  # that gives the days back
    assert totals(two, "two")["s01"] == 7
    two.run("export", "two", "--to", tmp_path / "marks.csv")
    assert next(csv.DictReader((tmp_path / "marks.csv").read_text().splitlines()))["total"] == "7"


def test_from_late_work_to_the_reply_about_a_regrade(tmp_path):
    room = Classroom.classic(
        tmp_path / "course",
        f"c.Fairmark.due_dates = {{'hw': '{days_from_now(-1.5)}'}}",
        "c.Fairmark.late_percent_per_day = 10",
        "c.Fairmark.free_late_days = 1",
        "c.Fairmark.extensions = {'hw': {'s03': 9}}",
        cells=without_the_essay(),
    )
    enrol(room, "s01", "s02", "s03", "s04")
    room.hand_in("s01", room.filled({}), timestamp=f"{days_from_now(-2)}:00 UTC")
    with Server(room) as server:
        late, wrong, extended, absent = (server.student(f"s0{number}") for number in (1, 2, 3, 4))
        late.hand_in(status=404)
        room.run("publish", "hw")

        warned = late.hand_in(status=409, ask="yes")
        assert "2 days late, and replaces work that was on time" in warned["error"]
        assert late.page()["attempts"] == [] and late.page()["work"]["daysLate"] == 0
        receipt = late.hand_in(ask="yes", agreed=warned["warnings"])
        assert (late.page()["freeDaysSpent"], late.page()["freeDaysLeft"]) == (1, 0)
        assert list(room.root.glob("submitted_earlier/s01/**/sheet.ipynb"))
        mistaken = wrong.hand_in(room.filled(square=WRONG), ask="yes")
        assert all(wrong.passes(mistaken).values())
        early = extended.hand_in()
        regrades = f"{wrong.assignment}/regrades"
        wrong.post(regrades, 409, question=SQUARE, reason="Too soon.")
        server.wait_for_grading()

        said = room.run("publish", "hw", "--marks")
        assert "2 students can see a final mark" in said
        assert (late.attempt(receipt)["total"], wrong.attempt(mistaken)["total"]) == (6.3, 4.5)
        assert "What went wrong" in wrong.get(f"{wrong.assignment}/feedback")["pages"][0]
        for student in (wrong, absent):
            assert "no more work" in student.hand_in(status=403)["error"]
        assert extended.attempt(early)["total"] is None
        extended.get(f"{extended.assignment}/feedback", 404)

        wrong.post(regrades, 422, question=SQUARE, reason=" ")
        wrong.post(regrades, 422, question="sheet/none", reason="Please.")
        wrong.post(regrades, 201, question=SQUARE, reason="2 + 2 is <b>4</b>.")
        wrong.post(regrades, 409, question=SQUARE, reason="Again.")
        assert late.get(f"{late.assignment}/feedback")["regrades"] == []
        (listed,) = server.staff.get("mark/hw/api/attention")["students"]
        assert [concern["kind"] for concern in listed["concerns"]] == ["regrade"]
        (request,) = server.staff.get("mark/hw/api/student", student=listed["id"])["regrades"]
        reply = {"student": listed["id"], "regrade": request["id"]}
        server.staff.post("mark/hw/api/reply", 422, **reply, note="")
        server.staff.post("mark/hw/api/reply", **reply, note="Try 3.")
        server.staff.post("mark/hw/api/reply", 422, **reply, note="Another marker's.")
        assert [each["reply"] for each in wrong.get(f"{wrong.assignment}/feedback")["regrades"]] == ["Try 3."]
        assert server.staff.get("mark/hw/api/attention")["students"] == []

        with room.editing_source() as source:
            source.cells[-1].source = source.cells[-1].source.replace("== 87", "> 86")
        assert late.attempt(receipt)["total"] is None  # it is no longer final
        assert "can see no marks" in server.staff.get("api/staff/assignments/hw")["warnings"][0]
        room.grade()
        assert late.attempt(receipt)["total"] == 6.3

        extended.hand_in()
        room.run("publish", "hw", "--marks", "--withdraw")
        assert late.attempt(receipt)["total"] is None
        room.run("publish", "hw", "--withdraw")
        late.get(f"api/attempts/{receipt['id']}", 404)
        assert late.get("api/assignments")["assignments"] == []


@pytest.mark.thorough
def test_a_changed_course_is_taken_up_and_a_broken_one_still_takes_work(tmp_path):
    room = Classroom.classic(tmp_path / "course")
    enrol(room, "s01", "s02")
    room.run("publish", "hw")
    with Server(room) as server:
        student = server.student("s01")
        assert all(student.passes(student.hand_in()).values())
        room.configure(f"c.Fairmark.due_dates = {{'hw': '{days_from_now(-0.5)}'}}")
        assert student.page()["daysLateNow"] == 1

        with room.editing_source() as source:
            source.cells[4].source = source.cells[4].source.replace("double(1) == 2", "double(5) == 10")
        room.run("release", "hw", "--force", "--skip-audit")
        constant = room.filled(double="double = lambda x: 2")
        wait_until(lambda: not student.passes(student.hand_in(constant))["double-check"], 20)

        room.configure("c.CourseDirectory.student_id_exclude = 's02'")
        server.student("s02").get("api/me", 403)
        room.configure("this is not Python")
        receipt = student.hand_in()
        assert "earlier settings hold" in json.dumps(server.staff.get("api/staff/assignments")["troubles"])
        assert all(student.passes(receipt).values())


def test_it_refuses_to_run_without_the_sandbox(classic):
    classic.configure("c.Fairmark.sandbox = False")
    assert "does not run without the sandbox" in classic.refusal("serve", "--port", "0")
    assert "No such option" in classic.run("serve", "--no-sandbox", code=2)
