"""Kills, endless loops, slow uploads and a cluster."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import urlsplit

import psutil
import pytest
import requests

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
        # Each of those has 40 seconds to go.
        assert {server.student(id).attempt(receipt)["status"] for id, receipt in stuck.items()} == {"waiting"}
        family = psutil.Process(server.process.pid).children(recursive=True)
    wait_until(lambda: not running(family), 30)


def test_the_time_is_that_of_the_uploads_end(room):
    with Server(room) as server:
        student, address = server.student("s00"), urlsplit(server.address)
        request = requests.Request(
            "POST", server.address, files={"files": ("a.ipynb", json.dumps(room.filled()))}
        )
        prepared = request.prepare()
        headers = {"Host": "x", "Authorization": f"Bearer {student.token}", **prepared.headers}
        headers["fairmark.received"] = "2001-01-01T00:00:00"
        lines = [f"POST /{student.assignment}/attempts HTTP/1.1", *map(": ".join, headers.items()), "", ""]
        with socket.create_connection((address.hostname, address.port), 30) as connection:
            connection.sendall("\r\n".join(lines).encode() + prepared.body[:-5])
            time.sleep(0.5)
            last_byte = datetime.now(UTC)
            connection.sendall(prepared.body[-5:])
            assert connection.recv(12) == b"HTTP/1.1 201"
        assert datetime.fromisoformat(student.page()["attempts"][0]["received"]) >= last_byte


def test_work_that_comes_while_grade_runs_is_never_given_the_earlier_mark(room):
    slow = room.filled(double="import time; time.sleep(3)\ndouble = lambda x: 2 * x")
    with Server(room) as server:
        student = server.student("s00")
        student.hand_in(slow)
        batch = room.start("fairmark", "grade", "hw")
        for _ in range(8):
            time.sleep(0.5)
            student.hand_in(slow)
        student.hand_in(room.filled({}))
        assert batch.wait(120) == 0, batch.stdout.read()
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
