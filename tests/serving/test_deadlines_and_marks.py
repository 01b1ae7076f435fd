"""Late work, free late days, published marks and regrades."""

import csv
import json

import pytest

from fairmark.course.folder import Course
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
