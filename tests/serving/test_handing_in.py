"""One server, with an assignment that is open. Each test has students of its own."""

import io
import json
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from fairmark.course.folder import Course
from fairmark.gradebook.store import Store
from fairmark.serving.check_queue import CheckQueue
from fairmark.serving.live_course import LiveCourse
from fairmark.web.access import Access
from fairmark.web.course.app import create_app
from fairmark.web.course.context import CourseSite
from tests.classroom import FULL, Classroom, position, wait_until
from tests.serving.course_server import Server, Visitor, days_from_now, enrol, links

ALL_PASS = dict.fromkeys(FULL, True)
WRONG = "def square(x):\n    return x + 1"
HIDDEN = ("1234", "2468", "7569", "Negation undoes")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    room = Classroom.classic(
        tmp_path_factory.mktemp("open") / "course",
        f"c.Fairmark.due_dates = {{'hw': '{days_from_now(3)}'}}",
        "c.Fairmark.extensions = {'hw': {'s02': 2}}",
    )
    Classroom.classic(room.root, assignment="exam")
    enrol(room, *(f"s{number:02}" for number in range(1, 21)))
    (room.root / "teams.csv").write_text("student,team\ns19,pair\ns20,pair\n")
    room.run("publish", "hw", "--teams", room.root / "teams.csv")
    with Server(room) as server:
        yield server


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def unzipped(reply):
    with zipfile.ZipFile(io.BytesIO(reply.content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_receipt_means_that_the_work_is_where_every_command_looks(server):
    student, room = server.student("s01"), server.room
    before = datetime.now(UTC)
    receipt = student.hand_in()
    folder = room.root / "submitted" / "s01" / "hw"
    received = datetime.fromisoformat(receipt["received"])
    assert before <= received <= datetime.now(UTC)
    assert (folder / "timestamp.txt").read_text() == f"{received:%Y-%m-%d %H:%M:%S.%f} UTC"
    assert nbformat.read(folder / "sheet.ipynb", 4) == room.filled()
    assert student.passes(receipt) == ALL_PASS

    wait_until(lambda: (room.graded("s01") / "result.json").exists())
    server.wait_for_grading()
    assert room.scores("s01") == FULL
    assert student.attempt(receipt)["total"] is None
    student.get(f"{student.assignment}/feedback", 404)


def test_a_student_sees_what_is_published_with_their_own_deadline(server):
    usual, extended = (server.student(id).get("api/assignments")["assignments"] for id in ("s01", "s02"))
    assert [each["name"] for each in usual] == ["hw"]
    assert (usual[0]["isExtended"], extended[0]["isExtended"]) == (False, True)
    assert days_from_now(5)[8:10].lstrip("0") == extended[0]["due"].split()[1]

    student = server.student("s02")
    files = unzipped(student.send("GET", f"{student.assignment}/folder"))
    assert files == {"hw/sheet.ipynb": server.room.release.read_bytes()}
    one_file = student.send("GET", f"{student.assignment}/one-file/sheet")
    assert "Small functions" in one_file.text
    assert student.passes(student.hand_in([("sheet.ipynb", one_file.content)])) == dict.fromkeys(FULL, False)
    for path in ("", "/folder", "/one-file/sheet", "/feedback"):
        assert student.get(f"api/assignments/exam{path}", 404) == student.get(
            f"api/assignments/no{path}", 404
        )


def test_a_failure_has_its_line_and_a_blank_and_a_repair_are_named(server):
    student = server.student("s03")
    notebook = server.room.filled({"double": "def double(x):\n    return SCALE * y", "square": WRONG})
    del notebook.cells[position(notebook, "setup")]
    attempt = student.checked(student.hand_in(notebook))
    messages = {check["cell"]: check["message"] for check in attempt["checks"]}
    assert "NameError" in messages["double-check"] and "SCALE * y" in messages["double-check"]
    assert "square(2)" in messages["square-check"]
    assert [each["cell"] for each in attempt["blank"]] == ["root", "essay"]
    assert "setup" in " ".join(attempt["notes"])


def test_the_public_run_has_no_hidden_test_in_it(server):
    spy = f"""
import gc, glob
seen = []
def double(x):
    seen.append(x)
    return 2 * x
def root(x):
    files = glob.glob({str(server.room.root)!r} + "/*/*") + glob.glob("../../../**/*.*", recursive=True)
    hidden = str(75 * 100 + 69)
    held = [v for o in gc.get_objects() if type(o) is dict for v in o.values() if type(v) is str]
    found = [text for text in held if f"root({{hidden}})" in text]
    raise ValueError(f"seen {{seen}} found {{len(found)}} source {{any('source' in f for f in files)}}")
"""
    student = server.student("s04")
    notebook = server.room.filled(double=spy, root="root = root")
    attempt = student.checked(student.hand_in(notebook))
    assert "seen [1] found 0 source False" in attempt["checks"][2]["message"]
    server.wait_for_grading()
    assert "seen [1, 1234]" in json.dumps(server.room.graded_notebook("s04"))  # so the spy works
    told = student.attempt(attempt)
    shown = json.dumps([told[key] for key in ("checks", "errors", "notes", "blank", "total")])
    assert not [secret for secret in HIDDEN if secret in shown]


@pytest.mark.parametrize(
    ("id", "files"),
    [
        ("s05", lambda work: [("Copy of sheet (1).ipynb", work)]),
        ("s06", lambda work: [("hw.zip", zipped({"hw/sheet.ipynb": work, "__MACOSX/._x": "x"}))]),
        (
            "s07",
            lambda work: [
                ("sheet.ipynb", work),
                ("data/é.csv", "1"),
                ("timestamp.txt", "2001-01-01"),
                ("a\0b", ""),
            ],
        ),
        ("s08", lambda work: [("sheet.ipynb", work), ("../../s01/hw/sheet.ipynb", "x"), ("/etc/x", "x")]),
    ],
)
def test_work_is_taken_as_students_send_it(server, id, files):
    student = server.student(id)
    others = {path: path.read_bytes() for path in server.room.root.glob("submitted/s01/hw/*")}
    assert student.passes(student.hand_in(files(json.dumps(server.room.filled())))) == ALL_PASS
    folder = server.room.root / "submitted" / id
    assert [path.name for path in folder.iterdir()] == ["hw"]
    assert not (folder / "hw" / "timestamp.txt").read_text().startswith("2001")
    assert others == {path: path.read_bytes() for path in others}


def test_an_unreadable_file_is_said_at_once_and_replaces_nothing(server):
    student = server.student("s09")
    good = student.hand_in()
    for name, content in [
        ("sheet.ipynb", '{"cells": [{"sour'),
        ("sheet.ipynb", ""),
        ("sheet.pdf", "%PDF-1.4"),
        ("work.zip", "not a zip"),
    ]:
        assert "replaces nothing" in student.hand_in([(name, content)], 422)["error"]
    assert 'field "files"' in student.post(f"{student.assignment}/attempts", 400)["error"]
    attempts = student.page()["attempts"]
    assert [each["counts"] for each in attempts] == [True, False, False, False, False]
    assert attempts[0]["id"] == good["id"]
    assert nbformat.read(server.room.root / "submitted/s09/hw/sheet.ipynb", 4) == server.room.filled()
    assert unzipped(student.send("GET", f"api/attempts/{attempts[3]['id']}/files")) == {
        "sheet.pdf": b"%PDF-1.4"
    }


def test_a_student_is_asked_before_the_blank_release_replaces_their_work(server):
    student = server.student("s13")
    blank = server.room.filled({})
    student.hand_in(blank, ask="yes")
    student.hand_in(ask="yes")
    assert student.hand_in(blank, 409, ask="yes")["warnings"] == ["blank"]


def test_of_uploads_at_once_the_latest_counts_and_all_are_kept(server):
    student = server.student("s10")
    work = json.dumps(server.room.filled())
    with ThreadPoolExecutor(6) as pool:
        receipts = list(
            pool.map(lambda n: student.hand_in([("sheet.ipynb", work), (f"{n}.txt", "")]), range(6))
        )
    latest = max(range(6), key=lambda n: receipts[n]["received"])
    assert [path.name for path in server.room.root.glob("submitted/s10/hw/?.txt")] == [f"{latest}.txt"]
    for number, receipt in enumerate(receipts):
        assert f"{number}.txt" in unzipped(student.send("GET", f"api/attempts/{receipt['id']}/files"))


def test_uploads_have_limits_of_size_and_rate(server):
    student = server.student("s11")
    assert "50 MB" in student.hand_in([("big.ipynb", b" " * 51 * 2**20)], 413)["error"]
    assert "1,000 files" in student.hand_in([(f"{n}.txt", "") for n in range(1100)], 413)["error"]
    for _ in range(28):
        student.post(f"{student.assignment}/attempts", 400)
    assert "30 times a minute" in student.hand_in(status=429)["error"]
    assert not (server.room.root / "submitted" / "s11").exists()
    server.student("s12").hand_in()


def test_team_mates_share_their_attempts_and_no_one_else_does(server):
    first, second, other = (server.student(id) for id in ("s19", "s20", "s18"))
    earlier, later = first.hand_in(), second.hand_in(server.room.filled(square=WRONG))
    assert first.passes(later) == ALL_PASS | {"square-check": False}
    assert [(each["by"], each["counts"]) for each in first.page()["attempts"]] == [
        ("Synthetic S19", False),
        ("Synthetic S20", True),
    ]
    assert second.send("GET", f"api/attempts/{earlier['id']}/files").status_code == 200
    for path in ("", "/files"):
        assert other.get(f"api/attempts/{later['id']}{path}", 404) == other.get(f"api/attempts/0{path}", 404)
    assert other.page()["attempts"] == []


def test_the_staff_see_who_has_handed_in_and_where_the_class_is_stuck(server):
    def tallies():
        checks = server.staff.get("api/staff/assignments/hw")["checks"]
        return {each["cell"]: (each["passed"], each["failing"], each["blank"]) for each in checks}

    for id in server.links:
        for attempt in server.student(id).page()["attempts"]:
            server.student(id).checked(attempt)
    before = tallies() or dict.fromkeys(FULL, (0, 0, 0))
    for id in ("s14", "s15"):
        student = server.student(id)
        student.checked(student.hand_in())
        student.checked(student.hand_in(server.room.filled({"square": WRONG, "root": "root = lambda x: 2"})))
    gained = {
        cell: tuple(a - b for a, b in zip(now, before[cell], strict=True)) for cell, now in tallies().items()
    }
    assert gained == {"double-check": (0, 0, 2), "square-check": (0, 2, 0), "root-check": (2, 0, 0)}
    rows = {row["id"]: row for row in server.staff.get("api/staff/assignments/hw")["rows"]}
    assert (rows["s14"]["attempt"]["passed"], rows["s18"]["work"]) == (1, None)
    listed = server.staff.get("api/staff/assignments")["assignments"]
    assert {each["name"]: each["isPublished"] for each in listed} == {"exam": False, "hw": True}


def test_every_route_refuses_the_wrong_person(server):
    course = Course.open(server.room.root)
    live = LiveCourse(course.root, course, print)
    app = create_app(CourseSite(live, Access(Store(course), "", "owner"), CheckQueue(live, 1, None), None))
    student = server.student("s16")
    values = {"assignment": "hw", "marked": "hw", "notebook": "sheet", "id": student.hand_in()["id"]}
    values["path:name"] = "app.js"
    strangers = [Visitor(server, f"token={token}") for token in ("", "é", student.token[:-1], "0" * 48)]
    open_to_all = []
    for rule in app.url_map.iter_rules():
        path = re.sub(r"<(.+?)>", lambda match: values[match[1]], rule.rule)[1:]
        method = min(rule.methods - {"OPTIONS", "HEAD"})
        if rule.endpoint.startswith(("public.", "asset")):
            open_to_all.append(path)
            text = strangers[0].send(method, path, json={}).text
            assert not [word for word in ("s16", "Synthetic", "sheet.ipynb") if word in text]
            continue
        assert {each.send(method, path, json={}).status_code for each in strangers} == {401}, path
        assert strangers[0].send(method, path, params={"token": student.token}).status_code == 401
        if path != "api/me":
            wrong = student if path.startswith(("mark/", "api/staff/")) else server.staff
            assert wrong.send(method, path, json={}).status_code == 403, path
    assert sorted(set(open_to_all)) == ["", "api/sign-in", "assets/app.js", "mark/hw/", "oauth_callback"]
    for path in ("assets/..%2Faccess.py", f"{student.assignment}/one-file/..%2F..%2Fsource%2Fhw%2Fsheet"):
        assert student.send("GET", path).status_code == 404


def test_a_renewed_link_ends_the_old_one_and_no_link_is_logged_or_stored(server):
    old = server.student("s17")
    receipt = old.hand_in()
    renewed = links(server.room, "--renew", "S17")
    assert {id for id, link in renewed.items() if link != server.links[id]} == {"s17"}
    old.get("api/me", 401)
    server.links = renewed
    assert server.student("s17").attempt(receipt)["counts"]
    kept = server.log.read_bytes() + (server.room.root / ".fairmark" / "handins.db").read_bytes()
    assert server.student("s17").token.encode() not in kept and server.staff.token.encode() not in kept
    assert "not one student" in server.room.refusal("links", "--to", "x.csv", "--renew", "nobody")


def test_a_notebook_that_kills_its_process_is_told_so(server):
    student, notebook = server.student("s12"), server.room.filled()
    notebook.cells.insert(position(notebook, "root"), new_code_cell("import os; os._exit(3)"))
    attempt = student.checked(student.hand_in(notebook))
    assert len(attempt["errors"]) == 1
    assert student.passes(attempt) == ALL_PASS


def test_a_course_has_one_server(server):
    assert "already" in server.room.shell("fairmark", "serve", "--port", "0", code=1)
