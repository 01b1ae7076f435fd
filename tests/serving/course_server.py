"""A real `fairmark serve` on 127.0.0.1, and people who use it without a browser."""

import csv
import json
import re
import subprocess
from datetime import UTC, datetime, timedelta

import requests

from tests.classroom import wait_until


def days_from_now(days):
    return f"{datetime.now(UTC) + timedelta(days=days):%Y-%m-%d %H:%M}"


def enrol(room, *students):
    roster = room.root / "roster.csv"
    roster.write_text(
        "id,first_name,last_name\n" + "".join(f"{id},Synthetic,{id.upper()}\n" for id in students)
    )
    return links(room, "--roster", roster)


def links(room, *flags):
    sheet = room.root / "links.csv"
    room.run("links", "--to", sheet, *flags)
    rows = csv.DictReader(sheet.read_text(encoding="utf-8-sig").splitlines())
    return {row["student"]: row["link"] for row in rows}


class Server:
    def __init__(self, room, *flags, port=0):
        self.room, self.log = room, room.root.with_name("serve.log")
        with self.log.open("w") as output:
            command = ["fairmark", "serve", "--port", str(port), *flags]
            self.process = subprocess.Popen(command, cwd=room.root, stdout=output, stderr=output)
        wait_until(lambda: "Ctrl-C" in self.log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()
        self.address = re.search(r"Serving at (\S+)", self.log.read_text())[1]
        self.links = links(room)
        self.staff_link = (room.root / ".fairmark" / "staff-link.txt").read_text().strip()
        self.staff = Visitor(self, self.staff_link)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
        assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def student(self, id):
        return Visitor(self, self.links[id])

    def wait_for_grading(self):
        """Of all that has been handed in. `load_marks` would not say when the batch has let go."""
        from fairmark.course.folder import Course
        from fairmark.gradebook import handins

        with handins.open_handins(Course.open(self.room.root)) as store:

            def is_done():
                with store.reading(handins.SCHEMA) as db:
                    return not handins.ungraded(db)

            wait_until(is_done)


class Visitor:
    def __init__(self, server, link):
        self.server, self.token = server, link.partition("token=")[2]
        self.assignment = f"api/assignments/{server.room.assignment}"

    def send(self, method, path, **options):
        with requests.Session() as session:
            session.trust_env = False
            headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
            return session.request(method, self.server.address + path, headers=headers, timeout=60, **options)

    def get(self, path, status=200, **query):
        reply = self.send("GET", path, params=query)
        assert reply.status_code == status, reply.text
        return reply.json()

    def post(self, path, status=200, **body):
        reply = self.send("POST", path, json=body)
        assert reply.status_code == status, reply.text
        return reply.json()

    def hand_in(self, work=None, status=201, **form):
        """`work` is a notebook, or a list of names and contents."""
        room = self.server.room
        work = room.filled() if work is None else work
        files = work if isinstance(work, list) else [(f"{room.notebook}.ipynb", json.dumps(work))]
        parts = [("files", file) for file in files]
        reply = self.send("POST", f"{self.assignment}/attempts", files=parts, data=form)
        assert reply.status_code == status, reply.text
        return reply.json()

    def attempt(self, receipt):
        return self.get(f"api/attempts/{receipt['id']}")

    def checked(self, receipt):
        wait_until(lambda: self.attempt(receipt)["status"] == "checked")
        return self.attempt(receipt)

    def passes(self, receipt):
        return {check["cell"]: check["passed"] for check in self.checked(receipt)["checks"]}

    def page(self):
        return self.get(self.assignment)
