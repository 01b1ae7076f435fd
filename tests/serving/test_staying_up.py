"""Kills, endless loops, slow uploads and a cluster."""

import json
import shutil
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime

import psutil
import pytest
import requests

from fairmark.basics.times import now
from fairmark.course.folder import Course
from fairmark.gradebook.marks import load_marks
from fairmark.web.listening import RECEIVED, answer_in_background, listen
from tests.batch.test_cluster import Cluster
from tests.classroom import FULL, Classroom, running, wait_until
from tests.serving.course_server import Server, enrol

pytestmark = pytest.mark.thorough
STUDENTS = [f"s{number:02}" for number in range(8)]


@pytest.fixture
def room(tmp_path):
    room = Classroom.classic(tmp_path / "course", "c.Execute.timeout = 40")
    enrol(room, *STUDENTS)
    room.run("publish", "hw")
    return room


def test_every_receipt_survives_a_kill(room):
    work = json.dumps(room.filled())
    receipts = {id: [] for id in STUDENTS}

    def keep_handing_in(student, id):
        with suppress(requests.RequestException):
            for number in range(25):
                receipts[id].append(student.hand_in([("sheet.ipynb", work), ("number.txt", str(number))]))

    with Server(room) as server, ThreadPoolExecutor(len(STUDENTS)) as pool:
        for id in STUDENTS:
            pool.submit(keep_handing_in, server.student(id), id)
        wait_until(lambda: all(len(each) > 2 for each in receipts.values()))
        family = psutil.Process(server.process.pid).children(recursive=True)
        server.process.kill()
    wait_until(lambda: not running(family))

    with Server(room) as server:
        for id in STUDENTS:
            student = server.student(id)
            attempts = student.page()["attempts"]
            assert [each["id"] for each in receipts[id]] == [each["id"] for each in attempts][
                : len(receipts[id])
            ]
            assert attempts[-1]["counts"]
            assert (room.root / "submitted" / id / "hw" / "number.txt").read_text() == str(len(attempts) - 1)
            assert all(all(student.passes(each).values()) for each in attempts)
        server.wait_for_grading()
    assert all(room.scores(id) == FULL for id in STUDENTS)


def test_endless_loops_hold_up_no_one_else(room):
    endless = room.filled(double="while True: pass")
    slow = room.filled(double="import time; time.sleep(2)\ndouble = lambda x: 2 * x")
    with Server(room, "--jobs", "2") as server:
        patient = server.student("s00")
        assert all(patient.passes(patient.hand_in(slow)).values())
        stuck = {id: [server.student(id).hand_in(endless) for _ in range(3)][-1] for id in STUDENTS[1:4]}
        other = server.student("s07")
        assert all(other.passes(other.hand_in()).values())
        # Had it waited for the time limit of any of those, that one would have its result too.
        assert {server.student(id).attempt(receipt)["status"] for id, receipt in stuck.items()} == {"waiting"}
        family = psutil.Process(server.process.pid).children(recursive=True)
    wait_until(lambda: not running(family), 30)


def test_a_requests_time_is_that_of_its_last_byte_though_every_thread_is_busy():
    free, stamps = threading.Event(), []

    def app(environ, start_response):
        free.wait(30)
        stamps.append(datetime.fromisoformat(environ[RECEIVED]))
        start_response("200 OK", [])
        return []

    listener = listen("127.0.0.1", [0])
    answer_in_background(app, listener, threads=1)
    head = b"POST / HTTP/1.1\r\nHost: x\r\nfairmark.received: 2001-01-01\r\nContent-Length: 2\r\n\r\n"
    address = listener.getsockname()
    with socket.create_connection(address, 30) as first, socket.create_connection(address, 30) as second:
        first.sendall(head + b"ab")
        second.sendall(head + b"a")
        time.sleep(0.3)
        last_byte = now()
        second.sendall(b"b")
        time.sleep(1)
        freed = now()
        free.set()
        assert second.recv(12) == b"HTTP/1.1 200"
    assert last_byte <= stamps[1] < freed


def test_an_attempt_that_was_recorded_and_not_swapped_in_is_at_the_next_start(room):
    folder = room.root / "submitted" / "s00" / "hw"
    with Server(room) as server:
        server.student("s00").hand_in(room.filled({}))
        earlier = shutil.copytree(folder, room.root.with_name("earlier"))
        server.student("s00").hand_in()
    folder.rename(folder.with_name(".hw.new"))
    earlier.rename(folder)
    with Server(room) as server:
        server.wait_for_grading()
    assert room.scores("s00") == FULL


def test_work_for_a_withdrawn_assignment_does_not_stop_the_grading_of_another(room):
    other = Classroom.classic(room.root, assignment="other")
    other.run("publish", "other")
    with Server(room) as server:
        server.student("s00").hand_in()
        room.run("publish", "hw", "--withdraw")
        student = server.student("s01")
        student.assignment = "api/assignments/other"
        student.hand_in()
        wait_until(lambda: (other.graded("s01") / "result.json").exists(), 45)


def test_work_that_comes_while_grade_runs_is_never_given_the_earlier_mark(room):
    slow = room.filled(double="import time; time.sleep(3)\ndouble = lambda x: 2 * x")
    with Server(room) as server:
        student = server.student("s00")
        student.hand_in(slow)
        batch = room.start("fairmark", "grade", "hw")
        for number in range(8):
            time.sleep(0.5)
            student.hand_in([("sheet.ipynb", json.dumps(slow)), (f"{number}.txt", "")])
        student.hand_in(room.filled({}))
        assert batch.wait(120) == 0, batch.stdout.read()
        (marks,) = load_marks(Course.open(room.root), "hw", ["s00"]).students
        assert marks.has("ungraded") or marks.total == 0
        batch.stdout.close()
        server.wait_for_grading()
    assert room.scores("s00") == dict.fromkeys(FULL, 0)


def test_a_checker_that_is_killed_comes_back(room):
    with Server(room) as server:
        student = server.student("s00")
        student.checked(student.hand_in())
        for child in psutil.Process(server.process.pid).children():
            child.kill()
        assert all(student.passes(student.hand_in()).values())


def test_the_same_queue_runs_on_dask(tmp_path):
    room = Classroom.starter(tmp_path / "course")
    enrol(room, "s01")
    room.run("publish", "ps1")
    cluster = Cluster(tmp_path)
    try:
        worker = cluster.add_worker()
        with Server(room, "--scheduler", cluster.address) as server:
            student = server.student("s01")
            passes = student.passes(student.hand_in(room.filled(room.solutions(), skewed="skewed = 'a'")))
            assert [cell for cell, passed in passes.items() if not passed] == ["skewed-check"]
            assert psutil.Process(worker.pid).children()
            server.wait_for_grading()
        assert sum(room.scores("s01").values()) == 6
    finally:
        for process in reversed(cluster.processes):
            cluster.end(process)
