"""Real `dask scheduler` and `dask worker` processes, on loopback."""

import json
import os
import socket
import subprocess

import psutil
import pytest
from nbformat.v4 import new_code_cell

from tests.classroom import Classroom, finish, running, wait_until
from tests.runner.test_sandbox import FORBID

pytestmark = pytest.mark.thorough
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
PROBE = """
import glob, socket
def works(action):
    try:
        return bool(action())
    except OSError:
        return False
print(
    works(lambda: socket.create_connection(("127.0.0.1", {port}), 5)),
    works(lambda: open("../../../../../course/reference/__init__.py").read()),
    works(lambda: __import__("os").stat("../../../../../course/reference/__init__.py")),
    open("../../../data/table.csv").read() + open("given.txt").read(),
)
"""


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        file = folder / "scheduler.json"
        self.start("dask", "scheduler", *LOOPBACK, "--port", "0", "--scheduler-file", str(file))
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def start(self, *command, **environment):
        log = self.folder / f"{len(self.processes)}.log"
        with log.open("w") as output:
            env = {**os.environ, **environment}
            self.processes.append(
                subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=output, env=env)
            )
        return log

    def add_worker(self, *prefix, **environment):
        command = ["dask", "worker", self.address, *LOOPBACK, "--nthreads", "1", "--no-nanny"]
        log = self.start(*prefix, *command, "--local-directory", str(self.folder), **environment)
        wait_until(lambda: "Registered to" in log.read_text())
        return self.processes[-1]

    def end(self, process):
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.end(cluster.processes[0])


@pytest.fixture
def cluster(scheduler):
    yield scheduler
    for worker in scheduler.processes[1:]:
        scheduler.end(worker)


def test_a_worker_dies_and_the_scores_equal_a_local_run(cluster, tmp_path):
    room = Classroom.starter(tmp_path / "course")
    (room.root / "data").mkdir()
    (room.root / "data" / "table.csv").write_text("shipped ")
    room.source.with_name("given.txt").write_text("too")
    room.configure("c.Fairmark.allow_paths = ['data']")
    students = [f"s{number:02}" for number in range(12)]
    for number, student in enumerate(students):
        mean = f"import time\ntime.sleep(0.3)\nmean = lambda x: x.sum() / (len(x) - {number % 3})"
        notebook = room.filled(room.solutions(), mean=mean)
        notebook.cells.append(new_code_cell(PROBE.format(port=cluster.address.rpartition(":")[2])))
        room.hand_in(student, notebook)
    # Without namespaces the worker's copy of the reference is in view, so the probe has a real target.
    doomed, survivor = (cluster.add_worker(*FORBID, "unshare") for _ in range(2))

    batch = room.start("fairmark", "grade", "ps1", "--scheduler", cluster.address)
    wait_until(lambda: len(list(room.root.glob("autograded/*/ps1"))) >= 2 or batch.poll() is not None)
    family = psutil.Process(doomed.pid).children(recursive=True)
    cluster.end(doomed)
    assert len(list(room.root.glob("autograded/*/ps1"))) < len(students)
    output = finish(batch)
    assert (batch.returncode, "Graded 12" in output) == (0, True), output
    assert family
    wait_until(lambda: not running(family) and not psutil.Process(survivor.pid).children())
    # The reference is there, but neither it nor the scheduler can be reached.
    assert room.graded_notebook("s00").cells[-1].outputs[0].text == "False False True shipped too\n"

    remote = {student: (room.scores(student), room.cells(student)) for student in students}
    room.grade("--force", "--jobs", "4")
    assert remote == {student: (room.scores(student), room.cells(student)) for student in students}
    assert {scores["mean-check"] for scores, _ in remote.values()} == {0, 2}


def test_a_cluster_that_cannot_do_the_job_says_why(cluster, classic, tmp_path):
    classic.hand_in("s")
    classic.configure("c.Fairmark.cluster_wait = 0.5")

    def refusal():
        return classic.refusal("grade", "hw", "--scheduler", cluster.address)

    unconfined = cluster.add_worker(*FORBID, "landlock", *FORBID, "setuid")
    assert "--no-sandbox" in refusal()
    cluster.end(unconfined)
    wait_until(lambda: "has had no worker" in refusal())

    other = tmp_path / "packages" / "numpy-1.0.dist-info"
    other.mkdir(parents=True)
    (other / "METADATA").write_text("Metadata-Version: 2.1\nName: numpy\nVersion: 1.0\n")
    cluster.add_worker(PYTHONPATH=str(other.parent))
    assert "other package versions (numpy 1.0, not" in refusal()
    assert not classic.graded("s").exists()


def test_an_unreachable_scheduler(classic):
    classic.hand_in("s")
    classic.configure("c.Fairmark.cluster_wait = 1")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert f"No Dask scheduler answers at {address}" in classic.refusal(
            "grade", "hw", "--scheduler", address
        )
