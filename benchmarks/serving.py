"""`fairmark serve` over real HTTP: from an upload to its result, against `otter run`, and a rush."""

from __future__ import annotations

import argparse
import csv
import json
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
import requests
from nbformat.v4 import new_code_cell, new_notebook, new_raw_cell

from benchmarks.measure import ENVIRONMENT, measure, prepare

NOTEBOOKS = {"ps1": "bikes", "ps2": "spread"}
POLL_SECONDS = 0.02
RUSH_SECONDS = 60
_NOT_OTTERS = re.compile("selfcheck|SOLUTION")
# The public checks of the starter's ps1, as Otter's tests. Each follows the answer that has these words.
OTTER_TESTS = {
    "def tidy": "len(tidy(raw.head(6))) == len(raw.head(6).dropna(subset='rides'))",
    "class Rack": "Rack(10).park(4) == 0",
    "def plot_rides": "plot_rides(days.head(4)) is None",
    "def report": "report(days.head(4)) is None",
    "model =": "len(model(np.array([10, 20]))) == 2",
}


class Student:
    def __init__(self, link: str) -> None:
        self._address, _, token = link.partition("#token=")
        self._session = requests.Session()
        self._session.trust_env = False
        self._session.headers.update({"Authorization": f"Bearer {token}", "Connection": "close"})

    def hand_in(self, assignment: str, work: bytes) -> str:
        files = {"files": (f"{NOTEBOOKS[assignment]}.ipynb", work)}
        reply = self._session.post(f"{self._address}api/assignments/{assignment}/attempts", files=files)
        reply.raise_for_status()
        return reply.json()["id"]

    def attempt(self, id: str) -> dict[str, Any]:
        return self._session.get(f"{self._address}api/attempts/{id}").json()

    def result(self, id: str) -> dict[str, Any]:
        while (attempt := self.attempt(id))["status"] != "checked":
            time.sleep(POLL_SECONDS)
        return attempt


@contextmanager
def serving(root: Path, size: int, flags: list[str]) -> Iterator[list[Student]]:
    (root / "roster.csv").write_text("id\n" + "".join(f"synthetic-{n:04}\n" for n in range(size)))
    command = ["fairmark", "serve", "--port", "0", *flags]
    with subprocess.Popen(command, cwd=root, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            next(line for line in server.stdout if "Ctrl-C" in line)
            measure(root, "fairmark", "links", "--roster", "roster.csv", "--to", "links.csv", alone=False)
            rows = csv.DictReader((root / "links.csv").read_text(encoding="utf-8-sig").splitlines())
            yield [Student(row["link"]) for row in rows]
        finally:
            server.terminate()


def time_results(students: list[Student], assignment: str, work: bytes, pause: float) -> float:
    """With a pause, full grading of the earlier ones goes on meanwhile."""
    seconds = []
    for student in students:
        began = time.perf_counter()
        attempt = student.result(student.hand_in(assignment, work))
        seconds.append(time.perf_counter() - began)
        assert attempt["checks"], attempt
        time.sleep(pause)
    median = statistics.median(seconds[1:])
    print(f"  median {median:.2f} s, worst {max(seconds[1:]):.2f} s, first {seconds[0]:.2f} s")
    return median


def rush(root: Path, students: list[Student], work: bytes) -> None:
    """Each hands in at a random moment, and asks for the result as the page does."""
    chance = random.Random(0)
    start = time.perf_counter() + 2
    moments = sorted(start + chance.uniform(0, RUSH_SECONDS) for _ in students)

    def hand_in(student: Student, moment: float) -> tuple[float, float, bool]:
        time.sleep(max(moment - time.perf_counter(), 0))
        id = student.hand_in("ps1", work)
        receipt, wait = time.perf_counter() - moment, 0.1
        while (attempt := student.attempt(id))["status"] != "checked":
            time.sleep(wait := min(max(wait * 1.3, attempt["queue"] * 0.1), 10))
        return receipt, time.perf_counter() - moment, attempt["counts"] and bool(attempt["checks"])

    with ThreadPoolExecutor(len(students)) as pool:
        receipts, results, kept = zip(*pool.map(hand_in, students, moments), strict=True)
    on_disk = sum(path.read_bytes() == work for path in root.glob("submitted/*/ps1/bikes.ipynb"))
    print(f"A rush of {len(students):,} in {RUSH_SECONDS} s: {on_disk:,} on disk, {sum(kept):,} checked")
    for name, seconds in (("receipt", receipts), ("result", results)):
        cuts = statistics.quantiles(seconds, n=100)
        print(f"  {name}: median {cuts[49]:.2f} s, 95% within {cuts[94]:.2f} s, worst {max(seconds):.2f} s")


def time_otter(root: Path, otter: Path, work: bytes) -> float:
    """The same answers and data, in an assignment that Otter made."""
    folder = root / "otter"
    folder.mkdir()
    shutil.copy(root / "source" / "ps1" / "rides.csv", folder)
    cells = [new_raw_cell("# ASSIGNMENT CONFIG\nfiles: [rides.csv]\ngenerate: true\nexport_cell: false")]
    for cell in nbformat.reads(work.decode(), 4).cells:
        if cell.cell_type != "code" or cell.metadata.get("nbgrader", {}).get("grade"):
            continue
        source = "\n".join(line for line in cell.source.splitlines() if not _NOT_OTTERS.search(line))
        test = next((test for words, test in OTTER_TESTS.items() if words in source), None)
        if test is None:
            cells.append(new_code_cell(source))
            continue
        name = f"q{len(cells)}"
        checking = f"def test_{name}(env):\n    assert eval({test!r}, env)\n\ntest_{name}(globals())"
        cells += [new_raw_cell(f"# BEGIN QUESTION\nname: {name}"), new_raw_cell("# BEGIN SOLUTION")]
        cells += [new_code_cell(source), new_raw_cell("# END SOLUTION"), new_raw_cell("# BEGIN TESTS")]
        cells += [new_code_cell(checking), new_raw_cell("# END TESTS"), new_raw_cell("# END QUESTION")]
    cells[0].source += "\ntests: {ok_format: false, files: false}"
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), folder / "bikes.ipynb")
    command = ["env", f"PATH={otter.parent}:{ENVIRONMENT['PATH']}", str(otter)]
    measure(folder, *command, "assign", "bikes.ipynb", "dist", "--no-run-tests")
    (autograder,) = folder.glob("dist/autograder/*.zip")
    run = [*command, "run", "-a", str(autograder), "dist/student/bikes.ipynb"]
    seconds = statistics.median(measure(folder, *run).wall for _ in range(5))
    tests = json.loads((folder / "results.json").read_text())["tests"]
    assert sum(test.get("score", 0) for test in tests) == len(OTTER_TESTS), tests
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--otter", type=Path, help="the otter command, installed with pandas and matplotlib")
    parser.add_argument("--rush", type=int, default=1000)
    parser.add_argument("--scheduler")
    options = parser.parse_args()
    flags = ["--scheduler", options.scheduler] if options.scheduler else []
    prepare()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "course")
        measure(root.parent, "fairmark", "init", "course")
        samples = (root / "submitted").rename(root.with_name("samples"))
        works = {
            (kind, assignment): (samples / f"synthetic-{kind}" / assignment / f"{name}.ipynb").read_bytes()
            for assignment, name in NOTEBOOKS.items()
            for kind in ("right", "slips")
        }
        for assignment in NOTEBOOKS:
            measure(root, "fairmark", "release", assignment)
            measure(root, "fairmark", "publish", assignment)
        otter = options.otter and time_otter(root, options.otter, works["right", "ps1"])
        with serving(root, max(options.rush, 20), flags) as students:
            for (kind, assignment), work in works.items():
                print(f"From upload to result, {assignment}, {kind}:")
                median = time_results(students[:20], assignment, work, 0.2)
                if otter and (kind, assignment) == ("right", "ps1"):
                    print(f"  `otter run` takes {otter:.2f} s, which is {otter / median:.1f} times as long")
            print("The same for ps1, right, with pauses in which full grading starts:")
            time_results(students[:10], "ps1", works["right", "ps1"], 4.5)
            if options.rush:
                rush(root, students[: options.rush], works["right", "ps1"] + b"\n")


if __name__ == "__main__":
    main()
